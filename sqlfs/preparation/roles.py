"""Matches the names in the options to a table's columns, and refuses contradictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from sqlfs.engines.table import Column, Family, Table, require_width
from sqlfs.errors import DataError, OptionError, named
from sqlfs.options import ROLE_OPTIONS, ColumnOptions
from sqlfs.results.features import GROUPS_THE_ROWS

_EXCLUSIVE = [
    *combinations(ROLE_OPTIONS, 2),
    ("target", "exclude"),
    ("keep", "exclude"),
    ("nominal", "numeric"),
]


@dataclass(frozen=True)
class Roles:
    target: Column
    features: tuple[Column, ...]
    """Every column but the target, in the table's order."""
    keep: frozenset[Column]
    exclude: frozenset[Column]
    nominal: frozenset[Column]
    numeric: frozenset[Column]
    count: Column | None
    weight: Column | None
    group: Column | None
    time: Column | None
    exposure: Column | None = None
    event: Column | None = None
    finds_group: bool = True
    """Whether a column may be taken for the group unasked."""

    @cached_property
    def set_aside(self) -> dict[Column, str]:
        """The columns that are no features, and why."""
        reasons = {
            self.count: "counts the rows",
            self.weight: "weighs the rows",
            self.group: GROUPS_THE_ROWS,
            self.time: "orders the rows in time",
            self.exposure: "is the exposure",
            self.event: "marks the events",
        }
        excluded = dict.fromkeys(self.exclude, "excluded on request")
        return excluded | {column: reason for column, reason in reasons.items() if column}


def assign_roles(table: Table, options: ColumnOptions) -> Roles:
    require_width(len(table.columns))

    def columns_of(option: str) -> list[Column]:
        given = getattr(options, option)
        names = [given] if isinstance(given, str) else given or []
        return [table.column(name, named(option)) for name in names]

    found = {option: columns_of(option) for pair in _EXCLUSIVE for option in pair}
    for first, second in _EXCLUSIVE:
        others = set(found[second])
        for column in found[first]:
            if column in others:
                raise _named_twice(column, first, second)
    for option, columns in found.items():
        for column in columns if option != "exclude" else []:
            require_usable(column, option)
    for column in found["order_by"]:
        if column.family is Family.TEXT:
            raise OptionError(
                f"{named('order_by')}: {column.name!r} is text, whose order need not be that of "
                f"time. Cast it to a date or a number with {named('query')}."
            )

    [target] = found["target"]
    features = tuple(column for column in table.columns if column != target)
    if not features:
        raise DataError(
            f"The table has no column besides the target {target.name!r}. "
            f"Check {named('table')}, {named('query')} or {named('delimiter')}."
        )
    return Roles(
        target,
        features,
        keep=frozenset(found["keep"]),
        exclude=frozenset(found["exclude"]),
        nominal=frozenset(found["nominal"]),
        numeric=frozenset(found["numeric"]),
        count=next(iter(found["count"]), None),
        weight=next(iter(found["weight"]), None),
        group=next(iter(found["group"]), None),
        time=next(iter(found["order_by"]), None),
        exposure=next(iter(found["exposure"]), None),
        event=next(iter(found["event"]), None),
        finds_group=options.group is not False,
    )


def given_features(table: Table, roles: Roles, names: Sequence[str]) -> tuple[Column, ...]:
    features = tuple(dict.fromkeys(table.column(name, named("features")) for name in names))
    for column in features:
        require_usable(column, "features")
        if column == roles.target or column in roles.exclude:
            other = "target" if column == roles.target else "exclude"
            raise _named_twice(column, other, "features")
        if column in roles.set_aside:
            why = roles.set_aside[column]
            raise OptionError(f"{named('features')}: {column.name!r} {why}, so it is no feature.")
    return features


def require_usable(column: Column, option: str) -> None:
    if column.family is Family.UNUSABLE:
        raise OptionError(
            f"{named(option)}: {column.name!r} has the type {column.sql_type}, which cannot be "
            f"used. Derive a plain column from it with {named('query')}."
            + (f" ({column.fault})" if column.fault else "")
        )


def _named_twice(column: Column, first: str, second: str) -> OptionError:
    return OptionError(f"{named(first)} and {named(second)} both name {column.name!r}. Drop one.")
