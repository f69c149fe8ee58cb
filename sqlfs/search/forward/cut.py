"""The one cut: from a held-out curve and a policy to a subset."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlfs.arrays import Floats
from sqlfs.model.held_out import Measured
from sqlfs.options import DEFAULT_RETAIN
from sqlfs.search.forward.choices import UNLIMITED, Extent
from sqlfs.search.forward.path import NEGLIGIBLE

# By default the loss may not rise by more than this share either, so that a rule without noise
# keeps all of its columns.
_MAX_LOSS_RISE = 0.2
# A noisy curve hides small gains. So for each 1% of relative error in D2, the default keeps this
# many percent more columns.
_PRECAUTION = 4
# A spare unit needs a nat more than Bonferroni's threshold, or this share of the evidence of the
# weakest unit that is needed.
_LIKE_THE_REST = 1 / 3


class Point(NamedTuple):
    units: tuple[int, ...]
    measured: Measured


@dataclass(frozen=True)
class Curve:
    points: Mapping[Extent, Point]
    """In the order of their extents."""
    best: Measured
    """With any number of columns. It may be that of a model which is no point."""
    evidence: Floats
    """By unit, in nats: its highest, in the search in which every column had to beat chance."""
    decisive: tuple[int, ...] = ()
    """Rare flags that decide their rows, and yet add little to D2."""
    rule: Point | None = None
    """The fewest units that are as consistent on all rows, where that can be trusted."""
    is_rule_exact: bool = False
    """Whether they fix the target without exception."""

    def reach(self, limit: Extent) -> float:
        """The best D2 of the points within a limit."""
        return max(own.measured.robust_d2 for at, own in self.points.items() if at.is_within(limit))


class Cut(NamedTuple):
    units: tuple[int, ...]
    spare: frozenset[int] = frozenset()
    """Those of the units that are only a precaution."""


def cut(curve: Curve, retain: float | None, limit: Extent) -> Cut:
    """The cheapest, then smallest, subset that keeps its share of the best D2 or comes nearest."""
    d2s = {at: each.measured.robust_d2 for at, each in curve.points.items() if at.is_within(limit)}
    reach = curve.reach(limit)
    goal = _goal(curve, reach, retain or DEFAULT_RETAIN)
    if retain is not None or reach <= 0:
        own = Cut(curve.points[next(at for at in d2s if d2s[at] >= min(goal, reach))].units)
    else:
        strict = max(goal, reach - _MAX_LOSS_RISE * (1 + NEGLIGIBLE - reach))
        own = _with_precaution(curve, d2s, next(at for at in d2s if d2s[at] >= min(strict, reach)))
    if (rule := curve.rule) and rule.measured.robust_d2 >= goal:
        loses_a_flag = set(curve.decisive).intersection(own.units).difference(rule.units)
        if curve.is_rule_exact or (len(rule.units) < len(own.units) and not loses_a_flag):
            return Cut(rule.units)
    return own


def _goal(curve: Curve, reach: float, share: float) -> float:
    """The D2 to keep, where `reach` is the best within the limit."""
    best, is_limited = curve.best.robust_d2, curve.reach(UNLIMITED) > reach
    # A lead of all columns that no subset can match, and that may be luck, is not chased.
    is_luck = reach < share * best < reach + 2 * curve.best.robust_error
    return share * (reach if is_limited or is_luck else best)


def _with_precaution(curve: Curve, d2s: Mapping[Extent, float], least: Extent) -> Cut:
    enough, measured = curve.points[least]
    size = round(least.size * (1 + _PRECAUTION * measured.robust_error / max(d2s.values())))
    # The next unit on the path is often a false discovery, if it is far weaker than the rest.
    weakest = min((curve.evidence[unit] for unit in enough), default=math.inf)
    bar = min(math.log(2 * len(curve.evidence)) + 1, weakest * _LIKE_THE_REST)
    sure = {unit for unit, own in enumerate(curve.evidence) if own > bar}.union(enough)
    fitting = (curve.points[at].units for at in d2s if at.is_within(Extent(least.cost, size)))
    *_, units = filter(sure.issuperset, fitting)
    return Cut(tuple(dict.fromkeys(units + curve.decisive)), frozenset(units).difference(enough))
