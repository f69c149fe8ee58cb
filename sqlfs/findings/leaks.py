"""Warns of columns that give the target away."""

from collections.abc import Collection
from dataclasses import replace

from sqlfs.errors import named
from sqlfs.measures.leaks import leaks_by_missing, leaks_by_value
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import GLANCE, Sample, draw_sample
from sqlfs.search.answer import Alone
from sqlfs.search.plan import Plan
from sqlfs.search.study import start
from sqlfs.search.units import Units
from sqlfs.search.worth import measure_alone

_MAX_NAMED = 10


def leak_warnings(dataset: Dataset, drawn: Dataset, singles: Alone | None) -> list[str]:
    """`singles` are the units of `drawn`, which may have only some of the columns."""
    alone = {drawn.usable[u].name: singles.d2s[u] for u in singles.telling} if singles else {}
    what = "the target" if dataset.number else "the class"
    followed = "the event" if dataset.rows.event else what
    by_missing = leaks_by_missing(dataset)
    by_value = leaks_by_value(alone, is_numeric=bool(dataset.number))
    by_value = [name for name in by_value if name not in by_missing]
    least = min((alone[name] for name in by_value), default=0)
    return [
        *_warning(by_value, f"{what} away on its own, explaining {least:.0%}"),
        *_warning(by_missing, f"{followed} away by being missing (NULL) or not"),
    ]


def find_leaks(dataset: Dataset, drawn: Dataset, sample: Sample | None) -> list[str]:
    """The warnings for a job without a search of its own. The sample has the columns of `drawn`."""
    plan = Plan(units=Units.with_families(drawn, ()), seed=0)
    singles = measure_alone(start(drawn, plan, sample)) if sample and sample.inputs else None
    return leak_warnings(dataset, drawn, singles)


def examine_suspects(dataset: Dataset, suspects: Collection[str]) -> list[str]:
    """For a job that has drawn no sample: a small one of a few columns will do."""
    few = replace(dataset, profiles=tuple(p for p in dataset.usable if p.name in suspects))
    return find_leaks(dataset, few, draw_sample(few, 0, GLANCE) if few.profiles else None)


def _warning(names: list[str], how: str) -> list[str]:
    if not names:
        return []
    more = f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
    return [
        f"{', '.join(map(repr, names[:_MAX_NAMED]))}{more} {'each give' if names[1:] else 'gives'} "
        f"{how}. If that is only known after the fact, it is a leak: leave it out with "
        f"{named('exclude')}."
    ]
