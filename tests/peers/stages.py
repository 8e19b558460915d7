"""The `stages` table: every kind of every stage at three sizes, each beside its fastest peer."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from chain import Chain, chain_over
from comparison import Bench
from live_table import Choice, LiveTable, Pending, seconds_cell
from measure import Command, CommandFailed, Run, best_of, run, run_in_turn
from peer_process import Workers, call_within, peer_command, workers
from split_table import read_table
from stage_cases import CLASSIFIER_CASES, STAGE_CASES, Case, Cases, Peer, Score, accuracy
from stage_inputs import SIZES, UNTUNED, Builder, passages, split_csv

QUICK_SECONDS = 1
AUTOTUNE_GRACE_SECONDS = 5
# With ten times the classes or the long documents, the novels would run out.
UNTUNED_SIZES = ("small", "usual")


def score_cell(score: Score) -> str:
    return f"{score():.3f}" if score else ""


def ratio_cell(peer: float, quire: float) -> str:
    return f"{peer / quire:.{2 if peer < 10 * quire else 0}f}x"


def autotuned_score(table: Path, output: Path, seconds: int) -> str:
    # A trial that is being set up when the time runs out goes on to its end, which can take minutes.
    limit = 2 * seconds + AUTOTUNE_GRACE_SECONDS
    try:
        figures = call_within(limit, ("fasttext.autotune", table, output, str(seconds)))
    except CommandFailed as failure:
        print(f"warning: {failure}", file=sys.stderr)
        return "failed"
    if figures is None:
        return f"stopped after {limit} s"
    return score_cell(partial(accuracy, table, output)) if figures["rows"] else "no model"


@dataclass(frozen=True)
class Timer:
    """Measures the rows of one input. A peer's call that several rows share is made once."""

    bench: Bench
    workers: Workers
    whole_processes: bool
    peers: dict[Command, tuple[float, str]] = field(default_factory=dict)
    processes: dict[Command, float] = field(default_factory=dict)
    tunings: dict[int, str] = field(default_factory=dict)

    def best(self, attempt: Callable[[], Run]) -> Run:
        return best_of(attempt, self.bench.repeats, QUICK_SECONDS)

    def peer(self, peer: Peer) -> tuple[float, str]:
        if peer.call not in self.peers:
            best = self.best(lambda: Run(self.workers.call(peer.call)["seconds"], 0, ""))
            self.peers[peer.call] = best.seconds, score_cell(peer.score)
        return self.peers[peer.call]

    def process(self, peer: Peer) -> float:
        if peer.call not in self.processes:
            best = self.best(lambda: run(peer_command(peer.call)))
            self.processes[peer.call] = best.seconds + json.loads(best.stdout).get("skipped_seconds", 0)
        return self.processes[peer.call]

    def autotuned(self, chain: Chain, table: Path, seconds: int) -> str:
        if seconds not in self.tunings:
            self.tunings[seconds] = autotuned_score(table, chain.folder / "autotuned.parquet", seconds)
        return f"fastText autotuned for {seconds} s: {self.tunings[seconds]}"

    def cells(self, build: Callable[[Chain], Case], chain: Chain) -> Sequence[str]:
        case = build(chain)

        def attempt() -> Run:
            case.reset()
            return run_in_turn(case.commands)

        quire = self.best(attempt)
        ours = [seconds_cell(quire.seconds), f"{quire.peak_mb:,.0f}", score_cell(case.score)]
        if not case.peers:
            return [*ours, "no honest peer"]
        ranked = sorted(case.peers, key=self.peer)
        seconds, score = self.peer(ranked[0])
        theirs = [ranked[0].system, seconds_cell(seconds), score, ratio_cell(seconds, quire.seconds)]
        whole = ["", ""]
        if self.whole_processes:
            process = self.process(ranked[0])
            whole = [seconds_cell(process), ratio_cell(process, quire.seconds)]
        others = self.slower_libraries(ranked)
        if case.tune_on:
            others.append(self.autotuned(chain, case.tune_on, math.ceil(quire.seconds)))
        return [*ours, *theirs, *whole, "; ".join(others)]

    def slower_libraries(self, ranked: Sequence[Peer]) -> list[str]:
        libraries: dict[str, str] = {}
        for peer in ranked:
            library, (seconds, score) = peer.system.split(",")[0], self.peer(peer)
            libraries.setdefault(library, f"{library} {seconds_cell(seconds)} s{score and ': '}{score}")
        return list(libraries.values())[1:]


def inputs(size: str) -> Iterator[tuple[Builder, Cases]]:
    yield passages, STAGE_CASES
    if size in UNTUNED_SIZES:
        for name, build in UNTUNED.items():
            yield build, {f"{name}, {learner}": case for learner, case in CLASSIFIER_CASES.items()}


def size_cell(source: Path, build: Builder) -> str:
    table = read_table(source)
    classes = "" if build is passages else f" in {len(table['label'].unique()):,} classes"
    return f"{len(table):,}{classes}"


def rows(bench: Bench, choice: Choice) -> Iterator[Pending]:
    with workers() as lasting:
        for size in choice.sizes:
            for build, cases in inputs(size):
                if not (chosen := [work for work in cases if choice.rows.search(work)]):
                    continue
                source, timer = split_csv(bench, build, SIZES[size]), Timer(bench, lasting, size == "small")
                count = size_cell(source, build)
                with chain_over(bench, source, "stages", "--split=split") as chain:
                    for work in chosen:
                        yield [work, count], partial(timer.cells, cases[work], chain)


STAGES = LiveTable(
    "stages",
    "Passages of about 140 characters from 12 novels, except for Reuters and mail. The score is accuracy on "
    f"the test rows. Work that takes under {QUICK_SECONDS} s has the best of several runs. Ratios are the peer's "
    "time over Quire's; a process includes Python's start-up and imports. The peak of several commands is "
    "the largest's. Networks train for one epoch, PyTorch's scaled from a sample of batches. The peers of "
    "`ingest`, `split` and `pair` do not check rows, clean mail or keep copies together; those of the pipe "
    "use files. In a whole job the CSV names its test rows; the peers answer only those, while Quire answers "
    "and scores all, and `make` adds the audit and the report. The rows after those are featurize, train and "
    "predict on inputs that Quire was not tuned on; a long document has 10,000 characters. Autotuning is given "
    "Quire's time rounded up, validates on a tenth of train, and then trains once more.",
    [
        "Work",
        "Rows:",
        "Quire, s:",
        "Peak MB:",
        "Score:",
        "Fastest peer",
        "Peer, s:",
        "Peer's score:",
        "Ratio:",
        "Peer's process, s:",
        "Process ratio:",
        "Other peers",
    ],
    rows,
)
