"""Tests labels and keys against the residuals of all rows: do rows that share a value err alike?"""

import math
from collections.abc import Iterator, Sequence

from sqlfs.arrays import Floats
from sqlfs.engines.templates import aliased, balanced, comma_list, double
from sqlfs.measures.all_rows.fragments import SETS_PER_SCAN, grouping_sets, of_period
from sqlfs.measures.all_rows.residuals import AllResiduals, Test
from sqlfs.preparation.labelled import chunks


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
    for some in chunks(indices, SETS_PER_SCAN):
        keys = {f"k{which}": inputs[index].value for which, index in enumerate(some)}
        columns = comma_list([*keys, "frequency", "part", aliased(own)])
        values = engine.sql(
            "all_rows/value_sums_by_part" if residuals.part else "all_rows/value_sums",
            rows=engine.select(columns, f"({residuals.query(keys)}) as residuals"),
            totals=aliased({r: f"sum({r})" for r in names}),
            square=square,
            **grouping_sets(list(keys), ["part"] * bool(residuals.part)),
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
                yield some[which], Test.of(chi_square, freedom, gain)
