"""Picks the reader for a path, and makes one table of its files."""

import errno
import logging
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from shutil import copyfileobj
from urllib.parse import unquote

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.engines.templates import comma_list, union_all
from sqlfs.errors import EngineError, OptionError, SourceError, named
from sqlfs.options import FileOptions, ReadOptions
from sqlfs.sources.files.arff import read_arff
from sqlfs.sources.files.columns import typed_table
from sqlfs.sources.files.delimited import read_delimited
from sqlfs.sources.files.excel import read_excel
from sqlfs.sources.files.json_lines import read_json
from sqlfs.sources.files.listing import base_folder, data_files, is_parquet, is_pipe
from sqlfs.sources.files.parquet import read_parquet
from sqlfs.sources.files.reading import Cells, Reading, scratch_file
from sqlfs.sources.files.text import is_gzipped

log = logging.getLogger("sqlfs.readers")

_FORMATS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "a workbook"),
    ".arff": "ARFF",
}
_SIGNATURES = {b"\x1f\x8b": ".gz", b'{"': ".json", b"[{": ".json", b"PK\3\4": ".xlsx"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_READERS = {"text": read_delimited, "a workbook": read_excel, "JSON": read_json, "ARFF": read_arff}
_OPTIONS = {
    "text": {"delimiter", "header", "encoding", "missing", "decimal", "date_format"},
    "a workbook": {"sheet", "header", "missing", "decimal", "date_format"},
    "JSON": {"encoding", "missing", "decimal", "date_format"},
    "ARFF": {"encoding", "missing", "date_format"},
    "Parquet": set(),
}


def read_file(
    engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None = None
) -> tuple[Table, list[str]]:
    """The typed rows of a file, folder, glob or pipe in their order, and warnings about them.

    `target` tells which row is the header.
    """
    with ExitStack() as cleanup:
        reading = Reading(engine, options, target, cleanup)
        files = data_files(path)
        with _blaming(path):
            source = _drain(engine, path) if is_pipe(path) else path
            table = _read(reading, [source] if files == [path] else files, source)
    warnings = list(dict.fromkeys(reading.warnings))
    for warning in warnings:
        log.warning("%s", warning)
    return table, warnings


def _read(reading: Reading, files: list[Path], path: Path) -> Table:
    examples = {_format(file): file for file in files}
    if len(examples) > 1:
        found = " and ".join(f"{file} is {kind}" for kind, file in examples.items())
        raise SourceError(f"{found}. Move one away, or name the files with a glob such as *.csv.")
    [kind] = examples
    for option in FileOptions.given(reading.options).keys() - _OPTIONS[kind]:
        raise OptionError(f"{named(option)} does not apply to {path}, which is {kind}. Drop it.")
    base = base_folder(path)
    if kind == "Parquet":
        return read_parquet(reading, files, base)
    parts = {}
    for file in files:
        with _blaming(file.relative_to(base) if file != path else None):
            parts[file] = _READERS[kind](reading, file)
    if any(part.restage for part in parts.values()):
        with suppress(EngineError):
            return typed_table(reading, _stack(reading.engine, parts, base))
    for file, part in parts.items():
        with _blaming(file.relative_to(base) if file != path else None):
            parts[file] = replace(part, relation=part.restage()) if part.restage else part
    return typed_table(reading, _stack(reading.engine, parts, base))


def _format(file: Path) -> str:
    suffix = (Path(file.stem) if is_gzipped(file) else file).suffix.lower()
    return _FORMATS.get(suffix) or ("Parquet" if is_parquet(file) else "text")


def _stack(engine: DuckDBEngine, parts: dict[Path, Cells], base: Path) -> Cells:
    """The files' rows end to end, with a column for each folder named key=value."""
    names: dict[Path, list[str]] = {}
    queries = []
    for file, part in parts.items():
        folders = file.relative_to(base).parent.parts
        keys = dict(unquote(folder).split("=", 1) for folder in folders if "=" in folder)
        names[file] = [*part.names, *keys]
        first = next(iter(names))
        if names[file] != names[first]:
            raise SourceError(f"{file} has other columns than {first}. Move one away.")
        values = (engine.literal(value.replace(_HIVE_NULL, "")) for value in keys.values())
        queries.append(f"select cells || [{comma_list(values)}] as cells from {part.relation}")
    if len(parts) == 1 and not keys:
        return part
    return replace(parts[first], relation=f"({union_all(queries)})", names=names[first])


def _drain(engine: DuckDBEngine, pipe: Path) -> Path:
    """A pipe can be read only once, and its first bytes must stand in for an ending."""
    with pipe.open("rb") as stream:
        start = stream.read(4)
        endings = (ending for magic, ending in _SIGNATURES.items() if start.startswith(magic))
        # Parquet is scanned in place, so the copy lasts as long as the engine.
        copy = scratch_file(engine.cleanup, pipe.name + ("" if pipe.suffix else next(endings, "")))
        with copy.open("wb") as file:
            file.write(start)
            copyfileobj(stream, file)
    return copy


@contextmanager
def _blaming(path: Path | None) -> Iterator[None]:
    """Names the file in an error, unless the temporary folder is at fault."""
    try:
        yield
    except (SourceError, OSError, EOFError, zlib.error) as error:
        if path is None:
            raise
        if isinstance(error, SourceError):
            raise SourceError(f"Cannot read {path}. {error}") from error
        cause = getattr(error, "strerror", None) or error
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise EngineError(
                f"The temporary folder {tempfile.gettempdir()} is full: {cause}. "
                "Make room there, or set TMPDIR to another folder."
            ) from error
        raise SourceError(f"Cannot read {path}: {cause}. Check the file.") from error
