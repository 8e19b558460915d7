# Gives Reuters-21578 stories their topics: the ModApte split, 90 topics.

include pipelines/data.mk

PIPELINE := reuters
SOURCES := $(call public,reuters21578.tar.gz)
INGEST = reuters $(SOURCES) --subset modapte-90
OFFERED := auto linear word2vec-lstm word2vec-mlp

word2vec = word2vec --stop-words --lemmas \
  $(or $(vectors),--dimensions 500 --window 10 --min-count 1 --epochs $(call epochs,10))

featurize.word2vec-lstm = $(word2vec) --sequence --max-length 100
train.word2vec-lstm = lstm --units 150 --dropout 0.3 --spatial-dropout 0 --frozen --batch-size 128 \
  --rate 0.01 --epochs $(call epochs,20) --tensorboard $(out)/tensorboard

featurize.word2vec-mlp = $(word2vec) --pooling idf --scale
train.word2vec-mlp = mlp --hidden 512 --batch-size 128 --epochs $(call epochs,40)

include pipelines/rules.mk
