"""Downloads, against a hub of our own on this machine."""

import hashlib
import os
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pyarrow.parquet as pq
import pytest

NAME, COMMIT, WEIGHTS = "someone/tiny", "c0" * 20, "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    """Serves one folder as every model. Each download of the weights meets the next of `faults`."""

    def log_message(self, *_):
        pass

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers))
        file = self.path.partition("/resolve/")[2].partition("/")[2]
        if not (path := self.server.folder / file).is_file():
            return self.answer(404, Content_Length=0)
        content = path.read_bytes()
        if self.command == "HEAD":
            digest = (hashlib.sha256 if file == WEIGHTS else hashlib.sha1)(content).hexdigest()
            return self.answer(200, Content_Length=len(content), ETag=f'"{digest}"', X_Repo_Commit=COMMIT)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        fault = self.server.faults.pop(0) if file == WEIGHTS and self.server.faults else None
        if fault == "refuse":
            return self.answer(403, Content_Length=0)
        self.answer(206 if start else 200, Content_Length=len(content) - start)
        rest = content[start:]
        self.wfile.write({None: rest, "alter": rest[:-1] + bytes([rest[-1] ^ 1])}.get(fault, rest[:999]))
        if fault == "stall":
            self.server.stalled.set()
            self.rfile.read()

    do_GET = do_HEAD


@pytest.fixture(scope="module")
def folder(tiny_encoder):
    return tiny_encoder()


@pytest.fixture
def hub(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests, server.faults, server.stalled = folder, [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(binaries, hub, tickets, tmp_path):
    pq.write_table(tickets, tmp_path / "split.parquet")
    (tmp_path / "token").write_text("secret\n")
    usual = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    usual = {name: value for name, value in usual.items() if not name.lower().endswith("_proxy")}

    def featurize(*flags, output="f.parquet", **variables):
        command = [binaries / "quire-featurize", "auto", *flags, "split.parquet", "-o", output]
        variables = usual | {"HF_HOME": str(tmp_path), "HF_ENDPOINT": hub.url} | variables
        return subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.PIPE, text=True)

    return featurize


def finish(process, exit_code=0):
    log = process.communicate(timeout=30)[1]
    assert process.returncode == exit_code, log
    return log


def test_a_download_is_made_once_into_the_standard_cache(start, hub, folder, tmp_path):
    for process in [start("--encoder", NAME, output=f"{number}.parquet") for number in range(3)]:
        finish(process)
    assert [method for method, path, _ in hub.requests if path.endswith(WEIGHTS)].count("GET") == 1
    assert {headers["Authorization"] for _, _, headers in hub.requests} == {"Bearer secret"}
    cached = huggingface_hub.try_to_load_from_cache(NAME, WEIGHTS, cache_dir=tmp_path / "hub")
    with open(cached, "rb") as file:
        assert file.read() == (folder / WEIGHTS).read_bytes()
    hub.requests.clear()
    finish(start("--encoder", NAME))
    assert hub.requests == []


def test_a_broken_download_goes_on_from_where_it_was(start, hub):
    hub.faults = ["cut", "cut"]
    assert "trying again" in finish(start("--encoder", NAME))
    assert hub.requests[-1][2]["Range"] == "bytes=1998-"


@pytest.mark.parametrize(("fault", "phrase"), [("cut", "broke off"), ("alter", "SHA-256")])
def test_one_that_keeps_failing_exits_74_and_leaves_the_cache_usable(start, hub, fault, phrase):
    hub.faults = [fault] * 4
    assert phrase in finish(start("--encoder", NAME), 74)
    finish(start("--encoder", NAME))


def test_a_killed_download_leaves_the_cache_usable(start, hub):
    hub.faults = ["stall"]
    process = start("--encoder", NAME)
    assert hub.stalled.wait(20)
    process.kill()
    finish(process, -9)
    finish(start("--encoder", NAME))


def test_the_default_encoder_must_be_the_pinned_one_and_gets_no_token(start, hub):
    assert "SHA-256" in finish(start(HF_TOKEN="secret"), 74)
    assert all("all-MiniLM-L6-v2" in path and "Authorization" not in sent for _, path, sent in hub.requests)


def test_auto_goes_on_where_the_weights_are_refused_or_missing(start, hub, folder, tmp_path):
    hub.faults = ["refuse"]
    assert "going on without it" in finish(start())
    hub.folder = shutil.copytree(folder, tmp_path / "lacking", ignore=shutil.ignore_patterns(WEIGHTS))
    assert "going on without it" in finish(start())
    assert f"no {WEIGHTS}" in finish(start("--encoder", NAME), 65)
    hub.folder = folder
    finish(start("--encoder", NAME))


def test_a_cache_with_no_record_of_absent_files_works_offline(start, hub, folder, tmp_path):
    ignored = shutil.ignore_patterns("config_sentence_transformers.json")
    hub.folder = shutil.copytree(folder, tmp_path / "lacking", ignore=ignored)
    finish(start("--encoder", NAME))
    shutil.rmtree(tmp_path / "hub/models--someone--tiny/.no_exist")
    finish(start("--encoder", NAME, HF_HUB_OFFLINE="1"))


def test_a_name_that_the_hub_lacks_is_refused(start, hub, tmp_path):
    hub.folder = tmp_path / "nothing"
    assert "no such model" in finish(start("--encoder", NAME), 2)
    assert "going on without it" in finish(start())


@pytest.mark.parametrize("is_listening", [False, True], ids=["refused", "silent"])
def test_auto_goes_on_where_nothing_answers(start, is_listening):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if is_listening:
            dead.listen()
        url = f"http://127.0.0.1:{dead.getsockname()[1]}"
        assert "going on without it" in finish(start(HF_ENDPOINT=url, HF_HUB_ETAG_TIMEOUT="1"))
        finish(start("--encoder", NAME, HF_ENDPOINT=url, HF_HUB_ETAG_TIMEOUT="1"), 74)


def test_requests_go_through_the_proxy(start, hub):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        proxy.settimeout(20)
        secure = hub.url.replace("http", "https")
        process = start(HF_ENDPOINT=secure, HTTPS_PROXY=f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with proxy.accept()[0] as connection:
            assert connection.recv(99).startswith(f"CONNECT 127.0.0.1:{hub.server_port}".encode())
    finish(process)
    assert hub.requests == []
