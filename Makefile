PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo browser test test-all lint bench soak chaos eval openapi lock

install: .venv/installed

# The lock file holds versions only, so pip takes the packages from wherever it is set up to.
.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tarry needs Python 3.11 or newer.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	$(BIN)/python -m compileall -q shared services
	touch $@

# On a terminal it ends by keeping the console open. Anywhere else, nobody is there to stop it.
demo: install
	if [ -t 0 ] && [ -t 1 ]; then $(BIN)/tarry demo --serve; else $(BIN)/tarry demo; fi

browser: install
	$(BIN)/python -m tests.console.chromium

test: install browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m 'not slow'

test-all: install browser
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python -m bench

soak: install
	$(BIN)/python -m bench.soak

chaos: install
	$(BIN)/python -m chaos

eval: install
	$(BIN)/python -m eval

openapi: install
	$(BIN)/tarry openapi > openapi/tarry.json

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock
