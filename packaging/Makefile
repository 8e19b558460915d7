# The classify pipeline, over the binaries beside this file. It writes under the folder that it is run in:
#
#   make -f /path/to/quire/Makefile classify INPUT=tickets.csv TEXT=body LABEL=queue
#   make -f /path/to/quire/Makefile predict INPUT=new.csv

# Make's own functions for paths would cut this one at a space.
empty :=
space := $(empty) $(empty)
ENTRY := $(subst $(space),\$(space),$(strip $(MAKEFILE_LIST)))
HERE := $(subst Makefile|,,$(ENTRY)|)pipelines/

include $(HERE)classify.mk

.PHONY: classify
classify: all
