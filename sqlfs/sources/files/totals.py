"""Finds rows of totals: those that say so, or the last, if they add up the other rows."""

from sqlfs.engines.table import Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.sources.files.reading import Reading

_MAX_COLUMNS = 8  # Labels stand on the left, and a few sums are proof enough.


def find_totals(reading: Reading, table: Table) -> list[int]:
    """Their row numbers, from 1."""
    texts = [each.sql for each in table.columns if each.family is Family.TEXT]
    numbers = [each.sql for each in table.columns if each.family in (Family.INTEGER, Family.FLOAT)]
    query = reading.engine.sql(
        "readers/totals",
        table=table.relation,
        texts=comma_list(texts[:_MAX_COLUMNS] or ["null::varchar"]),
        numbers=comma_list(f"{each}::double" for each in numbers[:_MAX_COLUMNS] or ["null"]),
    )
    for rows, label, is_sure in reading.engine.rows(query):
        found = f"{len(rows)} row(s) of totals, such as row {rows[0]:,}, {label or 'the last'!r}"
        if is_sure:
            reading.warnings.append(f"Left out {found}.")
            return list(rows)
        reading.warnings.append(f"There may be {found}, read as data. If so, delete them.")
    return []
