"""`sqlfs.select`."""

from dataclasses import replace
from typing import Any

from sqlfs.api.session import Session, open_session
from sqlfs.declaration import command
from sqlfs.findings.fields import selection_fields
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, Stop
from sqlfs.results import Selection
from sqlfs.search.rate.methods import Found
from sqlfs.search.selection import Selector
from sqlfs.search.worth import measure_answer


@command(SelectOptions)
def select(source: Any, options: SelectOptions) -> Selection:
    """Find the fewest columns that describe the target as well as all of them do.

    `source` is a DuckDB file, a data file, a pandas, Polars or Arrow table, a DuckDB connection
    or relation, or a Spark DataFrame.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a + b > 1 y from range(300) t(i)")
    >>> sqlfs.select(rows, target="y").selected
    ['a', 'b']
    """
    with open_session(source, options, options.time_limit) as session:
        dataset = session.prepare()
        if options.judged_by:
            return _select_by_judge(session, dataset, options)
        selector = Selector(dataset, options, session.progress, session.preferred)
        found, study = selector.run(explain=True)
        answer = measure_answer(study, selector.plan.units.of(found.selected)) if study else None
        fields = selection_fields(selector, found, answer)
        return session.finish(Selection, dataset, fields, tolerance=found.tolerance)


def _select_by_judge(session: Session, dataset: Dataset, options: SelectOptions) -> Selection:
    # A plain `select` need not load the judges.
    from sqlfs.validation.promise import cut_by_judge, require_judge
    from sqlfs.validation.promise_words import promise_fields

    require_judge(dataset, options)
    progress, promise, stop = session.progress, None, Stop()
    selector = Selector(dataset, options, progress, session.preferred)
    (found, study), units = selector.search(explain=True), selector.plan.units
    if study and found.stopped == FINISHED:
        with stop:
            promise = cut_by_judge(dataset, study, options, progress)
        found = replace(found, stopped=stop.reason)
    progress.lift_time_limit()
    if promise and (chosen := Subset(units.features(promise.units))) != found.selected:
        found = Found(chosen, chosen, found.tolerance)
    answer = measure_answer(study, units.of(found.selected)) if study else None
    if answer and promise:
        answer = replace(answer, found_by_judge=promise.forward)
    fields = selection_fields(selector, found, answer)
    if promise:
        said = promise_fields(dataset, promise, options)
        fields |= said | {"warnings": fields["warnings"] + said["warnings"]}
    elif study:
        fields["promise_kept"] = False
        fields["warnings"].append("The judge had not finished, so nothing is promised.")
    classifier = None if options.classifier is None else repr(options.classifier)
    in_effect = {"judge": promise.judge if promise else options.judge, "classifier": classifier}
    return session.finish(Selection, dataset, fields, tolerance=found.tolerance, **in_effect)
