PYTHON ?= python3
BIN := .venv/bin
# This peer asks for an older pandas and PyTorch than it needs, so it goes in unchecked, in an environment of its own.
PEERS := lightgbmlss==0.6.1
BENCHMARK_BIN := .venv-benchmarks/bin
BENCHMARKS ?= speed adapt forecaster schedules shifts decisions ablation peers reader supply_chain
OLDEST_BIN := .venv-oldest/bin
PYTEST := -m pytest --numprocesses=2 --dist=loadfile
TORCH := $(shell grep '^torch==' constraints.txt)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# A new environment with PyTorch's CPU build: from pip's own sources if they have it, or else from PyTorch's index.
# Where neither does, the next step takes PyPI's.
define environment
	$(PYTHON) -m venv $(@D)
	@$(@D)/bin/pip install --quiet --no-deps "$(TORCH)+cpu" 2>/dev/null \
	|| $(@D)/bin/pip install --quiet --no-deps --retries 0 --index-url $(TORCH_INDEX) "$(TORCH)" 2>/dev/null \
	|| echo "$(TORCH_INDEX) cannot be reached, so PyTorch comes from PyPI: on Linux, several GB."
endef

.PHONY: install run test test-slow test-oldest lint viz benchmarks

install: .venv/.installed

run: .venv/.installed
	$(BIN)/kedro run --pipelines=domain_shift

test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST) -m "not slow"

test-slow: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/python $(PYTEST) -m slow

# All the tests, with each dependency at its lower bound.
test-oldest: .venv-oldest/.installed
	OMP_NUM_THREADS=1 $(OLDEST_BIN)/python $(PYTEST)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

viz: .venv/.installed
	$(BIN)/kedro viz run

benchmarks: .venv-benchmarks/.installed
	for name in $(BENCHMARKS); do $(BENCHMARK_BIN)/python benchmarks/$$name.py || exit 1; done

.venv/.installed: pyproject.toml constraints.txt
	$(environment)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-oldest/.installed: pyproject.toml constraints.txt
	$(environment)
	sed '/^benchmarks = /d' pyproject.toml | grep -oE '"[a-z][][a-z0-9-]*>=[0-9.]+' | sed 's/"//; s/\[.*\]//; s/>=/==/' > $(@D)/oldest.txt
	$(OLDEST_BIN)/pip install --quiet --constraint $(@D)/oldest.txt --editable ".[dev]"
	touch $@

.venv-benchmarks/.installed: pyproject.toml constraints.txt
	$(environment)
	$(BENCHMARK_BIN)/pip install --quiet --constraint constraints.txt --editable ".[benchmarks]"
	$(BENCHMARK_BIN)/pip install --quiet --no-deps $(PEERS)
	touch $@
