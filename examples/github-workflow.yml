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
  # Where pip finds regdiag: a wheel or a git URL. Write it here, as a fork's pull request gets no repository variables.
  REGDIAG: ./vendor/regdiag-0.2.0-py3-none-any.whl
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
          first=--allow-no-baseline  # Only until the first release. After it, a mistyped model fails.
          if [ -d .base/reports ]; then cp -R .base/reports/. "$out"; first=; fi
          status=0
          regdiag report predictions.csv --out "$out" --baseline previous $first --note "commit=$GITHUB_SHA" > summary.txt || status=$?
          cat summary.txt
          if [ "$status" -gt 1 ]; then exit "$status"; fi
          mkdir -p review
          sed -n 's/^Wrote //p' summary.txt | grep -v '/latest.md$' | while read -r file; do cp "$file" "review/report.${file##*.}"; done
          echo "status=$status" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: model-review
          path: review/report.pdf
      - name: Post the Markdown
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          # A fork's token cannot comment, so its report goes only to the run's summary.
          CAN_COMMENT: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          cat review/report.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$CAN_COMMENT" = true ]; then
            # The mark finds this workflow's own comment. --edit-last would take the bot's last one from any workflow.
            mark='<!-- model review -->'
            printf '%s\n\n' "$mark" | cat - review/report.md > comment.md
            issues="repos/$GITHUB_REPOSITORY/issues"
            ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id"
            id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
            if [ -n "$id" ]; then
              gh api --silent --method PATCH "$issues/comments/$id" -F body=@comment.md
            else
              gh api --silent "$issues/$NUMBER/comments" -F body=@comment.md
            fi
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
        id: release
        env:
          VERSION: ${{ github.event.release.tag_name }}
          BRANCH: ${{ github.event.repository.default_branch }}
        # A failed version's report is committed too. If the branch moves meanwhile, the report is made again on top
        # of it, since its baseline may have changed.
        run: |
          for _ in 1 2 3 4 5; do
            git -C .main fetch --quiet origin "$BRANCH"
            git -C .main reset --quiet --hard FETCH_HEAD
            git -C .main clean --quiet --force -dx reports
            first=--allow-no-baseline
            if find .main/reports -name '*.json' ! -name versions.json ! -name "*-$VERSION.json" 2>/dev/null | grep -q .; then first=; fi
            status=0
            regdiag report predictions.csv --out .main/reports --baseline previous $first --model-version "$VERSION" > summary.txt || status=$?
            cat summary.txt
            if [ "$status" -gt 1 ]; then exit "$status"; fi
            sed -n 's/^Wrote \(.*\.pdf\)$/\1/p' summary.txt | while read -r file; do cp "$file" report.pdf; done
            echo "status=$status" >> "$GITHUB_OUTPUT"
            git -C .main add --force reports
            if git -C .main diff --cached --quiet; then exit 0; fi
            git -C .main -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit --quiet -m "Add the diagnostics of $VERSION"
            if git -C .main push --quiet origin "HEAD:$BRANCH"; then exit 0; fi
          done
          exit 1
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: model-review
          path: report.pdf
      - name: Gates
        env:
          STATUS: ${{ steps.release.outputs.status }}
        run: exit "$STATUS"
