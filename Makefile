PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo test lint bench test-lowest

demo: $(VENV)/.installed
	$(BIN)/heldout evaluate example:breast-cancer

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks.speed $(TOPICS)

# The tests against the oldest versions that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv build/lowest
	build/lowest/bin/pip install --quiet --editable . $$($(PYTHON) .ci/lowest-versions.py) \
		hypothesis lightgbm openpyxl playwright polars pytest pytest-xdist
	build/lowest/bin/pytest -q -n 2 --dist loadgroup

$(VENV)/.installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --constraint requirements-dev.txt --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --requirement requirements-dev.txt
	touch $@
