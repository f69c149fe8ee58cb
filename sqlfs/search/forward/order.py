"""Puts every unit into one order, from a path."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

import numpy as np

from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.path import Path


def ranked_units(fitter: Fitter, path: Path, first: Collection[int] = ()) -> list[int]:
    """The `first`, then the others that entered, then the rest by their evidence."""
    # The best subsets are nearly nested, so a unit that is in more of them comes earlier.
    counts, falls, before = Counter[int](), defaultdict[int, float](float), -math.inf
    for state, loss in zip(path.best.values(), path.losses.values(), strict=True):
        counts.update(state.units)
        for unit in state.units:
            falls[unit] += max(before - loss, 0)
        before = loss
    # Of units that are in equally many, the one whose subsets gained more comes earlier.
    entered = sorted(counts, key=lambda unit: (-counts[unit], -falls[unit]))
    evidence = fitter.offers(fitter.resumed(*path.within())).evidence + path.peak
    rest = np.argsort(-evidence.round(3), kind="stable").tolist()
    units = dict.fromkeys([*entered, *rest])
    return sorted(filter(fitter.choices.sizes.item, units), key=lambda unit: unit not in first)
