"""What `select` and `rank` say of each column and each size."""

from dataclasses import dataclass, field
from typing import Any

from sqlfs.results.base import Result, as_row
from sqlfs.results.frames import frame_of
from sqlfs.results.model import Model

SELECTED, DROPPED, SKIPPED = "selected", "dropped", "skipped"
GROUPS_THE_ROWS = "groups the rows"


@dataclass(frozen=True)
class Feature:
    name: str
    kind: str
    """`numeric`, `nominal`, or the SQL type of a column that cannot be used."""
    status: str
    """`selected`, `dropped` or `skipped`."""
    reason: str
    cut_points: list[float] | None = None
    """The upper ends of its bins, if it was binned. Times are seconds since 1970."""
    rows_lost: int | None = None
    """How many more rows are inconsistent without this selected column."""
    merit: float | None = None
    score: float | None = None
    standard_error: float | None = None
    chance_score: float | None = None
    """The score that the column must exceed to be beyond chance."""
    rank: int | None = None
    """Its order of entry, or its place by merit, from 1."""
    gain: float | None = None
    """The D2 that it added on entry."""
    gain_alone: float | None = None
    substitutes: list[str] = field(default_factory=list)
    """Dropped columns with the same information, which win back four fifths of `d2_lost`."""
    drift: float | None = None
    """Its population stability index between the earlier and the later rows."""
    parts: list[str] = field(default_factory=list)
    """Which of a date's `hour`, `weekday` and `month` were selected."""
    frequency: float | None = None
    """The share of the resampled searches that selected it."""
    d2_lost: float | None = None
    """How much held-out D2 goes if this selected column is dropped and the others are refitted."""
    found_with: list[str] = field(default_factory=list)
    """The columns that this selected one is predictive with, as the genetic search found."""


@dataclass(frozen=True)
class SubsetScore:
    """Each figure is None where it was not measured."""

    size: int
    columns: list[str]
    inconsistent_rows: int | None
    inconsistency_rate: float | None
    d2: float | None = None
    d2_low: float | None = None
    d2_high: float | None = None
    cost: float | None = None


@dataclass(frozen=True)
class Effect:
    """The target in one bin of a selected column."""

    name: str
    position: int
    """The bin's, within its column, from 1."""
    bin: str
    rows: int
    """All rows of the bin."""
    class_: str | None
    """None unless the target has classes."""
    target_mean: float
    """The class's share of the bin, the mean, a count's rate, or events over those expected."""
    low: float | None = None
    high: float | None = None
    """The least and the greatest value in a numeric bin. Times are seconds since 1970."""
    exposure: float | None = None
    """Of counts, the bin's exposure; of survival, its expected events. Weights average 1."""


@dataclass(frozen=True)
class Reference:
    """What `check` and `apply` must know of a selected column besides its effects."""

    name: str
    labels: list[str]
    """Those of the sample, unless the model lists them."""
    seen_rows: int
    """The rows that the known labels come from."""
    cluster_rows: float
    """How many rows are one piece of evidence, as a group or as copies."""
    decimal_mark: str = "."
    unit: str | None = None
    """Those of numbers that were text. The unit may be a currency or %."""


@dataclass(frozen=True, kw_only=True, repr=False)
class FeatureResult(Result):
    """A result that selects columns."""

    columns: tuple[Feature, ...]
    """Every column but the target."""
    d2: float | None = None
    """The share of the loss that the selection removes on held-out rows."""
    d2_low: float | None = None
    d2_high: float | None = None
    """A 95% interval for `d2`."""
    d2_all: float | None = None
    """The best held-out D2 with any number of columns, a ridge on all of them included."""
    concordance: float | None = None
    """Of survival: Harrell's, on held-out rows."""
    drifts_along: str | None = None
    """A date along which the target drifts, so that `d2` need not hold for later rows."""
    sampled_rows: int | None = None
    """The rows of the search's sample. Under merit, those that looked for neighbours."""
    key_rows: int | None = None
    """The rows that keys were learnt from in SQL, if any were."""
    checked_rows: int | None = None
    """The rows on which SQL tested the dropped columns, if the sample was not all of them."""
    second_sample_rows: int | None = None
    """The rows that the search ran on again, of fewer columns, if that test asked for it."""
    model: Model | None = None
    """What predicts the target from the selected columns."""
    sql_types: dict[str, str] = field(default_factory=dict)
    """Each column's type when the run read it, by which `apply` reads other rows alike."""
    best_subsets: tuple[SubsetScore, ...] = ()
    bin_effects: tuple[Effect, ...] = ()
    references: tuple[Reference, ...] = ()

    features = frame_of("columns", Feature, "`columns` as a DataFrame.")
    subsets = frame_of("best_subsets", SubsetScore, "The best subset seen of each size or cost.")
    effects = frame_of("bin_effects", Effect, "The target in the bins of each selected column.")

    @property
    def selected(self) -> list[str]:
        return [column.name for column in self.columns if column.status == SELECTED]

    @property
    def link(self) -> str | None:
        """That of the model, if there is one."""
        return self.model.link if self.model else None

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            "selected": self.selected,
            "link": self.link,
            "features": [*map(as_row, self.columns)],
            "subsets": [*map(as_row, self.best_subsets)],
            "effects": [*map(as_row, self.bin_effects)],
        }

    def __repr__(self) -> str:
        return f"{type(self).__name__}(target={self.target!r}, selected={self.selected!r})"
