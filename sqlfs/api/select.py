"""`sqlfs.select`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.findings.fields import selection_fields
from sqlfs.options import SelectOptions
from sqlfs.results import Selection
from sqlfs.search.selection import Selector


@command(SelectOptions)
def select(source: Any, options: SelectOptions) -> Selection:
    """Find the fewest columns that describe the target as well as all of them do.

    `source` is a DuckDB file, a data file, a pandas, Polars or Arrow table, a DuckDB connection
    or relation, or a Spark DataFrame.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a + b > 1 y from range(300) t(i)")
    >>> sqlfs.select(rows, target="y").selected
    ['a', 'b']
    """
    with open_session(source, options, options.time_limit) as session:
        dataset = session.prepare()
        selector = Selector(dataset, options, session.progress, session.preferred)
        found = selection_fields(selector, selector.run(explain=True))
        return session.finish(Selection, dataset, found, tolerance=selector.tolerance)
