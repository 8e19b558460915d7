"""The pipelines' folders and downloads."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS", "BIN"))
}


def start(*arguments, cwd):
    command = ["make", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=cwd, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    return process.communicate()[1], process.returncode


@pytest.fixture
def classify(binaries, tmp_path):
    """Starts the pipeline as the tarball lays it out, under a path with a space."""
    home = tmp_path / "my tools"
    shutil.copytree(ROOT / "pipelines", home / "pipelines")
    shutil.copy(ROOT / "packaging/Makefile", home)
    (home / "bin").symlink_to(binaries)
    lines = (f"note {row} on the {word},{word}\n" for row in range(40) for word in ("oven", "hedge"))
    (tmp_path / "notes.csv").write_text("text,label\n" + "".join(lines))
    return lambda *flags: start("-f", home / "Makefile", "classify", "INPUT=notes.csv", *flags, cwd=tmp_path)


def test_two_runs_in_one_folder_leave_one_run_whole(classify, tmp_path):
    def results(folder):
        return {
            path.name: path.read_bytes() for path in (tmp_path / folder).iterdir() if path.suffix != ".html"
        }

    for seed in (1, 2):
        assert finish(classify(f"SEED={seed}", f"OUT=alone{seed}"))[1] == 0
    for attempt in range(5):
        runs = [classify(f"SEED={seed}", f"OUT=shared{attempt}") for seed in (1, 2)]
        assert [finish(run)[1] for run in runs] == [0, 0]
        assert results(f"shared{attempt}") in (results("alone1"), results("alone2"))


@pytest.mark.parametrize("mark", ":;%#$*'&(= ")
def test_a_folder_that_make_cannot_track_is_refused(classify, mark):
    message, code = finish(classify(f"OUT=a{mark}b"))
    assert code == 2
    assert "choose another OUT=" in message


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_download_is_kept_only_with_its_checksum(tmp_path, is_folder):
    served = tmp_path / "served"
    (served / "repo/archive").mkdir(parents=True)
    (served / "repo/commit").mkdir()
    (served / "repo/commit/a.txt").write_text("content")
    with tarfile.open(served / "repo/archive/commit.tar.gz", "w:gz") as archive:
        archive.add(served / "repo/commit", "repo-commit/texts")
    call = "fetch_folder,repo,commit,texts,*.txt" if is_folder else "fetch,repo,commit,a.txt"
    (tmp_path / "Makefile").write_text(f"include {ROOT}/pipelines/data.mk\nraw/wanted:\n\t$(call {call})\n")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = [f"{name}_URL=http://127.0.0.1:{server.server_port}" for name in ("FILES", "ARCHIVES")]
        for listed, kept in [(b"other", []), (b"content", ["wanted"])]:
            (tmp_path / "sums").write_text(f"{hashlib.sha256(listed).hexdigest()}  raw/wanted\n")
            message, code = finish(
                start("raw/wanted", "CHECKSUMS=sums", "no_proxy=127.0.0.1", *urls, cwd=tmp_path)
            )
            assert (code == 0, "checksum" not in message) == (bool(kept), bool(kept)), message
            assert os.listdir(tmp_path / "raw") == kept
        server.shutdown()
