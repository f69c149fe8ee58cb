"""The chance screen: which columns may be selected at all, and which must be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median

from sqlfs.measures.association import Association
from sqlfs.measures.interactions import chance_bar
from sqlfs.preparation.encoded import Subset
from sqlfs.search.climb import climb
from sqlfs.search.core import CoreSearch, strongest

_SIGNAL_LEVEL = 0.005
_LEVEL = 0.025
_REDUNDANCY_LEVEL = 0.01
_THIN_CLASS_ROWS = 30
_MOST_CLASS_CORES = 64
_CLASS_CORE_LEADS = 48


@dataclass(frozen=True)
class Screening:
    candidates: Subset
    core: Subset = frozenset()
    class_cores: Mapping[int, int] = field(default_factory=dict)
    """For each column that a single class needs beyond the core, that class."""
    explained_by: Mapping[int, int] = field(default_factory=dict)
    """For each column that only echoes a core column, that column."""

    @property
    def held(self) -> Subset:
        return self.core.union(self.class_cores)


def screen(test: Association, search: CoreSearch, keep: Subset, max_size: int) -> Screening:
    """Admits the columns that are beyond chance, given a finished search for the core."""
    features, core = test.encoded.features, search.core
    alone = test.of_each(features, Subset())
    if not _has_signal(test, search, alone):
        return Screening(keep)

    given_core = test.of_each(features, core)
    admitted = core.union(search.interacting, strongest(given_core, _bar(len(features))))
    telling = _step_down(alone)
    if _is_thin(test.encoded.class_counts) and 2 * len(telling) >= len(features):
        # Most columns tell something, and the rows are too few to show that the others do not.
        admitted = features
    explained_by = _find_echoes(test, telling - admitted, core)

    core = _beyond_kept(search, core, keep, max_size)
    pool = [f for f in strongest(alone) if f in admitted or f in telling]
    class_cores = {f: label for f, label in _class_cores(search, pool) if f not in core | keep}
    if len(core | keep) + len(class_cores) > max_size:
        class_cores = {}
    echoes = {f: by for f, by in explained_by.items() if f not in class_cores and f not in keep}
    return Screening((admitted | telling | keep).difference(echoes), core, class_cores, echoes)


def _bar(tests: int) -> float:
    return math.log(tests / _LEVEL)


def _has_signal(test: Association, search: CoreSearch, alone: Mapping[int, float]) -> bool:
    """A stricter first hurdle, so that pure noise selects nothing."""
    core = search.core
    if search.interacting or max(alone.values()) > chance_bar(1, len(alone), _SIGNAL_LEVEL):
        return True
    return test([(core, Subset())])[0] > chance_bar(len(core), len(alone), _SIGNAL_LEVEL)


def _step_down(surprises: Mapping[int, float]) -> Subset:
    """Holm's procedure."""
    ranked = strongest(surprises)
    for place, feature in enumerate(ranked):
        if surprises[feature] <= _bar(len(ranked) - place):
            return Subset(ranked[:place])
    return Subset(ranked)


def _is_thin(class_counts: tuple[int, ...]) -> bool:
    return median(class_counts) < _THIN_CLASS_ROWS


def _find_echoes(test: Association, features: Subset, core: Subset) -> dict[int, int]:
    """Given the whole core, the groups may be too small to show anything; one column is fair."""
    explained_by: dict[int, int] = {}
    least = dict.fromkeys(features, -math.log(_REDUNDANCY_LEVEL))
    for given in sorted(core):
        for feature, surprise in test.of_each(features, Subset([given])).items():
            if surprise < least[feature]:
                least[feature], explained_by[feature] = surprise, given
    return explained_by


def _beyond_kept(search: CoreSearch, core: Subset, keep: Subset, max_size: int) -> Subset:
    """The part of the core that the kept columns do not stand in for, as far as there is room."""
    if not keep:
        return core
    with search.sample.narrow(core | keep) as narrow:
        cost = search.cost_on(narrow)
        while core - keep:
            options = [core - {feature} for feature in sorted(core - keep)]
            now, *costs = cost([each | keep for each in [core, *options]])
            if min(costs) > now and len(core | keep) <= max_size:
                break
            core = options[costs.index(min(costs))]
    return core


def _class_cores(search: CoreSearch, pool: list[int]) -> list[tuple[int, int]]:
    """The columns that tell each class from all others, each with the first class that needs it.

    With many classes, a few columns splinter the rows into groups that are consistent by chance,
    before the columns that mark the single classes are in.
    """
    sample, needed = search.sample, dict[int, int]()
    if sample.classes == 2:
        return []
    largest_first = sorted(range(sample.classes), key=lambda label: -sample.class_counts[label])
    for label in largest_first[:_MOST_CLASS_CORES]:
        if set(pool) <= search.core.union(needed):
            break
        with sample.narrow(pool, versus=label) as one_against_rest:
            leads = pool
            if len(pool) > _CLASS_CORE_LEADS:
                test = Association(one_against_rest, search.progress)
                leads = strongest(test.of_each(pool, Subset()))[:_CLASS_CORE_LEADS]
            own = climb(search.cost_on(one_against_rest), Subset(), sorted(leads), len(leads))
        needed = dict.fromkeys(sorted(own), label) | needed
    return list(needed.items())
