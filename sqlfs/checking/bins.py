"""The bins in which a column's new rows are counted: those of the run's effects."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np

from sqlfs.arrays import Integers
from sqlfs.measures.effects import MISSING, OTHER, PART_NAMES
from sqlfs.preparation.profile import NOMINAL
from sqlfs.preparation.sample.inputs import HOUR
from sqlfs.results import Effect, Feature, FeatureResult
from sqlfs.results.model import Axis, DensePoints, Lookup, Model

# Among many labels, those with fewer rows are the commonest by luck, which new rows do not repeat.
_MIN_LABEL_ROWS = 10
# Another engine, or a narrower type, may round the outermost values otherwise.
_SLACK = 1e-6


@dataclass(frozen=True)
class Binning:
    """Bin 0 holds the missing values."""

    axis: Axis
    codes: Sequence[int] | Integers
    """For each bin of the axis, the bin that it counts in."""
    labels: list[str]
    rows: list[int]
    """The run's."""
    known_labels: int | None = None
    """How many the run lists, if it lists all that it saw. The last bin then holds new ones."""
    is_date: bool = False

    @property
    def model(self) -> Model:
        """One whose points are a row's bin, so that rows are read just as they are scored."""
        points = DensePoints(np.array(self.codes, float)[:, None])
        return Model((), (0.0,), (), (Lookup((self.axis,), points),))


def binning_of(result: FeatureResult, feature: Feature) -> Binning:
    name, lookups = feature.name, result.model.lookups if result.model else ()
    bins = [*{e.position: e for e in result.bin_effects if e.name == name}.values()]
    stored = next((each.labels for each in result.references if each.name == name), None)
    listed = (axis.values or () for each in lookups for axis in each.axes if axis.name == name)
    known = dict.fromkeys(chain([None], stored or (), *listed))
    # If a label itself reads "missing", the bin of NULL follows it, or that of the other values.
    texts = [each.bin for each in bins]
    is_label = MISSING in known and not {MISSING, OTHER} & {*texts[:-1]}
    missing = bins.pop().rows if texts[-1] == MISSING and not is_label else 0
    if bins and bins[0].low is not None:
        is_date = result.sql_types.get(name, "").startswith(("DATE", "TIMESTAMP"))
        return _of_ranges(name, bins, missing, is_date)
    if feature.parts:
        return _of_part(name, bins, missing)
    # Integers too large for a double were read as text.
    is_text = feature.kind == NOMINAL or any(isinstance(each, str) for each in islice(known, 2))
    return _of_labels(name, bins, missing, known, is_text=is_text, knows_all=stored is not None)


def _of_ranges(name: str, bins: list[Effect], missing: int, is_date: bool) -> Binning:
    ends = [(each.low or 0.0, each.high or 0.0) for each in bins]
    between = [_between(high, low) for (_, high), (low, _) in pairwise(ends)]
    (low, _), (_, high), slack = ends[0], ends[-1], 0 if is_date else _SLACK
    below = math.nextafter(min(low * (1 - slack), low * (1 + slack)), -math.inf)
    cuts = below, *between, max(high * (1 - slack), high * (1 + slack))
    labels = [MISSING, "below the run's range", *(e.bin for e in bins), "above the run's range"]
    rows = [missing, 0, *(each.rows for each in bins), 0]
    if low == -math.inf:  # Nothing lies below it.
        cuts, labels, rows = cuts[1:], [MISSING, *labels[2:]], [missing, *rows[2:]]
    return Binning(Axis(name, None, cuts), range(len(rows)), labels, rows, is_date=is_date)


def _between(high: float, low: float) -> float:
    """A cut from one bin's greatest value up to, but not including, the next one's least."""
    middle = high / 2 + low / 2
    return middle if high <= middle < low else high


def _of_part(name: str, bins: list[Effect], missing: int) -> Binning:
    hours, rows = PART_NAMES[HOUR], {each.bin: each.rows for each in bins}
    if rows.keys() <= {*hours}:
        axis = Axis(name, HOUR, tuple(map(float, range(len(hours) - 1))))
        counts = [missing, *(rows.get(each, 0) for each in hours)]
        return Binning(axis, range(len(counts)), [MISSING, *hours], counts)
    # A day's rows have one weekday, and a month's one month.
    return Binning(Axis(name, None, ()), [0, 1], [MISSING, "a date"], [missing, sum(rows.values())])


def _of_labels(
    name: str,
    bins: list[Effect],
    missing: int,
    known: Iterable[str | float | None],
    *,
    is_text: bool,
    knows_all: bool,
) -> Binning:
    """A run that stored no reference knows all its labels only if each has a bin."""
    is_whole = not bins or bins[-1].bin != OTHER
    listed = bins if is_whole else [each for each in bins[:-1] if each.rows >= _MIN_LABEL_ROWS]
    other = sum(each.rows for each in bins) - sum(each.rows for each in listed)
    own = [each.bin if is_text else float(each.bin) for each in listed]
    values = tuple(dict.fromkeys(chain([None], own, known)))
    labels = [MISSING, *(each.bin for each in listed), OTHER]
    rows = [missing, *(each.rows for each in listed), other]
    axis, codes = Axis(name, None, values=values), np.arange(len(values) + 1).clip(0, len(rows) - 1)
    if not (is_whole or knows_all):
        return Binning(axis, codes, labels, rows)
    codes[-1] = len(rows)
    return Binning(axis, codes, [*labels, "new labels"], [*rows, 0], len(values) - 1)
