# Gives Reuters-21578 stories their topics: the ModApte split, 90 topics.

include pipelines/data.mk

PIPELINE := reuters
SOURCES := $(call public,reuters21578.tar.gz)
INGEST = reuters $(SOURCES) --subset modapte-90
OFFERED := auto linear

include pipelines/rules.mk
