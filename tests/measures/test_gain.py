import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import sqlfs
from sqlfs.measures.gain import evidence
from sqlfs.preparation.sample.dichotomies import split_classes


def prior_covariances(bins, ordered):
    steps = np.r_[0, 4, np.full(bins - 2, 4 / bins)].cumsum()
    shapes = [np.eye(bins), *[np.minimum.outer(steps, steps)] * ordered]
    return [variance * shape for shape in shapes for variance in evidence._VARIANCES]


@given(st.integers(0, 1000), st.integers(3, 9), st.booleans())
def test_evidence_and_tables_equal_dense_gaussian_algebra(seed, bins, ordered):
    rng = np.random.default_rng(seed)
    curvature = rng.uniform(1, 50, bins)
    variance = curvature * rng.uniform(0.5, 2, bins)
    gradient = rng.normal(size=bins) * np.sqrt(variance) * 2
    means, noise, level = gradient / curvature, np.diag(variance / curvature**2), 1e5
    priors = prior_covariances(bins, ordered)
    null, *fits = (
        multivariate_normal(cov=noise + prior + level, allow_singular=True).logpdf(means)
        for prior in [0, *priors]
    )
    tables = [(prior + level) @ np.linalg.solve(noise + prior + level, means) for prior in priors]
    table = np.average(tables, 0, np.exp(fits - max(fits)))

    found = evidence.posterior(
        np.reshape([gradient, curvature, variance], (3, 1, 1, bins)), ordered=bins * ordered
    )
    assert found.evidence == pytest.approx(logsumexp(fits) - np.log(len(fits)) - null, abs=1e-3)
    assert found.table.ravel() == pytest.approx(
        table - np.average(table, 0, 1 / np.diag(noise)), abs=1e-4
    )


@given(st.lists(st.integers(1, 100), min_size=2, max_size=30))
def test_the_dichotomies_multiply_to_each_classs_share(weights):
    tree = split_classes(weights)
    shares = tree.weights / tree.weights.sum(1, keepdims=True)
    found = np.where(tree.node >= 0, shares[tree.node, tree.side], 1).prod(1)
    assert found == pytest.approx(np.divide(weights, sum(weights)))


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_rate_of_a_numeric_target_is_the_share_of_squares_within_groups(engine, rng, weight):
    frame = pd.DataFrame({"a": rng.integers(0, 4, 500), "b": rng.choice(["p", "q", None], 500)})
    frame = frame.assign(w=rng.uniform(0.1, 3, 500), y=1e6 + frame.a + rng.standard_t(2, 500))
    w = frame.w if weight else pd.Series(1.0, frame.index)

    def squares(keys):
        groups = frame.assign(wy=w * frame.y, w=w).groupby(keys, dropna=False)
        return (w * (frame.y - groups.wy.transform("sum") / groups.w.transform("sum")) ** 2).sum()

    engine.connection.from_df(frame).create("t")
    scored = sqlfs.score(engine.connection, "y", ["a", "b"], weight=weight, sql=True)
    expected = squares(["a", "b"]) / squares(np.zeros(500))
    assert (scored.task, scored.inconsistent_rows) == ("regression", None)
    assert scored.inconsistency_rate == pytest.approx(expected, rel=1e-6)
    assert engine.rows(scored.sql) == [(None, pytest.approx(expected, rel=1e-6), 500)]


def test_effects_are_the_targets_means_in_bins_that_hold_every_row(rng):
    frame = pd.DataFrame(
        {"size": rng.lognormal(4, 1, 3000), "kind": rng.choice(["a", "b", None], 3000)}
    )
    frame["y"] = np.log(frame["size"]) + (frame.kind == "a") + rng.normal(size=3000)
    effects = sqlfs.select(frame, "y").effects
    kinds = effects.query("name == 'kind'").set_index("bin").target_mean
    assert dict(kinds) == pytest.approx(dict(frame.groupby(frame.kind.fillna("missing")).y.mean()))
    sizes = effects.query("name == 'size'")
    cuts = [float(label.split()[-1]) for label in sizes.bin[:-1]]
    expected = frame.groupby(pd.cut(frame["size"], [0, *cuts, np.inf]), observed=True).y
    assert list(sizes.rows) == list(expected.size())
    assert list(sizes.target_mean) == pytest.approx(list(expected.mean()))


def test_values_of_many_magnitudes_are_cut_where_the_class_changes(rng):
    exponent = rng.uniform(-200, 0, 6000)
    frame = pd.DataFrame({"p": 10**exponent, "y": exponent < -120})
    assert sqlfs.score(frame, "y", "p").inconsistent_rows == 0
