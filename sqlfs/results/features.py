"""Each column's fate."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from sqlfs.results.base import Result, as_frame

if TYPE_CHECKING:
    import pandas as pd

SELECTED, DROPPED, SKIPPED = "selected", "dropped", "skipped"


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


@dataclass(frozen=True, kw_only=True, repr=False)
class FeatureResult(Result):
    """A result that selects columns."""

    columns: tuple[Feature, ...]
    """Every column but the target."""

    @property
    def selected(self) -> list[str]:
        return [column.name for column in self.columns if column.status == SELECTED]

    @property
    def features(self) -> "pd.DataFrame":
        """`columns` as a DataFrame."""
        return as_frame(self.columns, Feature)

    def to_dict(self) -> dict[str, Any]:
        features = [asdict(column) for column in self.columns]
        return {**super().to_dict(), "selected": self.selected, "features": features}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(target={self.target!r}, selected={self.selected!r})"
