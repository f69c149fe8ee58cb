"""What a model can read: each usable column, and the calendar parts of its dates."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile

HOUR, WEEKDAY, MONTH = "hour", "weekday", "month"
# Past the year 9999, engines disagree on the calendar.
_MAX_SECONDS = 250_000_000_000


@dataclass(frozen=True)
class Input:
    feature: int
    part: str | None
    is_ordered: bool
    value: str
    """SQL: a DOUBLE if it is ordered, or else text."""
    is_integer: bool = False


def list_inputs(dataset: Dataset) -> list[Input]:
    """The ordered ones first."""
    rows, inputs = dataset.rows, []
    for feature, profile in enumerate(dataset.usable):
        if not profile.is_ordered:
            inputs.append(Input(feature, None, False, rows.engine.as_text(profile.column)))
            continue
        inputs.append(Input(feature, None, True, profile.as_double(rows), profile.is_integer))
        inputs += [Input(feature, *part) for part in calendar_parts(rows, profile)]
    return sorted(inputs, key=lambda each: not each.is_ordered)


def input_names(dataset: Dataset, inputs: Iterable[Input]) -> list[tuple[str, str | None]]:
    """As a model names them: the column, and the part of a date."""
    return [(dataset.usable[each.feature].name, each.part) for each in inputs]


def calendar_parts(rows: LabelledRows, profile: Profile) -> list[tuple[str, bool, str]]:
    sql_type = profile.column.sql_type
    if not profile.is_date:
        return []
    seconds = profile.as_double(rows)

    def cycle(length: int, period: int, offset: int = 0) -> str:
        number = f"(cast(floor({seconds} / {length}) as bigint) + {offset})"
        return f"({number} % {period} + {period}) % {period}"

    # A part is used only if the dates span its cycle, in days. Otherwise it repeats the date.
    parts = [
        (HOUR, 1, cycle(3600, 24)),
        (WEEKDAY, 7, cycle(86_400, 7, offset=3)),
        (MONTH, 365, rows.engine.functions.month(seconds)),
    ]
    return [
        (part, True, f"case when abs({seconds}) < {_MAX_SECONDS} then cast({value} as double) end")
        for part, days, value in parts[sql_type == "DATE" :]
        if profile.high - profile.low > 86_400 * days
    ]
