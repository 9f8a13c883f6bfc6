PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
export DO_NOT_TRACK := 1
# uv installs no bytecode, so Python must be free to keep its own.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run evaluate viz test test-all lint bench lock

run: .venv/installed
	$(BIN)/kedro run --pipelines=synthesize

evaluate: .venv/installed
	$(BIN)/kedro run --pipelines=evaluate

# types=nodes shows the stages alone; the Datasets filter brings the datasets back.
viz: .venv/installed
	(sleep 10; $(BIN)/python -m webbrowser 'http://127.0.0.1:4141/?types=nodes') &
	$(BIN)/kedro viz run --no-browser

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m 'not thorough'

test-all: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

# Records the versions now in .venv. To move one, install it there and run the tests first.
# A label such as +cpu is dropped, since PyPI has no version with one.
lock:
	$(BIN)/python -m pip check
	versions="$$($(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip)" && \
	printf '%s\n' '# Constraints for pip and uv, written by `make lock`.' "$$versions" | sed 's/+.*//' > requirements.lock

# uv is several times faster than pip, and takes DoWhy although it declares an older Python.
.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock --editable '.[dev,dowhy]'
	touch $@
