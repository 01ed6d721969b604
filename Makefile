PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LIBRARIES := $(VENV)/libraries

.PHONY: demo test lint docs

demo: $(VENV)/.demo
	$(BIN)/pangrad train --problem digits --model lenet5 --epochs 20 --seed 0 --output runs/demo
	$(BIN)/pangrad evaluate runs/demo

# Many tests start a process, which would compile the sources again wherever PYTHONDONTWRITEBYTECODE is set.
test: lint docs $(LIBRARIES)/.installed
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# From scratch, since a link may break in a page that didn't change.
docs: $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir build/doctrees docs build/site

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A marker for each extra, so that it is installed once and again when the dependencies change.
$(VENV)/.demo $(VENV)/.dev $(VENV)/.docs: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# PyTorch's libraries get an environment of their own, with stand-ins for PyTorch, which also sees the first one's packages.
$(LIBRARIES)/.installed: tests/libraries/requirements.txt $(VENV)/.dev
	$(BIN)/python tests/libraries/environment.py $(LIBRARIES)
	touch $@
