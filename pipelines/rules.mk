# The steps that every pipeline shares. A pipeline sets these, then includes this file:
#
#   PIPELINE          its name
#   SOURCES           the data files that it waits for, if make can name them
#   INGEST            what follows `quire-ingest`
#   OFFERED           its models, which MODELS= narrows
#   featurize.MODEL   what follows `quire-featurize`, and train.MODEL what follows `quire-train`
#   split.MODEL       flags of `quire-split`, for a model with a split of its own
#   pair.MODEL        flags of `quire-pair`, for a model that is tested on pairs
#
# Each step keeps its command in a .command file that is touched only when the command changes.
# So a changed setting reruns that step and those after it, and nothing else.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.SECONDEXPANSION:
.PHONY: all steps FORCE

HERE ?= $(dir $(lastword $(MAKEFILE_LIST)))
HERE := $(HERE)
ENTRY ?= $(firstword $(MAKEFILE_LIST))
empty :=
space := $(empty) $(empty)
comma := ,

# $(call asked,NAME): a variable as it was typed after `make`, unexpanded. Shells export names such as NAME
# and TEXT for their own ends, so the environment does not count.
asked = $(if $(filter command,$(origin $1)),$(value $1))
quote = '$(subst ','\'',$1)'

BIN ?= $(HERE)../bin
# A backslash keeps a space in the name for both make and the shell.
override BIN := $(subst $(space),\$(space),$(subst \$(space),$(space),$(BIN)))
out := $(or $(call asked,OUT),data/out/$(PIPELINE))
out := $(if $(filter ~/%,$(out)),$(HOME)$(patsubst ~%,%,$(out)),$(if $(filter -%,$(out)),$(CURDIR)/)$(out))
seed := $(or $(call asked,SEED),0)
models := $(or $(subst $(comma),$(space),$(call asked,MODELS)),$(OFFERED))

ifneq ($(words $(out)),1)
$(error make cannot track a folder with a space in its path; choose another OUT=, or link to it)
endif

unfit := : ; % \# $$ * ? [ ] ( ) { } ' " \ & | < > = `
unfit := $(strip $(foreach mark,$(unfit),$(findstring $(mark),$(out))))
ifneq ($(unfit),)
$(error make cannot track a folder with $(unfit) in its path; choose another OUT=, or link to it)
endif

# ENCODER= is a sentence encoder's name or folder, or none.
featurize.auto ?= auto$(if $(call asked,ENCODER), --encoder $(call path,ENCODER))
watched_encoder = $(if $(call asked,ENCODER),$(if $(filter auto,$*),$(call checksum,$(call path,ENCODER));))
train.auto ?= auto
featurize.linear ?= tfidf
train.linear ?= linear

# EPOCHS= shortens every network's run, and VECTORS= names a file of word vectors.
epochs = $(or $(call asked,EPOCHS),$1)
vectors = $(if $(call asked,VECTORS),--vectors $(call quote,$(call asked,VECTORS)))
watched_vectors = $(if $(findstring --vectors,$(featurize.$*)),cksum < $(call quote,$(call asked,VECTORS)))

# MEMORY= is the budget for fitting. It changes no result, so it reruns nothing.
memory = $(if $(call asked,MEMORY),--memory $(call quote,$(call asked,MEMORY)))

# SPLIT_FLAGS= is passed on, and TEST= is the test share.
split_flags = $(call asked,SPLIT_FLAGS) $(if $(call asked,TEST),--test $(call quote,$(call asked,TEST)))

split_of = $(out)/$(if $(split.$1),$1.)split.parquet
tested_on = $(if $(pair.$1),$(out)/$1.pairs.parquet,$(call split_of,$1))

# auto's cross-validation also feeds the label audit, unless AUDIT=no.
out_of_fold := $(if $(filter no,$(call asked,AUDIT)),,$(out)/auto.out-of-fold.parquet)
audited := $(if $(filter auto,$(models)),$(out_of_fold))

# $(call each,FLAG,NAME): the flag once for each part of a variable that lists several with commas.
each = $(if $(call asked,$2),--$1 $(subst $(comma),' --$1 ',$(call quote,$(call asked,$2))))
by = $(call each,by,BY)

# $(call path,NAME): a variable as a quoted path. Some shells leave the ~ of INPUT=~/file for the program to expand.
path = $(call with_home,$(call quote,$(call asked,$1)))
with_home = $(patsubst '~/%,~/'%,$(firstword $1))$(subst |$(firstword $1),,|$1)

unknown := $(strip $(foreach model,$(models),$(if $(train.$(model)),,$(model))))
ifneq ($(unknown),)
$(error $(PIPELINE) has no model $(unknown); its models are $(OFFERED))
endif

# $(call remember,TEXT): writes TEXT to the target unless it already holds it.
remember = @mkdir -p $(@D); new=$$(printf '%s\n' $(call quote,$1); $2); \
  [ "$$new" = "$$(cat $@ 2>/dev/null)" ] || printf '%s\n' "$$new" > $@

# $(call checksum,PATHS): a command that prints one checksum of all the files there.
checksum = find -L $1 -type f -exec cksum {} + 2>/dev/null | sort | cksum

# Two runs in one folder would leave a mixture of their results, so the second waits for the first.
all:
	@mkdir -p $(out)
	@lock=; if [ -d $(out) ] && flock -n -E 0 $(out) true 2>/dev/null; then lock='flock $(out)'; fi; \
	  $$lock $(MAKE) --no-print-directory -f $(ENTRY) steps

steps: $(out)/report.html $(models:%=$(out)/%.metrics.json)
	@:

# Make cannot name a path with spaces, so a checksum of WATCHED stands in for it.
$(out)/.documents.command: FORCE
	$(call remember,$(INGEST),$(if $(WATCHED),$(call checksum,$(WATCHED))))

$(out)/documents.parquet: $(out)/.documents.command $(SOURCES) $(BIN)/quire-ingest
	$(BIN)/quire-ingest $(INGEST) -o $@

$(out)/.split.command: FORCE
	$(call remember,$(split_flags) --seed $(seed))

$(out)/split.parquet: $(out)/documents.parquet $(out)/.split.command $(BIN)/quire-split
	$(BIN)/quire-split $< $(split_flags) --seed $(seed) -o $@

$(out)/.%.split.command: FORCE
	$(call remember,$(split.$*) --seed $(seed))

$(out)/%.split.parquet: $(out)/documents.parquet $(out)/.%.split.command $(BIN)/quire-split
	$(BIN)/quire-split $< $(split.$*) --seed $(seed) -o $@

$(out)/.%.pair.command: FORCE
	$(call remember,$(pair.$*) --seed $(seed))

$(out)/%.pairs.parquet: $$(call split_of,$$*) $(out)/.%.pair.command $$(BIN)/quire-pair
	$(BIN)/quire-pair $< $(pair.$*) --seed $(seed) -o $@

$(out)/.%.featurize.command: FORCE
	$(call remember,$(featurize.$*) --seed $(seed),$(watched_encoder)$(watched_vectors))

$(out)/%.features.parquet $(out)/%.features.featurizer: $$(call split_of,$$*) $(out)/.%.featurize.command $$(BIN)/quire-featurize
	$(BIN)/quire-featurize $(featurize.$*) $< --seed $(seed) $(memory) -o $(out)/$*.features.parquet

$(out)/.%.train.command: FORCE
	$(call remember,$(train.$*) --seed $(seed))

# Only a pattern rule makes two files at once. Its stem here is the dot.
ifneq ($(audited),)
$(out)/auto%safetensors $(out)/auto%out-of-fold.parquet: $(out)/auto.features.parquet $(out)/auto.features.featurizer \
    $(out)/.auto.train.command $(BIN)/quire-train
	$(BIN)/quire-train $(train.auto) $< --seed $(seed) $(memory) --out-of-fold $(audited) -o $(out)/auto.safetensors
endif

$(out)/%.safetensors: $(out)/%.features.parquet $(out)/%.features.featurizer \
    $(out)/.%.train.command $(BIN)/quire-train
	$(BIN)/quire-train $(train.$*) $< --seed $(seed) $(memory) -o $@

$(out)/%.predictions.parquet: $(out)/%.safetensors $$(call tested_on,$$*) $$(BIN)/quire-predict
	$(BIN)/quire-predict $< $(call tested_on,$*) -o $@

$(out)/%.metrics.json: $(out)/%.predictions.parquet $(BIN)/quire-evaluate
	$(BIN)/quire-evaluate $< --quiet -o $@

$(out)/.report.command: FORCE
	$(call remember,$(models) $(by) $(if $(audited),audited))

predictions := $(models:%=$(out)/%.predictions.parquet)

$(out)/report.html: $(predictions) $(audited) $(out)/.report.command $(BIN)/quire-evaluate
	$(BIN)/quire-evaluate $(predictions) $(models:%=--model $(out)/%.safetensors) $(by) \
	  $(if $(audited),--out-of-fold $(audited) --audit $(out)/audit.parquet) --report $@

# Naming every file keeps make from treating one that was deleted as a step that it may skip.
made := $(foreach kind,features.parquet features.featurizer safetensors predictions.parquet,$(models:%=$(out)/%.$(kind))) \
  $(audited) $(filter-out $(out)/split.parquet,$(sort $(foreach model,$(models),$(call split_of,$(model)) $(call tested_on,$(model)))))
steps: $(out)/documents.parquet $(out)/split.parquet $(made)
$(made): | $(foreach stage,split pair featurize train,$(foreach model,$(models),$(if $($(stage).$(model)),$(out)/.$(model).$(stage).command)))
