"""The bound on the inconsistency that a subset must meet, and the best subset known to."""

from collections.abc import Callable, Sequence

from sqlfs.preparation.encoded import Subset

Count = Callable[[Sequence[Subset]], Sequence[int]]


class Constraint:
    """A subset passes if its count is at most `limit`. Adding a column never raises a count."""

    def __init__(self, count: Count, ranked: Sequence[int], held: Subset, limit: int) -> None:
        self.count, self.limit = count, limit
        self.ranked = ranked
        """The candidates, the strongest first."""
        self.held = held
        """The columns that every subset contains."""
        self.best = self.candidates = Subset(ranked)
        self.lower_bound = len(held)
        """No passing subset is smaller. It holds also when a search is cut short."""
        self._ranks = {feature: rank for rank, feature in enumerate(ranked)}
        self._counts: dict[Subset, int] = {}

    @property
    def free(self) -> list[int]:
        return [feature for feature in self.ranked if feature not in self.held]

    def cost(self, subset: Subset) -> float:
        """The size, plus a fraction below 1 that favours strong columns among equals."""
        ranks = sum(self._ranks[feature] for feature in subset)
        return len(subset) + ranks / (len(self.ranked) * len(subset) + 1)

    def excess(self, subsets: Sequence[Subset]) -> list[int]:
        """How far each count lies above the limit. A superset of the best costs no query."""
        unsettled = [subset for subset in subsets if not subset >= self.best]
        counts = dict(zip(unsettled, self.count(unsettled), strict=True))
        self._counts |= counts
        passing = (subset for subset, count in counts.items() if count <= self.limit)
        self.best = min(
            [self.best, *passing], key=lambda s: (len(s), self._counts.get(s, 0), self.cost(s))
        )
        return [max(counts.get(subset, 0) - self.limit, 0) for subset in subsets]

    def passes(self, subset: Subset) -> bool:
        return self.excess([subset]) == [0]

    def eliminate(self, subset: Subset, spare_last: Subset = frozenset()) -> Subset:
        """Backward elimination from a passing subset, the weakest first, until none can go."""
        weakest_first = [feature for feature in reversed(self.free) if feature in subset]
        # Whole runs are tried at once, so the queries grow with the columns that stay.
        runs = [
            [feature for feature in weakest_first if feature in spare_last],
            [feature for feature in weakest_first if feature not in spare_last],
        ]
        while runs:
            run = runs.pop()
            if not run or self.passes(subset.difference(run)):
                subset = subset.difference(run)
            elif len(run) > 1:
                runs += [run[len(run) // 2 :], run[: len(run) // 2]]
        return subset

    def hold_indispensable(self) -> None:
        """A column that all the other candidates cannot replace is in every passing subset."""
        members = sorted(self.best - self.held)
        excess = self.excess([self.candidates - {feature} for feature in members])
        self.held |= {feature for feature, over in zip(members, excess, strict=True) if over}
