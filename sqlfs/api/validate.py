"""`sqlfs.validate`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from sqlfs.api.select import require_room_for_kept
from sqlfs.api.session import open_session
from sqlfs.api.settings import Names, Settings, column_options, names
from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import OptionError
from sqlfs.options import (
    METHODS,
    ColumnOptions,
    CountOptions,
    MeritOptions,
    SearchOptions,
    require_choice,
    require_count,
)
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.profile import Profile
from sqlfs.preparation.roles import given_features, require_usable
from sqlfs.progress import FINISHED
from sqlfs.reporting.leaks import examine_suspects
from sqlfs.results import Validation
from sqlfs.results.validation import ALL, Fold
from sqlfs.validation.classifiers import c45, scikit_learner
from sqlfs.validation.folds import cross_validate
from sqlfs.validation.nested import NestedSelection
from sqlfs.validation.splits import SplitRows, split_rows

MOST_ROWS = 20_000


def validate(
    source: Any,
    target: str,
    *,
    method: str | None = None,
    features: Names = None,
    top: int | Iterable[int] | None = None,
    raw: bool = False,
    sample: int | str | None = None,
    group: str | None = None,
    order_by: str | None = None,
    classifier: Any = None,
    max_rows: int = MOST_ROWS,
    keep: Names = None,
    exclude: Names = None,
    screen: bool = True,
    tolerance: float | None = None,
    max_features: int | None = None,
    discretize: str = "auto",
    bins: int | None = None,
    class_weight: str | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Validation:
    """Held-out accuracy with all columns against that with a selection.

    The selection is made anew inside each training half, by `method` (`ga`, `lanzi`, `exact` or
    `merit`), unless `features` gives it. The judge is C4.5, or a scikit-learn `classifier`.
    `source` is as for `select`. The other keywords mirror the options of `sqlfs validate`.
    """
    tops = [] if top is None else list(dict.fromkeys(top if isinstance(top, Iterable) else [top]))
    method = method or ("given" if features is not None else "merit" if tops else "ga")
    require_choice("--method", method, (*METHODS, "merit", *["given"] * (features is not None)))
    require_count("--max-rows", max_rows, 10)
    columns = column_options(target, keep, exclude, settings)
    counting = CountOptions(discretize, bins, class_weight)
    search = SearchOptions(
        method if method in METHODS else "ga", screen, tolerance, max_features, time_limit, seed
    )
    merit = MeritOptions(None, raw, sample, seed)
    for each in tops:
        require_count("--top", each, 1)
        require_room_for_kept(columns, "--top", each)
    require_room_for_kept(columns, "--max-features", max_features)
    _refuse_idle_options(method, features, tops, columns, counting, search, merit)
    if group is not None and order_by is not None:
        raise OptionError("--group and --order-by are two ways to split the rows. Drop one.")
    learner = c45 if classifier is None else scikit_learner(classifier)

    with open_session(source, columns.target, settings) as session:
        engine, table = session.source.engine, session.source.table
        grouping = _splitter(table, group, "--group", columns)
        timing = _splitter(table, order_by, "--order-by", columns)
        splitters = tuple(column.name for column in (grouping, timing) if column)
        dataset = prepare(engine, table, replace(columns, exclude=columns.exclude + splitters))
        given = given_features(table, dataset.roles, names(features))
        profiles = _all_columns(dataset, given)
        rows = split_rows(
            dataset, profiles, group=grouping, time=timing, most_rows=max_rows, seed=seed
        )

        nested = NestedSelection(
            dataset, counting, search, merit if method == "merit" else None, tops
        )
        fixed = {"selected": [column.name for column in given]}
        choose = (lambda _: fixed) if method == "given" else nested
        folds = cross_validate(rows, choose, learner, session.progress)
        own = {
            "features": names(features),
            "top": tops,
            "group": group,
            "order_by": order_by,
            "classifier": None if classifier is None else repr(classifier),
            "max_rows": max_rows,
        }
        used = [merit] if method == "merit" else [] if method == "given" else [counting, search]
        validation = Validation(
            method=method,
            seed=int(seed),
            stopped=FINISHED,
            warnings=session.warnings(dataset) + _warnings(dataset, rows, folds, max_rows, method),
            sampled_rows=len(rows.labels),
            fold_scores=folds,
            **session.facts(dataset, columns, *used, own),
        )
        return session.save(validation)


def _refuse_idle_options(
    method: str,
    features: Names,
    tops: Sequence[int],
    columns: ColumnOptions,
    counting: CountOptions,
    search: SearchOptions,
    merit: MeritOptions,
) -> None:
    is_searched = counting != CountOptions() or search != SearchOptions(
        search.method, seed=search.seed
    )
    for is_set, options, methods in [
        (features is not None, "--feature", ["given"]),
        (bool(columns.keep), "--keep", [*METHODS, "merit"]),
        (
            bool(tops) or merit != MeritOptions(seed=merit.seed),
            "--top, --raw or --sample",
            ["merit"],
        ),
        (is_searched, "An option of `select`, such as --no-screen or --discretize,", METHODS),
    ]:
        if is_set and method not in methods:
            other = "--feature" if method == "given" else f"--method {method}"
            raise OptionError(f"{options} contradicts {other}. Drop one.")


def _splitter(table: Table, name: str | None, option: str, columns: ColumnOptions) -> Column | None:
    if name is None:
        return None
    column = table.column(name, option)
    require_usable(column, option)
    for other, named in [("--target", [columns.target]), ("--keep", columns.keep)]:
        if column in (table.column(each, other) for each in named):
            raise OptionError(f"{other} and {option} both name {column.name!r}. Drop one.")
    if option == "--order-by" and column.family is Family.TEXT:
        raise OptionError(
            f"--order-by: {column.name!r} is text, whose order need not be that of time. "
            "Cast it to a date or a number with --query."
        )
    return column


def _all_columns(dataset: Dataset, given: Sequence[Column]) -> list[Profile]:
    """Identifiers stay out: a row number over sorted rows would make all columns look perfect."""
    return [
        profile
        for profile in dataset.profiles
        if not profile.skipped or profile.is_constant or profile.column in given
    ]


def _warnings(
    dataset: Dataset, rows: SplitRows, folds: Sequence[Fold], max_rows: int, method: str
) -> list[str]:
    warnings = examine_suspects(
        dataset, {name for fold in folds if fold.variant != ALL for name in fold.columns}
    )
    all_rows, used = dataset.rows.count, len(rows.labels)
    if all_rows > max_rows:
        warnings.append(
            f"Selection, training and testing used a sample of {used:,} of the {all_rows:,} rows. "
            "--max-rows sets its size."
        )
    elif used < all_rows:
        warnings.append(f"{all_rows - used:,} row(s) without a time were left out.")
    lone = [
        n
        for n, count in zip(dataset.rows.class_names, dataset.rows.class_counts, strict=True)
        if count == 1
    ]
    if lone:
        warnings.append(
            f"{len(lone)} class(es), such as {lone[0]!r}, have one row. It is never trained on and "
            "tested in the same fold, so it always counts as wrong."
        )
    if method == "given":
        warnings.append(
            "If the given columns were chosen on these rows, the comparison flatters them."
        )
    return warnings
