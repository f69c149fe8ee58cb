"""Cuts the order where the user's kind of model keeps a promise against all columns."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlfs.errors import OptionError, named
from sqlfs.options import DEFAULT_RETAIN, SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import draw_sample
from sqlfs.progress import Progress
from sqlfs.results.base import SURVIVAL
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.study import Study
from sqlfs.threads import helping, one_thread
from sqlfs.validation.comparison import helpers_for, splits_of
from sqlfs.validation.judges import Judge, choose_judge
from sqlfs.validation.local_sample import localise
from sqlfs.validation.overlooked import overlooked
from sqlfs.validation.trials import Loss, Trials

# The judge's sample, as in `validate`; and a larger one for a promise that needs confidence.
_ROWS, _ROWS_FOR_CONFIDENCE = 20_000, 60_000
# Without `max_loss`, repeats stop when this many rows have been tested.
_TESTED_ROWS = 30_000
# Columns that lose so many times what is allowed in both of two folds need no further ones.
_FAR_OFF = 3


@dataclass(frozen=True)
class Shown:
    """What a judge has shown of some columns."""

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
    is_sample: bool


def cut_by_judge(
    dataset: Dataset, study: Study, options: SelectOptions, progress: Progress
) -> Promise:
    name, judge = _choose(dataset, options)
    drawn = draw_sample(
        dataset, options.seed, _ROWS_FOR_CONFIDENCE if options.max_loss else _ROWS, plain=True
    )
    sample = localise(dataset, drawn)
    splits = splits_of(sample, dataset.roles.time or drawn.group, options.seed)
    if not options.max_loss and sample.times is None:
        splits = splits[: 2 * max(round(_TESTED_ROWS / len(sample.rows)), 2)]
    with one_thread(), helping(helpers_for(sample, options)) as start:
        trials = Trials(sample, splits, judge, options.seed, start, progress)
        return _Cut(dataset, study, options, trials).promise(name, not drawn.is_whole)


def require_judge(dataset: Dataset, options: SelectOptions) -> None:
    """Refuses, before the search, what the target has no use for."""
    _choose(dataset, options)
    rows = dataset.rows
    known = (
        {"d2"}
        if rows.task == SURVIVAL
        else {"d2", "mae"}
        if rows.number
        else {"d2", "auc", "accuracy"}
    )
    for metric in sorted({*(options.max_loss or ())} - known):
        raise OptionError(
            f"{named('max_loss')}: the task {rows.task} has no {metric}. "
            f"Use {' or '.join(sorted(known))}."
        )


def _choose(dataset: Dataset, options: SelectOptions) -> tuple[str, Judge]:
    classes = 0 if dataset.rows.number else len(dataset.rows.class_names)
    return choose_judge(options.judge or "boosting", options.classifier, classes)


class _Cut:
    def __init__(
        self, dataset: Dataset, study: Study, options: SelectOptions, trials: Trials
    ) -> None:
        self._trials, self._max_loss, self._plan = trials, options.max_loss, study.plan
        self._retain, self._own = options.retain or DEFAULT_RETAIN, len(study.cut.units)
        self._needs_all_rows = bool(study.candidates.keys or study.first)
        self._names = {
            unit: dataset.names_of(features) for unit, features in study.plan.units.members.items()
        }
        barred = {
            u
            for each in (study, study.first or study)
            for u in each.assessment.fitter.choices.barred
        }
        ranked = ranked_units(study.assessment.fitter, study.assessment.path, study.cut.units)
        self._open = [unit for unit in ranked if unit in study.cut.units or unit not in barred]
        self._order = self._plan.fitting(self._open)

    def promise(self, judge: str, is_sample: bool) -> Promise:
        own, forward, likely = self._own, list[int](), None
        if self._passes(own):
            # What only all the rows could show, the judge's sample cannot rule out.
            least = own if is_sample and self._needs_all_rows else len(self._plan.kept)
            # The search's own cut is seldom far too long, so one column less is tried first.
            is_long = own > least and self._passes(own - 1)
            size = self._first_passing(least, own - 1) if is_long else own
        else:
            if (shown := self._shown(own)).loss.mean <= shown.allowed:
                likely = shown
            else:
                forward = self._bring_forward()
            size = self._longer()
        units = self._order[:size]
        return Promise(
            judge,
            units,
            frozenset(forward).intersection(units),
            self._shown(size),
            self._beats_guessing(),
            likely,
            len(self._trials.sample.rows),
            is_sample,
        )

    def _bring_forward(self) -> list[int]:
        chosen, others = self._open[: self._own], self._open[self._own :]
        found = overlooked(
            self._trials, self._columns(self._own), {u: self._names[u] for u in others}
        )
        self._order = self._plan.fitting(dict.fromkeys([*chosen, *found, *others]))
        return [unit for at, unit in enumerate(found) if unit not in others[: at + 1]]

    def _longer(self) -> int:
        """In doubling steps and then by halving. If none passes, the longest."""
        failed, step, most = self._own, max(self._own // 4, 1), len(self._order)
        while failed < most:
            if self._passes(size := min(failed + step, most)):
                return self._first_passing(failed + 1, size)
            failed, step = size, 2 * step
        return most

    def _first_passing(self, least: int, passing: int) -> int:
        return bisect_left(range(passing), True, least, key=self._passes)

    def _passes(self, size: int) -> bool:
        glance = self._shown(size, 2)
        if min(glance.loss.gaps) > _FAR_OFF * glance.allowed + max(glance.loss.gaps) / 2:
            return False
        shown = self._shown(size)
        if self._max_loss or size < self._own:
            return shown.loss.high <= shown.allowed
        # The search has shown these to be enough for its own model, so the judge must show more.
        return shown.loss.mean <= shown.allowed or not self._beats_guessing()

    def _beats_guessing(self) -> bool:
        nothing = self._trials.loss((), "d2")
        return nothing.mean > nothing.high - nothing.mean

    def _shown(self, size: int, folds: int | None = None) -> Shown:
        metrics: Mapping[str, float | None] = self._max_loss or {"d2": None}
        shown = []
        for metric, amount in metrics.items():
            loss = self._trials.loss(self._columns(size), metric, folds)
            allowed = (1 - self._retain) * max(loss.whole, 0) if amount is None else amount
            shown.append(Shown(len(self._columns(size)), metric, allowed, loss))
        return max(shown, key=lambda each: each.loss.high / (each.allowed + 1e-300))

    def _columns(self, size: int) -> list[str]:
        return [name for unit in self._order[:size] for name in self._names[unit]]
