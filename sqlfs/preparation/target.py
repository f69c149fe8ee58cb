"""Turns the target column into numbered classes."""

from collections import Counter
from dataclasses import replace
from typing import Any

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import bisect_case, comma_list, double
from sqlfs.errors import DataError, OptionError
from sqlfs.preparation.discretize import quantile_bins
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile, profile_columns
from sqlfs.preparation.roles import Roles
from sqlfs.preparation.spellings import merge_spellings

MOST_CLASSES = 10_000
_SURELY_CLASSES = 20


def label_rows(engine: Engine, relation: str, roles: Roles, bins: int | None) -> LabelledRows:
    if bins is None:
        return _label_by_value(engine, relation, roles)
    return _label_by_bin(engine, relation, roles, bins)


def _label_by_bin(engine: Engine, relation: str, roles: Roles, bins: int) -> LabelledRows:
    target, value = roles.target, engine.as_number(roles.target)
    if target in roles.nominal:
        raise OptionError(f"--target-bins contradicts --nominal {target.name}. Drop one.")
    rows = _label_alike(engine, relation, target)
    as_a_feature = replace(roles, features=(target,), numeric=frozenset([target]))
    [profile] = profile_columns(rows, as_a_feature)
    cuts = quantile_bins(rows, profile, bins)
    binned = bisect_case(f"cast({value} as double)", [double(cut) for cut in cuts])
    counts, unlabelled = _count(
        engine, relation, f"case when {value} is not null then {binned} end"
    )
    names = tuple(_bin_name(profile, cuts, int(place)) for place in counts)
    _require_classes(target, names, unlabelled)
    has_label = f"{value} is not null"
    return LabelledRows(engine, relation, binned, has_label, names, (*counts.values(),), unlabelled)


def _label_alike(engine: Engine, relation: str, target: Column) -> LabelledRows:
    """All rows as one class, so that the target can be profiled and cut like any column."""
    counts, _ = _count(engine, relation, "0")
    if not counts:
        _require_classes(target, (), 0)
    return LabelledRows(engine, relation, "0", "true", ("",), (*counts.values(),), 0)


def _label_by_value(engine: Engine, relation: str, roles: Roles) -> LabelledRows:
    target, value = roles.target, engine.as_exact(roles.target)
    counts, unlabelled = _count(engine, relation, value)
    if target not in roles.nominal:
        _require_discrete(target, counts)
    if len(counts) > MOST_CLASSES:
        raise DataError(
            f"The target {target.name!r} has more than {MOST_CLASSES:,} classes, the limit. "
            "Merge classes with --query, or cut numbers with --target-bins."
        )
    classes, warnings = {each: each for each in counts}, list[str]()
    if target.family is Family.TEXT and target not in roles.nominal:
        classes, warnings = merge_spellings(counts, target.name)
    sizes = Counter(dict.fromkeys(sorted(classes.values()), 0))
    for each, its_class in classes.items():
        sizes[its_class] += counts[each]
    unlabelled += sum(counts.values()) - sizes.total()
    is_boolean = target.family is Family.BOOLEAN
    names = tuple(str(bool(each)).lower() if is_boolean else str(each) for each in sizes)
    _require_classes(target, names, unlabelled)
    index, values = {each: at for at, each in enumerate(sizes)}, sorted(classes)
    bounds = [engine.constant(each) for each in values[:-1]]
    label = bisect_case(value, bounds, [index[classes[each]] for each in values])
    marks = comma_list(engine.constant(each) for each in counts if each not in classes)
    has_label = f"{value} not in ({marks})" if marks else f"{value} is not null"
    return LabelledRows(
        engine, relation, label, has_label, names, (*sizes.values(),), unlabelled, (*warnings,)
    )


def _count(engine: Engine, relation: str, value: str) -> tuple[dict[Any, int], int]:
    """The rows of each value, in sorted order, and the rows without one."""
    statement = engine.sql(
        "preparation/class_counts", table=relation, value=value, most=MOST_CLASSES + 2
    )
    counts: dict[Any, int] = dict(engine.rows(statement))
    unlabelled = counts.pop(None, 0)
    return dict(sorted(counts.items())), unlabelled


def _require_classes(target: Column, names: tuple[str, ...], unlabelled: int) -> None:
    if not names and not unlabelled:
        raise DataError("The table has no rows. Check the file, --table or --query.")
    if not names:
        raise DataError(
            f"No rows have a class: the target {target.name!r} is always missing. "
            "Choose another --target."
        )
    if len(names) == 1:
        raise DataError(
            f"The target {target.name!r} has only one class, {names[0]!r}, so there is nothing "
            "to tell apart. Choose another --target, or rows with two classes or more."
        )


def _require_discrete(target: Column, counts: dict[str | float, int]) -> None:
    many = len(counts) > _SURELY_CLASSES
    mostly_unique = len(counts) > max(sum(counts.values()) / 2, 4)
    if target.family is Family.TEXT:
        if many and mostly_unique:
            raise DataError(
                f"The target {target.name!r} differs in nearly every row, so it is no class. "
                "Choose another --target or, if it holds numbers, cut it with --target-bins N."
            )
        return
    whole = target.family is not Family.TEMPORAL and all(float(v).is_integer() for v in counts)
    # Class codes are each used often; counts and amounts trail off into values seen once or twice.
    trails_off = sum(n <= 2 for n in counts.values()) > len(counts) / 10
    if (many and trails_off) if whole else (many or mostly_unique):
        amount = f"{len(counts):,}" if len(counts) <= MOST_CLASSES else f"over {MOST_CLASSES:,}"
        raise DataError(
            f"The target {target.name!r} looks continuous: it has {amount} different values. "
            "Cut it into classes with --target-bins N or, if each value is a class, "
            "name it in --nominal."
        )


def _bin_name(profile: Profile, cuts: tuple[float, ...], place: int) -> str:
    if not cuts:
        return f"{profile.low:g}"
    if place == len(cuts):
        return f"> {cuts[-1]!r}"
    return f"<= {cuts[0]!r}" if place == 0 else f"({cuts[place - 1]!r}, {cuts[place]!r}]"
