# Tells sentences by Poe, Lovecraft and Shelley apart.

include pipelines/data.mk

PIPELINE := spooky
SOURCES := $(call public,spooky/train.csv)
INGEST = table $(SOURCES) --label author
OFFERED := auto linear

include pipelines/rules.mk
