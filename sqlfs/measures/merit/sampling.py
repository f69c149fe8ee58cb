"""Stratified sampling of query rows, and how often to permute the classes."""

from collections.abc import Sequence
from itertools import accumulate

MAX_UNSAMPLED_ROWS = 10_000
MIN_QUERY_ROWS = 1_000
MAX_PERMUTATIONS = 8

_MIN_ROWS_OF_A_CLASS = 10
_MAX_PERMUTED_VALUES = 300_000


def query_quotas(class_counts: Sequence[int], sample: int | str | None) -> list[int]:
    """How many rows of each class are query rows: in proportion, with a floor for rare classes."""
    rows = sum(class_counts)
    if sample is None:
        sample = max(MIN_QUERY_ROWS, MAX_UNSAMPLED_ROWS**2 // rows)
    if isinstance(sample, str) or sample >= rows:
        return list(class_counts)
    floor = max(1, min(_MIN_ROWS_OF_A_CLASS, sample // len(class_counts)))
    floors = [min(size, floor) for size in class_counts]
    spare_rows = [size - least for size, least in zip(class_counts, floors, strict=True)]
    spare = max(int(sample) - sum(floors), 0)
    # Rounding the running total makes the parts add up exactly.
    ends = [spare * upto // max(rows - sum(floors), 1) for upto in accumulate(spare_rows)]
    return [f + end - start for f, start, end in zip(floors, [0, *ends], ends, strict=False)]


def permutation_count(rows: int, distinct_rows: int, columns: int) -> int:
    """Permutations steady the score but take time, above all by keeping equal rows apart."""
    by_size = _MAX_PERMUTED_VALUES // (rows * columns)
    return max(1, min(MAX_PERMUTATIONS, by_size, 2 * MAX_PERMUTATIONS * distinct_rows // rows))
