"""Excel and OpenDocument workbooks, through python-calamine."""

from datetime import timedelta
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.errors import OptionError, SourceError, suggest
from sqlfs.sources.files.columns import Cells, typed_table
from sqlfs.sources.files.layout import HEAD_LINES, Line, find_layout, holds
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.staging import staged

# Above this, a float's whole digits are no longer all real.
_EXACT = 2**53


def read_excel(engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None) -> Table:
    lines = _choose_sheet(_sheets(path, options), target)
    layout = find_layout(lines[: HEAD_LINES + (options.header or 0)], options, target)
    rows = (line.cells for line in lines if line.number >= layout.start)
    with staged(engine, rows, len(layout.names)) as relation:
        return typed_table(engine, Cells(relation, layout.names), options)


def _sheets(path: Path, options: ReadOptions) -> dict[str, list[Line]]:
    """The lines that are not empty, of the sheet asked for or else of all."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        names = workbook.sheet_names
        if options.sheet is not None:
            names = [name for name in names if name.casefold() == options.sheet.casefold()]
            if not names:
                hint = suggest(options.sheet, workbook.sheet_names)
                raise OptionError(f"--sheet: there is no sheet {options.sheet!r}. {hint}")
        sheets = {}
        for name in names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            first = sheet.start[0] + 1 if sheet.start else 1
            lines = (
                Line(number, [_text(value, options.decimal or ".") for value in row])
                for number, row in enumerate(sheet.to_python(), first)
            )
            sheets[name] = [line for line in lines if not line.is_empty]
    except CalamineError as error:
        raise SourceError(
            f"It is not a workbook, or it is damaged or has a password ({error}). Save it again."
        ) from error
    return sheets


def _choose_sheet(sheets: dict[str, list[Line]], target: str | None) -> list[Line]:
    tables = [name for name, lines in sheets.items() if len(lines) > 1 and len(lines[0].cells) > 1]
    if target and len(tables) > 1:
        named = [
            name
            for name in tables
            if any(holds(line, target) for line in sheets[name][:HEAD_LINES])
        ]
        tables = named or [max(tables, key=lambda name: len(sheets[name]))]
    if len(tables) > 1:
        raise SourceError(
            f"It has tables on the sheets {', '.join(map(repr, tables))}. Pick one with --sheet."
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def _text(value: object, decimal: str) -> str:
    """A cell as a CSV file would have it, so that the same rules give it its type."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() and abs(value) <= _EXACT:
        return str(int(value))
    return repr(value).replace(".", decimal)
