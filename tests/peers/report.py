"""A group's results as a JSON record and as a Markdown table."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from comparison import Group, Result

Record = dict[str, Any]

# These columns come first, in this order.
HEADINGS = {
    "accuracy": "Accuracy",
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "model_mb": "Model MB",
    "wordsim": "WordSim-353",
    "gflops": "GFLOP/s",
}
FORMATS = {
    "error_reduction": ".1%",
    "model_mb": ".1f",
    "peak_mb": ",.0f",
    "tokens_a_second": ",",
    "cosine": ".4f",
    "rows": ",",
    "rows_a_second": ",",
    "gflops": ".1f",
    "loss": ".4f",
    "explained_variance": ".2%",
}


def summarise(group: Group, results: Mapping[str, Sequence[Result]]) -> Record:
    rows = [
        {
            "task": task,
            **asdict(result),
            "ratio": result.seconds / quire.seconds if result is not quire else None,
        }
        for task, (quire, *peers) in results.items()
        for result in (quire, *peers)
    ]
    means = {
        name: statistics.fmean(quire.scores[name] for quire, *_ in results.values())
        for name in group.averaged
    }
    return {"caption": group.caption, "tasks": list(results), "rows": rows, "means": means}


def heading(score: str) -> str:
    return HEADINGS.get(score, score.replace("_", " ").capitalize())


def figure(score: str, value: float | None) -> str:
    return "" if value is None else format(value, FORMATS.get(score, ".3f"))


def table_line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown(name: str, summary: Record) -> str:
    present = [score for row in summary["rows"] for score in row["scores"]]
    scores = [score for score in dict.fromkeys([*HEADINGS, *present]) if score in present]
    header = ["Task", "System", "Seconds", "Peer / Quire", "Peak MB", *map(heading, scores)]
    table = [header, ["---"] * 2 + ["---:"] * (len(header) - 2)]
    for row in summary["rows"]:
        ratio = "" if row["ratio"] is None else f"{row['ratio']:.2f}x"
        costs = [f"{row['seconds']:.3f}", ratio, figure("peak_mb", row["peak_mb"])]
        table.append([row["task"], row["system"], *costs, *(figure(s, row["scores"].get(s)) for s in scores)])
    means = [
        f"{heading(score)}, mean of {len(summary['tasks'])} tasks: {figure(score, mean)}."
        for score, mean in summary["means"].items()
    ]
    lines = "\n".join(map(table_line, table))
    return "\n\n".join([f"## {name}", summary["caption"], lines, *means])
