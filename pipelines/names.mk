# Tells a surname's language, of 18. NAMES=nana tells a full name's nationality, of 173.

include pipelines/data.mk

PIPELINE := names
OFFERED := auto char-lstm

ifeq ($(origin NAMES) $(NAMES),command line nana)
# The development set trains and the test set scores, so each is ingested and marked with its side.
SOURCES = data/out/nana/train.csv data/out/nana/test.csv
INGEST = table $(SOURCES) --split side --row-numbers
usual_epochs := 5
restraint := --weight-decay 0.03 --hidden-dropout 0.1
examples := --say 'Kenji Nakamura' --say 'Giulia Esposito' --say 'Piotr Kowalski'
else
SOURCES := $(call public,names)
WATCHED := $(SOURCES)
INGEST = lines $(SOURCES)
usual_epochs := 20
restraint := --weight-decay 0.3 --dropout 0.2 --recurrent-dropout 0.3 --hidden-dropout 0.5
examples := --say Nakamura --say Esposito --say Kowalski
endif

featurize.char-lstm = tokens --chars --keep-case --max-length 60
train.char-lstm = lstm --embedding 40 --units 250 --layers 2 --pooling last --hidden 500 --valid 0.05 \
  --batch-size 100 --rate 0.004 $(restraint) --epochs $(call epochs,$(usual_epochs))

include pipelines/rules.mk

steps: $(out)/examples.txt

$(out)/examples.txt: $(out)/report.html $(BIN)/quire-predict
	$(BIN)/quire-predict $(out)/$(lastword $(models)).safetensors $(examples) > $@
	@cat $@

nana = $(call public,nana/$1.src) $(call public,nana/$1.tgt)
data/out/nana/train.csv: $(call nana,dev)
data/out/nana/test.csv: $(call nana,test)
data/out/nana/%.csv:
	mkdir -p $(@D)
	$(BIN)/quire-ingest lines $(word 1,$^) --labels $(word 2,$^) -o $@.$$$$.csv \
	  && sed -e '1s/^/side,/' -e '2,$$s/^/$*,/' $@.$$$$.csv > $@ && rm $@.$$$$.csv
