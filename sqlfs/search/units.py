"""The units of a selection. Each is known by the first of its features."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlfs.engines.table import Table
from sqlfs.errors import named
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset


def matching(dataset: Dataset, pattern: str, option: str) -> Subset:
    """The usable features among the columns that match a glob."""
    columns = Table("", dataset.roles.features).matching(pattern, named(option))
    return dataset.features_of(column.name for column in columns)


@dataclass(frozen=True)
class Units:
    of_feature: tuple[int, ...]
    members: dict[int, list[int]]

    @classmethod
    def with_families(cls, dataset: Dataset, families: Iterable[Iterable[int]]) -> "Units":
        """Families that share a column are one."""
        units = list(range(len(dataset.usable)))
        for family in families:
            joined = {units[feature] for feature in family}
            units = [min(joined) if unit in joined else unit for unit in units]
        members: dict[int, list[int]] = {}
        for feature, unit in enumerate(units):
            members.setdefault(unit, []).append(feature)
        return cls(tuple(units), members)

    def of(self, features: Iterable[int]) -> Subset:
        return Subset(self.of_feature[feature] for feature in features)

    def features(self, units: Iterable[int]) -> list[int]:
        return [feature for unit in units for feature in self.members[unit]]
