"""Weka's ARFF, dense and sparse, tokenised by one regular expression."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from sqlfs.engines.table import unused_name
from sqlfs.errors import SourceError, named
from sqlfs.options import ColumnOptions, ReadOptions
from sqlfs.sources.files.reading import Cells, Reading
from sqlfs.sources.files.text import TextFile
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS

# A quoted string, a comment, a word, or else a brace or an unclosed quote. Commas are white space.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^\0- ,{}%'"]+|[{}'"]""")
_ESCAPE = re.compile(r"\\([0-3]?[0-7]{1,2}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
# Java's SimpleDateFormat as strptime: a run of letters, or else its letter.
_DATE_FIELDS = {
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "''": "'"},
    **{java: f"%{c}" for java, c in zip("yMdDEHhmsSazZX", "YmdjaHIMSfpZzz", strict=True)},
}


class _Attribute(NamedTuple):
    name: str
    read: Callable[[str], str]
    """Raises ValueError or KeyError for a value that the attribute cannot have."""
    omitted: str
    """What a sparse row means by leaving it out."""
    is_text: bool = False


def read_arff(reading: Reading, path: Path) -> Cells:
    attributes: list[_Attribute] = []
    is_weighted, missing = False, set(reading.options.missing)

    def rows() -> Iterator[list[str | None]]:
        nonlocal is_weighted
        in_data = False
        with TextFile(reading, path).open() as text:
            for number, line in enumerate(text, 1):
                tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
                keyword = tokens[0].lower() if tokens else ""
                try:
                    if "'" in tokens or '"' in tokens:
                        raise ValueError("a quote is not closed")
                    if in_data and tokens:
                        has_weight = len(tokens) > 3 and tokens[-3::2] == ["{", "}"]
                        is_weighted |= has_weight
                        row = _row(attributes, tokens[:-3] if has_weight else tokens, missing)
                        yield [*row, _number(tokens[-2]) if has_weight else "1"]
                    elif keyword == "@attribute" and len(tokens) > 2:
                        attributes.append(_attribute(reading, *tokens[1:]))
                    elif keyword == "@data" and attributes:
                        in_data = True
                    elif keyword not in ("", "@relation"):
                        raise ValueError("expected @relation, @attribute NAME TYPE or @data")
                except ValueError as error:
                    raise SourceError(
                        f"Mend line {number}, which cannot be read as ARFF: {error!s:.200}."
                    ) from error

    relation = reading.stage(rows())
    if is_weighted:
        name = unused_name("weight", (attribute.name for attribute in attributes))
        _require_role(reading.options, name)
        attributes.append(_Attribute(name, _number, "1"))
        reading.warnings.append(f"The instance weights were added as the last column, {name!r}.")
    verbatim = {at for at, attribute in enumerate(attributes) if attribute.is_text}
    return Cells(relation, [attribute.name for attribute in attributes], verbatim)


def _require_role(options: ReadOptions, name: str) -> None:
    """Weights are often set by class, so as a feature they would give the target away."""
    if isinstance(options, ColumnOptions):
        given = (options.weight, options.count, *options.exclude)
        if name not in (each.casefold() for each in given if each):
            raise SourceError(
                f"It has instance weights. Pass {named('weight', name)}, {named('count', name)} "
                f"if they count equal rows, or {named('exclude', name)} to ignore them."
            )


def _attribute(reading: Reading, name: str, kind: str, *rest: str) -> _Attribute:
    name, kind = _unquote(name), kind.lower()
    if kind == "{" and "}" in rest:
        labels = {label: label for label in map(_unquote, rest[: rest.index("}")])}
        return _Attribute(name, labels.__getitem__, next(iter(labels), ""), is_text=True)
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, _number, "0")
    if kind == "string" or (kind == "date" and reading.options.date_format):
        return _Attribute(name, str, "", is_text=kind == "string")
    if kind == "date":
        return _Attribute(name, _date_reader(_unquote(rest[0])) if rest else _iso, "1970-01-01")
    raise ValueError(f"{name!r} is {kind}, and only numeric, nominal, string and date fit a table")


def _row(attributes: list[_Attribute], tokens: list[str], missing: set[str]) -> list[str | None]:
    given = dict(enumerate(tokens))
    if tokens[0] == "{":
        if tokens[-1] != "}" or len(tokens) % 2:
            raise ValueError("a sparse row must be {INDEX VALUE, ...}")
        given = dict(zip(map(int, tokens[1:-1:2]), tokens[2::2], strict=True))
    elif len(tokens) != len(attributes):
        raise ValueError(f"it has {len(tokens)} value(s) for {len(attributes)} attributes")
    row: list[str | None] = [attribute.omitted for attribute in attributes]
    for at, token in given.items():
        if not 0 <= at < len(row):
            raise ValueError(f"there is no attribute {at}")
        value = _unquote(token)
        try:
            row[at] = None if token == "?" or value in missing else attributes[at].read(value)
        except (KeyError, ValueError):
            raise ValueError(f"{value!r} is not as {attributes[at].name!r} is declared") from None
    return row


def _unquote(token: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        escaped = match[1]
        return chr(int(escaped, 8)) if escaped[0] in "01234567" else _CONTROLS.get(escaped, escaped)

    return _ESCAPE.sub(unescape, token[1:-1]) if token[0] in "'\"" else token


def _number(text: str) -> str:
    if text.lstrip("-").isdecimal() and abs(whole := int(text)) < 2**63:
        return str(whole)
    return "" if text.lower() in MARKS_AMONG_NUMBERS else repr(float(text))


def _iso(text: str) -> str:
    return datetime.fromisoformat(text).isoformat()


def _date_reader(java_format: str) -> Callable[[str], str]:
    def translate(match: re.Match[str]) -> str:
        field = _DATE_FIELDS.get(match[0]) or _DATE_FIELDS.get(match[1])
        if match[1] and not field:
            raise ValueError(f"{match[0]!r} in a date format is not supported")
        return field or match[0].strip("'")

    pattern = re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java_format.replace("%", "%%"))
    has_clock, today = "%H" in pattern or "%I" in pattern, date.today().timetuple()[:3]

    def read(text: str) -> str:
        when = datetime.strptime(text, pattern)
        # Java puts a year of two digits at most 20 years ahead.
        if "%y" in pattern and (when.year - 20, when.month, when.day) > today:
            when = when.replace(year=when.year - 100)
        return (when if has_clock else when.date()).isoformat()

    return read
