"""Lookups that are stored and read in bulk."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.results.model import Axis, DensePoints, Lookup, Model
from tests.measures.points_reference import LABELS, varied_model

TEXTS = (*LABELS, "missing", "other values", None, *(f"c{at}" for at in range(3000)))
NUMBERS = tuple(float(10**15 + at) for at in range(3000))


def stored(bank, model):
    result = replace(sqlfs.select(bank, "risk"), model=model, sql_types={"k": "BIGINT"})
    with open_store(bank, write=True) as store:
        return store.save(result)


@pytest.mark.parametrize("values", [TEXTS, NUMBERS, (None, *NUMBERS)])
@pytest.mark.parametrize("classes", [(), ("a", "b", "c")])
def test_a_key_reads_back_equal_and_is_in_the_scorecard(bank, rng, monkeypatch, values, classes):
    monkeypatch.setattr("sqlfs.store.scorecard._MAX_BULK_ROWS", 1400)
    points = rng.normal(size=(len(values), len(classes) or 1))
    key = Lookup((Axis("k", None, values=values),), DensePoints(points))
    model = Model(classes, tuple(points[0].tolist()), (), (key,))
    run = stored(bank, model)
    read = sqlfs.show(bank).model
    assert read == model and isinstance(read.lookups[0].points, DensePoints)
    assert [*map(type, read.lookups[0].axes[0].values)] == [*map(type, values)]
    labels = [
        f"{int(v):,}" if isinstance(v, float) else "missing" if v is None else v for v in values
    ]
    with duckdb.connect(bank) as connection:
        card = connection.sql(
            f"select bin, points from sqlfs_scorecard where run_id = {run} and term = 1 "
            "and coalesce(class, 'c') = 'c' order by bins"
        ).fetchall()
        assert card == [*zip(labels, points[:, -1], strict=True)]
        sqlfs.forget(connection, run)
        for table in ("sqlfs_bins", "sqlfs_points"):
            assert not connection.sql(f"from {table} where run_id = {run}").fetchall()


@pytest.mark.parametrize("bulk_rows", [1, 1000])
def test_every_kind_of_lookup_reads_back_equal(bank, rng, monkeypatch, bulk_rows):
    for module in ("scorecard", "model_reading"):
        monkeypatch.setattr(f"sqlfs.store.{module}.MIN_BULK_ROWS", bulk_rows)
    model = varied_model(rng, 2)
    stored(bank, model)
    assert sqlfs.show(bank).model == model


def test_points_in_an_array_compare_by_value():
    points = DensePoints(np.array([[1.0], [2.0]]))
    assert points == DensePoints(points.array.copy()) == {(0,): (1.0,), (1,): (2.0,)}
    assert points != DensePoints(points.array[:1])
