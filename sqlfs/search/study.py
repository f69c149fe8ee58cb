"""The default method: forward selection on all rows of the sample, and again without some.

The rows that a repeat left out give the D2 at each size, and that curve is cut.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from sqlfs.model.design import Moments
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Measured, measure
from sqlfs.model.rows import Rows, Split
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample, draw_sample
from sqlfs.preparation.sample.folds import FOLDS
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.candidates import Candidates
from sqlfs.search.cut import DEFAULT_RETAIN, Plan, cut
from sqlfs.search.forward import SHORTLIST, Forward, Market, State
from sqlfs.search.history import History
from sqlfs.search.units import Units

# Tried on short tables, as shares of the rows. A heavy one keeps columns that average out noise.
_RIDGES = 0.15, 0.6, 2
# The first splits hold every row out once, which is enough to measure by.
_MEASURING = FOLDS // 2


class Repeats:
    """One search on all rows, the same on each split, and the held-out D2 at each price."""

    def __init__(
        self, candidates: Candidates, moments: Sequence[Moments], market: Market, ridge: float
    ) -> None:
        """`moments` are each split's, and last those of all rows."""
        *self.repeats, self.whole = (
            Forward(each, market, ridge, allowed)
            for each, allowed in zip(moments, candidates.allowed, strict=True)
        )
        self.curve: dict[float, Measured] = {}

    def measure(self, prices: Collection[float]) -> None:
        paths = [each.run() for each in self.repeats[:_MEASURING]]
        prices = sorted(set(prices) - self.curve.keys())
        fits = [[path.within(price).fit for path in paths] for price in prices]
        self.curve |= zip(prices, measure(self.whole.moments.design, fits), strict=True)

    @property
    def best(self) -> float:
        return max(each.steady for each in self.curve.values())

    def cut(self, plan: Plan, limit: float | None, best: float | None = None) -> float:
        path = self.whole.run()
        for price in sorted(path.best)[1:]:
            self.whole.exchange(price, SHORTLIST)
        if limit is not None:
            self.whole.exchange(limit)
        self.measure(path.best)
        curve = {price: self.curve[price].steady for price in path.best}
        price = cut(curve, plan, limit, best)
        return self.whole.price(self.whole.exchange(price))

    def chosen(self, price: float) -> list[State]:
        """What each repeat selects at a price."""
        return [each.run().within(price) for each in self.repeats]


class Study:
    def __init__(
        self,
        dataset: Dataset,
        plan: Plan,
        progress: Progress,
        history: History,
        sample: Sample | None = None,
    ) -> None:
        """The dataset must have a usable column. Call `run`, unless columns only matter alone."""
        progress.report("Sampling", 0.15)
        self.dataset, self.plan, self._progress, self._history = dataset, plan, progress, history
        self.sample = sample or draw_sample(dataset, plan.seed)
        self.rows = rows = Rows(self.sample, plan.seed, balanced=plan.balanced)
        self.splits = rows.splits(plan.resamples or FOLDS)
        self.features = np.array([each.feature for each in self.sample.inputs])
        """By input."""
        self.market = self._market(
            plan.units, {unit: len(own) for unit, own in plan.units.members.items()}
        )
        integers = [
            at
            for at, each in enumerate(self.sample.inputs)
            if each.is_ordered and dataset.usable[each.feature].is_integer
        ]
        self.candidates = Candidates(rows, self.market, self.splits, integers)
        self.stopped = FINISHED
        self.dead: set[int] = set()
        """Units that tell in the earlier rows, but not in the later ones."""
        self.by_cost: Repeats | None = None

    def _market(self, units: Units, prices: dict[int, float]) -> Market:
        item_of, by_item = (
            np.array(units.of_feature)[self.features],
            np.full(len(units.of_feature), np.inf),
        )
        by_item[list(prices)] = list(prices.values())
        by_item[
            list(
                units.of(
                    self.dataset.features_of(
                        each.name for each in filter(None, [self.sample.group])
                    )
                )
            )
        ] = np.inf
        support = np.bincount(item_of, self.rows.support, len(by_item))
        return Market(item_of, by_item, support, units.of(self.plan.units.features(self.plan.kept)))

    def run(self) -> "Study":
        """A study that is cut short does the least that gives an answer."""
        stop = Stop()
        with stop:
            self.candidates.gather(self.plan.seed, self._history, self._progress)
            self._select(_RIDGES if self.candidates.is_short else ())
        if stop.reason != FINISHED:
            self.stopped = stop.reason
            self.splits = self.splits[:_MEASURING]
            self.candidates.allowed = self.candidates.allowed[[*range(len(self.splits)), -1]]
            self._select(())
        return self

    def take_moments(self) -> None:
        self.moments = [
            self.candidates.design.moments(each) for each in (*self.splits, self.rows.whole)
        ]

    def _select(self, ridges: Sequence[float]) -> None:
        self._progress.report("Repeating the search on parts of the rows", 0.6)
        self.take_moments()
        market, plan, best = self._adjusted(self.market), self.plan, None
        if plan.purchases:
            market, best = self._bought(market)
        self.search = self.tested = Repeats(self.candidates, self.moments, market, 0)
        """The search that did best, and the one in which every column had to beat chance."""
        self.search.measure(self.tested.whole.run().best)
        for ridge in ridges if len(self.tested.curve) > 1 else ():
            self._progress.check_time()
            shrunk = Repeats(self.candidates, self.moments, market, ridge)
            shrunk.measure(range(0, 61, 5))
            if self._standing(shrunk) <= self._standing(self.search) + MARGIN * (
                self.search is self.tested
            ) * max(m.error for m in self.tested.curve.values()):
                continue
            self.search = shrunk
        self.price = self.search.cut(plan, plan.max_features, best)
        self.search.measure([self.price])
        self.best = max(self.search.best, best or 0)
        decisive = self.search.whole.path.decisive if plan.retain is None else set()
        items = self.search.whole.path.within(self.price).items
        self.selected = plan.fitting(
            dict.fromkeys(
                [*items, *sorted(decisive & set(self.search.whole.path.within(math.inf).items))]
            )
        )

    def _standing(self, search: Repeats) -> float:
        limit = self.plan.max_features or math.inf
        return max((m.steady for price, m in search.curve.items() if price <= limit), default=0)

    def _adjusted(self, market: Market) -> Market:
        """Without the units that have died, and holding the preferred ones that still tell."""
        while self.rows.by_time and (dead := self._find_dead(market)):
            self.dead |= dead
            market = replace(
                market,
                prices=np.where(
                    np.isin(np.arange(len(market.prices)), list(dead)), np.inf, market.prices
                ),
            )
        if not self.plan.preferred:
            return market
        peak = Forward(self.moments[-1], market).run().peak
        telling = sorted((u for u in self.plan.preferred if peak[u] > 1), key=lambda u: -peak[u])
        return replace(
            market, kept=frozenset(self.plan.fitting(dict.fromkeys([*market.kept, *telling])))
        )

    def _find_dead(self, market: Market) -> set[int]:
        """Backward elimination, by the later rows' error under a fit to the earlier ones."""
        design, is_later = self.candidates.design, self.rows.is_later
        if is_later.all():
            return set()
        earlier, later = (design.moments(Split(train, is_later)) for train in (~is_later, is_later))
        forward = Forward(self.moments[-1], market)
        state, dead = forward.run().within(math.inf), set()

        def error(fit: Fit) -> float:
            beta = Fit.solved(earlier, fit.at, fit.penalty).beta
            curved = later.gram[np.ix_(fit.at, fit.at)] @ beta
            return float(
                (beta * (curved - 2 * later.cross[fit.at])).sum() + later.optimism @ fit.terms
            )

        while others := {
            item: forward.without(state, item) for item in state.items if item not in market.kept
        }:
            errors, own = (
                {item: error(other.fit) for item, other in others.items()},
                error(state.fit),
            )
            if (
                min(errors.values())
                > own
                + self.plan.allowance(-own / later.scatter.trace()) * later.scatter.trace() / FOLDS
            ):
                break
            dead.add(item := min(errors, key=errors.__getitem__))
            state = others[item]
        return dead

    def _bought(self, market: Market) -> tuple[Market, float]:
        """The same search over purchases, by cost. Gives the market of what was bought."""
        plan = self.plan
        bundles = Units.with_families(self.dataset, [*plan.units.members.values(), *plan.purchases])
        shop = self._market(
            bundles, {item: plan.cost(own) or 0 for item, own in bundles.members.items()}
        )
        shop = replace(shop, kept=bundles.of(plan.units.features(market.kept)))
        self.by_cost = Repeats(self.candidates, self.moments, shop, 0)
        self.by_cost.whole.bar(np.isinf(market.prices)[market.item_of])
        for each in self.by_cost.repeats:
            each.bar(np.isinf(market.prices)[market.item_of])
        self.spent = self.by_cost.cut(plan, plan.budget)
        bought = self.by_cost.whole.path.within(self.spent).items
        self.unbought = {
            f
            for item, own in bundles.members.items()
            if item not in bought and plan.cost(own)
            for f in own
        }
        prices = market.prices.copy()
        prices[list(self.unbought)] = np.inf
        affordable = (
            m.steady
            for price, m in self.by_cost.curve.items()
            if plan.budget is None or price <= plan.budget
        )
        return replace(market, prices=prices), max(affordable, default=0)

    def refitted(self, fits: Sequence[Fit]) -> list[Measured]:
        """The held-out D2 of fits whose terms were chosen on all rows, and so a little high."""
        splits = self.moments[:-1][:_MEASURING]
        models = [[Fit.solved(each, fit.at, fit.penalty) for each in splits] for fit in fits]
        return measure(self.candidates.design, models)

    def state_of(self, units: Sequence[int]) -> State:
        whole = self.search.whole
        known = whole.path.within(len(self.plan.units.features(units)))
        return known if set(known.items) == set(units) else whole.settled(units)

    def judged(self, states: Sequence[State]) -> list[Measured]:
        """Each one's held-out D2, less what choosing so many columns on all rows flatters it by."""
        whole, curve = self.search.whole, self.search.curve
        rivals = [whole.path.within(whole.price(state)) for state in states]
        self.search.measure(map(whole.price, rivals))
        other = [at for at, state in enumerate(states) if set(state.items) != set(rivals[at].items)]
        refits = iter(self.refitted([each[at].fit for at in other for each in (states, rivals)]))
        judged = [curve[whole.price(rival)] for rival in rivals]
        for at in other:
            own, rival = next(refits), next(refits)
            excess = rival.d2 - judged[at].d2
            judged[at] = own._replace(
                d2=own.d2 - excess, steady=own.steady - rival.steady + judged[at].steady
            )
        return judged

    @property
    def is_capped(self) -> bool:
        """Whether the cap on the size keeps the selection from its share of the best."""
        is_short = (
            self.search.curve[self.price].steady
            < self.best - self.plan.allowance(self.best) - 1e-12
        )
        return is_short and self.plan.max_features is not None

    def add_table(self, units: Collection[int]) -> None:
        """Lets the model fit a rule over these units, which the rate has found."""
        inputs = np.flatnonzero(np.isin(self.market.item_of, list(units))).tolist()
        if self.candidates.add_rule(inputs):
            self.take_moments()
            self.search.whole = self.search.whole.on(self.moments[-1])

    def holds_up(self, units: Collection[int], *, completes: bool) -> bool:
        """Whether these units do as well on held-out rows as the cut must."""
        if (
            not completes
            and self.plan.retain is None
            and set(self.selected) & self.search.whole.path.decisive - set(units)
        ):
            return False
        self.add_table(units)
        [own] = self.judged([self.state_of(sorted(units))])
        return own.steady >= (self.plan.retain or DEFAULT_RETAIN) * self.best


MARGIN = 0.0
