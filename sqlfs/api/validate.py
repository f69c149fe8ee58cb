"""`sqlfs.validate`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.options import ValidateOptions
from sqlfs.progress import FINISHED
from sqlfs.reporting.leaks import examine_suspects
from sqlfs.results import Validation
from sqlfs.validation.comparison import compare


@command(ValidateOptions)
def validate(source: Any, options: ValidateOptions) -> Validation:
    """Compare held-out accuracy with all columns and with the selection.

    The selection is made anew inside each training half, unless `features` gives it.
    `source` is as for `select`.
    """
    options.refuse_with_merit(options.method, "count", "weight")
    with open_session(source, options) as session:
        found = compare(
            session.source.engine, session.source.table, session.resolved(options), session.progress
        )
        leaks = examine_suspects(found.dataset, found.ever_selected)
        classifier = None if options.classifier is None else repr(options.classifier)
        validation = Validation(
            method=options.method,
            seed=options.seed,
            stopped=FINISHED,
            warnings=session.warnings(found.dataset) + leaks + found.warnings,
            sampled_rows=found.sampled_rows,
            fold_scores=found.folds,
            **session.facts(found.dataset, classifier=classifier, **dict.fromkeys(options.idle)),
        )
        return session.save(validation)
