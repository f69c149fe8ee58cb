"""Lays a summary out as the output of a notebook's cell."""

from sqlfs.reporting.summary import summarize
from sqlfs.results import Result, Score

_MAX_ROWS = 30


def notebook_html(result: Result | Score) -> str:
    from sqlfs.reporting.html import render  # Jinja is slow to import.

    return render("notebook.html", summary=summarize(result), max_rows=_MAX_ROWS)
