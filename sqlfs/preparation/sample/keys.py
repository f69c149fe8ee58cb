"""Approximate functional dependencies: finds a repeated key that fixes most other columns."""

from collections.abc import Sequence

import numpy as np

from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import seeded_hash
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NOMINAL
from sqlfs.preparation.sample.binning import Binned
from sqlfs.preparation.sample.inputs import Input

# Fewer values than this are categories, and too few groups to test anything on.
_MIN_GROUPS = 30
_MAX_KEYS = 6
_PAIRS = 100
# Cohen's kappa. Measurements of one subject vary a little, and cross a bin's edge now and then.
_MIN_AGREEMENT = 0.7
# One or two columns that follow from a third are a hierarchy, such as town, county and state.
_MIN_FIXED = 3


def possible_keys(dataset: Dataset) -> list[Column]:
    """Text and integers with many values that repeat, the likeliest first."""
    possible = [
        each
        for each in dataset.profiles
        if each.column.family in (Family.TEXT, Family.INTEGER)
        and each.column not in dataset.roles.set_aside
        and _MIN_GROUPS <= each.distinct < dataset.rows.stored - each.missing
    ]
    possible.sort(key=lambda each: (not each.is_named_as_key, each.kind != NOMINAL, each.name))
    return [each.column for each in possible[:_MAX_KEYS]]


def find_group(
    dataset: Dataset, keys: Sequence[Column], inputs: Sequence[Input], binned: Binned
) -> Column | None:
    if not keys or len(inputs) < _MIN_FIXED:
        return None
    engine = dataset.rows.engine
    found = engine.arrays(
        engine.sql(
            "sample/key_agreement",
            table=binned.table,
            keys=engine.functions.unnest_indexed("keys"),
            uniform=seeded_hash(["number_hash", "text_hash", "label"], 3),
            pairs=_PAIRS,
            codes=engine.functions.unnest_indexed("a.codes"),
            other_code=engine.functions.item("other_codes", "position"),
        )
    )
    chance = binned.agreement[found["input"]]
    is_fixed = np.zeros((len(keys), len(inputs)), bool)
    is_fixed[found["key"], found["input"]] = (found["pairs"] >= _MIN_GROUPS) & (
        found["agreeing"] / found["pairs"] - chance > _MIN_AGREEMENT * (1 - chance)
    )
    columns = [dataset.usable[each.feature].column for each in inputs]
    for key, fixed in sorted(zip(keys, is_fixed, strict=True), key=lambda each: -each[1].sum()):
        others = np.array([column != key for column in columns])
        if fixed[others].sum() >= max(_MIN_FIXED, (others.sum() + 1) / 2):
            return key
    return None
