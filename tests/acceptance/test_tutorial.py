"""The commands in docs/tutorial.md print what the page says that they do."""

import os
import re
import subprocess

import pytest

from mirror import data_folder

STEP = re.compile(r"```sh\n(.*?)```\s*(?:```text\n(.*?)```)?", re.DOTALL)
FIGURE = re.compile(r"[-+]?\d+\.\d+%?")
END_OF_STEP = "--- end of step ---"


def value(figure):
    return float(figure[:-1]) / 100 if figure.endswith("%") else float(figure)


def agrees(shown, printed):
    """The same words, up to any "…", and scores within 0.01. Log odds, being larger, get a fifth of their size."""
    start, cut, _ = shown.partition("…")
    expected, found = (" ".join(FIGURE.sub("#", line).split()) for line in (start, printed))
    if not (found.startswith(expected) if cut else found == expected):
        return False
    figures = zip(*(map(value, FIGURE.findall(line)) for line in (start, printed)), strict=False)
    return all(ours == pytest.approx(page, abs=0.01, rel=0.2 * (abs(page) > 1)) for page, ours in figures)


def test_each_step_prints_what_the_page_shows(binaries, pytestconfig, tmp_path):
    steps = STEP.findall((pytestconfig.rootpath / "docs" / "tutorial.md").read_text("utf-8"))
    assert steps
    script = "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in steps)
    variables = {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}", "DATA_MIRROR": str(data_folder())}
    process = subprocess.run(
        ["sh", "-ec", f"exec 2>&1\n{script}"],
        cwd=tmp_path,
        env=os.environ | variables | {"NO_COLOR": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert process.returncode == 0, process.stdout[-2000:]
    missing = []
    for (_, shown), printed in zip(steps, process.stdout.split(END_OF_STEP)[:-1], strict=True):
        for line in shown.splitlines():
            if found := [each for each in printed.splitlines() if agrees(line, each)]:
                print(found[0])
            else:
                missing.append(f"{line!r} is not in:\n{printed[:1000]}")
    assert not missing, "\n".join(missing)
