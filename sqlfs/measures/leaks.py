"""Columns that give the class away, as one recorded after the fact would."""

from collections.abc import Iterable, Sequence

from sqlfs.engines.table import Family
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset

_SHARE_LEFT = 0.02
_FEWEST_ROWS = 10


def leaks_by_value(count: Inconsistency, features: Iterable[int]) -> list[int]:
    """The features that alone remove nearly all of the inconsistency."""
    encoded = count.encoded
    if encoded.rows - max(encoded.class_counts) < _FEWEST_ROWS:
        return []
    # A column with few rows to each value is consistent whatever the class.
    plain = [f for f in sorted(features) if 3 * encoded.fields[f].levels <= encoded.rows]
    without_any, *alone = count([Subset(), *(Subset([feature]) for feature in plain)])
    return [f for f, left in zip(plain, alone, strict=True) if left <= _SHARE_LEFT * without_any]


def leaks_by_missing(dataset: Dataset) -> list[str]:
    """The columns, skipped ones too, that are missing in some classes and present in the others."""
    rows = dataset.rows
    partly_missing = [
        profile
        for profile in dataset.profiles
        if _FEWEST_ROWS <= profile.missing <= rows.count - _FEWEST_ROWS
        or (
            profile.column.family is Family.UNUSABLE and profile.column not in dataset.roles.exclude
        )
    ]
    marks = {
        place: f"case when {each.value(rows)} is not null then 1 end"
        for place, each in enumerate(partly_missing)
    }
    present = [[0] * len(rows.class_counts) for _ in partly_missing]
    for place, label, n in rows.fetch_stacked("preparation/present_by_class", marks):
        present[place][label] = n
    return [
        profile.name
        for profile, counts in zip(partly_missing, present, strict=True)
        if _follows_class(counts, rows.class_counts)
    ]


def _follows_class(present: Sequence[int], class_counts: Sequence[int]) -> bool:
    exceptions = sum(min(n, all_n - n) for n, all_n in zip(present, class_counts, strict=True))
    rarer = min(sum(present), sum(class_counts) - sum(present))
    return rarer >= _FEWEST_ROWS and exceptions <= _SHARE_LEFT * rarer
