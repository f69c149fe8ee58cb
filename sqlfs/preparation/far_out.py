"""Finds codes for no value, such as -200, in a numeric target."""

from sqlfs.errors import named
from sqlfs.preparation.labelled import LabelledRows

MAX_CODES = 3  # Surveys have as many: refused, unknown, not asked.
_MIN_ROWS, MIN_CODE_SHARE = 5, 0.005  # Anything rarer is an outlier.
_OUTERMOST = 1000  # So many rows are found without a sort or a count of every value.


def far_out_codes(rows: LabelledRows, value: str, target: str) -> list[str]:
    """Warns of frequent values that lie further out than the others spread, or alone below 0."""
    if MIN_CODE_SHARE * rows.stored >= _OUTERMOST and not _has_a_crowded_end(rows, value):
        return []
    query = rows.engine.sql(
        "preparation/ends", rows=rows.select({"value": value}), count=MAX_CODES + 1
    )
    ends, codes = sorted(rows.engine.rows(query)), dict[float, int]()
    for side in (ends, ends[::-1]):
        for at in range(1, min(MAX_CODES + 1, len(side) - MAX_CODES)):
            # The far end may be a code too, so the spread is taken to the last value but one.
            outer, inner, far = side[at - 1][0], side[at][0], side[-2][0]
            if abs(inner - outer) > abs(far - inner) or outer < min(0, inner - 1) <= 0 <= inner:
                codes |= side[:at]
    return [
        f"The target {target!r} is {code:.15g} in {n:,} rows, far from its other values. If that "
        f"stands for no value, name it in {named('missing')} as the file writes it, or leave "
        f"those rows out, as with {named('query')}."
        for code, n in codes.items()
        if code and n >= max(_MIN_ROWS, MIN_CODE_SHARE * rows.stored)
    ]


def _has_a_crowded_end(rows: LabelledRows, value: str) -> bool:
    """Whether the outermost rows have few values, as they must if one of those is a code."""
    query = rows.engine.sql(
        "preparation/outermost", rows=rows.select({"value": value}), count=_OUTERMOST
    )
    return any(values <= MAX_CODES for (values,) in rows.engine.rows(query))
