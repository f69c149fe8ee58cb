"""`sqlfs.diff`."""

from typing import Any

from sqlfs.api.page import write_page
from sqlfs.api.session import open_store
from sqlfs.declaration import command
from sqlfs.options import DiffOptions
from sqlfs.results import Diff
from sqlfs.store.changes import find_changes


@command(DiffOptions)
def diff(database: Any, options: DiffOptions) -> Diff:
    """Which columns entered and left the selection between two stored runs, and why."""
    with open_store(database) as store:
        found = find_changes(store, options.old, options.new)
    write_page(found, options.output)
    return found
