"""Counts how the cells of each column are written."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.templates import comma_list
from sqlfs.sources.files import notations
from sqlfs.sources.files.notations import Notation, matches
from sqlfs.sources.files.options import ReadOptions


class Group(NamedTuple):
    """The cells of a column that share the same traits and fit the same notations."""

    traits: frozenset[str]
    cells: int
    example: str


@dataclass
class Survey:
    """One column's cells."""

    groups: list[Group] = field(default_factory=list)

    @property
    def values(self) -> list[Group]:
        """The groups that would not be missing in a column of numbers."""
        return [group for group in self.groups if "mark" not in group.traits]

    @property
    def marks(self) -> list[str]:
        return sorted({group.example for group in self.groups if "mark" in group.traits})

    def all(self, trait: str) -> bool:
        return bool(self.values) and all(trait in group.traits for group in self.values)

    def any(self, trait: str) -> bool:
        return any(trait in group.traits for group in self.groups)

    def fits(self, notation: Notation) -> bool:
        return self.all(notation.name)

    def example(self, trait: str) -> str:
        return min(group.example for group in self.values if trait in group.traits)


def given_dates(engine: DuckDBEngine, date_format: str) -> Notation:
    value = f"try_strptime($cell, {engine.literal(date_format)})"
    if "%z" in date_format.lower():
        value = f"make_timestamp(epoch_us({value}))"
    return Notation("given date", ".*", value, "timestamp")


def is_one_of(engine: DuckDBEngine, cell: str, marks: tuple[str, ...]) -> str:
    # DuckDB plans a long IN list as a join, one for each column.
    return f"list_contains([{comma_list(map(engine.literal, ['', *marks]))}], {cell})"


def survey_columns(
    engine: DuckDBEngine, relation: str, options: ReadOptions
) -> tuple[int, dict[int, Survey]]:
    """The number of rows, and a survey for each column's position."""
    known = [
        notations.PLAIN_WHOLE,
        notations.PLAIN_REAL,
        *(notation for pair in notations.NUMBERS.values() for notation in pair),
        notations.DAY_FIRST,
        notations.MONTH_FIRST,
        *notations.UNAMBIGUOUS,
    ]
    special = [is_one_of(engine, "raw", options.missing)] if options.missing else []
    if options.date_format:
        known.append(given_dates(engine, options.date_format))
        special.append(f"{known[-1].read('raw')} is not null")
    day_first, month_first = notations.DAY_FIRST, notations.MONTH_FIRST
    traits = {
        **{notation.name: f"{notation.read_checked('cell')} is not null" for notation in known},
        "blank": "cell = ''",
        "mark": is_one_of(engine, "cell", options.marks_among_numbers),
        "untidy": "cell <> raw",
        "digits": matches("cell", r"[+-]?\d+"),
        "point": "contains(cell, '.')",
        "comma": "contains(cell, ',')",
        "clock": "contains(cell, ':')",
        "decorated": matches("cell", notations.DECORATED),
        "order matters": f"{day_first.read_checked('cell')} <> {month_first.read_checked('cell')}",
    }
    query = engine.sql(
        "readers/survey",
        cells=relation,
        special=" or ".join(special) or "false",
        is_mark=traits["mark"],
        tidy=notations.tidy("raw"),
        traits=comma_list(f"case when {test} then '{name}' end" for name, test in traits.items()),
    )
    surveys: dict[int, Survey] = defaultdict(Survey)
    for column, found, cells, example in engine.rows(query):
        surveys[int(column[1:])].groups.append(Group(frozenset(found.split("|")), cells, example))
    return sum(group.cells for group in surveys[0].groups), surveys
