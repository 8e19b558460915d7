"""Where the public data is. Without it a test fails: a floor that was not measured has not been met."""

import os
from pathlib import Path

import pytest


def data_folder():
    folder = os.environ.get("DATA_MIRROR", "")
    if not os.path.isdir(folder):
        pytest.fail(f"DATA_MIRROR must name the folder of public data, not {folder!r}", pytrace=False)
    return Path(os.path.abspath(folder))
