import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sqlfs.measures.association import Association, chi_square_surprise
from sqlfs.measures.evidence import Evidence

from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.measures import association
from sqlfs.options import ColumnOptions
from sqlfs.preparation.coding import code_columns
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.encoded import encode
from sqlfs.progress import Progress


def encoded(engine, frame):
    dataset = prepare(engine, open_frame(engine, frame), ColumnOptions("y"))
    return encode(dataset.rows, code_columns(dataset.rows, dataset.usable, {}))


@pytest.mark.parametrize("freedom", [0.3, 1, 4, 50, 3000])
@pytest.mark.parametrize("p", [0.02, 1e-4, 1e-40])
def test_surprise_is_minus_the_log_of_the_tail(freedom, p):
    surprise = chi_square_surprise(stats.chi2.isf(p, freedom), freedom)
    assert surprise == pytest.approx(-math.log(p), rel=1e-4)


def test_the_moments_are_those_of_all_permutations(engine, monkeypatch):
    x, y = np.array([0, 0, 0, 1, 1, 2, 0]), np.array([0, 0, 1, 1, 1, 2, 0])

    def pearson(labels):
        table = stats.contingency.crosstab(x, labels).count
        return stats.chi2_contingency(table, correction=False).statistic

    seen = []
    monkeypatch.setattr(association, "_surprise", lambda *statistics: seen.append(statistics) or 0)
    twice = pd.DataFrame({"given": [0] * 7 + [1] * 7, "x": [*x, *x], "y": [*y, *y]})
    Association(encoded(engine, twice), Progress()).of_each([1], given=frozenset([0]))
    shuffled = [pearson(labels) for labels in set(permutations(y))]
    g = stats.chi2_contingency(stats.contingency.crosstab(x, y).count, lambda_=0).statistic
    expected = [pearson(y), np.mean(shuffled), np.var(shuffled), g, 4]
    assert seen == [pytest.approx([2 * each for each in expected])]


def test_noise_is_rarely_beyond_chance_even_when_values_and_classes_are_rare(engine, rng):
    shares = rng.uniform(0.003, 0.5, 300)
    frame = pd.DataFrame((rng.random((1000, 300)) < shares).astype(int)).add_prefix("c")
    frame = frame.assign(a=rng.integers(0, 12, 1000), y=rng.random(1000) < 0.02)
    table = encoded(engine, frame)
    for given in (frozenset(), frozenset([0])):
        surprises = Association(table, Progress()).of_each(table.features, given)
        assert sum(surprise > -math.log(0.01) for surprise in surprises.values()) <= 7


def test_evidence_is_the_bayes_factor_of_predicting_row_by_row(engine, rng):
    frame = pd.DataFrame({"a": rng.integers(0, 3, 200), "b": rng.integers(0, 4, 200)})
    frame["y"] = np.where(rng.random(200) < 0.6, frame.a, rng.integers(0, 3, 200))
    shares = frame.y.value_counts(normalize=True)

    def by_rows(columns, weight):
        in_group = frame.groupby(columns).cumcount()
        in_class = frame.groupby([*columns, "y"]).cumcount()
        prior = frame.y.map(shares)
        return np.log((in_class + weight * prior) / (in_group + weight) / prior).sum()

    expected = [
        max(by_rows(c, w) for w in (0.5, 2, 8, 32, 128)) for c in (["a"], ["b"], ["a", "b"])
    ]
    subsets = [frozenset([0]), frozenset([1]), frozenset([0, 1])]
    assert Evidence(encoded(engine, frame), Progress())(subsets) == pytest.approx(expected)
