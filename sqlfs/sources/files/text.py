"""Turns a file's bytes into text, and names files to DuckDB."""

import codecs
import glob
import gzip
import io
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import OptionError, SourceError

log = logging.getLogger("sqlfs.readers")

_SAMPLE_BYTES = 4 << 20
# Left to choose among all code pages, charset-normalizer takes Western text for Baltic or Korean.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @classmethod
    def at(cls, path: Path, encoding: str | None) -> Self:
        try:
            return cls(path, codecs.lookup(encoding or _guess_encoding(path)).name)
        except LookupError as error:
            raise OptionError(
                f"--encoding {encoding}: no such encoding. Give one such as utf-8 or cp1252."
            ) from error

    @property
    def compression(self) -> str:
        return "gzip" if is_gzipped(self.path) else "none"

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text without a byte-order mark, with every kind of line end as a newline."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with io.TextIOWrapper(_open_bytes(self.path), encoding) as text:
                yield text
        except UnicodeError as error:
            raise SourceError(
                f"It is not {self.encoding} text throughout. "
                "Name its encoding with --encoding, such as cp1252."
            ) from error


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def path_literal(engine: DuckDBEngine, path: Path) -> str:
    """DuckDB takes a path for a pattern, so that g[1].csv would read g1.csv."""
    return engine.literal(glob.escape(str(path.absolute())))


@contextmanager
def scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sqlfs-") as folder:
        yield Path(folder, "scratch")


def _open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def _guess_encoding(path: Path) -> str:
    from charset_normalizer import from_bytes

    with _open_bytes(path) as file:
        sample = bytearray(file.read(_SAMPLE_BYTES))
        # A sample that ends inside a character would not decode.
        while not (more := file.read(4)).isascii():
            sample += more
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"))
    # Its ranking is by how much the text reads like prose, which says nothing about a table.
    possible = [name for match in matches for name in match.could_be_from_charset]
    if not possible:
        raise SourceError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding."
        )
    encoding = min(possible, key=_ENCODINGS.index)
    if encoding == "cp1252":
        log.warning("Read %s as Windows-1252. If its letters look wrong, pass --encoding.", path)
    return encoding
