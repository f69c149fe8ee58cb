"""Finds the columns that tell in the earlier rows, but no longer in the later ones."""

import math

from sqlfs.model.design import Design
from sqlfs.model.fit import Fit
from sqlfs.model.rows import Split
from sqlfs.search.forward import NEGLIGIBLE, Forward
from sqlfs.search.market import Market


def find_dead(design: Design, market: Market) -> set[int]:
    """Backward elimination by the later rows' error, and again for the items that then enter."""
    is_later = design.rows.is_later
    if is_later.all() or not is_later.any():
        return set()
    earlier, later = (design.moments(Split(train, is_later)) for train in (~is_later, is_later))

    def gain(fit: Fit) -> float:
        """The later rows' squared error that a fit to the earlier ones removes."""
        beta = Fit.solved(earlier, fit.at, fit.penalty).beta
        curved = later.gram.part(fit.at, fit.at) @ beta
        return float((beta * (2 * later.cross[fit.at] - curved)).sum() - later.optimism @ fit.terms)

    forward = Forward(design.moments(design.rows.whole), market)
    state, dead = forward.path.within(math.inf), set()
    while fewer := {i: forward.without(state, i) for i in sorted(set(state.items) - market.kept)}:
        item, own = max(fewer, key=lambda i: gain(fewer[i].fit)), gain(state.fit)
        if own - gain(fewer[item].fit) > NEGLIGIBLE * abs(own):
            break
        dead.add(item)
        state = fewer[item]
    return dead and dead | find_dead(design, market.without(dead))
