import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sqlfs.engines.duckdb_files import open_memory

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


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
