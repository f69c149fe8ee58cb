"""Runs a selection method from the encoded table to the selected features."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlfs.measures.association import Association
from sqlfs.measures.conflicts import Conflicts
from sqlfs.measures.inconsistency import Inconsistency, Weights
from sqlfs.options import DEFAULT_TOLERANCE, CountOptions, SearchOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Encoded, Subset
from sqlfs.progress import FINISHED, INTERRUPTED, TIME_LIMIT, OutOfTimeError, Progress
from sqlfs.results import Generation
from sqlfs.search.core import CoreSearch, strongest
from sqlfs.search.exact import ExactSearch
from sqlfs.search.genesis import TRIALS, Genesis
from sqlfs.search.goal import Goal
from sqlfs.search.history import History
from sqlfs.search.screen import Screening, screen
from sqlfs.search.smallest import SmallestSearch
from sqlfs.search.tradeoff import explore_sizes


@dataclass(frozen=True)
class Outcome:
    selected: Subset
    screening: Screening
    ranked: list[int]
    """The candidates, the strongest first."""
    count: Inconsistency
    """Knows every subset of the candidates that the search counted on all rows."""
    allowed: int
    """How far a count may lie above that of all candidates."""
    lower_bound: int | None
    stopped: str
    history: tuple[Generation, ...]

    @property
    def baseline(self) -> int:
        return self.count.of(self.screening.candidates)

    @property
    def passes(self) -> bool:
        return self.count.of(self.selected) <= self.baseline + self.allowed

    @property
    def is_proven(self) -> bool:
        return self.passes and self.lower_bound == len(self.selected)


class Selector:
    """Keeps its state where a run that is cut short can still report the best so far."""

    def __init__(
        self,
        encoded: Encoded,
        weights: Weights,
        keep: Subset,
        options: SearchOptions,
        progress: Progress,
    ) -> None:
        self._encoded, self._keep, self._options, self._progress = encoded, keep, options, progress
        self._max_size = options.max_features or len(encoded.features)
        self._history = History()
        self._screening = Screening(encoded.features)
        self._ranked = sorted(encoded.features)
        self._count = Inconsistency(encoded, weights, progress)
        # The small addition keeps 0.29 * 100 from rounding down to 28.
        self._allowed = math.floor(
            options.allowed_rise * weights.total(weights.class_counts) + 1e-9
        )
        self._genesis: Genesis | None = None
        self._core: CoreSearch | None = None
        self._goal: Goal | None = None
        self._prover: SmallestSearch | ExactSearch | None = None

    def run(self, *, explore: bool) -> Outcome:
        """With `explore`, also counts the subsets around the selection."""
        selected, stopped = None, FINISHED
        try:
            if self._encoded.features == self._keep:
                selected = self._find_smallest(Subset())
            elif self._options.method == "lanzi":
                selected = self._follow_lanzi()
            else:
                selected = self._find_smallest(self._find_candidates())
            if explore:
                self._progress.report("Trying other sizes", 0.92)
                explore_sizes(self._count, selected, self._keep, self._ranked)
        except (OutOfTimeError, KeyboardInterrupt) as stop:
            if selected is None:
                selected = self._best_so_far()
                stopped = TIME_LIMIT if isinstance(stop, OutOfTimeError) else INTERRUPTED
        self._progress.lift_time_limit()
        return Outcome(
            selected,
            self._screening,
            self._ranked,
            self._count,
            self._allowed,
            self._prover.lower_bound if self._prover else None,
            stopped,
            tuple(self._history.generations),
        )

    def _follow_lanzi(self) -> Subset:
        def rates(subsets: Sequence[Subset]) -> list[float]:
            done = self._history.generations[-1].evaluations if self._history.generations else 0
            self._progress.report("Evolving", 0.3 + 0.6 * min(done / TRIALS, 1))
            return [self._count.weights.rate(count) for count in self._count(subsets)]

        pool = sorted(self._encoded.features - self._keep)
        rng = random.Random(self._options.seed)
        self._genesis = Genesis(pool, self._keep, self._max_size, rng, self._history)
        return self._genesis.run(rates)

    def _find_candidates(self) -> Subset:
        """Ranks and screens the columns. Returns the core: without a screen, only a hint."""
        encoded, options, progress = self._encoded, self._options, self._progress
        progress.report("Searching for the core", 0.35)
        test = Association(encoded, progress)
        self._core = CoreSearch(test, self._max_size, options.seed, self._history, progress)
        self._core.run()
        self._ranked = strongest(test.of_each(encoded.features, Subset()))
        if options.screen:
            progress.report("Screening out chance", 0.65)
            screening = screen(test, self._core, self._keep, self._max_size)
            if options.allowed_rise > DEFAULT_TOLERANCE:
                # The user asks to give up some of the description for fewer columns.
                screening = replace(screening, core=Subset(), class_cores={})
            count = self._count
            if screening.candidates != encoded.features:
                count = Inconsistency(encoded.narrow(screening.candidates), count.weights, progress)
            ranked = [feature for feature in self._ranked if feature in screening.candidates]
            self._screening, self._count, self._ranked = screening, count, ranked
        return self._core.core

    def _find_smallest(self, hint: Subset) -> Subset:
        options, progress, count = self._options, self._progress, self._count
        progress.report("Searching for the fewest columns", 0.75)
        limit = count.of(self._screening.candidates) + self._allowed
        self._goal = goal = Goal(count, self._ranked, self._screening.held | self._keep, limit)
        self._prover = SmallestSearch(
            goal, count, self._max_size, options.seed, self._history, progress
        )
        selected = self._prover.run(hint)
        if options.method != "exact" or self._prover.lower_bound == len(goal.best):
            return selected
        # With a tolerance, any one pair of rows may be merged.
        conflicts = None if self._allowed else Conflicts(count.focus(goal.held), count.weights)
        self._prover = ExactSearch(
            goal, conflicts, self._prover.lower_bound, options.seed, progress
        )
        self._prover.run()
        return goal.best if len(goal.best) <= self._max_size else selected

    def _best_so_far(self) -> Subset:
        if self._genesis and self._genesis.best is not None:
            return self._genesis.best
        if self._goal and len(self._goal.best) <= self._max_size:
            return self._goal.best
        # With nothing known yet, all the columns at least lose nothing.
        core = (self._core.core if self._core else Subset()) & self._screening.candidates
        others = [f for f in self._ranked if f not in self._keep and (f in core or not core)]
        return self._keep.union(others[: self._max_size - len(self._keep)])


def run_search(
    dataset: Dataset,
    encoded: Encoded,
    counting: CountOptions,
    search: SearchOptions,
    progress: Progress,
    *,
    explore: bool,
) -> Outcome:
    weights = Weights.of(dataset.rows.class_counts, counting.class_weight)
    return Selector(encoded, weights, dataset.kept, search, progress).run(explore=explore)
