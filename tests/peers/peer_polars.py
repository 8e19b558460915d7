"""polars: the stages that are work on tables."""

from pathlib import Path

import polars as pl

TEST_SHARE = 0.2
TOKEN = r"\w+|[^\w\s]"
MIN_COUNT = 2


def ingest(source: Path, output: Path) -> None:
    if source.suffix == ".csv":
        rows = pl.scan_csv(source)
    else:
        rows = pl.scan_ndjson(source) if source.suffix == ".jsonl" else pl.scan_parquet(source)
    rows.sink_parquet(output)


def lines(texts: Path, labels: Path, output: Path) -> None:
    def column(path: Path, name: str) -> pl.Series:
        return pl.read_csv(path, has_header=False, separator="\0", quote_char=None).to_series().alias(name)

    pl.DataFrame([column(texts, "text"), column(labels, "label")]).with_row_index("id").write_parquet(output)


def split(documents: Path, output: Path, way: str) -> None:
    day = pl.col("day").cast(pl.Int32)
    held_out = {
        "random": (pl.int_range(pl.len()).shuffle(0) < pl.len() * TEST_SHARE).over("label"),
        "group": pl.col("chapter").hash(0) % 100 < 100 * TEST_SHARE,
        "time": day > day.quantile(1 - TEST_SHARE),
    }[way]
    side = pl.when(held_out).then(pl.lit("test")).otherwise(pl.lit("train"))
    pl.scan_parquet(documents).with_columns(split=side).sink_parquet(output)


def pair(table: Path, output: Path, pairs: int) -> None:
    """Half the pairs are neighbours in a shuffle, and half are neighbours among one author's rows."""
    rows = pl.scan_parquet(table).filter(split="test").select("id", "text", "label").collect()
    drawn = rows.sample(pairs, with_replacement=True, seed=0)
    second = pl.all().shift(1).name.suffix("_b")
    same = pl.col("label") == pl.col("label_b")
    halves = [
        drawn.sort("label").with_columns(second).filter(same).sample(pairs // 2, seed=0),
        drawn.with_columns(second).filter(~same).head(pairs // 2),
    ]
    pl.concat(halves).with_columns(same=same).write_parquet(output)


def tokens(table: Path, output: Path) -> None:
    rows = pl.read_parquet(table).with_columns(
        features=pl.col("text").str.to_lowercase().str.extract_all(TOKEN)
    )
    counts = rows.filter(split="train")["features"].explode().value_counts(sort=True)
    vocabulary = counts.filter(pl.col("count") >= MIN_COUNT).with_row_index("id", 1)
    ids = pl.element().replace_strict(vocabulary["features"], vocabulary["id"], default=0)
    rows.with_columns(pl.col("features").list.eval(ids)).write_parquet(output)
    vocabulary.write_parquet(output.with_suffix(".vocabulary"))


def inspect(table: Path, output: Path) -> None:
    rows, text = pl.read_parquet(table), pl.col("text").str
    lengths = rows.select(characters=text.len_chars(), words=text.count_matches(" ", literal=True) + 1)
    parts = [rows.group_by("label", "split").len(), lengths.describe([0.5, 0.95]), rows.head()]
    output.write_text("\n".join(map(str, parts)), "utf-8")
