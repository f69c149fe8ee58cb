"""`sqlfs.check`."""

from dataclasses import replace
from typing import Any

from sqlfs.api.page import write_page
from sqlfs.api.session import open_store
from sqlfs.checking.verdict import check_rows
from sqlfs.declaration import command
from sqlfs.engines.duckdb.init_file import initialised
from sqlfs.errors import SqlfsError, named
from sqlfs.options import CheckOptions
from sqlfs.results import Check
from sqlfs.store.outputs import output_path


@command(CheckOptions)
def check(database: Any, options: CheckOptions) -> Check:
    """Hold a table's rows against those of a stored run and, if they have the target, its model.

    A column fails if it has drifted by more than `max_drift`, and beyond chance.
    """
    page = None if options.output is None else output_path(options.output)
    with open_store(database, write=options.save) as store:
        result = store.load_selection(options.run, "run")
        with initialised(store.engine, options.init):
            pass  # What it attaches stays, and its USE does not.
        with store.engine.scratch():
            found = check_rows(store.engine, result, options)
        try:
            found = replace(found, check_id=store.save_check(found)) if options.save else found
        except SqlfsError as error:
            why = f"The check was not stored, as with {named('save', False)}. {error}"
            found = replace(found, save_error=why, warnings=[*found.warnings, why])
    write_page(found, page)
    return found
