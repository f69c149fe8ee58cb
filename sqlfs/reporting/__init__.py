"""Results in words and pictures: one summary, and its layouts for a notebook and a page."""

from typing import Any

from sqlfs.results.base import Displayable


# Both import late, because matplotlib and Jinja are slow to load.
def _plot(result: Any, kind: str | None) -> Any:
    from sqlfs.reporting.plots import plot

    return plot(result, kind)


def _notebook_html(result: Any) -> str:
    from sqlfs.reporting.html import notebook_html

    return notebook_html(result)


Displayable.plotter, Displayable.html_writer = _plot, _notebook_html
