"""Which columns the options leave out."""

from collections.abc import Sequence

from sqlfs.declaration import as_tuple
from sqlfs.engines.table import Column, Table
from sqlfs.errors import named
from sqlfs.options import ROLE_OPTIONS, ColumnOptions


def excluded_names(table: Table, options: ColumnOptions) -> tuple[str, ...]:
    """A pattern does not exclude the target, or a column that `keep`, `weight` etc. names."""
    matched = [
        column
        for pattern in options.exclude_like
        for column in table.matching(pattern, named("exclude_like"))
    ]
    spared = _named_by_options(table, options)
    return (*options.exclude, *(column.name for column in matched if column not in spared))


def needed_columns(
    table: Table, options: ColumnOptions, only: Sequence[str] | None
) -> list[Column]:
    """The columns that a run reads: all that are not excluded or, if given, `only` some."""
    if only is None:
        excluded = {table.column(name, named("exclude")) for name in excluded_names(table, options)}
        needed = set(table.columns) - excluded
    else:
        needed = {table.column(name, named("features")) for name in only}
    needed |= _named_by_options(table, options)
    return [column for column in table.columns if column in needed]


def _named_by_options(table: Table, options: ColumnOptions) -> set[Column]:
    return {
        table.column(name, named(option))
        for option in ROLE_OPTIONS
        for name in as_tuple(getattr(options, option, None) or ())
    }
