"""The result of `score`, which is not stored."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Score:
    target: str
    features: list[str]
    rows: int
    inconsistent_rows: int
    inconsistency_rate: float
    warnings: list[str]
    sql: str | None = None
    """A query that computes the same figures without sqlfs, if it was asked for."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _repr_html_(self) -> str:
        from sqlfs.reporting.notebook import notebook_html

        return notebook_html(self)
