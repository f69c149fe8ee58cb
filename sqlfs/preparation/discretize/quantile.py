"""Equal-frequency bins."""

from collections.abc import Sequence

from sqlfs.engines.templates import values_list
from sqlfs.preparation.discretize.cells import Cells, Cuts


def quantile_cuts(cells: Cells, features: Sequence[int], bins: int) -> Cuts:
    if not features:
        return {}
    statement = cells.engine.sql(
        "preparation/quantile_cuts",
        cells=cells.of(features),
        bins=bins,
        steps=values_list([step] for step in range(1, bins)),
    )
    return cells.cuts(features, cells.engine.rows(statement))
