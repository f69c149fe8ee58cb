"""The sample as the judges read it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NOMINAL, Profile
from sqlfs.preparation.sample import Sample
from sqlfs.validation.examples import Examples
from sqlfs.validation.outcomes import OUTCOMES

if TYPE_CHECKING:
    import pandas as pd

# Beyond this a time does not fit in microseconds.
_MAX_SECONDS = 1e12


@dataclass(frozen=True)
class LocalSample:
    profiles: Sequence[Profile]
    rows: Examples
    """A column for each profile, and then the parts of dates."""
    owners: list[str]
    """The name of the table's column that each of those comes from."""
    shares: Floats
    """For each class, the share of its rows that was drawn."""
    times: Floats | None
    is_grouped: bool
    """Whether the clusters are groups or near copies. A selection finds exact copies by itself."""

    @property
    def names(self) -> list[str]:
        return [profile.name for profile in self.profiles]

    def examples(self, names: Collection[str]) -> Examples:
        own = np.array([owner in names for owner in self.owners], dtype=bool)
        return replace(self.rows, values=self.rows.values[:, own], levels=self.rows.levels[own])

    def frame(self) -> "pd.DataFrame":
        """The table's columns, with codes for nominal values."""
        import pandas as pd

        columns: dict[str, Any] = dict(zip(self.names, self.rows.values.T, strict=False))
        for name, levels in zip(self.names, self.rows.levels, strict=False):
            if levels:
                is_missing = np.isnan(columns[name])
                codes = np.where(is_missing, 0, columns[name]).astype(np.int32)
                columns[name] = (
                    pd.arrays.IntegerArray(codes, is_missing) if is_missing.any() else codes
                )
        for name in set(self.owners[len(self.profiles) :]):
            columns[name] = (1e6 * columns[name].clip(-_MAX_SECONDS, _MAX_SECONDS)).astype("M8[us]")
        return pd.DataFrame(columns, index=range(len(self.rows)))


def localise(dataset: Dataset, sample: Sample) -> LocalSample:
    """Of the usable columns, without the rows that have no time."""
    import pandas as pd

    profiles = [p for p in dataset.profiles if not p.skipped and p.column != sample.group]
    places = {each.name: at for at, each in enumerate(profiles)}
    owners = [dataset.usable[each.feature].name for each in sample.inputs]
    # A selection may take a date for its hour, weekday or month, so the judge must see them too.
    order = sorted(
        (at for at, name in enumerate(owners) if name in places),
        key=lambda at: (bool(sample.inputs[at].part), places[owners[at]]),
    )
    taken = np.ones(len(sample.target), bool) if sample.times is None else ~np.isnan(sample.times)
    values, levels = np.empty((taken.sum(), len(order)), order="F"), np.zeros(len(order), np.intp)
    for place, at in enumerate(order):
        each, values[:, place] = sample.inputs[at], sample.values[at, taken]
        if each.part or dataset.usable[each.feature].kind == NOMINAL:
            # In sorted order and without gaps, since a tree has a branch for each.
            codes, found = pd.factorize(values[:, place], sort=True)
            values[:, place], levels[place] = np.where(codes < 0, np.nan, codes), max(len(found), 1)
    # Judges learn from classes as they were drawn, and their predictions are corrected for it.
    shares = sample.rates if sample.classes else np.ones(1)
    weights = sample.weights * shares[sample.target.astype(np.intp) if sample.classes else 0]
    # Through float32, so that weights that are equal but for rounding are equal.
    weights = (weights / weights.max()).astype(np.float32).astype(float)
    targets, weights, clusters = sample.target[taken], weights[taken], sample.clusters[taken]
    parts = values, levels, targets, sample.classes, weights, clusters
    kind = OUTCOMES.get(sample.task)
    examples = kind(*parts, sample.companion[taken]) if kind else Examples(*parts)
    times = None if sample.times is None else sample.times[taken]
    owners = [owners[at] for at in order]
    return LocalSample(profiles, examples, owners, shares, times, sample.groups is not None)
