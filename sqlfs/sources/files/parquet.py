"""Parquet files, which are scanned where they lie."""

from pathlib import Path

from sqlfs.engines.table import Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, SourceError
from sqlfs.sources.files.reading import Reading


def read_parquet(reading: Reading, files: list[Path], base: Path) -> Table:
    def scan(*, partitioned: bool) -> Table:
        listed = comma_list(map(reading.path_literal, files))
        query = reading.engine.sql("readers/parquet", files=listed, partitioned=partitioned)
        try:
            return reading.engine.describe(query.strip()).numbered_by("file_row_number")
        except EngineError as error:
            cause = str(error).splitlines()[0]
            raise SourceError(f"It is not valid Parquet ({cause}). Export it again.") from error

    # Prefetching holds a whole row group in memory, whatever the limit, and is no faster locally.
    reading.engine.configure({"disable_parquet_prefetching": True})
    stored = scan(partitioned=False)
    if not any("=" in str(file.relative_to(base).parent) for file in files):
        return stored
    # DuckDB takes every key=value of a path for a column, also above the folder that was named.
    outer = {part.split("=")[0].casefold() for part in base.absolute().parts if "=" in part}
    for column in stored.columns:
        if column.name.casefold() in outer:
            raise SourceError(
                f"A folder named {column.name}=... on its path would overwrite the column "
                f"{column.name!r}. Move the data out of that folder."
            )
    return scan(partitioned=True)
