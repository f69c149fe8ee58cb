"""Chooses each column's notation, and refuses to guess where two give different values."""

from dataclasses import replace

from sqlfs.errors import OptionError, SourceError, named
from sqlfs.sources.files import notations
from sqlfs.sources.files.codes import find_twins, is_habit, is_named_as_code
from sqlfs.sources.files.notations import ALL, DAY_FIRST, MONTH_FIRST, NUMBERS, Notation
from sqlfs.sources.files.reading import Cells, Reading
from sqlfs.sources.files.survey import Survey, Surveys


def choose_notations(reading: Reading, cells: Cells, surveys: Surveys) -> dict[int, Notation]:
    """By position, for the columns that are not text. An ambiguous one follows the clear ones."""
    options, given = reading.options, reading.given_dates
    _require_fit(reading, surveys)
    codes = {at for at, survey in surveys.items() if _has_codes(reading, cells.name(at), survey)}
    marks = {
        at: [mark for mark in options.decimal or ".," if survey.fits(NUMBERS[mark][1])]
        for at, survey in surveys.items()
    }
    orders = {at: list(filter(each.fits, (DAY_FIRST, MONTH_FIRST))) for at, each in surveys.items()}
    file_marks = {marks[at][0] for at in surveys.keys() - codes if len(marks[at]) == 1}
    file_orders = {fitting[0] for fitting in orders.values() if len(fitting) == 1}

    def choose(at: int, survey: Survey) -> Notation | None:
        if at in codes:
            # Codes stay as they are written, but NA among them is missing as it is among numbers.
            as_written = (
                replace(n, value="$cell", is_date=False, is_number=False)
                for n in ALL
                if survey.fits(n)
            )
            is_text = survey.remarks or survey.traits & {"amount", "limit"}
            return None if is_text else next(as_written, None)
        if marks[at] and survey.doubt:
            return None
        if sure := next(filter(survey.fits, [*given, *notations.UNAMBIGUOUS]), None):
            return sure
        if len(marks[at]) > 1 and survey.ambiguity:
            if survey.has_thousands("point"):
                return _number(survey, ",")
            has_point = survey.traits & {"point", "sign $", "sign £"}
            is_usual = cells.point_is_usual and has_point and not survey.has_foreign_sign
            usual = {"."} if is_usual else set()
            if len(file_marks | usual) == 1:
                return _number(survey, *file_marks | usual)
            raise SourceError(
                f"In column {cells.name(at)!r}, {survey.ambiguity}. "
                f"Name the decimal mark with {named('decimal', '.')} or {named('decimal', ',')}"
            )
        if marks[at]:
            return _number(survey, marks[at][0])
        if len(orders[at]) < 2 or "order matters" not in survey.traits:
            return next(iter(orders[at]), None)
        if len(file_orders) == 1:
            return next(iter(file_orders))
        raise SourceError(
            f"In column {cells.name(at)!r}, {survey.example('order matters')!r} may have the day "
            f"or the month first. Pass {named('date_format')}, such as %d/%m/%Y or %m/%d/%Y."
        )

    chosen = {at: found for at, survey in surveys.items() if (found := choose(at, survey))}
    for at in chosen:
        _require_whole_target(reading, cells.name(at), surveys[at])
    past = [at for at in chosen.keys() - codes if "far ahead" in surveys[at].traits]
    return chosen | {at: notations.in_the_past(chosen[at]) for at in past}


def _has_codes(reading: Reading, name: str, survey: Survey) -> bool:
    if reading.is_nominal(name):
        return True
    if "padded" in survey.traits and "digits" in survey.shared and is_named_as_code(name):
        return not any(map(survey.fits, reading.given_dates))
    for short, long in [] if reading.options.decimal else find_twins(survey.spellings):
        if not is_habit(short, long, survey.spellings):
            raise SourceError(
                f"In column {name!r}, {short!r} and {long!r} may be two codes or one number. "
                f"Pass {named('nominal', name)} for codes, or for numbers name the decimal mark, "
                f"as in {named('decimal', ',' if ',' in long else '.')}"
            )
    return False


def _require_whole_target(reading: Reading, name: str, survey: Survey) -> None:
    if survey.limit and name.casefold() == notations.tidy_name(reading.target or "").casefold():
        raise SourceError(survey.why_no_target(name, "missing"))


def _require_fit(reading: Reading, surveys: Surveys) -> None:
    given = reading.given_dates
    if given and not any(survey.fits(given[0]) for survey in surveys.values()):
        raise OptionError(
            f"{named('date_format', reading.options.date_format)} fits no column throughout. "
            "Write it as the dates are, with their time of day if they have one."
        )


def _number(survey: Survey, mark: str) -> Notation | None:
    whole, real = NUMBERS[mark]
    if "amount" in survey.traits:
        return notations.as_amount(
            whole if survey.fits(whole) else real,
            next(iter(survey.signs), "$"),
            is_unit="unit" in survey.traits,
            has_marks=bool(survey.traits & {"point", "comma"}),
        )
    if survey.fits(whole):
        return whole
    if "digits" in survey.shared or survey.has_long_codes:
        return None  # Long codes would lose digits as a DOUBLE.
    return notations.PLAIN_REAL if mark == "." and survey.fits(notations.PLAIN_REAL) else real
