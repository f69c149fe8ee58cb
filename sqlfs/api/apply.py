"""`sqlfs.apply`."""

import os
from dataclasses import dataclass
from typing import Any

from sqlfs.api.session import open_store
from sqlfs.checking.verdict import drift_warnings
from sqlfs.declaration import command
from sqlfs.errors import OptionError
from sqlfs.options import ApplyOptions
from sqlfs.progress import FINISHED
from sqlfs.results import FeatureResult
from sqlfs.store import Store
from sqlfs.store.outputs import output_path
from sqlfs.store.parquet import write_parquet
from sqlfs.store.selected import find_selected, reopen
from sqlfs.store.standard_query import standard_query
from sqlfs.store.tables import create, view_warnings


@dataclass(frozen=True)
class Applied:
    run_id: int | None
    kind: str
    """`view`, `table`, `file` or `query`, which has no name."""
    name: str
    columns: list[str]
    """Those carried, those selected, their parts, the exposure or event, target and predictions."""
    rows: int | None
    """None for a view or a query, which is not read."""
    warnings: list[str]
    sql: str | None = None
    """With `sql`, the SELECT."""


@command(ApplyOptions)
def apply(database: Any, options: ApplyOptions) -> Applied:
    """Make a view, a table or a Parquet file of a run's selected columns and its target.

    It has all the rows that the run's source has now, or those of `on`. With `predict`, it also
    has the model's prediction, in plain SQL that works without sqlfs. With `sql`, nothing is
    made: the result has a SELECT that DuckDB, PostgreSQL and Spark read alike.
    """
    with open_store(database, write=options.output is None and not options.sql) as store:
        result = store.load_selection(options.run, "run")
        if options.predict and result.model is None:
            raise OptionError(
                f"Run {result.run_id} has no model to predict with: it ranked by merit, had no "
                "usable column, or was stored before sqlfs 0.3. Run `sqlfs select` again."
            )
        if options.sql:
            sql, columns, warnings = standard_query(store.engine, result, options)
            warnings = _doubts(result) + warnings + _drift(store, result, options)
            return Applied(result.run_id, "query", "", columns, None, warnings, sql)
        with reopen(store.engine, result, options) as engine:
            selected = find_selected(engine, result, options)
            columns, warnings = list(selected.columns), _doubts(result)
            if selected.prediction:
                columns += selected.prediction.outputs
                warnings += selected.prediction.warnings
            warnings += _drift(store, result, options)
            store.engine.censor = engine.censor  # While it copies, it reports the source's errors.
            rows: int | None
            if options.output is not None:
                rows = write_parquet(selected, output_path(options.output), result.origin, options)
                kind, name = "file", os.fspath(options.output)
            else:
                rows = create(store.engine, selected, options)
                kind = "table" if options.view is None else "view"
                name = ".".join(filter(None, [options.schema, options.view, options.into]))
                warnings += view_warnings(selected) if kind == "view" else []
    return Applied(result.run_id, kind, name, columns, rows, warnings)


def _drift(store: Store, result: FeatureResult, options: ApplyOptions) -> list[str]:
    return [] if options.on is None else drift_warnings(store.engine, result, options.on)


def _doubts(result: FeatureResult) -> list[str]:
    doubts = []
    if not result.selected:
        doubts.append(f"Run {result.run_id} selected no column, so there is only the target.")
    if result.stopped != FINISHED:
        doubts.append(f"Run {result.run_id} stopped early ({result.stopped}).")
    return doubts
