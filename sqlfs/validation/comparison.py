"""Nested cross-validation of a selection against all columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import OptionError, named
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.roles import given_features, require_usable
from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, Fold
from sqlfs.validation.classifiers import c45, scikit_learner
from sqlfs.validation.folds import cross_validate
from sqlfs.validation.nested import NestedSelection
from sqlfs.validation.plan import GIVEN, Plan
from sqlfs.validation.splits import split_rows


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    sampled_rows: int
    folds: tuple[Fold, ...]
    warnings: list[str]

    @property
    def ever_selected(self) -> set[str]:
        return {name for fold in self.folds if fold.variant != ALL for name in fold.columns}


def compare(engine: Engine, table: Table, plan: Plan, progress: Progress) -> Comparison:
    learner = c45 if plan.classifier is None else scikit_learner(plan.classifier)
    group = _splitter(table, plan.group, "group", plan)
    time = _splitter(table, plan.order_by, "order_by", plan)
    exclude = (*plan.columns.exclude, *(column.name for column in (group, time) if column))
    dataset = prepare(engine, table, replace(plan.columns, exclude=exclude))
    given = given_features(table, dataset.roles, plan.features or ())
    # Identifiers stay out: a row number over sorted rows would make all columns look perfect.
    profiles = [p for p in dataset.profiles if not p.skipped or p.is_constant or p.column in given]
    rows = split_rows(
        dataset, profiles, group=group, time=time, max_rows=plan.max_rows, seed=plan.search.seed
    )
    fixed = {"selected": [column.name for column in given]}
    choose = (lambda _: fixed) if plan.method == GIVEN else NestedSelection(dataset, plan)
    folds = cross_validate(rows, choose, learner, progress)
    used = len(rows.labels)
    return Comparison(dataset, used, folds, list(_warnings(dataset, used, plan)))


def _splitter(table: Table, name: str | None, option: str, plan: Plan) -> Column | None:
    if name is None:
        return None
    column = table.column(name, named(option))
    require_usable(column, named(option))
    for other, names in [("target", [plan.columns.target]), ("keep", plan.columns.keep)]:
        if column in (table.column(each, named(other)) for each in names):
            raise OptionError(
                f"{named(other)} and {named(option)} both name {column.name!r}. Drop one."
            )
    if option == "order_by" and column.family is Family.TEXT:
        raise OptionError(
            f"{named(option)}: {column.name!r} is text, whose order need not be that of time. "
            f"Cast it to a date or a number with {named('query')}."
        )
    return column


def _warnings(dataset: Dataset, used: int, plan: Plan) -> Iterator[str]:
    rows = dataset.rows
    if rows.count > plan.max_rows:
        yield (
            f"Selection, training and testing used a sample of {used:,} of the {rows.count:,} "
            f"rows. {named('max_rows')} sets its size."
        )
    elif used < rows.count:
        yield f"{rows.count - used:,} row(s) without a time were left out."
    if lone := [n for n, size in zip(rows.class_names, rows.class_counts, strict=True) if size < 2]:
        yield (
            f"{len(lone)} class(es), such as {lone[0]!r}, have one row. It is never trained on and "
            "tested in the same fold, so it always counts as wrong."
        )
    if plan.method == GIVEN:
        yield "If the given columns were chosen on these rows, the comparison flatters them."
