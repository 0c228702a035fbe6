VERSION := $(file < .python-version)
PYTHON ?= python$(VERSION)
REFERENCE_PYTHON ?= python3.10
# For the demo. By default, all that the machine or container allows.
CORES ?=
BIN := .venv/bin

# For podman: make image ENGINE="podman --runtime runc"
ENGINE ?= docker
BUILD_FLAGS ?=

.PHONY: demo test lint pytest setup reference image image-test lock

demo: setup
	$(BIN)/srpl run table1 $(CORES:%=--cores %) --quiet rules host --config budget=smoke

test: lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakemake --lint
	$(BIN)/snakefmt --check Snakefile workflow

pytest: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

setup: .venv/installed

reference: .venv-reference/installed

image:
	$(ENGINE) build $(BUILD_FLAGS) --tag srpl-repro .

image-test: image setup
	SRPL_CONTAINER_ENGINE="$(ENGINE)" $(BIN)/pytest tests/test_image.py

.venv/installed: requirements.lock workflow/metadrive.lock pyproject.toml .python-version
	PIP_CONSTRAINT=workflow/cuda.lock workflow/create-environment "$(PYTHON)" $(VERSION) .venv requirements.lock
	$(BIN)/pip install --quiet ./workflow/metadrive
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.venv-reference/installed: workflow/reference.lock
	workflow/create-environment "$(REFERENCE_PYTHON)" 3.10 .venv-reference $<
	touch $@

# Needs uv. Pins stay as they are unless pyproject.toml or reference.in rules them out.
# CUDA's libraries go to a file of constraints, so that a CPU build of PyTorch does not bring them.
LOCK := uv pip compile --quiet --no-header --no-annotate --python-platform x86_64-manylinux_2_28
lock:
	cat workflow/cuda.lock >> requirements.lock
	$(LOCK) --python-version $(VERSION) --extra dev pyproject.toml -o requirements.lock
	sed -i -E -e '/^(nvidia-|cuda-|triton=)/{w workflow/cuda.lock' -e 'd}' requirements.lock
	$(LOCK) --python-version 3.10 workflow/reference.in -o workflow/reference.lock
