"""Proposes tables over one input's bins: curves, categories, missing values and special codes."""

import math
from collections.abc import Iterator

from sqlfs.model.binning import COARSE, FINE
from sqlfs.model.terms import Term, table_term
from sqlfs.search.proposers.residuals import BINNED
from sqlfs.search.proposers.round import Round


def propose_bins(round: Round) -> Iterator[Term | None]:
    """For each input that has no table yet, if its bins predict other rows at all."""
    residuals, rows = round.residuals, round.residuals.rows
    done = {term.inputs for term in round.known if term.axes}
    count = len(rows.linear)
    inputs = residuals.by_promise(curved=True)[:BINNED].tolist() if count > BINNED else range(count)
    for index in (index for index in inputs if (index,) not in done):
        distinct, counts = rows.distinct(index)
        levels = len(distinct) + (counts.sum() < len(rows))
        has_table = levels > 2 and (levels <= 2 * FINE or index not in rows.categories)
        if has_table and any(residuals.tested({index: bins})[0] > 0 for bins in (COARSE, FINE)):
            yield table_term(rows, index, math.log(count / len(inputs)))
