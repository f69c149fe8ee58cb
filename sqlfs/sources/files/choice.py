"""Chooses each column's notation, and refuses to guess where two give different values."""

from collections.abc import Callable, Mapping

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import OptionError, SourceError
from sqlfs.sources.files.notations import (
    DAY_FIRST,
    MONTH_FIRST,
    NUMBERS,
    PLAIN_REAL,
    PLAIN_WHOLE,
    UNAMBIGUOUS,
    Notation,
)
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.survey import Survey, given_dates


def choose_notations(
    engine: DuckDBEngine,
    surveys: Mapping[int, Survey],
    name_of: Callable[[int], str],
    options: ReadOptions,
    point_is_usual: bool,
) -> dict[int, Notation]:
    """The notation by position of each column that is not text.

    A column that two notations fit follows the columns that only one of them fits.
    """
    given = [given_dates(engine, options.date_format)] if options.date_format else []
    if given and not any(survey.fits(given[0]) for survey in surveys.values()):
        raise OptionError(
            f"--date-format {options.date_format!r} fits no column throughout. "
            "Write it as the dates are, with their time of day if they have one."
        )
    marks = {at: _decimal_marks(survey, options) for at, survey in surveys.items()}
    orders = {at: _date_orders(survey) for at, survey in surveys.items()}
    file_marks = {fitting[0] for fitting in marks.values() if len(fitting) == 1}
    file_orders = {fitting[0] for fitting in orders.values() if len(fitting) == 1}

    def choose(at: int, survey: Survey) -> Notation | None:
        for notation in [*given, PLAIN_WHOLE, *UNAMBIGUOUS]:
            if survey.fits(notation):
                return notation
        if len(marks[at]) > 1 and (survey.any("point") or survey.any("comma")):
            usual = {"."} if point_is_usual and survey.any("point") else set()
            return _number(survey, _only_mark(file_marks | usual, name_of(at), survey))
        if marks[at]:
            return _number(survey, marks[at][0])
        if len(orders[at]) > 1 and survey.any("order matters"):
            return _only_order(file_orders, name_of(at), survey)
        return orders[at][0] if orders[at] else None

    return {at: found for at, survey in surveys.items() if (found := choose(at, survey))}


def _decimal_marks(survey: Survey, options: ReadOptions) -> list[str]:
    return [mark for mark in options.decimal or ".," if survey.fits(NUMBERS[mark][1])]


def _date_orders(survey: Survey) -> list[Notation]:
    return [order for order in (DAY_FIRST, MONTH_FIRST) if survey.fits(order)]


def _number(survey: Survey, mark: str) -> Notation | None:
    whole, real = NUMBERS[mark]
    if survey.fits(whole):
        return whole
    if survey.all("digits"):
        return None  # Codes too long for an integer would lose digits as a DOUBLE.
    return PLAIN_REAL if mark == "." and survey.fits(PLAIN_REAL) else real


def _only_mark(marks: set[str], name: str, survey: Survey) -> str:
    if len(marks) != 1:
        example = survey.example("point" if survey.any("point") else "comma")
        raise SourceError(
            f"In column {name!r}, {example!r} may be a fraction or thousands. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    return next(iter(marks))


def _only_order(orders: set[Notation], name: str, survey: Survey) -> Notation:
    if len(orders) != 1:
        raise SourceError(
            f"In column {name!r}, {survey.example('order matters')!r} may have the day or the "
            "month first. Pass --date-format, such as %d/%m/%Y or %m/%d/%Y."
        )
    return next(iter(orders))
