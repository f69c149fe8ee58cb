"""The results of `select` and `rank`."""

from dataclasses import dataclass

from sqlfs.results.features import FeatureResult
from sqlfs.results.frames import frame_of


@dataclass(frozen=True)
class Generation:
    generation: int
    stage: str
    """Which search it belongs to. Fitness is a cost, comparable only within a stage."""
    best_fitness: float
    mean_fitness: float
    size: int
    """Of the generation's best subset."""
    evaluations: int
    """Subsets scored up to and including this generation."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(FeatureResult):
    command = "select"

    inconsistent_rows: int | None
    """None for a numeric target."""
    inconsistency_rate: float | None
    """For a number, the share of the sum of squares that is left within groups. None, like
    `baseline_rate`, for counts and survival."""
    baseline_rate: float | None
    """The rate on the columns that forward selection chose; without that step, on all."""
    proven_minimal: bool
    lower_bound: int | None
    """No subset with fewer columns meets the terms of `proof`."""
    proof: str | None
    """What was proven, among which columns and bins."""
    generations: tuple[Generation, ...]
    cost: float | None = None
    promise: str | None = None
    """With a judge: what it has shown of the selection against all columns, in words."""
    promise_kept: bool | None = None
    judge_metric: str | None = None
    """`d2`, `auc`, `accuracy` or `mae`. Of several promises, the one with the least room."""
    judge_selected: float | None = None
    judge_all: float | None = None
    """The judge's held-out figure with the selection, and with all columns."""
    judge_loss_high: float | None = None
    """With 95% confidence, the selection loses no more of it than this."""

    history = frame_of(
        "generations", Generation, "A row for each generation of the genetic search."
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(FeatureResult):
    """Its columns come best first, and the skipped ones last."""

    command = "rank"
