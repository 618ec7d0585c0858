PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := examples/leukaemia

.PHONY: demo test lint installs benchmark

demo: .venv/has-train
	$(BIN)/sigfmt train $(EXAMPLE)/training.tsv --scale log2 --platform HG-U95Av2 \
		--labels $(EXAMPLE)/training_labels.tsv --target bcr_abl -o bcr_abl.sig.h5 --force
	$(BIN)/sigscore validate bcr_abl.sig.h5
	$(BIN)/sigscore score bcr_abl.sig.h5 $(EXAMPLE)/outside.tsv
	$(BIN)/sigfmt report bcr_abl.sig.h5 $(EXAMPLE)/outside.tsv -o report.html

test: .venv/has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

installs: .venv/has-installs
	PATH="$(CURDIR)/$(BIN):$$PATH" .ci/installs $(PYTHON)

benchmark: .venv/has-test
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
