PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LIBRARIES := $(VENV)/libraries
ARM := $(VENV)/arm
LOWEST := $(VENV)/lowest
UV := $(BIN)/uv

.PHONY: demo test lint docs test-arm test-lowest test-wheels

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

# The kernels' tests and a short training job, on an emulated ARM processor. This needs Debian 12.
test-arm: $(ARM)/.installed
	PYTHONPATH=src $(ARM)/python -m pytest -q tests/platforms tests/backends/test_kernels.py -k 'neon or platforms' $(TESTS)

# With the oldest release of each dependency that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -q -n auto $(TESTS)

# Whether every dependency has a wheel for each system and Python.
test-wheels: $(UV)
	$(BIN)/python tests/platforms/wheels.py

$(ARM)/.installed: pyproject.toml tests/platforms/arm.sh | $(UV)
	tests/platforms/arm.sh $(ARM) $(BIN)/python --requirements pyproject.toml --extra demo --extra science pytest
	touch $@

$(LOWEST)/.installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct --requirements pyproject.toml --extra dev
	$(UV) pip install --quiet --python $(LOWEST) --no-deps --editable .
	touch $@

$(UV): | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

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
