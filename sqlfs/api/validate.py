"""`sqlfs.validate`."""

from collections.abc import Iterable
from typing import Any, Unpack

from sqlfs.api.select import require_room_for_kept
from sqlfs.api.session import open_session
from sqlfs.api.settings import Names, Settings, column_options, names
from sqlfs.options import (
    METHODS,
    CountOptions,
    MeritOptions,
    SearchOptions,
    require_choice,
    require_count,
)
from sqlfs.progress import FINISHED
from sqlfs.reporting.leaks import examine_suspects
from sqlfs.results import Validation
from sqlfs.validation.comparison import compare
from sqlfs.validation.plan import Plan

MAX_ROWS = 20_000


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
    max_rows: int = MAX_ROWS,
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
    given = None if features is None else names(features)
    plan = Plan(
        method,
        given,
        tuple(tops),
        group,
        order_by,
        classifier,
        max_rows,
        columns,
        counting,
        search,
        merit,
    )
    own = {"features": given, "top": tops, "group": group, "order_by": order_by}
    own |= {"classifier": None if classifier is None else repr(classifier)}
    used = [merit] if method == "merit" else [] if method == "given" else [counting, search]
    with open_session(source, columns.target, settings) as session:
        found = compare(session.source.engine, session.source.table, plan, session.progress)
        leaks = examine_suspects(found.dataset, found.ever_selected)
        validation = Validation(
            method=method,
            seed=int(seed),
            stopped=FINISHED,
            warnings=session.warnings(found.dataset) + leaks + found.warnings,
            sampled_rows=found.sampled_rows,
            fold_scores=found.folds,
            **session.facts(found.dataset, columns, *used, own, {"max_rows": max_rows}),
        )
        return session.save(validation)
