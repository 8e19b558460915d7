"""The `scale` table: how each stage's time and memory grow with its input."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from chain import Chain, Step, chain_over
from comparison import Bench
from live_table import Choice, LiveTable, Pending, seconds_cell
from measure import best_of, piped, run
from scale_inputs import recombined, short_texts, write_stream

FEWER_ROWS = 100_000
MORE_ROWS = 1_000_000
STREAMED_ROWS = 10_000_000
QUICK_SECONDS = 3

# Each step, and the files that no later step reads.
STEPS: dict[str, tuple[Callable[[Chain], Step], Sequence[str]]] = {
    "ingest": (Chain.ingest, []),
    "split": (Chain.split, []),
    "featurize tfidf": (lambda chain: chain.featurize("tfidf"), []),
    "train linear": (lambda chain: chain.train("linear"), []),
    "featurize apply": (lambda chain: chain.apply("tfidf"), ["applied.parquet", "tfidf.features.parquet"]),
    "featurize auto": (lambda chain: chain.featurize("auto"), []),
    "train auto": (lambda chain: chain.train("auto"), ["auto.features.parquet"]),
    "predict linear": (lambda chain: chain.predict("linear"), ["linear.predictions.parquet"]),
    "predict auto": (lambda chain: chain.predict("auto"), []),
    "evaluate": (lambda chain: chain.evaluate("auto"), ["auto.predictions.parquet"]),
}


def growth(work: str, chains: Sequence[Chain], repeats: int) -> list[str]:
    (step, spent), runs = STEPS[work], []
    for chain in chains:
        runs.append(best_of(partial(run, step(chain).command), repeats, QUICK_SECONDS))
        for name in spent:
            (chain.folder / name).unlink()
    fewer, more = runs
    seconds, peaks = [seconds_cell(each.seconds) for each in runs], [f"{each.peak_mb:,.0f}" for each in runs]
    return [*seconds, f"{more.seconds / fewer.seconds:.1f}x", *peaks]


def streamed(learner: str, way: str, chain: Chain) -> list[str]:
    texts, model = short_texts(chain.workspace, STREAMED_ROWS), chain.model(learner)
    large = chain.folder / ("short.stream" if way == "a pipe" else "short.predictions.parquet")
    predict = partial(chain.workspace.stage, "predict", model)
    if way == "a pipe":
        write_stream(texts, large)
        result = run(piped(["cat", large], predict("-", "-o", "-"), ["wc", "-c"]))
    else:
        result = run(predict(texts, "-o", large))
    large.unlink()
    model_mb = model.stat().st_size / 1e6
    return [
        "",
        seconds_cell(result.seconds),
        "",
        "",
        *(f"{mb:,.0f}" for mb in (result.peak_mb, model_mb, result.peak_mb - model_mb)),
    ]


def rows(bench: Bench, choice: Choice) -> Iterator[Pending]:
    with (
        chain_over(bench, recombined(bench, FEWER_ROWS), "scale-fewer") as fewer,
        chain_over(bench, recombined(bench, MORE_ROWS), "scale-more") as more,
    ):
        works = {work: partial(growth, work, (fewer, more), bench.repeats) for work in STEPS}
        for learner in ("linear", "auto"):
            for way in ("Parquet", "a pipe"):
                works[f"predict {learner}, {STREAMED_ROWS:,} short rows, {way}"] = partial(
                    streamed, learner, way, more
                )
        yield from (([work], measure) for work, measure in works.items() if choice.rows.search(work))


SCALE = LiveTable(
    "scale",
    f"From {FEWER_ROWS:,} to {MORE_ROWS:,} distinct texts, each the halves of two of Spooky's sentences; four "
    f"fifths are for training. Work that takes under {QUICK_SECONDS} s has the best of several runs. The short "
    "rows have six words, and are answered by the models of the larger input.",
    [
        "Work",
        "Smaller, s:",
        "Larger, s:",
        "Growth:",
        "Smaller, peak MB:",
        "Larger, peak MB:",
        "Model MB:",
        "Peak over model, MB:",
    ],
    rows,
)
