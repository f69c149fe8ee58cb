"""`sqlfs.select`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.findings.fields import selection_fields
from sqlfs.options import SelectOptions
from sqlfs.results import Selection
from sqlfs.search.selection import Selector
from sqlfs.search.worth import measure_answer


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
        found, study = selector.run(explain=True)
        answer = measure_answer(study, selector.plan.units.of(found.selected)) if study else None
        fields = selection_fields(selector, found, answer)
        return session.finish(Selection, dataset, fields, tolerance=found.tolerance)
