"""The demo corpus, which is all the data that these tests need, and one Spark session."""

import os
import sys
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

from tasks import read_csv

# With no cache and no hub, these tests run the same on every machine.
NO_ENCODERS = tempfile.TemporaryDirectory()
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": NO_ENCODERS.name}


@pytest.fixture(scope="session")
def tickets(pytestconfig):
    """A split table that Quire had no part in: every fourth ticket is a test row."""
    records = read_csv(pytestconfig.rootpath / "data" / "demo" / "tickets.csv")
    return pa.table(
        {
            "id": [record["id"] for record in records],
            "text": [record["body"] for record in records],
            "label": [record["queue"] for record in records],
            "split": ["train" if row % 4 else "test" for row in range(len(records))],
        }
    )


@pytest.fixture(scope="session")
def tagged_tickets(tickets):
    """The same with several labels: some tickets have two or three, and some have none."""
    labels = [
        sorted(({row["label"]} - {"account"}) | {word for word in ("order", "please") if word in row["text"]})
        for row in tickets.to_pylist()
    ]
    return tickets.drop_columns("label").append_column("labels", pa.array(labels))


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes a table with pyarrow, and returns its path."""

    def write(table, **options):
        path = tmp_path_factory.mktemp("table") / "table.parquet"
        pq.write_table(table, path, **options)
        return path

    return write


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # These jobs end before compiling their code would pay.
        "spark.sql.codegen.wholeStage": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="session")
def tiny_encoder(tickets, tmp_path_factory):
    """`tiny_encoder(*later_modules)` saves a random BERT through sentence-transformers, and gives its folder."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import BertConfig, BertModel, BertTokenizerFast

    def save(*later, pooling="mean", dtype=torch.float32, **settings):
        base, folder = tmp_path_factory.mktemp("bert"), tmp_path_factory.mktemp("encoder")
        words = sorted({word for text in tickets["text"].to_pylist() for word in text.lower().split()})
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
        BertTokenizerFast(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(base)
        sizes = {
            "hidden_size": 48,
            "intermediate_size": 100,
            "num_attention_heads": 4,
            "num_hidden_layers": 2,
        }
        torch.manual_seed(0)
        model = BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.15, **sizes))
        # Biases start at zero and gains at one, which would hide a mistake in them.
        for parameter in model.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter) * (parameter.dim() == 1)
        model.save_pretrained(base)
        modules = [Transformer(str(base), max_seq_length=24), Pooling(48, pooling), *later]
        SentenceTransformer(modules=modules, device="cpu", **settings).to(dtype).save(str(folder))
        return folder

    return save
