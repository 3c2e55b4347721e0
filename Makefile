PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
MARIAN := .venv/share/teachback/marian

export DVC_NO_ANALYTICS := 1

.PHONY: demo test lint bench install fairseq

demo: install
	$(BIN)/teachback run

test: install
	$(BIN)/pytest --numprocesses 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: fairseq $(MARIAN)
	@test -n "$(CORPUS)" || { echo "usage: make bench CORPUS=FOLDER [BENCH='options']" >&2; exit 2; }
	$(BIN)/python benchmarks/bench.py "$(CORPUS)" $(BENCH)

install: $(INSTALLED)

fairseq: install
	$(BIN)/teachback fairseq install

$(MARIAN): | $(INSTALLED)
	$(BIN)/pip install --quiet --target $@ pymarian==1.12.42 || echo "Going on without Marian."

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("teachback needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
