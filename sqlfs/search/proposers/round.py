"""What a proposer is given."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Integers
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.model.fit import Fit
from sqlfs.model.terms import Term
from sqlfs.progress import Progress
from sqlfs.search.history import History
from sqlfs.search.proposers.residuals import Residuals

POOL = 600
"""The most promising inputs, which alone are searched if there are many more. Work grows with
the square of it."""
MAX_NEW = 12
"""Terms of one kind that a round may add."""

KeyTerms = Callable[[str], Iterable[Term]]
"""Gives a key's terms in the units of a link."""


class Breeding(NamedTuple):
    """What a genetic search needs."""

    engine: DuckDBEngine
    rng: random.Random
    history: History
    progress: Progress


@dataclass(frozen=True)
class Round:
    number: int
    """In round 0 there is no model yet, so the residuals are the target."""
    fit: Fit | None
    residuals: Residuals
    pool: Integers
    """The inputs to search: those in the model, and then the most promising."""
    known: Sequence[Term]
    """The terms from earlier rounds."""
    proposed: Sequence[Term]
    """Those from this round so far."""
    breeding: Breeding | None
    keys: Mapping[int, KeyTerms] = field(default_factory=dict)
    """By input: those that are learnt from all rows, and not from the sample."""

    @property
    def joinable(self) -> Integers:
        """Those of the pool that may share a term with another."""
        rows = self.residuals.rows
        return (
            self.pool[:0]
            if rows.form.is_additive
            else self.pool[~np.isin(self.pool, [*rows.monotone])]
        )


Proposer = Callable[[Round], Iterable[Term | None]]
"""None stands for a term that was tried and did not tell."""
