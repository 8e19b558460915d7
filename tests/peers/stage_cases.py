"""The rows of the `stages` table: what Quire runs, and what the peers do in its place."""

import json
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from chain import BATCH_SIZE, HIDDEN_UNITS, LEARNERS, RATE, RECURRENT, SVD_DIMENSIONS, Chain, Step
from compare_serving import SENTENCE
from measure import HERE, Argument, Command, piped, run
from peer_features import model_accuracy
from peer_process import peer_command
from scoring import accuracy_on_test_rows, score
from split_table import write_test_table
from stage_sources import source

Score = Callable[[], float] | None
CLASSIFY_PIPELINE = HERE.parents[1] / "pipelines" / "classify.mk"
SVM_JOBS = {"scikit-learn": "1", "scikit-learn, threaded": "-1"}


@dataclass(frozen=True)
class Peer:
    system: str
    call: tuple[Argument, ...]
    score: Score = None


@dataclass(frozen=True)
class Case:
    """`reset` is called before each of Quire's runs. fastText is autotuned on `tune_on`, a split table."""

    commands: Sequence[Command]
    peers: Sequence[Peer] = ()
    score: Score = None
    tune_on: Path | None = None
    reset: Callable[[], None] = lambda: None


def peer_table(chain: Chain, suffix: str = "parquet") -> Path:
    return chain.folder / f"peer.{suffix}"


def engines(function: str, *arguments: Argument) -> list[Peer]:
    return [Peer(name, (f"{name.lower()}.{function}", *arguments)) for name in ("polars", "DuckDB")]


def made_by_peer(path: Path, *call: Argument) -> Path:
    if not path.exists():
        run(peer_command(call))
    return path


def rows_of(chain: Chain) -> int:
    return int(pq.read_metadata(chain.ingest().made()).num_rows)


def ingest_table(kind: str, chain: Chain) -> Case:
    table = source(chain.workspace, kind, rows_of(chain))
    step = chain.step("ingested.parquet", "ingest", "table", table)
    return Case([step.command], engines("ingest", table, peer_table(chain)))


def ingest_folder(kind: str, system: str, function: str, chain: Chain) -> Case:
    folder = source(chain.workspace, kind, rows_of(chain))
    step = chain.step("ingested.parquet", "ingest", kind, folder)
    return Case([step.command], [Peer(system, (function, folder, peer_table(chain)))])


def ingest_lines(chain: Chain) -> Case:
    folder = source(chain.workspace, "lines", rows_of(chain))
    texts, labels = folder / "texts.txt", folder / "labels.txt"
    step = chain.step("ingested.parquet", "ingest", "lines", texts, "--labels", labels)
    return Case([step.command], engines("lines", texts, labels, peer_table(chain)))


def split(way: str, flags: Sequence[str], chain: Chain) -> Case:
    documents = chain.step(
        "unsplit.parquet", "ingest", "table", source(chain.workspace, "csv", rows_of(chain))
    ).made()
    step = chain.step("drawn.parquet", "split", documents, *flags)
    return Case([step.command], engines("split", documents, peer_table(chain), way))


def pair(chain: Chain) -> Case:
    pairs = str(pq.read_metadata(chain.pair().made()).num_rows)
    peer = Peer("polars", ("polars.pair", chain.split().made(), peer_table(chain), pairs))
    return Case([chain.pair().command], [peer])


def tfidf_peer(chain: Chain, dimensions: int, system: str = "scikit-learn") -> Peer:
    return Peer(
        system,
        (
            "features.featurize",
            chain.split().made(),
            chain.folder / f"peer-{dimensions}.parquet",
            str(dimensions),
        ),
    )


def featurize_ngrams(kind: str, chain: Chain) -> Case:
    system = "scikit-learn, TF-IDF" if kind == "auto" else "scikit-learn"
    return Case(
        [chain.featurize(kind).command], [tfidf_peer(chain, SVD_DIMENSIONS if kind == "svd" else 0, system)]
    )


def featurize(kind: str, system: str, function: str, chain: Chain) -> Case:
    return Case(
        [chain.featurize(kind).command], [Peer(system, (function, chain.split().made(), peer_table(chain)))]
    )


def apply(chain: Chain) -> Case:
    fitted = made_by_peer(chain.folder / "peer-0.pickle", *tfidf_peer(chain, 0).call)
    peer = Peer("scikit-learn", ("features.apply", fitted, chain.ingest().made(), peer_table(chain)))
    return Case([chain.apply("tfidf").command], [peer])


def reported_accuracy(metrics: Path) -> float:
    return float(json.loads(metrics.read_text())["test"]["accuracy"])


def train(learner: str, chain: Chain, peers: Sequence[Peer] = ()) -> Case:
    return Case(
        [chain.train(learner).command], peers, lambda: reported_accuracy(chain.evaluate(learner).made())
    )


def fitting_peer(chain: Chain, system: str, function: str, kind: str, *settings: str) -> Peer:
    features, model = chain.featurize(kind).made(), peer_table(chain, "pickle")
    return Peer(system, (function, features, model, *settings), partial(model_accuracy, model, features))


def train_svm(learner: str, chain: Chain) -> Case:
    note = ", one SVM on TF-IDF" if learner == "auto" else ""
    peers = [
        fitting_peer(chain, system + note, "features.train_svm", "tfidf", jobs)
        for system, jobs in SVM_JOBS.items()
    ]
    return train(learner, chain, peers)


def train_dense(learner: str, hidden: int, chain: Chain) -> Case:
    settings = map(str, (hidden, BATCH_SIZE, RATE))
    return train(
        learner, chain, [fitting_peer(chain, "scikit-learn", "features.train_network", "svd", *settings)]
    )


def train_recurrent(learner: str, chain: Chain) -> Case:
    call = ("torch.train", RECURRENT[learner], chain.featurize(learner).made(), peer_table(chain, "pt"))
    return train(learner, chain, [Peer("PyTorch, sorted", call)])


def peer_models(chain: Chain) -> list[tuple[str, str, Path]]:
    """Each classifying peer's name, module and saved model."""
    models = []
    for system, module in (("scikit-learn", "sklearn"), ("fastText", "fasttext")):
        model = peer_table(chain, module)
        models.append((system, module, made_by_peer(model, f"{module}.train", chain.split().made(), model)))
    return models


def predicting_peers(chain: Chain, suffix: str) -> list[Peer]:
    output = peer_table(chain, suffix)
    return [
        Peer(
            system,
            (f"{module}.predict", model, chain.split().made(), output),
            partial(accuracy_on_test_rows, output),
        )
        for system, module, model in peer_models(chain)
    ]


def predict(learner: str, suffix: str, chain: Chain) -> Case:
    step = chain.predict(learner, suffix)
    return Case([step.command], predicting_peers(chain, suffix), partial(accuracy_on_test_rows, step.output))


def predict_piped(chain: Chain) -> Case:
    stream = chain.step("split.stream", "split", chain.ingest().made(), "--format=arrow").made()
    command = chain.workspace.stage("predict", chain.model("linear"), "-", "-o", "-")
    return Case([piped(["cat", stream], command, ["wc", "-c"])], predicting_peers(chain, "parquet"))


def say(learner: str, chain: Chain) -> Case:
    peers = [Peer(system, (f"{module}.say", model, SENTENCE)) for system, module, model in peer_models(chain)]
    return Case([chain.workspace.stage("predict", chain.model(learner), "--say", SENTENCE)], peers)


def alone(step: Step) -> Case:
    return Case([step.command])


def evaluate(chain: Chain) -> Case:
    step, metrics = chain.evaluate("linear"), peer_table(chain, "json")
    call = ("metrics.evaluate", chain.predict("linear").made(), metrics)
    peer = Peer("scikit-learn, no intervals", call, partial(reported_accuracy, metrics))
    return Case([step.command], [peer], partial(reported_accuracy, step.output))


def report(chain: Chain) -> Case:
    return alone(
        chain.evaluate("linear", "--model", chain.model("linear"), "--report", chain.folder / "report.html")
    )


def inspect(chain: Chain) -> Case:
    table = chain.split().made()
    return Case(
        [chain.workspace.stage("inspect", table)], engines("inspect", table, peer_table(chain, "txt"))
    )


def accuracy(table: Path, predictions: Path) -> float:
    return score(table, predictions)["accuracy"]


def classifiers(chain: Chain, table: Path) -> list[Peer]:
    output = peer_table(chain)
    scored = partial(accuracy, table, output)
    svms = [
        Peer(system, ("sklearn.classify", table, output, jobs), scored) for system, jobs in SVM_JOBS.items()
    ]
    return [*svms, Peer("fastText", ("fasttext.classify", table, output), scored)]


def fitting_steps(learner: str, chain: Chain, table: Path) -> tuple[Step, Step]:
    features = chain.step("job.features.parquet", "featurize", LEARNERS[learner][0], table)
    return features, chain.step("job.safetensors", "train", learner, features.output)


def classify(learner: str, chain: Chain) -> Case:
    table = chain.split().made()
    features, model = fitting_steps(learner, chain, table)
    answers = chain.step("job.predictions.parquet", "predict", model.output, write_test_table(table))
    commands = [step.command for step in (features, model, answers)]
    return Case(commands, classifiers(chain, table), partial(accuracy, table, answers.output), table)


def whole_job(chain: Chain, commands: Sequence[Command], metrics: Path) -> Case:
    return Case(commands, classifiers(chain, chain.source), partial(reported_accuracy, metrics), chain.source)


def job_through_files(learner: str, chain: Chain) -> Case:
    documents = chain.step("job.documents.parquet", "ingest", "table", chain.source, *chain.ingest_flags)
    table = chain.step("job.split.parquet", "split", documents.output)
    features, model = fitting_steps(learner, chain, table.output)
    answers = chain.step("job.predictions.parquet", "predict", model.output, table.output)
    metrics = chain.step("job.json", "evaluate", answers.output)
    return whole_job(
        chain,
        [step.command for step in (documents, table, features, model, answers, metrics)],
        metrics.output,
    )


def job_through_pipes(chain: Chain) -> Case:
    def passing(stage: str, *arguments: Argument) -> Command:
        return chain.workspace.stage(stage, *arguments, "-o", "-")

    stream, featurizer = chain.folder / "job.stream", f"--featurizer={chain.folder / 'job.featurizer'}"
    model = chain.step("job.safetensors", "train", "auto", "-", featurizer)
    metrics = chain.step("job.json", "evaluate", "-")
    fitting = piped(
        passing("ingest", "table", chain.source, *chain.ingest_flags),
        passing("split", "-"),
        ["tee", stream],
        passing("featurize", "auto", "--encoder=none", "-", featurizer),
        model.command,
    )
    scoring = piped(["cat", stream], passing("predict", model.output, "-"), metrics.command)
    return whole_job(chain, [fitting, scoring], metrics.output)


def job_through_make(chain: Chain) -> Case:
    out = chain.folder / "make"
    variables = [
        f"BIN={chain.workspace.binaries.absolute()}",
        f"INPUT={chain.source}",
        f"OUT={out}",
        f"INGEST_FLAGS={shlex.join(chain.ingest_flags)}",
    ]
    # The pipeline has no quiet mode.
    command: Command = [
        "bash",
        "-c",
        '"$@" 2> "$0" || { cat "$0" >&2; exit 1; }',
        chain.folder / "make.log",
        "make",
        "-f",
        CLASSIFY_PIPELINE,
        *variables,
        "ENCODER=none",
    ]
    case = whole_job(chain, [command], out / "auto.metrics.json")
    return replace(case, reset=partial(shutil.rmtree, out, ignore_errors=True))


Cases = dict[str, Callable[[Chain], Case]]

STAGE_CASES: Cases = {
    "ingest table, CSV": partial(ingest_table, "csv"),
    "ingest table, JSON Lines": partial(ingest_table, "jsonl"),
    "ingest table, Parquet": partial(ingest_table, "parquet"),
    "ingest reuters": partial(ingest_folder, "reuters", "BeautifulSoup, lxml", "beautifulsoup.ingest"),
    "ingest mail": partial(ingest_folder, "mail", "email, compat32", "email.ingest"),
    "ingest folders": partial(ingest_folder, "folders", "DuckDB", "duckdb.folders"),
    "ingest lines": ingest_lines,
    "split at random": partial(split, "random", []),
    "split by group": partial(split, "group", ["--group=chapter"]),
    "split by time": partial(split, "time", ["--by-time=day"]),
    "pair": pair,
    "featurize auto": partial(featurize_ngrams, "auto"),
    "featurize tfidf": partial(featurize_ngrams, "tfidf"),
    "featurize tfidf --svd": partial(featurize_ngrams, "svd"),
    "featurize style": lambda chain: alone(chain.featurize("style")),
    "featurize word2vec": partial(featurize, "word2vec", "gensim", "gensim.featurize"),
    "featurize glove": partial(featurize, "glove", "glove-python", "glove.featurize"),
    "featurize tokens": partial(featurize, "tokens", "polars", "polars.tokens"),
    "featurize apply": apply,
    "train auto": partial(train_svm, "auto"),
    "train linear": partial(train_svm, "linear"),
    "train perceptron": partial(train_dense, "perceptron", 0),
    "train mlp": partial(train_dense, "mlp", HIDDEN_UNITS),
    "train lstm": partial(train_recurrent, "lstm"),
    "train cnn-gru": partial(train_recurrent, "cnn-gru"),
    "train verifier": partial(train, "verifier"),
    "predict auto, to Parquet": partial(predict, "auto", "parquet"),
    "predict linear, to Parquet": partial(predict, "linear", "parquet"),
    "predict linear, to CSV": partial(predict, "linear", "csv"),
    "predict linear, through a pipe": predict_piped,
    "predict auto --say": partial(say, "auto"),
    "predict linear --explain": lambda chain: alone(
        chain.predict("linear", "explained.parquet", "--explain")
    ),
    "evaluate": evaluate,
    "evaluate --report": report,
    "inspect": inspect,
    "whole job, linear, files": partial(job_through_files, "linear"),
    "whole job, auto, files": partial(job_through_files, "auto"),
    "whole job, auto, pipes": job_through_pipes,
    "whole job, auto, make": job_through_make,
}

CLASSIFIER_CASES: Cases = {learner: partial(classify, learner) for learner in ("auto", "linear")}
