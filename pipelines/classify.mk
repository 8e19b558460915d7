# Your own table: INPUT=tickets.csv TEXT=body LABEL=queue.
#
# TEXT and LABEL may list several columns with commas. ID= names the id column, TEST= the test share, and
# INGEST_FLAGS= and SPLIT_FLAGS= pass anything else. `predict` answers INPUT= into OUTPUT=, with PREDICT_FLAGS=.

PIPELINE := classify
OFFERED := auto

input = $(call path,INPUT)
flag = $(if $(call asked,$2),--$1 $(call quote,$(call asked,$2)))
text = $(call each,text,TEXT)

WATCHED = $(input)
INGEST = table $(input) $(text) $(call each,label,LABEL) $(call flag,id,ID) $(call asked,INGEST_FLAGS)

include $(or $(HERE),$(dir $(lastword $(MAKEFILE_LIST))))rules.mk

ifeq ($(call asked,INPUT),)
$(error name your table, as in: make classify INPUT=tickets.csv TEXT=body LABEL=queue; make predict INPUT=new.csv)
endif

model := $(out)/$(firstword $(models)).safetensors

.PHONY: predict
predict:
	@test -f $(model) || { echo 'error: there is no $(model); run `make classify` first' >&2; exit 2; }
	$(BIN)/quire-predict $(model) $(input) $(text) $(call asked,PREDICT_FLAGS) -o $(call quote,$(or $(call asked,OUTPUT),$(out)/answers.csv))
