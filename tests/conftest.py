import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.jack"]


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("STREAM_DATA")):
        pytest.skip("STREAM_DATA does not name the evaluation data")
    return Path(folder)
