"""Puts what a judge has shown into the fields and words of a selection."""

import math
from typing import Any

import numpy as np

from sqlfs.errors import named, plural
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.results.validation import JUDGE_NAMES
from sqlfs.validation.promise import Promise, Shown

_METRICS = {"auc": "AUC", "d2": "D2", "accuracy": "accuracy", "mae": "mean absolute error"}


def promise_fields(dataset: Dataset, promise: Promise, options: SelectOptions) -> dict[str, Any]:
    shown, loss = promise.shown, promise.shown.loss
    judge = JUDGE_NAMES.get(promise.judge, "Your model")
    is_sample = promise.rows < dataset.rows.count
    rows = "a sample of " * is_sample + plural(promise.rows, "row")
    said = (
        f"{judge} has a held-out {_METRICS[shown.metric]} of {_figure(shown, loss.own)} with the "
        f"selection, and {_figure(shown, loss.whole)} with all columns, on {rows}. It loses "
        f"{_lost(shown)}, where {_gap(shown, shown.allowed)} would be allowed."
    )
    is_kept = (loss.high if options.max_loss else loss.mean) <= shown.allowed
    warnings = [] if is_kept else [f"{_why_broken(promise, options)} {said}"]
    if is_kept and (likely := promise.likely):
        cause = "The judge's sample is too small" if is_sample else "The rows are too few"
        warnings.append(
            f"{cause} to show that {plural(likely.columns, 'column')} would keep the promise, so "
            f"{shown.columns:,} were selected. With the fewer, the judge loses {_lost(likely)}."
        )
    return {
        "promise": said,
        "promise_kept": is_kept,
        "judge_metric": shown.metric,
        "judge_selected": loss.own,
        "judge_all": loss.whole,
        "judge_loss_high": loss.high if loss.high < math.inf else None,
        "warnings": warnings,
    }


def _why_broken(promise: Promise, options: SelectOptions) -> str:
    if not promise.is_judge_useful and not options.max_loss:
        return "The judge does not clearly beat guessing, so the search's own cut stands."
    limits = [named(x) for x in ("max_features", "budget") if getattr(options, x) is not None]
    within = f"within {' and '.join(limits)}" if limits else "that can be selected"
    return f"The promise could not be kept with any columns {within}."


def _lost(shown: Shown) -> str:
    mean, high = (
        _gap(shown, x) if x > 0 else "nothing" for x in (shown.loss.mean, shown.loss.high)
    )
    if shown.loss.high == math.inf:
        return f"{mean} (in one fold, which gives no bound)"
    return f"{mean} ({'at most ' * (shown.loss.high > 0)}{high} with 95% confidence)"


def _figure(shown: Shown, value: float) -> str:
    return format(value, {"auc": ".4f", "mae": ".4g"}.get(shown.metric, "z.2%"))


def _gap(shown: Shown, value: float) -> str:
    in_points = shown.metric in ("d2", "accuracy")
    text = np.format_float_positional(value * 100**in_points, 3, fractional=False, trim="-")
    return text + " points" * in_points
