"""Hands rows that a Python library has read to DuckDB, through a plain CSV file."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.templates import comma_list
from sqlfs.sources.files.text import path_literal, scratch_file


def scan_csv(
    engine: DuckDBEngine,
    path: Path,
    width: int,
    *,
    delimiter: str = ",",
    header: bool = False,
    compression: str = "none",
) -> str:
    """A relation of text cells c0, c1, ... over a UTF-8 file with standard quoting."""
    query = engine.sql(
        "readers/csv",
        file=path_literal(engine, path),
        columns=comma_list(f"c{position}: 'varchar'" for position in range(width)),
        delimiter=engine.literal(delimiter),
        header=header,
        compression=engine.literal(compression),
    )
    return f"({query})"


@contextmanager
def staged(engine: DuckDBEngine, rows: Iterable[Iterable[object]], width: int) -> Iterator[str]:
    """A relation of text cells c0, c1, ... that holds these rows while the block lasts."""
    with scratch_file() as path:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            # With a header, no line break inside a cell can pass for the file's first.
            writer.writerow(range(width))
            writer.writerows(rows)
        yield scan_csv(engine, path, width, header=True)
