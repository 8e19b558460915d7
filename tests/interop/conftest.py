"""The demo corpus, which is all the data that these tests need."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tasks import read_csv


@pytest.fixture(scope="session")
def tickets(pytestconfig):
    """A split table that Quire had no part in: every fourth ticket is a test row."""
    records = read_csv(pytestconfig.rootpath / "data" / "demo" / "tickets.csv")
    return pa.table(
        {
            "id": [record["id"] for record in records],
            "text": [record["body"] for record in records],
            "label": [record["queue"] for record in records],
            "split": ["train" if row % 4 else "test" for row in range(len(records))],
        }
    )


@pytest.fixture(scope="session")
def tagged_tickets(tickets):
    """The same with several labels: some tickets have two or three, and some have none."""
    labels = [
        sorted(({row["label"]} - {"account"}) | {word for word in ("order", "please") if word in row["text"]})
        for row in tickets.to_pylist()
    ]
    return tickets.drop_columns("label").append_column("labels", pa.array(labels))


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes a table with pyarrow, and returns its path."""

    def write(table, **options):
        path = tmp_path_factory.mktemp("table") / "table.parquet"
        pq.write_table(table, path, **options)
        return path

    return write
