"""`sqlfs.runs`, `sqlfs.show` and `sqlfs.forget`: the runs stored in a database."""

from typing import Any

from sqlfs.api.session import open_store
from sqlfs.declaration import as_tuple, command
from sqlfs.options import ForgetOptions, ShowOptions
from sqlfs.results import Result


def runs(database: Any) -> list[dict[str, Any]]:
    """List the stored runs, the oldest first."""
    with open_store(database) as store:
        return store.summaries()


@command(ShowOptions)
def show(database: Any, options: ShowOptions) -> Result:
    """A stored run, as the object that it returned."""
    with open_store(database) as store:
        return store.load(options.run)


@command(ForgetOptions)
def forget(database: Any, options: ForgetOptions) -> list[int]:
    """Delete stored runs, and return their numbers."""
    with open_store(database, write=True) as store:
        if options.run is None:
            doomed = [each["run_id"] for each in reversed(store.summaries())][options.keep_last :]
        else:
            doomed = list(as_tuple(options.run))
        store.delete(doomed)
        return sorted(doomed)
