"""The policy of a selection, and the one cut that it makes in the held-out curve."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlfs.model.held_out import Measured
from sqlfs.search.forward import NEGLIGIBLE
from sqlfs.search.units import Units

DEFAULT_RETAIN = 0.99
# By default the loss may not rise by more than this share either, so that a rule without noise
# keeps all of its columns.
_MAX_LOSS_RISE = 0.2
# If D2 is uncertain by 1%, the cut may keep 1% more of the columns as a precaution, up to this.
_MAX_SPARE = 0.03


@dataclass(frozen=True, kw_only=True)
class Plan:
    units: Units
    seed: int
    kept: frozenset[int] = frozenset()
    preferred: frozenset[int] = frozenset()
    retain: float | None = None
    max_features: int | None = None
    balanced: bool = False
    resamples: int | None = None
    purchases: Mapping[frozenset[int], float] = field(default_factory=dict)
    """Sets of features, each with what it costs to use any of them."""
    budget: float | None = None

    def cost(self, features: Iterable[int]) -> float | None:
        used = set(features)
        return (
            sum(cost for some, cost in self.purchases.items() if some & used)
            if self.purchases
            else None
        )

    def fitting(self, units: Iterable[int]) -> list[int]:
        """Those that fit within `max_features` and the budget, taken in their order."""
        if self.max_features is None and self.budget is None:
            return list(units)
        fitting: list[int] = []
        for unit in units:
            features = self.units.features([*fitting, unit])
            is_affordable = self.budget is None or (self.cost(features) or 0) <= self.budget + 1e-9
            if is_affordable and len(features) <= (self.max_features or len(features)):
                fitting.append(unit)
        return fitting

    def allowance(self, best: float) -> float:
        """How much of the best D2 a selection may give up."""
        if self.retain is not None:
            return (1 - self.retain) * max(best, 0)
        return min((1 - DEFAULT_RETAIN) * max(best, 0), _MAX_LOSS_RISE * (1 + NEGLIGIBLE - best))


class Doubt(NamedTuple):
    """How far a cut may go beyond the least size, where the curve is too noisy to trust that."""

    telling: int
    """The number of units that are surely beyond chance."""
    columns: int
    rows: int
    is_shrunk: bool
    """Whether columns entered without beating chance, so that the cut may also stop earlier."""


def cut(
    curve: Mapping[float, Measured],
    plan: Plan,
    limit: float | None,
    best: float | None = None,
    doubt: Doubt | None = None,
) -> tuple[float, float]:
    """The least price whose held-out D2 is within the allowance of the best, and that best.

    A `best` that is known from elsewhere stands in for the curve's own.
    """
    d2s = {price: each.steady for price, each in curve.items()}
    best = _top(list(d2s.values()), plan) if best is None else best
    d2s = {price: d2 for price, d2 in d2s.items() if limit is None or price <= limit}
    goal = min(best, max(d2s.values()))
    least = min(price for price, d2 in d2s.items() if d2 >= goal - plan.allowance(goal))
    if doubt is None or plan.retain is not None or goal <= 0:
        return least, best
    # Sizes that the held-out rows cannot tell from the best. Their middle is safer than their ends.
    error = curve[least].error
    plateau = [price for price, d2 in d2s.items() if d2 >= min(goal - error / 2, d2s[least])]
    most = doubt.telling if doubt.is_shrunk else max(doubt.telling, least)
    plateau = [price for price in plateau if price <= most] or plateau[:1]
    if doubt.is_shrunk and doubt.rows < 2 * doubt.columns:
        return plateau[len(plateau) // 2], best
    # A precaution must not lower the held-out D2.
    later = [p for p in plateau if p >= least and d2s[p] >= d2s[least]] or plateau[-1:]
    spare = round(min(error / goal, _MAX_SPARE) * min(doubt.columns, doubt.rows / 2))
    return later[min(spare, len(later) // 2)], best


def _top(d2s: Sequence[float], plan: Plan) -> float:
    """The D2 to aim at. By default, a last small rise that takes many columns does not count."""
    highest = max(d2s)
    allowance = plan.allowance(highest) * (plan.retain is None)
    near = [at for at, d2 in enumerate(d2s) if d2 >= highest - 2 * allowance]
    return d2s[max(near, key=lambda at: d2s[at] - at * allowance * 3 / 4)]
