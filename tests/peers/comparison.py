"""What a comparison is made of: timed runs of Quire and its peers, and a result for each."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from measure import Argument, Command, Run, best_of, run, run_in_turn
from peer_process import peer_command
from workspace import Workspace

SLOW_PEER_SECONDS = 20


@dataclass(frozen=True)
class Result:
    """One row of a table. Each key of `scores` becomes a column."""

    system: str
    seconds: float
    peak_mb: float | None
    scores: Mapping[str, float] = field(default_factory=dict)

    def with_scores(self, scores: Mapping[str, float]) -> "Result":
        return replace(self, scores={**self.scores, **scores})


@dataclass(frozen=True)
class Bench(Workspace):
    repeats: int

    def time_quire(self, *stages: Command) -> Result:
        best = best_of(lambda: run_in_turn(stages), self.repeats)
        return Result("Quire", best.seconds, best.peak_mb)

    def time_peer(self, system: str, *call: Argument) -> Result:
        """Makes a call, as call_peer.py takes it, in a new process each time."""

        def attempt() -> Run:
            child = run(peer_command(call))
            return replace(child, seconds=json.loads(child.stdout)["seconds"])

        best = best_of(attempt, self.repeats, SLOW_PEER_SECONDS)
        scores = {name: value for name, value in json.loads(best.stdout).items() if name != "seconds"}
        return Result(system, best.seconds, best.peak_mb, scores)


# Gives Quire's result first, then the peers'.
Comparison = Callable[[Bench], Sequence[Result]]


@dataclass(frozen=True)
class Group:
    """Comparisons that share a table. `averaged` names scores of Quire's to average over them."""

    name: str
    caption: str
    comparisons: Mapping[str, Comparison]
    averaged: Sequence[str] = ()
