"""A short table's numbers are held in memory, which must change no profile and no sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlfs
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.options import ColumnOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.sample import draw_sample


def awkward(rng, rows=300):
    def gaps(values):
        return np.where(rng.random(rows) < 0.2, np.nan, values)

    return pd.DataFrame(
        {
            "": rng.normal(size=rows),
            " ": rng.normal(size=rows).astype("f4"),
            "gaps": gaps(rng.normal(size=rows)),
            "zeros": rng.choice([0.0, -0.0, 1.5], rows),
            "infinite": rng.choice([np.inf, -np.inf, 1, 2], rows),
            "empty": np.full(rows, np.nan),
            "same": np.ones(rows, "u1"),
            "rare": (np.arange(rows) % 50 == 0).astype("i1"),
            "huge": 2**60 + rng.integers(0, 30, rows),
            "nullable": pd.array(gaps(rng.integers(-9, 30, rows)), "Int16"),
            "flag": pd.array(gaps(rng.integers(0, 2, rows)), "Float64").astype("boolean"),
            "code": rng.choice([-3, 2, 10, 100], rows),
            "y": gaps(rng.integers(0, 2, rows)),
        },
        index=rng.permutation(rows),
    )


@pytest.mark.parametrize("size", [1000, 100])
@pytest.mark.parametrize("as_arrow", [False, True])
def test_held_numbers_give_what_queries_do(rng, as_arrow, size):
    frame = awkward(rng)
    if as_arrow:
        frame = pa.Table.from_pandas(frame.drop(columns=""), preserve_index=False)
        frame = frame.append_column("nan", pa.array(rng.choice([np.nan, 1.0, 2.0], 300)))
    with open_memory() as engine:
        table, options = open_frame(engine, frame), ColumnOptions("y", nominal=("code",))
        held = prepare(engine, table, options)
        queried = prepare(engine, replace(table, row_number=None), options)
        one, other = (draw_sample(each, 0, size) for each in (held, queried))
    assert sum(bool(each.held) for each in held.profiles) >= 6
    assert not any(each.held for each in queried.profiles)
    for own, expected in zip(held.profiles, queried.profiles, strict=True):
        is_majority = expected.unusual < (held.rows.stored - expected.missing) / 2
        unknown = {} if is_majority else {"mode": None, "unusual": 0}
        assert replace(own, **unknown) == replace(expected, **unknown)
    np.testing.assert_array_equal(one.values, other.values)
    np.testing.assert_array_equal(one.target, other.target)


def test_whole_numbers_as_categories_are_sampled_as_their_text_is(rng):
    frame = awkward(rng)[["code", "flag", "nullable", "y"]].reset_index(drop=True)
    as_text = frame.astype({"code": "string", "nullable": "string"})
    as_text["flag"] = frame.flag.astype("string").str.lower()
    with open_memory() as engine:
        options = ColumnOptions("y", nominal=("code", "nullable"))
        tables = [open_frame(engine, each) for each in (frame, as_text)]
        one, other = (draw_sample(prepare(engine, table, options), 0) for table in tables)
    assert one.labels == other.labels
    assert one.labels[0] == ["-3", "10", "100", "2"]
    np.testing.assert_array_equal(one.values, other.values)


@pytest.mark.parametrize("files", [1, 3])
def test_rows_of_parquet_files_keep_their_own_numbers(tmp_path, rng, files):
    frame = pd.DataFrame(rng.normal(size=(900, 3)), columns=["a", "b", "place"])
    frame["y"] = frame.b > rng.logistic(size=900)
    for part in range(files):
        frame[part::files].to_parquet(tmp_path / f"{part}.parquet", index=False)
    found, expected = (sqlfs.select(each, "y") for each in (tmp_path, frame))
    assert (found.selected, found.d2) == (["b"], expected.d2)
    drawn = [sqlfs.validate(each, "y", features="b", max_rows=400) for each in (tmp_path, frame)]
    assert drawn[0].fold_scores == drawn[1].fold_scores
