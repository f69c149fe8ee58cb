"""Finds which of a model's classes each new row has."""

from contextlib import suppress

from sqlfs.checking.new_rows import NewRows
from sqlfs.engines.table import Column
from sqlfs.engines.templates import bisect_case, double
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.spellings import spelling_key
from sqlfs.preparation.target import MAX_CLASSES
from sqlfs.results.model import Model
from sqlfs.sources.marks import MARKS_AMONG_TEXT


def class_number(new: NewRows, model: Model, rows: LabelledRows, target: Column) -> str:
    """SQL for a row's class, from 1. It is 0 for one that the model lacks, and NULL for none."""
    engine = new.engine
    if new.result.options.get("target_bins"):
        # Such classes are named "<= 1.5", "(1.5, 3.0]" and "> 3.0".
        cuts = [double(float(name.split()[-1].rstrip("]"))) for name in model.classes[:-1]]
        value = new.reader(model).inputs(target.name, [None])[None]
        number = bisect_case(value, cuts, range(1, len(model.classes) + 1))
        return f"case when {value} is not null then {number} end"
    value, exact = engine.as_text(target), {name: at for at, name in enumerate(model.classes, 1)}
    alike = {_meaning(name): at for name, at in exact.items()}
    numbers = {
        label: exact.get(label) or alike.get(_meaning(label), 0)
        for label in rows.count_values(value, 2 * MAX_CLASSES)[0]
        if label in exact or label.strip() not in MARKS_AMONG_TEXT
    }
    if not numbers:
        return "cast(null as integer)"
    listed = ", ".join(map(engine.literal, numbers))
    return f"case when {value} in ({listed}) then {engine.recode(value, numbers)} end"


def _meaning(label: str) -> str | float:
    """The same for `1`, `1.0` and `true`, and for `Low` and `low`."""
    key = spelling_key(label)
    with suppress(ValueError):
        return float({"true": "1", "false": "0"}.get(key, key))
    return key
