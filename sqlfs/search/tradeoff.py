"""The best subset of each size around a selection, for trading columns against inconsistency."""

from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.encoded import Subset

_VISITS = 4_000_000
_MOST_SUBSETS = 600
_LARGER_SIZES = 5
_MOST_COLUMNS = 100


def known_losses(count: Inconsistency, selected: Subset) -> dict[int, int]:
    """How much the count rises without each selected column, as far as that was counted."""
    return {
        feature: count.known[selected - {feature}] - count.of(selected)
        for feature in selected
        if selected - {feature} in count.known
    }


def explore_sizes(count: Inconsistency, selected: Subset, keep: Subset, ranked: list[int]) -> None:
    """Walks down and up from the selection, trying as many columns a step as is cheap."""
    if len(selected) > _MOST_COLUMNS:
        return
    count([selected - {feature} for feature in sorted(selected)])
    losses = known_losses(count, selected)
    to_drop = sorted(selected - keep, key=lambda feature: (losses[feature], feature))
    to_add = [feature for feature in ranked if feature not in selected]
    affordable = min(_VISITS // max(count.encoded.stored, 1), _MOST_SUBSETS)
    width = affordable // (len(to_drop) + _LARGER_SIZES)
    for changes, steps in [(to_drop, _MOST_COLUMNS), (to_add, _LARGER_SIZES if width else 0)]:
        subset = selected
        for _ in range(min(steps, len(changes))):
            counts = count([subset ^ {feature} for feature in changes[: max(width, 1)]])
            subset ^= {changes.pop(counts.index(min(counts)))}


def best_by_size(count: Inconsistency, selected: Subset, keep: Subset) -> list[tuple[Subset, int]]:
    """Of all subsets counted, the least inconsistent of each size. The selection wins a tie."""
    count.of(selected)
    best = {len(selected): selected}
    for subset, value in count.known.items():
        if subset >= keep and value < count.known[best.setdefault(len(subset), subset)]:
            best[len(subset)] = subset
    return [(best[size], count.known[best[size]]) for size in sorted(best)]
