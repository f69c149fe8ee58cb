"""A table with its classes numbered and its columns profiled: where every job starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Table
from sqlfs.options import ColumnOptions, CountOptions
from sqlfs.preparation.coding import code_columns
from sqlfs.preparation.discretize import Cuts, find_cuts
from sqlfs.preparation.encoded import Encoded, encode
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile, profile_columns
from sqlfs.preparation.roles import Roles, assign_roles, given_features
from sqlfs.preparation.target import label_rows
from sqlfs.progress import Progress


@dataclass(frozen=True)
class Dataset:
    roles: Roles
    rows: LabelledRows
    profiles: tuple[Profile, ...]
    """One for every column but the target, in the table's order."""
    width: int
    """How many columns the table has."""

    @cached_property
    def usable(self) -> list[Profile]:
        """The columns that take part. A *feature* is a place in this list.

        They are sorted by name, so that the table's column order can change nothing.
        """
        return sorted((each for each in self.profiles if not each.skipped), key=lambda p: p.name)

    @cached_property
    def kept(self) -> frozenset[int]:
        keep = self.roles.keep
        return frozenset(place for place, each in enumerate(self.usable) if each.column in keep)


def prepare(
    engine: Engine, table: Table, options: ColumnOptions, only: Sequence[str] | None = None
) -> Dataset:
    """With `only`, just those columns take part, whatever they hold."""
    roles = assign_roles(table, options)
    if only is not None:
        features = given_features(table, roles, only)
        roles = replace(roles, features=features, keep=frozenset(features))
    rows = label_rows(engine, table.relation, roles, options.target_bins)
    return Dataset(roles, rows, tuple(profile_columns(rows, roles)), len(table.columns))


def encode_dataset(
    dataset: Dataset, counting: CountOptions, progress: Progress
) -> tuple[Cuts, Encoded]:
    progress.report("Binning numbers", 0.15)
    cuts = find_cuts(dataset.rows, dataset.usable, counting, dataset.width)
    progress.report("Encoding", 0.25)
    return cuts, encode(dataset.rows, code_columns(dataset.rows, dataset.usable, cuts))
