import duckdb
import pandas as pd
import pytest

import sqlfs


class Job:
    """A database in memory, with a run on some rows and a table `new` of others."""

    def __init__(self, connection):
        self.db = connection

    def put(self, name, frame):
        self.db.execute(f"create or replace table {name} as from frame")

    def select(self, frame, **options):
        self.put("seen", frame)
        return sqlfs.select(self.db, "y", table="seen", save=True, **options)

    def check(self, frame, **options):
        self.put("new", frame)
        return sqlfs.check(self.db, on="new", **{"save": False} | options)

    def scored(self):
        sqlfs.apply(self.db, into="scored", on="new", predict=True, replace=True)
        return self.db.sql("from scored").df()


@pytest.fixture
def job():
    with duckdb.connect() as connection:
        yield Job(connection)


@pytest.fixture
def subscribers(rng):
    def draw(rows):
        plan, spend = rng.choice(["Basic", "Plus", "Gold"], rows), rng.gamma(4, 20, rows)
        odds = 1.5 * (plan == "Basic") - 2 * (plan == "Gold") + (spend - 80) / 40
        return pd.DataFrame({"plan": plan, "spend": spend, "y": odds > rng.logistic(size=rows)})

    return draw
