"""Finds the columns that tell in the earlier rows, but no longer in the later ones."""

import numpy as np

from sqlfs.model.design import Design
from sqlfs.model.fit import Fit
from sqlfs.model.rows import Rows, Split
from sqlfs.search.forward.choices import Choices
from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.path import NEGLIGIBLE, find_path

# A column that is filled less than this share as often as before is no longer delivered.
_STILL_FILLED = 0.1


def find_unfilled(rows: Rows, choices: Choices) -> frozenset[int]:
    """The units that have next to no values in the later rows, but had them before."""
    is_later, filled = rows.is_later[rows.fold], dict[int, bool]()
    if is_later.all() or not is_later.any():
        return frozenset()
    for index, unit in enumerate(choices.unit_of.tolist()):
        is_present = ~rows.is_missing(index)
        expected = is_present[~is_later].mean() * is_later.sum()
        # A value that was always rare may be absent by chance.
        is_filled = is_present[is_later].sum() + 1 > _STILL_FILLED * expected
        filled[unit] = filled.get(unit, False) or is_filled
    return frozenset(unit for unit in filled if not filled[unit]) - choices.kept


def find_dead(design: Design, choices: Choices) -> frozenset[int]:
    """Backward elimination by the later rows' error, and again for the units that then enter."""
    is_later = design.rows.is_later
    if is_later.all() or not is_later.any():
        return frozenset()
    earlier, later = (design.moments(Split(train, is_later)) for train in (~is_later, is_later))

    def gain(fit: Fit) -> float:
        """The later rows' squared error that a fit to the earlier ones removes."""
        beta = Fit.solved(earlier, fit.at, fit.penalty).beta
        curved = later.gram.part(fit.at, fit.at) @ beta
        return float(np.vdot(beta, 2 * later.cross[fit.at] - curved) - later.optimism @ fit.terms)

    fitter = Fitter(design.moments(design.rows.whole), choices)
    state, dead = fitter.resumed(*find_path(fitter).within()), frozenset[int]()
    while fewer := {u: fitter.without(state, u) for u in sorted({*state.units} - choices.kept)}:
        unit, own = max(fewer, key=lambda u: gain(fewer[u].fit)), gain(state.fit)
        if own - gain(fewer[unit].fit) > NEGLIGIBLE * abs(own):
            break
        state, dead = fewer[unit], dead | {unit}
    return dead and dead | find_dead(design, choices.without(dead))
