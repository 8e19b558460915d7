"""Processes in which the peers' functions are called."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from measure import HERE, Command, CommandFailed, environment


def peer_command(call: Command = ()) -> Command:
    return [sys.executable, HERE / "call_peer.py", *call]


def call_within(seconds: float, call: Command) -> dict[str, float] | None:
    """Makes the call in a new process, whose notices are dropped. Gives nothing if the time runs out."""
    try:
        child = subprocess.run(
            peer_command(call),
            env=environment(),
            capture_output=True,
            text=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None
    if child.returncode != 0:
        raise CommandFailed(f"exit code {child.returncode} from the peer's {call[0]}:\n{child.stderr}")
    figures: dict[str, float] = json.loads(child.stdout)
    return figures


class Workers:
    """A lasting process for each peer module, so that its imports are paid for once."""

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[str]] = {}

    def call(self, call: Command) -> dict[str, float]:
        words = [str(word) for word in call]
        module = words[0].split(".")[0]
        if module not in self.processes:
            self.processes[module] = subprocess.Popen(
                peer_command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment()
            )
        process = self.processes[module]
        assert process.stdin is not None and process.stdout is not None
        print(json.dumps(words), file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            self.processes.pop(module).communicate()
            raise CommandFailed(f"exit code {process.returncode} from the peer's {' '.join(words)}")
        figures: dict[str, float] = json.loads(answer)
        return figures


@contextmanager
def workers() -> Iterator[Workers]:
    started = Workers()
    try:
        yield started
    finally:
        for process in started.processes.values():
            process.communicate()
