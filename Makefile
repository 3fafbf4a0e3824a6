# Each target sets up what it needs in .venv, at the versions in requirements.lock.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
LOCKED := --constraint requirements.lock --editable

.PHONY: run test test-all lint lowest bench lock

run: $(VENV)/.run
	$(BIN)/gbcausal

# Many tests start a process of their own, which should not have to compile the code again.
test: SOME := -m "not slow"
test test-all: $(VENV)/.test
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(SOME)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lowest: | $(BIN)/uv
	.ci/lowest $(BIN)

bench: $(VENV)/.bench $(VENV)/.peers
	$(BIN)/python -m benchmarks $(DATA) $(ARGS)

# The GPL peers have an environment of their own.
$(VENV)/.peers: benchmarks/peers.txt | $(BIN)/uv
	$(BIN)/python -m venv $(VENV)/peers
	$(BIN)/uv pip install --quiet --python $(VENV)/peers/bin/python --requirement $<
	touch $@

lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --upgrade \
		--no-header --no-annotate --output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed; name one with PYTHON=.")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.run: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(LOCKED) .
	touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(LOCKED) '.[$*]'
	touch $@
