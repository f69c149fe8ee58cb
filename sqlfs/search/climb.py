"""Steepest descent over subsets."""

from collections.abc import Sequence
from itertools import combinations

from sqlfs.preparation.encoded import Subset
from sqlfs.search.history import Cost

_WIDE_MOVE_COLUMNS = 8


def climb(
    cost: Cost, start: Subset, pool: Sequence[int], max_size: int, *, wide_moves: bool = False
) -> Subset:
    """Adds or drops a column while that helps. With `wide_moves`, also swaps one or adds two."""

    def best_of(subsets: Sequence[Subset]) -> Subset:
        allowed = [subset for subset in subsets if len(subset) <= max_size]
        costs = cost(allowed)
        return allowed[costs.index(min(costs))]

    current = start
    while True:
        outside = [feature for feature in pool if feature not in current]
        larger = [current | {feature} for feature in outside]
        smaller = [current - {feature} for feature in sorted(current)]
        better = best_of([current, *smaller, *larger])
        if better == current and wide_moves:
            if len(current) < max_size:
                outside = [f for _, f in sorted(zip(cost(larger), outside, strict=True))]
            nearest = outside[:_WIDE_MOVE_COLUMNS]
            swaps = [subset | {feature} for subset in smaller for feature in nearest]
            better = best_of([current, *swaps, *map(current.union, combinations(nearest, 2))])
        if better == current:
            return current
        current = better
