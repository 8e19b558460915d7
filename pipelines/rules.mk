# The steps that every pipeline shares. A pipeline sets these, then includes this file:
#
#   PIPELINE          its name
#   SOURCES           the data files that it waits for, if make can name them
#   INGEST            what follows `quire-ingest`
#   OFFERED           its models, which MODELS= narrows
#   featurize.MODEL   what follows `quire-featurize`, and train.MODEL what follows `quire-train`
#
# Each step keeps its command in a .command file that is touched only when the command changes.
# So a changed setting reruns that step and those after it, and nothing else.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all FORCE

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
empty :=
space := $(empty) $(empty)
comma := ,

# $(call asked,NAME): a variable as it was typed after `make`, unexpanded. Shells export names such as NAME
# and TEXT for their own ends, so the environment does not count.
asked = $(if $(filter command,$(origin $1)),$(value $1))
quote = '$(subst ','\'',$1)'

BIN ?= $(HERE)../bin
out := $(or $(call asked,OUT),data/out/$(PIPELINE))
seed := $(or $(call asked,SEED),0)
models := $(or $(subst $(comma),$(space),$(call asked,MODELS)),$(OFFERED))

ifneq ($(words $(out)),1)
$(error make cannot track a folder with a space in its path; choose another OUT=, or link to it)
endif

featurize.auto ?= auto
train.auto ?= auto
featurize.linear ?= tfidf
train.linear ?= linear

# EPOCHS= shortens every network's run, and VECTORS= names a file of word vectors.
epochs = $(or $(call asked,EPOCHS),$1)
vectors = $(if $(call asked,VECTORS),--vectors $(call quote,$(call asked,VECTORS)))
watched_vectors = $(if $(findstring --vectors,$(featurize.$*)),cksum < $(call quote,$(call asked,VECTORS)))

# SPLIT_FLAGS= is passed on, and TEST= is the test share.
split_flags = $(call asked,SPLIT_FLAGS) $(if $(call asked,TEST),--test $(call quote,$(call asked,TEST)))

unknown := $(strip $(foreach model,$(models),$(if $(train.$(model)),,$(model))))
ifneq ($(unknown),)
$(error $(PIPELINE) has no model $(unknown); its models are $(OFFERED))
endif

# $(call remember,TEXT): writes TEXT to the target unless it already holds it.
remember = @mkdir -p $(@D); new=$$(printf '%s\n' $(call quote,$1); $2); \
  [ "$$new" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$new" > $@

all: $(out)/report.html $(models:%=$(out)/%.metrics.json)
	@:

# Make cannot name a path with spaces, so a checksum of WATCHED stands in for it.
$(out)/.documents.command: FORCE
	$(call remember,$(INGEST),$(if $(WATCHED),find -L $(WATCHED) -type f -exec cksum {} + 2>/dev/null | sort | cksum))

$(out)/documents.parquet: $(out)/.documents.command $(SOURCES) $(BIN)/quire-ingest
	$(BIN)/quire-ingest $(INGEST) -o $@

$(out)/.split.command: FORCE
	$(call remember,$(split_flags) --seed $(seed))

$(out)/split.parquet: $(out)/documents.parquet $(out)/.split.command $(BIN)/quire-split
	$(BIN)/quire-split $< $(split_flags) --seed $(seed) -o $@

$(out)/.%.featurize.command: FORCE
	$(call remember,$(featurize.$*) --seed $(seed),$(watched_vectors))

$(out)/%.features.parquet $(out)/%.features.featurizer: $(out)/split.parquet $(out)/.%.featurize.command $(BIN)/quire-featurize
	$(BIN)/quire-featurize $(featurize.$*) $< --seed $(seed) -o $(out)/$*.features.parquet

$(out)/.%.train.command: FORCE
	$(call remember,$(train.$*) --seed $(seed))

$(out)/%.safetensors: $(out)/%.features.parquet $(out)/%.features.featurizer \
    $(out)/.%.train.command $(BIN)/quire-train
	$(BIN)/quire-train $(train.$*) $< --seed $(seed) -o $@

$(out)/%.predictions.parquet: $(out)/%.safetensors $(out)/split.parquet $(BIN)/quire-predict
	$(BIN)/quire-predict $< $(out)/split.parquet -o $@

$(out)/%.metrics.json: $(out)/%.predictions.parquet $(BIN)/quire-evaluate
	$(BIN)/quire-evaluate $< --quiet -o $@

$(out)/.report.command: FORCE
	$(call remember,$(models))

$(out)/report.html: $(models:%=$(out)/%.predictions.parquet) $(out)/.report.command $(BIN)/quire-evaluate
	$(BIN)/quire-evaluate $(filter %.parquet,$^) $(models:%=--model $(out)/%.safetensors) --report $@

# Naming every file keeps make from treating one that was deleted as a step that it may skip.
made := $(foreach kind,features.parquet features.featurizer safetensors predictions.parquet,$(models:%=$(out)/%.$(kind)))
all: $(out)/documents.parquet $(out)/split.parquet $(made)
$(made): | $(foreach stage,featurize train,$(models:%=$(out)/.%.$(stage).command))
