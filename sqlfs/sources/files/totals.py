"""Finds rows of totals: those that say so, or the last, where they add up the other rows."""

from sqlfs.engines.table import Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.sources.files.reading import Reading

# Labels stand on the left, and a few sums are proof enough.
_MAX_COLUMNS = 8


def find_totals(reading: Reading, table: Table) -> list[int]:
    """Their row numbers, from 1."""
    engine, numeric = reading.engine, (Family.INTEGER, Family.FLOAT)
    texts = [column.sql for column in table.columns if column.family is Family.TEXT]
    numbers = [column.sql for column in table.columns if column.family in numeric]
    query = engine.sql(
        "readers/totals",
        table=table.relation,
        texts=comma_list(texts[:_MAX_COLUMNS] or ["null::varchar"]),
        numbers=comma_list(numbers[:_MAX_COLUMNS] or ["null"]),
    )
    for rows, label, is_sure in engine.rows(query):
        found = f"{len(rows)} row(s) of totals, such as row {rows[0]:,}"
        found += f", {label!r}" if label else ""
        if is_sure:
            reading.warnings.append(f"Left out {found}.")
            return list(rows)
        reading.warnings.append(f"There may be {found}, read as data. If so, delete them.")
    return []
