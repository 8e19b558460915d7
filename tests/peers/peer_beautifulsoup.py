"""BeautifulSoup: every Reuters story's text, date, categories and split attributes."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import BeautifulSoup

FIELDS = ("date", "title", "dateline")
CATEGORY_SETS = ("topics", "places", "people", "orgs", "exchanges")


def read_story(story: Any) -> dict[str, Any]:
    tags = {tag.name: tag for tag in story.find_all(True)}
    return {
        "attributes": dict(story.attrs),
        # Title-only and unstructured stories have no body.
        "body": tags.get("content", tags["text"]).get_text(),
        **{name: tags[name].get_text() for name in FIELDS if name in tags},
        **{name: [item.get_text() for item in tags[name].find_all("d")] for name in CATEGORY_SETS},
    }


def read_stories(folder: Path, parser: str) -> list[dict[str, Any]]:
    stories = []
    for path in sorted(folder.glob("*.sgm")):
        # An HTML parser takes BODY for the page's own, and copies of the corpus open it under either name.
        markup = path.read_text("latin-1").replace("<BODY>", "<CONTENT>").replace("</BODY>", "</CONTENT>")
        stories += [read_story(story) for story in BeautifulSoup(markup, parser).find_all("reuters")]
    return stories


def parse(folder: Path, parser: str) -> dict[str, float]:
    return {"rows": len(read_stories(folder, parser))}


def ingest(folder: Path, output: Path) -> None:
    pq.write_table(pa.Table.from_pylist(read_stories(folder, "lxml")), output, compression="zstd")
