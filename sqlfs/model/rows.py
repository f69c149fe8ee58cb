"""The sample as the model reads it: copies merged, sorted into folds, scaled and binned."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.binning import FINE, Bins, linear_range, quantile_cuts, tame_range
from sqlfs.model.form import FREE, Form
from sqlfs.model.steps import card_cuts, sure_codes
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.folds import FOLDS, deal, periods

MEASURING = 5
"""So many splits hold every row out once."""
# In time, the last quarter of twelve folds is held out.
_PERIODS, _EARLIER = 12, 9
# The usual rule of thumb for a regression.
_ROWS_PER_INPUT = 20
# Among fewer inputs the threshold against chance is low, so that a plain search misses little,
# unless the rows are fewer too.
_MANY_INPUTS, _FEW_ROWS = 40, 250
# Beyond this, the square of a difference overflows.
HUGE = 1e150
# So many stay in the processor's cache through several passes.
_CACHED_VALUES = 100_000


class Split(NamedTuple):
    """Each is by fold."""

    train: Mask
    held: Mask


class Rows:
    """Sums over each fold of rows add up to those of any training set, so splits are cheap."""

    def __init__(
        self, sample: Sample, seed: int, *, balanced: bool = False, form: Form = FREE
    ) -> None:
        sample, self.form = form.readable(sample), form
        self.monotone = {at for at, x in enumerate(sample.inputs) if x.feature in form.monotone}
        self.sample, self.classes, self.by_time = sample, sample.classes, sample.times is not None
        own = np.unique(sample.originals)
        if sample.times is None:
            rng = np.random.default_rng(seed)
            parts = deal(sample.clusters[own], sample.outcomes[own], FOLDS, rng)
        else:
            parts = periods(sample.times[own], _PERIODS)
        numbers, folds = np.unique(parts, return_inverse=True)
        order = np.lexsort([sample.target[own], folds])
        self.fold, own = folds[order], own[order]
        self.drawn = own
        """Each row's place in the sample."""
        edges = np.searchsorted(self.fold, np.arange(len(numbers) + 1))
        self.slices = [slice(*ends) for ends in pairwise(edges.tolist())]
        self.is_later = self.by_time & (numbers >= min(_EARLIER, numbers[-1]))
        self.is_latest = self.is_later | (not self.by_time)
        """By fold: whether new rows are taken to be like its own."""
        self.target, self.companion, self._seed = sample.target[own], sample.companion[own], seed
        weights = sum_by(sample.originals, sample.weights)[own]
        self.natural_weights, self.is_balanced = weights / weights.mean(), balanced
        weights /= sum_by(self.labels, weights)[self.labels] if balanced else 1
        self.weights = weights / weights.mean()
        self.groups = None if sample.groups is None else sample.groups[own]
        self.times = None if sample.times is None else sample.times[own]
        self.values = sample.values.take(own, axis=1)
        self.values.clip(-HUGE, HUGE, self.values)
        self.categories = {index: self._rank_categories(index) for index in sample.labels}
        """Each nominal input's categories, the commonest first. `values` has indices into these."""
        self.linear = np.empty(self.values.shape, np.float32)
        """Each input clipped and standardised, with missing at the mean."""
        step = _CACHED_VALUES // len(own) + 1
        scales = [
            self._standardise(slice(at, at + step)) for at in range(0, len(self.linear), step)
        ]
        self.low, self.high, self.centre, self.spread = np.hstack([np.zeros((4, 0)), *scales])
        self._distinct: dict[int, tuple[Floats, Floats]] = {}
        self._bins: dict[tuple[int, int | None], Bins] = {}
        self.lines: dict[int, Floats] = {}
        """On a card, by ordered input and bin: the value of `linear`."""
        for index in range(len(self.values)) if form.is_card else ():
            self._step(index)

    def __len__(self) -> int:
        return len(self.fold)

    @property
    def is_short(self) -> bool:
        """Whether the rows are too few to fit all inputs without shrinking them."""
        is_hard = len(self.values) >= _MANY_INPUTS or len(self) < _FEW_ROWS
        return is_hard and len(self) < _ROWS_PER_INPUT * len(self.values)

    @property
    def labels(self) -> Integers:
        return self.target.astype(np.intp)

    @cached_property
    def tamed(self) -> Floats:
        """A numeric target, with its isolated wild values clipped."""
        target = self.target.clip(-HUGE, HUGE)
        return target.clip(*tame_range(np.unique(target)))

    @cached_property
    def support(self) -> Floats:
        """By input: the share of the rows that differ from its median, as where a flag is set."""
        few = self.linear[:, :: len(self) // 101 + 1]
        usual = np.sort(few, axis=1)[:, few.shape[1] // 2, None]
        return np.asarray((self.linear != usual) @ (self.weights / len(self)).astype(np.float32))

    @property
    def whole(self) -> Split:
        everything = np.ones(len(self.slices), bool)
        return Split(everything, everything)

    @property
    def others(self) -> Floats:
        """For each fold, a line with 1 for the folds that a table tested on it may learn from."""
        return (1 - np.eye(len(self.slices))) * ~self.is_later

    def splits(self, count: int) -> list[Split]:
        """Each leaves out a fifth of the folds. The first five hold every row out once."""
        rng, folds = np.random.default_rng(self._seed), np.arange(len(self.slices))
        earlier, splits = folds[~self.is_later], list[Split]()
        while len(splits) < count and len(folds) > 1:
            for some in np.array_split(rng.permutation(earlier), min(MEASURING, len(earlier))):
                left_out = np.isin(folds, some) & (len(earlier) > 1)
                held = self.is_later if self.by_time else left_out
                splits.append(Split(~left_out & ~self.is_later, held))
        return splits[:count]

    def centred(self, values: Floats, weights: Floats, *, by_fold: bool = False) -> Floats:
        """Less the mean; in time less each fold's, so that a trend counts for no column."""
        values = values.copy()
        for part in self.slices if self.by_time or by_fold else [slice(None)]:
            shares = (weights[part] / weights[part].sum()).astype(values.dtype)
            values[..., part] -= (values[..., part] @ shares)[..., None]
        return values

    def _rank_categories(self, index: int) -> list[str | None]:
        """Missing is a value."""
        labels = [None, *self.sample.labels[index]]
        codes = np.nan_to_num(self.values[index] + 1).astype(np.intp)
        counts = np.bincount(codes, minlength=len(labels))
        ranked = np.argsort(-counts, kind="stable")
        self.values[index] = np.argsort(ranked)[codes]
        return [labels[code] for code in ranked[: np.count_nonzero(counts)]]

    def _standardise(self, some: slice) -> Floats:
        """Writes some lines of `linear`. Gives their clipping range, mean and deviation."""
        values, linear = self.values[some], self.linear[some]
        low, high = linear_range(values)
        is_nominal = [index in self.categories for index in range(len(self.values))[some]]
        low[is_nominal], high[is_nominal] = 0, 1
        width = np.where(high > low, high - low, 1)
        linear[:] = ((values - low[:, None]) / width[:, None]).clip(0, 1)
        is_missing, shares = np.isnan(linear), (self.weights / len(self)).astype(np.float32)
        linear[is_missing] = 0
        present = 1 - is_missing @ shares if is_missing.any() else np.ones(len(linear))
        mean = (linear @ shares / np.maximum(present, 1 / HUGE)).clip(0, 1).astype(np.float32)
        linear -= mean[:, None]
        linear[is_missing] = 0
        deviation = np.sqrt(np.square(linear) @ shares)
        deviation[(deviation == 0) | (high == low)] = 1
        linear /= deviation[:, None]
        return np.array([low, high, low + mean * width, deviation * width])

    def _step(self, index: int) -> None:
        """Makes `linear` level within each bin, so that a slope and a table are one lookup."""
        bins = self.bins(index, FINE)
        if index in self.categories:
            # A key's table has other bins than its linear term.
            self.linear[index] *= bins.levels > len(self.categories[index])
            return
        is_ordinary = np.isin(bins.codes, bins.ordinary)
        values, weights = self.values[index, is_ordinary], self.weights[is_ordinary]
        line = np.zeros(bins.levels)
        if len(bins.ordinary) > 1:
            values = values.clip(*linear_range(values[None]))
            values = (values - np.average(values, weights=weights)) / (np.ptp(values) or 1)
            sums, sizes = (
                sum_by(bins.codes[is_ordinary], x, bins.levels) for x in (weights * values, weights)
            )
            line = sums / np.maximum(sizes, 1 / HUGE)
            line /= np.sqrt(sums @ line / len(self)) or 1
        self.lines[index], self.linear[index] = line, line[bins.codes]

    @cached_property
    def distances(self) -> Floats:
        """Each input's standardised distance from its mean, which shows a U-shaped effect."""
        distances = abs(self.linear)
        distances.clip(None, 2, distances)
        squares = np.einsum("in,in->i", distances, distances) / len(self)
        distances /= np.sqrt(squares - distances.mean(1) ** 2 + 0.01)[:, None]
        return distances

    def is_missing(self, index: int) -> Mask:
        categories, values = self.categories.get(index, []), self.values[index]
        return np.asarray(
            values == categories.index(None) if None in categories else np.isnan(values)
        )

    def distinct(self, index: int) -> tuple[Floats, Floats]:
        """An input's different values, and how many rows have each."""
        if index not in self._distinct:
            values = self.values[index]
            found, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            self._distinct[index] = found, counts.astype(float)
        return self._distinct[index]

    def bins(self, index: int, count: int | None) -> Bins:
        """About so many bins, or with None one for each value."""
        if (index, count) not in self._bins:
            self._bins[index, count] = self._binned(index, count)
        return self._bins[index, count]

    def _binned(self, index: int, count: int | None) -> Bins:
        (distinct, counts), values = self.distinct(index), self.values[index]
        if index in self.categories:
            # The commonest values, and the others as one.
            cuts = distinct[:-1][: {FINE: 2 * FINE, 2: 1}.get(count or 0, count)]
            return Bins(index, cuts, 1 + np.minimum(values, len(cuts)).astype(np.intp))
        is_each = count is None or (count == FINE and len(distinct) <= 2 * FINE)
        cuts = distinct[:-1] if is_each else quantile_cuts(distinct, counts, count or 0)
        special = distinct[:0]
        if self.form.is_card and count == FINE:
            # An infinity is the outermost value, and no code.
            special = sure_codes(distinct, counts * (abs(distinct) < HUGE))
            cuts = card_cuts(distinct, counts, special)
        if len(cuts) > 4 * FINE:
            codes = np.searchsorted(cuts, values)
        else:
            codes = (values > cuts[:, None]).sum(0, dtype=np.uint8).astype(np.intp)
        codes = (1 + codes) * ~np.isnan(values)
        return Bins(index, cuts, codes, count is None, special=tuple(special.tolist()))
