"""`sqlfs.runs`, `sqlfs.show` and `sqlfs.forget`: the runs stored in a database."""

from collections.abc import Iterable
from typing import Any

from sqlfs.api.session import open_store
from sqlfs.declaration import several, whole
from sqlfs.errors import OptionError, named
from sqlfs.results import Result


def runs(database: Any) -> list[dict[str, Any]]:
    """A summary of each stored run, the oldest first."""
    with open_store(database) as store:
        return store.summaries()


def show(database: Any, run: int | None = None) -> Result:
    """A stored run, by default the newest, as the object that it returned."""
    with open_store(database) as store:
        return store.load(None if run is None else whole(0)(named("run"), run))


def forget(
    database: Any, run: int | Iterable[int] | None = None, *, keep_last: int | None = None
) -> list[int]:
    """Deletes the given runs, or all but the newest `keep_last`. Returns their numbers."""
    if (run is None) == (keep_last is None):
        raise OptionError(f"Say which runs to delete, with {named('run')} or {named('keep_last')}.")
    if keep_last is not None:
        whole(0)(named("keep_last"), keep_last)
    with open_store(database, write=True) as store:
        if run is None:
            newest_first = [each["run_id"] for each in reversed(store.summaries())]
            run = newest_first[keep_last:]
        doomed = sorted(several(whole(0))(named("run"), run))
        store.delete(doomed)
        return doomed
