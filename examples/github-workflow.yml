# Copy to .github/workflows/model-review.yml. It expects a regdiag.toml that names the model and its gates.
# A pull request is held to the last report released on its base branch. Only a release commits a report.
name: Model review

on:
  pull_request:
  release:
    types: [published]

concurrency:
  group: model-review-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Set this repository variable to where pip finds regdiag: a git URL or a wheel.
  REGDIAG: ${{ vars.REGDIAG_SOURCE }}
  # Your own command. It must write predictions.csv.
  PREDICT: python predict.py

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install "$REGDIAG"
      - name: Predict
        run: $PREDICT
      - name: Report
        id: report
        # The base branch's reports are copied to a scratch folder, so no push ever meets an earlier push's report.
        # The version is left unnamed, which makes "previous" the last one released.
        run: |
          out=$(mktemp -d)
          if [ -d .base/reports ]; then cp -R .base/reports/. "$out"; fi
          status=0
          regdiag report predictions.csv --out "$out" --baseline previous --note "commit=$GITHUB_SHA" > summary.txt || status=$?
          cat summary.txt
          if [ "$status" -gt 1 ]; then exit "$status"; fi
          mkdir -p review
          sed -n 's/^Wrote //p' summary.txt | while read -r file; do cp "$file" review/; done
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: model-review
          path: review/*.pdf
      - name: Post the Markdown
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A fork's token cannot comment, so its report goes only to the run's summary.
          CAN_COMMENT: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          cat review/latest.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$CAN_COMMENT" = true ]; then
            gh pr comment "$NUMBER" --body-file review/latest.md --edit-last --create-if-none
          fi
      - name: Gates
        env:
          STATUS: ${{ steps.report.outputs.status }}
        run: exit "$STATUS"

  release:
    if: github.event_name == 'release'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          path: .main
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
          pip install "$REGDIAG"
      - name: Predict
        run: $PREDICT
      - name: Commit the report
        env:
          VERSION: ${{ github.event.release.tag_name }}
        run: |
          regdiag report predictions.csv --out .main/reports --baseline previous --model-version "$VERSION"
          cd .main
          git add --force reports
          if ! git diff --cached --quiet; then
            git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit -m "Add the diagnostics of $VERSION"
            git push
          fi
