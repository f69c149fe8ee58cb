"""Every engine against the independent references."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlfs
from tests import reference
from tests.measures.merit_reference import reference_merits

ODD_NAMES = ["a`b", "a.b", 'say "it\'s"', "${x}; --\\", "select"]
TARGET = "the.`class`"


@pytest.fixture
def messy(rng):
    """Columns with odd names and values, NULL and NaN. The first two decide the class."""
    rows = 240
    number, text = rng.integers(0, 100, rows) / 4, rng.choice(["it's", "b\\", "${y}", None], rows)
    classes = np.where(number > 12, "x'", np.where(text == "it's", "y\\", "z"))
    gaps = rng.choice([math.nan, None, -0.0, 0.0, 1.5, math.inf], rows)
    values = [number, text, gaps, rng.choice([0, 1, None], rows), rng.integers(-2, 2, rows)]
    columns = dict(zip([*ODD_NAMES, TARGET], [*values, classes], strict=True))
    return {name: column.tolist() for name, column in columns.items()}


def test_counts_and_the_standalone_query_equal_the_reference(each, parquet, messy):
    messy[TARGET][:3] = [None] * 3
    names = ODD_NAMES[1:]
    expected = reference.inconsistency(pd.DataFrame(messy), names, TARGET)
    score = sqlfs.score(parquet(messy), TARGET, names, sql=True, **each.options)
    assert (score.inconsistent_rows, score.rows) == (expected, 237)
    [(count, _, rows)] = each.query(score.sql)
    assert (count, rows) == (expected, 237)


def test_select_finds_the_true_columns_and_the_reference_cut(each, parquet, messy):
    result = sqlfs.select(parquet(messy), TARGET, discretize="mdl", **each.options)
    assert result.selected == ODD_NAMES[:2]
    assert (result.inconsistent_rows, result.proven_minimal) == (0, True)
    cuts = reference.mdl_cuts(messy[ODD_NAMES[0]], messy[TARGET])
    assert result.columns[0].cut_points == pytest.approx(cuts)


def test_amounts_remarks_and_a_whole_target_are_read_alike(each, parquet, rng):
    level = rng.integers(0, 15, 400)
    price = [f"(${-n:,})" if n < 0 else f"${n:,}" for n in 900 * level - 2000]
    table = {
        "price": ["see note", *price[1:]],
        "band": np.where(level > 5, "it's", "low"),
        "y": np.where(level == 14, -200, level),
    }
    result = sqlfs.rank(parquet(table), "y", **each.options)
    assert (result.task, result.selected[0]) == ("regression", "price")
    assert {column.name: column.kind for column in result.columns}["price"] == "numeric"
    said = " ".join(result.warnings)
    assert all(words in said for words in ("'see note'", "taken for a number", "is -200 in"))


def test_limits_are_read_alike(each, parquet):
    cells = ["<.5", "≤ 1", "", *(f"{n}.5" for n in range(1, 20))] * 10
    table = {"x": cells, "y": [cell == "" for cell in cells]}
    result = sqlfs.score(parquet(table), "y", "x", **each.options)
    assert result.inconsistent_rows == 0
    assert "limits such as '<.5'" in " ".join(result.warnings)


def test_merits_equal_the_reference(each, parquet, messy):
    few = {name: values[:60] for name, values in messy.items()}
    result = sqlfs.rank(parquet(few), TARGET, raw=True, **each.options)
    merits = {column.name: column.merit for column in result.columns}
    expected = reference_merits([few[name] for name in ODD_NAMES], few[TARGET])
    assert [merits[name] for name in ODD_NAMES] == pytest.approx(expected, rel=1e-3)


def test_exact_equals_brute_force(each, parquet, rng):
    frame = pd.DataFrame(rng.integers(0, 3, (40, 7)), columns=[*"abcdef", "y"])
    result = sqlfs.select(parquet(frame), "y", method="exact", screen=False, **each.options)
    assert (len(result.selected), result.proven_minimal) == (reference.fewest_columns(frame), True)


def test_types_are_read_alike(each, parquet):
    steps = range(60)
    table = {
        "day": [dt.date(1970, 1, 1) + dt.timedelta(days=n) for n in steps],
        "moment": [dt.datetime(1970, 1, 1) + dt.timedelta(seconds=n) for n in steps],
        "zoned": [dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=n) for n in steps],
        "price": [Decimal(n) / 4 for n in steps],
        "tiny": pa.array([-128 if n < 30 else 127 for n in steps], pa.int8()),
        "as_text": [f"{n}.5" if n else "n/a" for n in steps],
        "nested": [[n] for n in steps],
        "row_id": list(steps),
        "empty": pa.array([None] * 60, pa.float64()),
        "y": [n < 30 for n in steps],
    }
    result = sqlfs.select(parquet(table), "y", discretize="mdl", **each.options)
    assert {c.name: c.cut_points for c in result.columns if c.status != "skipped"} == {
        "day": [29.5 * 86400],
        "moment": [29.5],
        "zoned": [29.5 * 3600],
        "price": [29.5 / 4],
        "tiny": [-0.5],
        "as_text": [30.0],
    }


def test_text_with_many_values_is_counted_exactly(each, parquet, rng):
    frame = pd.DataFrame({"town": rng.integers(0, 400, 2000), "y": rng.integers(0, 3, 2000)})
    frame["town"] = "Tå" + frame.town.astype(str)
    score = sqlfs.score(parquet(frame), "y", ["town"], class_weight="balanced", **each.options)
    expected = reference.inconsistency(frame, ["town"], weights=reference.balanced_weights(frame.y))
    assert score.inconsistency_rate == pytest.approx(float(expected))


def test_validation_trains_on_a_bounded_sample(each, parquet, clients):
    path = parquet(clients)
    result = sqlfs.validate(
        path, "risk", features=["income", "owner"], max_rows=150, judge="linear", **each.options
    )
    assert 120 < result.sampled_rows < 180
    assert result.selected.accuracy == 1 > result.majority_accuracy


def test_a_run_is_stored_with_results(each, parquet, clients, tmp_path):
    results = tmp_path / "runs.duckdb"
    result = sqlfs.select(parquet(clients), "risk", results=results, **each.options)
    assert sqlfs.show(results).columns == result.columns
    assert result.selected == ["income", "owner"]


def test_mistakes_name_their_cause(each, parquet, clients, tmp_path):
    for source, target, message in [
        (parquet(clients), "rsk", "Did you mean 'risk'"),
        (parquet(clients[:0]), "risk", "no rows"),
        (parquet(clients.assign(risk=1)), "risk", "only one class"),
        (tmp_path / "absent.parquet", "risk", "absent.parquet"),
    ]:
        with pytest.raises(sqlfs.SqlfsError, match=message):
            sqlfs.select(source, target, **each.options)


@pytest.mark.parametrize("options", [{"exposure": "beside"}, {"event": "beside"}])
def test_counts_and_survival_give_duckdbs_selection_and_effects(session, parquet, rng, options):
    table = {"x": rng.normal(size=500), "kind": rng.choice(["a", "b"], 500)}
    risk = np.exp(table["x"] + 1.5 * (table["kind"] == "a"))
    table |= {"noise": rng.normal(size=500), "w": rng.uniform(1, 2, 500)}
    if "event" in options:
        table["beside"] = rng.choice(["dead", "alive", None], 500, p=[0.7, 0.25, 0.05]).tolist()
        table["y"] = np.ceil(rng.exponential(50 / risk))
    else:
        table["beside"] = rng.uniform(0.5, 2, 500)
        table["y"] = rng.poisson(risk * table["beside"])
    path = parquet(table)
    ours, theirs = (
        sqlfs.select(source, "y", weight="w", **options)
        for source in (path, session.read.parquet(str(path)))
    )
    assert theirs.selected == ours.selected == ["x", "kind"]
    pd.testing.assert_frame_equal(theirs.effects, ours.effects, rtol=1e-8)


@pytest.mark.parametrize("role", [None, "group", "order_by", "event"])
def test_keys_are_learnt_and_faint_columns_found_on_all_rows(each, parquet, rng, monkeypatch, role):
    monkeypatch.setattr("sqlfs.preparation.sample.sample.ROWS", 400)
    rows, options = 80_000, {role: "other"} if role else {}
    shop, item = rng.integers(0, 3000, (2, rows))
    signal = (rng.normal(size=3000)[shop] + rng.normal(size=3000)[item]) / 2
    table = {
        ODD_NAMES[0]: [None if own == 0 else f"it's ${{{own}}}\\" for own in shop],
        "item": pa.array(item, mask=item == 0),
        "faint": rng.normal(size=rows),
        "junk": rng.integers(0, 500, rows),
        "label": rng.choice(["a", "b", None], rows).tolist(),
        "other": rng.random(rows) < 0.8 if role == "event" else rng.integers(0, 1000, rows),
    }
    signal += 0.035 * table["faint"]
    table["y"] = rng.exponential(np.exp(signal)) if role == "event" else rng.normal(signal)
    result = sqlfs.select(parquet(table), "y", retain=0.999, **options, **each.options)
    assert set(result.selected) == {ODD_NAMES[0], "item", "faint"}
    assert result.key_rows == result.checked_rows == rows >= result.second_sample_rows
    if not role:
        assert result.d2 == pytest.approx(0.28, abs=0.04)
