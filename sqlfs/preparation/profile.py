"""What each column holds, and whether it can describe a target at all."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlfs.engines.table import SHORT_ROWS, Column, Family
from sqlfs.errors import named
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.roles import Roles
from sqlfs.preparation.short_tables import Held, hold_numbers
from sqlfs.preparation.texts import Writing, judge, screen_texts, tally_texts, why_tags

NUMERIC, NOMINAL = "numeric", "nominal"
FEW_VALUES = 12
COUNTED_VALUES = 2048
"""Up to this many different values, a column's count of them is exact."""

FINITE = "case when abs({0}) < cast('inf' as double) then {0} end"
_RANGE = ["count({0})", "min({0})", "max({0})"]
_FINITE_RANGE = [f"min({FINITE})", f"max({FINITE})", f"count({{0}}) - count({FINITE})"]
_NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$")
_IDENTIFIER = "identifier"
_ROWS_TO_TELL_A_KEY = 20
_HEAD_ROWS = 1000
# Up to this many cells, counting every value is faster than first estimating which need it.
_FEW_CELLS = 250_000
_PLAIN_NUMBERS = re.compile("FLOAT|DOUBLE|U?(INTEGER|(TINY|SMALL|BIG)INT)")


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
    """The commonest value, where that is known. Of a number, only if most rows have it."""
    unusual: int = 0
    """At most so many rows have another value than the mode."""
    is_constant: bool = False
    warning: str | None = None
    writing: Writing = field(default_factory=Writing)
    """Of numbers in text."""
    held: Held | None = field(default=None, compare=False, repr=False)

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
    def is_code(self) -> bool:
        """Whether it is nominal, in whole numbers that a DOUBLE can hold."""
        return self.kind == NOMINAL and self.is_integer and max(-self.low, self.high) < 2**53

    @property
    def is_date(self) -> bool:
        return self.column.sql_type.startswith(("DATE", "TIMESTAMP"))

    @property
    def is_named_as_key(self) -> bool:
        return bool(_NAMED_AS_KEY.search(self.name))

    def value(self, rows: LabelledRows) -> str:
        """SQL for the column as its kind has it, NULL where missing."""
        engine = rows.engine
        if self.kind == NUMERIC and self.column.family is Family.TEXT:
            return engine.without_nan(self.writing.read(engine, engine.as_text(self.column)))
        return engine.as_exact(self.column) if self.may_hold_nan else self.as_double(rows)

    def as_double(self, rows: LabelledRows) -> str:
        if self.column.family is Family.TEXT:
            return replace(self, kind=NUMERIC).value(rows)
        value = rows.engine.as_number(self.column) if self.may_hold_nan else self.column.sql
        return value if self.column.sql_type == "DOUBLE" else f"cast({value} as double)"


def profile_columns(rows: LabelledRows, roles: Roles) -> list[Profile]:
    """A profile for each of the features, in their order."""
    rows = replace(rows, label="0", class_names=())  # Thousands of classes are slow to plan.
    profiles = {column: _profile_by_type(column, roles) for column in roles.features}
    usable = _measure(rows, [profile for profile in profiles.values() if not profile.skipped])
    judged = _judge_texts(rows, usable, roles)
    numbers = _measure(rows, [each for each in judged if each.kind == NUMERIC])
    vouched_for = roles.keep | roles.nominal | roles.numeric
    for profile in [*usable, *(each for each in judged if each.kind == NOMINAL), *numbers]:
        reason = _why_constant(profile, rows.stored)
        is_constant = bool(reason)
        if profile.column not in vouched_for:
            reason = reason or _why_identifier(profile, rows)
        if reason:
            skipped = None if profile.column in roles.keep else reason
            profile = replace(profile, skipped=skipped, is_constant=is_constant)
        profiles[profile.column] = profile
    profiles |= {each.column: each for each in _find_tags(rows, profiles.values())}
    return list(profiles.values())


def _profile_by_type(column: Column, roles: Roles) -> Profile:
    excluded = roles.set_aside.get(column)
    if column.family is Family.UNUSABLE:
        reason = column.fault or "a nested or binary type has no values to group or order"
        return Profile(column, column.sql_type, excluded or reason)
    is_nominal = column.family in (Family.TEXT, Family.BOOLEAN) or column in roles.nominal
    if column.family is Family.BOOLEAN and column in roles.numeric:
        is_nominal = False
    # Floats are taken to be free of NaN until their range shows one.
    may_hold_nan = is_nominal or bool(excluded) or column.family is not Family.FLOAT
    return Profile(column, NOMINAL if is_nominal else NUMERIC, excluded, may_hold_nan=may_hold_nan)


def _measure(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    """Adds each column's range and counts. A column whose `distinct` is 0 awaits its count."""
    is_short = rows.stored <= SHORT_ROWS
    found = {p.name: p for p in profiles} | (_hold(rows, profiles) if is_short else {})
    is_small = is_short or rows.stored * len(profiles) <= _FEW_CELLS
    others = [each for each in found.values() if not each.held]
    found |= {p.name: p for p in (_count_values if is_small else _measure_ranges)(rows, others)}
    # NaN sorts above everything, so a maximum shows it. It was counted as a value: start anew.
    odd = [p for p in found.values() if not (math.isfinite(p.low) and math.isfinite(p.high))]
    careful = [
        Profile(each.column, each.kind, warning=each.warning, writing=each.writing) for each in odd
    ]
    found |= {each.name: each for each in _measure_ranges(rows, careful)}
    few = few_values(rows.count)
    for each in [p for p in found.values() if p.is_integer and p.high - p.low < few]:
        most = min(int(each.high - each.low) + 1, rows.stored - each.missing)
        found[each.name] = each if each.distinct == most else replace(each, distinct=most)
    for step in [_count_values] if is_small else [_estimate_many_values, _count_values]:
        uncounted = [p for p in found.values() if not p.distinct and p.missing < rows.stored]
        found |= {each.name: each for each in step(rows, uncounted)}
    return list(found.values())


def _hold(rows: LabelledRows, profiles: Sequence[Profile]) -> dict[str, Profile]:
    """Profiles plain numbers in memory, if row numbers let the sample reuse their values."""
    numbers = {
        each.name: each
        for each in profiles
        if rows.row_number
        and each.kind == NUMERIC
        and _PLAIN_NUMBERS.fullmatch(each.column.sql_type)
    }
    held = {}
    for column, facts in hold_numbers(rows, [each.column for each in numbers.values()]):
        if column.family is Family.INTEGER:
            facts |= {name: int(facts[name]) for name in ("low", "high", "mode")}
        held[column.name] = replace(numbers[column.name], **facts)
    return held


def _range(profile: Profile, low: Any, high: Any) -> dict[str, Any]:
    """The fields for a fetched range, if it is one of finite numbers."""
    if profile.is_integer:
        return {"low": int(low or 0), "high": int(high or 0)}
    is_wanted = profile.kind == NUMERIC and not profile.has_infinities
    return {"low": low or 0.0, "high": high or 0.0} if is_wanted else {}


def _measure_ranges(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    measured = []
    answers = rows.aggregate_each([(countable(rows, p), _range_aggregates(p)) for p in profiles])
    for profile, (present, low, high, total) in zip(profiles, answers, strict=True):
        facts = _range(profile, low, high) | {"missing": rows.stored - present}
        if not profile.is_integer:
            facts["has_infinities"] = total > 0
        elif present:
            # The sum's distance from all rows at one end of the range bounds the rows elsewhere.
            unusual, mode = min((abs(total - int(end) * present), int(end)) for end in (low, high))
            facts |= {"mode": mode, "unusual": round(unusual)}
        measured.append(replace(profile, **facts))
    return measured


def _range_aggregates(profile: Profile) -> list[str]:
    """The values present, their range, and then the sum of integers or the infinities of others."""
    if profile.is_integer:
        return [*_RANGE, "sum(cast({0} as double))"]
    if profile.kind != NUMERIC:
        return ["count({0})", "0", "0", "0"]
    return ["count({0})", *_FINITE_RANGE] if profile.may_hold_nan else [*_RANGE, "0"]


def _estimate_many_values(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    """The columns with so many values that an exact count, which is costly, decides nothing."""
    estimated = []
    unsure = [p for p in profiles if not (p.is_integer and p.high - p.low < COUNTED_VALUES)]
    # The first rows show most columns of measurements to have many values, and spare a scan.
    for some in (rows.head(4 * COUNTED_VALUES), rows):
        asked, unsure = unsure, []
        values = [countable(rows, each) for each in asked]
        estimates = some.aggregate(values, ["approx_count_distinct({0})"])
        for profile, (estimate,) in zip(asked, estimates, strict=True):
            # The estimate is taken to be within a factor of two.
            at_most = 2 * estimate if some is rows else rows.stored
            may_be_key = _why_identifier(replace(profile, distinct=at_most), rows)
            if estimate > 2 * COUNTED_VALUES and not may_be_key:
                estimated.append(replace(profile, distinct=estimate))
            # A nominal column with few values so far needs the exact count, not another estimate.
            elif profile.kind != NOMINAL or estimate >= COUNTED_VALUES / 2:
                unsure.append(profile)
    return estimated


def _count_values(rows: LabelledRows, profiles: Sequence[Profile]) -> list[Profile]:
    """Counts every value of each column, which also gives its range and its mode."""
    # Floats need no cast, which would take half as long again to plan.
    values = [countable(rows, each) if each.may_hold_nan else each.column.sql for each in profiles]
    counted = {}
    for alike in group_by_type(profiles, range(len(profiles))):
        stacked = {at: values[at] for at in alike}
        for at, present, levels, mode, n, *ends in rows.fetch_stacked(
            "preparation/distinct_counts", stacked
        ):
            counts = {"missing": rows.stored - present, "distinct": levels, "unusual": present - n}
            counted[at] = replace(profiles[at], mode=mode, **counts, **_range(profiles[at], *ends))
    return [counted.get(at) or replace(p, missing=rows.stored) for at, p in enumerate(profiles)]


def countable(rows: LabelledRows, profile: Profile) -> str:
    is_real = profile.kind == NUMERIC and not profile.is_integer
    return profile.as_double(rows) if is_real else profile.value(rows)


def group_by_type(profiles: Sequence[Profile], indices: Sequence[int]) -> list[list[int]]:
    """Columns can be stacked only if one type holds all their values."""
    groups: dict[tuple[str, object], list[int]] = {}
    for index in indices:
        kind, column = profiles[index].kind, profiles[index].column
        is_huge = column.sql_type.startswith(("HUGEINT", "UHUGEINT", "DECIMAL"))
        groups.setdefault((kind, column.sql_type if is_huge else column.family), []).append(index)
    return list(groups.values())


def few_values(row_count: int) -> int:
    """How many values a numeric column may have and still do without bins."""
    return max(4, min(FEW_VALUES, row_count // 10))


def _judge_texts(rows: LabelledRows, profiles: Sequence[Profile], roles: Roles) -> list[Profile]:
    """The text columns that are numbers, yet to be measured, and those that only look so."""
    declared = roles.numeric
    texts = {
        at: each.value(rows)
        for at, each in enumerate(profiles)
        if each.column.family is Family.TEXT
        and each.column not in roles.nominal
        and (each.distinct > FEW_VALUES or each.column in declared)
    }
    # Most columns of text show at once that they have more words than numbers, or only digits.
    for some in [rows.head(_HEAD_ROWS), rows] if rows.stored > _HEAD_ROWS else [rows]:
        for at, cells in screen_texts(some, texts).items():
            is_code = some is rows and cells.keys() == {"digits"}
            if (is_code or cells["word"] > some.stored / 2) and profiles[at].column not in declared:
                del texts[at]
    judged = []
    for at, groups in tally_texts(rows, texts).items():
        column = profiles[at].column
        is_declared, is_target = column in declared, column == roles.target
        writing, warning = judge(rows, column.name, texts[at], groups, is_declared, is_target)
        if writing:
            judged.append(Profile(column, NUMERIC, warning=warning, writing=writing))
        elif warning:
            judged.append(replace(profiles[at], warning=warning))
    return judged


def _find_tags(rows: LabelledRows, profiles: Iterable[Profile]) -> list[Profile]:
    """The columns that pass for identifiers only because their tags combine in many ways."""
    keys = [
        each
        for each in profiles
        if each.column.family is Family.TEXT
        and each.kind == NOMINAL
        and (each.skipped or "").startswith(_IDENTIFIER)
    ]
    if not keys:
        return []
    head = rows.head(min(_HEAD_ROWS, _FEW_CELLS // len(keys)))
    cells = rows.engine.arrays(head.select({f"v{at}": p.value(rows) for at, p in enumerate(keys)}))
    reasons = (why_tags(cells[f"v{at}"].tolist()) for at in range(len(keys)))
    return [replace(each, skipped=why) for each, why in zip(keys, reasons, strict=True) if why]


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
    return f"{_IDENTIFIER}: {found}; {named('keep')} overrides"


def _avoids_repeats(profile: Profile, present: int, distinct: int) -> bool:
    """Whether integers repeat far less than measurements spread over their range would."""
    width = profile.high - profile.low + 1
    expected_repeats = present + width * math.expm1(-present / width)
    return expected_repeats >= 7 and present - distinct <= expected_repeats / 10
