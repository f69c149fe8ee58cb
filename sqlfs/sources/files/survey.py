"""Counts how the cells of each column are written."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sqlfs.engines.templates import comma_list
from sqlfs.sources.files import notations
from sqlfs.sources.files.notations import DAY_FIRST, MONTH_FIRST, Notation, matches
from sqlfs.sources.files.reading import Reading
from sqlfs.sources.marks import MAX_REMARK_SHARE, MAX_REMARKS

_REAL = {"real.", "real,"}
_MAX_LABELS = 12  # With at most this many different values, a word among them is a category.
_YEARS_AHEAD = 20  # Due dates seldom lie further ahead. Java and Weka draw the line there too.


class Group(NamedTuple):
    """The cells of a column that share the same traits and fit the same notations."""

    traits: frozenset[str]
    cells: int
    kinds: int
    """About how many different cells they are."""
    examples: list[str]


class Survey:
    """How the cells of one column are written."""

    def __init__(self, groups: list[Group], dates: list[Notation]) -> None:
        self.cells = sum(group.cells for group in groups)
        self.is_filled = any("filled" in group.traits for group in groups)
        present = [group for group in groups if "mark" not in group.traits]
        self.remarks = _remarks(present)
        """The few groups, such as "see note", without which the column would be numbers."""
        self.values = [group for group in present if group not in self.remarks]
        traits = [group.traits for group in self.values] or [frozenset()]
        self.shared = frozenset.intersection(*traits)
        """The traits that every value has."""
        self.traits = frozenset.union(*traits)
        """The traits that some value has."""
        if "short year" in self.traits and not any(map(self.fits, dates)):
            self.traits -= {"short year", "ahead", "far ahead"}

    @property
    def signs(self) -> list[str]:
        return [each.removeprefix("sign ") for each in self.traits if each.startswith("sign ")]

    def fits(self, notation: Notation) -> bool:
        return notation.name in self.shared

    @property
    def is_open(self) -> bool:
        """Whether the first rows leave the type in doubt, so that all must be surveyed."""
        numbers = sum(group.cells for group in self.values if group.traits & _REAL)
        has_strays = self.remarks or (2 * numbers > self.cells and not self.shared & _REAL)
        is_unsure = "short year" in self.traits or self.shared >= {"day first", "month first"}
        return not self.values or bool(has_strays) or is_unsure

    def example(self, trait: str) -> str:
        return min(group.examples[0] for group in self.values if trait in group.traits)


Surveys = dict[int, Survey]
"""By the column's position, from 0."""


def survey_columns(reading: Reading, relation: str, positions: Sequence[int]) -> Surveys:
    special = [reading.is_mark("raw")] if reading.options.missing else []
    special += [f"{notation.read('raw')} is not null" for notation in reading.given_dates]
    dates = [*reading.given_dates, DAY_FIRST, MONTH_FIRST, notations.MONTH_NAME]
    query = reading.engine.sql(
        "readers/survey",
        cells=relation,
        positions=[at + 1 for at in positions],
        special=" or ".join(special) or "false",
        tidy=notations.tidy("raw"),
        bare=notations.bare("cell"),
        traits=_traits(reading, dates),
        most=MAX_REMARKS + 1,
    )
    groups = defaultdict[int, list[Group]](list)
    traits_in = cache(lambda joined: frozenset(joined.split("|")))  # Most columns are alike.
    for at, joined, *counts in reading.engine.rows(query):
        groups[at - 1].append(Group(traits_in(joined), *counts))
    return {at: Survey(groups[at], dates) for at in positions}


def _traits(reading: Reading, dates: list[Notation]) -> str:
    """SQL for the name of each trait that a cell has."""
    known = notations.ALL + reading.given_dates
    date = f"coalesce({comma_list(each.read_checked('cell') for each in dates)})"
    numbers = [each for pair in notations.NUMBERS.values() for each in pair]
    traits = {
        **{each.name: f"{each.read_checked('cell')} is not null" for each in known},
        **{each.name: f"{each.read_checked('amount')} is not null" for each in numbers},
        "filled": "cell <> ''",
        "mark": reading.is_mark("cell"),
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
        "order matters": f"{DAY_FIRST.read_checked('cell')} <> {MONTH_FIRST.read_checked('cell')}",
    }
    sign = f"'sign ' || nullif(regexp_extract(cell, '{notations.SIGN}'), '')"
    return comma_list([sign, *(f"if({sql}, '{name}', null)" for name, sql in traits.items())])


def _remarks(groups: list[Group]) -> list[Group]:
    misfits = ([group for group in groups if real not in group.traits] for real in sorted(_REAL))
    odd = min(misfits, key=lambda found: sum(group.cells for group in found))
    are_few = odd and (
        sum(group.cells for group in odd) <= MAX_REMARK_SHARE * sum(each.cells for each in groups)
        and sum(len(group.examples) for group in odd) <= MAX_REMARKS
        and sum(group.kinds for group in groups) > _MAX_LABELS
    )
    # A row of totals is found by its label, which must stay text until then.
    return odd if are_few and not any("total" in group.traits for group in odd) else []
