"""The rules of docs/architecture.md that the compiler does not hold."""

import graphlib
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CRATES = sorted(path for path in (ROOT / "crates").iterdir() if path.is_dir())
DOORS = {"stages", "hub", "ingest", "tables", "report"}


def code(path):
    """A file without its comments and its tests."""
    return re.sub(r"//.*", "", path.read_text()).split("#[cfg(test)]\nmod tests {")[0]


def expand(tree):
    """`a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`."""
    group = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if not group:
        return [path.split()[0].removesuffix("::self") for path in tree.split(",") if path.strip()]
    paths = ",".join(group[1] + name.strip() for name in group[2].split(",") if name.strip())
    return expand(tree.replace(group[0], paths))


def imports(sources):
    """For each module, the modules that define what it uses. Re-exports are followed, and are not uses."""
    used, exported = {}, {}
    for module, text in sources.items():
        used[module] = re.findall(r"(?<![\w:])\w+(?:::\w+)+", re.sub(r"\buse [^;]*;", "", text))
        exported[module] = {}
        for public, tree in re.findall(r"(pub(?:\(\w+\))? )?\buse ([^;]*);", text):
            for path in expand(tree):
                exported[module][path.split("::")[-1]] = path
                used[module] += [] if public else [path]

    def home(module, path):
        first, *rest = path.split("::")
        if first not in ("crate", "super", "self") and (*module, first) not in sources:
            return None
        for name in [first, *rest]:
            if name in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[name]
            elif (*module, name) in sources:
                module = (*module, name)
            else:
                return home(module, exported[module][name]) if name in exported[module] else module
        return module

    return {module: {home(module, path) for path in paths} - {None, module} for module, paths in used.items()}


def circle(sources):
    try:
        graphlib.TopologicalSorter(imports(sources)).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_a_circle_through_a_re_export_is_found():
    sources = {(): "pub use b::B;", ("a",): "use crate::{B, c::C};", ("b",): "", ("c",): ""}
    assert circle(sources) is None
    assert set(circle(sources | {("b",): "fn b() { super::a::a() }"})) == {("a",), ("b",)}


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_files_form_no_circle(crate):
    def module(path):
        names = path.relative_to(crate / "src").with_suffix("").parts
        return names[:-1] if names[-1] in ("lib", "mod") else names

    assert circle({module(path): code(path) for path in (crate / "src").rglob("*.rs")}) is None


@pytest.mark.parametrize("crate", [c for c in CRATES if c.name not in DOORS], ids=lambda crate: crate.name)
def test_the_library_does_not_print_exit_or_share_state(crate):
    banned = r"\b(e?print(ln)?!|dbg!|std(out|err|in)\(|process::exit|env::(var|args)|static mut |static \w+: .*(Mutex|Atomic|RwLock|Once))"
    assert [path.name for path in (crate / "src").rglob("*.rs") if re.search(banned, code(path))] == []


def test_the_library_builds_without_the_commands_dependencies():
    tree = [
        "cargo",
        "tree",
        "--locked",
        "-p",
        "quire",
        "--no-default-features",
        "-e",
        "normal",
        "--prefix=none",
    ]
    lines = subprocess.run(tree, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()
    names = {line.split()[0] for line in lines}
    assert "quire-learn" in names
    assert not names & {
        "clap",
        "indicatif",
        "axum",
        "calamine",
        "mail-parser",
        "parquet",
        "polars",
        "mimalloc",
    }
