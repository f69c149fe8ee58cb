"""Ridge regression on a Gram matrix, with functions added and removed by exact block updates."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.design import Moments

ROUNDING = 1e-5
"""A bound on a float32 Gram matrix's rounding error, as a share of the rows' weight."""


class Remainder(NamedTuple):
    """What is needed to add functions to a fit or remove them, without solving it anew."""

    inverse: Floats
    """Of the penalised Gram matrix of its functions."""
    products: Floats
    """By function and dimension: every function's product with the residuals."""
    squares: Floats
    """By function: the sum of squares of it that the fit's functions do not explain."""


@dataclass
class Fit:
    moments: Moments
    at: Integers
    """The functions in it."""
    penalty: Floats
    beta: Floats
    """By function and dimension of the target."""
    scatter: Floats
    """The residuals' sums of squares and products, the ridge penalties included."""
    log_det: float = 0
    origin: "Remainder | _Step | None" = None
    """Its remainder or, until that is needed, the step to it. With None it can only predict."""
    bounds: Floats | None = None
    """By bound and function: sums of the coefficients that must not be negative."""

    @classmethod
    def empty(cls, moments: Moments) -> "Fit":
        remainder = Remainder(np.zeros((0, 0)), moments.cross, moments.gram.diagonal())
        none = np.zeros(0, np.intp)
        return cls(moments, none, np.zeros(0), moments.cross[:0], moments.scatter, 0, remainder)

    @classmethod
    def solved(cls, moments: Moments, at: Integers, penalty: Floats) -> "Fit":
        matrix = moments.gram.part(at, at) + np.diag(penalty)
        beta = np.linalg.solve(matrix, moments.cross[at])
        return cls(moments, at, penalty, beta, moments.scatter - moments.cross[at].T @ beta)

    @cached_property
    def terms(self) -> Mask:
        design = self.moments.design
        return np.bincount(design.term_of[self.at], minlength=len(self.moments.optimism)) > 0

    @cached_property
    def error(self) -> float:
        """The penalised sum of squares, plus what learnt tables gain only on their own rows."""
        error = self.scatter.trace() + self.moments.optimism @ self.terms
        return float(max(error, ROUNDING * self.moments.weight))

    @cached_property
    def loss(self) -> float:
        """Twice the negative log marginal likelihood, per row and dimension of the target."""
        return math.log(self.error) + self.log_det / self.moments.weight

    @property
    def remainder(self) -> Remainder:
        if isinstance(self.origin, _Step):
            self.origin = self.origin.applied(self.moments)
        assert self.origin is not None
        return self.origin

    def plus(self, new: Integers, penalty: Floats) -> "Fit":
        at = np.concatenate([self.at, new])
        products = self.moments.gram.part(new, at)
        cross, own = products[:, : len(self.at)].T, products[:, len(self.at) :]
        explained = self.remainder.inverse @ cross
        root, log_det = _inverse_root(own + np.diag(penalty) - cross.T @ explained, penalty.min())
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
            self.log_det + log_det - np.log(penalty).sum(),
            _Step(self.remainder, at, basis, coordinates, None),
        )

    def minus(self, terms: Mask) -> "Fit":
        gone = terms[self.moments.design.term_of[self.at]]
        if not gone.any():
            return self
        columns, kept = self.remainder.inverse[gone].T, ~gone
        root, log_det = _inverse_root(own := columns[gone], 1e-12 * own.max())
        basis, coordinates = columns @ root, root.T @ self.beta[gone]
        return Fit(
            self.moments,
            self.at[kept],
            self.penalty[kept],
            (self.beta - basis @ coordinates)[kept],
            self.scatter + coordinates.T @ coordinates,
            self.log_det + log_det + np.log(self.penalty[gone]).sum(),
            _Step(self.remainder, self.at, basis, coordinates, kept),
        )

    def rises(self) -> Floats:
        """By term: about how much the loss would rise without it."""
        moments, diagonal = self.moments, self.remainder.inverse.diagonal()
        rises = np.square(self.beta).sum(1) / diagonal / self.error
        rises += np.log(abs(diagonal) * self.penalty) / moments.weight
        by_term = np.bincount(moments.design.term_of[self.at], rises, len(self.terms))
        return by_term - moments.optimism * self.terms / self.error

    def fitted(self, terms: Mask | None = None) -> Floats:
        """By dimension and row of the whole sample; only some terms' part, if they are given."""
        design = self.moments.design
        beta = np.zeros((len(self.moments.means), self.beta.shape[1]), np.float32)
        beta[self.at] = self.beta * (1 if terms is None else terms[design.term_of[self.at], None])
        return np.asarray(beta.T @ design.functions - (self.moments.means @ beta)[:, None])


class _Step(NamedTuple):
    before: Remainder
    at: Integers
    basis: Floats
    """By function of `at`: orthonormal combinations that came or went."""
    coordinates: Floats
    """The target's, along them."""
    kept: Mask | None
    """If functions were removed, which of `at` stay."""

    def applied(self, moments: Moments) -> Remainder:
        (inverse, products, squares), at, basis, coordinates, kept = self
        along = moments.gram.times(basis, at)
        moved, taken = np.dot(along.T, coordinates), np.einsum("cf,cf->f", along, along)
        if kept is not None:
            inverse = inverse[kept].compress(kept, 1) - _outer(basis[kept])
            return Remainder(inverse, products + moved, squares + taken)
        larger = _outer(basis)
        larger[: len(inverse), : len(inverse)] += inverse
        return Remainder(larger, products - moved, squares - taken)


def _outer(matrix: Floats) -> Floats:
    # NumPy's routes for a single column, and for a matrix times its own transpose, are slower.
    return np.asarray(np.dot(matrix, matrix.T.copy()))


def _inverse_root(matrix: Floats, least: float) -> tuple[Floats, float]:
    """A root of the inverse, and the log determinant, with no eigenvalue rounded below `least`."""
    values, vectors = (matrix[0], np.ones((1, 1))) if len(matrix) == 1 else np.linalg.eigh(matrix)
    values = np.maximum(values, least)
    return vectors / np.sqrt(values), np.log(values).sum()
