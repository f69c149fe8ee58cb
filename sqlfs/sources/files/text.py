"""Turns a file's bytes into text."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sqlfs.errors import OptionError, SourceError, named
from sqlfs.sources.files.reading import Reading

_SAMPLE_BYTES = 4 << 20
# Left to choose among all code pages, charset-normalizer takes Western text for Baltic or Korean.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class TextFile:
    def __init__(self, reading: Reading, path: Path) -> None:
        self.path, given = path, reading.options.encoding
        try:
            self.encoding = codecs.lookup(given or self._guess_encoding()).name
        except LookupError as error:
            raise OptionError(
                f"{named('encoding', given)}: no such encoding. Give one such as utf-8 or cp1252."
            ) from error
        if self.encoding == "cp1252" and not given:
            reading.warnings.append(
                f"Read {path} as Windows-1252. If its letters look wrong, pass {named('encoding')}."
            )

    def open_bytes(self) -> gzip.GzipFile | io.BufferedReader:
        return gzip.open(self.path) if is_gzipped(self.path) else self.path.open("rb")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text without a byte-order mark, with every kind of line end as a newline."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with io.TextIOWrapper(self.open_bytes(), encoding) as text:
                yield text
        except UnicodeError as error:
            raise _undecodable(self.encoding) from error

    def _guess_encoding(self) -> str:
        from charset_normalizer import from_bytes

        with self.open_bytes() as file:
            sample = bytearray(file.read(_SAMPLE_BYTES))
            # A sample that ends inside a character would not decode.
            while not (more := file.read(4)).isascii():
                sample += more
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=float("inf"))
        # Its ranking is by how much the text reads like prose, which says nothing about a table.
        possible = [name for match in matches for name in match.could_be_from_charset]
        if not possible:
            raise _undecodable("UTF-8, UTF-16 or Windows-1252")
        return min(possible, key=_ENCODINGS.index)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _undecodable(encoding: str) -> SourceError:
    remedy = f"Name its encoding with {named('encoding')}, such as cp1252."
    return SourceError(f"It is not {encoding} text throughout. {remedy}")
