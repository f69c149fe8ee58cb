"""Turns the target into numbered classes. A numeric target also keeps its number."""

from collections import Counter
from collections.abc import Sized
from dataclasses import replace
from typing import Any

import numpy as np

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import bisect_case, comma_list, double
from sqlfs.errors import DataError, named
from sqlfs.options import ColumnOptions, contradiction
from sqlfs.preparation.discretize import quantile_bins
from sqlfs.preparation.far_out import far_out_codes
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.likeness import neighbours_are_alike
from sqlfs.preparation.outcomes import constant_target, label_outcomes
from sqlfs.preparation.profile import FEW_VALUES, NUMERIC, Profile, profile_columns
from sqlfs.preparation.roles import Roles
from sqlfs.preparation.spellings import merge_spellings
from sqlfs.preparation.weights import weigh_rows
from sqlfs.results.base import CLASSIFICATION, REGRESSION

MAX_CLASSES = 10_000
_COUNTED = MAX_CLASSES + 2  # One for the missing, and one to show that there are too many.
_SURELY_CLASSES = 20
_MAX_RARE_CLASSES = 200  # With more values, some of them rare, a target is a price or a count.
# The classes of a numeric target, by which rows are stratified and numbers are binned.
_STRATA = 5


def label_rows(
    engine: Engine, table: Table, roles: Roles, options: ColumnOptions
) -> tuple[LabelledRows, Profile | None]:
    """The rows that have a target, and a numeric target's profile."""
    target = roles.target
    rows = weigh_rows(LabelledRows(engine, table.relation, table.row_number, table.arrays), roles)
    if options.outcome or options.target_bins or options.task == REGRESSION:
        if target in roles.nominal:
            cause = named("target_bins") if options.target_bins else named("task", REGRESSION)
            raise contradiction(options.outcome or cause, named("nominal", target.name))
        if options.outcome:
            _, profile, value = _as_number(rows, roles)
            _require_rows(target, range(profile.distinct), profile.missing)
            return label_outcomes(rows, roles, profile, value), replace(profile, missing=0)
        return _label_by_bin(rows, roles, options.target_bins)
    may_be_number = options.task != CLASSIFICATION and target not in roles.nominal
    if may_be_number and target.family in (Family.FLOAT, Family.DECIMAL, Family.TEMPORAL):
        # Counting all values of a measurement would take longer than any other step.
        first = rows.head(4 * _COUNTED).count_values(engine.as_exact(target), _COUNTED)[0]
        if len(first) > MAX_CLASSES:
            return _label_by_bin(rows, roles, None)
    counts, stored, unlabelled = rows.count_values(engine.as_exact(target), _COUNTED)
    if may_be_number:
        known = f"{rows.has_label} and {engine.as_exact(target)} is not null"
        sized = replace(rows, class_counts=(*counts.values(),), stored=sum(stored.values()))
        is_number, assumed = _guess_task(replace(sized, has_label=known), roles, counts)
        rows = replace(rows, warnings=assumed)
        if is_number:
            return _label_by_bin(rows, roles, None)
    return _label_by_value(replace(rows, unlabelled=unlabelled), roles, counts, stored), None


def _as_number(rows: LabelledRows, roles: Roles) -> tuple[LabelledRows, Profile, str]:
    """The rows as one class, so that the target is a column like any other; its profile and SQL."""
    target = roles.target
    counts, stored, _ = rows.count_values("0", 1)
    _require_rows(target, counts, 0)
    alike = replace(rows, class_names=("",), class_counts=(counts[0],), stored=stored[0])
    as_a_feature = replace(roles, features=(target,), numeric=frozenset([target]))
    [profile] = profile_columns(alike, as_a_feature)
    return alike, profile, replace(profile, may_hold_nan=True).as_double(rows)


def _label_by_bin(
    rows: LabelledRows, roles: Roles, bins: int | None
) -> tuple[LabelledRows, Profile | None]:
    """Without `bins`, the classes are only strata."""
    target = roles.target
    alike, profile, value = _as_number(rows, roles)
    if profile.has_infinities and not bins:
        raise DataError(
            f"The target {target.name!r} holds infinities, which have no mean. "
            f"Leave those rows out with {named('query')}, or cut it with {named('target_bins')}."
        )
    cuts = quantile_bins(alike, profile, bins or _STRATA, exact=bool(bins))
    label = bisect_case(value, [double(cut) for cut in cuts])
    counts, stored, unlabelled = rows.count_values(
        f"case when {value} is not null then {label} end", _COUNTED
    )
    names = tuple(_bin_name(profile, cuts, int(index)) for index in counts)
    if len(names) == 1 and profile.low == profile.high:
        raise constant_target(profile)
    _require_classes(target, names, unlabelled)
    labelled = replace(
        rows,
        label=label,
        has_label=f"{rows.has_label} and {value} is not null",
        number=None if bins else value,
        class_names=names,
        class_counts=(*counts.values(),),
        stored=sum(stored.values()),
        unlabelled=unlabelled,
    )
    doubts = filter(None, [profile.warning, *far_out_codes(labelled, value, target.name)])
    labelled = replace(labelled, warnings=(*rows.warnings, *doubts))
    return labelled, None if bins else replace(profile, missing=0)


def _label_by_value(
    rows: LabelledRows, roles: Roles, counts: dict[Any, int], stored: dict[Any, int]
) -> LabelledRows:
    engine, target = rows.engine, roles.target
    if len(counts) > MAX_CLASSES:
        raise DataError(
            f"The target {target.name!r} has more than {MAX_CLASSES:,} classes, the limit. "
            f"Merge classes with {named('query')}, or cut numbers with {named('target_bins')}."
        )
    classes, warnings = {each: each for each in counts}, list[str]()
    if target.family is Family.TEXT and target not in roles.nominal:
        classes, warnings = merge_spellings(counts, target.name)
    sizes = Counter(dict.fromkeys(sorted(classes.values()), 0))
    for each, its_class in classes.items():
        sizes[its_class] += counts[each]
    unlabelled = rows.unlabelled + sum(counts.values()) - sizes.total()
    is_boolean = target.family is Family.BOOLEAN
    names = tuple(str(bool(each)).lower() if is_boolean else str(each) for each in sizes)
    _require_classes(target, names, unlabelled)
    index, value = {each: at for at, each in enumerate(sizes)}, engine.as_exact(target)
    marks = comma_list(engine.constant(each) for each in counts if each not in classes)
    has_label = f"{value} not in ({marks})" if marks else f"{value} is not null"
    return replace(
        rows,
        label=engine.recode(value, {each: index[classes[each]] for each in sorted(classes)}),
        has_label=f"{rows.has_label} and {has_label}",
        class_names=names,
        class_counts=(*sizes.values(),),
        stored=sum(stored[each] for each in classes),
        unlabelled=unlabelled,
        warnings=(*rows.warnings, *warnings),
    )


def _require_rows(target: Column, classes: Sized, unlabelled: int) -> None:
    if not classes and not unlabelled:
        raise DataError(
            f"The table has no rows. Check the file, {named('table')} or {named('query')}."
        )
    if not classes:
        raise DataError(
            f"The target {target.name!r} is always missing. Choose another {named('target')}."
        )


def _require_classes(target: Column, names: tuple[str, ...], unlabelled: int) -> None:
    _require_rows(target, names, unlabelled)
    if len(names) == 1:
        raise DataError(
            f"The target {target.name!r} has only one class, {names[0]!r}, so there is nothing "
            f"to tell apart. Choose another {named('target')}, or rows with two classes or more."
        )


def _guess_task(
    rows: LabelledRows, roles: Roles, counts: dict[Any, int]
) -> tuple[bool, tuple[str, ...]]:
    """Whether the target is a number, and a warning if it could as well be the other."""
    target, many = roles.target, len(counts) > _SURELY_CLASSES
    mostly_unique = len(counts) > max(sum(counts.values()) / 2, 4)
    is_text = target.family is Family.TEXT
    is_temporal = target.family is Family.TEMPORAL
    if is_temporal or (not is_text and any(float(v) % 1 for v in counts)):
        if is_temporal or many or mostly_unique or len(counts) <= 2:
            return many or mostly_unique, ()
        # Half stars come in even steps, with perhaps two unused. Codes such as 250.1 do not.
        steps = np.diff(sorted(map(float, counts)))
        return _assume(bool(steps.max() < 3.5 * steps.min()), target, len(counts))
    if len(counts) <= FEW_VALUES:
        return False, ()
    [profile] = profile_columns(rows, replace(roles, features=(target,)))
    if profile.kind != NUMERIC and many and mostly_unique:
        raise DataError(
            f"The target {target.name!r} differs in nearly every row, so it is no class. "
            f"Choose another {named('target')} or, if it holds numbers, pass "
            f"{named('task', REGRESSION)}."
        )
    # Class codes are each used often; counts and amounts trail off into values seen once or twice.
    trails_off = many and sum(n <= 2 for n in counts.values()) > len(counts) / 10
    is_amount = len(counts) > (_MAX_RARE_CLASSES if trails_off else MAX_CLASSES)
    if profile.kind != NUMERIC or is_amount:
        return profile.kind == NUMERIC, ()
    has_gaps, value = profile.high - profile.low > 2 * len(counts), profile.value(rows)
    rows = replace(rows, label=value, has_label=f"{rows.has_label} and {value} is not null")
    is_number = (trails_off and has_gaps) or neighbours_are_alike(rows, roles)
    return _assume(is_number, target, len(counts))


def _assume(is_number: bool, target: Column, values: int) -> tuple[bool, tuple[str, ...]]:
    taken, other = ("a number", CLASSIFICATION) if is_number else ("classes", REGRESSION)
    return is_number, (
        f"The target {target.name!r} has {values:,} different values, and is taken for "
        f"{taken}. If that is wrong, pass {named('task', other)}.",
    )


def _bin_name(profile: Profile, cuts: tuple[float, ...], index: int) -> str:
    if not cuts:
        return f"{profile.low:g}"
    if index == len(cuts):
        return f"> {cuts[-1]!r}"
    return f"<= {cuts[0]!r}" if index == 0 else f"({cuts[index - 1]!r}, {cuts[index]!r}]"
