"""Target leakage: columns that give the target away, as one recorded after the fact would."""

from collections.abc import Mapping, Sequence

from sqlfs.engines.table import Family
from sqlfs.preparation.dataset import Dataset

# Bounds on a column's D2 alone, by whether the target is a number. They are higher for a number,
# which one honest column often explains well.
_PERFECT = {False: 0.93, True: 0.97}
_NEARLY_PERFECT = {False: 0.7, True: 0.9}
# A nearly perfect column is suspect if the best weaker one has between these shares of its D2.
_RIVAL_SHARES = 0.05, 0.4
_EXCEPTIONS = 0.02
_MIN_ROWS = 10


def leaks_by_value(d2_alone: Mapping[str, float], *, is_numeric: bool) -> list[str]:
    strong = {name: d2 for name, d2 in d2_alone.items() if d2 >= _NEARLY_PERFECT[is_numeric]}
    rival = max((d2 for name, d2 in d2_alone.items() if name not in strong), default=0)
    low, high = _RIVAL_SHARES
    return [n for n, d2 in strong.items() if d2 >= _PERFECT[is_numeric] or low < rival / d2 < high]


def leaks_by_missing(dataset: Dataset) -> list[str]:
    """The columns, skipped ones too, that are missing in some classes and present in the others."""
    rows = dataset.rows
    partly_missing = [
        profile
        for profile in dataset.profiles
        if 0 < profile.missing < rows.stored
        or (
            profile.column.family is Family.UNUSABLE
            and profile.column not in dataset.roles.set_aside
        )
    ]
    # Only a column that is present in about as many rows as some classes have can follow them.
    if len(rows.class_counts) == 2 and rows.stored == rows.count:
        partly_missing = [
            each
            for each in partly_missing
            if not each.missing or min(abs(each.missing / n - 1) for n in rows.class_counts) < 0.1
        ]
    marks = {
        index: f"case when {each.value(rows)} is not null then 1 end"
        for index, each in enumerate(partly_missing)
    }
    present = [[0] * len(rows.class_counts) for _ in partly_missing]
    for index, _, label, n in rows.fetch_stacked("preparation/cells", marks):
        present[index][label] = n
    return [
        profile.name
        for profile, counts in zip(partly_missing, present, strict=True)
        if _follows_class(counts, rows.class_counts)
    ]


def _follows_class(present: Sequence[int], class_counts: Sequence[int]) -> bool:
    exceptions = sum(min(n, all_n - n) for n, all_n in zip(present, class_counts, strict=True))
    rarer = min(sum(present), sum(class_counts) - sum(present))
    return rarer >= _MIN_ROWS and exceptions <= _EXCEPTIONS * rarer
