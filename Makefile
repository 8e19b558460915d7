# Quire's pipelines and checks. `make help` lists them. Written for GNU make 3.81 and later.

.DEFAULT_GOAL := demo
.DELETE_ON_ERROR:
.SUFFIXES:

PIPELINES := $(filter-out rules data,$(basename $(notdir $(wildcard pipelines/*.mk))))
CARGO ?= cargo
PYTHON ?= python3
export BIN := $(or $(CARGO_TARGET_DIR),target)/release
export DATA_MIRROR ?= $(wildcard ../shared/data)

.PHONY: help build dist docs predict test test-interop acceptance bench format lint data $(PIPELINES)

help:
	@echo 'Pipelines write data/out/PIPELINE/ (or OUT=), and take SEED=, MODELS= and ENCODER=:'
	@$(foreach name,$(PIPELINES),printf '  make %-18s %s\n' $(name) "$$(sed -n '1s/^# //p' pipelines/$(name).mk)";)
	@printf '  make %-18s %s\n' \
	  predict 'Answers INPUT=new.csv with the model that `make classify` trained.' \
	  test 'Unit tests, the Rust examples, and the real binaries end to end. Needs no data.' \
	  test-interop 'Comparisons with scikit-learn, pyarrow and others, in .venv.' \
	  acceptance 'Quality floors on the public data in DATA_MIRROR.' \
	  bench 'Times Quire beside its peers. ONLY=linear,ingest chooses rows.' \
	  dist 'A tarball of the binaries, the classify pipeline and completions, in target/dist.' \
	  docs 'Writes docs/commands.md from the help.' \
	  format 'Formats the Rust and the Python.' \
	  lint 'rustfmt, clippy, ruff, mypy and the rules of structure.'

build:
	$(CARGO) build --release --locked

# Cargo runs first and alone, so that the pipeline sees the binaries' final times.
$(PIPELINES): build
	@$(MAKE) --no-print-directory -f pipelines/$@.mk

predict: build
	@$(MAKE) --no-print-directory -f pipelines/classify.mk predict

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST ?= $(dir $(BIN))dist
package := quire-$(VERSION)-$(shell uname -s -m | tr 'A-Z ' 'a-z-')
stages := $(basename $(notdir $(wildcard crates/quire/src/bin/*.rs)))

dist: build
	rm -rf "$(DIST)/$(package)"
	for folder in bin pipelines completions; do mkdir -p "$(DIST)/$(package)/$$folder"; done
	cp -R packaging/Makefile README.md CHANGELOG.md LICENSE-* docs spark "$(DIST)/$(package)"
	cp pipelines/rules.mk pipelines/classify.mk "$(DIST)/$(package)/pipelines"
	set -e; to="$(DIST)/$(package)"; for stage in $(stages); do \
	  strip -o "$$to/bin/$$stage" "$(BIN)/$$stage"; \
	  "$(BIN)/$$stage" --completions bash > "$$to/completions/$$stage.bash"; \
	  "$(BIN)/$$stage" --completions fish > "$$to/completions/$$stage.fish"; \
	  "$(BIN)/$$stage" --completions zsh > "$$to/completions/_$$stage"; \
	done
	cd "$(DIST)" && tar -czf $(package).part --exclude __pycache__ $(package) && mv $(package).part $(package).tar.gz && rm -r $(package)
	@echo "$(DIST)/$(package).tar.gz"

docs:
	QUIRE_REWRITE=1 $(CARGO) test --release --locked --test stages commands_page

# With no cache and no hub, these run the same on every machine.
test: export HF_HUB_OFFLINE = 1
test: export HF_HUB_CACHE = $(abspath $(BIN))/no-encoders
test:
	$(CARGO) test --release --locked
	"$(BIN)/examples/train_and_predict" "$(BIN)/examples/tickets.safetensors"
	"$(BIN)/examples/load_model" "$(BIN)/examples/tickets.safetensors" "My card was charged twice"
	"$(BIN)/examples/own_member"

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
	PATH="$$(cd "$(BIN)" && pwd):$$PATH" .venv/bin/python -B -m pytest -p no:cacheprovider "$(DATA_MIRROR)/../faults"

bench: data build .venv/requirements-peers.installed
	.venv/bin/python tests/peers/bench.py --bin "$(BIN)" --data "$(DATA_MIRROR)" --out data/out/bench $(if $(ONLY),--only $(ONLY))

format: .venv/requirements-lint.installed
	$(CARGO) fmt
	.venv/bin/ruff format .

lint: .venv/requirements-lint.installed .venv/requirements.installed
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked -p quire --no-default-features -- -D warnings
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/python -m pytest --quiet tests/structure
