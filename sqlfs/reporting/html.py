"""Fills the HTML templates, escaping every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from sqlfs.reporting.checks import table_name
from sqlfs.reporting.summary import summarize
from sqlfs.reporting.text import printable
from sqlfs.results import Check, Diff, Result, Score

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


def notebook_html(result: Result | Score | Check | Diff) -> str:
    return render("notebook.html", summary=summarize(result), max_rows=_MAX_NOTEBOOK_ROWS)


def check_html(result: Check | Diff) -> str:
    origin, warnings, shares = result.target, result.warnings, {}
    if isinstance(result, Check):
        origin = f"{table_name(result)} · {result.target} · {result.checked_at:%Y-%m-%d}"
        # A page is forwarded, and that error may name a folder.
        warnings = [each for each in warnings if each != result.save_error]
        for column in sorted(result.columns, key=lambda each: each.passed):
            own = [
                (b.bin, b.share_before, b.share) for b in result.bin_shares if b.name == column.name
            ]
            rows = [(*each, f"{each[1]:.1%} → {each[2]:.1%}") for each in own]
            shares[column.name] = rows, max(max(each[1:]) for each in own)
    summary = summarize(result)
    return render("check.html", summary=summary, origin=origin, warnings=warnings, shares=shares)
