"""`sqlfs.report`."""

from pathlib import Path
from typing import Any

from sqlfs.api.runs import show
from sqlfs.declaration import command
from sqlfs.errors import OptionError
from sqlfs.options import ReportOptions
from sqlfs.reporting.html import check_html
from sqlfs.reporting.page import page_html, require_page_or_nothing
from sqlfs.results import Check, Diff, Result, Score
from sqlfs.store.outputs import output_path, written_whole


@command(ReportOptions)
def report(database: Any, options: ReportOptions) -> Path:
    """Write a self-contained page about a result, or about a run that `database` stores.

    An HTML page at `output` is replaced; any other file is not.
    """
    path, run = output_path(options.output), options.run
    if isinstance(database, Score):
        raise OptionError("A score has no report. Pass the result of select, rank or validate.")
    if isinstance(database, Result | Check | Diff) and run is not None:
        raise OptionError("`run` picks a run of a database, and this is a result. Drop it.")
    with written_whole(path) as draft:
        require_page_or_nothing(path)
        if isinstance(database, Check | Diff):
            page = check_html(database)
        else:
            page = page_html(database if isinstance(database, Result) else show(database, run))
        draft.write_text(page, encoding="utf-8")
    return path
