"""Stratified Poisson sampling in SQL. Small classes and rare values are drawn at higher rates."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.engines.base import Arrays
from sqlfs.engines.table import Column
from sqlfs.engines.templates import aliased, balanced, comma_list, double, seeded_hash
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import countable

FEW_ROWS = 30
"""Fewer rows, or groups, than this show nothing beyond chance, however clear they look."""
# Grouping all rows to count their copies takes several scans. So a first draw lets copies raise a
# row's chance at most so many times, and weights make up for the rest.
_REACH = 4
# That adds under 3% to a mean's variance, if the average row has no more copies than this.
_FEW_COPIES = 0.1
# Enough to tell that many copies from none by 4.5 standard errors.
_BUCKETS = 4096


class Draw(NamedTuple):
    rates: Floats
    """The share of each class to draw."""
    seed: int
    favours_rare: bool
    """Whether rows with a rare value are drawn more often."""


def class_rates(counts: Sequence[int], size: int, least_part: float) -> Floats:
    """The share of each class to draw. Each gets `least_part` of an equal share, if it can."""
    sizes = np.array(counts, dtype=float).clip(1)
    least = np.minimum(1, least_part * size / len(sizes) / sizes)
    is_rare = least > size / sizes.sum()
    rest = (size - (least * sizes)[is_rare].sum()) / max(sizes[~is_rare].sum(), 1)
    return np.where(is_rare, least, min(rest, 1))


def fetch_rows(
    dataset: Dataset, values: Mapping[str, str], read: Sequence[Column], draw: Draw
) -> Arrays:
    """The `values`, which read those columns, with frequency, mass and rate."""
    rows, engine, rates = dataset.rows, dataset.rows.engine, draw.rates
    size = float(rates @ rows.class_counts)
    doubles = {"frequency": rows.frequency, "mass": rows.mass}
    values = {**values, **{name: f"cast({sql} as double)" for name, sql in doubles.items()}}
    if rows.stored <= size + 0.5:
        found = engine.arrays(rows.select(values))
        return found | {"rate": rates[found["label"]]}
    name = f"sqlfs_{secrets.token_hex(4)}"
    identity = engine.fingerprint([column.sql for column in (*read, dataset.roles.target)])
    rare, rare_rate = _rare_values(dataset, size) if draw.favours_rare else ("0", 0)
    by_stratum = np.c_[rates, np.maximum(rates, rare_rate)].ravel()
    rate = engine.functions.lookup((by_stratum * 2**52).astype(int), "2 * label + rare")
    with engine.scratch():
        for reach in [_REACH] * (rows.stored == rows.count) + [rows.count]:
            statement = engine.sql(
                "sample/draw",
                rows=rows.select({"id": identity, "frequency": rows.frequency, "rare": rare}),
                rate=f"{rate} / {double(2**52)}",
                uniform=seeded_hash(["id"], draw.seed),
                reach=reach,
                buckets=_BUCKETS,
                name=name,
            )
            drawn = engine.materialize(statement)
            [sums] = engine.rows(engine.sql("sample/copies", drawn=drawn, name=name))
            stored, left, squares = (float(each or 0) for each in sums)
            # Copies share a bucket, so the buckets vary by 1 plus the copies that a row has.
            if squares - left**2 / _BUCKETS <= (1 + _FEW_COPIES) * left:
                break
        statement = engine.sql(
            "sample/drawn",
            table=rows.relation,
            drawn=drawn,
            id=identity,
            name=name,
            has_label=rows.has_label,
            values=aliased(values),
        )
        # Grouping by every column is slow, so it is left to Python unless there are many copies.
        if stored > 2 * size:
            names = [key for key in (*values, "rate") if key not in ("frequency", "mass")]
            statement = engine.sql("sample/merged", rows=statement, names=comma_list(names))
        return engine.arrays(statement)


def _rare_values(dataset: Dataset, size: float) -> tuple[str, float]:
    """SQL that is 1 for a row with a value that a plain sample would all but miss, and its rate."""
    rows, tests, total = dataset.rows, [], 0
    few = FEW_ROWS * rows.stored / size
    for profile in dataset.usable:
        value = countable(rows, profile)
        if 0 < rows.stored - profile.missing < few:
            tests.append(f"{value} is not null")
            total += rows.stored - profile.missing
        elif profile.mode is not None and 0 < profile.unusual < few:
            tests.append(f"{value} <> {rows.engine.constant(profile.mode)}")
            total += profile.unusual
    if not tests:
        return "0", 0
    # Together they may add half as many rows again.
    rate = min(size / 2 / total * rows.stored / rows.count, 1)
    return f"case when {balanced(tests, 'or')} then 1 else 0 end", rate
