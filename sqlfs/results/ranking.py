"""The result of `rank`."""

from dataclasses import dataclass
from typing import Any

from sqlfs.results.features import FeatureResult


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(FeatureResult):
    """Its columns come best first, and the skipped ones last."""

    command = "rank"

    sampled_rows: int
    """How many rows were examined: under merit, those that looked for neighbours."""

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "sampled_rows": self.sampled_rows}
