# `make demo` and `make test` set up .venv themselves, with the versions in constraints.txt.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# A folder for each run, so that no result is replaced.
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint compile format

demo: .venv/installed
	$(BIN)/rover run dust-storm -c flight-rules --out $(DEMO)/storm
	$(BIN)/rover generate --count 100 --seed 1 --out $(DEMO)/set
	$(BIN)/rover bench $(DEMO)/set -c random -c greedy -c safe-mode -c flight-rules --out $(DEMO)/bench

test: .venv/installed-dev
	$(MAKE) --no-print-directory --jobs 2 lint compile
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

# Once, beside the linters, or each test process would compile the physics for itself.
compile: .venv/installed
	$(BIN)/rover run nominal -c lookahead > /dev/null

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("rover-sim needs Python 3.14 or later; try make PYTHON=/path/to/python" if sys.version_info < (3, 14) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
