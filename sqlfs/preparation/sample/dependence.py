"""Rows that are not evidence of their own: copies, and groups that share their target."""

from collections.abc import Mapping

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.engines.table import Column, Family
from sqlfs.errors import named
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NOMINAL
from sqlfs.preparation.sample.drawing import FEW_ROWS
from sqlfs.preparation.sample.folds import FOLDS

# Correlated columns make equal rows commoner than independent ones would, but not so many times.
_MAX_NATURAL_EXCESS = 1000
# Copies get a warning above this share of the rows, and no detected group may hold more.
_SMALL_SHARE = 0.1
# The share of the target's variance that may lie within the groups of a key that fixes it.
_MAX_WITHIN = 0.03


def are_copies(table: Floats, repeats: Floats, weights: Floats) -> Mask:
    """Of each different row, whether it repeats more often than chance could make it.

    `table` is by column and row, and ends in the target. `weights` are the rows stood for.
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
    bits = table[:-1].view(np.int64)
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
    return [each.column for each in possible[:FOLDS]]


def find_group(dataset: Dataset, keys: Mapping[Column, Floats], target: Floats) -> Column | None:
    """The first key whose many values repeat, none dominant, and all but fix the target."""
    measurements = {
        each.column for each in dataset.usable if each.is_ordered and not each.is_named_as_key
    }
    # Ranks, so that a few large values cannot decide.
    target = np.searchsorted(np.sort(target), target) / len(target) if dataset.number else target

    def unlikeness(one: Floats, other: Floats) -> float:
        return float(np.mean((one - other) ** 2 if dataset.number else one != other))

    for key, members in keys.items():
        rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(members)))
        order = rows[np.argsort(members[rows], kind="stable")]
        sizes, same = np.unique(members[rows], return_counts=True)[1], np.diff(members[order]) == 0
        if (sizes > 1).sum() < FEW_ROWS or sizes.max() > _SMALL_SHARE * len(members):
            continue
        one, other = target[order[:-1]], target[order[1:]]
        by_chance = unlikeness(one[same], np.random.default_rng(0).permutation(other[same]))
        # If neighbouring values of a number have like targets too, it is a cause and not a key.
        is_cause = key in measurements and unlikeness(one[~same], other[~same]) < by_chance / 2
        # Rows of a very rare class would agree anyway.
        is_shown = dataset.number or by_chance * same.sum() >= FOLDS
        if (
            is_shown
            and unlikeness(one[same], other[same]) < _MAX_WITHIN * by_chance
            and not is_cause
        ):
            return key
    return None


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
    if copies >= _SMALL_SHARE and not dataset.roles.count:
        warnings.append(
            f"{copies:.0%} of the rows are copies of others, as a join or oversampling leaves "
            "them, and were not taken as new evidence."
        )
    return warnings
