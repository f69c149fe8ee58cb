"""Turns a result into rows of the results tables, and back."""

import json
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar

from sqlfs.results import (
    Effect,
    Feature,
    FeatureResult,
    Fold,
    Generation,
    Origin,
    Ranking,
    Result,
    Selection,
    SubsetScore,
    Validation,
)
from sqlfs.results.base import as_row
from sqlfs.store.scorecard import Record as Record
from sqlfs.store.scorecard import model_records, read_model

T = TypeVar("T")

_RESULT_TYPES: dict[str, type[Result]] = {
    each.command: each for each in (Selection, Ranking, Validation)
}
# A result's attribute, with its table, its type of record, and the column that orders them.
_DETAILS: dict[str, tuple[str, type, str]] = {
    "columns": ("sqlfs_features", Feature, "position"),
    "generations": ("sqlfs_generations", Generation, "generation"),
    "best_subsets": ("sqlfs_subsets", SubsetScore, "rowid"),
    "fold_scores": ("sqlfs_validation", Fold, "position"),
    "bin_effects": ("sqlfs_effects", Effect, "rowid"),
}


def to_records(result: Result, run_id: int) -> dict[str, list[Record]]:
    """The rows for each table. They may have keys that the table has no column for."""
    run = vars(result) | vars(result.origin)
    run |= {"command": result.command, "options": json.dumps(result.options)}
    records = {"sqlfs_runs": [run]}
    for attribute, (table, _, _) in _DETAILS.items():
        details = enumerate(getattr(result, attribute, ()), 1)
        records[table] = [{"position": position} | as_row(each) for position, each in details]
    if isinstance(result, FeatureResult):
        run["selected"] = result.selected
        for feature in records["sqlfs_features"]:
            feature["sql_type"] = result.sql_types.get(feature["name"])
        if result.model:
            run["classes"] = result.model.classes
            records |= model_records(result.model, result.sql_types)
    elif isinstance(result, Validation):
        run["d2"] = result.selected.d2
    return {table: [row | {"run_id": run_id} for row in rows] for table, rows in records.items()}


def from_records(run: Record, read: Callable[[str, str], list[Record]]) -> Result:
    """`read` gives the run's rows in a table, in an order."""
    values = run | {"origin": _build(Origin, run), "options": json.loads(run["options"])}
    details = {table: read(table, order) for table, _, order in _DETAILS.values()}
    for attribute, (table, record_type, _) in _DETAILS.items():
        values[attribute] = tuple(_build(record_type, record) for record in details[table])
    features = details["sqlfs_features"]
    values["sql_types"] = {row["name"]: row["sql_type"] for row in features if row.get("sql_type")}
    values["model"] = read_model(
        run.get("classes") or [],
        read("sqlfs_bins", "term, axis, bin"),
        read("sqlfs_points", "term"),
    )
    return _build(_RESULT_TYPES[run["command"]], values)


def _build(record_type: type[T], record: Record) -> T:
    """A field that an older format lacks keeps its default."""
    names = {each.name.removesuffix("_"): each.name for each in fields(record_type)}  # type: ignore[arg-type]
    lists = {each.name for each in fields(record_type) if each.default_factory is list}  # type: ignore[arg-type]
    values = {names[column]: record[column] for column in names.keys() & record}
    return record_type(**values | {name: values.get(name) or [] for name in lists})
