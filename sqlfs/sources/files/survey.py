"""Counts how the cells of each column are written."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlfs.engines.templates import comma_list
from sqlfs.sources.files import notations
from sqlfs.sources.files.notations import Notation, matches
from sqlfs.sources.files.reading import Reading
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS


class Group(NamedTuple):
    """The cells of a column that share the same traits and fit the same notations."""

    traits: frozenset[str]
    cells: int
    example: str


@dataclass
class Survey:
    """One column's cells."""

    values: list[Group] = field(default_factory=list)
    """The groups that would not be missing in a column of numbers."""
    traits: frozenset[str] = frozenset()
    """Those of any of these groups, and `filled` if any cell is."""
    shared: frozenset[str] = frozenset()
    """Those of all these groups."""
    cells: int = 0

    def fits(self, notation: Notation) -> bool:
        return notation.name in self.shared

    @property
    def is_open(self) -> bool:
        """Whether more cells could settle what these do not."""
        return not self.values or self.shared >= {"day first", "month first"}

    def example(self, trait: str) -> str:
        return min(group.example for group in self.values if trait in group.traits)


def is_mark(reading: Reading, cell: str, usual: tuple[str, ...] = MARKS_AMONG_NUMBERS) -> str:
    given = reading.options.missing
    marks = comma_list(map(reading.engine.literal, ("", *given) if given else usual))
    # DuckDB plans a long IN list as a join, one for each column.
    return f"list_contains([{marks}], {cell if given else f'lower({cell})'})"


def survey_columns(
    reading: Reading, relation: str, positions: Iterable[int], given: list[Notation]
) -> dict[int, Survey]:
    """A survey for each position. `given` is the user's notation for dates, if any."""
    special = [is_mark(reading, "raw")] if reading.options.missing else []
    special += [f"{notation.read('raw')} is not null" for notation in given]
    day_first, month_first = notations.DAY_FIRST, notations.MONTH_FIRST
    traits = {
        **{each.name: f"{each.read_checked('cell')} is not null" for each in notations.ALL + given},
        "filled": "cell <> ''",
        "mark": is_mark(reading, "cell"),
        "untidy": "cell <> raw",
        "digits": matches("cell", r"[+-]?\d+"),
        "padded": matches("cell", r"0\d+"),
        "point": "contains(cell, '.')",
        "comma": "contains(cell, ',')",
        "clock": "contains(cell, ':')",
        "decorated": matches("cell", notations.DECORATED),
        "order matters": f"{day_first.read_checked('cell')} <> {month_first.read_checked('cell')}",
    }
    query = reading.engine.sql(
        "readers/survey",
        cells=relation,
        positions=[at + 1 for at in positions],
        special=" or ".join(special) or "false",
        tidy=notations.tidy("raw"),
        traits=comma_list(f"case when {test} then '{name}' end" for name, test in traits.items()),
    )
    surveys: dict[int, Survey] = defaultdict(Survey)
    for at, found, cells, example in reading.engine.rows(query):
        survey, group = surveys[at - 1], Group(frozenset(found.split("|")), cells, example)
        survey.cells += cells
        if "mark" in group.traits:
            survey.traits |= group.traits & {"filled"}
        else:
            survey.shared = survey.shared & group.traits if survey.values else group.traits
            survey.traits |= group.traits
            survey.values.append(group)
    return surveys
