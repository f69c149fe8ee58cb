"""Fetches the sample once, and puts its rows into an order that depends only on their values."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlfs.arrays import STRIP, Floats, Integers
from sqlfs.engines.table import Column, Family
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.dependence import (
    are_copies,
    dependence_warnings,
    find_group,
    find_near_copies,
    possible_keys,
)
from sqlfs.preparation.sample.drawing import Draw, class_rates, fetch_rows
from sqlfs.preparation.sample.inputs import Input, list_inputs
from sqlfs.results.base import SURVIVAL

ROWS = 30_000
"""Enough to show a column that adds a thousandth to D2, and few enough to fit in a second."""
GLANCE = 2000
"""Enough to see copies, or a column that gives the target away."""
# A smaller share of copies changes no test by much.
_FEW_COPIES = 0.01


class Values(NamedTuple):
    """A column of the sample, and the SQL that gives it for any row."""

    sql: str
    values: Floats
    labels: list[str] | None
    """If it is text, what the values are indices into."""


@dataclass(frozen=True)
class Sample:
    """A row that stands for several is repeated. The last axis of each array is the row."""

    inputs: list[Input]
    values: Floats
    """By input: the number, or an index into its labels; NaN where missing."""
    labels: dict[int, list[str]]
    """The values of each nominal input, in sorted order."""
    target: Floats
    """The number, or the class's index."""
    task: str
    companion: Floats
    """A count's exposure; or, of a time, 1 for an event and 0 if it was censored."""
    classes: int
    """0 for a numeric target."""
    weights: Floats
    """The user's weight over the chance to be drawn."""
    rates: Floats
    """The share of each class that was drawn, rare values aside."""
    chances: Floats
    """Each row's, to be drawn."""
    masses: Floats
    """What each row and its copies that were not drawn add to a sum of masses over the table."""
    originals: Integers
    """For each row, the row that it is a copy of, or else itself."""
    groups: Integers | None
    """By the `group`, or without one by near copies."""
    times: Floats | None
    group: Column | None
    """Given or detected."""
    group_values: Values | None
    rows: int
    """How many of the table's rows it holds."""
    has_copies: bool
    """Whether the table has enough of them to matter, also if each was drawn only once."""
    warnings: list[str]

    @property
    def is_whole(self) -> bool:
        """Whether it is all of the table."""
        return bool((self.chances >= 1).all() and (self.rates >= 1).all())

    @property
    def can_be_extended(self) -> bool:
        """Whether the table has other rows, and SQL can tell which belong with which. It cannot
        find near copies."""
        return not self.is_whole and (self.groups is None or self.group is not None)

    @property
    def clusters(self) -> Integers:
        """Rows with one number here are one piece of evidence, and must stay in one fold."""
        return self.originals if self.groups is None else self.groups

    @property
    def outcomes(self) -> Floats:
        """The target as rows are compared by it, and dealt into folds."""
        return _outcomes(self.task, self.target, self.companion)

    @property
    def copies(self) -> float:
        """The share of the rows that only repeat another."""
        return float(np.mean(self.originals != np.arange(len(self.originals))))


def _outcomes(task: str, target: Floats, companion: Floats) -> Floats:
    """Censored rows are all alike, since their times tell of the study and not of them."""
    return np.where(companion > 0, target, np.inf) if task == SURVIVAL else target


def sample_size(inputs: int) -> int:
    """`ROWS` for 30 to 100 inputs. Otherwise as many cells, from 2,000 rows to 120,000."""
    return int(np.clip(ROWS * np.clip(inputs, 30, 100) / max(inputs, 1), GLANCE, 4 * ROWS))


def draw_sample(
    dataset: Dataset,
    seed: int,
    size: int | None = None,
    features: Collection[int] | None = None,
    *,
    plain: bool = False,
) -> Sample:
    """About `size` rows of some features, or of all. A `plain` one is more like the table."""
    rows, roles = dataset.rows, dataset.roles
    inputs = [each for each in list_inputs(dataset) if features is None or each.feature in features]
    keys = [roles.group] if roles.group else possible_keys(dataset)
    rates = class_rates(rows.class_counts, size or sample_size(len(inputs)), 1 / 4 if plain else 1)
    own = {dataset.usable[x.feature].column: at for at, x in enumerate(inputs) if not x.part}
    extra = [key for key in keys if key not in own]
    table, labels, (frequency, mass, rate) = _fetch(
        dataset, inputs, extra, Draw(rates, seed, not plain)
    )
    values, target, times = table[: len(inputs)], table[-1], table[-3]

    # A row that stands for many is repeated as often as it would have been drawn, on average.
    draws = np.maximum(frequency * rate + np.random.default_rng(seed).random(len(rate)), 1)
    draws, chance = draws.astype(np.intp), np.minimum(frequency * rate, 1)
    is_copied = are_copies(table, frequency, frequency / chance)
    pattern = np.repeat(np.arange(len(draws)), draws)
    first = (np.cumsum(draws) - draws)[pattern]
    originals = np.where(is_copied[pattern], first, np.arange(len(pattern)))
    lines = {key: own[key] if key in own else len(inputs) + extra.index(key) for key in keys}
    members = {key: table[line] for key, line in lines.items()}
    outcomes = _outcomes(rows.task, target, table[-2])
    group = roles.group or find_group(dataset, members, outcomes)
    group_values = None
    if group:
        sql = inputs[own[group]].value if group in own else rows.engine.as_text(group)
        group_values = Values(sql, members[group][pattern], labels.get(lines[group]))
    labels = {at: each for at, each in labels.items() if at < len(inputs)}
    # Rows in time are held out by their periods, whatever they resemble.
    near = None if group or roles.time else find_near_copies(dataset, values, labels, outcomes)
    clusters = members[group] if group else near
    copies = float((frequency - 1)[is_copied].sum() / max(frequency.sum(), 1))
    sample = Sample(
        inputs=inputs,
        values=values if len(pattern) == len(draws) else values.take(pattern, axis=1),
        labels=labels,
        target=target[pattern],
        task=rows.task,
        companion=table[-2, pattern],
        classes=0 if rows.number else len(rows.class_names),
        weights=(mass / frequency / rate)[pattern],
        rates=rates,
        chances=rate[pattern],
        masses=(mass / np.where(is_copied, draws, frequency))[pattern],
        originals=originals,
        groups=None if clusters is None else _number_groups(clusters[pattern], originals),
        times=times[pattern] if roles.time else None,
        group=group,
        group_values=group_values,
        rows=int(draws.sum()),
        has_copies=bool(copies > _FEW_COPIES),
        warnings=[],
    )
    return replace(sample, warnings=dependence_warnings(dataset, group, sample.groups, copies))


def _fetch(
    dataset: Dataset, inputs: Sequence[Input], keys: Sequence[Column], draw: Draw
) -> tuple[Floats, dict[int, list[str]], Floats]:
    """Each different row's inputs, keys, time, companion and target; labels; what it stands for."""
    rows, engine, time = dataset.rows, dataset.rows.engine, dataset.roles.time
    values = [
        *(each.value for each in inputs),
        *map(engine.as_text, keys),
        f"cast({engine.as_number(time) if time else 0} as double)",
        rows.companion or "cast(0 as double)",
        f"cast({rows.number or rows.label} as double)",
    ]
    profiles = [dataset.usable[each.feature] for each in inputs]
    held = {at: each.held for at, each in enumerate(profiles) if each.held}
    # Numbers leave the engine far faster than text, so whole ones are spelt here.
    codes = {at: each for at, each in enumerate(profiles) if each.is_code}
    asked = {f"v{at}": sql for at, sql in enumerate(values) if at not in held}
    asked |= {f"v{at}": each.as_double(rows) for at, each in codes.items()}
    asked |= {"place": str(rows.row_number)} if held else {}
    features = {each.feature for each in inputs}
    read = [
        *(each.column for at, each in enumerate(dataset.usable) if at in features),
        *keys,
        *filter(None, [time, dataset.roles.exposure, dataset.roles.event]),
    ]
    found = fetch_rows(dataset, asked, read, draw)
    table, labels = np.empty((len(values), len(found["mass"]))), {}
    places = next((own.row_numbers.searchsorted(found["place"]) for own in held.values()), 0)
    for at, line in enumerate(table):
        if at in held:
            held[at].values.take(places, out=line, mode="wrap")
        elif (column := found.pop(f"v{at}")).dtype.kind in "OU":
            line[:], labels[at] = _codes(column)
        else:
            line[:] = np.ma.filled(column, np.nan)
        if at in codes:
            line[:], labels[at] = _spelt(line, codes[at].column)
    first, pattern = _patterns(table)
    sums = [np.bincount(pattern, found[name], len(first)) for name in ("frequency", "mass")]
    return table.take(first, axis=1), labels, np.array([*sums, found["rate"][first]])


def _patterns(table: Floats) -> tuple[Integers, Integers]:
    """One row for each set of equal rows, in the order of their bytes; and each row's set."""
    by_row = np.empty(table.shape[::-1], np.int64)
    for at in range(0, len(table), STRIP):
        # Equal values must be equal bytes: -0.0 is 0.0, and there is one NaN.
        strip = table[at : at + STRIP]
        strip += 0.0
        strip[np.isnan(strip)] = np.nan
        by_row[:, at : at + STRIP] = strip.view(np.int64).T
    order = by_row.view(f"V{8 * len(table)}").ravel().argsort(kind="stable")
    # Only rows whose bytes have the same sum can be equal, which spares most comparisons.
    is_new = np.r_[True, np.diff(by_row.sum(1)[order]) != 0][: len(order)]
    unsure = np.flatnonzero(~is_new)
    is_new[unsure] = (by_row[order[unsure]] != by_row[order[unsure - 1]]).any(1)
    return order[is_new], (is_new.cumsum() - 1)[order.argsort()]


def _codes(column: NDArray[Any]) -> tuple[Floats, list[str]]:
    seen = defaultdict[str | None, int](count().__next__)
    codes = np.fromiter(map(seen.__getitem__, column.tolist()), np.intp, len(column))
    labels = sorted(label for label in seen if label is not None)
    ranks = np.full(len(seen), np.nan)
    ranks[[seen[label] for label in labels]] = range(len(labels))
    return ranks[codes], labels


def _spelt(numbers: Floats, column: Column) -> tuple[Floats, list[str]]:
    """As `_codes` would give for the same values as text."""
    values = np.unique(numbers)
    spell = ["false", "true"].__getitem__ if column.family is Family.BOOLEAN else str
    texts = [None if np.isnan(each) else spell(int(each)) for each in values.tolist()]
    ranks, labels = _codes(np.array(texts, object))
    return ranks[values.searchsorted(numbers)], labels


def _number_groups(members: Floats | Integers, originals: Integers) -> Integers:
    """A row without a group is one of its own, with its copies."""
    return np.unique(np.where(np.isnan(members), -1 - originals, members), return_inverse=True)[1]
