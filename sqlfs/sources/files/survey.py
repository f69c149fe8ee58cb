"""Counts how the cells of each column are written."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlfs.engines.templates import comma_list
from sqlfs.sources.files import notations
from sqlfs.sources.files.notations import Notation, matches
from sqlfs.sources.files.reading import Reading
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS, MAX_REMARK_SHARE, MAX_REMARKS

_REAL = {"real.", "real,"}
_MAX_LABELS = 12  # With no more values, a column stays text and a stray word is one more label.
_YEARS_AHEAD = 20  # Due dates seldom lie further ahead. Java and Weka draw the line there too.


class Group(NamedTuple):
    """The cells of a column that share the same traits and fit the same notations."""

    traits: frozenset[str]
    cells: int
    kinds: int
    """About how many different cells they are."""
    examples: list[str]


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
    remarks: list[Group] = field(default_factory=list)
    """The few groups that keep a column of numbers from being one. They are not among `values`."""

    @property
    def signs(self) -> list[str]:
        return [each.removeprefix("sign ") for each in self.traits if each.startswith("sign ")]

    def fits(self, notation: Notation) -> bool:
        return notation.name in self.shared

    @property
    def is_open(self) -> bool:
        """Whether more cells could settle what these do not."""
        numbers = sum(group.cells for group in self.values if group.traits & _REAL)
        has_strays = self.remarks or (2 * numbers > self.cells and not self.shared & _REAL)
        is_unsure = "short year" in self.traits or self.shared >= {"day first", "month first"}
        return not self.values or bool(has_strays) or is_unsure

    def example(self, trait: str) -> str:
        return min(group.examples[0] for group in self.values if trait in group.traits)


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
    dates = [*given, notations.DAY_FIRST, notations.MONTH_FIRST, notations.MONTH_NAME]
    query = reading.engine.sql(
        "readers/survey",
        cells=relation,
        positions=[at + 1 for at in positions],
        special=" or ".join(special) or "false",
        tidy=notations.tidy("raw"),
        bare=notations.bare("cell"),
        traits=_traits(reading, given, dates),
        most=MAX_REMARKS + 1,
    )
    surveys: dict[int, Survey] = defaultdict(Survey)
    for at, found, *counts in reading.engine.rows(query):
        survey, group = surveys[at - 1], Group(frozenset(found.split("|")), *counts)
        survey.cells += group.cells
        if "mark" in group.traits:
            survey.traits |= group.traits & {"filled"}
        else:
            survey.values.append(group)
    for survey in filter(lambda each: each.values, surveys.values()):
        survey.remarks = _remarks(survey.values)
        survey.values = [group for group in survey.values if group not in survey.remarks]
        survey.shared = frozenset.intersection(*(group.traits for group in survey.values))
        survey.traits = survey.traits.union(*(group.traits for group in survey.values))
        if not any(map(survey.fits, dates)):
            survey.traits -= {"short year", "ahead", "far ahead"}
    return surveys


def _traits(reading: Reading, given: list[Notation], dates: list[Notation]) -> str:
    """SQL for the name of each trait that a cell has."""
    day_first, month_first = notations.DAY_FIRST, notations.MONTH_FIRST
    date = f"coalesce({comma_list(each.read_checked('cell') for each in dates)})"
    numbers = [each for pair in notations.NUMBERS.values() for each in pair]
    traits = {
        **{each.name: f"{each.read_checked('cell')} is not null" for each in notations.ALL + given},
        **{each.name: f"{each.read_checked('amount')} is not null" for each in numbers},
        "filled": "cell <> ''",
        "mark": is_mark(reading, "cell"),
        "untidy": "cell <> raw",
        "digits": matches("cell", r"[+-]?\d+"),
        "padded": matches("cell", r"0\d+"),
        "point": "contains(cell, '.')",
        "comma": "contains(cell, ',')",
        "clock": "contains(cell, ':')",
        "amount": "amount <> cell",
        "with unit": matches("cell", notations.WITH_UNIT),
        "total": matches("cell", notations.TOTAL),
        "short year": notations.has_short_year(date, "cell"),
        "ahead": notations.is_ahead(date, "cell"),
        "far ahead": notations.is_ahead(date, "cell", _YEARS_AHEAD),
        "order matters": f"{day_first.read_checked('cell')} <> {month_first.read_checked('cell')}",
    }
    sign = f"'sign ' || nullif(regexp_extract(cell, '{notations.SIGN}'), '')"
    return comma_list([sign, *(f"if({sql}, '{name}', null)" for name, sql in traits.items())])


def _remarks(groups: list[Group]) -> list[Group]:
    misfits = ([group for group in groups if real not in group.traits] for real in sorted(_REAL))
    odd = min(misfits, key=lambda found: sum(group.cells for group in found))
    are_few = (
        sum(group.cells for group in odd) <= MAX_REMARK_SHARE * sum(each.cells for each in groups)
        and sum(len(group.examples) for group in odd) <= MAX_REMARKS
        and sum(group.kinds for group in groups) > _MAX_LABELS
    )
    # A row of totals is found by its label, which must stay text until then.
    return odd if are_few and not any("total" in group.traits for group in odd) else []
