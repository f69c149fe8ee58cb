"""Picks the reader for a path, and makes one table of its files."""

import errno
import logging
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from shutil import copyfileobj
from urllib.parse import unquote

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.frames import open_frame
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
from sqlfs.sources.files.packed import read_frame, unzip
from sqlfs.sources.files.parquet import read_parquet
from sqlfs.sources.files.reading import Cells, Reading, scratch_file
from sqlfs.sources.files.text import is_gzipped

_TEXT, _PARQUET, _WORKBOOK, _ZIP = "delimited text", "Parquet", "a workbook", "a zip"
_FRAMES = {"Feather": "feather arrow", "Stata": "dta"}
_READ = {"JSON": "jsonl ndjson json", _WORKBOOK: "xlsx xlsm xlsb xls ods", "ARFF": "arff"}
_UNREAD = {
    **{"SPSS": "sav zsav por", "SAS": "sas7bdat xpt", "R data": "rds rdata rda", "MATLAB": "mat"},
    **{"HDF5": "h5 hdf5", "NetCDF": "nc", "NumPy": "npy npz", "pickle": "pkl pickle", "ORC": "orc"},
    **{"Avro": "avro", "Access": "mdb accdb", "dBase": "dbf", "XML": "xml", "HTML": "html htm"},
    **{"PDF": "pdf", "Word": "doc docx", "Numbers": "numbers", "tar": "tar tgz", "7-Zip": "7z"},
    **{"RAR": "rar", "bzip2": "bz2", "xz": "xz", "Zstandard": "zst", "SQLite": "sqlite sqlite3"},
}
_ENDINGS = {
    f".{ending}": kind
    for kind, endings in {**_READ, **_FRAMES, **_UNREAD, _ZIP: "zip"}.items()
    for ending in endings.split()
}
_SIGNATURES = {b"\x1f\x8b": ".gz", b'{"': ".json", b"[{": ".json", b"PK\3\4": ".xlsx"}
_READERS = {_TEXT: read_delimited, _WORKBOOK: read_excel, "JSON": read_json, "ARFF": read_arff}
_OPTIONS = {
    _TEXT: {"delimiter", "header", "encoding", "missing", "decimal", "date_format"},
    _WORKBOOK: {"sheet", "header", "missing", "decimal", "date_format"},
    "JSON": {"encoding", "missing", "decimal", "date_format"},
    "ARFF": {"encoding", "missing", "date_format"},
}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_file(
    engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None = None
) -> tuple[Table, list[str]]:
    """The typed rows of a file, folder, glob or pipe, and warnings. `target` marks the header."""
    files, base = data_files(path), base_folder(path)
    with ExitStack() as cleanup, _blaming(path):
        if is_pipe(path):
            files = [_drain(engine, path)]
            base = files[0].parent
        reading = Reading(engine, options, target, cleanup)
        table = _read(reading, files, base)
    warnings = list(dict.fromkeys(reading.warnings))
    for warning in warnings:
        logging.getLogger("sqlfs.readers").warning("%s", warning)
    return table, warnings


def _read(reading: Reading, files: list[Path], base: Path) -> Table:
    examples = {_format(file): file for file in files}
    if len(examples) > 1:
        found = " and ".join(f"{file} is {kind}" for kind, file in examples.items())
        raise SourceError(f"{found}. Move one away, or name the files with a glob such as *.csv.")
    [kind] = examples
    if kind in _UNREAD:
        raise SourceError(f"sqlfs does not read {kind} files. Get it as CSV or Parquet first.")
    if kind == _ZIP:
        # Parquet is scanned in place, so the copies last as long as the engine.
        folder = scratch_file(reading.engine.cleanup)
        places = {file: folder / file.relative_to(base) for file in files}
        # A zip's name becomes a folder's, which must not read as key=value.
        copies = [unzip(f, to.with_name(f.name.replace("=", "%3D"))) for f, to in places.items()]
        return _read(reading, copies, folder)
    for option in FileOptions.given(reading.options).keys() - _OPTIONS.get(kind, ()):
        raise OptionError(f"{named(option)} does not apply to {kind}. Drop it.")
    if kind == _PARQUET:
        return read_parquet(reading, files, base)
    if kind in _FRAMES:
        if len(files) > 1:
            raise SourceError(f"{kind} files are read one at a time. Name one, or use Parquet.")
        return open_frame(reading.engine, read_frame(files[0], kind))
    if kind == _TEXT:
        with suppress(EngineError):
            return typed_table(reading, _stack(reading, kind, files, base))
    return typed_table(reading, _stack(replace(reading, in_place=False), kind, files, base))


def _format(file: Path) -> str:
    suffix = (Path(file.stem) if is_gzipped(file) else file).suffix.lower()
    return _ENDINGS.get(suffix) or (_PARQUET if is_parquet(file) else _TEXT)


def _stack(reading: Reading, kind: str, files: list[Path], base: Path) -> Cells:
    """The files' rows end to end, with a column for each folder named key=value."""
    names, queries = list[str](), []
    for file in files:
        with _blaming(file) if len(files) > 1 else nullcontext():
            part = _READERS[kind](reading, file)
        folders = file.relative_to(base).parent.parts
        keys = dict(unquote(folder).split("=", 1) for folder in folders if "=" in folder)
        if (names := names or [*part.names, *keys]) != [*part.names, *keys]:
            raise SourceError(f"{file} has other columns than {files[0]}. Move one away.")
        values = (reading.engine.literal(each.replace(_HIVE_NULL, "")) for each in keys.values())
        own = f"cells[:{len(part.names)}]"  # An ARFF row ends in a weight, even an unused one.
        queries.append(f"select {own} || [{comma_list(values)}] as cells from {part.relation}")
    if len(files) == 1 and not keys:
        return part
    return replace(part, relation=f"({union_all(queries)})", names=names, has_columns=False)


def _drain(engine: DuckDBEngine, pipe: Path) -> Path:
    """Copies a pipe, which can be read only once, to a file whose ending names its format."""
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
def _blaming(path: Path) -> Iterator[None]:
    """Names the file in an error, unless the temporary folder is at fault."""
    try:
        yield
    except SourceError as error:
        raise SourceError(f"Cannot read {path}. {error}") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            full = f"The temporary folder {tempfile.gettempdir()} is full: {cause}."
            raise EngineError(f"{full} Make room there, or set TMPDIR to another.") from error
        raise SourceError(f"Cannot read {path}: {cause}. Check the file.") from error
