"""`sqlfs.validate`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.options import ValidateOptions
from sqlfs.results import Validation
from sqlfs.validation.comparison import compare


@command(ValidateOptions)
def validate(source: Any, options: ValidateOptions) -> Validation:
    """Compare how well all columns and the selection predict held-out rows.

    The selection is made anew inside each training half, unless `features` gives it.
    `source` is as for `select`.
    """
    options.refuse_with_merit(options.method, "count", "weight")
    with open_session(source, options) as session:
        dataset = session.prepare()
        found = compare(session.source.table, dataset, options, session.progress)
        classifier = None if options.classifier is None else repr(options.classifier)
        in_effect = dict.fromkeys(options.idle) | {"judge": found.judge, "classifier": classifier}
        fields = {name: getattr(found, name) for name in ("stopped", "warnings", "sampled_rows")}
        fields["fold_scores"] = found.folds
        return session.finish(Validation, dataset, fields, **in_effect)
