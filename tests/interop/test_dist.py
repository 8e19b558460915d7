"""The tarball from `make dist` does the main job, far from the checkout."""

import csv
import json
import os
import shutil
import subprocess

import pytest

# What an outer make would pass down, and what would lead back to the checkout's binaries.
INHERITED = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS", "BIN"}


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name not in INHERITED}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def package(pytestconfig, binaries, tmp_path_factory):
    dist, elsewhere = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("elsewhere")
    run("make", "dist", "CARGO=true", f"BIN={binaries}", f"DIST={dist}", cwd=pytestconfig.rootpath)
    [tarball] = dist.iterdir()
    run("tar", "-xzf", tarball, cwd=elsewhere)
    [folder] = elsewhere.iterdir()
    return folder


def test_every_stage_is_there_with_its_completions(pytestconfig, package):
    stages = {source.stem for source in pytestconfig.rootpath.glob("crates/quire/src/bin/*.rs")}
    assert {binary.name for binary in package.glob("bin/*")} == stages
    for stage in stages:
        assert run(package / "bin" / stage, "--version", cwd=package).startswith(stage)
        for script in (f"{stage}.bash", f"{stage}.fish", f"_{stage}"):
            assert "threads" in (package / "completions" / script).read_text()
    assert (package / "spark" / "score.py").exists() and (package / "docs" / "etl.md").exists()


def test_classify_and_predict_in_any_folder(pytestconfig, package, tmp_path):
    shutil.copy(pytestconfig.rootpath / "data" / "demo" / "tickets.csv", tmp_path)
    (tmp_path / "new.csv").write_text("id,body\n1,My card was charged twice\n")
    make, packed = ["make", "-f", package / "Makefile"], set(package.rglob("*"))
    classify = [*make, "classify", "INPUT=tickets.csv", "TEXT=body", "LABEL=queue"]
    assert str(package) in run(*classify, cwd=tmp_path)
    assert "quire-train" not in run(*classify, cwd=tmp_path)
    run(*make, "predict", "INPUT=new.csv", cwd=tmp_path)

    out = tmp_path / "data" / "out" / "classify"
    assert json.loads((out / "auto.metrics.json").read_text())["test"]["accuracy"] >= 0.7
    assert "billing" in (out / "report.html").read_text()
    [answer] = csv.DictReader((out / "answers.csv").read_text().splitlines())
    assert answer["predicted"] == "billing"
    assert set(package.rglob("*")) == packed


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("quire-predict --min", "--min-precision"),
        ("quire-train veri", "verifier"),
        ("quire-train lstm --bidi", "--bidirectional"),
        ("quire-split --format js", "jsonl"),
    ],
)
def test_bash_completes(package, tmp_path, typed, offered):
    script = """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        completer=$(complete -p "$1" | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        "$completer" "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}"
    """
    words = typed.split()
    completions = package / "completions" / f"{words[0]}.bash"
    assert run("bash", "-c", script, completions, *words, cwd=tmp_path).split() == [offered]
