"""Warns of columns that give the target away."""

from collections.abc import Collection
from dataclasses import replace

from sqlfs.errors import named
from sqlfs.measures.gain.evidence import critical_evidence
from sqlfs.measures.gain.marginals import Marginals, measure_marginals
from sqlfs.measures.gain.model import Floats
from sqlfs.measures.leaks import leaks_by_missing, leaks_by_value
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample, draw_sample

_MAX_NAMED = 10


def d2_alone(dataset: Dataset, sample: Sample, d2s: Floats) -> dict[str, float]:
    """By column: that of its best input."""
    best: dict[str, float] = {}
    for each, d2 in zip(sample.inputs, d2s.tolist(), strict=True):
        name = dataset.usable[each.feature].name
        best[name] = max(best.get(name, 0.0), d2)
    return best


def beyond_chance(dataset: Dataset, sample: Sample, marginals: Marginals) -> dict[str, float]:
    """As `d2_alone`, without what the best of many columns of noise would show."""
    is_telling = marginals.evidence > critical_evidence(len(sample.inputs))
    return d2_alone(dataset, sample, marginals.d2 * is_telling)


def leak_warnings(dataset: Dataset, alone: dict[str, float]) -> list[str]:
    what = "the target" if dataset.number else "the class"
    by_missing = leaks_by_missing(dataset)
    by_value = leaks_by_value(alone, is_numeric=bool(dataset.number))
    by_value = [name for name in by_value if name not in by_missing]
    least = min((alone[name] for name in by_value), default=0)
    return [
        *_warning(by_value, f"{what} away on its own, explaining {least:.0%}"),
        *_warning(by_missing, f"{what} away by being missing (NULL) or not"),
    ]


def find_leaks(dataset: Dataset, sample: Sample) -> list[str]:
    return leak_warnings(dataset, beyond_chance(dataset, sample, measure_marginals(sample)))


def examine_suspects(dataset: Dataset, suspects: Collection[str]) -> list[str]:
    """The warnings for a job that has drawn no sample: the least one of a few columns will do."""
    few = replace(dataset, profiles=tuple(p for p in dataset.usable if p.name in suspects))
    if not few.profiles:
        return leak_warnings(dataset, {})
    sample = draw_sample(few, seed=0, effort=0)
    return leak_warnings(dataset, beyond_chance(few, sample, measure_marginals(sample)))


def _warning(names: list[str], how: str) -> list[str]:
    if not names:
        return []
    more = f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
    return [
        f"{', '.join(map(repr, names[:_MAX_NAMED]))}{more} {'each give' if names[1:] else 'gives'} "
        f"{how}. If that is only known after the fact, it is a leak: leave it out with "
        f"{named('exclude')}."
    ]
