"""Fills the HTML templates, in which every value is text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from sqlfs.reporting.text import printable

_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    # What a macro returns is a subclass of str, and keeps its line breaks.
    finalize=lambda value: printable(value) if type(value) is str else value,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
