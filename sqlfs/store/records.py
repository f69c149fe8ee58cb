"""Turns a result into rows of the results tables, and back."""

import json
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, TypeVar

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

T = TypeVar("T")
Record = dict[str, Any]

_RESULT_TYPES: dict[str, type[Result]] = {
    each.command: each for each in (Selection, Ranking, Validation)
}
# A result's attribute, with its table, its type of record, and the column that orders them.
_DETAILS: dict[str, tuple[str, type, str]] = {
    "columns": ("sqlfs_features", Feature, "position"),
    "generations": ("sqlfs_generations", Generation, "generation"),
    "best_subsets": ("sqlfs_subsets", SubsetScore, "size"),
    "fold_scores": ("sqlfs_validation", Fold, "position"),
    "bin_effects": ("sqlfs_effects", Effect, "rowid"),
}


def to_records(result: Result, run_id: int) -> dict[str, list[Record]]:
    """The rows for each table. They may have keys that the table has no column for."""
    run = vars(result) | vars(result.origin)
    run |= {"run_id": run_id, "command": result.command, "options": json.dumps(result.options)}
    if isinstance(result, FeatureResult):
        run["selected"] = result.selected
    elif isinstance(result, Validation):
        run["d2"] = result.selected.d2
    records = {"sqlfs_runs": [run]}
    for attribute, (table, _, _) in _DETAILS.items():
        records[table] = [
            {"run_id": run_id, "position": position} | as_row(detail)
            for position, detail in enumerate(getattr(result, attribute, ()), 1)
        ]
    return records


def from_records(run: Record, read: Callable[[str, str], Iterable[Record]]) -> Result:
    """`read` gives the run's rows in a table, ordered by a column."""
    values = run | {"origin": _build(Origin, run), "options": json.loads(run["options"])}
    for attribute, (table, record_type, order) in _DETAILS.items():
        values[attribute] = tuple(_build(record_type, record) for record in read(table, order))
    return _build(_RESULT_TYPES[run["command"]], values)


def _build(record_type: type[T], record: Record) -> T:
    """A field that an older format lacks keeps its default."""
    names = {each.name.removesuffix("_"): each.name for each in fields(record_type)}  # type: ignore[arg-type]
    lists = {each.name for each in fields(record_type) if each.default_factory is list}  # type: ignore[arg-type]
    values = {names[column]: record[column] for column in names.keys() & record}
    return record_type(**values | {name: values.get(name) or [] for name in lists})
