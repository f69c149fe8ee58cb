"""Matches the names in the options to a table's columns, and refuses contradictions."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import DataError, OptionError
from sqlfs.options import ColumnOptions

MOST_COLUMNS = 50_000


@dataclass(frozen=True)
class Roles:
    target: Column
    features: tuple[Column, ...]
    """Every column but the target, in the table's order."""
    keep: frozenset[Column]
    exclude: frozenset[Column]
    nominal: frozenset[Column]
    numeric: frozenset[Column]


def assign_roles(table: Table, options: ColumnOptions) -> Roles:
    if len(table.columns) > MOST_COLUMNS:
        raise DataError(
            f"The table has {len(table.columns):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Pass fewer with --query."
        )
    named = {
        option: [table.column(name, option) for name in names]
        for option, names in [
            ("--target", [options.target]),
            ("--keep", options.keep),
            ("--exclude", options.exclude),
            ("--nominal", options.nominal),
            ("--numeric", options.numeric),
        ]
    }
    for first, second in [
        ("--keep", "--exclude"),
        ("--nominal", "--numeric"),
        ("--target", "--keep"),
        ("--target", "--exclude"),
    ]:
        others = set(named[second])
        for column in named[first]:
            if column in others:
                raise OptionError(f"{first} and {second} both name {column.name!r}. Drop one.")
    for option in ("--target", "--keep", "--nominal", "--numeric"):
        for column in named[option]:
            require_usable(column, option)

    [target] = named.pop("--target")
    features = tuple(column for column in table.columns if column != target)
    if not features:
        raise DataError(
            f"The table has no column besides the target {target.name!r}. "
            "Check --table, --query or --delimiter."
        )
    return Roles(target, features, *map(frozenset, named.values()))


def given_features(table: Table, roles: Roles, names: Sequence[str]) -> tuple[Column, ...]:
    features = tuple(dict.fromkeys(table.column(name, "--feature") for name in names))
    for column in features:
        require_usable(column, "--feature")
        if column == roles.target or column in roles.exclude:
            other = "--target" if column == roles.target else "--exclude"
            raise OptionError(f"{other} and --feature both name {column.name!r}. Drop one.")
    return features


def require_usable(column: Column, option: str) -> None:
    if column.family is Family.UNUSABLE:
        raise OptionError(
            f"{option}: {column.name!r} has the type {column.sql_type}, which cannot be used. "
            "Derive a plain column from it with --query."
        )
