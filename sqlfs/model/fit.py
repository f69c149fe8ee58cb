"""Ridge regression on a Gram matrix, with functions added and removed by exact block updates."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.design import Moments

VARIANCES = np.array([1024, 32, 1, 1 / 8, 1 / 64, 1 / 512, 1 / 4096])
"""Prior variances of a term's effect, in residual variances: from near twins' to faint ones."""
# Of the rows' weight: what the rounding of a Gram matrix in float32 stays below.
_ROUNDING = 1e-5


class Scores(NamedTuple):
    """What each term would add to a fit, under the prior variance that suits it best."""

    evidence: Floats
    """The log Bayes factor in nats, less the term's fee."""
    gain: Floats
    """The squared error that it removes."""
    worth: Floats
    """By how much it lowers `Fit.loss`."""
    penalty: Floats
    """By function; infinite for one that would be shrunk to next to nothing."""


@dataclass(frozen=True)
class Fit:
    moments: Moments
    at: Integers
    """The functions in it."""
    penalty: Floats
    beta: Floats
    """By function and dimension of the target."""
    scatter: Floats
    """Of the residuals, with the penalties."""
    log_det: float = 0
    step: "_Step | None" = None
    """How it came from another fit. Most fits are only tried, so the rest is updated on demand."""

    @classmethod
    def empty(cls, moments: Moments) -> "Fit":
        none = np.zeros(0, np.intp)
        return cls(moments, none, np.zeros(0), moments.cross[:0], moments.scatter)

    @classmethod
    def solved(cls, moments: Moments, at: Integers, penalty: Floats) -> "Fit":
        """Only for prediction: it cannot be updated."""
        matrix = moments.gram.part(at, at) + np.diag(penalty)
        beta = np.linalg.solve(matrix, moments.cross[at])
        return cls(moments, at, penalty, beta, moments.scatter - moments.cross[at].T @ beta)

    @cached_property
    def terms(self) -> Mask:
        design = self.moments.design
        return np.bincount(design.term_of[self.at], minlength=len(self.moments.optimism)) > 0

    @cached_property
    def error(self) -> float:
        """The penalised sum of squares, with what learnt tables gain only on their own rows."""
        error = self.scatter.trace() + self.moments.optimism @ self.terms
        return float(max(error, _ROUNDING * self.moments.weight))

    @cached_property
    def loss(self) -> float:
        """The negative log marginal likelihood, doubled, for a row and a dimension."""
        return math.log(self.error) + self.log_det / self.moments.weight

    @cached_property
    def inverse(self) -> Floats:
        """Of the penalised Gram matrix of its functions."""
        if self.step is None:
            return np.zeros((0, 0))
        before, _, basis, _, kept = self.step
        if kept is not None:
            return np.asarray(before.inverse[np.ix_(kept, kept)] - basis[kept] @ basis[kept].T)
        inverse = basis @ basis.T
        inverse[: len(before.at), : len(before.at)] += before.inverse
        return inverse

    @cached_property
    def left(self) -> tuple[Floats, Floats]:
        """Every function's product with the residuals, and the square of its own residual."""
        if self.step is None:
            return self.moments.cross, self.moments.gram.diagonal()
        before, at, basis, coordinates, kept = self.step
        (gradient, curvature), sign = before.left, 1 if kept is None else -1
        products = self.moments.gram.times(basis, at)
        return (
            gradient - sign * (products.T @ coordinates),
            curvature - sign * np.square(products).sum(0),
        )

    def plus(self, new: Integers, penalty: Floats) -> "Fit":
        at = np.concatenate([self.at, new])
        products = self.moments.gram.part(new, at)
        cross, own = products[:, : len(self.at)].T, products[:, len(self.at) :]
        explained = self.inverse @ cross
        values, vectors = np.linalg.eigh(own + np.diag(penalty) - cross.T @ explained)
        values = np.maximum(values, penalty.min())
        root = vectors / np.sqrt(values)
        basis = np.concatenate([-explained @ root, root])
        coordinates = basis.T @ self.moments.cross[at]
        beta = basis @ coordinates
        beta[: len(self.at)] += self.beta
        return Fit(
            self.moments,
            at,
            np.concatenate([self.penalty, penalty]),
            beta,
            self.scatter - coordinates.T @ coordinates,
            self.log_det + np.log(values / penalty).sum(),
            _Step(self, at, basis, coordinates, None),
        )

    def minus(self, terms: Mask) -> "Fit":
        gone = terms[self.moments.design.term_of[self.at]]
        if not gone.any():
            return self
        columns = self.inverse[:, gone]
        values, vectors = np.linalg.eigh(columns[gone])
        values = np.maximum(values, 1e-12 * values[-1])
        root = vectors / np.sqrt(values)
        basis, coordinates = columns @ root, root.T @ self.beta[gone]
        return Fit(
            self.moments,
            self.at[~gone],
            self.penalty[~gone],
            (self.beta - basis @ coordinates)[~gone],
            self.scatter + coordinates.T @ coordinates,
            self.log_det + np.log(values * self.penalty[gone]).sum(),
            _Step(self, self.at, basis, coordinates, ~gone),
        )

    def scores(self, variances: Floats) -> Scores:
        """Exact for a term of one function. Others' functions are taken to stay orthogonal."""
        design, rows, error = self.moments.design, self.moments.weight, self.error
        gradient, curvature = self.left
        unequal, rarity, added, most = design.variances
        clustering = 1 + np.minimum(added * rows / error, most)
        inflation = unequal * clustering
        penalty = inflation / design.prior / variances[:, None] + (
            design.penalty + _ROUNDING * rows
        )
        total = np.maximum(curvature, 0) + penalty
        gains = np.square(gradient).sum(1) / total
        # A few rows can prove only so much, however large their residuals.
        inflation = np.maximum(inflation, gains * (rarity * clustering * rows / error / 3))
        gain, trusted, log_det = np.add.reduceat(
            [gains, gains / inflation, np.log(total / penalty)], design.starts, axis=2
        )
        net = np.maximum(gain - self.moments.optimism, 0)
        fall = -np.log1p(-np.minimum(net / error, 1 - _ROUNDING))
        # Where most of a learnt table's gain is chance, the rest varies twice as much.
        trust = trusted / (2 * gain - net + 1e-300)
        # Satterthwaite's number of dimensions that the residuals fill.
        dimensions = (self.scatter.trace() ** 2 + 1e-300) / (np.square(self.scatter).sum() + 1e-300)
        evidence = dimensions / 2 * (rows * fall * trust - log_det)
        best = evidence.argmax(0), np.arange(len(design.terms))
        own = best[0][design.term_of], np.arange(len(design.prior))
        # Choosing among the variances costs about a nat.
        fees = design.fees + (len(variances) > 1)
        return Scores(
            np.where(self.terms, -np.inf, evidence[best] - fees),
            net[best],
            fall[best] - log_det[best] / rows,
            np.where(total[own] > 1.05 * penalty[own], penalty[own], np.inf),
        )

    def rises(self) -> Floats:
        """By term: about how much of its own size the error rises without it, less what it cost."""
        moments, diagonal = self.moments, self.inverse.diagonal()
        rises = np.square(self.beta).sum(1) / diagonal / self.error
        rises += np.log(abs(diagonal) * self.penalty) / moments.weight
        by_term = np.bincount(moments.design.term_of[self.at], rises, len(self.terms))
        return by_term - moments.optimism * self.terms / self.error

    def with_terms(self, terms: Mask, scores: Scores) -> "Fit":
        new = np.flatnonzero(terms[self.moments.design.term_of] & (scores.penalty < np.inf))
        return self.plus(new, scores.penalty[new]) if len(new) else self

    def fitted(self, terms: Mask | None = None) -> Floats:
        """By dimension and row of the whole sample; only some terms' part, if they are given."""
        design = self.moments.design
        beta = np.zeros((len(self.moments.means), self.beta.shape[1]), np.float32)
        beta[self.at] = self.beta * (1 if terms is None else terms[design.term_of[self.at], None])
        return np.asarray(beta.T @ design.functions - (self.moments.means @ beta)[:, None])


class _Step(NamedTuple):
    before: Fit
    at: Integers
    basis: Floats
    """By function of `at`: orthonormal combinations that came or went."""
    coordinates: Floats
    """The target's, along them."""
    kept: Mask | None
    """Of `at`, if functions went."""
