"""ONNX Runtime: the int8 all-MiniLM-L6-v2, on batches of texts that are sorted by length."""

import time
from pathlib import Path

import numpy as np
import onnxruntime
import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from machine import cores

MODEL = "Xenova/all-MiniLM-L6-v2"
LONGEST = 256
# The batches at which it is fastest: 32 short texts, or 4 long ones.
BATCH_ROWS, BATCH_TOKENS = 32, 1024


def encode(source: Path, output: Path) -> dict[str, float]:
    files = [hf_hub_download(MODEL, name) for name in ("onnx/model_quantized.onnx", "tokenizer.json")]
    start = time.perf_counter()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    session, tokenizer = onnxruntime.InferenceSession(files[0], options), Tokenizer.from_file(files[1])
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST)
    rows = [each.ids for each in tokenizer.encode_batch(pq.read_table(source)["text"].to_pylist())]
    waiting = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
    vectors = np.zeros((len(rows), 384), np.float32)
    while waiting:
        longest = len(rows[waiting[0]])
        count = min(BATCH_ROWS, BATCH_TOKENS // longest)
        batch, waiting = waiting[:count], waiting[count:]
        ids = np.array([rows[row] + [0] * (longest - len(rows[row])) for row in batch])
        mask = (ids > 0).astype(np.int64)
        (states,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
        vectors[batch] = np.matmul(mask[:, None, :].astype(np.float32), states)[:, 0]
    np.save(output, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    return {"seconds": time.perf_counter() - start, "tokens": sum(map(len, rows))}
