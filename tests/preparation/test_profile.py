import duckdb
import pandas as pd
import pytest

import sqlfs
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.options import ColumnOptions
from sqlfs.preparation.dataset import prepare


def fate(expression, **options):
    """What becomes of a column `x` over 400 rows, whose class is whether i is odd."""
    with duckdb.connect() as connection:
        query = f"select {expression} as x, i % 2 as y from range(400) as t (i)"
        return sqlfs.select(connection, "y", query=query, **options).columns[0]


@pytest.mark.parametrize(
    ("expression", "kind"),
    [
        ("(i % 2)::tinyint * 100 + (i % 2 - 1)::tinyint * 100", "numeric"),
        ("(i % 2)::hugeint + 10::hugeint ** 2", "numeric"),
        ("(i % 2)::hugeint + 170141183460469231731687303715884105000", "numeric"),
        ("(i % 2 + i / 1000)::decimal(9, 3)", "numeric"),
        ("(i % 2 + i / 1000)::float", "numeric"),
        ("case when i % 2 = 0 then 'nan'::double else i end", "numeric"),
        ("case when i % 2 = 0 then 'inf'::double else i end", "numeric"),
        ("date '2020-01-01' + (i % 2 * 1000 + i)::integer", "numeric"),
        (
            "case when i % 2 = 0 then 'infinity'::date else date '2020-01-01' + i::integer end",
            "numeric",
        ),
        ("timestamp '2020-01-01' + to_seconds(i % 2 * 1000 + i)", "numeric"),
        ("timestamptz '2020-01-01' + to_seconds(i % 2 * 1000 + i)", "numeric"),
        ("time '08:00' + to_seconds(i % 2 * 1000 + i)", "numeric"),
        ("to_seconds(i % 2 * 1000 + i)", "numeric"),
        ("i % 2 = 0", "nominal"),
        ("['no', 'yes'][i % 2 + 1]::enum('yes', 'no')", "nominal"),
        ("['a', 'A'][i % 2 + 1]", "nominal"),
        ("case when i % 2 = 0 then 'same' end", "nominal"),
        ("(i % 2 * 100 + i % 50)::varchar", "nominal"),
        ("case when i = 7 then ' ' else (i % 2 * 1000 + i + 0.5)::varchar end", "numeric"),
    ],
)
def test_every_usable_type_can_carry_the_signal(expression, kind):
    column = fate(expression)
    assert (column.kind, column.status) == (kind, "selected")
    assert column.rows_lost >= 199


@pytest.mark.parametrize(
    ("expression", "kind", "reason"),
    [
        ("7", "numeric", "constant"),
        ("'a'", "nominal", "constant"),
        ("null", None, "constant"),
        ("'nan'::double", "numeric", "constant"),
        ("i", "numeric", "identifier"),
        ("i * 3 + 1000", "numeric", "identifier"),
        ("least(i, 396)", "numeric", "identifier"),
        ("md5(i::varchar)", "nominal", "identifier"),
        ("uuid()", "nominal", "identifier"),
        ("[i]", "BIGINT[]", "nested"),
        ("{'a': i}", "STRUCT(a BIGINT)", "nested"),
        ("'ab'::blob", "BLOB", "binary"),
    ],
)
def test_a_useless_column_is_skipped_with_the_reason(expression, kind, reason):
    column = fate(expression)
    assert column.status == "skipped"
    assert reason in column.reason
    assert kind in (column.kind, None)


def test_distinct_integers_that_measure_something_are_no_identifier():
    assert fate("i % 2 * 100000000 + i * i * 97").status == "selected"


def test_a_key_by_name_is_skipped_however_sparse():
    frame = pd.DataFrame(
        {"customerId": [i * 100_003 for i in range(100)], "y": [0] * 50 + [1] * 50}
    )
    assert sqlfs.select(frame, "y").columns[0].status == "skipped"


def test_options_override_the_profile():
    assert fate("i", keep="x").status == "selected"
    assert fate("i", numeric="x").status == "dropped"
    assert fate("i % 40", nominal="x").kind == "nominal"
    assert fate("(i % 40)::varchar", numeric="x").kind == "numeric"
    assert fate("i % 2", exclude="x").reason == "excluded on request"
    with pytest.raises(sqlfs.DataError, match="holds 'n0'"):
        fate("'n' || i % 3", numeric="x")


def test_a_key_is_told_from_an_estimate_on_a_tall_table():
    query = """select i as n, 'c' || i as code, i % 2 + i / 1e6 as x, (i % 5000)::varchar as zip,
        i % 2 as y from range(120000) as t (i)"""
    with duckdb.connect() as connection:
        result = sqlfs.select(connection, "y", query=query, group=False)
    assert [each.status for each in result.columns] == ["skipped", "skipped", "selected", "dropped"]


def test_a_numeric_target_is_cut_into_equal_classes():
    frame = pd.DataFrame(
        {"x": [i // 100 for i in range(300)], "y": [i / 7 for i in range(299)] + [None]}
    )
    scored = sqlfs.score(frame, "y", [], target_bins=3)
    assert (scored.rows, scored.inconsistent_rows) == (299, 199)
    assert sqlfs.select(frame, "y", target_bins=3).selected == ["x"]


def test_many_integer_classes_are_classes():
    frame = pd.DataFrame(
        {"x": [str(i % 300) for i in range(3000)], "y": [i % 300 for i in range(3000)]}
    )
    assert sqlfs.score(frame, "y", "x").inconsistent_rows == 0


@pytest.mark.parametrize("rows", [400, 120_000])
def test_columns_of_many_types_keep_their_own_ranges_and_counts(rows):
    ends = {
        "tinyint": -100,
        "ubigint": 2**64 - 50,
        "hugeint": -(2**126),
        "uhugeint": 2**128 - 50,
        "decimal(38, 0)": 10**37,
        "float": 0.5,
        "double": 2**40 + 0.5,
    }
    columns = ", ".join(f"'{low}'::{kind} + (i % 40)::{kind}" for kind, low in ends.items())
    with open_memory() as engine:
        stored = engine.materialize(f"select {columns}, i % 2 as y from range({rows}) as t (i)")
        profiles = prepare(engine, engine.describe(stored), ColumnOptions(target="y")).profiles
    found = [(each.low, each.high, each.distinct) for each in profiles]
    assert found == [(low, low + 39, 40) for low in ends.values()]
