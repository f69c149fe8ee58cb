"""Searches a sample, checks the answer on all rows, and searches again if those ask for it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sqlfs.model.fit import Fit
from sqlfs.options import DEFAULT_RETAIN
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample, draw_sample
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.all_rows.check import Check, check_on_all_rows
from sqlfs.search.forward.path import NEGLIGIBLE, at_stake, critical_evidence
from sqlfs.search.plan import Plan
from sqlfs.search.study import Study

# A chi-square at which each split finds a column, and its slope is off by 1.5% of what it explains.
_CLEAR = 64
# A sample with half the rows that this takes still shows the column nearly always.
_SLACK = 2
# The second sample has at most so many rows and cells, which take under a gigabyte in the search.
_MAX_ROWS, _MAX_CELLS = 600_000, 6_000_000


def search_all_rows(
    dataset: Dataset, plan: Plan, progress: Progress, search: Callable[[Sample], Study]
) -> Study:
    progress.report("Sampling", 0.15)
    first = search(sample := draw_sample(dataset, plan.seed))
    if first.stopped != FINISHED or not sample.can_be_extended:
        return first
    with (stop := Stop()):
        progress.report("Checking the answer on all rows", 0.75)
        fit = first.assessment.state_of(first.cut.units).fit
        check = check_on_all_rows(dataset, fit, first.candidates.choices, first.cut.units, progress)
        first = replace(first, check=check)
        if missed := {} if first.is_limited else _missed(check, fit, plan):
            first = replace(first, missed=frozenset(missed))
            progress.check_time()
            progress.report("Searching again on more rows", 0.8)
            if larger := _larger_sample(dataset, first, check, missed):
                second = search(larger)
                if second.stopped == FINISHED:
                    # A unit that these rows were enough for, and that stays out, repeats another.
                    times = math.inf if larger.is_whole else larger.rows / sample.rows
                    left = frozenset(unit for unit in missed if missed[unit] > _SLACK * times)
                    return replace(second, check=check, missed=left, first=first)
                stop.reason = second.stopped
    return replace(first, stopped=stop.reason)


def _missed(check: Check, fit: Fit, plan: Plan) -> dict[int, float]:
    """The units that were too faint for the sample, if together they matter to the cut; and for
    each, how many times the rows it needs."""
    stake = at_stake(fit) / fit.error + sum(check.gains.values())
    rows = fit.moments.design.rows
    # In time, only the later rows judge.
    clear = _CLEAR / fit.moments.weight / rows.is_latest[rows.fold].mean()
    faint = {unit: gain for unit, gain in check.gains.items() if NEGLIGIBLE * stake < gain < clear}
    # The cut may already have given up some of what it is allowed to.
    spare = (1 - (plan.retain or DEFAULT_RETAIN)) * stake / 2
    remainders = np.cumsum([*faint.values()][::-1])[::-1]
    needed = (unit for unit, left in zip(faint, remainders, strict=True) if left > spare)
    return {unit: clear / faint[unit] for unit in needed}


def _larger_sample(
    dataset: Dataset, first: Study, check: Check, missed: dict[int, float]
) -> Sample | None:
    """Of the selection and the missed units and, as far as there is room, the others that tell."""
    sample, choices = first.candidates.design.rows.sample, first.candidates.choices
    widths = np.bincount(choices.unit_of, minlength=len(choices.sizes))
    # Among fewer columns, copies would look like rows that are equal by chance.
    units = [*first.cut.units, *missed, *(np.flatnonzero(widths).tolist() * sample.has_copies)]
    drawn = float(sample.rates @ dataset.rows.class_counts)
    wanted = max(2, *missed.values()) * drawn
    size = min(wanted, _MAX_ROWS, _MAX_CELLS / widths[list({*units})].sum())
    if size <= drawn:
        return None
    evidence = first.curve.evidence
    telling = np.flatnonzero(evidence > critical_evidence(evidence, len(choices.unit_of)))
    for unit in [*check.gains, *telling[np.argsort(-evidence[telling])].tolist()]:
        if widths[list({*units, unit})].sum() * size <= _MAX_CELLS:
            units.append(unit)
    # Which rows belong together is known by now, and fewer columns would show it less well.
    known = replace(dataset, roles=replace(dataset.roles, group=sample.group, finds_group=False))
    larger = draw_sample(known, first.plan.seed, int(size), {*first.plan.units.features(units)})
    return replace(larger, warnings=sample.warnings)
