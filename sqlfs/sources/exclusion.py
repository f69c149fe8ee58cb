"""Which columns the options leave out."""

from collections.abc import Sequence

from sqlfs.declaration import as_tuple
from sqlfs.engines.table import Column, Table
from sqlfs.errors import named
from sqlfs.options import ColumnOptions


def excluded_names(table: Table, options: ColumnOptions) -> tuple[str, ...]:
    """A pattern spares the target, and a column that an option names for a job of its own."""
    matched = [
        column
        for pattern in options.exclude_like
        for column in table.matching(pattern, named("exclude_like"))
    ]
    spared = _with_a_job(table, options)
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
    needed |= _with_a_job(table, options)
    return [column for column in table.columns if column in needed]


def _with_a_job(table: Table, options: ColumnOptions) -> set[Column]:
    return {
        table.column(name, named(option))
        for option in ("target", "keep", "count", "weight", "group", "order_by")
        for name in as_tuple(getattr(options, option, None) or ())
    }
