PYTHON ?= python3
BIN := .venv/bin
OUT := reports
FLIGHTS := --config examples/regdiag.toml --out $(OUT)

.PHONY: demo test test-lowest lint install pango lock examples snapshots

demo: install
	$(BIN)/regdiag report examples/flights_v1.csv $(FLIGHTS) --model-version 1.0 --allow-no-baseline --force || [ $$? = 1 ]  # 1.0 fails its gates
	$(BIN)/regdiag report examples/flights_v2.csv $(FLIGHTS) --model-version 2.0 --force
	$(BIN)/regdiag diff $(OUT)/flights/flights-1.0.pdf $(OUT)/flights/flights-2.0.pdf
	$(BIN)/regdiag history $(OUT)/flights

test: install
	$(BIN)/pytest -q -n auto

# The tests, less the benchmarks, on the oldest releases that pyproject.toml admits. They need Python 3.11 or 3.12.
test-lowest: .venv-lowest/installed pango
	.venv-lowest/bin/pytest -q -n auto --ignore tests/causes/test_benchmarks.py

snapshots: install
	UPDATE_SNAPSHOTS=1 $(BIN)/pytest -q tests/snapshots tests/test_docs.py::test_an_editor_is_offered_every_setting

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict regdiag
	$(BIN)/lint-imports

install: .venv/installed pango

.venv/installed: requirements.lock
.venv-lowest/installed: .ci/lowest.lock
.venv/installed .venv-lowest/installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "regdiag needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps -r $(filter %.lock,$^)
	$(@D)/bin/pip install --quiet --no-deps --editable .
	touch $@

pango: .venv/installed
	@$(BIN)/python -W ignore -c 'import weasyprint' >/dev/null 2>&1 || sh .ci/install pango

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml -o requirements.lock
	rm -f .ci/lowest.lock
	uv pip compile --quiet --python-version 3.11 --resolution lowest-direct --extra test --no-header --no-annotate pyproject.toml -o .ci/lowest.lock

# The finished reports and the picture that the README shows, and the record's JSON Schema.
examples: install
	rm -rf examples/reports
	$(MAKE) demo OUT=examples/reports >/dev/null
	pdftoppm -r 90 -png -singlefile examples/reports/flights/flights-2.0.pdf docs/page-one
	$(BIN)/python -c 'import json, regdiag.record.schema as r; print(json.dumps(r.Record.model_json_schema(), indent=1))' > docs/record.schema.json
