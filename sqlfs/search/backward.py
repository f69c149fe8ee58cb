"""Backward elimination: finds the units that later ones have made redundant."""

from collections.abc import Collection

import numpy as np

from sqlfs.measures.gain.fitting import Subspace
from sqlfs.measures.gain.model import Component, Floats, Term
from sqlfs.measures.gain.sums import Residuals
from sqlfs.search.forward import Forward

# The cost grows with their square.
_MAX_COMPONENTS = 80


def find_redundant(forward: Forward, suspects: Collection[int], allowance: float) -> set[int]:
    """Those whose tables can go, once the others are rescaled, at under `allowance` of D2 each.

    If the held-out rows are the later ones, they judge: a signal may have died.
    """
    if not suspects:
        return set()
    by_units: dict[frozenset[int], dict[Term, Floats]] = {}
    for term, table in forward.model.function.items():
        if term:
            units = frozenset(int(forward.units[axis.input]) for axis in term)
            by_units.setdefault(units, {})[term] = table
    owners, unpenalised = list(by_units)[:_MAX_COMPONENTS], np.zeros(forward.model.intercept.shape)
    suspects = set(suspects).difference(*list(by_units)[_MAX_COMPONENTS:])
    components = [Component(by_units[units], unpenalised) for units in owners]
    space = Subspace(Residuals(forward.sample, forward.model), components, [])
    held = int(forward.sample.by_time)

    def loss_without(units: set[int]) -> float:
        removed = [at for at, owner in enumerate(owners, 1) if owner & units]
        step = space.step([at for at in space.old if at not in removed], removed)
        return float(space.gram.loss_after(step)[held] / forward.null_loss[held])

    redundant: set[int] = set()
    while losses := {
        unit: loss_without(redundant | {unit}) for unit in sorted(suspects - redundant)
    }:
        weakest = min(losses, key=lambda unit: round(losses[unit], 9))
        if losses[weakest] - loss_without(redundant) > allowance:
            break
        redundant.add(weakest)
    return redundant
