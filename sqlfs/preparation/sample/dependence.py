"""Rows that are not evidence of their own: copies, and groups that share their target."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.engines.table import Column, Family
from sqlfs.errors import named
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NOMINAL
from sqlfs.preparation.sample.drawing import FEW_ROWS
from sqlfs.preparation.sample.folds import FOLDS
from sqlfs.preparation.sample.near_copies import near_copies

T = TypeVar("T", bound=np.generic)

# Correlated columns make equal rows commoner than independent ones would, but not so many times.
_MAX_NATURAL_EXCESS = 1000
# Copies get a warning above this share of the rows, and no detected group may hold more.
_SMALL_SHARE = 0.1
# Rows of one group may differ in the target this share as often as any two rows do.
_MAX_WITHIN = 0.03
# So many pairs of rows must be expected to differ by chance, for their agreement to mean anything.
_TELLING_PAIRS = 10
# Each possible key costs a sort of the sample.
_MAX_KEYS = 10


def are_copies(table: Floats, repeats: Floats, weights: Floats) -> Mask:
    """Of each different row, whether it repeats more often than chance could make it.

    `table` is by column and row, and ends in the companion and the target. `weights` are the rows
    stood for.
    """
    suspects = np.flatnonzero(repeats > 1)
    is_copied = np.zeros(len(repeats), bool)
    if not len(suspects):
        return is_copied
    log_expected = np.full(len(suspects), np.log(weights.sum() * _MAX_NATURAL_EXCESS))
    for column in table:
        if (log_expected < np.log(repeats[suspects])).all():
            break
        values = np.unique(column, return_inverse=True)[1]
        log_expected += np.log(np.bincount(values, weights)[values[suspects]] / weights.sum())
    is_copied[suspects] = log_expected < np.log(repeats[suspects])
    # Rows that are equal but for the target are separate observations. Sorting made them adjacent.
    bits = table[:-2].view(np.int64)
    is_twin = (bits[:, 1:] == bits[:, :-1]).all(0)
    is_copied[1:] &= ~is_twin
    is_copied[:-1] &= ~is_twin
    return is_copied


def possible_keys(dataset: Dataset) -> list[Column]:
    """Text and integers with many values that repeat: the likeliest few, in that order."""
    possible = [
        each
        for each in dataset.profiles
        if dataset.roles.finds_group
        and each.column.family in (Family.TEXT, Family.INTEGER)
        and each.column not in dataset.roles.set_aside
        and each.column not in dataset.roles.keep
        and FEW_ROWS <= each.distinct < dataset.rows.stored - each.missing
    ]
    possible.sort(key=lambda p: (not p.is_named_as_key, p.kind != NOMINAL, -p.distinct, p.name))
    return [each.column for each in possible[:_MAX_KEYS]]


def find_group(dataset: Dataset, keys: Mapping[Column, Floats], target: Floats) -> Column | None:
    """The first key whose many values repeat, none dominant, and nearly each have one target.

    A number that varies within the values, however little, is explained by the key instead.
    """
    measurements = {
        each.column for each in dataset.usable if each.is_ordered and not each.is_named_as_key
    }
    for key, members in keys.items():
        if (pairs := _neighbours(members, target)) is None:
            continue
        one, other, same = pairs
        by_chance = np.mean(one[same] != _shuffled(other[same]))
        # Rows of a very rare class would agree anyway.
        is_shown = by_chance * same.sum() >= _TELLING_PAIRS
        is_fixed = is_shown and np.mean(one[same] != other[same]) < _MAX_WITHIN * by_chance
        if is_fixed and not (key in measurements and _is_smooth(dataset, one[~same], other[~same])):
            return key
    return None


def _is_smooth(dataset: Dataset, one: Floats, other: Floats) -> bool:
    """Whether neighbouring values of a number have like targets, as those of a cause do and those
    of a key do not. A floor or a ceiling may have a target of its own."""
    return bool((one == other)[1:-1].all()) or _are_alike(dataset, one, other)


def find_near_copies(
    dataset: Dataset, values: Floats, nominal: Collection[int], target: Floats
) -> Integers | None:
    """Each row's cluster, if many small ones have like targets, and no label names them."""
    clusters = near_copies(values, nominal) if dataset.roles.finds_group else None
    if clusters is None or (pairs := _neighbours(clusters.astype(float), target)) is None:
        return None
    one, other, same = pairs
    keys = (p.distinct for p in dataset.usable if p.kind == NOMINAL or p.is_named_as_key)
    is_named = any(abs(count / (clusters.max() + 1) - 1) < _SMALL_SHARE for count in keys)
    return clusters if _are_alike(dataset, one[same], other[same]) and not is_named else None


def _neighbours(members: Floats, target: Floats) -> tuple[Floats, Floats, Mask] | None:
    """The targets of adjacent rows in the order of a key, and whether the two share the key.

    None unless many of its values repeat and none is dominant.
    """
    rows = _shuffled(np.flatnonzero(~np.isnan(members)))
    order = rows[np.argsort(members[rows], kind="stable")]
    sizes = np.unique(members[rows], return_counts=True)[1]
    if (sizes > 1).sum() < FEW_ROWS or sizes.max() > _SMALL_SHARE * len(members):
        return None
    return target[order[:-1]], target[order[1:]], np.diff(members[order]) == 0


def _are_alike(dataset: Dataset, one: Floats, other: Floats) -> bool:
    """Whether pairs of targets differ half as much as by chance. Numbers go by their ranks."""
    one, other = np.sort(np.r_[one, other]).searchsorted([one, other]).astype(float)
    own, by_chance = (
        np.mean((one - each) ** 2 if dataset.number else one != each)
        for each in (other, _shuffled(other))
    )
    return bool(own < by_chance / 2)


def _shuffled(values: NDArray[T]) -> NDArray[T]:
    return np.random.default_rng(0).permutation(values)


def dependence_warnings(
    dataset: Dataset, group: Column | None, groups: Integers | None, copies: float
) -> list[str]:
    warnings = []
    if group and not dataset.roles.group:
        warnings.append(
            f"{group.name!r} repeats and fixes the target, so it was taken as the group: rows that "
            f"share it are one piece of evidence. {named('group', False)} makes it a column again."
        )
    elif group and groups is not None and groups.max() + 1 < FOLDS:
        warnings.append(
            f"{named('group')}: {group.name!r} has only {groups.max() + 1} groups, and each is one "
            "piece of evidence, so columns that tell may be missed."
        )
    elif not group and groups is not None:
        warnings.append(
            f"The rows are near copies of {groups.max() + 1:,} different ones, so each of those is "
            f"one piece of evidence. {named('group', False)} takes every row for one."
        )
    if copies >= _SMALL_SHARE and not dataset.roles.count:
        warnings.append(
            f"{copies:.0%} of the rows are copies of others, as a join or oversampling leaves "
            "them, and were not taken as new evidence."
        )
    return warnings
