"""CSV, TSV and files separated by spaces.

DuckDB's sniffer names the delimiter and nothing else, because what it makes of headers and odd
rows can drop data without a word. DuckDB reads a regular file in place. Any other goes through
the csv module first, which takes more forms and knows the line that each row is on.
"""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.errors import EngineError, OptionError, SourceError
from sqlfs.sources.files.columns import Cells, typed_table
from sqlfs.sources.files.layout import HEAD_LINES, Layout, Line, find_layout
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.staging import scan_csv, staged
from sqlfs.sources.files.text import TextFile, log, path_literal, scratch_file

_SNIFFED_LINES = 8
_TITLE_LINES = 30
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None


def read_delimited(
    engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None
) -> Table:
    file = TextFile.at(path, options.encoding)
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    dialect = _find_dialect(engine, file, options, unless_found="," if ".csv" in suffixes else " ")
    with closing(_lines(file, dialect, strict=False)) as lines:
        head = list(islice(lines, HEAD_LINES + (options.header or 0)))
    if options.delimiter is None:
        _check_delimiter(head)
    layout = find_layout(head, options, target, expect_header=not suffixes & {".data", ".dat"})
    for line in head:
        if line.number >= layout.start:
            layout.fit(line)
    width = len(layout.names)

    def table_of(relation: str) -> Table:
        cells = Cells(relation, layout.names, point_is_usual=dialect.delimiter != ";")
        return typed_table(engine, cells, options)

    if _is_regular(file, dialect, layout, head[0]):
        scan = scan_csv(
            engine,
            path,
            width,
            delimiter=dialect.delimiter,
            header=bool(layout.header),
            compression=file.compression,
        )
        with suppress(EngineError):
            return table_of(scan)
    lines = _lines(file, dialect, strict=True, start=layout.start)
    with closing(lines), staged(engine, map(layout.fit, lines), width) as relation:
        return table_of(relation)


def _is_regular(file: TextFile, dialect: _Dialect, layout: Layout, first: Line) -> bool:
    return (
        file.encoding == "utf-8"
        and dialect == _Dialect(dialect.delimiter)
        and dialect.delimiter != " "
        and (layout.header or layout.start) == 1
        # DuckDB takes the first line break for the file's kind, even one inside quotes.
        and "\n" not in "".join(first.cells)
    )


def _find_dialect(
    engine: DuckDBEngine, file: TextFile, options: ReadOptions, unless_found: str
) -> _Dialect:
    """What the sniffer makes of the first run of lines that is a table, below any title."""
    with file.open() as text:
        from_header = islice(text, max(options.header or 0, 1) - 1, None)
        lines = list(islice(filter(str.strip, from_header), _TITLE_LINES + _SNIFFED_LINES))
    if lines and "\0" in lines[0][:-2]:
        raise SourceError(
            "It is not a text file, or it is UTF-16 without a byte-order mark. "
            "Give it the ending of its format, or pass --encoding utf-16-le."
        )
    given = _DELIMITER_NAMES.get(options.delimiter or "", options.delimiter)
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise OptionError(f"--delimiter {given!r}: give one character, or 'tab' or 'space'.")
    # Even in a short file, some run must miss both the title and an odd row.
    run = min(_SNIFFED_LINES, max(len(lines) // 2, 2), len(lines))
    with scratch_file() as sample:
        for start in range(len(lines) - run + 1 if lines else 0):
            sample.write_bytes("".join(lines[start : start + run]).encode())
            # The sniffer fails on lines that are no table.
            with suppress(EngineError):
                query = engine.sql("readers/sniff", file=path_literal(engine, sample))
                for delimiter, quote, escape in engine.rows(query):
                    # The sniffer also pairs apostrophes that are lines apart.
                    single = quote == "'" and lines[start].count("'") > 1
                    return _Dialect(
                        given or delimiter,
                        "'" if single else '"',
                        escape if escape == "\\" else None,
                    )
    return _Dialect(given or unless_found)


def _check_delimiter(head: list[Line]) -> None:
    """Decimal commas can be as regular as the delimiter that stands between the numbers."""
    for other in ";\t|":
        split_number = re.compile(rf"\d+[{other}]")
        split = sum(any(map(split_number.match, line.cells[1:])) for line in head)
        if 2 * split > len(head) and other in "".join(head[0].cells):
            raise SourceError(f"Its delimiter may be {other!r} or another. Pass --delimiter.")
    if head and all(len(line.cells) == 1 for line in head):
        log.warning("Found one column only. If there are more, pass --delimiter.")


def _lines(
    file: TextFile, dialect: _Dialect, *, strict: bool, start: int = 1
) -> Generator[Line, None, None]:
    """The rows that are not empty, each with the line that it begins on."""
    with file.open() as text:
        source: Iterator[str] = islice(text, start - 1, None)
        if dialect.delimiter == " ":
            source = (line.replace("\t", " ").strip() + "\n" for line in source)
        reader = csv.reader(
            source,
            delimiter=dialect.delimiter,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            skipinitialspace=True,
            strict=strict,
        )
        number = start
        try:
            for cells in reader:
                line = Line(number, cells)
                if not line.is_empty:
                    yield line
                number = start + reader.line_num
        except csv.Error as error:
            raise SourceError(
                f"Line {number} has an unclosed quote or an overlong field ({error}). "
                "Close the quote at the end of its field, and double each quote inside it."
            ) from error
