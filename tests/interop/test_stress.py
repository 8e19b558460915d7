"""Inputs that are damaged, huge or changing, with a cap on memory and on processor time."""

import gzip
import json
import os
import random
import resource
import subprocess
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

WORDS = {
    "garden": ["rose", "spade", "hedge", "seed", "lawn"],
    "kitchen": ["whisk", "oven", "flour", "ladle", "café"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def capped(binaries):
    """Runs a stage under caps, and gives its summary. A run that passes a cap dies by a signal."""

    def run(command, exit_code=0, gigabytes=3.0, seconds=60):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 2**30),) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

        stage, *flags = command.split()
        words = [binaries / f"quire-{stage}", *flags, "--threads", "2", "--summary", "run.json"]
        done = subprocess.run(words, preexec_fn=cap, capture_output=True, text=True, check=False)
        assert done.returncode == exit_code, done.stderr
        with open("run.json") as file:
            return {**json.load(file), "stderr": done.stderr}

    return run


def rows(count=60):
    draw = random.Random(0)
    labels = [list(WORDS)[row % 2] for row in range(count)]
    return {"text": [" ".join(draw.choices(WORDS[label], k=6)) for label in labels], "label": labels}


@pytest.fixture
def model(quire):
    pq.write_table(pa.table(rows()), "docs.parquet")
    quire("featurize", "auto", "docs.parquet", "-o", "features.parquet")
    quire("train", "auto", "features.parquet", "-o", "model.safetensors")


@pytest.fixture
def worker(binaries, model):
    def start(output_format):
        command = [binaries / "quire-predict", "model.safetensors", "-", "--format", output_format, "-o", "-"]
        return subprocess.Popen(["timeout", "60", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    return start


def ask(worker, line):
    worker.stdin.write(line + b"\n")
    worker.stdin.flush()
    return json.loads(worker.stdout.readline())


def test_a_worker_answers_bad_lines_and_goes_on(worker):
    process = worker("jsonl")
    assert ask(process, b'{"text": "rose",')["line"] == 1
    assert ask(process, b'\n{"text": "ros\xe9"}')["line"] == 3
    assert ask(process, b'{"text": "cut sho')["line"] == 4
    assert ask(process, b"{")["line"] == 5
    assert ask(process, b'{"text": "rose"} and more')["line"] == 6
    answer = ask(process, '{"text": "café", "late": {"a": [1]}, "size": NaN, "predicted": 1}'.encode())
    assert answer.pop("confidence") > 0.5
    assert answer == {
        "text": "café",
        "late": {"a": [1]},
        "size": None,
        "source_predicted": 1,
        "predicted": "kitchen",
    }
    assert process.communicate()[0] == b""
    assert process.returncode == 65


def test_one_invalid_byte_changes_no_later_line(worker):
    process = worker("jsonl")
    ask(process, b"ros\xe9 hedge")
    assert ask(process, "café".encode())["text"] == "café"
    process.communicate()


def test_one_invalid_byte_changes_no_later_block_of_a_file(quire, folder):
    (folder / "a.csv").write_bytes(b"text\nros\xe9\n" + b"plain\n" * 800_000 + "café\n".encode())
    quire("ingest", "table", "a.csv", "-o", "a.parquet")
    assert pq.read_table("a.parquet")["text"][-1].as_py() == "café"


def test_rows_with_nothing_known_get_no_label_and_are_counted(capped, model):
    pq.write_table(pa.table({"text": ["rose", " ", "Привет, мир.", "你好"]}), "new.parquet")
    assert capped("predict model.safetensors new.parquet -o answers.parquet")["rows_unanswered"] == 3
    assert pq.read_table("answers.parquet")["predicted"].to_pylist() == ["garden", None, None, None]


def test_rows_that_are_cut_short_are_counted(capped, model):
    capped("featurize tokens docs.parquet --max-length 6 -o tokens.parquet")
    capped("train lstm tokens.parquet --epochs 1 -o lstm.safetensors")
    pq.write_table(pa.table({"text": ["rose " * 6, "rose " * 7]}), "new.parquet")
    run = capped("predict lstm.safetensors new.parquet -o answers.parquet")
    assert run["rows_truncated"] == 1
    assert "1 row cut short" in run["stderr"]


def test_an_input_that_is_replaced_in_mid_run_is_read_whole(binaries):
    for name, count in [("a", 200_000), ("b", 10)]:
        pq.write_table(pa.table(rows(count)), f"{name}.parquet", row_group_size=1000)
    command = [binaries / "quire-ingest", "table", "a.parquet", "--format", "csv", "-o", "-"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    process.stdout.readline()
    os.replace("b.parquet", "a.parquet")
    assert len(process.stdout.readlines()) == 200_000
    assert process.wait() == 0


@pytest.mark.parametrize("stage", ["split -", "ingest table -", "predict model.safetensors -"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_writer_that_dies_is_worth_a_retry(binaries, quire, model, folder, stage, share):
    quire("ingest", "table", "docs.parquet", "-o", "docs.arrows")
    stream = (folder / "docs.arrows").read_bytes()
    name, *flags = stage.split()
    command = [binaries / f"quire-{name}", *flags, "-o", "out.parquet"]
    assert subprocess.run(command, input=stream[: int(share * len(stream))], check=False).returncode == 74


def test_a_damaged_stream_is_refused(quire, folder):
    pq.write_table(pa.table(rows()), "docs.parquet")
    quire("ingest", "table", "docs.parquet", "-o", "docs.arrows")
    assert pa.ipc.open_stream("docs.arrows").read_all().num_rows == 60
    stream, draw = (folder / "docs.arrows").read_bytes(), random.Random(0)
    for _ in range(100):
        damaged = bytearray(stream)
        damaged[draw.randrange(len(stream))] ^= 1 << draw.randrange(8)
        (folder / "damaged.arrows").write_bytes(damaged)
        quire("split", "damaged.arrows", "-o", "split.parquet", exit_code=65)


def test_a_long_text_fits_its_estimate_or_is_refused(capped, model):
    table = rows()
    table["text"][0] = "rose spade hedge " * 1_800_000
    table["split"] = ["test"] + ["train"] * 59
    pq.write_table(pa.table(table), "long.parquet")
    capped("featurize auto long.parquet --memory 300M -o long-features.parquet", exit_code=2)
    fitted = capped("featurize auto long.parquet --memory 700M -o long-features.parquet")
    answered = capped("predict model.safetensors long.parquet -o answers.parquet")
    assert max(fitted["peak_memory_bytes"], answered["peak_memory_bytes"]) < 700 << 20
    capped("predict model.safetensors long.parquet -o answers.parquet", exit_code=2, gigabytes=0.6)


def test_a_workbook_that_repeats_one_string_is_refused(capped):
    openpyxl.Workbook().save("empty.xlsx")
    cells = '<row><c t="s"><v>0</v></c></row>' * 50_000
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>{'long ' * 30_000}</t></si></sst>",
    }
    with zipfile.ZipFile("empty.xlsx") as empty, zipfile.ZipFile("book.xlsx", "w") as book:
        for name, content in ({name: empty.read(name) for name in empty.namelist()} | parts).items():
            book.writestr(name, content)
    run = capped("ingest table book.xlsx -o docs.parquet", exit_code=65)
    assert "limit" in run["error"]
    assert run["peak_memory_bytes"] < 100e6


@pytest.mark.parametrize("header", [b"", b"text,label\n"])
def test_a_gzip_of_commas_is_refused(capped, header):
    with gzip.open("commas.csv.gz", "wb", compresslevel=1) as file:
        file.write(header + (b"," * 60_000_000 + b"\n") * 2)
    run = capped("ingest table commas.csv.gz -o docs.parquet", exit_code=65)
    assert "columns" in run["error"]
    assert run["peak_memory_bytes"] < 500e6


def test_ten_thousand_columns(capped, folder):
    table, extra = rows(600), ",1" * 10_000
    header = "text,label" + "".join(f",c{column}" for column in range(10_000))
    lines = (f"{text},{label}{extra}" for text, label in zip(*table.values(), strict=True))
    (folder / "wide.csv").write_text("\n".join([header, *lines]))
    for command in [
        "ingest table wide.csv -o docs.parquet",
        "split docs.parquet -o split.parquet",
        "featurize auto split.parquet -o features.parquet",
        "train auto features.parquet --out-of-fold folds.parquet -o model.safetensors",
        "predict model.safetensors split.parquet -o answers.parquet",
    ]:
        capped(command, seconds=20)
    assert pq.read_table("answers.parquet", columns=["c9999"])["c9999"].to_pylist() == ["1"] * 600


def test_a_hundred_labels_a_row(capped):
    draw, table = random.Random(0), rows(600)
    labels = [[f"tag{tag}" for tag in draw.sample(range(1000), 100)] for _ in table["text"]]
    texts = [f"{text} {' '.join(tags[:10])}" for text, tags in zip(table["text"], labels, strict=True)]
    pq.write_table(pa.table({"text": texts, "labels": labels}), "docs.parquet")
    capped("split docs.parquet -o split.parquet")
    capped("featurize auto split.parquet -o features.parquet")
    capped("train auto features.parquet -o model.safetensors")
    capped("predict model.safetensors split.parquet -o answers.parquet")
    assert capped("evaluate answers.parquet --report report.html")["rows_out"] == 600


@pytest.mark.parametrize("number", [pa.int8(), pa.uint8(), pa.int64(), pa.float16(), pa.float64()])
def test_vectors_of_any_number_type(quire, number):
    vectors = pa.array([[row % 2, 1 + row * 37 % 120] for row in range(100)]).cast(pa.list_(number))
    table = rows(100)
    pq.write_table(pa.table({**table, "vector": vectors}), "docs.parquet")
    quire("train", "auto", "docs.parquet", "--features", "vector", "-o", "model.safetensors")
    quire("predict", "model.safetensors", "docs.parquet", "-o", "answers.parquet")
    assert pq.read_table("answers.parquet")["predicted"].to_pylist() == table["label"]


def test_json_output_has_no_bare_nan(quire, model):
    odd = [float("nan"), float("inf")]
    table = {"text": ["rose", "oven"], "size": odd, "sizes": [odd, odd], "half": pa.array(odd, pa.float16())}
    pq.write_table(pa.table(table), "new.parquet")
    lines = quire("predict", "model.safetensors", "new.parquet", "--format", "jsonl", "-o", "-").stdout
    for line in lines.splitlines():
        row = json.loads(line)
        assert (row["size"], row["sizes"], row["half"]) == (None, [None, None], None)
