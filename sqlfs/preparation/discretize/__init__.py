"""Cut points for numeric columns. Bins are closed on the right; missing is a bin of its own."""

from sqlfs.preparation.discretize.cells import Cuts
from sqlfs.preparation.discretize.choose import find_cuts, quantile_bins

__all__ = ["Cuts", "find_cuts", "quantile_bins"]
