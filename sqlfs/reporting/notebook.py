"""A result as the output of a notebook's cell."""

from sqlfs.reporting.answers import answer
from sqlfs.reporting.html import render
from sqlfs.reporting.tables import tables
from sqlfs.results import Result, Score

_MOST_ROWS = 30


def notebook_html(result: Result | Score) -> str:
    """The answer, the main table and the warnings, in the notebook's own colours."""
    return render(
        "notebook.html",
        answer=answer(result),
        table=None if isinstance(result, Score) else tables(result)[0],
        warnings=result.warnings,
        sql=result.sql if isinstance(result, Score) else None,
        most_rows=_MOST_ROWS,
    )
