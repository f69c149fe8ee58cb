"""The summaries of a check and of a diff."""

from sqlfs.reporting.effects import mean_text
from sqlfs.reporting.grids import Grid, Summary
from sqlfs.reporting.text import plural
from sqlfs.results import Check, Diff
from sqlfs.results.base import CLASSIFICATION
from sqlfs.results.diff import ADDED

_ABOVE = "The columns above one are those that entered before it in that run."


def check_summary(check: Check) -> Summary:
    verdict = "passed" if check.passed else "failed"
    table = f"{table_name(check)} ({plural(check.rows, 'row')})"
    stored = "Not stored" if check.check_id is None else f"Stored as check {check.check_id}"
    summary = Summary(
        f"{table} {verdict} the check against run {check.run_id}",
        [verdict],
        failures=check.failures,
        grids=[_columns(check)],
        warnings=check.warnings,
        footer=f"{stored}.",
    )
    passed = sum(each.passed for each in check.columns)
    summary.figures.append((f"{passed:,} of {len(check.columns):,}", "selected columns passed"))
    if check.d2 is not None:
        low, high, before = check.d2_low, check.d2_high, check.d2_before
        interval = "" if low is None else f"; 95% interval {low:z.1%} to {high:z.1%}"
        against = "" if before is None else f", against {before:z.1%} in the run"
        meaning = f"of {check.target} explained (D2{interval}){against}"
        summary.figures.append((f"{check.d2:z.1%}", meaning))
    if check.auc is not None:
        summary.figures.append((f"{check.auc:.3f}", "AUC"))
    if check.mae is not None:
        summary.figures.append((mean_text(check.mae, None), "mean absolute error"))
    if check.target_rows is None:
        summary.notes.append(f"Without rows that have {check.target}, the model was not measured.")
        return summary
    if check.target_rows < check.rows:
        summary.notes.append(f"The model was measured on {plural(check.target_rows, 'row')}.")
    label = "" if check.task == CLASSIFICATION else None
    tenths = [
        [str(t.tenth), f"{t.rows:,}", mean_text(t.expected, label), mean_text(t.actual, label)]
        for t in check.tenths
    ]
    headings = {"Tenth": "rank"} | dict.fromkeys(["Rows", "Expected", "Actual"], "number")
    summary.grids.append(Grid(f"{check.calibrated}, by rising prediction", headings, tenths))
    return summary


def table_name(check: Check) -> str:
    return check.source_table.replace('"', "")


def _columns(check: Check) -> Grid:
    numbers = dict.fromkeys(["Drift", "Missing", "Before", "Unseen"], "number")
    rows = [
        [
            each.name,
            "passed" if each.passed else "failed",
            f"{each.drift:.2f}",
            f"{each.missing:.1%}",
            f"{each.missing_before:.1%}",
            f"{each.unseen:.1%}" if each.unseen_expected else "",
            each.reason,
        ]
        for each in sorted(check.columns, key=lambda each: each.passed)
    ]
    return Grid(
        "Each selected column",
        {"Column": "name", "Status": "status", **numbers, "Reason": "reason"},
        rows,
        "Drift: the population stability index, less what chance gives; a column fails above "
        f"{check.max_drift:g}. Before: missing in the run. Unseen: labels new to the run.",
    )


def diff_summary(diff: Diff) -> Summary:
    counts = f"added {plural(len(diff.added), 'column')} and removed {len(diff.removed):,}"
    headline = f"Run {diff.new} {counts if diff.columns else 'selected the same columns'}"
    headline += f" for {diff.target}, {'against' if diff.columns else 'as'} run {diff.old}"
    rows = [[each.name, each.change, each.reason, each.reason_before] for each in diff.columns]
    headings = {"Column": "name", "Change": "status", "Reason": "reason", "Before": "reason"}
    summary = Summary(
        f"Run {diff.new} is the first for {diff.target}" if diff.old is None else headline,
        [("+" if each.change == ADDED else "-") + each.name for each in diff.columns],
        grids=[Grid("What changed", headings, rows, _ABOVE)] if rows else [],
        warnings=diff.warnings,
    )
    for run, d2 in ((diff.new, diff.d2), (diff.old, diff.d2_before)):
        if d2 is not None:
            summary.figures.append((f"{d2:z.1%}", f"explained in run {run} (D2)"))
    if diff.kept and diff.old is not None:
        summary.notes.append(f"Both selected {', '.join(diff.kept)}.")
    for name, values in diff.options.items():
        was, now = map(_setting, values)
        summary.notes.append(f"The option {name} was {was}, and is now {now}.")
    return summary


def _setting(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "not set" if value is None else str(value)
