"""The sum of a model's points in SQL. tests/engines/test_upload.py runs it on Spark."""

import pytest

from sqlfs.measures.points import inputs_read
from sqlfs.results.model import Axis, Lookup, Model, Slope
from tests.measures.points_reference import check, varied_model


@pytest.mark.parametrize("dimensions", [1, 2, 32])
def test_sums_equal_the_reference(engine, rng, dimensions):
    check(engine, varied_model(rng, dimensions), rng)


@pytest.mark.parametrize("dimensions", [1, 2])
@pytest.mark.parametrize("longest_list", [500, 10])
def test_whole_numbers_in_a_known_range_get_the_same_sums(
    engine, rng, monkeypatch, dimensions, longest_list
):
    monkeypatch.setattr("sqlfs.measures.points._MAX_SPAN", longest_list)
    check(engine, varied_model(rng, dimensions), rng, {("n", None): range(-7, 33)})


def test_the_settings_of_a_connection_change_no_sum(engine, rng):
    engine.rows("set default_collation = 'nocase'; set integer_division = true")
    check(engine, varied_model(rng, 1), rng)


def test_a_model_without_terms_gives_its_constant(engine, rng):
    check(engine, Model(("a", "b"), (0.0, 1.5), (), ()), rng)


def test_each_input_is_listed_once():
    slope = Slope("day", None, 0, 1, 0, (1.0,))
    axes = Axis("day", "hour", (3.0,)), Axis("day", None, (0.0,), minus="start", factor=1.0)
    model = Model((), (0.0,), (slope,), (Lookup(axes, {(1, 1): (1.0,)}),))
    assert inputs_read(model) == [("day", None), ("day", "hour"), ("start", None)]
