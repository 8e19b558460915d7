"""Reuters-21578 gives its published counts, whichever tag opens a story's body."""

from collections import Counter

import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="module")
def sources(workspace):
    """The pinned copy, and the same with the original distribution's tag."""
    original = workspace.folder("reuters-original")
    for file in workspace.unpacked("reuters21578").rglob("*.sgm"):
        stories = file.read_bytes()
        assert b"<CONTENT>" in stories
        (original / file.name).write_bytes(stories.replace(b"<CONTENT>", b"<BODY>"))
    return {"CONTENT": workspace.data / "reuters21578.tar.gz", "BODY": original}


@pytest.fixture
def ingest(quire, sources, tmp_path):
    def run(tag, subset="all"):
        documents = tmp_path / f"{tag}.parquet"
        quire("ingest", "reuters", sources[tag], "--subset", subset, "-o", documents)
        return pq.read_table(documents).to_pydict()

    return run


@pytest.mark.parametrize("tag", ["CONTENT", "BODY"])
class TestCounts:
    def test_every_story(self, ingest, tag):
        stories = ingest(tag)
        kinds = Counter(stories["text_type"])
        print(f"{len(stories['id'])} stories: {dict(kinds)}")
        assert len(set(stories["id"])) == len(stories["id"]) == 21_578
        assert kinds == {"NORM": 19_043, "BRIEF": 1_798, "UNPROC": 737}

    def test_modapte(self, ingest, tag):
        sides = Counter(ingest(tag, "modapte")["split"])
        print(dict(sides))
        assert sides == {"train": 9_603, "test": 3_299}

    def test_modapte_90(self, ingest, tag):
        stories = ingest(tag, "modapte-90")
        sides, topics = Counter(stories["split"]), {"train": set(), "test": set()}
        for side, labels in zip(stories["split"], stories["labels"], strict=True):
            assert len(set(labels)) == len(labels) > 0
            topics[side].update(labels)
        print(f"{dict(sides)}, {len(topics['train'])} topics")
        assert sides == {"train": 7_770, "test": 3_019}
        assert topics["train"] == topics["test"] and len(topics["train"]) == 90


def test_both_tags_give_the_same_bodies(ingest):
    stories = ingest("CONTENT")
    columns = zip(stories["text_type"], stories["title"], stories["text"], strict=True)
    bodies = sum(kind == "NORM" and len(text) > len(title or "") for kind, title, text in columns)
    same = stories == ingest("BODY")
    print(f"{bodies} normal stories have a body")
    assert bodies == 19_043
    assert same
