# Routes 450 model-written support tickets to five queues. Needs no outside data.

PIPELINE := demo
SOURCES := data/demo/tickets.csv
INGEST = table $(SOURCES) --text subject --text body --label queue
OFFERED := auto linear

include pipelines/rules.mk
