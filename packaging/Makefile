# The classify pipeline, over the binaries beside this file. It writes under the folder that it is run in:
#
#   make -f /path/to/quire/Makefile classify INPUT=tickets.csv TEXT=body LABEL=queue
#   make -f /path/to/quire/Makefile predict INPUT=new.csv

include $(dir $(lastword $(MAKEFILE_LIST)))pipelines/classify.mk

.PHONY: classify
classify: all
