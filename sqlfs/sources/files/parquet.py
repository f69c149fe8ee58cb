"""Parquet files and folders, which are scanned where they lie."""

from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, SourceError
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.text import path_literal

PARQUET_SUFFIXES = (".parquet", ".pq")


def read_parquet(engine: DuckDBEngine, path: Path, _: ReadOptions, __: str | None) -> Table:
    files = _parts(path) if path.is_dir() else [path]

    def scan(*, partitioned: bool) -> Table:
        listed = comma_list(path_literal(engine, file) for file in files)
        query = engine.sql("readers/parquet", files=listed, partitioned=partitioned)
        try:
            return engine.describe(f"({query})")
        except EngineError as error:
            cause = str(error).splitlines()[0]
            raise SourceError(f"It is not valid Parquet ({cause}). Export it again.") from error

    stored = scan(partitioned=False)
    if not any("=" in str(file.relative_to(path).parent) for file in files):
        return stored
    # DuckDB takes every key=value of a path for a column, also above the folder that was named.
    outer = {part.split("=")[0].casefold() for part in path.absolute().parts if "=" in part}
    for column in stored.columns:
        if column.name.casefold() in outer:
            raise SourceError(
                f"A folder named {column.name}=... on its path would overwrite the column "
                f"{column.name!r}. Move the data out of that folder."
            )
    return scan(partitioned=True)


def _parts(folder: Path) -> list[Path]:
    """Spark and its kin keep their own files under names that start with _ or a dot."""
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in PARQUET_SUFFIXES
        and file.is_file()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(folder).parts)
    )
    if not files:
        raise SourceError("It is a folder without Parquet files. Name a file in it.")
    return files
