"""Excel and OpenDocument workbooks, through python-calamine."""

from contextlib import suppress
from datetime import timedelta
from itertools import product
from pathlib import Path

from sqlfs.errors import OptionError, SourceError, named, suggest
from sqlfs.sources.files.layout import HEAD_LINES, Line, find_layout, holds, take_head
from sqlfs.sources.files.reading import Cells, Reading

_MAX_EXACT = 2**53  # Above this, a float's whole digits are no longer all real.


def read_excel(reading: Reading, path: Path) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    options, sheets, merged = reading.options, {}, dict[str, list[tuple[range, range]]]()
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        for name in _sheet_names(names, options.sheet) if options.sheet else names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            top, left = sheet.start or (0, 0)
            lines = (
                Line(number, [_text(value, options.decimal or ".") for value in row])
                for number, row in enumerate(sheet.to_python(), top + 1)
            )
            sheets[name], merged[name] = [line for line in lines if line.filled], []
            with suppress(MergedCellsNotSupported):
                merged[name] = [
                    (range(first[0] + 1, last[0] + 2), range(first[1] - left, last[1] - left + 1))
                    for first, last in sheet.merged_cell_ranges
                ]
    except CalamineError as error:
        raise SourceError(
            f"It is not a workbook, or it is damaged or has a password ({error}). Save it again."
        ) from error
    name = _choose_sheet(sheets, reading.target)
    layout = find_layout(reading, take_head(sheets[name], options))
    rows = {line.number: line.cells for line in sheets[name] if line.number >= layout.start}
    # A merged range shows its value in every cell, but stores it in the first.
    for numbers, positions in merged[name]:
        if (first := rows.get(numbers[0])) and 0 <= positions[0] < len(first):
            for number, at in product(filter(rows.__contains__, numbers), positions):
                rows[number][at : at + 1] = [first[positions[0]]]
    return Cells(reading.stage(rows.values()), layout.names)


def _sheet_names(names: list[str], wanted: str) -> list[str]:
    if chosen := [name for name in names if name.casefold() == wanted.casefold()]:
        return chosen
    raise OptionError(f"{named('sheet')}: there is no sheet {wanted!r}. {suggest(wanted, names)}")


def _choose_sheet(sheets: dict[str, list[Line]], target: str | None) -> str:
    tables = [name for name, lines in sheets.items() if len(lines) > 1 and len(lines[0].cells) > 1]
    longest = max(tables or sheets, key=lambda name: len(sheets[name]))
    if target:
        tables = [t for t in tables if any(holds(line, target) for line in sheets[t][:HEAD_LINES])]
    if len(tables) > 1:
        listed = ", ".join(map(repr, tables))
        raise SourceError(f"It has tables on the sheets {listed}. Pick one with {named('sheet')}.")
    return tables[0] if tables else longest


def _text(value: object, decimal: str) -> str:
    """A cell as a CSV file would have it, so that the same rules give it its type."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() and abs(value) <= _MAX_EXACT:
        return str(int(value))
    return repr(value).replace(".", decimal)
