CARGO ?= cargo
PYTHON ?= python3
# The parts of the benchmark to run; empty for all.
PARTS ?=

.PHONY: figures test bench test-slurm

figures:
	$(CARGO) run --release --locked -p smc-cli -- figures

test:
	$(CARGO) test --workspace --locked

bench: .venv/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 .venv/bin/python tests/benches/bench.py $(PARTS)

test-slurm:
	$(CARGO) build --release --locked -p smc-cli
	tests/slurm.sh "$${CARGO_TARGET_DIR:-target}/release/smc"

.venv/installed: tests/benches/requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r $<
	touch $@
