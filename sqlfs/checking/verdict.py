"""Puts the columns' drift and the model's performance together into a check."""

from datetime import UTC, datetime

from sqlfs.checking.columns import can_compare, compare_columns
from sqlfs.checking.new_rows import NewRows, open_rows
from sqlfs.checking.performance import Performance, measure_model
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import DataError, OptionError, SourceError, named
from sqlfs.options import DEFAULT_MAX_DRIFT, CheckOptions
from sqlfs.preparation.sample.drawing import FEW_ROWS
from sqlfs.results import Check, FeatureResult

# Unasked, only a collapse fails: D2 is below this share of the low end of the run's interval, by
# so many half widths of its own, on so many rows. Like rows must not fail one time in forty.
_COLLAPSE, _MARGINS, _ENOUGH_ROWS = 0.5, 2, 100


def check_rows(engine: DuckDBEngine, result: FeatureResult, options: CheckOptions) -> Check:
    if result.model is None or not can_compare(result):
        raise OptionError(
            f"Run {result.run_id} has no model and bins to check rows against: it ranked by merit, "
            "had no usable column, or was stored before sqlfs 0.3. Run `sqlfs select` again."
        )
    new = open_rows(engine, options.on, result)
    target = new.role("target")
    if options.min_d2 is not None and not target:
        raise OptionError(
            f"{named('min_d2')} needs the target, but {options.on} has no column "
            f"{result.target!r}. Add it, or drop the option."
        )
    compared = compare_columns(new, options.max_drift)
    if not compared.rows:
        raise DataError(f"{options.on} has no rows to check.")
    measured = measure_model(new, result.model, target) if target else Performance({})
    failures = compared.failures + _shortfall(new, measured, options.min_d2)
    return Check(
        run_id=result.run_id or 0,
        checked_at=datetime.now(UTC).replace(tzinfo=None),
        source_table=new.name,
        target=result.target,
        task=result.task,
        rows=compared.rows,
        failures=failures,
        max_drift=options.max_drift,
        min_d2=options.min_d2,
        d2_before=result.d2,
        warnings=list(dict.fromkeys(new.warnings)),
        columns=compared.columns,
        bin_shares=compared.bins,
        **measured.fields,
    )


def _shortfall(new: NewRows, measured: Performance, least: float | None) -> list[str]:
    d2, low, high = map(measured.fields.get, ("d2", "d2_low", "d2_high"))
    if measured.unusable > measured.fields.get("target_rows", 0) + FEW_ROWS:
        return [f"The model cannot be measured on most rows that have {new.result.target!r}."]
    if least is not None and (high is None or measured.pieces < FEW_ROWS):
        return [f"{named('min_d2', least)} could not be tested, since {measured.lack}."]
    if d2 is None or low is None or high is None:
        return []
    found, before = f"D2 is {d2:z.1%} (95% interval {low:z.1%} to {high:z.1%})", new.result.d2_low
    if least is not None:
        if high < least:
            return [f"{found}, below {named('min_d2', least)}."]
        if d2 < least:
            new.warnings.append(f"{found}: too few rows to show it below {named('min_d2', least)}.")
        return []
    # With class weights the run's D2 counts every class equally, and this one does not.
    if not before or before < 0 or new.result.options.get("class_weight"):
        return []
    if d2 + _MARGINS * (d2 - low) < _COLLAPSE * before and measured.pieces >= _ENOUGH_ROWS:
        return [f"{found}, under half of the run's {new.result.d2:.1%}."]
    return []


def drift_warnings(engine: DuckDBEngine, result: FeatureResult, table: str) -> list[str]:
    """What a check would say of the columns, for a job that goes on in any case."""
    if not (result.selected and can_compare(result)):
        return []
    try:
        with engine.scratch():
            return compare_columns(open_rows(engine, table, result), DEFAULT_MAX_DRIFT).failures
    except OptionError:  # A printed query may be for a table of another database.
        return []
    except (DataError, SourceError) as error:
        return [f"The rows were not compared with the run's. {error}"]
