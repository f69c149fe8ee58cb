"""`sqlfs.runs`, `sqlfs.show` and `sqlfs.forget`: the runs stored in a database."""

from collections.abc import Iterable
from typing import Any

from sqlfs.api.session import open_store
from sqlfs.errors import OptionError
from sqlfs.options import require_count
from sqlfs.results import Result


def runs(database: Any) -> list[dict[str, Any]]:
    """A summary of each stored run, the oldest first."""
    with open_store(database) as store:
        return store.summaries()


def show(database: Any, run: int | None = None) -> Result:
    """A stored run, by default the newest, as the object that it returned."""
    with open_store(database) as store:
        return store.load(run)


def forget(
    database: Any, run: int | Iterable[int] | None = None, *, keep_last: int | None = None
) -> list[int]:
    """Deletes the given runs, or all but the newest `keep_last`. Returns their numbers."""
    if (run is None) == (keep_last is None):
        raise OptionError("Say which runs to delete, with either --run or --keep-last.")
    require_count("--keep-last", keep_last, 0)
    with open_store(database, write=True) as store:
        if run is None:
            newest_first = [each["run_id"] for each in reversed(store.summaries())]
            run = newest_first[keep_last:]
        doomed = sorted(set(run if isinstance(run, Iterable) else [run]))
        store.delete(doomed)
        return doomed
