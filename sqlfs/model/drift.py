"""How the rows change over time."""

import re

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.model.binning import FINE
from sqlfs.model.kinds import kind_of
from sqlfs.model.learning import cross_fit
from sqlfs.model.rows import Rows

_DECILES = 10
_BIRTH = re.compile(r"birth|(^|[\W_])(dob|born)($|[\W_])", re.IGNORECASE)
_GENERATION = 30 * 365 * 86_400


def stability_index(rows: Rows, index: int) -> float:
    """An input's population stability index between the earlier and the later rows, on ten bins."""
    bins, is_later = rows.bins(index, _DECILES), rows.is_later[rows.fold]
    earlier, later = (
        sum_by(bins.codes, rows.weights * x, bins.levels) for x in (~is_later, is_later)
    )
    return population_stability(earlier, later)


def population_stability(before: Floats, now: Floats) -> float:
    """Of two sets of counts. Each bin that occurs gets half a row, so a new one stays finite."""
    counts = np.array([before, now])[:, before + now > 0] + 0.5
    earlier, later = counts / counts.sum(1, keepdims=True)
    return float((later - earlier) @ np.log(later / earlier))


def may_date_the_rows(rows: Rows, index: int, name: str) -> bool:
    """Whether a date can be when the rows arose. A birth date is an age, and so a plain cause."""
    dates = rows.distinct(index)[0]
    if _BIRTH.search(name) or len(dates) < 2:
        return False
    # Only a regular series, such as monthly figures, is kept up for a generation.
    short, long = np.quantile(np.diff(dates), [0.25, 0.75])
    return bool(dates[-1] - dates[0] < _GENERATION or long < 1.2 * short)


def drifts_along(rows: Rows, index: int) -> bool:
    """Whether the periods of a date explain a hundredth of the target, well beyond chance."""
    target = kind_of(rows).first_target(rows)
    weighted = np.r_[target.weights[None], target.values * target.weights]
    return bool(
        cross_fit(rows, [rows.bins(index, FINE)], weighted).gain
        > max(target.weights.sum() / 100, FINE)
    )
