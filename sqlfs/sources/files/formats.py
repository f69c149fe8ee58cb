"""Picks the reader for a file."""

import logging
import threading
import zlib
from collections.abc import Collection
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import require_existing
from sqlfs.engines.table import Table
from sqlfs.errors import OptionError, SourceError
from sqlfs.sources.files.arff_files import read_arff
from sqlfs.sources.files.delimited import read_delimited
from sqlfs.sources.files.excel import read_excel
from sqlfs.sources.files.json_lines import read_json
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.parquet import PARQUET_SUFFIXES, read_parquet
from sqlfs.sources.files.text import is_gzipped

_READERS = {
    **dict.fromkeys(PARQUET_SUFFIXES, read_parquet),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_excel),
    ".arff": read_arff,
}
_OPTIONS = {
    read_delimited: {"delimiter", "header", "encoding", "missing", "decimal", "date_format"},
    read_excel: {"sheet", "header", "missing", "decimal", "date_format"},
    read_json: {"encoding", "missing", "decimal", "date_format"},
    read_arff: {"encoding", "missing", "date_format"},
    read_parquet: set(),
}


class _WarningsOfThisThread(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


def read_file(
    engine: DuckDBEngine,
    path: Path,
    options: ReadOptions,
    target: str | None = None,
    nominal: Collection[str] = (),
) -> tuple[Table, list[str]]:
    log, heard = logging.getLogger("sqlfs.readers"), _WarningsOfThisThread()
    log.addHandler(heard)
    try:
        return _read(engine, path, options, target), heard.messages
    finally:
        log.removeHandler(heard)


def _read(engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None) -> Table:
    """A file's rows in their order, typed. `target` tells which row is the header.

    What is readable but doubtful is a warning on the logger "sqlfs.readers".
    """
    require_existing(path)
    suffix = (Path(path.stem) if is_gzipped(path) else path).suffix.lower()
    read = read_parquet if path.is_dir() else _READERS.get(suffix, read_delimited)
    for name, value in vars(options).items():
        if value not in (None, ()) and name not in _OPTIONS[read]:
            option = "--no-header" if value == 0 else f"--{name.replace('_', '-')}"
            raise OptionError(f"{option} does not apply to the format of {path}. Leave it out.")
    try:
        return read(engine, path, options, target)
    except SourceError as error:
        raise SourceError(f"Cannot read {path}. {error}") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise SourceError(f"Cannot read {path}: {cause}. Check the file.") from error
