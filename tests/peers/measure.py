"""Wall time and peak memory of child processes."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

Argument = str | Path
Command = Sequence[Argument]

HERE = Path(__file__).resolve().parent

# These pin OpenBLAS to a kernel that may be slower than the one it would pick for the peers.
BLAS_OVERRIDES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
# The variables given to `make bench` must not reach a pipeline that is being timed.
OVERRIDES = (*BLAS_OVERRIDES, "MAKEFLAGS")


class CommandFailed(Exception):
    """A child process did not exit with 0. It has already written its own message to stderr."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    stdout: str
    stderr: str = ""


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in OVERRIDES}


def piped(*commands: Command) -> Command:
    """One command that joins these by pipes. Its peak memory is that of the largest."""
    return ["bash", "-o", "pipefail", "-c", " | ".join(shlex.join(map(str, command)) for command in commands)]


def run(command: Command, keep_stderr: bool = False) -> Run:
    words = [str(word) for word in command]
    launcher = subprocess.run(
        [sys.executable, "-I", "-S", HERE / "launch.py", *words],
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if keep_stderr else None,
        check=False,
    )
    stderr = launcher.stderr.decode(errors="replace") if keep_stderr else ""
    if launcher.returncode != 0:
        sys.stderr.write(stderr)
        raise CommandFailed(f"exit code {launcher.returncode} from {shlex.join(words)}")
    return Run(**json.loads(launcher.stdout), stderr=stderr)


def run_in_turn(commands: Sequence[Command]) -> Run:
    """The total time of the commands, the largest of their peaks and the last one's output."""
    runs = [run(command) for command in commands]
    return Run(sum(each.seconds for each in runs), max(each.peak_mb for each in runs), runs[-1].stdout)


def best_of(attempt: Callable[[], Run], repeats: int, once_over_seconds: float = float("inf")) -> Run:
    """The fastest of several attempts, with the largest peak of any."""
    runs = [attempt()]
    if runs[0].seconds <= once_over_seconds:
        runs += [attempt() for _ in range(repeats - 1)]
    return replace(min(runs, key=lambda each: each.seconds), peak_mb=max(each.peak_mb for each in runs))
