"""Turns a key's sums over all rows into terms: cross-fitted target encoding, with shrinkage."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.measures.all_rows.keys import KeySums, Sums, sum_keys
from sqlfs.measures.all_rows.scored import Scored
from sqlfs.model.binning import FINE
from sqlfs.model.fit import Fit
from sqlfs.model.rows import Rows
from sqlfs.model.terms import KeyTable, KeyValues, Term
from sqlfs.preparation.dataset import Dataset
from sqlfs.results.model import IDENTITY, LOGIT
from sqlfs.search.proposers.residuals import BINNED
from sqlfs.search.proposers.round import KeyTerms

# With so many rows for each value, the sample's own table is off by 0.2% of the variance.
_ENOUGH_ROWS = 500
# A value is shrunk by adding so many average rows. The sample's rows pick the number.
_SHRINKAGES = 4.0 ** np.arange(-1, 8)


def fine_keys(dataset: Dataset, rows: Rows) -> list[int]:
    """The inputs whose values repeat in the table, but are too many for the sample; text first."""
    least, keys = max(2 * FINE, len(rows) / _ENOUGH_ROWS), []
    for index, each in enumerate(rows.sample.inputs if rows.sample.can_be_extended else ()):
        values = dataset.usable[each.feature].distinct
        is_key = index in rows.categories or each.is_integer
        if is_key and least < values <= dataset.rows.count / 2:
            keys.append(index)
    return sorted(keys, key=lambda index: index not in rows.categories)[:BINNED]


def learn_keys(dataset: Dataset, fit: Fit, keys: list[int]) -> dict[int, KeyTerms]:
    """Those that tell beyond a fit without them. Any other at best repeats cheaper columns."""
    scored = Scored(dataset, fit)
    by_chance = math.log(2 * len(scored.rows.values) * len(_SHRINKAGES))
    learnt: dict[int, KeyTerms] = {}
    for index, sums in sum_keys(scored, keys):
        shrinkage, evidence = _best_shrinkage(sums, is_beyond_fit=True)
        if evidence > by_chance:
            # By its means alone, a key can also stand in for the columns that it fixes.
            shrinkages = {False: _best_shrinkage(sums, is_beyond_fit=False)[0]}
            shrinkages |= {True: shrinkage} if len(fit.at) and not scored.has_codes else {}
            learnt[index] = partial(_terms, index, sums, shrinkages)
    return learnt


def _best_shrinkage(key: KeySums, *, is_beyond_fit: bool) -> tuple[float, float]:
    """And in nats, the evidence that the sample's rows follow the means so shrunk."""
    scored, sums, rows = key.scored, key.cross_fitted, key.scored.rows
    pairs = zip(scored.observed, scored.expected if is_beyond_fit else scored.null, strict=True)
    left = np.array([one.values - other.values for one, other in pairs]) * rows.natural_weights
    excess = sums.observed - (sums.expected if is_beyond_fit else sums.null)
    scale = abs(left).max(1, keepdims=True) + 1e-300
    products = (excess / scale * (left / scale)).sum(0)
    squares = np.square(excess / scale).sum(0) * rows.natural_weights * scored.size.values
    dampings = 1 / (sums.size / scored.mean_size + _SHRINKAGES[:, None])
    best = np.argmax(dampings @ products / np.sqrt(np.square(dampings) @ squares + 1e-300))
    pulls = dampings[best] * products
    variance = pulls @ pulls
    for clusters in (rows.groups, rows.fold if rows.by_time else None):
        if clusters is not None:
            variance = max(variance, np.var(own := sum_by(clusters, pulls)) * len(own))
    # Two rows that were both drawn agree twice, each with the other's mean.
    variance *= 1 + rows.sample.chances.max()
    return _SHRINKAGES[best], max(pulls.sum(), 0) ** 2 / (2 * variance + 1e-300)


def _terms(index: int, key: KeySums, shrinkages: dict[bool, float], link: str) -> Iterator[Term]:
    rows = key.scored.rows
    for is_beyond_fit, shrinkage in shrinkages.items():
        effects = partial(_effects, key.scored, link, shrinkage, is_beyond_fit)
        values = effects(key.cross_fitted)
        scale = abs(values).max() or 1
        # The search takes a term's functions to be orthogonal, and of variance 1.
        covariance = np.cov(values / scale, aweights=rows.weights, ddof=0)
        variances, directions = np.linalg.eigh(np.atleast_2d(covariance))
        if (kept := variances > 1e-4 * variances.max()).any():
            basis = (directions[:, kept] / np.sqrt(variances[kept])).T / scale
            table = KeyTable(
                (basis @ values).astype(np.float32), partial(_whole, key, effects, basis)
            )
            prior = variances[kept] / variances[kept].sum()
            yield Term((index,), np.zeros((len(prior), 1)), prior, key=table)


def _whole(key: KeySums, effects: partial[Floats], basis: Floats) -> tuple[KeyValues, Floats]:
    values, sums = key.whole
    return values, basis @ effects(sums)


def _effects(
    scored: Scored, link: str, shrinkage: float, is_beyond_fit: bool, sums: Sums
) -> Floats:
    """By amount, in the link's units: how far the observed lies from the expected."""
    observed, expected = sums.observed, sums.expected if is_beyond_fit else sums.null
    added = shrinkage * scored.mean_size
    if link == IDENTITY or scored.has_codes:
        return np.asarray((observed - expected) / (sums.size + added))
    weights = scored.rows.natural_weights / len(scored.rows)
    usual = np.array([[each.values @ weights] for each in scored.observed]) * shrinkage
    if link == LOGIT:
        # The first class has what the others leave.
        observed, expected, usual = (
            np.vstack([size - each.sum(0), each])
            for size, each in ((sums.size, observed), (sums.size, expected), (added, usual))
        )
    usual = usual.clip(1e-9 * usual.max())
    logs = np.log((observed.clip(0) + usual) / (expected.clip(0) + usual))
    return np.asarray(logs[1:] - logs[0] if link == LOGIT else logs)
