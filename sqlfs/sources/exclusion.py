"""Which columns the options leave out."""

from sqlfs.declaration import as_tuple
from sqlfs.engines.table import Table
from sqlfs.errors import named
from sqlfs.options import ColumnOptions


def excluded_names(table: Table, options: ColumnOptions) -> tuple[str, ...]:
    """A pattern spares the target, and a column that an option names for a job of its own."""
    matched = [
        column
        for pattern in options.exclude_like
        for column in table.matching(pattern, named("exclude_like"))
    ]
    spared = {
        table.column(name, named(option))
        for option in ("target", "keep", "count", "weight", "group", "order_by")
        for name in as_tuple(getattr(options, option, None) or ())
    }
    return (*options.exclude, *(column.name for column in matched if column not in spared))
