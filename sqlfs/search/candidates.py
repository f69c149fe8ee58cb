"""Gathers the terms that the searches choose from, by screening against a first search's residuals.

Every resampled search tests each term anew on its own rows, where the term pays for the screening.
"""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.model.binning import FINE
from sqlfs.model.design import Design
from sqlfs.model.held_out import fitted_log_odds
from sqlfs.model.rows import Rows, Split
from sqlfs.model.target import Target, logistic_target, plain_target, robust_target
from sqlfs.model.terms import Term, cross_fit, learnt_term, linear_term
from sqlfs.progress import Progress
from sqlfs.search import screening
from sqlfs.search.forward import SHORTLIST, Forward, Market, State
from sqlfs.search.history import History
from sqlfs.search.screening import MAX_NEW, POOL, Residuals
from sqlfs.search.together import find_blocks

_ROUNDS = 4
# Of what is explained, or of what is left: a round that adds less is the last.
_NOTABLE = 0.1
SHORT = 20
"""A table is short if it has fewer rows than this for each input."""
IRLS = True


class Candidates:
    def __init__(
        self, rows: Rows, market: Market, splits: Sequence[Split], integers: Sequence[int]
    ) -> None:
        """`integers` are the inputs that may be codes."""
        self.rows, self._market, self._keys = rows, market, screening.keys(rows, integers)
        self.is_short = len(rows) < SHORT * len(rows.linear)
        target = plain_target(rows)
        listed = screening.shortlists(rows, target, [*splits, rows.whole])
        listed[:, np.isin(market.item_of, list(market.kept))] = True
        self._linear = np.flatnonzero(listed.any(0))
        self.allowed: Mask = listed[:, self._linear]
        """By split, and last for all rows: which of the first terms it would have listed."""
        self.together: set[int] = set()
        """The terms that the genetic search found."""
        tables = list(screening.find_tables(Residuals(rows, target, target.values, []), ()))
        self.design = self._start(target, tables)
        self._tried: set[tuple[int, ...]] = set()

    def _start(self, target: Target, tables: Sequence[Term]) -> Design:
        rows, residuals = self.rows, Residuals(self.rows, target, target.values, [])
        keys = [
            t for i in self._keys if i in rows.categories for t in screening.key_term(residuals, i)
        ]
        return Design(rows, target, [*map(linear_term, self._linear.tolist()), *tables, *keys])

    def search(self) -> State:
        """The best state of a search on all rows."""
        moments = self.design.moments(self.rows.whole)
        return Forward(moments, self._market, 0, self.allowed[-1]).run().within(np.inf)

    def gather(self, seed: int, history: History, progress: Progress) -> None:
        rng, state = random.Random(seed), self._with_better_target(self.search())
        with open_memory() as engine:
            engine.rows("set threads = 1")
            for turn in range(_ROUNDS):
                progress.report(
                    f"Looking for interactions: {len(state.items)} columns so far", 0.3 + 0.1 * turn
                )
                progress.check_time()
                design, fit, before = self.design, state.fit, len(self.design.terms)
                used = [design.terms[at] for at in np.flatnonzero(fit.terms)]
                chosen = list(
                    dict.fromkeys(
                        i for at in design.term_of[fit.at] for i in design.terms[at].inputs
                    )
                )
                residuals = Residuals(
                    self.rows, design.target, design.target.values - fit.fitted(), chosen
                )
                pool = residuals.by_promise()[:POOL]
                pool = pool[np.isfinite(self._market.prices[self._market.item_of[pool]])]
                terms = list(self._screen(residuals, state, pool, turn))
                seeds = [term.inputs for term in (*terms, *used) if len(term.inputs) > 1]
                blocks = find_blocks(
                    residuals,
                    pool.tolist(),
                    [*seeds[:MAX_NEW], chosen[:4], chosen[:6]],
                    engine,
                    rng,
                    history,
                    progress,
                )
                found = {
                    t.inputs: t for block in blocks if (t := screening.block_term(residuals, block))
                }
                found = {
                    k: t for k, t in found.items() if all(k != other.inputs for other in terms)
                }
                if not terms and not found:
                    return
                design.extend([*found.values(), *terms])
                self.together |= {
                    at
                    for at in range(before, len(design.terms))
                    if design.terms[at] is found.get(design.terms[at].inputs)
                }
                state, null = self.search(), fit.moments.scatter.trace()
                if fit.error - state.fit.error < _NOTABLE * min(null - state.fit.error, fit.error):
                    return

    def add_rule(self, inputs: Sequence[int]) -> bool:
        """One table over all of some inputs, if that tells anything."""
        rows, target = self.rows, self.design.target
        if not 1 < len(inputs) <= MAX_NEW:
            return False
        residuals = Residuals(rows, target, target.values, [])
        fitted = cross_fit(rows, [rows.bins(index, FINE) for index in inputs], residuals.weighted)
        if is_telling := residuals.nats(fitted) > 1:
            self.design.extend([learnt_term(rows, fitted, 0)])
        return is_telling

    def _with_better_target(self, state: State) -> State:
        """Least squares is the wrong loss for two classes, and for wild errors."""
        rows, plain = self.rows, self.design.target
        target = plain
        if IRLS and rows.classes == 2 and state.items and not self.is_short:
            target = logistic_target(rows, plain, fitted_log_odds(state.fit))
        elif not rows.classes:
            target = robust_target(rows, plain, state.fit.fitted()[0])
        if target is plain:
            return state
        self.design = self._start(target, [t for t in self.design.terms if t.axes and not t.learnt])
        return self.search()

    def _screen(
        self, residuals: Residuals, state: State, pool: np.ndarray, turn: int
    ) -> Iterator[Term]:
        design, rows = self.design, self.rows
        alone = [term for term in design.terms if len(term.inputs) == 1]
        yield from screening.find_tables(residuals, {t.inputs[0] for t in alone if t.axes})
        lacking = np.setdiff1d(
            residuals.by_promise()[: len(residuals.chosen) + MAX_NEW],
            [t.inputs[0] for t in alone if not t.axes],
        )
        yield from (Term((int(i),), np.ones((1, 1)), np.ones(1), 1e-9) for i in lacking)
        for index in self._keys if turn == 0 else ():
            # Its own terms are put back, so that the new table can take their place.
            is_own = np.array(
                [term.inputs == (index,) and bool(term.learnt) for term in design.terms]
            )
            own = residuals
            if (state.fit.terms & is_own).any():
                left = residuals.weighted[1:] / residuals.weights + state.fit.fitted(is_own)
                own = Residuals(rows, design.target, left, residuals.chosen)
            yield from screening.key_term(own, index)
        yield from screening.find_twins(residuals, pool)
        blocks = screening.find_pairs(residuals, pool, list(_partners(state)))
        blocks = [block for block in blocks if block not in self._tried][:MAX_NEW]
        self._tried |= set(blocks)
        terms = (
            screening.block_term(
                residuals, {i: FINE if i in rows.categories and len(b) < 3 else 4 for i in b}
            )
            for b in blocks
        )
        yield from filter(None, terms)


def _partners(state: State) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """What the model makes of each of its first inputs and blocks."""
    fit, design = state.fit, state.fit.moments.design
    places: dict[tuple[int, ...], list[int]] = {}
    for place, term in enumerate(design.term_of[fit.at].tolist()):
        places.setdefault(design.terms[term].inputs, []).append(place)
    singles, blocks = (
        [k for k in places if (len(k) > 1) == is_block] for is_block in (False, True)
    )
    for inputs in (*singles[:MAX_NEW], *blocks[:SHORTLIST]):
        beta = fit.beta[places[inputs]]
        leading = np.linalg.svd(beta, full_matrices=False)[0][:, 0].astype(np.float32)
        yield inputs, leading @ design.functions[fit.at[places[inputs]]]
