"""The units of a selection. Each is known by the first of its features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlfs.engines.table import Table
from sqlfs.errors import named
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset


@dataclass(frozen=True)
class Units:
    of_feature: tuple[int, ...]
    members: dict[int, list[int]]

    @classmethod
    def with_families(cls, dataset: Dataset, patterns: Sequence[str]) -> "Units":
        """Families that share a column are one."""
        units = list(range(len(dataset.usable)))
        for pattern in patterns:
            family = Table("", dataset.roles.features).matching(pattern, named("family"))
            joined = set(cls(tuple(units), {}).of(dataset.features_of(c.name for c in family)))
            units = [min(joined) if unit in joined else unit for unit in units]
        members: dict[int, list[int]] = {}
        for feature, unit in enumerate(units):
            members.setdefault(unit, []).append(feature)
        return cls(tuple(units), members)

    def of(self, features: Iterable[int]) -> Subset:
        return Subset(self.of_feature[feature] for feature in features)

    def features(self, units: Iterable[int]) -> list[int]:
        return [feature for unit in units for feature in self.members[unit]]
