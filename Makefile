PYTHON ?= python3
BIN := .venv/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-real-time test-computing test-image lint protos

demo: .venv/installed
	$(BIN)/robopg demo

# Tests in real time mostly wait, so all the others run beside them, at a priority that never delays them.
REAL_TIME := $(addprefix tests/,bus cli deploy drive emulate end_to_end serve wire)

test: .venv/installed
	$(MAKE) --jobs=2 --output-sync=target test-real-time test-computing

test-real-time: lint
	MAKEFLAGS= $(BIN)/pytest $(REAL_TIME)

test-computing: .venv/installed
	nice -n 19 $(BIN)/pytest -p no:cacheprovider $(addprefix --ignore=,$(REAL_TIME))

test-image: .venv/installed
	ROBOPG_REQUIRE_TOOLS=1 $(BIN)/pytest -s tests/deploy/image.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

protos: .venv/installed
	$(BIN)/python protos/generate.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "robopg needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
