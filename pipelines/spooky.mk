# Tells sentences by Poe, Lovecraft and Shelley apart.

include pipelines/data.mk

PIPELINE := spooky
SOURCES := $(call public,spooky/train.csv)
INGEST = table $(SOURCES) --label author
OFFERED := auto linear glove-lstm

# GloVe is trained on the spot, or read from VECTORS=glove.6B.100d.txt, and tuned with the network.
featurize.glove-lstm = glove --sequence $(vectors)
train.glove-lstm = lstm --units 100 --spatial-dropout 0.3 --dropout 0.3 --recurrent-dropout 0.3 \
  --hidden 512,256 --hidden-dropout 0.3 --batch-size 256 --rate 0.01 --epochs $(call epochs,4)

include pipelines/rules.mk
