"""Opens DuckDB databases, and says in plain words why one cannot be opened."""

import os
import tempfile
from pathlib import Path
from typing import Any

import duckdb

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import SourceError, suggest

_CONFIG = {
    "autoinstall_known_extensions": False,
    # Without this, DuckDB 1.x cannot open a file that 2.x created.
    "storage_compatibility_version": "v1.4.0",
}


def is_database(path: Path) -> bool:
    """Whether a file is a DuckDB database, whatever its name ends in."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from error


def require_existing(path: Path) -> None:
    if path.exists():
        return
    alike = [each.name for each in path.parent.glob("*") if each.suffix == path.suffix]
    hint = suggest(path.name, sorted(alike), listed=5) if alike else "Check the path."
    raise SourceError(f"The file {path} does not exist. {hint}")


def open_memory() -> DuckDBEngine:
    return _connect(":memory:", read_only=False)


def open_database(path: Path, *, write: bool, create: bool = False) -> DuckDBEngine:
    if not create:
        require_existing(path)
    if path.exists() and not is_database(path):
        raise SourceError(f"{path} is not a DuckDB database. Name a file that DuckDB wrote.")
    if write and path.exists() and not os.access(path, os.W_OK):
        raise SourceError(
            f"{path} is read-only. Make it writable or, to only read rows from it, "
            "pass --results FILE.duckdb or --no-save."
        )
    try:
        # An absolute path cannot be taken for a prefix such as "md:" or ":memory:".
        return _connect(str(path.absolute()), read_only=not write)
    except duckdb.Error as error:
        if "lock" in str(error).lower() and "conflicting" in str(error).lower():
            raise SourceError(
                f"Another process holds the database {path}. Close it there (a notebook, the "
                "DuckDB shell, a SQL editor) and try again, or pass sqlfs that program's own "
                f"connection. DuckDB says: {error}"
            ) from error
        raise SourceError(f"Cannot open {path}: {error}") from error


def _connect(database: str, *, read_only: bool) -> DuckDBEngine:
    spill = tempfile.TemporaryDirectory(prefix="sqlfs-")
    config: dict[str, Any] = {**_CONFIG, "temp_directory": spill.name}
    try:
        connection = duckdb.connect(database, read_only=read_only, config=config)
    except duckdb.ConnectionException:
        connection = _share_open_database(database)
    engine = DuckDBEngine(connection)
    engine.cleanup.enter_context(spill)
    engine.cleanup.callback(connection.close)
    # Setting it at all fails in a notebook without ipywidgets, where it is off already.
    if engine.rows("select current_setting('enable_progress_bar')") == [(True,)]:
        engine.rows("set enable_progress_bar = false")
    return engine


def _share_open_database(database: str) -> duckdb.DuckDBPyConnection:
    """This process has the file open already, and DuckDB admits only the same configuration."""
    try:
        return duckdb.connect(database)
    except duckdb.ConnectionException:
        pass
    try:
        return duckdb.connect(database, read_only=True)
    except duckdb.ConnectionException as error:
        raise SourceError(
            f"This program has {database} open with settings of its own. "
            "Pass that connection to sqlfs in place of the path."
        ) from error
