"""Fills the HTML templates, escaping every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from sqlfs.reporting.summary import summarize
from sqlfs.reporting.text import printable
from sqlfs.results import Result, Score

_MAX_NOTEBOOK_ROWS = 30
_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    # A macro's output is a subclass of str. It is left alone, so that it keeps its line breaks.
    finalize=lambda value: printable(value) if type(value) is str else value,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def notebook_html(result: Result | Score) -> str:
    return render("notebook.html", summary=summarize(result), max_rows=_MAX_NOTEBOOK_ROWS)
