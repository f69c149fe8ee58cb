"""All that was measured of a selection, as plain values. Findings only put them into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Measured
from sqlfs.model.rows import Rows
from sqlfs.search.forward.cut import Cut
from sqlfs.search.plan import Plan


@dataclass(frozen=True)
class Member:
    """A selected unit."""

    lost: float
    """The D2 that goes with it."""
    substitutes: Sequence[int]
    """Dropped units that hold the same information, the best first."""
    inputs: Sequence[int]
    """Those that the model reads."""
    is_by_key: bool
    """Whether most of what it gives comes from a table over each of its many values."""
    partners: Sequence[int]
    """The units that share a term with it."""
    is_bred: bool
    """Whether only the genetic search brought it in."""
    missing_with: Sequence[int] | None
    """If it tells only by being missing: the other units that are missing in the same rows."""


@dataclass(frozen=True)
class Alone:
    d2s: Mapping[int, float]
    """Of the strongest units, and of those that show nothing."""
    telling: Sequence[int]
    """Those of them that are beyond chance."""


@dataclass(frozen=True)
class Beyond:
    """What was done on the rows that the first sample lacks."""

    has_keys: bool
    """Whether keys were learnt from them."""
    quiet: frozenset[int] | None
    """The units that add no more than chance would on all rows; None if those were not checked."""
    missed: frozenset[int]
    """Those that matter on all rows, and that no sample was large enough to show."""


@dataclass(frozen=True)
class Answer:
    plan: Plan
    rows: Rows
    first_rows: Rows
    """Of the first sample, which has every input. A second one has more rows of some."""
    beyond: Beyond
    order: Sequence[int]
    """Every unit, the selected first."""
    members: Mapping[int, Member]
    """In that order."""
    fit: Fit
    measured: Measured
    d2_all: float
    subsets: Mapping[frozenset[int], Measured]
    """The best found of each size or, with costs, of each cost. The selection is among them."""
    gains: Mapping[int, float]
    """What each of the first units in the order adds to those before it."""
    further: Sequence[float]
    """By unit: its evidence beside those first ones."""
    evidence: Sequence[float]
    """By unit: its highest."""
    critical: float
    """The evidence that is beyond chance."""
    alone: Alone
    frequencies: Mapping[int, float] | None
    cut: Cut
    """What the default method would select."""
    decisive: frozenset[int]
    unbought: frozenset[int]
    dead: frozenset[int]
    """Units that add nothing in the later rows."""
    unfilled: frozenset[int]
    """Units that have no values there."""
    is_limited: bool
    """Whether a subset beyond the plan's limit would do better, by more than may be given up."""
    found_by_judge: frozenset[int] | None = None
    """If a judge made the cut: the units that came forward for it."""
