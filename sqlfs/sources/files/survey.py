"""Counts how the cells of each column are written."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from sqlfs.engines.templates import comma_list
from sqlfs.sources.files import notations
from sqlfs.sources.files.codes import find_twins
from sqlfs.sources.files.notations import DAY_FIRST, MONTH_FIRST, Notation, matches
from sqlfs.sources.files.reading import Reading
from sqlfs.sources.marks import MAX_REMARKS
from sqlfs.sources.tally import DATES, MEASURE, REAL, SIGN, TRAITS, Group, Tally

_YEARS_AHEAD = 20  # Due dates seldom lie further ahead. Java and Weka draw the line there too.
_MAX_CODES = 100
_MAX_FEW = 8  # As the first rows of a sorted file have. Watching more columns would slow reading.


class Survey(Tally):
    """How the cells of one column are written."""

    def __init__(self, groups: list[Group], dates: list[Notation]) -> None:
        super().__init__(groups)
        self.cells = sum(group.cells for group in groups)
        self.is_filled = any("filled" in group.traits for group in groups)
        self.spellings: dict[str, int] = {}
        """How often each cell occurs, if it `may_have_twins`."""
        self._kinds = sum(group.kinds for group in self.values)
        if self.shared & REAL and self._kinds <= _MAX_FEW:
            self.traits |= {"few"}
        if "short year" in self.traits and not any(map(self.fits, dates)):
            self.traits -= {"short year", "ahead", "far ahead"}

    def fits(self, notation: Notation) -> bool:
        return notation.name in self.shared

    @property
    def may_have_twins(self) -> bool:
        is_ragged = sum(each.startswith("places ") for each in self.traits) > 1
        has_zeros = "padded" in self.traits or ("last zero" in self.traits and is_ragged)
        return has_zeros and bool(self.shared & REAL) and self._kinds <= _MAX_CODES

    @property
    def has_long_codes(self) -> bool:
        """Whether it has more numbers that a DOUBLE would change than cells that need one."""
        long = sum(group.kinds for group in self.values if "long" in group.traits)
        return long > max(1, sum(each.kinds for each in self.values if "digits" not in each.traits))

    @property
    def is_open(self) -> bool:
        """Whether the first rows leave the type in doubt, so that all must be surveyed."""
        typed = sum(group.cells for group in self.values if group.traits & (REAL | DATES))
        has_strays = self.remarks or (2 * typed > self.cells and not self.shared & (REAL | DATES))
        is_unsure = "short year" in self.traits or self.shared >= {"day first", "month first"}
        is_unsure |= "long" in self.traits and "digits" not in self.shared
        is_unsure |= bool(find_twins(self.spellings))
        # The first rows of a sorted file may hold little but a limit.
        is_unsure |= bool(self.limit) and all(g.traits & {*REAL, "limit"} for g in self.values)
        is_odd = self.shared & REAL and (self.doubt or self.has_doubtful_point)
        return not self.values or bool(has_strays or is_odd) or is_unsure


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
        is_long=notations.is_long("raw"),
        tidy=notations.tidy("raw"),
        bound=notations.bound("written"),
        bare=notations.bare(f"regexp_replace(cell, '^{MEASURE}$', '\\1')"),
        traits=_traits(reading, dates),
        most=MAX_REMARKS + 1,
    )
    groups = defaultdict[int, list[Group]](list)
    traits_in = cache(lambda joined: frozenset(joined.split("|")))  # Most columns are alike.
    for at, joined, *counts in reading.engine.rows(query):
        groups[at - 1].append(Group(traits_in(joined), *counts))
    surveys = {at: Survey(groups[at], dates) for at in positions}
    if zeroed := [at + 1 for at in positions if surveys[at].may_have_twins]:
        query = reading.engine.sql("readers/spellings", cells=relation, positions=zeroed)
        for at, cell, count in reading.engine.rows(query):
            surveys[at - 1].spellings[cell] = count
    return surveys


def _traits(reading: Reading, dates: list[Notation]) -> str:
    """SQL for the name of each trait that a cell has."""
    known = notations.ALL + reading.given_dates
    date = f"coalesce({comma_list(each.read_checked('cell') for each in dates)})"
    numbers = [each for pair in notations.NUMBERS.values() for each in pair]
    is_fraction = matches("cell", notations.FRACTION)
    traits = {
        **{each.name: f"{each.read_checked('cell')} is not null" for each in known},
        **{each.name: f"{each.read_checked('amount')} is not null" for each in numbers},
        **{name: matches("cell", pattern) for name, pattern in TRAITS.items()},
        "filled": "written <> ''",
        "mark": reading.is_mark("written"),
        "limit": "cell <> written",
        "untidy": "written <> raw",
        "digits": matches("cell", r"[+-]?\d+"),
        "long": notations.is_long("cell"),
        "padded": matches("cell", r"0\d+"),
        "last zero": f"has_last_zero and {is_fraction}",
        "clock": "contains(cell, ':')",
        "amount": "amount <> cell",
        "with unit": matches("cell", notations.WITH_UNIT),
        "total": matches("cell", notations.TOTAL),
        "short year": notations.has_short_year(date, "cell"),
        "ahead": notations.is_ahead(date, "cell"),
        "far ahead": notations.is_ahead(date, "cell", _YEARS_AHEAD),
        "order matters": f"{DAY_FIRST.read_checked('cell')} <> {MONTH_FIRST.read_checked('cell')}",
    }
    unit = f"trim(regexp_extract(cell, '^{MEASURE}$', 2))"
    sign = f"'sign ' || nullif({unit} || regexp_extract(cell, '{SIGN}'), '')"
    places = (f"if({is_fraction}, 'places ' || {end}_places, null)" for end in ("least", "most"))
    return comma_list(
        [sign, *places, *(f"if({sql}, '{name}', null)" for name, sql in traits.items())]
    )
