"""The hardware and library versions that a set of figures belongs to."""

import os
import platform
import re
from importlib.metadata import distributions
from pathlib import Path

LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "fasttext",
    "gensim",
    "bicleaner-ai-glove",
    "torch",
    "sentence-transformers",
    "onnxruntime",
    "pandas",
    "polars",
    "duckdb",
    "pyarrow",
    "beautifulsoup4",
    "lxml",
)


def cores() -> int:
    """The cores that this process may use, which `taskset` or a container can make fewer than there are."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE) if info.exists() else None
    return name[1] if name else platform.processor() or platform.machine()


def describe() -> dict[str, str]:
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = [f"{name} {installed[name]}" for name in LIBRARIES if name in installed]
    return {
        "hardware": f"{processor()}, {cores()} cores, {memory_gib:.0f} GiB, {platform.system()}",
        "libraries": ", ".join([f"Python {platform.python_version()}", *versions]),
    }
