"""The design matrix of all candidate terms, with a Gram matrix for each block of rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.rows import Rows, Split
from sqlfs.model.target import Target
from sqlfs.model.terms import Term
from sqlfs.model.variance import Variance

MAX_FOUND = 600
"""Functions that may be added to the first ones. Work grows with the square of their number."""


class Moments(NamedTuple):
    """All that a fit needs of its training rows. Products are centred."""

    design: "Design"
    split: Split
    weight: float
    means: Floats
    gram: Floats
    """By function and function."""
    cross: Floats
    """By function and dimension of the target."""
    scatter: Floats
    """By dimension and dimension."""
    optimism: Floats
    """By term."""


class Design:
    def __init__(self, rows: Rows, target: Target, terms: Sequence[Term]) -> None:
        self.rows, self.target, self.terms = rows, target, list[Term]()
        self._variance = Variance(rows, target)
        self._first = 1 + len(target.values)
        room = self._first + sum(len(term.prior) for term in terms) + MAX_FOUND
        # A constant and the target come first, so that one product gives all sums.
        self._matrix = np.empty((room, len(rows)), np.float32)
        self._matrix[0], self._matrix[1 : self._first] = 1, target.values
        self._grams = np.zeros((len(rows.slices), 0, 0), np.float32)
        self.held_out: list[Floats] = []
        """By function and row: what a prediction for held-out rows reads."""
        self.levels, self.unequal = np.zeros(0), np.zeros(0)
        self.clustered = np.zeros((2, 0))
        self.extend(terms)

    @property
    def functions(self) -> Floats:
        """By function and row."""
        return self._matrix[self._first : self._first + len(self.held_out)]

    def extend(self, terms: Sequence[Term]) -> None:
        """With as many of the terms as there is room for."""
        rows, weights, start = self.rows, self.target.weights, len(self.held_out)
        later = np.where(rows.is_later[rows.block], weights, 0) / weights[
            rows.is_later[rows.block]
        ].sum().clip(1e-300)
        levels = [self.levels]
        for term in terms:
            at, values = self._first + len(self.held_out), term.values(rows)
            if at + len(values) > len(self._matrix):
                continue
            held_out = term.learnt.held_out if term.learnt else None
            levels.append(values @ later if rows.by_time else np.zeros(len(values)))
            if rows.by_time:
                values = rows.centred(values, weights)
                held_out = None if held_out is None else rows.centred(held_out, weights)
            self._matrix[at : at + len(values)] = values
            self.held_out += list(
                self._matrix[at : at + len(values)] if held_out is None else held_out
            )
            self.terms.append(term)
        self.levels = np.concatenate(levels)
        self._multiply()
        unequal, clustered = self._variance.of(self.functions[start:])
        self.unequal = np.r_[self.unequal, unequal]
        self.clustered = np.c_[self.clustered, clustered]
        self._index()

    def _multiply(self) -> None:
        old, size = self._grams.shape[1], self._first + len(self.held_out)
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
        self.prior = np.concatenate([term.prior for term in self.terms])
        self.fees = np.array([term.fee for term in self.terms])
        self.is_learnt = np.array([term.learnt is not None for term in self.terms])
        self.penalty = np.zeros(len(self.prior))
        self._optimism = np.zeros((len(self.rows.slices), len(sizes)))
        self._inputs = np.full((len(sizes), max(len(term.inputs) for term in self.terms)), -1)
        for at, term in enumerate(self.terms):
            self._inputs[at, : len(term.inputs)] = term.inputs
            if term.learnt:
                self.penalty[self.term_of == at] = term.learnt.penalty
                self._optimism[:, at] = term.learnt.optimism

    def items(self, item_of: Integers, none: int) -> Integers:
        """By term: the different items that its inputs belong to, filled up with `none`."""
        items = np.sort(np.r_[item_of, none][self._inputs], axis=1)
        items[:, 1:][items[:, 1:] == items[:, :-1]] = none
        return items

    def moments(self, split: Split) -> Moments:
        total = np.tensordot(split.train.astype(np.float32), self._grams, 1)
        weight, first = float(total[0, 0]), self._first
        means = total[0] / weight
        total -= np.outer(means, weight * means)
        cross = total[1:, 1:first].astype(float)
        return Moments(
            self,
            split,
            weight,
            means[first:].astype(float),
            total[first:, first:],
            cross[first - 1 :],
            cross[: first - 1],
            np.maximum(split.train @ self._optimism, 0),
        )
