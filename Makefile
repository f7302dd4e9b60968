PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

CONCURRENT := tests/runtime tests/devices/test_turns_machine.py tests/devices/android/test_links.py \
	tests/test_many_phones.py tests/test_chaos.py tests/automation/test_batches.py \
	tests/automation/test_borrowing.py tests/automation/runs/test_matrix.py \
	tests/automation/runs/test_scenario.py tests/lab/test_faults.py

.PHONY: demo test stress lint bench docs

demo: .venv/.product
	$(BIN)/podium-actors demo

test: .venv/.dev
	$(BIN)/python -m pytest -n 4 --dist worksteal $(ARGS)

stress: .venv/.dev
	$(BIN)/python -c 'while True: pass' & trap "kill $$!" EXIT; trap exit INT TERM; \
	for run in 1 2 3 4 5; do $(BIN)/python -m pytest -q -n 4 --dist worksteal $(CONCURRENT) || exit 1; done

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python bench/run.py $(ARGS)

docs: .venv/.dev
	$(BIN)/python -m podium_actors.frontends.reference docs/tools.md
	$(BIN)/python -m tests.limits.table

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[all]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/.product
