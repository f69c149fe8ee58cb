"""The result of `score`, which is not stored."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlfs.results.base import CLASSIFICATION, Displayable


@dataclass(frozen=True)
class Score(Displayable):
    target: str
    features: list[str]
    rows: int
    inconsistent_rows: int | None
    """None for a numeric target."""
    inconsistency_rate: float
    warnings: list[str]
    sql: str | None = None
    """A query that computes the same figures without sqlfs, if it was asked for."""
    task: str = CLASSIFICATION

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
