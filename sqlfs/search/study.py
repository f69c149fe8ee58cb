"""The default method: sample, gather terms, search with repeats, and cut the held-out curve."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.model.design import Moments
from sqlfs.model.rows import Rows
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample, draw_sample
from sqlfs.preparation.sample.folds import FOLDS
from sqlfs.progress import FINISHED, INTERRUPTED, Progress, Stop
from sqlfs.search.alone import Alone
from sqlfs.search.candidates import Candidates
from sqlfs.search.cut import Doubt, Plan, cut
from sqlfs.search.forward import Forward
from sqlfs.search.history import History
from sqlfs.search.market import Market, critical_evidence
from sqlfs.search.over_time import find_dead
from sqlfs.search.repeats import MEASURING, Repeats
from sqlfs.search.units import Units

# The shrunk search's penalty, as a share of the rows. Anything from 0.1 to 2 is heavy enough to
# keep correlated columns, which average out each other's noise.
_RIDGE = 0.6
# With fewer rows than this, a column that explains a hundredth cannot beat chance on its own.
_THIN = 1000


class Study:
    def __init__(self, dataset: Dataset, plan: Plan, sample: Sample | None = None) -> None:
        """The dataset must have a usable column. Only `alone` can be read before `run`."""
        self.dataset, self.plan = dataset, plan
        self.sample = sample or draw_sample(dataset, plan.seed)
        self.rows = Rows(self.sample, plan.seed, balanced=plan.balanced)
        # On few rows, more repeats cost little and steady the vote.
        self.splits = self.rows.splits(plan.resamples or FOLDS * (1 + (len(self.rows) < _THIN / 4)))
        self.features = np.array([each.feature for each in self.sample.inputs])
        """By input."""
        sizes = {unit: len(features) for unit, features in plan.units.members.items()}
        group = dataset.features_of([self.sample.group.name] if self.sample.group else [])
        self.market = self._market(plan.units, sizes, plan.kept).without(plan.units.of(group))
        is_integer = np.array([each.is_integer for each in dataset.usable])[self.features]
        self.candidates = Candidates(self.rows, self.market, self.splits, is_integer)
        self.stopped = FINISHED
        self.selected: list[int] = []
        self.by_cost: Repeats | None = None
        self.unbought: set[int] = set()
        """Units whose cost is not paid."""

    def run(self, history: History, progress: Progress) -> "Study":
        """After a time limit or Ctrl-C, it selects from the terms so far, with fewer repeats."""
        stop = Stop()
        with stop:
            self.candidates.gather(self.dataset.rows.engine, self.plan.seed, history, progress)
            progress.report("Repeating the search on parts of the rows", 0.7)
            progress.check_time()
            self._select()
        if stop.reason == INTERRUPTED:
            self.candidates.design.restart(*self.candidates.design.complete)
        if stop.reason != FINISHED:
            self.stopped, self.splits = stop.reason, self.splits[:MEASURING]
            self._select()
        return self

    def add_rule(self, units: Collection[int]) -> None:
        """Adds one table over units that the inconsistency rate has found to decide the target."""
        if self.candidates.add_rule(np.flatnonzero(np.isin(self.market.item_of, list(units)))):
            selected = self.selected
            self._select()
            self.selected = selected

    @cached_property
    def alone(self) -> Alone:
        return Alone(self._repeats(self.market))

    @property
    def evidence(self) -> Floats:
        """Each unit's highest evidence, alone or beside others."""
        return np.maximum(self.tested.whole.path.peak, self.alone.evidence)

    @property
    def critical(self) -> float:
        return critical_evidence(self.evidence, len(self.features))

    @property
    def telling(self) -> set[int]:
        """The units that are beyond chance in some context."""
        return set(np.flatnonzero(self.evidence > self.critical).tolist())

    @property
    def is_capped(self) -> bool:
        """Whether `max_features` leaves the selection further from the best D2 than is allowed."""
        [own] = self.search.curve([self.price]).values()
        is_short = own.steady < self.best - self.plan.allowance(self.best) - 1e-12
        return is_short and self.plan.max_features is not None

    def _market(self, items: Units, prices: Mapping[int, float], kept: Collection[int]) -> Market:
        item_of = np.array(items.of_feature)[self.features]
        by_item = np.array([prices.get(item, np.inf) for item in range(len(items.of_feature) + 1)])
        support = sum_by(item_of, self.rows.support, len(by_item))
        return Market(item_of, by_item, support, items.of(self.plan.units.features(kept)))

    @cached_property
    def _moments(self) -> list[Moments]:
        return [self.candidates.design.moments(each) for each in (*self.splits, self.rows.whole)]

    def _repeats(self, market: Market, ridge: float = 0) -> Repeats:
        listed = self.candidates.listed[[*range(len(self.splits)), -1]]
        return Repeats(self._moments, market, listed, ridge)

    def _select(self) -> None:
        plan, best = self.plan, None
        for cached in ("_moments", "alone"):
            vars(self).pop(cached, None)  # The terms or the splits may have changed.
        self.dead = find_dead(self.candidates.design, self.market)
        market = self._holding_preferred(self.market.without(self.dead))
        if plan.purchases:
            market, best = self._buy(market)
        self.tested = self._repeats(market)
        """The search in which every column had to beat chance."""
        self.search = search = self._better(self.tested, market)
        if search is not self.tested:
            search.vote(self.tested.first, self.telling)
        elif plan.max_features is not None:
            search.improve(plan.max_features)
        self._pin_best_alone()
        curve = search.curve(search.subsets())
        self.price, self.best = cut(curve, plan, plan.max_features, best, self._doubt())
        if search is self.tested:
            search.improve(self.price, above=1)
        items = search.whole.path.within(self.price).items
        is_strict = items and plan.retain is None and search is self.tested
        decisive = search.whole.decisive() if is_strict else []
        self.selected = plan.fitting(dict.fromkeys([*items, *decisive]))

    def _doubt(self) -> Doubt:
        inputs, states = len(self.features), self.search.subsets()
        if self.search is not self.tested:
            return Doubt(len(self.telling), inputs, len(self.rows), is_shrunk=True)
        # Spare columns must pass Bonferroni's threshold, not only the laxer one of Benjamini and
        # Hochberg, and must not go past the last step that gained more than chance would.
        least = math.log(2 * inputs) + 1
        nats = (
            -np.diff([state.fit.loss for state in states.values()]) * self._moments[-1].weight / 2
        )
        last = np.array(list(states)[1:])[nats > self.critical].max(initial=0)
        sure = int(min((self.evidence > least).sum(), last))
        return Doubt(sure, inputs, len(self.rows), is_shrunk=False)

    def _better(self, tested: Repeats, market: Market) -> Repeats:
        """With few rows, a heavily shrunk search may do better on held-out rows."""
        is_thin = self.rows.is_short or tested.whole.moments.weight < _THIN
        if not is_thin or self.stopped != FINISHED:
            return tested
        shrunk = self._repeats(market, _RIDGE)
        own, other = (each.best(self.plan.max_features, MEASURING) for each in (tested, shrunk))
        # A near tie goes to the plain search, unless many columns tell alone that it leaves out.
        margin = own.error / 2 + own.d2 / 100
        if len(self.alone.telling) > 2 * len(tested.subsets()):
            margin = -own.error if len(self.rows) < len(self.features) else 0
        # If no column beat chance, the held-out rows must do so instead.
        floor = 0 if len(tested.subsets()) > 1 else 2 * other.error
        return shrunk if other.steady > max(own.steady + margin, floor) else tested

    def _pin_best_alone(self) -> None:
        """Least squares can misjudge which single column does best by the true loss."""
        prices, path = self.search.whole.market.prices, self.search.whole.path
        singles = self.alone.measured([u for u in self.alone.telling if prices[u] == 1][:MEASURING])
        if singles and min(path.best) == 0:
            best = max(singles, key=lambda unit: round(singles[unit], 5))
            if path.within(1).items != (best,):
                self.search.pin(best, everywhere=not self.rows.is_short)

    def _holding_preferred(self, market: Market) -> Market:
        """Keeps an earlier run's units, if they still have a nat of evidence in some context."""
        if not self.plan.preferred:
            return market
        peak = Forward(self._moments[-1], market).path.peak
        telling = sorted((u for u in self.plan.preferred if peak[u] > 1), key=lambda u: -peak[u])
        kept = self.plan.fitting(dict.fromkeys([*market.kept, *telling]))
        return replace(market, kept=frozenset(kept))

    def _buy(self, market: Market) -> tuple[Market, float]:
        """Searches and cuts by cost. Gives the bought and free units, and the best D2."""
        plan = self.plan
        bundles = Units.with_families(self.dataset, [*plan.units.members.values(), *plan.purchases])
        costs = {item: plan.cost(features) or 0 for item, features in bundles.members.items()}
        shop = self._market(bundles, costs, market.kept)
        # Inputs that may not enter go to the last item, whose price is infinite.
        shop.item_of[np.isinf(market.prices)[market.item_of]] = len(shop.prices) - 1
        self.by_cost = search = self._better(self._repeats(shop), shop)
        budget = math.inf if plan.budget is None else plan.budget
        search.improve(budget)
        affordable = [cost for cost in search.subsets() if cost <= budget]
        self.spent, best = cut(search.curve(affordable), plan, None)
        unbought = costs.keys() - search.whole.path.within(self.spent).items
        self.unbought = set(plan.units.of(bundles.features(i for i in unbought if costs[i])))
        return market.without(self.unbought), best
