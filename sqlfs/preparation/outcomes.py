"""Counts over an exposure and times to an event: reads the second column, and checks both."""

import math
import re
from collections import defaultdict
from dataclasses import replace

from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import comma_list
from sqlfs.errors import DataError, named, plural
from sqlfs.preparation.far_out import far_out_codes
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import FEW_VALUES, Profile
from sqlfs.preparation.roles import Roles
from sqlfs.sources.marks import MARKS_AMONG_TEXT

_EVENTS, _CENSORED = ["dead", "died", "deceased", "event"], ["alive", "living", "censored"]
_EVENT_WORDS = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", *_EVENTS], 1),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", *_CENSORED], 0),
}
_NAMED_AS_OPPOSITE = re.compile(
    "(?<![a-z])cens(?!us)|(?<!un)censor|cnsr|alive|survived|survivor", re.IGNORECASE
)
_MAX_SPELLINGS, _MAX_LISTED = 100, 5
_FIRST_ROWS, _EXCEPTIONS, _ODDS_AGAINST_CHANCE = 10_000, 0.02, 1000


def label_outcomes(rows: LabelledRows, roles: Roles, target: Profile, value: str) -> LabelledRows:
    """`value` is the target. Rows with an event or a count are a stratum, since they are rare."""
    _require_amounts(target, "time" if roles.event else "count")
    everyone = rows
    rows = replace(rows, number=value, has_label=f"{rows.has_label} and {value} is not null")
    if roles.event:
        rows = with_event(rows, roles.event)
        # Many rows are censored on the day that a study ends, however far out that is.
        telling = replace(rows, has_label=f"{rows.has_label} and {rows.event} > 0")
    else:
        telling = rows = replace(rows, exposure=_exposure(rows, roles.exposure))
    happened = f"case when {rows.event or value} > 0 then 1 else 0 end"
    counts, stored, unlabelled = everyone.count_values(
        f"case when {rows.has_label} then {happened} end", 3
    )
    if 1 not in counts:
        cause = f"The target {target.name!r} is never above 0"
        if roles.event:
            cause = f"{named('event')}: {roles.event.name!r} marks no event in a row with a time"
        raise DataError(f"{cause}, so there is nothing to explain. Choose rows with some events.")
    varies = ["min({0}) < max({0})"]
    if target.low == target.high and not rows.aggregate([str(rows.companion)], varies)[0][0]:
        raise constant_target(target)
    size = sum(stored.values())
    codes = far_out_codes(replace(telling, stored=size), value, target.name)
    return replace(
        rows,
        label=happened if 0 in counts else "0",
        class_names=tuple(map(str, counts)),
        class_counts=(*counts.values(),),
        stored=size,
        unlabelled=unlabelled,
        warnings=(*rows.warnings, *filter(None, [target.warning]), *codes),
    )


def constant_target(target: Profile) -> DataError:
    return DataError(
        f"The target {target.name!r} is {target.low:g} in every row, so there is nothing to "
        f"explain. Choose another {named('target')}, or rows in which it differs."
    )


def _require_amounts(target: Profile, noun: str) -> None:
    _refuse_dates(target.column, "target")
    if target.low < 0 or target.has_infinities:
        least = f"goes down to {target.low:g}" if target.low < 0 else "holds infinities"
        raise DataError(
            f"The target {target.name!r} {least}, but a {noun} must be finite and not negative. "
            f"Mend those rows or leave them out, with {named('query')}."
        )


def _refuse_dates(column: Column, option: str) -> None:
    if column.family is Family.TEMPORAL and column.sql_type.startswith(("DATE", "TIMESTAMP")):
        raise DataError(
            f"{named(option)}: {column.name!r} holds dates, not amounts or lengths of time. "
            f"Subtract each row's start with {named('query')}."
        )


def _exposure(rows: LabelledRows, column: Column | None) -> str:
    if column is None:
        return "cast(1 as double)"
    _refuse_dates(column, "exposure")
    value = f"cast({rows.engine.as_number(column)} as double)"
    asked = ["count(*) - count({0})", "count(case when {0} <= 0 then 1 end)", "max({0})"]
    [(missing, empty, high)] = rows.aggregate([value], asked)
    if missing:
        fault = f"is missing or no number in {plural(missing, 'row')}"
    elif empty:
        fault = f"is 0 or below in {plural(empty, 'row')}"
    elif high == math.inf:
        fault = "holds infinities"
    else:
        return value
    raise DataError(
        f"{named('exposure')}: {column.name!r} {fault}, but a rate needs a finite exposure above "
        f"0. Mend those rows or leave them out, with {named('query')}."
    )


def with_event(rows: LabelledRows, column: Column) -> LabelledRows:
    """Leaves out the rows whose event is missing."""
    engine, value = rows.engine, rows.engine.as_exact(column)
    counts, _, _ = rows.count_values(value, _MAX_SPELLINGS)
    found = {each: str(each).strip().casefold() for each in counts}
    words = {each: word for each, word in found.items() if word not in MARKS_AMONG_TEXT}
    if not {*words.values()} <= _EVENT_WORDS.keys():
        raise _unclear_event(column, [*words])
    if _NAMED_AS_OPPOSITE.search(column.name) and {*words.values()} - {*_EVENTS, *_CENSORED}:
        raise DataError(
            f"{named('event')}: by its name, {column.name!r} may mark the censored rows and not "
            f"the events. Name a column that is true for an event: in {named('query')}, add "
            f"`not {column.sql}::boolean as event`. If it does mark the events, rename it."
        )
    events = [each for each, word in words.items() if _EVENT_WORDS[word]]
    is_known, happened = (
        f"{value} in ({comma_list(map(engine.constant, some))})" if some else "false"
        for some in (words, events)
    )
    return replace(
        rows,
        event=f"cast(case when {happened} then 1 else 0 end as double)",
        has_label=f"{rows.has_label} and {is_known}",
    )


def without_event_copies(
    rows: LabelledRows, roles: Roles, profiles: list[Profile]
) -> list[Profile]:
    """Skips a column of which the event is one value, or all but one. Warns of a near copy."""
    if not (rows.event and len(rows.class_counts) == 2):
        return profiles
    few = (at for at, p in enumerate(profiles) if not p.skipped and 1 < p.distinct <= FEW_VALUES)
    texts = {at: rows.engine.as_text(profiles[at].column) for at in few}
    marked, least = [*profiles], math.log(_ODDS_AGAINST_CHANCE * max(len(texts), 1))
    # The first rows clear ordinary columns, and spare a scan.
    for some in [rows.head(_FIRST_ROWS), rows] if rows.stored > _FIRST_ROWS else [rows]:
        cells = {at: defaultdict[str, list[int]](lambda: [0, 0]) for at in texts}
        for at, value, label, n in some.fetch_stacked("preparation/cells", texts):
            if value is not None:
                cells[at][value][label] = n
        for at, counts in cells.items():
            sides = [[each[label] for each in counts.values() if each[label]] for label in (0, 1)]
            (rarer, commoner), odd = sorted(map(sum, sides)), sum(map(min, counts.values()))
            if odd > _EXCEPTIONS * rarer * (1 if some is rows else 5):
                del texts[at]
            elif some is rows and rarer and rarer * math.log(1 + commoner / rarer) > least:
                is_copy = not odd and 1 in map(len, sides) and profiles[at].column not in roles.keep
                marked[at] = _as_copy(profiles[at]) if is_copy else _as_leak(profiles[at])
    return marked


def _as_copy(profile: Profile) -> Profile:
    return replace(profile, skipped=f"repeats the event; {named('keep')} overrides")


def _as_leak(profile: Profile) -> Profile:
    warning = (
        f"{profile.name!r} gives the event away on its own. If that is only known after the fact, "
        f"it is a leak: leave it out with {named('exclude')}."
    )
    return replace(profile, warning=warning)


def _unclear_event(column: Column, values: list[object]) -> DataError:
    listed = ", ".join(map(repr, values[:_MAX_LISTED])) + (
        " and more" * (len(values) > _MAX_LISTED)
    )
    fault = f"holds {listed}, which does not say in which rows the event happened"
    if len(values) > 2:
        fault = f"has more than two values ({listed}), but a row is either an event or censored"
    example = f"{column.name} = {values[-1]!r}"
    return DataError(
        f"{named('event')}: {column.name!r} {fault}. Write 1 or true for an event and 0 or false "
        f'for the others: in {named("query")}, that is a test such as "{example}".'
    )
