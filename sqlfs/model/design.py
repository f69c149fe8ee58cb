"""The design matrix of all candidate terms, with a Gram matrix for each fold of rows."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import STRIP, Floats, Integers
from sqlfs.model.kinds.base import Target
from sqlfs.model.rows import Rows, Split
from sqlfs.model.terms import Term
from sqlfs.model.variance import Variance

MAX_FOUND = 600
"""Functions that may be added to the first ones. Work grows with the square of their number."""


# On fewer rows, a Gram matrix's entries are cheaper to compute when needed than to store.
_FEW_ROWS = 500


class Gram(NamedTuple):
    """The products of the functions with each other."""

    matrix: Floats
    is_root: bool
    """Whether the matrix is the weighted functions themselves, by function and row."""

    def part(self, some: Integers, others: Integers) -> Floats:
        lines = self.matrix[some]
        return (lines @ self.matrix[others].T if self.is_root else lines[:, others]).astype(float)

    def times(self, combinations: Floats, of: Integers) -> Floats:
        """The products of combinations of some functions with every function."""
        lines = combinations.T.astype(np.float32) @ self.matrix[of]
        return (lines @ self.matrix.T if self.is_root else lines).astype(float)

    def diagonal(self) -> Floats:
        return (np.square(self.matrix).sum(1) if self.is_root else self.matrix.diagonal()).astype(
            float
        )


class Moments(NamedTuple):
    """All that a fit needs of its training rows. Products are centred."""

    design: "Design"
    split: Split
    weight: float
    means: Floats
    gram: Gram
    cross: Floats
    """By function and dimension of the target."""
    scatter: Floats
    """By dimension and dimension."""
    optimism: Floats
    """By term: how much more error a learnt table removes on its own rows than on others."""


class Design:
    def __init__(self, rows: Rows, target: Target, terms: Sequence[Term]) -> None:
        self.rows, self.target, self._variance = rows, target, Variance(rows, target)
        self._first = 1 + len(target.values)
        room = self._first + sum(len(term.prior) for term in terms) + MAX_FOUND
        self._matrix = np.empty((room, len(rows)), np.float32)
        # A constant and the target come first, so that one product gives all sums.
        self._matrix[0], self._matrix[1 : self._first] = 1, target.values
        self._grams = np.zeros((len(rows.slices), 0, 0), np.float32)
        self._held_out: dict[int, Floats] = {}
        self._last: tuple[Integers, Floats] = np.zeros(0, np.intp), self._matrix[:0]
        self.terms: list[Term] = []
        self.levels: list[float] = []
        """By function: for rows in time, its mean in the later rows; otherwise 0."""
        self.variances = np.zeros((4, 0))
        """See `Variance.of`."""
        self.artefacts: Integers = np.zeros(0, np.intp)
        """Terms that only make up for the link in least squares. Final fits leave them out.
        They are set once the design is complete, and change no search."""
        self._add(terms)

    def extended(self, terms: Sequence[Term]) -> "Design":
        """With as many of the terms as there is room for.

        The two designs share their memory, so this one must not be extended a second time.
        """
        larger = copy(self)
        larger.terms, larger.levels = list(self.terms), list(self.levels)
        larger._held_out = dict(self._held_out)
        vars(larger).pop("_class_sums", None)
        larger._add(terms)
        return larger

    @property
    def functions(self) -> Floats:
        """By function and row."""
        return self._matrix[self._first : self._first + len(self.levels)]

    def held_out(self, functions: Integers) -> Floats:
        """By function and row: the values that were learnt without the rows' own folds."""
        # One fit is often asked for several times in a row, and copying it is slow.
        if not np.array_equal(functions, self._last[0]):
            values = self.functions[functions]
            for line, function in zip(values, functions.tolist(), strict=True):
                if function in self._held_out:
                    line[:] = self._held_out[function]
            self._last = functions, values
        return self._last[1]

    def sums_by_class(self, moments: Moments, at: Integers) -> Floats:
        """By class: the training rows' weight, and their sums of some functions, centred."""
        train = moments.split.train.astype(np.float32)
        total = np.tensordot(train, self._class_sums[:, :, np.r_[0, 1 + at]], 1)
        return np.column_stack([total[:, 0], total[:, 1:] - total[:, :1] * moments.means[at]])

    @cached_property
    def _class_sums(self) -> Floats:
        """By fold and class: the weight, and the weighted sum of each function."""
        rows, weights = self.rows, self.target.weights.astype(np.float32)
        # Within a fold, the rows are sorted by class.
        cells, starts = np.unique(rows.fold * rows.classes + rows.labels, return_index=True)
        sums = np.zeros((len(rows.slices) * rows.classes, 1 + len(self.levels)), np.float32)
        sums[cells, 0] = np.add.reduceat(weights, starts)
        sums[cells, 1:] = np.add.reduceat(self.functions * weights, starts, axis=1).T
        return sums.reshape(len(rows.slices), rows.classes, -1)

    def _add(self, terms: Sequence[Term]) -> None:
        start = len(self.levels)
        for term in terms:
            if self._first + len(self.levels) + len(term.prior) <= len(self._matrix):
                self._append(term)
        if len(self.rows) >= _FEW_ROWS:
            self._multiply()
        self.variances = np.c_[self.variances, self._variance.of(self.functions[start:])]
        self._index()

    def _append(self, term: Term) -> None:
        rows, weights, at = self.rows, self.target.weights, self._first + len(self.levels)
        values = self._matrix[at : at + len(term.prior)]
        term.write(rows, values)
        levels = [0.0] * len(values)
        if rows.by_time:
            levels = np.average(values, 1, weights * rows.is_later[rows.fold]).tolist()
            values[:] = rows.centred(values, weights)
        if term.learnt:
            held_out = term.learnt.held_out
            held_out = rows.centred(held_out, weights) if rows.by_time else held_out
            self._held_out.update(enumerate(held_out, len(self.levels)))
        self.levels += levels
        self.terms.append(term)

    def _multiply(self) -> None:
        old, size = self._grams.shape[1], self._first + len(self.levels)
        grams = np.empty((len(self._grams), size, size), np.float32)
        grams[:, :old, :old] = self._grams
        roots = np.sqrt(self.target.weights).astype(np.float32)
        for gram, part in zip(grams, self.rows.slices, strict=True):
            new = self._matrix[old:size, part] * roots[part]
            gram[old:, old:] = new @ new.T
            gram[old:, :old] = (new * roots[part]) @ self._matrix[:old, part].T
            gram[:old, old:] = gram[old:, :old].T
        self._grams = grams

    def _index(self) -> None:
        """Lays out the terms' properties as arrays, for scoring all at once."""
        sizes = [len(term.prior) for term in self.terms]
        self.starts: Integers = np.cumsum([0, *sizes[:-1]])
        self.term_of: Integers = np.repeat(np.arange(len(sizes)), sizes)
        self._singles = next((at for at, size in enumerate(sizes) if size > 1), len(sizes))
        self.prior = np.concatenate([term.prior for term in self.terms])
        self.multiplicity_penalties = np.array([term.multiplicity_penalty for term in self.terms])
        self.is_screened = np.array(
            [bool(term.axes or term.ramp or term.inputs[1:]) for term in self.terms]
        )
        self.penalty = np.zeros(len(self.prior))
        self._optimism = np.zeros((len(self.rows.slices), len(sizes)))
        self._inputs = np.full((len(sizes), max(len(term.inputs) for term in self.terms)), -1)
        for at, term in enumerate(self.terms):
            self._inputs[at, : len(term.inputs)] = term.inputs
            if term.learnt:
                self.penalty[self.term_of == at] = term.learnt.penalty
                self._optimism[:, at] = term.learnt.optimism

    def sum_by_term(self, values: Floats) -> Floats:
        """Along the last axis, which is by function."""
        # The first terms have one function each, and reduceat is slow on such short runs.
        singles = self._singles
        rest = np.add.reduceat(values, self.starts[singles:], axis=-1)
        return np.concatenate([values[..., :singles], rest], axis=-1)

    def units(self, unit_of: Integers) -> Integers:
        """By slot and term: the different units that its inputs belong to, filled up with -1."""
        units = np.sort(np.r_[unit_of, -1][self._inputs], axis=1)
        units[:, 1:][units[:, 1:] == units[:, :-1]] = -1
        return np.ascontiguousarray(units.T)

    def inputs_of(self, functions: Integers) -> list[int]:
        """The inputs that these functions read, in their order."""
        terms = dict.fromkeys(self.term_of[functions].tolist())
        return list(dict.fromkeys(index for at in terms for index in self.terms[at].inputs))

    def moments(self, split: Split) -> Moments:
        first, is_root = self._first, len(self.rows) < _FEW_ROWS
        if is_root:
            own = split.train[self.rows.fold]
            weights = self.target.weights[own].astype(np.float32)
            total = self._matrix[: first + len(self.levels)].compress(own, axis=1)
            weight, means = weights.sum(), total @ weights / weights.sum()
            total = (total - means[:, None]) * np.sqrt(weights)
            gram, cross = total[first:], total[1:] @ total[1:first].T
        else:
            total = np.tensordot(split.train.astype(np.float32), self._grams, 1)
            weight, means = total[0, 0], total[0] / total[0, 0]
            for at in range(0, len(total), STRIP):
                total[at : at + STRIP] -= means[at : at + STRIP, None] * (weight * means)
            gram, cross = total[first:, first:], total[1:, 1:first]
        scatter, cross = np.split(cross.astype(float), [first - 1])
        optimism, means = np.maximum(split.train @ self._optimism, 0), means[first:].astype(float)
        return Moments(
            self, split, float(weight), means, Gram(gram, is_root), cross, scatter, optimism
        )
