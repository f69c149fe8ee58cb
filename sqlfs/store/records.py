"""Turns a result into rows of the results tables, and back."""

import json
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar, get_args

from sqlfs.results import FeatureResult, Origin, Ranking, Result, Selection, Validation
from sqlfs.results.base import as_row
from sqlfs.store.scorecard import Record, model_columns, model_records, read_model

T = TypeVar("T")

_RESULT_TYPES = {each.command: each for each in (Selection, Ranking, Validation)}
# By a result's tuple of records: their table, and the column that orders them.
_DETAILS = {
    "columns": ("sqlfs_features", "position"),
    "generations": ("sqlfs_generations", "generation"),
    "best_subsets": ("sqlfs_subsets", "rowid"),
    "fold_scores": ("sqlfs_validation", "position"),
    "bin_effects": ("sqlfs_effects", "rowid"),
}


def to_records(result: Result, run_id: int) -> dict[str, list[Record]]:
    """The rows for each table. They may have keys that the table has no column for."""
    run = vars(result) | vars(result.origin)
    run |= {"command": result.command, "options": json.dumps(result.options)}
    records = {"sqlfs_runs": [run]}
    for attribute, (table, _) in _DETAILS.items():
        details = enumerate(getattr(result, attribute, ()), 1)
        records[table] = [{"position": position} | as_row(each) for position, each in details]
    if isinstance(result, FeatureResult):
        run["selected"] = result.selected
        for feature in records["sqlfs_features"]:
            feature["sql_type"] = result.sql_types.get(feature["name"])
        if result.model:
            run |= model_columns(result.model)
            records |= model_records(result.model, result.sql_types)
    elif isinstance(result, Validation):
        run |= {"d2": result.selected.d2, "concordance": result.selected.concordance}
    return {table: [row | {"run_id": run_id} for row in rows] for table, rows in records.items()}


def from_records(run: Record, read: Callable[[str, str], list[Record]]) -> Result:
    """`read` gives the run's rows in a table, in an order."""
    kind = _RESULT_TYPES[run["command"]]
    details = {attribute: read(*place) for attribute, place in _DETAILS.items()}
    values = run | {"origin": _build(Origin, run), "options": json.loads(run["options"])}
    for field in fields(kind):
        if field.name in details:
            record_type, _ = get_args(field.type)
            values[field.name] = tuple(_build(record_type, row) for row in details[field.name])
    features = details["columns"]
    values["sql_types"] = {row["name"]: row["sql_type"] for row in features if row.get("sql_type")}
    values["model"] = read_model(run, read)
    return _build(kind, values)


def _build(record_type: type[T], record: Record) -> T:
    """A field that an older format lacks keeps its default."""
    names = {each.name.removesuffix("_"): each.name for each in fields(record_type)}  # type: ignore[arg-type]
    lists = {each.name for each in fields(record_type) if each.default_factory is list}  # type: ignore[arg-type]
    values = {names[column]: record[column] for column in names.keys() & record}
    return record_type(**values | {name: values.get(name) or [] for name in lists})
