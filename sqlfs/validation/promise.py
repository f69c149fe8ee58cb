"""Cuts the order where the user's kind of model keeps a promise against all columns.

Columns that were chosen on the rows that test them look too good. So the judge takes the search's
own splits, each with the order that was found without its held-out rows.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from sqlfs.errors import OptionError, named
from sqlfs.options import DEFAULT_RETAIN, SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import Progress
from sqlfs.results.base import CLASSIFICATION, SURVIVAL
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.study import Study
from sqlfs.threads import helping, one_thread
from sqlfs.validation.comparison import helpers_for, splits_of
from sqlfs.validation.judges import Judge, choose_judge
from sqlfs.validation.local_sample import LocalSample, localise
from sqlfs.validation.overlooked import overlooked
from sqlfs.validation.splits import TrainTest
from sqlfs.validation.trials import ByFold, Loss, Trials

# The judge's rows, as in `validate`; and more for a promise that needs confidence.
_ROWS, _ROWS_FOR_CONFIDENCE = 20_000, 60_000
# Columns that lose so many times what is allowed in each of two folds need no further ones.
_FAR_OFF = 2
_METRICS = {CLASSIFICATION: ("accuracy", "auc", "d2"), SURVIVAL: ("d2",)}


@dataclass(frozen=True)
class Shown:
    """What a judge has shown of so many columns."""

    columns: int
    metric: str
    """Of several, the one with the least room."""
    allowed: float
    loss: Loss


@dataclass(frozen=True)
class Promise:
    judge: str
    units: Sequence[int]
    forward: frozenset[int]
    """Those of them that only the judge found."""
    shown: Shown
    is_judge_useful: bool
    """Whether it clearly beats guessing, with all columns."""
    likely: Shown | None
    """The search's own selection, if it seems to keep the promise, but that cannot be shown."""
    rows: int


def require_judge(dataset: Dataset, options: SelectOptions) -> tuple[str, Judge]:
    """With its name. Refuses what the target has no use for."""
    rows, known = dataset.rows, _METRICS.get(dataset.rows.task, ("d2", "mae"))
    for metric in sorted({*(options.max_loss or ())} - {*known}):
        raise OptionError(
            f"{named('max_loss')}: the task {rows.task} has no {metric}. Use {' or '.join(known)}."
        )
    classes = 0 if rows.number else len(rows.class_names)
    return choose_judge(options.judge or "boosting", options.classifier, classes)


def cut_by_judge(
    dataset: Dataset, study: Study, options: SelectOptions, progress: Progress
) -> Promise:
    name, judge = require_judge(dataset, options)
    sample, splits = _rows_and_splits(dataset, study.first or study, options)
    with one_thread(), helping(helpers_for(sample, options)) as start:
        trials = Trials(sample, splits, judge, options.seed, start, progress)
        return _Cut(dataset, study, options, trials).promise(name)


def _rows_and_splits(
    dataset: Dataset, study: Study, options: SelectOptions
) -> tuple[LocalSample, list[TrainTest]]:
    rows = study.candidates.design.rows
    drawn, sample = rows.sample, localise(dataset, rows.sample)
    if rows.by_time or not study.assessment.split_fitters:
        # In time, the search's splits all test the same rows, so their spread shows too little.
        splits = splits_of(sample, dataset.roles.time or drawn.group, options.seed)
    else:
        folds = np.zeros(len(drawn.target), np.intp)
        folds[rows.drawn] = rows.fold
        own = (each.moments.split for each in study.assessment.split_fitters)
        splits = [TrainTest(*(x[folds[drawn.originals]] for x in split)) for split in own]
    share = (_ROWS_FOR_CONFIDENCE if options.max_loss else _ROWS) / len(sample.rows)
    is_used = np.random.default_rng(options.seed).random(len(sample.rows)) < share
    return sample, [TrainTest(each.train & is_used, each.test & is_used) for each in splits]


class _Cut:
    def __init__(
        self, dataset: Dataset, study: Study, options: SelectOptions, trials: Trials
    ) -> None:
        self._trials, self._max_loss, self._plan = trials, options.max_loss, study.plan
        self._retain, self._own = options.retain or DEFAULT_RETAIN, len(study.cut.units)
        self._names = {u: dataset.names_of(own) for u, own in study.plan.units.members.items()}
        # What only all the rows could show, the judge's sample cannot rule out.
        self._least = self._own if study.candidates.keys or study.first else len(study.plan.kept)
        search, first = study.assessment, (study.first or study).assessment
        barred = (search.fitter.choices.barred | first.fitter.choices.barred) - {*study.cut.units}
        extent = search.fitter.choices.extent(study.cut.units)
        orders = [ranked_units(search.fitter, search.path, study.cut.units)]
        for fitter, path in zip(search.split_fitters, search.split_paths, strict=True):
            orders.append(ranked_units(fitter, path, path.within(extent).units))
        orders[1:] = islice(cycle(orders[1:] or orders), len(trials.splits))
        self._open = [[unit for unit in order if unit not in barred] for order in orders]
        """The order of all rows, and then each fold's."""
        self._orders = [*map(self._plan.fitting, self._open)]

    def promise(self, judge: str) -> Promise:
        own, forward, likely = self._own, list[int](), None
        if self._passes(own):
            # The search's own cut is seldom far too long, so one column less is tried first, and
            # only if the cut itself has the confidence that a shorter one needs.
            is_sure = (shown := self._shown(own)).loss.high <= shown.allowed
            is_long = is_sure and own > self._least and self._passes(own - 1)
            size = self._first_passing(self._least, own - 1) if is_long else own
        else:
            if (shown := self._shown(own)).loss.mean <= shown.allowed:
                likely = shown
            else:
                forward = self._bring_forward()
            size = self._longer()
        units, split = self._orders[0][:size], self._trials.splits[-1]
        found, rows = frozenset(forward).intersection(units), int((split.train | split.test).sum())
        return Promise(judge, units, found, self._shown(size), self._beats_guessing(), likely, rows)

    def _bring_forward(self) -> list[int]:
        own, others = self._own, self._open[0][self._own :]
        found = overlooked(self._trials, self._columns(own), {u: self._names[u] for u in others})
        self._orders = [
            self._plan.fitting(dict.fromkeys([*order[:own], *found, *order]))
            for order in self._open
        ]
        return found

    def _longer(self) -> int:
        """In doubling steps and then by halving. If none passes, the longest."""
        failed, step, most = self._own, max(self._own // 4, 1), len(self._orders[0])
        while failed < most:
            if self._passes(size := min(failed + step, most)):
                return self._first_passing(failed + 1, size)
            failed, step = size, 2 * step
        return most

    def _first_passing(self, least: int, passing: int) -> int:
        return bisect_left(range(passing), True, least, key=self._passes)

    def _passes(self, size: int) -> bool:
        needs_confidence = self._max_loss or size < self._own
        if not (needs_confidence or self._beats_guessing()):
            return True
        glance = self._shown(size, 2)
        if min(glance.loss.gaps) > _FAR_OFF * glance.allowed + np.ptp(glance.loss.gaps):
            return False
        shown = self._shown(size)
        return (shown.loss.high if needs_confidence else shown.loss.mean) <= shown.allowed

    def _beats_guessing(self) -> bool:
        nothing = self._trials.loss(self._columns(0), "d2")
        return nothing.mean > nothing.high - nothing.mean

    def _shown(self, size: int, folds: int | None = None) -> Shown:
        metrics: Mapping[str, float | None] = self._max_loss or {"d2": None}
        count, shown = len(self._plan.units.features(self._orders[0][:size])), []
        for metric, amount in metrics.items():
            loss = self._trials.loss(self._columns(size)[:folds], metric)
            allowed = (1 - self._retain) * max(loss.whole, 0) if amount is None else amount
            shown.append(Shown(count, metric, allowed, loss))
        return max(shown, key=lambda each: each.loss.high / (each.allowed + 1e-30))

    def _columns(self, size: int) -> ByFold:
        return [
            [n for unit in order[:size] for n in self._names[unit]] for order in self._orders[1:]
        ]
