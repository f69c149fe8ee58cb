"""Options on columns that hardly vary."""

import numpy as np
import pandas as pd
import pytest

import sqlfs


@pytest.fixture
def table(rng):
    frame = pd.DataFrame({"x": rng.normal(size=200), "noise": rng.normal(size=200)})
    return frame.assign(y=frame.x + 0.3 * rng.normal(size=200))


@pytest.mark.parametrize("value", [np.nan, 1.0, None, pd.NaT])
def test_a_column_of_one_value_can_be_kept(table, value):
    assert sqlfs.select(table.assign(k=value), "y", keep="k").selected == ["x", "k"]


@pytest.mark.parametrize("option", ["group", "order_by"])
@pytest.mark.parametrize(("value", "message"), [(1, "same value"), (np.nan, "always missing")])
def test_rows_cannot_be_held_out_by_one_value(table, option, value, message):
    with pytest.raises(sqlfs.DataError, match=f"{option}: 'k' .*{message}"):
        sqlfs.select(table.assign(k=value), "y", **{option: "k"})


@pytest.mark.parametrize("option", ["group", "order_by"])
def test_validation_selects_from_training_rows_of_one_time_or_group(table, option):
    table["k"] = np.arange(200) // 100
    result = sqlfs.validate(table, "y", judge="linear", **{option: "k"})
    assert result.to_dict()["selected"]["d2"] > 0.8


@pytest.mark.parametrize(("groups", "warnings"), [(3, 1), (50, 0)])
def test_few_groups_get_a_warning(table, groups, warnings):
    result = sqlfs.select(table.assign(k=np.arange(200) % groups), "y", group="k")
    assert sum(f"only {groups} groups" in each for each in result.warnings) == warnings


def test_a_signal_that_turns_in_time_is_not_called_chance(table):
    table = table.assign(day=np.arange(200), y=lambda t: t.y.where(t.day < 150, -t.y))
    result = sqlfs.select(table, "y", order_by="day")
    assert result.selected == []
    assert "earlier rows by 'day'" in result.warnings[-1]


def test_a_constant_number_is_not_called_a_class(table):
    with pytest.raises(sqlfs.DataError, match=r"is 1\.5 in every row"):
        sqlfs.select(table.assign(y=1.5), "y", task="regression")


def test_counts_that_are_too_large_are_called_so(table):
    with pytest.raises(sqlfs.DataError, match="add up to under"):
        sqlfs.select(table.assign(n=10**15), "y", count="n")


def test_the_baseline_is_said_to_be_of_all_columns_only_where_it_is(table):
    for screen in (True, False):
        # A baseline that equals the rate is not repeated, so the noise must be free to go.
        result = sqlfs.select(table, "y", screen=screen, tolerance=0.05)
        [detail, *_] = sqlfs.summarize(result).details
        assert ("with all" in detail) != screen
