"""Applies the discretiser that the user chose."""

import math
from collections.abc import Sequence

from sqlfs.options import CountOptions
from sqlfs.preparation.discretize.cells import Cuts, count_cells
from sqlfs.preparation.discretize.chimerge import chimerge_cuts
from sqlfs.preparation.discretize.mdl import mdl_cuts
from sqlfs.preparation.discretize.quantile import quantile_cuts
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NUMERIC, Profile, few_values

_ROWS_FOR_QUARTILES = 80
_LEAST_GAIN_SHARE = 0.001


def find_cuts(
    rows: LabelledRows, profiles: Sequence[Profile], options: CountOptions, table_width: int
) -> Cuts:
    """The cuts of each column that gets bins, by its index in `profiles`."""
    method = options.discretize
    most_unbinned = {"auto": few_values(rows.count), "none": math.inf}.get(method, -1)
    binned = {
        index: profile
        for index, profile in enumerate(profiles)
        if profile.kind == NUMERIC and profile.distinct > most_unbinned
    }
    if not binned:
        return {}
    bins = options.bins or (4 if rows.count >= _ROWS_FOR_QUARTILES else 2)
    with count_cells(rows, binned, exact=method == "mdl") as cells:
        if method == "mdl":
            return mdl_cuts(cells)
        if method == "chimerge":
            return chimerge_cuts(cells)
        if method == "quantile":
            return quantile_cuts(cells, list(binned), bins)
        # Among many columns some noise passes MDL's test, and its cut would then pass the chance
        # screen too. The margin pays for having looked at every column.
        margin = math.log2(2 * table_width)
        # On millions of rows MDL cuts a smooth trend so finely that each row is a group of its own.
        class_bits = sum(n * math.log2(rows.count / n) for n in rows.class_counts)
        cuts = mdl_cuts(cells, margin, least_gain=_LEAST_GAIN_SHARE * class_bits)
        # MDL leaves whole a column that matters only together with others.
        return cuts | quantile_cuts(cells, [index for index in cuts if not cuts[index]], bins)


def quantile_bins(
    rows: LabelledRows, profile: Profile, bins: int, *, exact: bool
) -> tuple[float, ...]:
    with count_cells(rows, {0: profile}, exact=exact) as cells:
        return quantile_cuts(cells, [0], bins)[0]
