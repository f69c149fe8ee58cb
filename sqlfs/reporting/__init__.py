"""Results in words: reasons, one summary, and its layouts as plots, notebook output and a page."""

from sqlfs.reporting.grids import Grid
from sqlfs.reporting.notebook import notebook_html
from sqlfs.reporting.plots import plot
from sqlfs.reporting.summary import Summary, summarize
from sqlfs.reporting.text import printable
from sqlfs.results.base import Displayable

Displayable.plotter, Displayable.html_writer = plot, notebook_html

__all__ = ["Grid", "Summary", "printable", "summarize"]
