# Where public data comes from: the folder DATA_MIRROR if it has the file, else its pinned public source.

# $(call public,PATH): where the file or folder PATH is, or will be once fetched.
public = $(or $(if $(DATA_MIRROR),$(wildcard $(DATA_MIRROR)/$1)),data/raw/$1)

# $(call fetch,REPOSITORY,COMMIT,PATH): one file from GitHub, as the target.
fetch = mkdir -p $(@D) && curl -fsSL --retry 3 -o $@.$$$$ https://raw.githubusercontent.com/$1/$2/$3 && mv $@.$$$$ $@

# $(call fetch_folder,REPOSITORY,COMMIT,PATH): one folder from GitHub, as the target.
fetch_folder = mkdir -p $@.$$$$ && curl -fsSL --retry 3 -o $@.$$$$/archive https://github.com/$1/archive/$2.tar.gz \
  && tar -xzf $@.$$$$/archive -C $@.$$$$ && mv $@.$$$$/*-$2/$3 $@ && rm -r $@.$$$$

data/raw/spooky/train.csv:
	$(call fetch,sugatagh/Spooky-Author-Identification,31ba3635ca3ae4246a732860daa85159b2bde4b7,Dataset/train.csv)

data/raw/reuters21578.tar.gz: | data/raw/reuters21578
	tar -czf $@.$$$$ -C data/raw reuters21578 && mv $@.$$$$ $@

data/raw/reuters21578:
	$(call fetch_folder,amir-rahnama/topic-classification-reuters-21578,452b4c07a11c6d745bdba20e1d8820c3374f04d8,reuters-21578)
