PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile \
	-c constraints.txt
CSHARP_PROGRAMS := examples/sumo tests/sdks/drivers/csharp
CSHARP_BUILD := scripts/dotnet.sh build -c Release --artifacts-path build/csharp -v q -warnaserror
HAS_DOTNET := scripts/dotnet.sh --list-sdks 2>/dev/null | grep -q '^8\.'

# Only what is imported is compiled, and once: the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test compile-tests lint lint-python lint-javascript lint-csharp unity programs dotnet pins

demo: .venv/runtime
	$(BIN)/tiltyard demo $(FLAGS)

# One C# compiler serves the lint and the tests: see scripts/dotnet.sh.
STOP_COMPILER := scripts/dotnet.sh stop-compiler
test: export SharedCompilationId := tiltyard-$(shell echo $$PPID)
test:
	@$(MAKE) --no-print-directory -j3 lint compile-tests || { $(STOP_COMPILER); exit 1; }
	@trap '$(STOP_COMPILER)' EXIT; trap exit INT TERM; \
		$(BIN)/pytest -n 4 --dist worksteal -q $(FLAGS)

# Or each of pytest's processes would compile them all, at the same time. pytest reports any error.
compile-tests: .venv/development
	@-$(BIN)/pytest --collect-only $(FLAGS) >/dev/null

lint: lint-python lint-javascript lint-csharp

lint-python: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lint-javascript: programs
	@if command -v npm >/dev/null; then \
		$(MAKE) --no-print-directory node_modules/.package-lock.json && npm run --silent lint; \
	else echo 'The JavaScript is not checked: npm is missing'; fi

node_modules/.package-lock.json: package-lock.json
	@npm ci --silent

# The build is the check: it runs the analyzers, and any warning fails it.
lint-csharp: dotnet
	@if $(HAS_DOTNET); then \
		$(MAKE) --no-print-directory build/csharp/built; \
	else echo 'The C# is not checked: .NET 8 is missing. With micromamba, make installs it'; fi

build/csharp/built: $(wildcard $(addsuffix /*.*,sdks/csharp $(CSHARP_PROGRAMS)))
	@for program in $(CSHARP_PROGRAMS); do $(CSHARP_BUILD) $$program || exit; done
	@touch $@

# A folder that Unity's package manager can add. It needs the .NET 8 SDK.
unity: build/csharp/bin/Tiltyard/release_netstandard2.1/Tiltyard.dll
	@mkdir -p build/unity/Runtime
	@cp -R sdks/unity/Samples~ build/unity
	@cp $< $(<:.dll=.xml) build/unity/Runtime
	@version=$$(sed -n 's|.*<Version>\(.*\)</Version>.*|\1|p' sdks/csharp/Tiltyard.csproj); \
		sed "s/@VERSION@/$$version/" sdks/unity/package.json > build/unity/package.json
	@echo 'In Unity, add the package from disk: build/unity/package.json'

build/csharp/bin/Tiltyard/release_netstandard2.1/Tiltyard.dll: $(wildcard sdks/csharp/*.*)
	@$(CSHARP_BUILD) sdks/csharp -f netstandard2.1

programs:
	@sh scripts/install-programs.sh

dotnet: | $(BIN)/python
	@if ! $(HAS_DOTNET) && command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/dotnet" -c conda-forge dotnet-sdk=8; \
	fi

# Moves every pin to the newest release.
pins:
	rm -rf build/pins
	$(PYTHON) -m venv build/pins
	build/pins/bin/python -m pip install --quiet --upgrade pip '.[dev]'
	build/pins/bin/python -m pip list --format=freeze --exclude tiltyard --exclude setuptools \
		> constraints.txt

# The pinned pip reads an index twice as fast as the one that comes with Python 3.11.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Tiltyard needs Python 3.11 to 3.14: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv && $(INSTALL) pip || { rm -rf .venv; exit 1; }

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Tiltyard into .venv'
	@$(INSTALL) -e .
	@touch $@

.venv/development: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Tiltyard and its development tools into .venv'
	@$(INSTALL) -e '.[dev]'
	@touch $@ .venv/runtime
