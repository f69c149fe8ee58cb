"""Turns a result into rows of the results tables, and back."""

import json
from collections.abc import Iterator
from dataclasses import fields
from typing import TypeVar, get_args

from sqlfs.results import FeatureResult, Origin, Ranking, Result, Selection, Validation
from sqlfs.results.base import as_row
from sqlfs.store.model_reading import read_model
from sqlfs.store.run_rows import RunRows
from sqlfs.store.scorecard import Bulk, Record, model_columns, model_rows

T = TypeVar("T")

_RESULT_TYPES = {each.command: each for each in (Selection, Ranking, Validation)}
# By a result's tuple of records: their table, and the column that orders them.
_DETAILS = {
    "columns": ("sqlfs_features", "position"),
    "generations": ("sqlfs_generations", "generation"),
    "best_subsets": ("sqlfs_subsets", "rowid"),
    "fold_scores": ("sqlfs_validation", "position"),
    "bin_effects": ("sqlfs_effects", "rowid"),
    "references": ("sqlfs_references", "rowid"),
}


def to_rows(result: Result) -> Iterator[tuple[str, Record | Bulk]]:
    """Each with its table, and without `run_id`. It may have keys that are no columns there."""
    run = vars(result) | vars(result.origin)
    run |= {"command": result.command, "options": json.dumps(result.options)}
    sql_types = result.sql_types if isinstance(result, FeatureResult) else {}
    for attribute, (table, _) in _DETAILS.items():
        for position, each in enumerate(getattr(result, attribute, ()), 1):
            typed = {"sql_type": sql_types.get(each.name)} if attribute == "columns" else {}
            yield table, {"position": position} | as_row(each) | typed
    if isinstance(result, FeatureResult):
        run["selected"] = result.selected
        if result.model:
            run |= model_columns(result.model)
            yield from model_rows(result.model, sql_types)
    elif isinstance(result, Validation):
        run |= {"d2": result.selected.d2, "concordance": result.selected.concordance}
    # Last, so that a run is listed only when it is complete.
    yield "sqlfs_runs", run


def from_rows(rows: RunRows) -> Result:
    [run] = rows.records("sqlfs_runs")
    kind = _RESULT_TYPES[run["command"]]
    details = {attribute: rows.records(*place) for attribute, place in _DETAILS.items()}
    values = run | {"origin": _build(Origin, run), "options": json.loads(run["options"])}
    for field in fields(kind):
        if field.name in details:
            record_type, _ = get_args(field.type)
            values[field.name] = tuple(_build(record_type, row) for row in details[field.name])
    features = details["columns"]
    values["sql_types"] = {row["name"]: row["sql_type"] for row in features if row.get("sql_type")}
    values["model"] = read_model(run, rows)
    return _build(kind, values)


def _build(record_type: type[T], record: Record) -> T:
    """A field that an older format lacks keeps its default."""
    names = {each.name.removesuffix("_"): each.name for each in fields(record_type)}  # type: ignore[arg-type]
    lists = {each.name for each in fields(record_type) if each.default_factory is list}  # type: ignore[arg-type]
    values = {names[column]: record[column] for column in names.keys() & record}
    return record_type(**values | {name: values.get(name) or [] for name in lists})
