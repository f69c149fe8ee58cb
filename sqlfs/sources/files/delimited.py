"""CSV, TSV and files separated by spaces.

DuckDB scans a tidy file in place, with its sniffer off, which can silently drop rows. Any other
file goes through the csv module, which takes more dialects and gives line numbers.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sqlfs.engines.templates import comma_list
from sqlfs.errors import SourceError, named
from sqlfs.sources.files.dialect import Dialect, find_dialect
from sqlfs.sources.files.layout import Line, find_layout, take_head
from sqlfs.sources.files.notations import is_number
from sqlfs.sources.files.reading import Cells, Reading
from sqlfs.sources.files.text import TextFile, is_gzipped

# DuckDB's scanner takes time and memory that grow with the square of the width.
_MAX_SCANNED_WIDTH = 1500
_MAX_FIELD_CHARACTERS = 2 << 20
_BLOCK_BYTES = 1 << 20
_OTHER_BYTES = bytes(set(range(256)) - set(b'"\r\n'))
# Prose may look like a few rows by chance. With more delimiters, a stray quote is certain.
_MAX_CHANCE_DELIMITERS = 10


def read_delimited(reading: Reading, path: Path) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
    file = TextFile(reading, path)
    dialect = find_dialect(file, reading.options)
    head = take_head(_lines(file, dialect, strict=False), reading.options)
    if reading.options.delimiter is None:
        _check_delimiter(reading, head)
    is_uci = not {".data", ".dat"}.isdisjoint(map(str.lower, path.suffixes[-2:]))
    layout = find_layout(reading, head, expect_header=not is_uci)
    for line in head:
        if line.number >= layout.start:
            layout.fit(line)

    lines = _lines(file, dialect, strict=True, start=layout.start)
    rows = map(layout.fit, _check_quotes(reading, lines, dialect.delimiter))
    point_is_usual = dialect.delimiter != ";"
    if not (
        reading.in_place
        and file.encoding == "utf-8"
        and dialect == Dialect(dialect.delimiter) != Dialect(" ")
        and (layout.header or layout.start) == 1
        and layout.start == head[layout.header].number
        and len(layout.names) <= _MAX_SCANNED_WIDTH
        # DuckDB takes the first line break for the file's kind, even one inside quotes.
        and "\n" not in "".join(head[0].cells)
    ):
        return Cells(reading.stage(rows), layout.names, point_is_usual=point_is_usual)
    if _has_open_quote(file):
        deque(rows, maxlen=0)  # Only to run the checks for stray quotes.
    scan = reading.engine.sql(
        "readers/csv",
        file=reading.path_literal(path),
        columns=comma_list(f"c{at}: 'varchar'" for at in range(len(layout.names))),
        delimiter=reading.engine.literal(dialect.delimiter),
        header=bool(layout.header),
        compression="gzip" if is_gzipped(path) else "none",
    )
    return Cells(f"({scan})", layout.names, point_is_usual=point_is_usual, has_columns=True)


def _check_delimiter(reading: Reading, head: list[Line]) -> None:
    """Refuses rows such as 1,5;2,5, where decimal commas may have been taken for delimiters."""
    remedy = f"Pass {named('delimiter')}"
    for other in filter("".join(head[0].cells).__contains__, ";\t|") if head else ():
        split_number = re.compile(rf"\d+[{other}]")
        if 2 * sum(any(map(split_number.match, line.cells[1:])) for line in head) > len(head):
            raise SourceError(f"Its delimiter may be {other!r} or another. {remedy}.")
    if head and all(len(line.cells) == 1 for line in head):
        reading.warnings.append(f"Found one column only. {remedy} if there are more.")


def _has_open_quote(file: TextFile) -> bool:
    """Whether a line ends inside quotes. Reading to the end also verifies a gzip's checksum."""
    with file.open_bytes() as content:
        while block := content.read(_BLOCK_BYTES) + content.readline():
            if b'"' in block and b'"' in block.translate(None, _OTHER_BYTES).replace(b'""', b""):
                return True
    return False


def _check_quotes(reading: Reading, lines: Iterator[Line], delimiter: str) -> Iterator[Line]:
    """Two stray quotes make one cell of the rows between them, each as wide as the table."""
    warned = False
    for line in lines:
        yield line
        if "\n" not in "".join(line.cells):
            continue
        at, cell = next(each for each in enumerate(line.cells) if "\n" in each[1])
        joined = delimiter.join(["_"] * at + [cell] + ["_"] * (len(line.cells) - at - 1))
        if any(row.count(delimiter) + 1 != len(line.cells) for row in joined.split("\n") if row):
            continue
        doubt = (
            f"The quote that opens on line {line.number} closes {cell.count(chr(10))} line(s) "
            "later, and the lines in it look like rows. If they are, delete both quotes."
        )
        inside = sum(map(is_number, cell.replace("\n", delimiter).split(delimiter)))
        has_numbers = len(line.cells) > 2 and inside and inside + len(line.numbers) > 1
        if cell.count(delimiter) > _MAX_CHANCE_DELIMITERS or has_numbers:
            raise SourceError(doubt)
        if not warned:
            reading.warnings.append(doubt)
            warned = True


def _lines(file: TextFile, dialect: Dialect, *, strict: bool, start: int = 1) -> Iterator[Line]:
    """The rows that are not empty, each with the line that it begins on."""
    with file.open() as text:
        source: Iterator[str] = islice(text, start - 1, None)
        if dialect.delimiter == " ":
            source = (line.replace("\t", " ").strip() + "\n" for line in source)
        reader = csv.reader(source, **dialect._asdict(), skipinitialspace=True, strict=strict)
        number = start
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield Line(number, cells)
                number = start + reader.line_num
        except csv.Error as error:
            raise SourceError(
                f"Line {number} has an unclosed quote or an overlong field ({error}). "
                "Close the quote at the end of its field, and double each quote inside it."
            ) from error
