"""Proposes slopes that go on through a long tail, where an input's first slope is clipped."""

from collections.abc import Iterator

import numpy as np

from sqlfs.model.binning import tame_range
from sqlfs.model.terms import Ramp, Term
from sqlfs.search.proposers.residuals import BINNED
from sqlfs.search.proposers.round import Round

# A tail that holds less than this share of an input's variance changes no prediction much.
_LEAST_SHARE = 0.02
# In standard errors: so clearly must the residuals follow the tail.
_FOLLOWED = 3


def propose_tails(round: Round) -> Iterator[Term]:
    """In the first round only: later, the tail's rows may have been clipped as wild errors."""
    rows, weights = round.residuals.rows, round.residuals.target.weights
    left, shares = round.residuals.leading[0], weights / weights.sum()
    for index in () if round.fit or rows.form.is_card else round.pool[:BINNED].tolist():
        if index in rows.categories or not len(distinct := rows.distinct(index)[0]):
            continue
        low, high = tame_range(distinct)
        if low >= rows.low[index] and high <= rows.high[index]:
            continue
        ramp = Ramp.over(rows, index, low, high)
        values, clipped = ramp.values(rows, index), rows.linear[index]
        tail = values - clipped * (shares @ (values * clipped)) / (shares @ np.square(clipped) or 1)
        is_same_way = (left @ tail) * (left @ clipped) > 0
        is_followed = (left @ tail) ** 2 > _FOLLOWED**2 * (shares @ tail**2) * (left @ left)
        if shares @ tail**2 > _LEAST_SHARE and is_same_way and is_followed:
            yield Term((index,), np.zeros((1, 1)), np.ones(1), ramp=ramp)
