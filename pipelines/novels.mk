# Tells which of 12 novels a passage is from. CHALLENGE=folder runs on the enciphered set.
#
# That folder holds xtrain_obfuscated.txt, ytrain.txt and xtest_obfuscated.txt. The run then also trains
# again on all rows and writes ytest.txt. VECTORS= gives fastText vectors for the characters.

include pipelines/data.mk

PIPELINE := novels
OFFERED := auto cnn-gru

ifeq ($(origin CHALLENGE),command line)
challenge = $(call quote,$(call asked,CHALLENGE)/$1)
WATCHED = $(foreach file,xtrain_obfuscated.txt ytrain.txt xtest_obfuscated.txt,$(call challenge,$(file)))
INGEST = lines $(call challenge,xtrain_obfuscated.txt) --labels $(call challenge,ytrain.txt)
else
SOURCES := $(call public,novels)
WATCHED := $(SOURCES)
INGEST = folders $(SOURCES) --strip-gutenberg --chunk 225
endif

featurize.cnn-gru = $(if $(vectors),word2vec --sequence --chars $(vectors),tokens --chars) --keep-case --max-length 452
# Telling books apart takes many more filters than the notebook's 100. Wider pooling pays for them.
train.cnn-gru = cnn-gru --filters 384 --width 6 --pool 16 --units 60 --dropout 0.2 --hidden none \
  --weight-decay 0.05 --batch-size 32 --epochs $(call epochs,12) $(if $(vectors),--frozen)

include pipelines/rules.mk

ifdef challenge
final := $(lastword $(models))
steps: $(out)/ytest.txt

$(out)/ytest.txt: $(out)/$(final).safetensors $(out)/.report.command $(BIN)/quire-predict
	$(BIN)/quire-train $(train.$(final)) $(out)/$(final).features.parquet --seed $(seed) --refit -o $(out)/final.safetensors
	$(BIN)/quire-predict $(out)/final.safetensors $(call challenge,xtest_obfuscated.txt) -o $@
endif
