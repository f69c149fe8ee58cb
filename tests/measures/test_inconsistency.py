import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlfs
from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.options import ColumnOptions, CountOptions
from sqlfs.preparation.dataset import encode_dataset, prepare
from sqlfs.progress import Progress
from tests import reference


def features(frame):
    return [name for name in frame if name != "y"]


@given(reference.tables(classes=5))
def test_a_count_equals_the_reference(frame):
    scored = sqlfs.score(frame, "y", features(frame), discretize="none")
    assert scored.inconsistent_rows == reference.inconsistency(frame, features(frame))
    assert scored.inconsistency_rate == scored.inconsistent_rows / len(frame)


@given(reference.tables())
def test_a_balanced_rate_equals_the_reference(frame):
    scored = sqlfs.score(frame, "y", features(frame), discretize="none", class_weight="balanced")
    weights = reference.balanced_weights(frame.y)
    expected = reference.inconsistency(frame, features(frame), weights=weights)
    assert scored.inconsistency_rate == pytest.approx(float(expected), abs=1e-12)


@given(
    reference.tables(),
    st.sampled_from(["auto", "mdl", "none"]),
    st.sampled_from([None, "balanced"]),
)
def test_the_standalone_query_gives_the_same_figures(frame, discretize, class_weight):
    with duckdb.connect() as connection:
        connection.from_df(frame).create("my table")
        scored = sqlfs.score(
            connection,
            "y",
            features(frame),
            discretize=discretize,
            class_weight=class_weight,
            sql=True,
        )
        _, rate, rows = connection.execute(scored.sql).fetchone()
    assert (rate, rows) == (pytest.approx(scored.inconsistency_rate, abs=1e-12), len(frame))


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(60, 150, 2), (60, 150, 20), (4000, 12, 2), (4000, 12, 3)]
)
def test_batches_over_many_words_or_merged_rows_equal_the_reference(
    engine, rng, rows, columns, classes
):
    names = [f"c{place:03}" for place in range(columns)]
    frame = pd.DataFrame(rng.integers(0, 3, (rows, columns)), columns=names)
    frame["y"] = rng.integers(0, classes, rows)
    dataset = prepare(engine, open_frame(engine, frame), ColumnOptions("y", nominal="y"))
    _, encoded = encode_dataset(dataset, CountOptions(), Progress())
    count = Inconsistency.on(encoded, dataset.rows, CountOptions(), Progress())
    held = frozenset([0, columns - 1])
    count.focus(held)
    drawn = [frozenset(rng.choice(columns, size % 5, replace=False).tolist()) for size in range(8)]
    subsets = [frozenset([1]), frozenset([2]), *drawn, *(each | held for each in drawn)]
    for asked in (subsets[:2], subsets):
        assert count(asked) == [
            reference.inconsistency(frame, [names[f] for f in s]) for s in asked
        ]


def test_many_long_and_odd_values_stay_apart(rng):
    frame = pd.DataFrame(
        {
            "many": rng.integers(0, 400, 2000).astype(str),
            "long": np.char.add("x" * 300, rng.choice(["a", "b"], 2000)),
            "odd": [["a\0b", "a\0c", "a", "'; --", "$x"][at] for at in rng.integers(0, 5, 2000)],
            "huge": rng.choice(np.array([2**63, 2**63 + 1], dtype=np.uint64), 2000),
            "y": rng.integers(0, 3, 2000),
        }
    )
    for names in (["many"], ["long", "odd", "huge"], features(frame)):
        assert sqlfs.score(frame, "y", names).inconsistent_rows == reference.inconsistency(
            frame, names
        )


def test_rows_without_a_class_are_left_out_and_counted():
    frame = pd.DataFrame({"a": [1, 1, 1, 2, 2], "y": [0.0, 1.0, np.nan, 1.0, None]})
    scored = sqlfs.score(frame, "y", "a")
    assert (scored.rows, scored.inconsistent_rows) == (3, 1)
    assert "2 row(s) without a target" in scored.warnings[0]


def test_the_published_counts_on_vote(data):
    vote = data / "lanzi" / "vote.csv"
    three = [
        "physician-fee-freeze",
        "synfuels-corporation-cutback",
        "adoption-of-the-budget-resolution",
    ]
    everything = list(pd.read_csv(vote).columns[:-1])
    counts = [
        sqlfs.score(vote, "class", each).inconsistent_rows
        for each in (three[:1], three, everything)
    ]
    assert counts == [19, 15, 0]


def test_the_query_for_a_file_reads_it_only_if_duckdb_reads_it_alike(tmp_path):
    tidy, untidy = tmp_path / "tidy.csv", tmp_path / "untidy.csv"
    tidy.write_text("a,y\n1,p\n1,q\n2,q\n")
    untidy.write_text("a,y\n1,p\nNA,q\n,p\n2,q\n")
    [(inconsistent_rows, *_)] = duckdb.execute(sqlfs.score(tidy, "y", "a", sql=True).sql).fetchall()
    assert inconsistent_rows == 1
    query = sqlfs.score(untidy, "y", "a", sql=True).sql
    sqlfs.load(untidy, tmp_path / "loaded.duckdb")
    with duckdb.connect(tmp_path / "loaded.duckdb") as connection:
        assert connection.execute(query).fetchone()[0] == 1


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_numeric_target_is_stored_as_means_and_keeps_its_rates(engine, rng, is_weighted, noise):
    frame = pd.DataFrame(rng.integers(0, 4, (5000, 3)), columns=["a", "b", "c"])
    frame["y"] = 1e6 + np.pi * frame.a * frame.b + noise * rng.normal(size=len(frame))
    weights = rng.integers(1, 4, len(frame)) if is_weighted else np.ones(len(frame), int)
    table, repeated = frame.assign(w=weights), frame.loc[frame.index.repeat(weights)]
    options = ColumnOptions("y", task="regression", count="w")
    dataset = prepare(engine, open_frame(engine, table), options)
    _, encoded = encode_dataset(dataset, CountOptions(), Progress())
    assert encoded.stored == 4**3
    count = Inconsistency.on(encoded, dataset.rows, CountOptions(), Progress())
    count.focus(frozenset([0, 1]))
    for subset in ([0], [2], [0, 1], [0, 1, 2]):
        means = repeated.groupby([*frame.columns[subset]]).y.transform("mean")
        expected = np.square(repeated.y - means).mean() / repeated.y.var(ddof=0)
        assert count.weights.rate(count.of(frozenset(subset))) == pytest.approx(expected, abs=1e-8)
