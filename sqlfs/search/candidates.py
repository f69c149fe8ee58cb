"""Gathers the terms that the searches choose from, by screening a first search's residuals.

Each repeat of the search tests every term anew on its own rows, where it pays for the screening.
"""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.engines.base import Engine
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.model.binning import COARSE, FINE
from sqlfs.model.design import Design
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import measure
from sqlfs.model.link import fitted_log_odds
from sqlfs.model.rows import Rows, Split
from sqlfs.model.target import logistic_target, plain_target, robust_target
from sqlfs.model.terms import Term, linear_term
from sqlfs.progress import Progress
from sqlfs.search.forward import SHORTLIST, Forward
from sqlfs.search.history import History
from sqlfs.search.market import Market
from sqlfs.search.pairs import find_pairs, find_twins
from sqlfs.search.repeats import MEASURING
from sqlfs.search.screening import MAX_NEW, POOL, Residuals, shortlists
from sqlfs.search.together import Together

# Enough to build a rule of five columns from one of two.
_ROUNDS = 4
# Screening ends after a round that adds less than this share of what is explained, or was left.
_NOTABLE = 0.1


class Candidates:
    def __init__(
        self, rows: Rows, market: Market, splits: Sequence[Split], is_integer: Mask
    ) -> None:
        self._rows, self._market, target = rows, market, plain_target(rows)
        self._integers = np.flatnonzero(is_integer).tolist()
        listed = shortlists(rows, target, [*splits, rows.whole])
        listed[:, np.isin(market.item_of, list(market.kept))] = True
        self._linear = np.flatnonzero(listed.any(0))
        self.listed: Mask = listed[:, self._linear]
        """Which slopes each split may use; the last line is for all rows."""
        self.together: dict[tuple[int, ...], set[int]] = {}
        """The blocks that the genetic search found, each with the inputs that were new to it."""
        residuals = Residuals(rows, target)
        self._tables = list(residuals.tables(()))
        self.design = Design(rows, target, self._first_terms(residuals))

    def gather(self, source: Engine, seed: int, history: History, progress: Progress) -> None:
        fit = self._with_better_target(self._search())
        # The sample is in memory, so a local engine groups it, whatever holds the table.
        with nullcontext(source) if isinstance(source, DuckDBEngine) else open_memory() as engine:
            together = Together(engine, random.Random(seed), history, progress)
            for turn in range(_ROUNDS):
                progress.report("Looking for columns that tell together", 0.3 + 0.1 * turn)
                progress.check_time()
                if not (terms := self._screen(fit, together, is_first=turn == 0)):
                    return
                self.design.extend(terms)
                before, fit = fit.error, self._search()
                explained = fit.moments.scatter.trace() - fit.error
                if before - fit.error < _NOTABLE * min(explained, before):
                    return

    def add_rule(self, inputs: Integers) -> bool:
        """One table over all of some inputs, if that tells anything."""
        block, residuals = (
            dict.fromkeys(inputs.tolist(), FINE),
            Residuals(self._rows, self.design.target),
        )
        term = residuals.learnt(block) if 1 < len(block) <= MAX_NEW else None
        if term:
            self.design.extend([term])
        return term is not None

    def _first_terms(self, residuals: Residuals) -> list[Term]:
        keys = (residuals.learnt({index: None}) for index in residuals.keys(self._rows.categories))
        linear = map(linear_term, self._linear.tolist())
        # Near twins tell nothing alone, so every repeat needs their difference from the start.
        twins = find_twins(residuals, residuals.by_promise()[:POOL])
        return [*linear, *self._tables, *filter(None, keys), *twins]

    def _search(self) -> Fit:
        search = Forward(self.design.moments(self._rows.whole), self._market, self.listed[-1])
        search.is_resumable = False
        return search.path.within(math.inf).fit

    def _with_better_target(self, fit: Fit) -> Fit:
        """Searches again after reweighting two classes, or clipping a number's wild errors."""
        rows, target = self._rows, self.design.target
        if not rows.classes:
            target = robust_target(rows, target, fit.fitted()[0])
        elif rows.classes == 2 and len(fit.at) and not rows.is_short:
            target = logistic_target(rows, target, fitted_log_odds(fit))
        if target is self.design.target:
            return fit
        plain, before = self.design.complete, rows.classes and self._d2(fit)
        self.design.restart(target, self._first_terms(Residuals(rows, target)))
        fit = self._search()
        # Weights that favour doubtful rows can hide causes that are many and weak.
        if rows.classes and self._d2(fit) < (1 + _NOTABLE / 4) * before:
            self.design.restart(*plain)
            return self._search()
        return fit

    def _d2(self, fit: Fit) -> float:
        design, splits = fit.moments.design, self._rows.splits(MEASURING)
        refits = [Fit.solved(design.moments(split), fit.at, fit.penalty) for split in splits]
        return measure(design, [refits])[0].d2

    def _screen(self, fit: Fit, together: Together, *, is_first: bool) -> list[Term]:
        design, market = self.design, self._market
        residuals = Residuals(self._rows, design.target, fit.fitted(), design.inputs_of(fit.at))
        pool = residuals.by_promise()
        pool = pool[np.isfinite(market.prices[market.item_of[pool]])][:POOL]
        alone = [term for term in design.terms if len(term.inputs) == 1]
        lacking = np.setdiff1d(
            pool[: len(residuals.chosen) + MAX_NEW], [t.inputs[0] for t in alone if not t.axes]
        )
        partners = dict(_partners(fit))
        pairs = find_pairs(residuals, pool, partners)[:MAX_NEW]
        found = [
            *residuals.tables({term.inputs[0] for term in alone if term.axes}),
            *(linear_term(index, math.log(len(market.item_of))) for index in lacking.tolist()),
            *(self._keys(residuals, fit) if is_first else ()),
            *find_twins(residuals, pool),
            *(residuals.block(dict.fromkeys(pair, COARSE)) for pair in pairs),
        ]
        terms = [term for term in found if term]
        blocks = [inputs for inputs in (*(term.inputs for term in terms), *partners) if inputs[1:]]
        known = {*residuals.chosen, *(index for inputs in blocks for index in inputs)}
        for block in together.find(residuals, pool.tolist(), blocks[:MAX_NEW]):
            if (term := residuals.block(block)) and all(term.inputs != t.inputs for t in terms):
                terms.insert(0, term)
                self.together.setdefault(term.inputs, set(term.inputs) - known)
        return terms

    def _keys(self, residuals: Residuals, fit: Fit) -> Iterator[Term | None]:
        """A table over each key's values, learnt with the key's own earlier table taken out."""
        for index in residuals.keys([*self._rows.categories, *self._integers]):
            is_own = np.array([t.inputs == (index,) and bool(t.learnt) for t in self.design.terms])
            own = residuals
            if (fit.terms & is_own).any():
                own = Residuals(self._rows, self.design.target, fit.fitted(~is_own), own.chosen)
            yield own.learnt({index: None})


def _partners(fit: Fit) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """The model's first inputs and blocks, each with its fitted effect, to try in products."""
    design, places = fit.moments.design, dict[tuple[int, ...], list[int]]()
    for place, term in enumerate(design.term_of[fit.at].tolist()):
        places.setdefault(design.terms[term].inputs, []).append(place)
    singles, blocks = [own for own in places if not own[1:]], [own for own in places if own[1:]]
    for inputs in (*singles[:MAX_NEW], *blocks[:SHORTLIST]):
        leading = np.linalg.svd(fit.beta[places[inputs]], full_matrices=False)[0][:, 0]
        yield inputs, leading.astype(np.float32) @ design.functions[fit.at[places[inputs]]]
