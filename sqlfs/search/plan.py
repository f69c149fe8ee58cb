"""What the options ask of a selection, in terms of the table's units."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from sqlfs.errors import OptionError, named
from sqlfs.model.form import FREE, Form
from sqlfs.options import SelectOptions, contradiction
from sqlfs.preparation.dataset import Dataset
from sqlfs.search.form import form_of
from sqlfs.search.forward.choices import UNLIMITED, Extent, total_cost
from sqlfs.search.units import Units, matching


@dataclass(frozen=True, kw_only=True)
class Plan:
    units: Units
    seed: int
    kept: frozenset[int] = frozenset()
    preferred: frozenset[int] = frozenset()
    retain: float | None = None
    limit: Extent = UNLIMITED
    balanced: bool = False
    resamples: int | None = None
    form: Form = FREE
    purchases: Mapping[frozenset[int], float] = field(default_factory=dict)
    """Sets of features, each with what it costs to use any of them."""

    def cost(self, features: Iterable[int]) -> float | None:
        used = set(features)
        costs = (cost for some, cost in self.purchases.items() if some & used)
        return total_cost(costs) if self.purchases else None

    def fitting(self, units: Iterable[int]) -> list[int]:
        """Those that fit within the limit, taken in their order."""
        if self.limit == UNLIMITED:
            return list(units)
        fitting: list[int] = []
        for unit in units:
            features = self.units.features([*fitting, unit])
            if Extent(self.cost(features) or 0, len(features)).is_within(self.limit):
                fitting.append(unit)
        return fitting


def make_plan(dataset: Dataset, options: SelectOptions, preferred: Sequence[str]) -> Plan:
    units = Units.with_families(dataset, [matching(dataset, p, "family") for p in options.family])
    costs = options.cost or {}
    purchases = {pattern: matching(dataset, pattern, "cost") for pattern in costs}
    for (one, its), (other, others) in combinations(purchases.items(), 2):
        if shared := dataset.names_of(its & others):
            raise OptionError(
                f"{named('cost')}: {one!r} and {other!r} both match {shared[0]!r}. Drop one."
            )
    budget = UNLIMITED.cost if options.budget is None else total_cost([options.budget])
    plan = Plan(
        units=units,
        seed=options.seed,
        kept=units.of(dataset.kept),
        preferred=units.of(dataset.features_of(preferred)),
        retain=options.retain,
        limit=Extent(budget, options.max_features or UNLIMITED.size),
        balanced=options.class_weight is not None,
        resamples=options.resamples,
        form=form_of(dataset, options),
        purchases={purchases[pattern]: cost for pattern, cost in costs.items()},
    )
    if plan.balanced and dataset.number:
        raise contradiction(named("class_weight"), "a numeric target, which has no classes")
    if (plan.cost(units.features(plan.kept)) or 0) > budget:
        raise contradiction(named("budget"), f"the cost of {named('keep')}")
    if len(plan.fitting(sorted(plan.kept))) < len(plan.kept):
        raise contradiction(named("max_features"), f"the families of {named('keep')}")
    return plan
