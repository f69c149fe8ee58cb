"""What the readers share: the state of one read, and the cells that each makes of a file."""

import glob
import json
import re
import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, OptionError, named
from sqlfs.options import ReadOptions
from sqlfs.sources.files.notations import Notation, tidy_name
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d\d?)?", re.ASCII)
_TWO_NUMBERS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Cells:
    relation: str
    """SQL that can follow FROM. Its column `cells` lists each row's texts."""
    names: list[str]
    """Empty where the file gives none."""
    verbatim: Collection[int] = ()
    """The positions of the columns that the file declares to be text."""
    point_is_usual: bool = True
    """Whether 1.234 is a fraction when nothing else in the file tells."""
    has_columns: bool = False
    """Whether the relation also has the same texts as columns c0, c1, ..."""

    def name(self, position: int) -> str:
        return self.names[position] or f"column{position + 1}"


@dataclass(frozen=True)
class Reading:
    engine: DuckDBEngine
    options: ReadOptions
    target: str | None
    cleanup: ExitStack
    warnings: list[str] = field(default_factory=list)
    in_place: bool = True
    """Whether DuckDB may scan a text file. Python is slower, but names a bad line."""

    @cached_property
    def given_dates(self) -> list[Notation]:
        """The notation that the option date_format describes, if it is given."""
        date_format, literal = self.options.date_format, self.engine.literal
        if not date_format:
            return []
        value = f"try_strptime($cell, {literal(date_format)})"
        if "%z" in date_format.lower():
            value = f"make_timestamp(epoch_us({value}))"
        elif not re.search("%-?[HIMSTXc]", date_format):
            value = f"cast({value} as date)"
        notation = Notation("given date", ".*", value)
        try:
            self.engine.rows(f"select {notation.read(literal(''))} is null")
        except EngineError as error:
            remedy = "is no strptime format. Give one such as %d/%m/%Y."
            raise OptionError(f"{named('date_format', date_format)} {remedy}") from error
        return [notation]

    @cached_property
    def missing_numbers(self) -> list[str]:
        """The marks that are numbers, as SQL. 9,999 may be two numbers, and so is neither."""
        marks = (mark for mark in self.options.missing if _NUMBER.fullmatch(mark))
        return [mark.replace(",", ".") for mark in marks if not _TWO_NUMBERS.fullmatch(mark)]

    @cached_property
    def _nominal(self) -> set[str]:
        return {tidy_name(name).casefold() for name in self.options.nominal}

    def is_nominal(self, name: str) -> bool:
        return name.casefold() in self._nominal

    def is_mark(self, cell: str, usual: tuple[str, ...] = MARKS_AMONG_NUMBERS) -> str:
        """SQL for whether a cell stands for a missing value."""
        given = self.options.missing
        marks = comma_list(map(self.engine.literal, ("", *given) if given else usual))
        # DuckDB plans a long IN list as a join, one for each column.
        return f"list_contains([{marks}], {cell if given else f'lower({cell})'})"

    def path_literal(self, path: Path) -> str:
        """DuckDB takes a path for a pattern, so that g[1].csv would read g1.csv."""
        return self.engine.literal(glob.escape(str(path.absolute())))

    def stage(self, rows: Iterable[Sequence[str | None]]) -> str:
        """Hands rows to DuckDB through a temporary file, and returns a relation for `Cells`."""
        path, encode = scratch_file(self.cleanup), json.JSONEncoder(ensure_ascii=False).encode
        with path.open("w", encoding="utf-8") as file:
            file.writelines(encode(row) + "\n" for row in rows)
        return f"({self.engine.sql('readers/staged', file=self.path_literal(path))})"


def scratch_file(cleanup: ExitStack, name: str = "scratch") -> Path:
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sqlfs-")), name)
