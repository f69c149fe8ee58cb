"""The default method's steps: sample and gather terms, assess the search, and cut its curve."""

import random
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from sqlfs.arrays import sum_by
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.model.held_out import NOTHING, Measured
from sqlfs.model.ridge import ridge_on_all
from sqlfs.model.rows import Rows
from sqlfs.options import DEFAULT_RETAIN
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.all_rows.check import Check
from sqlfs.search.all_rows.keys import fine_keys, learn_keys
from sqlfs.search.candidates import Candidates, first_candidates, further_candidates
from sqlfs.search.forward.assessment import Assessment, assess
from sqlfs.search.forward.choices import UNLIMITED, Choices, Purchase
from sqlfs.search.forward.cut import Curve, Cut, Point, cut
from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.over_time import find_dead, find_unfilled
from sqlfs.search.forward.path import find_path
from sqlfs.search.history import History
from sqlfs.search.plan import Plan
from sqlfs.search.proposers.round import Breeding
from sqlfs.search.rate.methods import Found

# The fewest repeats of a search that give a frequency worth printing.
_REPEATS = 10
# The shrunk search's penalty, as a share of the rows. Anything from 0.1 to 2 is heavy enough to
# keep correlated columns, which average out each other's noise.
_RIDGE = 0.6


@dataclass(frozen=True)
class Study:
    plan: Plan
    candidates: Candidates
    assessment: Assessment
    curve: Curve
    cut: Cut
    """Within the plan's limit."""
    dead: frozenset[int]
    """The units that add nothing in the later rows."""
    stopped: str = FINISHED
    rule: Found | None = None
    """The search for fewer consistent columns, if there was one."""
    check: Check | None = None
    """Of the first sample's answer, on all rows."""
    missed: frozenset[int] = frozenset()
    """The units that matter there, and were too faint for any sample that was drawn."""
    first: "Study | None" = None
    """If this is the search on a second sample, of fewer columns: that on the first."""

    @property
    def is_limited(self) -> bool:
        """Whether a subset beyond the plan's limit does better, by more than may be given up."""
        share = self.plan.retain or DEFAULT_RETAIN
        return self.curve.reach(self.plan.limit) < share * self.curve.reach(UNLIMITED)


def start(dataset: Dataset, plan: Plan, sample: Sample, *, alone: bool = True) -> Candidates:
    """The terms that need no model to be found. The dataset must have a usable column.

    Unless the sample stands `alone`, the keys that are too fine for it are left to SQL.
    """
    rows, units = Rows(sample, plan.seed, balanced=plan.balanced, form=plan.form), plan.units
    unit_of = np.array([units.of_feature[each.feature] for each in rows.sample.inputs])
    sizes = np.bincount(units.of_feature, minlength=len(units.of_feature)).astype(float)
    choices = Choices(
        unit_of,
        sizes,
        support=sum_by(unit_of, rows.support, len(sizes)),
        kept=plan.kept,
        barred=units.of(dataset.features_of([sample.group.name] if sample.group else [])),
        preferred=plan.preferred,
        purchases=tuple(Purchase(units.of(some), cost) for some, cost in plan.purchases.items()),
    )
    unfilled = find_unfilled(rows, choices)
    choices = replace(choices.without(unfilled), unfilled=unfilled)
    keys = [] if alone else fine_keys(dataset, rows)
    keys = [index for index in keys if unit_of[index] not in choices.barred]
    return first_candidates(rows, choices, rows.splits(plan.resamples or _REPEATS), keys)


def gather(
    dataset: Dataset, plan: Plan, sample: Sample, history: History, progress: Progress
) -> tuple[Candidates, str]:
    """The terms found until the end, the time limit or Ctrl-C, and which of those it was."""
    found, stop = start(dataset, plan, sample, alone=False), Stop()
    if found.keys:
        keys = {}
        with stop:
            progress.check_time()
            progress.report("Summing up the keys on all rows", 0.2)
            keys = learn_keys(dataset, found.fit, list(found.keys))
        found = found.started(found.design.target, keys)
        if stop.reason != FINISHED:
            return found, stop.reason
    # The sample is in memory, so a local engine groups it, whatever holds the table.
    source = dataset.rows.engine
    with stop, nullcontext(source) if isinstance(source, DuckDBEngine) else open_memory() as engine:
        breeding = Breeding(engine, random.Random(plan.seed), history, progress)
        for better in further_candidates(found, breeding):
            found = better
        progress.report("Repeating the search on parts of the rows", 0.7)
        progress.check_time()
    return found, stop.reason


def study(
    candidates: Candidates, plan: Plan, rule: Collection[int] = (), is_exact: bool = False
) -> Study:
    """`rule` has units that the inconsistency rate has chosen, which the cut may take."""
    dead = find_dead(candidates.design, candidates.choices)
    choices = candidates.choices.without(dead)

    def assessed(ridge: float) -> Assessment:
        by_split = zip(candidates.measuring, candidates.listed, strict=False)
        splits = [Fitter(moments, choices, listed, ridge) for moments, listed in by_split]
        if not (ridge or dead or choices.purchases) and plan.limit == UNLIMITED:
            return assess(*candidates.pilot, splits, plan.limit)
        whole = candidates.fitter(choices, ridge=ridge)
        return assess(whole, find_path(whole, plan.limit), splits, plan.limit)

    best = tested = assessed(0)
    is_open = ~np.isin(choices.unit_of, list(choices.barred))
    rivals = ridge_on_all(candidates.measuring, is_open, candidates.listed.shape[1])
    # With few rows, many useful columns may each add too little to beat chance.
    if candidates.design.rows.is_short:
        shrunk = assessed(_RIDGE)
        own, other = (each.best_within(plan.limit) for each in (tested, shrunk))
        # With more inputs than rows, one search owes much to luck, so a tie goes to the steadier.
        slack = own.robust_error * (len(is_open) > len(candidates.design.rows))
        if _is_shown(other) and other.robust_d2 > own.robust_d2 - slack:
            best = shrunk
    rivals = [NOTHING, tested.best_within(), best.best_within(), *filter(_is_shown, rivals)]
    curve = Curve(
        {
            extent: Point(state.units, best.curve[extent])
            for extent, state in best.path.best.items()
        },
        max(rivals, key=lambda each: each.robust_d2),
        tested.path.peak,
        tested.path.decisive,
        Point(tuple(rule), *best.judged([best.state_of(sorted(rule))])) if rule else None,
        is_exact,
    )
    units, spare = cut(curve, plan.retain, plan.limit)
    chosen = Cut(tuple(plan.fitting(units)), spare)
    return Study(plan, candidates, best, curve, chosen, dead)


def _is_shown(measured: Measured) -> bool:
    """Where no column had to beat chance, the held-out rows must do so instead."""
    return measured.robust_d2 > 2 * measured.robust_error
