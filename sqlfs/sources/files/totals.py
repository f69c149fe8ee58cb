"""Finds rows of totals: rows labelled "Total", or a last row, that add up the other rows."""

from math import isclose

from sqlfs.engines.table import Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.sources.files.notations import TOTAL
from sqlfs.sources.files.reading import Reading

_MAX_COLUMNS = 8  # The label is in one of the first columns, and a few sums are proof enough.
_MIN_TERMS = 3  # Fewer can add up by chance.


def find_totals(reading: Reading, table: Table) -> list[int]:
    """Their row numbers, from 1."""
    engine, numeric = reading.engine, (Family.INTEGER, Family.FLOAT)
    texts = [each.sql for each in table.columns if each.family is Family.TEXT]
    numbers = [f"{each.sql}::double" for each in table.columns if each.family in numeric]
    label = comma_list(texts[:_MAX_COLUMNS] or ["null::varchar"])
    given = {"table": table.relation, "numbers": comma_list(numbers[:_MAX_COLUMNS] or ["0"])}
    suspects = engine.rows(engine.sql("readers/totals", texts=label, total=TOTAL, **given))
    if not suspects:
        return []
    rows, (label, *_), (is_last, *_), *columns = zip(*suspects, strict=True)
    [sums] = engine.rows(engine.sql("readers/sums", **given))
    adds_up, leaves_gap, towers, is_average = [], False, False, True
    for values, (total, terms, gaps, mean, square, second) in zip(columns, sums, strict=True):
        leaves_gap |= values == (None,) and gaps == 1
        if (last := values[-1]) is not None:
            towers |= abs(last) > second
            # Within half a standard deviation, since an overall rate is a weighted mean.
            is_average &= 4 * (last - mean) * (last - mean) <= abs(square - mean * mean)
        if (own := sum(filter(None, values))) or (terms and None not in values):
            # Totals are often rounded, and subtotals with a grand total count each row twice.
            fits = (isclose(own, n * (total - own), rel_tol=1e-3) for n in (1, 2)[: len(rows)])
            adds_up.append(own != 0 and terms > _MIN_TERMS * len(rows) and any(fits))
    found = f"{len(rows)} row(s) of totals, such as row {rows[0]:,}, {label or 'the last'!r}"
    sums_up = is_last and leaves_gap and (towers or is_average)
    if any(adds_up) or sums_up if label else set(adds_up) == {True}:
        reading.warnings.append(f"Left out {found}.")
        return list(rows)
    if label and is_last:
        reading.warnings.append(f"There may be {found}, read as data. If so, delete them.")
    return []
