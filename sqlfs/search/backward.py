"""Backward elimination: finds the units that later ones have made redundant."""

from collections.abc import Collection

import numpy as np

from sqlfs.measures.gain.fitting import Subspace
from sqlfs.measures.gain.model import Component, Floats, Term
from sqlfs.measures.gain.sums import Residuals
from sqlfs.search.forward import Forward

# The cost grows with their square.
_MAX_COMPONENTS = 50
# Rescaling makes up for less than a new fit would, so this share of a gain may seem to be left.
_LEFT = 0.1


def find_redundant(forward: Forward, suspects: Collection[int], allowance: float) -> set[int]:
    """Those whose tables can go at little loss, once the others are rescaled.

    If the held-out rows are the later ones, they judge: a signal may have died, and then adds
    under `allowance` to their D2.
    """
    if not suspects:
        return set()
    by_units: dict[frozenset[int], dict[Term, Floats]] = {}
    for term, table in forward.model.function.items():
        units = frozenset(int(forward.units[axis.input]) for axis in term)
        by_units.setdefault(units, {})[term] = table
    owners, unpenalised = list(by_units)[:_MAX_COMPONENTS], np.zeros(forward.model.intercept.shape)
    suspects = set(suspects).difference(*list(by_units)[_MAX_COMPONENTS:])
    components = [Component(by_units[units], unpenalised) for units in owners]
    with Residuals(forward.sample, forward.model) as residuals:
        space = Subspace(residuals, components, are_new=False)
    held, gains = int(forward.sample.by_time), forward.gains

    def loss_without(units: set[int]) -> float:
        removed = [at for at, owner in enumerate(owners, 1) if owner & units]
        step = space.step([at for at in space.old if at not in removed], removed)
        return float(space.gram.loss_after(step)[held] / forward.null_loss[held])

    redundant: set[int] = set()
    while suspects - redundant:
        before = loss_without(redundant)
        rises = {
            unit: loss_without(redundant | {unit}) - before for unit in sorted(suspects - redundant)
        }
        idle = [u for u in rises if rises[u] < (allowance if held else _LEFT * gains[u])]
        if not idle:
            break
        redundant.add(min(idle, key=lambda unit: round(rises[unit], 9)))
    return redundant
