PYTHON ?= python3
BIN := .venv/bin
# lifelines needs an older pandas, so the benchmarks have an environment of their own.
BENCHMARK_BIN := .venv-benchmarks/bin
BENCHMARKS ?= speed decisions ablation peers reader supply_chain

.PHONY: install run test lint viz benchmarks

install: .venv/.installed

run: .venv/.installed
	$(BIN)/kedro run --pipeline=domain_shift

test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile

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
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-benchmarks/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-benchmarks
	$(BENCHMARK_BIN)/pip install --quiet --constraint constraints.txt --editable ".[benchmarks]"
	touch $@
