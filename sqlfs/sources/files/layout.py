"""Finds the header and the first row of data among a file's first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, zip_longest
from typing import NamedTuple

from sqlfs.engines.table import require_width
from sqlfs.errors import OptionError, SourceError, named
from sqlfs.options import ReadOptions
from sqlfs.sources.files.notations import is_number, tidy_name
from sqlfs.sources.files.reading import Reading
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS
from sqlfs.sources.tally import LIMIT

HEAD_LINES = 100
"""How many lines that are not empty show a file's layout."""
_MIN_HEAD_LINES, _MAX_HEAD_CELLS = 8, 100_000
_MAX_WORDING = 3  # How many rows of questions, tags or units may lie under the header.
_NO_ANSWER = re.compile(
    r"(?i)unknown|absent|missing|refused|declined|pending|tb[acd]|not? \w+|don.t know|see \w+"
)


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def numbers(self) -> list[str]:
        return list(filter(is_number, self.filled))


class Layout(NamedTuple):
    names: list[str]
    """One for each field; empty where the header gives none."""
    header: int
    """The header's line, or 0."""
    start: int
    """The first line of data."""

    def fit(self, line: Line) -> list[str]:
        """A line's cells, if they are as many as the columns."""
        if len(line.cells) != len(self.names):
            raise SourceError(
                f"Line {line.number} has {len(line.cells)} field(s) where the table has "
                f"{len(self.names)}: {' | '.join(line.cells)[:60]!r}. Mend it or its quotes, "
                f"or pass {named('delimiter')} or {named('header')} if they were misjudged."
            )
        return line.cells


def take_head(lines: Iterable[Line], options: ReadOptions) -> list[Line]:
    """The lines that show the layout: fewer, where they are very wide."""
    head: list[Line] = []
    for line in lines:
        require_width(len(line.filled))
        head.append(line)
        wanted = min(HEAD_LINES, max(_MIN_HEAD_LINES, _MAX_HEAD_CELLS // len(line.cells)))
        if len(head) >= wanted + (options.header or 0):
            break
    return head


def find_layout(reading: Reading, head: list[Line], *, expect_header: bool = True) -> Layout:
    if not head:
        raise SourceError("It is empty. Export it again.")
    options, width = reading.options, _usual_width(head)
    header = _find_header(head, options, reading.target, expect_header)
    first = header or next((line for line in head if not _is_title(line, width)), head[0])
    if first is not head[0] and not options.header:
        reading.warnings.append(
            f"Skipped what is above line {first.number}, from {head[0].filled[0][:40]!r} on. "
            f"If the table starts elsewhere, pass {named('header')}."
        )
    if header is None:
        return Layout([""] * width, 0, first.number)
    body = [line for line in head if line.number > header.number]
    if not body:
        raise SourceError(
            f"It has no rows below the header on line {header.number}. "
            f"Export it again, or pass {named('header', False)} if that line is data."
        )
    if options.header is None:
        body = _without_wording(reading, body)
    names, width = [tidy_name(cell) for cell in header.cells], _usual_width(body)
    beyond = (cell.strip() for line in body for cell in line.cells[len(names) :])
    # Allow a trailing delimiter on the header only, or on the rows only.
    if not any(names[width:]) and not any(beyond):
        names = (names + [""] * width)[:width]
    elif width == len(names) + 1 and len({line.cells[0] for line in body}) == len(body) > 1:
        names.insert(0, "")
        reading.warnings.append(
            "The header is one name short, so the first field is read as row names, 'column1', "
            "as R writes them. If another name is missing, add it."
        )
    return Layout(names, header.number, body[0].number)


def holds(line: Line, name: str) -> bool:
    cells = tidy_name("\0".join(line.cells)).casefold().split("\0")
    return tidy_name(name).casefold() in map(str.strip, cells)


def _find_header(
    head: list[Line], options: ReadOptions, target: str | None, expect_header: bool
) -> Line | None:
    if options.header == 0:
        return None
    if options.header:
        for line in head:
            if line.number == options.header:
                return line
        raise OptionError(f"{named('header', options.header)}: that line is empty. Count from 1.")
    # The table starts at the first line that is over half as full as the usual row.
    fullest = sorted(len(line.filled) for line in head)[len(head) * 3 // 4]
    top = next(line for line in head if 2 * _named_fields(line) > fullest)
    holders = [line for line in head if target and holds(line, target)]
    # On more than two lines, the target's name is also a value, such as "spam", and tells nothing.
    if 0 < len(holders) <= 2:
        candidates = [line for line in holders if line.number <= top.number or not line.has_numbers]
        if candidates:
            return max(candidates, key=_named_fields)
    if target and re.fullmatch(r"column\d+", target, re.IGNORECASE):
        expect_header = False
    body = [line for line in head if line.number > top.number]
    return top if _reads_as_header(top, body, options, expect_header, target) else None


def _reads_as_header(
    top: Line, body: list[Line], options: ReadOptions, expect_header: bool, target: str | None
) -> bool:
    columns, numbers = _columns(top, body, options), top.numbers
    labels = sum(_labels_numbers(cell, below) for cell, below in columns)
    if labels and labels >= len(numbers):
        return True
    if labels and not target:
        raise _header_or_data(top)
    if labels or not expect_header:
        return expect_header
    categories = [
        cell in below
        for cell, below in columns
        if cell and not is_number(cell) and 0 < 2 * len(set(below)) <= len(below)
    ]
    if not numbers:
        return 2 * sum(categories) <= max(len(categories), 1)
    if any(categories) or len(set(numbers)) < len(numbers):
        return False
    # Consecutive numbers can be names: years, or the 0, 1, 2 of a frame without names.
    counts_up = len(numbers) > 2 and all(
        one.isdecimal() and other == str(int(one) + 1) for one, other in pairwise(numbers)
    )
    if not (categories or counts_up):
        return False
    if target or (categories and counts_up):
        return True
    raise _header_or_data(top)


def _header_or_data(top: Line) -> SourceError:
    return SourceError(
        f"Line {top.number} may be a header of numbers or a row of data. "
        f"Pass {named('header', top.number)} or {named('header', False)}."
    )


def _without_wording(reading: Reading, body: list[Line]) -> list[Line]:
    """Drops leading rows of units or questions: words above numbers, none of which recurs."""
    first_rows = body[:-1][: _MAX_WORDING + 1]
    count = next((at for at, line in enumerate(first_rows) if line.has_numbers), 0)
    for at, line in enumerate(body[:count]):
        columns = [each for each in _columns(line, body[count:], reading.options) if each[0]]
        labels = [cell for cell, below in columns if 2 * sum(map(is_number, below)) > len(below)]
        is_data = all(_NO_ANSWER.fullmatch(c) or is_number(re.sub(LIMIT, "", c)) for c in labels)
        if is_data or any(cell in below for cell, below in columns):
            return body[at:]
        reading.warnings.append(
            f"Left out line {line.number}, which has {labels[0][:40]!r} above numbers, like a row "
            f"of units or wording. If it is data or holds the names, pass {named('header')}."
        )
    return body[count:]


def _columns(top: Line, body: list[Line], options: ReadOptions) -> list[tuple[str, list[str]]]:
    """Each cell of a line with the values below it. Missing values are blank or left out."""
    marks = {"", *map(str.lower, options.missing or MARKS_AMONG_NUMBERS)}
    rows = (map(str.strip, line.cells) for line in [top, *body])
    return [
        ("" if cell.lower() in marks else cell, [v for v in below if v.lower() not in marks])
        for cell, *below in zip_longest(*rows, fillvalue="")
    ]


def _labels_numbers(cell: str, below: list[str]) -> bool:
    return bool(cell and below) and not is_number(cell) and all(map(is_number, below))


def _named_fields(line: Line) -> int:
    """A blank first cell counts, since pandas leaves its index unnamed."""
    return len(line.filled) + (not line.cells[0].strip())


def _is_title(line: Line, width: int) -> bool:
    sparse = 2 * len(line.cells) <= width or len(line.filled) == 1 < width - 1
    return sparse and 2 * len(line.numbers) < len(line.filled)


def _usual_width(lines: list[Line]) -> int:
    return Counter(len(line.cells) for line in lines).most_common(1)[0][0]
