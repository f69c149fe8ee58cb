"""Scores every term against a fit: the evidence for it, and the error that it would remove."""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.design import Moments
from sqlfs.model.fit import ROUNDING, Fit

VARIANCES = np.array([1024, 32, 1, 1 / 8, 1 / 64, 1 / 512, 1 / 4096])
"""Prior variances of a term's effect, in residual variances. Near twins need the largest."""


class Scores(NamedTuple):
    """By term, under the prior variance that suits it best."""

    fit: Fit
    evidence: Floats
    """The log Bayes factor in nats, less the term's multiplicity penalty."""
    gain: Floats
    """The squared error that it removes."""
    fall: Floats
    """By how much it lowers `Fit.loss`."""
    variance: Integers
    """The index of that prior variance."""
    penalties: Floats
    """By prior variance and function."""

    def with_terms(self, terms: Mask) -> Fit:
        """Functions that their penalty would shrink to under a twentieth are left out."""
        term_of = self.fit.moments.design.term_of
        new = terms[term_of].nonzero()[0]
        penalty = self.penalties[self.variance[term_of[new]], new].astype(float)
        matters = 20 * self.fit.remainder.squares[new] > penalty
        return self.fit.plus(new[matters], penalty[matters]) if matters.any() else self.fit


class Scorer:
    """Exact for a term of one function. Of several, it assumes that they stay orthogonal."""

    def __init__(self, moments: Moments, variances: Floats, handicaps: Floats | float = 0) -> None:
        """`handicaps` are further nats to take off each term's evidence."""
        design = self._design = moments.design
        self._unequal, self._rarity, self._added, self._most = design.variances.astype(np.float32)
        self._precisions = (1 / design.prior / variances[:, None]).astype(np.float32)
        self._least = (design.penalty + ROUNDING * moments.weight).astype(np.float32)
        self._optimism = moments.optimism.astype(np.float32)
        # Choosing among the variances costs about a nat.
        self._handicaps = design.multiplicity_penalties + handicaps + (len(variances) > 1)
        self._terms = np.arange(len(design.terms))
        self._is_clustered = self._added.any()
        self._set_penalties(1)

    def _set_penalties(self, clustering: Floats | float) -> None:
        self._inflation, self._bound = self._unequal * clustering, self._rarity * clustering / 3
        self._penalties = self._precisions * self._inflation + self._least

    def __call__(self, fit: Fit) -> Scores:
        rows, error, (_, products, squares) = fit.moments.weight, fit.error, fit.remainder
        if self._is_clustered:
            self._set_penalties(1 + np.minimum(self._added * (rows / error), self._most))
        penalties = self._penalties
        totals = penalties + np.maximum(squares, 0, dtype=np.float32)
        gains, trusted, log_det = parts = np.empty((3, *totals.shape), np.float32)
        np.divide(np.einsum("fd,fd->f", products, products).astype(np.float32), totals, gains)
        # A few rows can prove only so much, however large their residuals.
        bounded = gains * (self._bound * (rows / error))
        np.divide(gains, np.maximum(self._inflation, bounded), trusted)
        np.log(totals / penalties, log_det)
        gain, trusted, log_det = self._design.sum_by_term(parts)
        net = np.maximum(gain - self._optimism, 0)
        log_ratio = -np.log1p(np.maximum(net / -error, ROUNDING - 1))
        # If most of a learnt table's gain is chance, its held-out gain has twice the variance.
        evidence = rows * log_ratio * trusted / (2 * gain - net + 1e-30) - log_det
        best = evidence.argmax(0)
        at = best * len(best) + self._terms
        # How many independent dimensions the residuals of many classes have (Satterthwaite).
        scatter = fit.scatter
        dimensions = (scatter.trace() ** 2 + 1e-30) / (np.vdot(scatter, scatter) + 1e-30)
        evidence = evidence.take(at) * (dimensions / 2) - self._handicaps
        evidence[fit.terms] = -np.inf
        fall = log_ratio.take(at) - log_det.take(at) / rows
        return Scores(fit, evidence, net.take(at), fall, best, penalties)
