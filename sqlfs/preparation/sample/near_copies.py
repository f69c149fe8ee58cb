"""Finds rows that are slightly altered copies of each other, such as one client's by month."""

from collections.abc import Collection

import numpy as np

from sqlfs.arrays import Floats, Integers

# Enough to notice near copies in a quarter of the rows, at the cost of a few passes over them.
_PROBES, _LEAST_SHARE = 32, 1 / 4
# More columns would make the search slow, and seldom part rows that agree in these.
_MAX_INPUTS = 24
# A larger cluster is a kind of row, and not one row.
_MAX_COPIES = 64
# Near copies lie so many times nearer to each other than to all but a tenth as many other rows.
_GAP, _STRAYS = 3, 0.1


def near_copies(values: Floats, nominal: Collection[int]) -> Integers | None:
    """Each row's cluster, or None if there are none. `values` is by input and different row."""
    if values.shape[1] <= 2 * _MAX_COPIES or not len(values):
        return None
    points = _standardised(values, nominal)
    if (radius := _radius(points)) is None:
        return None
    # These take long to import, and few tables get here.
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    count = points.shape[1]
    tree = KDTree(points.T)
    distances, nearest = tree.query(points.T, _MAX_COPIES, distance_upper_bound=radius)
    is_near = np.isfinite(distances)
    ends = is_near.nonzero()[0], np.asarray(nearest)[is_near]
    links = coo_array((np.ones(is_near.sum()), ends), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.intp)


def _standardised(values: Floats, nominal: Collection[int]) -> Floats:
    """A label becomes a random number, so that different ones lie as far apart as numbers do."""
    inputs = range(0, len(values), -(-len(values) // _MAX_INPUTS))
    points, rng = np.empty((len(inputs), values.shape[1]), np.float32), np.random.default_rng(0)
    for line, index in zip(points, inputs, strict=True):
        own = values[index]
        if index in nominal:
            codes = np.nan_to_num(own + 1).astype(np.intp)
            own = rng.permutation(codes.max() + 1)[codes].astype(float)
        few = own[:: len(own) // 1000 + 1]
        if not len(few := np.unique(few[np.isfinite(few)])):
            few = np.zeros(1)
        # The middle four fifths of the different values, which no wild one can stretch.
        low, high = few[[len(few) // 10, -1 - len(few) // 10]] / 2
        scaled = ((own / 2).clip(2 * low - high, 2 * high - low) - low) / (high - low or 1)
        line[:] = np.where(np.isnan(scaled), -1, scaled)
    return points


def _radius(points: Floats) -> float | None:
    """A distance with many pairs of rows below it, and next to none from there to thrice it.

    Where rows spread evenly, in any number of dimensions, most pairs would lie in that ring.
    """
    probes = points[:, np.linspace(0, points.shape[1] - 1, _PROBES).astype(np.intp)].T
    rough = np.einsum("in,in->n", points, points) - 2 * probes @ points
    nearest = np.argpartition(rough, _MAX_COPIES)[:, : _MAX_COPIES + 1]
    distances = np.linalg.norm(points.T[nearest] - probes[:, None], axis=2)
    # Equal rows may be natural repeats, which are judged elsewhere.
    apart = np.sort(distances[distances > 0])
    near, ring = np.arange(1, len(apart) + 1), apart.searchsorted(_GAP * apart, "right")
    firsts = np.sort(np.where(distances > 0, distances, np.inf).min(1))
    is_gap = (ring - near <= _STRAYS * near) & (apart >= firsts[int(_LEAST_SHARE * _PROBES)])
    is_gap &= _GAP * apart < np.median(distances.max(1))
    return float(apart[is_gap][-1] * _GAP**0.5) if is_gap.any() else None
