PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test

setup: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test,research]'
# Only for the camera tests. Its own dependencies need libcamera, so they stay out.
	$(BIN)/pip install --quiet --no-deps picamera2==0.3.38
	touch $@

demo: setup
	$(BIN)/irisdoor demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
# Compile the kernels once, not in every test process at the same time.
	$(BIN)/python -c 'import irisdoor.iris.pipeline'
	$(BIN)/pytest --numprocesses auto
