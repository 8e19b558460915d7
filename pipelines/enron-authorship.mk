# Who wrote this mail, and did one person write both? On the Enron sample, or MAILBOX=path.
#
# A mailbox is a folder for each author, or a tar of them. PAIRS= is the number of test pairs, and TEXTS= the
# texts on each side. DIMENSIONS=, TRAIN_PAIRS=, EPOCHS= and BATCH_SIZE= shape the two networks.

include pipelines/data.mk

PIPELINE := enron-authorship
OFFERED := auto perceptron mlp verifier verifier-unseen

ifeq ($(origin MAILBOX),command line)
WATCHED = $(call path,MAILBOX)
else
SOURCES := $(call public,enron_sample.tar.gz)
endif
INGEST = mail $(or $(WATCHED),$(SOURCES))

setting = $(or $(call asked,$1),$2)
pairs = --pairs $(call setting,PAIRS,6000) --texts-per-side $(call setting,TEXTS,1)
svd = tfidf --chars none --words 1-1 --svd $(call setting,DIMENSIONS,300) --scale
network = verifier --method perceptron --optimizer sgd --rate 0.01 --schedule constant \
  --pairs $(call setting,TRAIN_PAIRS,20000) --batch-size $(call setting,BATCH_SIZE,32) --epochs $(call epochs,10)

# The notebook's model: one linear layer over the two vectors, joined. It cannot do better than chance.
featurize.perceptron = $(svd)
train.perceptron = $(network) --combine concat
pair.perceptron = $(pairs)

# A hidden layer, over their difference and product.
featurize.mlp = $(svd)
train.mlp = $(network) --combine difference --hidden 40
pair.mlp = $(pairs)

featurize.verifier = auto --encoder none
train.verifier = verifier
pair.verifier = $(pairs)

# The same, tested on people of whom training saw nothing.
split.verifier-unseen = --group label --test 0.33
featurize.verifier-unseen = auto --encoder none
train.verifier-unseen = verifier
pair.verifier-unseen = $(pairs)

include pipelines/rules.mk
