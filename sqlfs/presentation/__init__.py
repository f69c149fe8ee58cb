"""Results as plots, as HTML in a notebook, and as a page to forward.

matplotlib and jinja2 are imported by the first call that needs them, not with this package.
"""

from sqlfs.presentation.notebook import notebook_html
from sqlfs.presentation.page import report
from sqlfs.presentation.plots import plot

__all__ = ["notebook_html", "plot", "report"]
