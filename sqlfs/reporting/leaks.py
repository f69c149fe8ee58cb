"""Warns of columns that give the class away."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlfs.measures.inconsistency import Inconsistency, Weights
from sqlfs.measures.leaks import leaks_by_missing, leaks_by_value
from sqlfs.options import CountOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset
from sqlfs.progress import Progress

_MOST_NAMED = 10


def leak_warnings(dataset: Dataset, by_value: Iterable[str]) -> list[str]:
    by_missing = leaks_by_missing(dataset)
    return [
        *_warning([name for name in by_value if name not in by_missing], "on its own"),
        *_warning(by_missing, "by being missing (NULL) or not"),
    ]


def examine_suspects(dataset: Dataset, suspects: Collection[str]) -> list[str]:
    """The warnings for a job that has not counted the columns already."""
    if not suspects:
        return leak_warnings(dataset, [])
    few = replace(dataset, profiles=tuple(p for p in dataset.usable if p.name in suspects))
    _, encoded = encode_dataset(few, CountOptions(), Progress())
    count = Inconsistency(encoded, Weights.of(dataset.rows.class_counts, None), Progress())
    leaks = leaks_by_value(count, encoded.features)
    return leak_warnings(dataset, (few.usable[feature].name for feature in leaks))


def _warning(names: list[str], how: str) -> list[str]:
    if not names:
        return []
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return [
        f"{', '.join(map(repr, names[:_MOST_NAMED]))}{more} "
        f"{'each give' if names[1:] else 'gives'} the class away {how}. If that is only known "
        "after the fact, it is a leak: leave it out with --exclude."
    ]
