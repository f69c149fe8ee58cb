"""A table with its classes numbered and its columns profiled: where every job starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Table
from sqlfs.errors import DataError, named
from sqlfs.options import ColumnOptions, CountOptions
from sqlfs.preparation.coding import code_columns
from sqlfs.preparation.discretize import Cuts, find_cuts
from sqlfs.preparation.encoded import Encoded, encode
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.outcomes import without_event_copies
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
    number: Profile | None
    """Of a numeric target."""

    @cached_property
    def usable(self) -> list[Profile]:
        """The columns that take part. A *feature* is an index into this list.

        They are sorted by name, so that the table's column order can change nothing.
        """
        return sorted((each for each in self.profiles if not each.skipped), key=lambda p: p.name)

    @cached_property
    def kept(self) -> frozenset[int]:
        keep = self.roles.keep
        return frozenset(index for index, each in enumerate(self.usable) if each.column in keep)

    def features_of(self, names: Iterable[str]) -> frozenset[int]:
        """Of the names that are usable."""
        wanted = set(names)
        return frozenset(index for index, each in enumerate(self.usable) if each.name in wanted)

    def names_of(self, features: Iterable[int]) -> list[str]:
        """In the table's order."""
        names = {self.usable[feature].name for feature in features}
        return [each.name for each in self.profiles if each.name in names]


def prepare(
    engine: Engine, table: Table, options: ColumnOptions, only: Sequence[str] | None = None
) -> Dataset:
    """With `only`, just those columns take part, whatever they hold."""
    roles = assign_roles(table, options)
    if only is not None:
        features = given_features(table, roles, only)
        roles = replace(roles, features=features, keep=frozenset(features))
    rows, number = label_rows(engine, table, roles, options)
    if not (rows.unlabelled or rows.companion or roles.count or roles.weight):
        rows = replace(rows, is_all_labelled=True)
    _require_rows_to_hold_out(rows, roles)
    profiles = without_event_copies(rows, roles, profile_columns(rows, roles))
    return Dataset(roles, rows, tuple(profiles), len(table.columns), number)


def _require_rows_to_hold_out(rows: LabelledRows, roles: Roles) -> None:
    for option, column in (("group", roles.group), ("order_by", roles.time)):
        if column is None:
            continue
        aggregates = ["count(*) - count({0})", "min({0}) < max({0})"]
        [(missing, varies)] = rows.aggregate([rows.engine.as_exact(column)], aggregates)
        # A row without a group is one of its own, and one without a time is the earliest.
        if varies is None or not (varies or missing):
            holds = "is always missing" if varies is None else "has the same value in every row"
            raise DataError(
                f"{named(option)}: {column.name!r} {holds}, which is too few different values to "
                "hold rows out by. Choose another column, or drop the option."
            )


def encode_dataset(
    dataset: Dataset,
    counting: CountOptions,
    progress: Progress,
    features: Iterable[int] | None = None,
) -> tuple[Cuts, Encoded]:
    """Of some features, or of all."""
    chosen = range(len(dataset.usable)) if features is None else sorted(features)
    rows, profiles = dataset.rows, [dataset.usable[feature] for feature in chosen]
    progress.report("Binning and encoding", 0.75)
    cuts = find_cuts(rows, profiles, counting, dataset.width)
    codings = dict(zip(chosen, code_columns(rows, profiles, cuts), strict=True))
    encoded = encode(rows, codings, dataset.number)
    return {chosen[index]: each for index, each in cuts.items()}, encoded
