"""Random encoders of each supported shape, against sentence-transformers."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize

SHAPES = {
    "mean": lambda: ([], {}),
    "cls, dense, normalised": lambda: ([Dense(48, 20), Normalize()], {"pooling": "cls"}),
    "normalised, then dense": lambda: (
        [Normalize(), Dense(48, 7, bias=False, activation_function=torch.nn.Identity())],
        {},
    ),
    "a prompt": lambda: ([], {"prompts": {"task": "my invoice "}, "default_prompt_name": "task"}),
    "float16": lambda: ([], {"dtype": torch.float16}),
    "bfloat16": lambda: ([], {"dtype": torch.bfloat16}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_vectors_match(quire, tickets, tiny_encoder, tmp_path, shape):
    later, settings = SHAPES[shape]()
    folder = tiny_encoder(*later, **settings)
    pq.write_table(tickets, tmp_path / "split.parquet")
    quire("featurize", "encoder", "--encoder", folder, "split.parquet", "-o", "f.parquet", cwd=tmp_path)
    found = np.array(pq.read_table(tmp_path / "f.parquet")["features"].to_pylist())
    expected = SentenceTransformer(str(folder), device="cpu").float().encode(tickets["text"].to_pylist())
    # Rounding the weights moves all vectors a little. What tells the texts apart must agree too.
    whole, apart = (
        np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        for ours, theirs in [
            (found, expected),
            (found - found.mean(axis=0), expected - expected.mean(axis=0)),
        ]
    )
    print(f"relative error {whole:.3f}, and about the mean {apart:.3f}")
    assert whole < 0.08 and apart < 0.08
