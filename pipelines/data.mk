# Where public data comes from: the folder DATA_MIRROR if it has the file, else its pinned public source.

# $(call public,PATH): where the file or folder PATH is, or will be once fetched.
public = $(or $(if $(DATA_MIRROR),$(wildcard $(DATA_MIRROR)/$1)),data/raw/$1)

FILES_URL ?= https://raw.githubusercontent.com
ARCHIVES_URL ?= https://github.com
CHECKSUMS ?= $(dir $(lastword $(MAKEFILE_LIST)))data.sha256
CHECKSUMS := $(CHECKSUMS)

# Fails unless its standard input has the checksum that is listed for the target.
verify = { found=$$({ sha256sum 2>/dev/null || shasum -a 256; } | cut -c1-64); grep -qx "$$found  $@" $(CHECKSUMS) \
  || { echo "error: the download of $@ does not have the checksum in $(CHECKSUMS); try again, or set DATA_MIRROR" >&2; false; }; }
scratch = mkdir -p $(@D) && part=$$(mktemp -d $@.XXXXXX) && trap 'rm -rf $$part' EXIT

# $(call fetch,REPOSITORY,COMMIT,PATH): one file from GitHub, as the target.
fetch = $(scratch) && curl -fsSL --retry 3 -o $$part/file $(FILES_URL)/$1/$2/$3 && $(verify) < $$part/file && mv $$part/file $@

# $(call fetch_folder,REPOSITORY,COMMIT,PATH,NAMES): one folder from GitHub, as the target. GitHub may pack a commit
# anew, so the checksum is of the files that match NAMES, end to end in the order of their paths.
fetch_folder = $(scratch) && curl -fsSL --retry 3 -o $$part/archive $(ARCHIVES_URL)/$1/archive/$2.tar.gz \
  && tar -xzf $$part/archive -C $$part && find $$part/*-$2/$3 -type f -name '$4' | LC_ALL=C sort | xargs cat | $(verify) \
  && mv $$part/*-$2/$3 $@

data/raw/spooky/train.csv:
	$(call fetch,sugatagh/Spooky-Author-Identification,31ba3635ca3ae4246a732860daa85159b2bde4b7,Dataset/train.csv)

data/raw/reuters21578.tar.gz: | data/raw/reuters21578
	tar -czf $@.$$$$ -C data/raw reuters21578 && mv $@.$$$$ $@

data/raw/reuters21578:
	$(call fetch_folder,amir-rahnama/topic-classification-reuters-21578,452b4c07a11c6d745bdba20e1d8820c3374f04d8,reuters-21578,*.sgm)

data/raw/enron_sample.tar.gz: | data/raw/enron_sample
	tar -czf $@.$$$$ -C data/raw enron_sample && mv $@.$$$$ $@

data/raw/enron_sample:
	$(call fetch_folder,aspends/lt2222-v23-a3,04ff90f72fe10507c4277510565a605568492795,enron_sample)

data/raw/names:
	$(call fetch_folder,spro/practical-pytorch,c520c52e68e945d88fff563dba1c028b6ec0197b,data/names,*.txt)

data/raw/nana/%:
	$(call fetch,jimmy927/name2nat,0a531c93fa59782ae8063616a3b6bf56b91bc4a9,nana/$*)

# Each book is NAME:REPOSITORY:COMMIT:PATH, under GITenberg.
books := \
  alice_in_wonderland.txt:Alice-s-Adventures-in-Wonderland_11:7f18748e114b994d5d9454d5793581bc0b9cf9d7:11-0.txt \
  dracula.txt:Dracula_345:5216d6ea255fbf8966426a160b68251b18f16907:345.txt \
  dubliners.txt:Dubliners_2814:05bf50571cba48fc1db1f1c0fe0f663269cb241b:2814-0.txt \
  great_expectations.txt:Great-Expectations_1400:889db0e100928a957f469bf834c564d04065c8e6:1400-0.txt \
  hard_times.txt:Hard-Times_786:f48ca156e15f4be001487e68f093b0a826a7b2d5:786-0.txt \
  huckleberry_finn.txt:Adventures-of-Huckleberry-Finn_76:8494afff3a26f95f37376f7a79a014cf818ccaba:76-0.txt \
  les_miserables.txt:Les-Mis-rables_135:913d26c4e33bc23cc91d79104ad0e939b4cd91ea:135-0.txt \
  moby_dick.txt:Moby-Dick--Or-The-Whale_2701:bdf1948e6cd00963730971e5624e764a35f238c3:2701-0.txt \
  oliver_twist.txt:Oliver-Twist_730:1cec930d0fc567cb650136b3d20406b4ac97a6e5:730.txt \
  peter_pan.txt:Peter-Pan_16:ab78bfda01b61a6649d5591e934d933e4856b460:16-0.txt \
  tale_of_two_cities.txt:A-Tale-of-Two-Cities_98:0f6111bc7237af7375295ec1754c2e57e19f67f1:98-0.txt \
  tom_sawyer.txt:The-Adventures-of-Tom-Sawyer_74:9b4174649064f197ca27895d98806b4a8659722b:74-0.txt
book_part = $(word $2,$(subst :, ,$(filter $1:%,$(books))))

data/raw/books/%:
	$(call fetch,GITenberg/$(call book_part,$*,2),$(call book_part,$*,3),$(call book_part,$*,4))

data/raw/novels: $(foreach book,$(books),data/raw/books/$(firstword $(subst :, ,$(book))))
	rm -rf $@ && cp -R data/raw/books $@.$$$$ && mv $@.$$$$ $@
