import os
import signal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import sqlfs
from sqlfs.engines.duckdb.files import open_memory

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

# A background job inherits SIGINT ignored, and would pass that on to the processes it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_terminal_width(monkeypatch):
    """The test runner sets it, and piped output would wrap at it."""
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture(scope="session")
def data():
    """The folder of real tables."""
    if not os.environ.get("SQLFS_DATA"):
        pytest.skip("SQLFS_DATA does not point at the real tables")
    return Path(os.environ["SQLFS_DATA"])


@pytest.fixture
def engine():
    with open_memory() as opened:
        yield opened


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def small_samples(monkeypatch):
    """Samples of 2,000 to 6,000 rows, so that a table of 50,000 is a large one."""
    monkeypatch.setattr("sqlfs.preparation.sample.sample.ROWS", 1500)


@pytest.fixture
def clients(rng):
    """A small table in which `risk` follows from `income` and `owner`."""
    rows = 300
    frame = pd.DataFrame(
        {
            "client_id": range(rows),
            "income": rng.choice(["low", "mid", "high"], rows),
            "owner": rng.choice([True, False], rows),
            "branch": rng.integers(0, 4, rows),
        }
    )
    return frame.assign(risk=np.where((frame.income == "low") | ~frame.owner, "high", "low"))


@pytest.fixture
def bank(tmp_path, clients):
    """A database that holds `clients`."""
    path = tmp_path / "bank.duckdb"
    with duckdb.connect(path) as connection:
        connection.from_df(clients).create("clients")
    return path


@pytest.fixture
def shell():
    """Messages name options as the command line does."""
    token = sqlfs.in_shell.set(True)
    yield
    sqlfs.in_shell.reset(token)
