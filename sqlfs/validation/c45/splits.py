"""The choice of a node's test by gain ratio."""

from collections.abc import Iterator

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.c45.gains import NodeClasses, score_nominal, score_numeric
from sqlfs.validation.c45.nodes import TOLERANCE, Rows, Split
from sqlfs.validation.c45.training import TrainingSet

# Columns are scored in blocks of about this many cells, which stay in the processor's cache.
BLOCK_CELLS = 1 << 15
MANY_VALUES_SHARE = 0.3
AVERAGE_GAIN_SLACK = 1e-3
MIN_GAP = 1e-5
MIN_GAP_SHARE = 1e-3


class Splitter:
    def __init__(self, training: TrainingSet, min_leaf: float) -> None:
        self.training = training
        self.min_leaf = min_leaf
        self.numeric = np.flatnonzero(training.levels == 0)
        self.nominal = np.flatnonzero(training.levels)
        self.numbers = training.columns[self.numeric]
        self.min_gaps = _min_gaps(self.numbers)
        self.codes = np.nan_to_num(training.columns[self.nominal] + 1, copy=False).astype(np.int32)
        # A near-identifier is left out of the average gain, which a split must reach.
        few_valued = training.levels < MANY_VALUES_SHARE * training.rows.weights.sum() - TOLERANCE
        self.sets_average = few_valued if few_valued.any() else ~few_valued

    def best_split(self, rows: Rows) -> Split | None:
        training = self.training
        node = NodeClasses(training.labels[rows.indexes], rows.weights, training.n_classes)
        gain, information = np.empty((2, len(training.levels)))
        around_cut = np.empty((len(training.levels), 2))
        for block, columns in _blocks(self.nominal, rows):
            codes = self.codes[block].take(rows.indexes, axis=1).astype(np.intp)
            width = int(training.levels[columns].max()) + 1
            gain[columns], information[columns] = score_nominal(codes, width, node, self.min_leaf)
        for block, columns in _blocks(self.numeric, rows):
            numbers = self.numbers[block].take(rows.indexes, axis=1)
            scores, around_cut[columns] = score_numeric(
                numbers, self.min_gaps[block], node, self.min_leaf
            )
            gain[columns], information[columns] = scores

        averaged = gain[self.sets_average & ~np.isnan(gain)]
        if len(averaged) == 0:
            return None
        contenders = np.flatnonzero(gain >= averaged.mean() - AVERAGE_GAIN_SLACK)
        ratios = gain[contenders] / np.maximum(information[contenders], TOLERANCE)
        if ratios.max() <= TOLERANCE:
            return None
        column = int(contenders[np.argmax(ratios >= ratios.max() - TOLERANCE)])
        if training.levels[column]:
            return Split(column, int(training.levels[column]))
        return Split(column, 2, self._threshold(column, *around_cut[column].tolist()))

    def _threshold(self, column: int, below: float, above: float) -> float:
        """The largest training value that is not above the midpoint of a cut."""
        if below == -np.inf:
            return below
        # Halving first cannot overflow. The 1e-9 keeps a value that only rounding puts above.
        midpoint = below / 2 + above / 2 + (above / 2 - below / 2) * 1e-9
        values = self.training.columns[column]
        return float(values[(values <= midpoint) & (values < above)].max(initial=below))


def _min_gaps(numbers: Floats) -> Floats:
    """J48 never cuts between values within MIN_GAP, which blinds it to a column in tiny units.

    So the gap here is at most a small share of the column's range.
    """
    finite = np.isfinite(numbers)
    highest = numbers.max(axis=1, where=finite, initial=-np.inf) * MIN_GAP_SHARE
    lowest = numbers.min(axis=1, where=finite, initial=np.inf) * MIN_GAP_SHARE
    return np.asarray(np.clip(highest - lowest, 0.0, MIN_GAP))


def _blocks(columns: Integers, rows: Rows) -> Iterator[tuple[slice, Integers]]:
    step = max(1, BLOCK_CELLS // len(rows.indexes))
    for start in range(0, len(columns), step):
        block = slice(start, start + step)
        yield block, columns[block]
