"""`sqlfs.report`."""

import os
from pathlib import Path
from typing import Any

from sqlfs.api.outputs import output_path, written_whole
from sqlfs.api.runs import show
from sqlfs.errors import OptionError
from sqlfs.reporting.page import page_html, require_page_or_nothing
from sqlfs.results import Result, Score


def report(database: Any, output: str | os.PathLike[str], run: int | None = None) -> Path:
    """Writes a self-contained page about a result, or about a run that `database` stores.

    The newest run is the default. An HTML page at `output` is replaced; any other file is not.
    """
    path = output_path(output)
    if isinstance(database, Score):
        raise OptionError("A score has no report. Pass the result of select, rank or validate.")
    if isinstance(database, Result) and run is not None:
        raise OptionError("`run` picks a run of a database, and this is a result. Drop it.")
    with written_whole(path) as draft:
        require_page_or_nothing(path)
        result = database if isinstance(database, Result) else show(database, run)
        draft.write_text(page_html(result), encoding="utf-8")
    return path
