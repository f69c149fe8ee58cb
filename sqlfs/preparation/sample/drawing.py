"""Stratified Poisson sampling that depends on the rows' contents, not their order or engine.

Equal rows are first merged into a *pattern*. Small classes and rows with a rare value are drawn
at higher rates, and weights undo that.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import balanced, comma_list, double, seeded_hash
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NUMERIC, Profile, countable
from sqlfs.preparation.sample.inputs import Input

# With fewer rows than this in the sample, not even a decisive value is beyond chance.
_MIN_ROWS_OF_A_VALUE = 30
_RATE_UNIT = 2**40


@dataclass(frozen=True)
class Drawn:
    table: str
    is_whole: bool
    """Whether every pattern is in it."""


def draw(
    dataset: Dataset, inputs: Sequence[Input], keys: Sequence[Column], size: int, seed: int
) -> Drawn:
    """About `size` patterns, each with the values of the inputs and the keys."""
    rows, roles, engine = dataset.rows, dataset.roles, dataset.rows.engine
    apart = [column for column in (roles.group, roles.time) if column]
    # A hash follows the collation, and would take 'a' for 'A'.
    features = [
        engine.as_text(column) if column.family is Family.TEXT else column.sql
        for column in (*(each.column for each in dataset.usable), *apart)
    ]
    # Spark's hash passes over a NULL, and would take (NULL, 1) for (1, NULL).
    nullable = [*(each.column for each in dataset.usable if each.missing), *apart]
    features += [f"{column.sql} is null" for column in nullable]
    identifying = {"features": engine.fingerprint(features), "target": rows.number or "0"}
    identity = engine.fingerprint(["features", "target", "label"])
    hashed = identifying | {
        "number_hash": _number_hash(dataset),
        "text_hash": _text_hash(dataset, apart),
        "rare": _has_rare_value(dataset, size),
        "frequency": rows.frequency,
        "mass": rows.mass,
    }
    patterns = engine.materialize(
        engine.sql("sample/patterns", id=identity, rows=rows.select(hashed))
    )
    strata = engine.rows(engine.sql("sample/strata", patterns=patterns))
    quota = _equal_quota([count for _, count, *_ in strata], size)
    by_pattern, by_row = [0] * 2 * len(rows.class_names), [0] * 2 * len(rows.class_names)
    for stratum, count, n, _ in strata:
        by_pattern[stratum] = int(_RATE_UNIT * quota / count)
        by_row[stratum] = int(_RATE_UNIT * quota / n)

    def rate(by_stratum: list[int]) -> str:
        return f"({engine.functions.lookup(by_stratum, '2 * label + rare')} / {double(_RATE_UNIT)})"

    drawn = engine.materialize(
        engine.sql(
            "sample/draw",
            patterns=patterns,
            by_pattern=rate(by_pattern),
            by_row=rate(by_row),
            uniform=seeded_hash(["number_hash", "text_hash", "label"], seed),
        )
    )
    engine.release(patterns)
    is_whole, list_of = all(count <= quota for _, count, *_ in strata), engine.functions.list_of
    values = {
        "id": engine.fingerprint([*identifying.values(), rows.label]),
        "numbers": list_of((each.value for each in inputs if each.is_ordered), "double"),
        "texts": list_of((each.value for each in inputs if not each.is_ordered), "string"),
        "keys": list_of(map(engine.as_text, keys), "string"),
        "target": rows.number or "0",
        "moment": engine.as_number(roles.time) if roles.time else "0",
    }
    if not is_whole:
        rows = replace(
            rows, has_label=f"{rows.has_label} and {values['id']} in (select id from {drawn})"
        )
    statement = engine.sql("sample/values", drawn=drawn, rows=rows.select(values))
    if any(stored > 1 for *_, stored in strata):
        statement = engine.sql("sample/distinct", drawn=statement)
    table = engine.materialize(statement)
    engine.release(drawn)
    return Drawn(table, is_whole)


def _equal_quota(sizes: Sequence[int], total: int) -> float:
    """The most that a stratum may give, if together they are to give `total`."""
    left = total
    for index, size in enumerate(sorted(sizes)):
        quota = left / (len(sizes) - index)
        if size > quota:
            return quota
        left -= size
    return max(sizes) * total / sum(sizes)


def _is_hashed_as_number(profile: Profile) -> bool:
    """Engines write numbers as text in different ways, but for integers."""
    if profile.is_integer:
        return abs(profile.low) < 2**53
    return profile.kind == NUMERIC or profile.column.family is not Family.TEXT


def _number_hash(dataset: Dataset) -> str:
    """The low bits of a random linear combination, which all engines round alike."""
    rows, draw_factor = dataset.rows, random.Random(0).uniform
    numbers = [each for each in dataset.usable if _is_hashed_as_number(each)]
    terms = ["0"]
    for profile in [*numbers, dataset.number] if dataset.number else numbers:
        value = profile.as_double(rows)
        size = max(abs(profile.low), abs(profile.high)) or 1
        if profile.has_infinities or not (profile.kind == NUMERIC or profile.is_integer):
            value = f"case when abs({value}) <= {double(size)} then {value} end"
        term = f"{value} / {size / draw_factor(1, 2):.17e}"
        may_be_null = profile.missing or value.startswith("case")
        terms.append(f"coalesce({term}, {draw_factor(1, 2):.17e})" if may_be_null else term)
    return f"cast(floor(abs({balanced(terms, '+')}) * {double(2**61 / len(terms))}) as bigint)"


def _text_hash(dataset: Dataset, apart: Sequence[Column]) -> str:
    engine = dataset.rows.engine
    texts = [
        ("coalesce({}, '')" if each.missing else "{}").format(engine.as_text(each.column))
        for each in dataset.usable
        if not _is_hashed_as_number(each)
    ]
    texts += [
        f"coalesce({engine.as_text(column)}, '')"
        if column.family in (Family.TEXT, Family.INTEGER)
        else f"coalesce(cast(try_cast(floor({engine.as_number(column)}) as bigint) as string), '')"
        for column in apart
    ]
    if not texts:
        return "cast(0 as bigint)"
    return engine.functions.text_hash(f"concat_ws(',', {comma_list(texts)})")


def _has_rare_value(dataset: Dataset, size: int) -> str:
    rows, tests = dataset.rows, []
    max_rows = _MIN_ROWS_OF_A_VALUE * rows.stored / size if rows.stored > size else 0
    for profile in dataset.usable:
        value = countable(rows, profile)
        if 0 < rows.stored - profile.missing < max_rows:
            tests.append(f"{value} is not null")
        elif profile.mode is not None and 0 < profile.unusual < max_rows:
            tests.append(f"{value} <> {rows.engine.constant(profile.mode)}")
    return f"case when {balanced(tests, 'or')} then 1 else 0 end" if tests else "0"
