# Quire's pipelines and checks. `make help` lists them. Written for GNU make 3.81 and later.

.DEFAULT_GOAL := demo
.DELETE_ON_ERROR:
.SUFFIXES:

PIPELINES := $(filter-out rules data,$(basename $(notdir $(wildcard pipelines/*.mk))))
CARGO ?= cargo
PYTHON ?= python3
export BIN := $(or $(CARGO_TARGET_DIR),target)/release
export DATA_MIRROR ?= $(wildcard ../shared/data)

.PHONY: help build predict test test-interop acceptance bench lint data $(PIPELINES)

help:
	@echo 'Pipelines write data/out/PIPELINE/ (or OUT=), and take SEED= and MODELS=:'
	@$(foreach name,$(PIPELINES),printf '  make %-18s %s\n' $(name) "$$(sed -n '1s/^# //p' pipelines/$(name).mk)";)
	@printf '  make %-18s %s\n' \
	  predict 'Answers INPUT=new.csv with the model that `make classify` trained.' \
	  test 'Unit tests, and the real binaries end to end. Needs no data.' \
	  test-interop 'Comparisons with scikit-learn, pyarrow and others, in .venv.' \
	  acceptance 'Quality floors on the public data in DATA_MIRROR.' \
	  bench 'Times Quire beside its peers. ONLY=linear,ingest chooses rows.' \
	  lint 'rustfmt, clippy, ruff and mypy.'

build:
	$(CARGO) build --release --locked

# Cargo runs first and alone, so that the pipeline sees the binaries' final times.
$(PIPELINES): build
	@$(MAKE) --no-print-directory -f pipelines/$@.mk

predict: build
	@$(MAKE) --no-print-directory -f pipelines/classify.mk predict

test:
	$(CARGO) test --release --locked

.venv/%.installed: tests/%.txt tests/requirements.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet -r $<
	@touch $@

test-interop: build .venv/requirements.installed
	$(CARGO) build --release --locked --examples
	QUIRE_BIN="$(BIN)" .venv/bin/python -m pytest tests/interop

data:
	@test -d "$(DATA_MIRROR)" || { echo 'error: the public data is missing; set DATA_MIRROR (see docs/data.md)' >&2; exit 2; }

acceptance: data build .venv/requirements.installed
	QUIRE_BIN="$(BIN)" .venv/bin/python -m pytest tests/acceptance

bench: data build .venv/requirements-peers.installed
	.venv/bin/python tests/peers/bench.py --bin "$(BIN)" --data "$(DATA_MIRROR)" --out data/out/bench $(if $(ONLY),--only $(ONLY))

lint: .venv/requirements-lint.installed .venv/requirements.installed
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
