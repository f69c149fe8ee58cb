"""Hampel's identifier, which keeps an outlier or a special code from flattening its column.

It is applied to a column's different values, so a code is found however many rows hold it.
"""

from sqlfs.engines.templates import aliased, comma_list, double, seeded_hash
from sqlfs.measures.merit.rows import Rows
from sqlfs.measures.merit.scaling import FINITE, INFINITE, Scaled, column_names
from sqlfs.preparation.labelled import chunks

_SAMPLE_ROWS = 1000
_MAX_DEVIATIONS = 5 * 1.4826
"""Five standard deviations of a normal column, in median absolute deviations."""
_COLUMNS_PER_STATEMENT = 250


def rescale_outliers(rows: Rows) -> dict[str, str]:
    """New SQL for each column in which outliers take up over half the range.

    The other values get the whole range, and the outliers on each side join that infinity.
    """
    rescaled = {}
    for names in chunks(column_names(rows.dimensions, Scaled), _COLUMNS_PER_STATEMENT):
        for name, (low, high) in _inlier_ranges(rows, comma_list(names)).items():
            if high - low < 1:
                rescaled[name] = (
                    f"case when abs({name}) > {FINITE} then {name} "
                    f"when {name} < {double(low)} then -{INFINITE} "
                    f"when {name} > {double(high)} then {INFINITE} "
                    f"else ({name} - {double(low)}) / {double(high - low or 1)} * 2 end"
                )
    return rescaled


def _inlier_ranges(rows: Rows, columns: str) -> dict[str, tuple[float, float]]:
    engine = rows.engine
    in_sample = f"{seeded_hash(['content_id'], 0)} < {double(_SAMPLE_ROWS / rows.distinct)}"
    deviations = engine.rows(
        engine.sql(
            "merit/deviations", rows=rows.table, in_sample=in_sample, columns=columns, finite=FINITE
        )
    )
    ends: dict[str, str] = {}
    for name, median, deviation in deviations:
        low = max(median - _MAX_DEVIATIONS * deviation, -FINITE)
        high = min(median + _MAX_DEVIATIONS * deviation, FINITE)
        inlier = f"case when {name} between {double(low)} and {double(high)} then {name} end"
        ends |= {f"min_{name}": f"min({inlier})", f"max_{name}": f"max({inlier})"}
    if not ends:
        return {}
    [found] = engine.rows(engine.select(aliased(ends), rows.table))
    return {name: found[2 * n : 2 * n + 2] for n, (name, *_) in enumerate(deviations)}
