"""DuckDB: the stages that are work on tables."""

from pathlib import Path

import duckdb

HELD_OUT = {
    "random": "percent_rank() OVER (PARTITION BY label ORDER BY hash(id)) < 0.2",
    "group": "hash(chapter) % 100 < 20",
    "time": "day::INT > (SELECT quantile_disc(day::INT, 0.8) FROM documents)",
}


def quoted(path: Path) -> str:
    # A bound parameter would have DuckDB import pandas, inside the timed part.
    return "'" + str(path).replace("'", "''") + "'"


def save(query: str, output: Path) -> None:
    duckdb.execute(f"COPY ({query}) TO {quoted(output)} (FORMAT parquet, COMPRESSION zstd)")


def ingest(source: Path, output: Path) -> None:
    save(f"FROM {quoted(source)}", output)


def folders(folder: Path, output: Path) -> None:
    columns = "filename AS id, content AS text, parse_path(filename)[-2] AS label"
    save(f"SELECT {columns} FROM read_text({quoted(folder / '*' / '*')})", output)


def lines(texts: Path, labels: Path, output: Path) -> None:
    def column(path: Path, name: str) -> str:
        options = f"columns = {{'{name}': 'VARCHAR'}}, auto_detect = false, header = false, delim = '\t', quote = ''"
        return f"read_csv({quoted(path)}, {options})"

    both = f"{column(texts, 'text')} POSITIONAL JOIN {column(labels, 'label')}"
    save(f"SELECT row_number() OVER () AS id, * FROM {both}", output)


def split(documents: Path, output: Path, way: str) -> None:
    side = f"if({HELD_OUT[way]}, 'test', 'train') AS split"
    save(
        f"WITH documents AS NOT MATERIALIZED (FROM {quoted(documents)}) SELECT *, {side} FROM documents",
        output,
    )


def inspect(table: Path, output: Path) -> None:
    lengths = ", ".join(
        f"avg({length}), quantile_disc({length}, [0, 0.5, 0.95, 1])"
        for length in ("length(text)", "len(string_split(text, ' '))")
    )
    queries = ["SELECT label, split, count(*) GROUP BY ALL", f"SELECT {lengths}", "LIMIT 5"]
    answers = [duckdb.execute(f"FROM {quoted(table)} {query}").fetchall() for query in queries]
    output.write_text("\n".join(map(str, answers)), "utf-8")
