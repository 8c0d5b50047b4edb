PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/ready
OLDEST_PYTHON ?= 3.11
NEWEST_PYTHON ?= 3.14
EXTRAS := train,render,ray,cuda,openspiel,minari

.PHONY: test test-long test-browser test-gpu demo lint format playthroughs pictures bench bench-gpu bench-training bench-networks bench-bluffing bench-luck bench-adapters ladder leaderboard coverage interop installs lowest newest soak

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal

test-long: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m long

test-browser: $(READY)
	$(BIN)/pytest -m whole_games

# The CUDA libraries ask the driver for functions that it may lack, which is no fault of a kernel.
test-gpu: $(READY)
	$(BIN)/pytest -m gpu
	PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer --error-exitcode 1 --report-api-errors no \
		$(BIN)/python -m pytest -m gpu -k 'every_encoding or compact_observations'

demo: $(READY)
	$(BIN)/meeplezoo demo

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

playthroughs: $(READY)
	$(BIN)/python tests/catalogue.py

pictures: $(READY)
	$(BIN)/python benchmarks/pictures.py

ladder: $(READY)
	$(BIN)/python benchmarks/ladder.py

leaderboard: $(READY)
	$(BIN)/python benchmarks/leaderboard.py

coverage: $(READY)
	$(BIN)/python benchmarks/coverage_of_scores.py

bench-adapters: $(READY)
	$(BIN)/python benchmarks/adapters.py

bench: $(READY)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[train,bench]"
	$(BIN)/python benchmarks/speed.py

bench-gpu: $(READY)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[bench]" "jax[cuda13]"
	$(BIN)/python benchmarks/gpu_speed.py
	$(BIN)/python benchmarks/trainers.py --device cuda

bench-training: $(READY)
	$(BIN)/python benchmarks/trainers.py

bench-networks: $(READY)
	$(BIN)/python benchmarks/raw_observations.py

bench-bluffing: $(READY)
	$(BIN)/python benchmarks/bluffing.py

bench-luck: $(READY)
	$(BIN)/python benchmarks/variance.py

interop: $(READY)
	$(BIN)/python benchmarks/interop.py

installs: $(READY)
	$(BIN)/pytest -m slow

lowest: WITH_PYTHON = $(OLDEST_PYTHON)
lowest: RESOLUTION = lowest-direct
newest: WITH_PYTHON = $(NEWEST_PYTHON)
newest: RESOLUTION = highest
lowest newest: $(READY)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(WITH_PYTHON) build/$@
	$(BIN)/uv pip install --python build/$@ --resolution $(RESOLUTION) -e ".[$(EXTRAS)]"
	$(BIN)/uv pip install --quiet --python build/$@ -e ".[dev]"
	build/$@/bin/pytest -n 2 --dist worksteal -m 'not slow and not soak and not gpu and not whole_games'

soak: $(READY)
	$(BIN)/python benchmarks/soak.py
	$(BIN)/python benchmarks/soak.py --encoding tactical --games 50000
	$(BIN)/pytest -m soak

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$(EXTRAS),dev]"
	touch $@
