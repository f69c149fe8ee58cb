"""Measures a run's model on the new rows that have a target."""

import math
from statistics import fmean
from typing import Any, NamedTuple

from sqlfs.checking.classes import class_number
from sqlfs.checking.new_rows import NewRows
from sqlfs.engines.table import Column
from sqlfs.engines.templates import aliased, comma_list
from sqlfs.errors import plural
from sqlfs.measures.effects import described_class, rounded
from sqlfs.model.held_out import student_quantile
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.outcomes import with_event
from sqlfs.preparation.sample.drawing import FEW_ROWS
from sqlfs.results.base import CLASSIFICATION, COUNTS, REGRESSION, SURVIVAL
from sqlfs.results.check import Tenth
from sqlfs.results.model import Model
from sqlfs.store.prediction import Prediction, class_scores

# Each class's AUC takes a sort of all rows.
_MAX_AUC_CLASSES = 20
_QUERIES = {REGRESSION: "check/numbers", COUNTS: "check/counts", SURVIVAL: "check/survival"}


class Performance(NamedTuple):
    fields: dict[str, Any]
    """Of a `Check`."""
    pieces: float = 0
    """How many independent rows or groups they rest on."""
    unusable: int = 0
    """The rows whose target the model cannot be measured on."""
    lack: str = f"fewer than {FEW_ROWS} rows or groups have a target that the run could have had"
    """Why D2 cannot be tested, if it cannot."""


class _Losses(NamedTuple):
    query: str
    calibrated: str
    unusable: int
    auc: float | None = None


def measure_model(new: NewRows, model: Model, target: Column) -> Performance:
    engine, task, group = new.engine, new.result.task, new.role("group")
    for role in ("exposure", "event"):
        if (name := new.result.options.get(role)) and not new.role(role):
            lack = f"the {role} {name!r} is absent"
            new.warnings.append(f"The model was not measured, since {lack}.")
            return Performance({}, lack=lack)
    if not engine.rows(engine.select(f"count({target.sql})", new.table.relation))[0][0]:
        return Performance({})
    rows = new.weighed(by_weight=True)
    carried = {
        "mass": f"cast({rows.mass} as double)",
        "frequency": rows.frequency,
        "cluster": engine.as_text(group) if group else "cast(null as varchar)",
    }
    losses = (_of_classes if model.classes else _of_numbers)(new, model, rows, target, carried)
    table = engine.materialize(losses.query)
    [(ratio, squares, fourths, pieces, usual, count, mae)] = engine.rows(
        engine.sql("check/d2", rows=table)
    )
    if not count:
        return Performance({}, 0, losses.unusable)
    tenths = engine.rows(engine.sql("check/tenths", rows=table))
    size = 1 if group else new.cluster_rows
    fields = {
        "target_rows": count,
        "auc": losses.auc,
        "mae": rounded(mae) if task in (REGRESSION, COUNTS) else None,
        "calibrated": losses.calibrated,
        "tenths": tuple(Tenth(at, n, *map(rounded, means)) for at, n, *means in tenths),
    }
    if ratio is None or not math.isfinite(ratio):
        lack = "the target does not vary in these rows"
        new.warnings.append(f"There is no D2, since {lack}.")
        return Performance(fields, 0, losses.unusable, lack)
    fields["d2"] = d2 = rounded(1 - ratio)
    if pieces > 1:
        # As for held-out rows: Satterthwaite's degrees of freedom, and for classes at least the
        # loss of one row that is confidently wrong.
        freedom = min(3 * squares * squares / (fourths + 1e-300), pieces - 1) or 1
        least = math.log(count + 1) / (usual * count) if task == CLASSIFICATION else 0
        error = math.sqrt(size * squares * pieces / (pieces - 1) + least**2)
        margin = student_quantile(freedom) * error
        fields |= {"d2_low": rounded(d2 - margin), "d2_high": min(rounded(d2 + margin), 1.0)}
    return Performance(fields, pieces / size, losses.unusable)


def _of_numbers(
    new: NewRows, model: Model, rows: LabelledRows, target: Column, carried: dict[str, str]
) -> _Losses:
    engine, task, reader = new.engine, new.result.task, new.reader(model)
    companion = "1"
    if event := new.role("event"):
        rows = with_event(rows, event)
        companion = str(rows.event)
    elif exposure := new.role("exposure"):
        companion = reader.inputs(exposure.name, [None])[None]
    columns = carried | {"y": reader.inputs(target.name, [None])[None], "companion": companion}
    labelled = f"({engine.select('*', rows.relation, rows.has_label)})"
    prediction = Prediction(reader, task, None, taken=())
    scored = prediction.query(labelled, columns, engine.upload, in_order=False)
    is_valid = "isfinite(y) and isfinite(companion)" + {
        COUNTS: " and y >= 0 and companion > 0",
        SURVIVAL: " and y >= 0",
    }.get(task, "")
    table, odd = _valid_rows(new, scored, is_valid, "have a target or an exposure that cannot be")
    calibrated = "Events in a row" if task == SURVIVAL else f"Average {new.result.target}"
    return _Losses(engine.sql(_QUERIES[task], rows=table), calibrated, odd)


def _of_classes(
    new: NewRows, model: Model, rows: LabelledRows, target: Column, carried: dict[str, str]
) -> _Losses:
    engine, classes = new.engine, model.classes
    scores = class_scores(model, f"[{comma_list(f's{at}' for at in range(len(model.constant)))}]")
    numbers = range(1, len(classes) + 1) if len(classes) <= _MAX_AUC_CLASSES else range(0)
    number, share, calibrated = "likeliest", "top", "Share of rows that have their likeliest class"
    if len(classes) == 2:
        label = described_class(classes, new.result.bin_effects)
        numbers = range(at := classes.index(label) + 1, at + 1)
        number, share = str(at), f"p{at}"
        calibrated = f"Share of rows where {new.result.target} is {label}"
    columns = carried | {"y": class_number(new, model, rows, target)}
    shares = aliased({f"p{at}": f"exp(scores[{at}] - total)" for at in numbers})
    scored = engine.sql(
        "check/scores",
        rows=new.summed(model, columns, rows.has_label),
        scores=scores,
        shares=shares and f", {shares}",
    )
    table, odd = _valid_rows(new, scored, "y > 0", "have a class that the run did not have")
    areas = [
        engine.rows(engine.sql("check/auc", rows=table, share=f"p{at}", **{"class": at}))[0][0]
        for at in numbers
    ]
    known = [each for each in areas if each is not None]
    query = engine.sql("check/classes", rows=table, share=share, **{"class": number})
    return _Losses(query, calibrated, odd, rounded(fmean(known)) if known else None)


def _valid_rows(new: NewRows, scored: str, is_valid: str, fault: str) -> tuple[str, int]:
    """A relation of the rows whose target `y` can be used, and the number of the others."""
    engine = new.engine
    table = engine.materialize(engine.select("*", f"({scored})", "y is not null"))
    [(count,)] = engine.rows(engine.select("sum(frequency)", table, f"({is_valid}) is not true"))
    if count:
        new.warnings.append(f"The model was not measured on {plural(count, 'row')} that {fault}.")
    return f"({engine.select('*', table, is_valid)})", count or 0
