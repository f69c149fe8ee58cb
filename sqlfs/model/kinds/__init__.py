"""The kinds of target. Each has its working response, its loss, its final fit and its link."""

from collections.abc import Callable

from sqlfs.arrays import Floats
from sqlfs.model.kinds.base import Kind
from sqlfs.model.kinds.classes import classes_of
from sqlfs.model.kinds.counts import Counts
from sqlfs.model.kinds.numbers import Number
from sqlfs.model.kinds.survival import Survival
from sqlfs.model.rows import Rows
from sqlfs.results.base import CLASSIFICATION, COUNTS, REGRESSION, SURVIVAL

_BY_TASK: dict[str, Callable[[Rows, Floats], Kind]] = {
    CLASSIFICATION: classes_of,
    REGRESSION: Number.of,
    COUNTS: Counts.of,
    SURVIVAL: Survival.of,
}


def kind_of(rows: Rows) -> Kind:
    return _BY_TASK[rows.sample.task](rows, rows.weights)
