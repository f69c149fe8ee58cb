"""`sqlfs.apply`."""

from typing import Any

from sqlfs.api.session import open_store
from sqlfs.declaration import command
from sqlfs.options import ApplyOptions
from sqlfs.store.apply import Applied as Applied
from sqlfs.store.apply import apply_run


@command(ApplyOptions)
def apply(database: Any, options: ApplyOptions) -> Applied:
    """Make a view, a table or a Parquet file of a run's selected columns and its target.

    It has all the rows that the run's source has now, or those of `on`. With `predict`, it also
    has the model's prediction, in plain SQL that works without sqlfs.
    """
    with open_store(database, write=options.output is None) as store:
        return apply_run(store, options)
