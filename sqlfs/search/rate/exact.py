"""Proves the minimum as a hitting set whose constraints are found as they are needed.

A constraint is a set of columns of which every passing subset has at least one. The smallest
subset that meets the constraints so far is a lower bound; if it fails, it yields new ones.
"""

import math
import random
from itertools import compress

import numpy as np

from sqlfs.measures.conflicts import Conflicts
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import Progress
from sqlfs.search.rate.constraint import Constraint

_WAYS_TO_GROW = 12
_FIRST_SOLVER_SECONDS = 2.0


class ExactSearch:
    def __init__(
        self, constraint: Constraint, conflicts: Conflicts | None, seed: int, progress: Progress
    ) -> None:
        """`conflicts` gives constraints that a subset breaks; it may miss some."""
        self._constraint, self._conflicts, self._progress = constraint, conflicts, progress
        self._rng = random.Random(seed)
        self._clauses: dict[Subset, None] = {}
        # The solver ignores Ctrl-C, so its time limit starts short and doubles when needed.
        self._solver_seconds = _FIRST_SOLVER_SECONDS

    def run(self) -> None:
        constraint = self._constraint
        trial: Subset | None = constraint.held
        while (least := constraint.lower_bound) < (most := len(constraint.best)):
            self._progress.check_time()
            self._progress.report(f"Proving: {least} to {most} columns", 0.85)
            if trial is None:
                self._solver_seconds *= 2
            elif constraint.passes(trial):
                constraint.eliminate(trial)
            else:
                broken = self._conflicts(trial) if self._conflicts else []
                self._clauses |= dict.fromkeys(broken or self._beyond_failures(trial))
            trial = self._solve()

    def _beyond_failures(self, failed: Subset) -> list[Subset]:
        """Grows a subset at random while it still fails. The columns left out are a constraint."""
        constraint = self._constraint
        outside = [feature for feature in constraint.free if feature not in failed]
        orders = [self._rng.sample(outside, len(outside)) for _ in range(_WAYS_TO_GROW)]
        grown = [failed] * _WAYS_TO_GROW
        for additions in zip(*orders, strict=True):
            larger = [each | {feature} for each, feature in zip(grown, additions, strict=True)]
            excess = constraint.excess(larger)
            grown = [b if over else a for a, b, over in zip(grown, larger, excess, strict=True)]
        return [constraint.candidates - each for each in grown]

    def _solve(self) -> Subset | None:
        """Raises the lower bound. Returns a subset, smaller than the best, that might pass."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        constraint, free = self._constraint, self._constraint.free
        ones = np.ones(len(free))
        meets = np.array([[f in each for f in free] for each in self._clauses], dtype=float)
        smaller = len(constraint.best) - len(constraint.held) - 1
        seconds = max(min(self._solver_seconds, self._progress.seconds_left), 0.01)
        solved = milp(
            ones,
            constraints=[
                LinearConstraint(meets.reshape(-1, len(free)), lb=1),
                LinearConstraint(ones, lb=constraint.lower_bound - len(constraint.held)),
                LinearConstraint(ones, ub=smaller),
            ],
            integrality=np.ones(len(free), dtype=int),
            bounds=Bounds(0, 1),
            options={"time_limit": seconds},
        )
        is_infeasible = solved.status == 2
        if is_infeasible:
            constraint.lower_bound = len(constraint.best)
        if solved.x is None:
            return None
        bound = len(constraint.held) + math.ceil(max(solved.mip_dual_bound or 0, 0) - 1e-6)
        constraint.lower_bound = max(constraint.lower_bound, bound)
        return constraint.held.union(compress(free, solved.x > 0.5))
