"""Nested cross-validation of a selection against all columns."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import OptionError, named
from sqlfs.options import GIVEN, ColumnOptions, ValidateOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.roles import given_features, require_usable
from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, Fold
from sqlfs.validation.classifiers import c45, scikit_learner
from sqlfs.validation.folds import cross_validate
from sqlfs.validation.nested import NestedSelection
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


def compare(
    engine: Engine, table: Table, options: ValidateOptions, progress: Progress
) -> Comparison:
    learner = c45 if options.classifier is None else scikit_learner(options.classifier)
    group = _splitter(table, options.group, "group", options)
    time = _splitter(table, options.order_by, "order_by", options)
    exclude = (*options.exclude, *(column.name for column in (group, time) if column))
    dataset = prepare(engine, table, ColumnOptions.of(options, exclude=exclude))
    given = given_features(table, dataset.roles, options.features or ())
    # Identifiers stay out: a row number over sorted rows would make all columns look perfect.
    profiles = [p for p in dataset.profiles if not p.skipped or p.is_constant or p.column in given]
    rows = split_rows(
        dataset, profiles, group=group, time=time, max_rows=options.max_rows, seed=options.seed
    )
    fixed = {"selected": [column.name for column in given]}
    choose = (lambda _: fixed) if options.method == GIVEN else NestedSelection(dataset, options)
    folds = cross_validate(rows, choose, learner, progress)
    used = len(rows.labels)
    return Comparison(dataset, used, folds, list(_warnings(dataset, used, options)))


def _splitter(
    table: Table, name: str | None, option: str, options: ValidateOptions
) -> Column | None:
    if name is None:
        return None
    column = table.column(name, named(option))
    require_usable(column, named(option))
    for other, names in [("target", [options.target]), ("keep", options.keep)]:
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


def _warnings(dataset: Dataset, used: int, options: ValidateOptions) -> Iterator[str]:
    rows = dataset.rows
    if rows.count > options.max_rows:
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
    if options.method == GIVEN:
        yield "If the given columns were chosen on these rows, the comparison flatters them."
