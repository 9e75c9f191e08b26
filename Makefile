PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint programs pins

demo: .venv/runtime
	$(BIN)/tiltyard demo $(FLAGS)

test: lint programs
	$(BIN)/pytest -n 4 --dist worksteal -q $(FLAGS)

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

programs:
	@sh scripts/install-programs.sh

# Moves every pin to the newest release.
pins:
	rm -rf build/pins
	$(PYTHON) -m venv build/pins
	build/pins/bin/python -m pip install --quiet '.[dev]'
	build/pins/bin/python -m pip list --format=freeze --exclude tiltyard --exclude pip \
		--exclude setuptools > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tiltyard needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Tiltyard into .venv'
	@$(INSTALL) -e .
	@touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Tiltyard and its development tools into .venv'
	@$(INSTALL) -e '.[dev]'
	@touch $@ .venv/runtime
