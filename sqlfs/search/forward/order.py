"""Puts every unit into one order, from a path."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.path import Path


def ranked_units(fitter: Fitter, path: Path, first: Collection[int] = ()) -> list[int]:
    """The `first`, then the others that entered, then the rest by their evidence."""
    # The best subsets are nearly nested, so a unit that is in more of them comes earlier.
    states = reversed([*path.best.values()])
    entered = Counter(unit for state in states for unit in state.units).most_common()
    evidence = fitter.offers(fitter.resumed(*path.within())).evidence + path.peak
    rest = np.argsort(-evidence.round(3), kind="stable").tolist()
    units = dict.fromkeys([*(unit for unit, _ in entered), *rest])
    return sorted(filter(fitter.choices.sizes.item, units), key=lambda unit: unit not in first)
