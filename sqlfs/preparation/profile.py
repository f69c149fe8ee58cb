"""What each column holds, and whether it can describe a target at all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column, Family
from sqlfs.errors import DataError, named
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.roles import Roles
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS, MAX_REMARK_SHARE, MAX_REMARKS, remarks_warning

NUMERIC, NOMINAL = "numeric", "nominal"
FEW_VALUES = 12
COUNTED_VALUES = 2048
"""Up to this many different values, a column's count of them is exact."""

FINITE = "case when abs({0}) < cast('inf' as double) then {0} end"
_RANGE = ["count({0})", "min({0})", "max({0})"]
_SUM = "sum(cast({0} as double))"
_FINITE_RANGE = [
    "count({0})",
    f"min({FINITE})",
    f"max({FINITE})",
    f"count({{0}}) - count({FINITE})",
]
_NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$")
_ROWS_TO_TELL_A_KEY = 20
_HEAD_ROWS = 1000
_SIGN = "[$€£¥%]"
# A comma must set off thousands. No braces, since the text passes through str.format.
_AMOUNT = "^[ ($€£¥-]*([0-9]+|[1-9][0-9]?[0-9]?(,[0-9][0-9][0-9])+)([.][0-9]+)?[ )$€£¥%]*$"


@dataclass(frozen=True)
class Profile:
    column: Column
    kind: str
    """`numeric`, `nominal`, or the SQL type of a column that cannot be used."""
    skipped: str | None = None
    """Why the column takes no part, if it does not."""
    missing: int = 0
    distinct: int = 0
    """Different values, missing aside. An upper bound for integers in a range of FEW_VALUES;
    above COUNTED_VALUES, an estimate or a lower bound, unless the column could be an identifier."""
    low: float = 0
    high: float = 0
    """The range of the finite values, where the column is read as numbers."""
    has_infinities: bool = False
    may_hold_nan: bool = True
    """Looking for NaN slows every statement, so it is left out where there is none."""
    mode: str | float | None = None
    """The commonest value, where that is known."""
    unusual: int = 0
    """At most so many rows have another value than the mode."""
    is_constant: bool = False
    warning: str | None = None

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_integer(self) -> bool:
        return self.column.family in (Family.INTEGER, Family.BOOLEAN)

    @property
    def is_ordered(self) -> bool:
        """Whether it is numeric, in a range that a DOUBLE can resolve."""
        is_narrow = self.is_integer and abs(self.low) > 2**53 > 2**40 * (self.high - self.low)
        return self.kind == NUMERIC and not is_narrow

    @property
    def is_named_as_key(self) -> bool:
        return bool(_NAMED_AS_KEY.search(self.name))

    def value(self, rows: LabelledRows) -> str:
        """SQL for the column as its kind has it, NULL where missing."""
        engine = rows.engine
        if self.kind == NUMERIC and self.column.family is Family.TEXT:
            return engine.without_nan(_number_in_text(engine, engine.as_text(self.column)))
        return engine.as_exact(self.column) if self.may_hold_nan else self.as_double(rows)

    def as_double(self, rows: LabelledRows) -> str:
        if self.column.family is Family.TEXT:
            return replace(self, kind=NUMERIC).value(rows)
        value = rows.engine.as_number(self.column) if self.may_hold_nan else self.column.sql
        return value if self.column.sql_type == "DOUBLE" else f"cast({value} as double)"


def profile_columns(rows: LabelledRows, roles: Roles) -> list[Profile]:
    """A profile for each of the features, in their order."""
    profiles = {column: _profile_by_type(column, roles) for column in roles.features}
    usable = [profile for profile in profiles.values() if not profile.skipped]
    usable = _count_values(rows, _measure_ranges(rows, usable))
    numbers = _find_numbers_in_text(rows, usable, roles)
    numbers = _count_values(rows, _measure_ranges(rows, numbers))
    vouched_for = roles.keep | roles.nominal | roles.numeric
    for profile in [*usable, *numbers]:
        reason = _why_constant(profile, rows.stored)
        is_constant = bool(reason)
        if profile.column not in vouched_for:
            reason = reason or _why_identifier(profile, rows)
        skipped = None if profile.column in roles.keep else reason
        profiles[profile.column] = replace(profile, skipped=skipped, is_constant=is_constant)
    return list(profiles.values())


def _profile_by_type(column: Column, roles: Roles) -> Profile:
    excluded = roles.set_aside.get(column)
    if column.family is Family.UNUSABLE:
        reason = column.fault or "a nested or binary type has no values to group or order"
        return Profile(column, column.sql_type, excluded or reason)
    is_nominal = column.family in (Family.TEXT, Family.BOOLEAN) or column in roles.nominal
    if column.family is Family.BOOLEAN and column in roles.numeric:
        is_nominal = False
    return Profile(column, NOMINAL if is_nominal else NUMERIC, excluded)


def _measure_ranges(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    integers = [each for each in profiles if each.is_integer]
    reals = [each for each in profiles if each.kind == NUMERIC and not each.is_integer]
    others = [each for each in profiles if not (each.is_integer or each.kind == NUMERIC)]
    measured = []
    answers = rows.aggregate([each.value(rows) for each in integers], [*_RANGE, _SUM])
    for profile, (present, low, high, total) in zip(integers, answers, strict=True):
        low, high, total = int(low or 0), int(high or 0), total or 0
        # A mean near one end of the range shows, at no cost, that few rows lie elsewhere.
        unusual, mode = min((total - low * present, low), (high * present - total, high))
        found = replace(profile, low=low, high=high, mode=mode, unusual=round(unusual))
        measured.append(replace(found, missing=rows.stored - present))
    # NaN sorts above everything, so a column's maximum shows it.
    reals = [replace(each, may_hold_nan=each.column.family is not Family.FLOAT) for each in reals]
    answers = rows.aggregate([each.as_double(rows) for each in reals], _RANGE)
    odd = [
        at for at, (_, *ends) in enumerate(answers) if not all(math.isfinite(e or 0) for e in ends)
    ]
    careful = [replace(reals[at], may_hold_nan=True) for at in odd]
    finite = rows.aggregate([each.as_double(rows) for each in careful], _FINITE_RANGE)
    for at, profile, (*answer, infinities) in zip(odd, careful, finite, strict=True):
        answers[at], reals[at] = tuple(answer), replace(profile, has_infinities=infinities > 0)
    answers += rows.aggregate([each.value(rows) for each in others], ["count({0})", "0", "0"])
    return measured + [
        replace(profile, missing=rows.stored - present, low=low or 0.0, high=high or 0.0)
        for profile, (present, low, high) in zip(reals + others, answers, strict=True)
    ]


def _count_values(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    """Counts exactly only where the count decides something, since that is the costly way."""
    counted = {
        at: replace(each, distinct=min(int(each.high - each.low) + 1, rows.stored - each.missing))
        for at, each in enumerate(profiles)
        if each.is_integer and each.high - each.low < few_values(rows.count)
    }

    def unknown() -> dict[int, str]:
        return {at: countable(rows, each) for at, each in enumerate(profiles) if at not in counted}

    # These will be counted exactly, so an estimate would be a scan for nothing.
    few = {at for at, p in enumerate(profiles) if p.is_integer and p.high - p.low < COUNTED_VALUES}
    # The first rows show most columns of measurements to have many values, and spare a scan.
    for some in [_head(rows, 4 * COUNTED_VALUES), rows] * (rows.stored > 2 * COUNTED_VALUES):
        values = {at: value for at, value in unknown().items() if at not in few}
        estimates = some.aggregate(list(values.values()), ["approx_count_distinct({0})"])
        for at, (estimate,) in zip(values, estimates, strict=True):
            # The estimate is taken to be within a factor of two.
            at_most = 2 * estimate if some is rows else rows.stored
            may_be_key = _why_identifier(replace(profiles[at], distinct=at_most), rows)
            if estimate > 2 * COUNTED_VALUES and not may_be_key:
                counted[at] = replace(profiles[at], distinct=estimate)
            # Labels that repeat this often at the start will be counted in the end.
            elif profiles[at].kind == NOMINAL and estimate < COUNTED_VALUES / 2:
                few.add(at)
    values = unknown()
    for alike in group_by_type(profiles, list(values)):
        stacked = {at: values[at] for at in alike}
        for at, levels, mode, n in rows.fetch_stacked("preparation/distinct_counts", stacked):
            unusual = rows.stored - profiles[at].missing - n
            counted[at] = replace(profiles[at], distinct=levels, mode=mode, unusual=unusual)
    return [counted.get(at, each) for at, each in enumerate(profiles)]


def _head(rows: LabelledRows, count: int) -> LabelledRows:
    first = rows.engine.sql("preparation/head", table=rows.relation, count=count)
    return replace(rows, relation=f"({first}) as head", row_number=None)


def countable(rows: LabelledRows, profile: Profile) -> str:
    is_real = profile.kind == NUMERIC and not profile.is_integer
    return profile.as_double(rows) if is_real else profile.value(rows)


def group_by_type(profiles: Sequence[Profile], indices: Sequence[int]) -> list[list[int]]:
    """Only columns whose values have one type can be stacked."""
    groups: dict[tuple[str, str], list[int]] = {}
    for index in indices:
        profile = profiles[index]
        groups.setdefault((profile.kind, profile.column.sql_type), []).append(index)
    return list(groups.values())


def few_values(row_count: int) -> int:
    """How many values a numeric column may have and still do without bins."""
    return max(4, min(FEW_VALUES, row_count // 10))


def _find_numbers_in_text(
    rows: LabelledRows, profiles: Sequence[Profile], roles: Roles
) -> list[Profile]:
    """Text columns that are numbers but for marks and a few remarks, or are declared numeric.

    Text that is all digits stays nominal: someone stored it as text because it is a code.
    """
    engine, declared = rows.engine, roles.numeric
    texts = [
        each
        for each in profiles
        if each.column.family is Family.TEXT
        and each.column not in roles.nominal
        and (each.distinct > FEW_VALUES or each.column in declared)
    ]
    is_mark = f"lower(trim({{0}})) in ({', '.join(map(engine.literal, MARKS_AMONG_NUMBERS))})"
    word = f"case when {_number_in_text(engine, '{0}')} is null and not {is_mark} then {{0}} end"
    # Most columns of text show at once that they have more words than numbers.
    early = _head(rows, _HEAD_ROWS).aggregate([p.value(rows) for p in texts], [f"count({word})"])
    half = min(_HEAD_ROWS, rows.stored) / 2
    texts = [p for p, (n,) in zip(texts, early, strict=True) if n <= half or p.column in declared]
    sign = f"nullif(regexp_extract({{0}}, {engine.literal(_SIGN)}, 0), '')"
    unlike_codes = f"count(case when {is_mark} or translate({{0}}, '.,(', '') <> {{0}} then 1 end)"
    answers = rows.aggregate(
        [each.value(rows) for each in texts],
        [f"count({word})", f"min({word})", unlike_codes, f"min({sign})", f"max({sign})"],
    )
    numbers = []
    for profile, (words, example, hints, sign, other) in zip(texts, answers, strict=True):
        fits = sign == other and words <= MAX_REMARK_SHARE * (rows.stored - profile.missing)
        if fits and words:
            remarks = [*rows.count_values(word.format(profile.value(rows)), MAX_REMARKS + 2)[0]]
            fits = len(remarks) <= MAX_REMARKS
            profile = replace(profile, warning=remarks_warning(profile.name, words, remarks))
        if profile.column in declared and not fits:
            odd = example or f"{sign} and {other}"
            raise DataError(
                f"{profile.name!r} cannot be read as numbers: it holds {odd[:40]!r}. "
                f"Drop the option that asks for numbers, or convert it with {named('query')}."
            )
        if fits and (profile.column in declared or hints or words or sign):
            numbers.append(replace(profile, kind=NUMERIC))
    return numbers


def _number_in_text(engine: Engine, text: str) -> str:
    """SQL for a number, or for an amount such as $1,200.50, 15% or (3.5). NULL for any other."""
    plain = f"try_cast(translate({text}, '($€£¥%,) ', '-') as double)"
    amount = f"{plain} / case when contains({text}, '%') then 100 else 1 end"
    is_amount = f"regexp_extract({text}, {engine.literal(_AMOUNT)}, 0) <> ''"
    return f"coalesce(try_cast({text} as double), case when {is_amount} then {amount} end)"


def _why_constant(profile: Profile, row_count: int) -> str | None:
    if profile.missing == row_count:
        return "constant: every value is missing"
    if profile.distinct == 1 and not profile.missing:
        return "constant: every row has the same value"
    return None


def _why_identifier(profile: Profile, rows: LabelledRows) -> str | None:
    row_count, present = rows.count, rows.stored - profile.missing
    distinct = min(profile.distinct, present)
    if distinct <= row_count / 2:
        return None
    if profile.kind == NOMINAL:
        is_key = row_count >= _ROWS_TO_TELL_A_KEY or distinct == row_count > 4
    elif profile.column.family is Family.TEMPORAL:
        is_key = False
    else:
        is_named_so = profile.is_named_as_key and distinct >= 0.9 * present
        is_key = is_named_so or (profile.is_integer and _avoids_repeats(profile, present, distinct))
    if not is_key:
        return None
    found = f"{distinct:,} different values in {row_count:,} rows"
    return f"identifier: {found}; {named('keep')} overrides"


def _avoids_repeats(profile: Profile, present: int, distinct: int) -> bool:
    """Whether integers repeat far less than measurements spread over their range would."""
    width = profile.high - profile.low + 1
    expected_repeats = present + width * math.expm1(-present / width)
    return expected_repeats >= 7 and present - distinct <= expected_repeats / 10
