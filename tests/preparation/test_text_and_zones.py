"""Columns of a frame that need more than their type to be read."""

from datetime import timedelta, timezone

import pandas as pd
import pytest

import sqlfs
from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.errors import DataError
from sqlfs.options import ColumnOptions
from sqlfs.preparation.dataset import prepare


@pytest.fixture
def profiled(engine):
    """The profile of a column that has 100 values and then some cells, and those cells' values."""

    def profiled(usual, cells, **options):
        frame = pd.DataFrame({"x": [*map(usual, range(100)), *cells]}).assign(
            y=lambda t: t.index % 2
        )
        dataset = prepare(engine, open_frame(engine, frame), ColumnOptions("y", **options))
        [profile], rows = dataset.profiles, dataset.rows
        values = engine.rows(f"select {profile.value(rows)} from {rows.relation}")
        return profile, [value for (value,) in values[100:]]

    return profiled


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/Oslo", timezone(timedelta(hours=5, minutes=30))])
def test_a_time_zone_keeps_the_instant(engine, zone, unit):
    when = pd.to_datetime([86_400, None], unit="s", utc=True).tz_convert(zone).as_unit(unit)
    table = open_frame(engine, pd.DataFrame({"at": when}))
    seconds = engine.rows(f"select {engine.as_number(table.columns[0])} from {table.relation}")
    assert seconds == [(86_400,), (None,)]


@pytest.mark.parametrize(
    ("usual", "cells", "values"),
    [
        ("${}".format, ["$1,200.50", "($3)", "-$4", "NA"], [1200.5, -3, -4, None]),
        ("{}%".format, ["12.5 %", "(50%)"], [0.125, -0.5]),
        (str, ["(7)", "1,000"], [-7, 1000]),
    ],
)
def test_amounts_are_numbers(profiled, usual, cells, values):
    profile, found = profiled(usual, cells)
    assert (profile.kind, profile.warning, found) == ("numeric", None, values)


@pytest.mark.parametrize("usual", [int, float, "${}".format])
def test_a_few_remarks_are_missing_and_named(profiled, usual):
    profile, found = profiled(usual, ["see note", "1,5,2", "see note", "?"])
    assert (profile.kind, found) == ("numeric", [None] * 4)
    assert "3 cell(s) are missing: '1,5,2', 'see note'" in profile.warning


@pytest.mark.parametrize(("usual", "value"), [(int, 1.5), ("${}".format, 1.5), (float, None)])
def test_a_decimal_comma_is_a_remark_only_among_points(profiled, usual, value):
    profile, found = profiled(usual, ["1,5"])
    assert (profile.kind, found) == ("numeric", [value])
    assert value or "1 cell(s) are missing: '1,5'" in profile.warning


@pytest.mark.parametrize(
    ("usual", "cells", "options"),
    [
        (float, ["never"] * 10, {}),
        (float, [*map(str, range(900)), *(f"V{n}" for n in range(11))], {}),
        (float, ["see note"], {"nominal": "x"}),
    ],
)
def test_a_common_word_and_many_codes_stay_text(profiled, usual, cells, options):
    profile, found = profiled(usual, cells, **options)
    assert (profile.kind, profile.warning, found) == ("nominal", None, cells)


def test_two_currencies_stay_text_and_are_named(profiled):
    profile, found = profiled("${}".format, ["€5"])
    assert (profile.kind, found) == ("nominal", ["€5"])
    assert "'$0' and '€5' may differ in unit" in profile.warning


def test_the_result_names_a_remark():
    frame = pd.DataFrame({"x": [*range(0, 2000, 10), "see note"], "y": [0] * 100 + [1] * 101})
    assert "'see note'" in " ".join(sqlfs.score(frame, "y", "x").warnings)


@pytest.mark.parametrize("times", [1, 150])
@pytest.mark.parametrize(
    ("usual", "limit", "bound"),
    [
        ("{}", "<5", 5),
        ("{}", "<= 0.5", 0.5),
        ("{}.5", "<.05", 0.05),
        ("{},5", "≤0,25", 0.25),
        ("{} kg", ">4000 kg", 4000),
        ("{}%", "<5%", 0.05),
        ("${}", "≥$4,000.50", 4000.5),
    ],
)
def test_a_limit_is_its_bound(profiled, times, usual, limit, bound):
    profile, found = profiled(usual.format, ["", *[limit] * times])
    assert found == [None, *[bound] * times]
    assert f"limits such as {limit!r} are read as their bound" in profile.warning


def test_a_limit_in_another_unit_is_no_number(profiled):
    profile, found = profiled("{} kg".format, ["<1 kg", "<5 lb"])
    assert found == ["<1 kg", "<5 lb"]
    assert "'<5 lb' may differ in unit" in profile.warning


def test_limits_that_name_bands_stay_apart(profiled):
    profile, found = profiled(lambda n: f"<{n % 20 + 1}", ["<20", ">20"])
    assert (profile.kind, found) == ("nominal", ["<20", ">20"])


@pytest.mark.parametrize("options", [{}, {"task": "regression"}, {"target_bins": 3}])
@pytest.mark.parametrize("top", [180, 198])
def test_a_limit_in_the_target_stops_the_run(options, top):
    frame = pd.DataFrame({"x": [*range(200)] * 3})
    frame["y"] = [f">{top}" if n > top else str(n) for n in frame.x]
    with pytest.raises(DataError, match=f"target 'y' holds limits such as '>{top}'"):
        sqlfs.score(frame, "y", "x", **options)
    assert sqlfs.score(frame, "y", "x", nominal="y").rows == 600


def test_limits_may_be_classes():
    frame = pd.DataFrame({"x": [0, 1, 2] * 50, "y": ["<30", "30", ">30"] * 50})
    assert sqlfs.score(frame, "y", "x").rows == 150
