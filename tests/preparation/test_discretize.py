from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sqlfs
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.options import ColumnOptions, CountOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.discretize import find_cuts, mdl
from tests import reference


def cuts(values, labels, discretize, **options):
    with open_memory() as engine:
        table = open_frame(engine, pd.DataFrame({"x": values, "y": labels}))
        dataset = prepare(engine, table, ColumnOptions("y", keep=("x",)))
        found = find_cuts(
            dataset.rows, dataset.usable, CountOptions(discretize=discretize, **options), 2
        )
    return list(found[0]) if found else None


@st.composite
def stepped(draw):
    """Runs of one class each along a line, with some ties and some noise."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    values = rng.integers(0, draw(st.integers(2, 30)), draw(st.integers(5, 120)))
    labels = (values // draw(st.integers(1, 10))) % draw(st.integers(2, 4))
    labels[rng.random(len(values)) < draw(st.sampled_from([0, 0.1, 0.4]))] = 1
    return (values / 2).tolist(), [0, 1, *labels[2:].tolist()]


@pytest.mark.parametrize("in_memory", [True, False])
@given(stepped())
def test_mdl_equals_the_reference_and_ignores_missing_values(in_memory, column):
    values, labels = column
    with patch.object(mdl, "_FEW_CELLS", 10**6 * in_memory):
        assert cuts([*values, None], [*labels, 0], "mdl") == reference.mdl_cuts(values, labels)


def test_mdl_takes_counts_of_trillions():
    table = pd.DataFrame({"x": range(40), "y": [0] * 15 + [1] * 25, "n": 10**12})
    result = sqlfs.select(table, "y", count="n", discretize="mdl", method="lanzi")
    assert result.columns[0].cut_points == [14.5]


@given(stepped())
def test_chimerge_equals_the_reference(column):
    values, labels = column
    threshold = stats.chi2.isf(0.05, len(set(labels)) - 1)
    assert cuts(values, labels, "chimerge") == reference.chimerge_cuts(values, labels, threshold)


def test_mdl_gives_the_reference_cuts_on_diabetes(data):
    result = sqlfs.select(data / "lanzi" / "diabetes.csv", "class", discretize="mdl")
    assert {column.name: column.cut_points for column in result.columns} == {
        "preg": [6.5],
        "plas": [99.5, 127.5, 154.5],
        "pres": [],
        "skin": [],
        "insu": [14.5, 121],
        "mass": [27.85],
        "pedi": [0.5275],
        "age": [28.5],
    }


def test_quantile_bins_are_as_equal_as_ties_allow():
    labels = [0, 1] * 50
    assert cuts(np.arange(100.0), labels, "quantile") == [24.5, 49.5, 74.5]
    assert cuts(np.arange(100.0), labels, "quantile", bins=5) == [19.5, 39.5, 59.5, 79.5]
    assert cuts([0.0] * 90 + [1.0] * 5 + [2.0] * 5, labels, "quantile") == [0.5]


def test_auto_leaves_few_values_alone_and_cuts_what_mdl_would_not():
    labels = [0, 1] * 100
    assert cuts(np.arange(200) % 5, labels, "auto") is None
    assert cuts(np.arange(200.0), labels, "mdl") == []
    assert cuts(np.arange(200.0), labels, "auto") == [49.5, 99.5, 149.5]
    assert cuts(np.arange(200.0), labels, "none") is None


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (-np.inf, 0.0),
        (0.0, np.inf),
        (-np.inf, np.inf),
        (-1.7e308, 1.7e308),
        (1.0, np.nextafter(1, 2)),
    ],
)
def test_a_cut_is_finite_and_separates_any_two_values(low, high):
    [cut] = cuts([low, high] * 20, [0, 1] * 20, "mdl")
    assert low <= cut < high
    assert np.isfinite(cut)


@pytest.mark.parametrize("shape", ["plain", "long tail", "sentinel", "far from zero"])
def test_a_grid_finds_the_threshold_whatever_the_scale(rng, shape):
    normal = rng.normal(size=20_000)
    values = {
        "plain": normal,
        "long tail": np.exp(6 * normal),
        "sentinel": np.where(normal > 3, 1e300, normal),
        "far from zero": 1.7e9 + normal,
    }[shape]
    labels = normal > -0.3
    found = cuts(values, labels, "auto")
    assert min(np.mean((values > cut) != labels) for cut in found) < 0.005


def test_auto_does_not_shred_a_smooth_trend_on_many_rows(rng):
    values = rng.normal(size=200_000).round(2)
    labels = values + rng.normal(size=200_000) > 0
    assert 5 <= len(cuts(values, labels, "auto")) <= 12 < len(cuts(values, labels, "mdl"))
