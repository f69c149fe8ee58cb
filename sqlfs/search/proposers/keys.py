"""Proposes tables over keys: inputs with too many values for a coefficient each."""

from collections.abc import Iterator

import numpy as np

from sqlfs.model.binning import FINE
from sqlfs.model.terms import Term
from sqlfs.search.proposers.residuals import BINNED, Residuals
from sqlfs.search.proposers.round import Round


def propose_keys(round: Round) -> Iterator[Term | None]:
    """Each is learnt before the first model, so that it can stand in for the columns that it fixes,
    and once more beside that model."""
    residuals, rows, fit = round.residuals, round.residuals.rows, round.fit
    for terms in () if fit else round.keys.values():
        yield from terms(residuals.target.kind.link)
    integers = [at for at, each in enumerate(rows.sample.inputs) if each.is_integer]
    inputs = dict.fromkeys([*rows.categories, *integers]) if round.number <= 1 else ()
    for index in list(inputs)[:BINNED]:
        # A number's values must repeat.
        most = len(rows) if index in rows.categories else len(rows) / 2
        if index in round.keys or not 2 * FINE < len(rows.distinct(index)[0]) < most:
            continue
        # A number that its bins describe as well is no key, and its table would only add noise.
        by_value, by_bin = ({index: bins} for bins in (None, FINE))
        is_open = not fit and index not in rows.categories
        if is_open and residuals.tested(by_value)[0] <= residuals.tested(by_bin)[0]:
            continue
        is_own = np.array([t.inputs == (index,) and bool(t.learnt) for t in round.known])
        left = residuals
        if fit and (fit.terms & is_own).any():
            left = Residuals(rows, residuals.target, fit.fitted(~is_own), residuals.chosen)
        yield left.learnt(by_value)
