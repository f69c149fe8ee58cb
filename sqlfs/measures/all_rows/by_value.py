"""Tests labels and keys against the residuals of all rows: do rows that share a value err alike?"""

import math
from collections.abc import Iterator, Sequence

from sqlfs.arrays import Floats
from sqlfs.engines.templates import aliased, balanced, comma_list, double, values_list
from sqlfs.measures.all_rows.fragments import SETS_PER_SCAN, grouping_sets, of_period
from sqlfs.measures.all_rows.residuals import PARTS, AllResiduals, Test
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.labelled import chunks
from sqlfs.preparation.sample.inputs import Input

# A hash table of so many cells stays in the processor's cache.
_BUNDLE_CELLS = 4096
# Spark's grouping sets take 64 columns in all.
_BUNDLE_COLUMNS = 4
# No part of a date has more values.
_HOURS = 24


def value_tests(
    residuals: AllResiduals, levels: Floats, indices: Sequence[int]
) -> Iterator[tuple[int, Test]]:
    """Of some inputs. `levels` are as `SlopeTests` gives them."""
    scored, names = residuals.scored, residuals.names
    engine, inputs, count = scored.table.engine, scored.rows.sample.inputs, scored.table.count
    size = "weight * residuals.size"
    own = {
        r: f"residuals.{r} - {size} * {of_period(x)}" for r, x in zip(names, levels, strict=True)
    }
    own |= {"size": f"{size} / {double(scored.mean_size)}"}
    square = balanced([f"{r} * {r}" for r in names], "+")
    totals, shared = aliased({r: f"sum({r})" for r in names}), ["part"] * bool(residuals.part)
    for bundles in chunks(_bundles(residuals, indices), SETS_PER_SCAN):
        some = [index for bundle in bundles for index in bundle]
        keys = {f"k{index}": _exact(residuals.dataset, inputs[index]) for index in some}
        columns = comma_list([*keys, "frequency", "part", aliased(own)])
        values = engine.sql(
            "all_rows/value_sums",
            rows=engine.select(columns, f"({residuals.query(keys)}) as residuals"),
            names=comma_list(names),
            totals=totals,
            square=square,
            part="".join(f", {each}" for each in shared),
            members=values_list((x, at) for at, bundle in enumerate(bundles) for x in bundle),
            masked=aliased({f"k{x}": f"case when which = {x} then k{x} end" for x in some}),
            **grouping_sets([[f"k{index}" for index in bundle] for bundle in bundles], shared),
        )
        if shared:
            values = engine.sql(
                "all_rows/value_sums_by_part",
                by_part=values,
                keys=comma_list(keys),
                totals=totals,
                square=square,
            )
        # The faintest effect that the rows can show is best found with about this shrinkage.
        shrinkage = double(math.sqrt(count))
        statement = engine.sql(
            "all_rows/agreement", values=values, pairs=square, shrinkage=shrinkage
        )
        for which, agreement, variance, squares, pairs, rows in engine.rows(statement):
            if min(variance, squares, pairs) > 0:
                freedom = len(names) * variance**2 / squares
                chi_square = freedom + agreement * math.sqrt(2 * freedom * len(names) / variance)
                # The variance of the values' effects, and the share of it that their means recover.
                between = max(agreement, 0) / pairs / len(names)
                reliability = between / (between + rows / pairs)
                gain = count * len(names) * between * reliability
                yield which, Test.of(chi_square, freedom, gain)


def _exact(dataset: Dataset, each: Input) -> str:
    """Integers are grouped much faster as they are than as text or as a DOUBLE."""
    return each.value if each.part else dataset.usable[each.feature].value(dataset.rows)


def _bundles(residuals: AllResiduals, indices: Sequence[int]) -> list[list[int]]:
    inputs, levels = residuals.scored.rows.sample.inputs, {}
    for index in indices:
        profile = residuals.dataset.usable[inputs[index].feature]
        levels[index] = _HOURS if inputs[index].part else profile.distinct + bool(profile.missing)
    bundles, most = list[list[int]](), _BUNDLE_CELLS / (PARTS if residuals.part else 1)
    for index in sorted(indices, key=levels.__getitem__):
        last = bundles[-1] if bundles else []
        if 0 < len(last) < _BUNDLE_COLUMNS and math.prod(levels[x] for x in (*last, index)) <= most:
            last.append(index)
        else:
            bundles.append([index])
    return bundles
