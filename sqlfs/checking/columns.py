"""Counts each selected column's new rows in its bins, and says whether they are like the run's."""

import math
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.checking.bins import Binning, binning_of
from sqlfs.checking.new_rows import NewRows
from sqlfs.checking.stability import drift, log_p_value
from sqlfs.results import FeatureResult
from sqlfs.results.check import BinShare, CheckedColumn

# At most so many checks of like rows fail, over all their columns.
_FALSE_ALARMS = 0.001


class Compared(NamedTuple):
    rows: int
    columns: tuple[CheckedColumn, ...] = ()
    bins: tuple[BinShare, ...] = ()

    @property
    def failures(self) -> list[str]:
        return [
            f"{each.name!r} has drifted by {each.drift:.2f}: {each.reason}."
            for each in self.columns
            if not each.passed
        ]


def can_compare(result: FeatureResult) -> bool:
    """Runs before format 3 have no model, and their effects no ranges."""
    return result.model is not None and {*result.selected} <= {e.name for e in result.bin_effects}


def compare_columns(new: NewRows, max_drift: float) -> Compared:
    engine, result = new.engine, new.result
    if not engine.count(new.table.relation):
        return Compared(0)
    rows, group = new.weighed(by_weight=False), new.role("group")
    carried = {"frequency": rows.frequency}
    clustered = rows.select(carried | {"cluster": engine.as_text(group) if group else "null"})
    [(count, size)] = engine.rows(engine.sql("check/size", rows=clustered))
    pieces = max(count / (size if group else new.cluster_rows), 1)
    columns, shares = [], []
    features = [each for each in result.columns if each.name in result.selected]
    for feature in sorted(features, key=lambda each: each.rank or 0):
        binning = binning_of(result, feature)
        now = np.zeros(len(binning.rows))
        with engine.scratch():
            binned = new.summed(binning.model, carried, rows.has_label)
            for code, total in engine.rows(engine.sql("check/bins", rows=binned)):
                now[code] = total / count
        column, own = _compare(new, binning, now, pieces, max_drift)
        columns.append(column)
        shares += own
    return Compared(int(count), tuple(columns), tuple(shares))


def _compare(
    new: NewRows, binning: Binning, now: Floats, pieces: float, max_drift: float
) -> tuple[CheckedColumn, list[BinShare]]:
    """`now` has shares of so many independent `pieces`."""
    name, labels, total = binning.axis.name, binning.labels, sum(binning.rows)
    before, alike = np.array(binning.rows) / total, "is like the run's"
    missing = float(now[0]), float(before[0])
    unseen: float | None = 0.0 if binning.axis.values is None else None
    expected = unseen
    if binning.known_labels is not None:
        seen = next((r.seen_rows for r in new.result.references if r.name == name), total)
        # The share of the run's rows that brought a new label bounds Good and Turing's estimate.
        unseen, expected = float(now[-1]), min(binning.known_labels * new.cluster_rows / seen, 1)
        # New labels take their share from the rare ones first.
        before[-1] = min(unseen, expected) * (1 - before[0])
        before[-2] = max(before[-2] - before[-1], 0)
        before[1:-1] *= (1 - before[0] - before[-1]) / (before[1:-1].sum() or 1)
    if binning.is_date and _mean_place(now) > _mean_place(before):
        alike += ", though its dates have moved on" if now[-1] > 0 else ""
        before, now = (np.r_[each[:2], each[2:].sum()] for each in (before, now))
        labels = [*labels[:2], "in or after the run's range"]
    counts = before.clip(0) * max(total / new.cluster_rows, 1), now * pieces
    index = round(drift(*counts), 10)
    is_sure = log_p_value(*counts) < math.log(_FALSE_ALARMS / len(new.result.selected))
    reason = alike if index <= max_drift else "differs, but so few rows may do so by chance"
    passed = index <= max_drift or not is_sure
    if not passed:
        at = int(np.argmax(now - before))
        reason = f"{now[at]:.1%} of the rows are “{labels[at]}”, against {before[at]:.1%} expected"
    bins = [
        BinShare(name, *each)
        for each in zip(labels, now.tolist(), before.clip(0).tolist(), strict=True)
        if any(each[1:])
    ]
    return CheckedColumn(name, passed, reason, index, *missing, unseen, expected), bins


def _mean_place(shares: Floats) -> float:
    """Of the values that are not missing, among the bins."""
    return float(shares[1:] @ np.arange(len(shares) - 1) / (shares[1:].sum() or 1))
