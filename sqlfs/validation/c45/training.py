"""The training rows, checked and laid out by column."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sqlfs.arrays import Floats, sum_by
from sqlfs.errors import DataError
from sqlfs.validation.c45.nodes import Rows


class TrainingSet:
    def __init__(
        self,
        values: ArrayLike,
        labels: ArrayLike,
        levels: Sequence[int],
        weights: ArrayLike | None,
    ) -> None:
        self.levels = np.asarray(levels, dtype=np.intp)
        self.columns = by_column(values, len(self.levels))
        n_rows, codes = self.columns.shape[1], np.asarray(labels)
        if n_rows == 0:
            raise DataError("A tree cannot grow on no rows. Pass at least one.")
        if codes.shape != (n_rows,) or codes.dtype.kind not in "biu" or codes.min() < 0:
            raise DataError(
                f"The labels must be {n_rows} integer codes from 0 up, one for each row."
            )
        self.rows = Rows.whole(n_rows)
        if weights is not None:
            self.rows.weights[:] = np.asarray(weights)
        self.n_classes = int(codes.max()) + 1
        # NumPy sorts narrow integers in linear time.
        self.labels = codes.astype(np.min_scalar_type(self.n_classes))
        for column in np.flatnonzero(self.levels).tolist():
            self._check_codes(column)

    def class_weights(self, rows: Rows) -> Floats:
        return sum_by(self.labels[rows.indexes], rows.weights, self.n_classes)

    def _check_codes(self, column: int) -> None:
        values, count = self.columns[column], self.levels[column]
        is_code = (values >= 0) & (values < count) & (values == np.floor(values))
        if count < 0 or not (is_code | np.isnan(values)).all():
            raise DataError(
                f"Column {column} is declared with {count} nominal values, so it may hold only "
                "NaN and whole codes from 0 to below that. Declare 0 for a numeric column."
            )


def by_column(values: ArrayLike, n_columns: int) -> Floats:
    """A rows x columns table as columns x rows, which keeps each column in one piece."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] != n_columns:
        raise DataError(f"Expected rows of {n_columns} columns, but the shape is {table.shape}.")
    return np.ascontiguousarray(table.T)
