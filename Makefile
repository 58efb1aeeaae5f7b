PYTHON ?= python3
BIN = .venv/bin
# pip does this for all but an editable install. It spares each command 0.1 s.
BYTECODE = $(BIN)/python -m compileall -q profilehmm

.PHONY: demo test lint benchmark

demo: .venv/installed
	rm -rf demo && mkdir demo
	$(BIN)/profilehmm build alignments -o demo/families.db
	$(BIN)/profilehmm scan demo/families.db examples/queries.fa --format table
	$(BIN)/profilehmm plot scores demo/families.db examples/queries.fa -o demo/scores.png
	@echo 'The table of log-odds scores is in demo/scores.png'

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs HMMER's programs and MAFFT, and DATA=FOLDER as docs/performance.md describes.
benchmark: export PATH := $(CURDIR)/$(BIN):$(PATH)
benchmark: .venv/installed-dev
	python benchmarks/survey.py $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	$(BYTECODE)
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	$(BYTECODE)
	touch $@ .venv/installed
