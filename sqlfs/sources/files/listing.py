"""Lists the data files that a path stands for: a file, a folder or a glob."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from sqlfs.engines.duckdb.files import is_database, require_existing
from sqlfs.errors import SourceError
from sqlfs.sources.remote import how_to_read_table

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")

_TABLE_FORMATS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}
# Notes, code and databases beside the data, and the scratch files of Spark, Hive and the like.
NOT_DATA = re.compile(
    r"(^|/)(_temporary/|\.[\w-]+-staging|\.ipynb_checkpoints/|\._)|\$folder\$$"
    r"|(^|/)(readme|licen[cs]e|_success|_(common_)?metadata)(\.txt|\.rst)?$"
    r"|\.(md|names|html|pdf|png|jpg|svg|py|ipynb|sql|log|ya?ml|toml|ini|crc|duckdb|d?db|wal)$",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"(^|/)[._][^=/]*(/|$)")


def is_pattern(path: Path) -> bool:
    return glob.has_magic(str(path)) and not os.path.lexists(path)


def is_pipe(path: Path) -> bool:
    return path.is_fifo() or path in (Path("/dev/stdin"), Path("/dev/fd", path.name))


def is_parquet(file: Path) -> bool:
    """Hive, Trino and Athena give their parts no ending."""
    if file.suffix.lower() in PARQUET_SUFFIXES:
        return True
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def base_folder(path: Path) -> Path:
    """The folder below which subfolders named key=value are columns."""
    return path if os.path.isdir(path) else base_folder(path.parent)  # noqa: PTH112


def would_include(source: Path, file: Path) -> bool:
    """Whether a file is a part of a source, or would be once written."""
    return covers(source, file) or (file.exists() and any(map(file.samefile, data_files(source))))


def covers(source: Path, file: Path) -> bool:
    """Whether a path, which need not exist, is the source, lies in it or matches its pattern."""
    base = base_folder(source)
    wanted = str(Path(glob.escape(str(base.resolve())), source.relative_to(base)))
    places = [file.resolve(), *file.resolve().parents, Path(os.path.abspath(file))]  # noqa: PTH100
    if "**" in wanted:
        return any(fnmatch(str(place), wanted.replace(f"**{os.sep}", "*")) for place in places)
    return any(place.match(wanted) for place in places)


def data_files(path: Path) -> list[Path]:
    if not path.is_dir() and path.exists():
        return [path]
    base = base_folder(path)
    matches = glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    if not is_pattern(path):
        require_existing(path)
    found = sorted({file for match in matches for file in _walk(base / match)})
    folders = sorted({folder for file in found for folder in file.absolute().parents})
    for folder, (name, marker) in product(folders, _TABLE_FORMATS.items()):
        if any(folder.glob(marker)):
            raise SourceError(
                f"{folder} is a table in the {name} format, whose files also hold deleted rows. "
                f"Name it as a table of Spark's catalog. {how_to_read_table(name, folder)}"
            )
    files = [file for file in found if _is_data(file, file.relative_to(base).as_posix())]
    if not files:
        raise SourceError(f"There is no data file in {path}. Check the path.")
    return files


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Follows links to folders, unless they form a loop."""
    if not os.access(path, os.R_OK):
        raise SourceError(f"Cannot read {path}. Check its permissions, or where it links to.")
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:
        for child in path.iterdir():
            yield from _walk(child, (*above, real))


def _is_data(file: Path, name: str) -> bool:
    if NOT_DATA.search(name) or is_database(file):
        return False
    if not _HIDDEN.search(name):
        # Hive writes an empty part for an empty bucket.
        return bool(file.suffix or file.stat().st_size)
    if re.search(r"(?i)\.([ct]sv|jsonl|arff|gz)$", name) or is_parquet(file):
        raise SourceError(
            f"{file} may be a part of the table or set aside: Spark and Hive skip names that start "
            "with _ or a dot. Rename it or move it away."
        )
    return False
