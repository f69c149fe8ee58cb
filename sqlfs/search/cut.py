"""The policy of a selection, and the one cut that it makes in the held-out curve."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlfs.search.units import Units

DEFAULT_RETAIN = 0.99
# By default the loss may not rise by more than this either, so a rule without noise stays whole.
_MAX_LOSS_RISE = 0.2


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
        """Those that there is room for, in their order."""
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
            return (1 - self.retain) * best
        return min((1 - DEFAULT_RETAIN) * best, _MAX_LOSS_RISE * (1.0005 - best))


def cut(
    curve: Mapping[float, float], plan: Plan, limit: float | None, best: float | None = None
) -> float:
    """The least price whose held-out D2 comes within the allowance of the best within the limit."""
    within = {
        price: d2
        for price, d2 in curve.items()
        if limit is None or price <= limit or price == min(curve)
    }
    most = max(within.values())
    best = most if best is None else max(best, most)
    enough = min(best - plan.allowance(max(best, 0)), most)
    return min(price for price, d2 in within.items() if d2 >= enough)
