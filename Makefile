PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# The tests mostly wait on databases, so more workers than cores pays.
PYTEST := $(BIN)/pytest -q -n 4 --dist worksteal
MATRIX := postgresql-14 postgresql-18 postgresql-hypopg pgbouncer mysql-8.0 mariadb

.PHONY: demo test test-all lint bench pins

demo: $(READY)
	@$(BIN)/dosa demo

test: lint
	$(BIN)/python -m tests.testbed
	$(PYTEST)

test-all: $(READY)
	DOSA_TEST_SERVERS="$(MATRIX)" $(BIN)/python -m tests.testbed
	DOSA_TEST_SERVERS="$(MATRIX)" $(PYTEST) tests/servers/perf

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks

pins: $(READY)
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "DB Dosa needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@touch $@
