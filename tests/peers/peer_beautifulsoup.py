"""BeautifulSoup: every Reuters story's text, date, categories and split attributes, kept in memory."""

import argparse
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from stopwatch import report_timed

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parser", choices=["html.parser", "lxml"])
    args = parser.parse_args()
    report_timed(lambda: len(read_stories(args.folder, args.parser)))
