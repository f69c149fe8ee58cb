"""The figure that every plot is drawn on, and the look that they share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

ACCENT, MUTED, INK = "#0f766e", "#a8b3bd", "#1f2933"
REFERENCE: dict[str, Any] = {"color": "#b45309", "linestyle": "--", "linewidth": 1.1}

_NARROW_INCHES = 5
# For the scripts that matplotlib's own font lacks, on Linux, macOS and Windows.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "WenQuanYi Zen Hei"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


@cache
def _style() -> dict[Any, Any]:
    installed = set(get_font_names())
    return {
        "font.family": ["sans-serif", *(font for font in _FALLBACK_FONTS if font in installed)],
        "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "axes.formatter.useoffset": False,
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
        **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 0),
        "axes.edgecolor": MUTED,
        "axes.axisbelow": True,
        "axes.titlesize": 9,
        "axes.titley": 1,  # Searching for a free place measures every tick label again.
        "axes.titlelocation": "left",
        "grid.color": "#e9edf0",
        # Text stays text, so that a browser finds a font for any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "sqlfs",
    }


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_style()), warnings.catch_warnings():
        # A name in a script that no font has would give a warning for each character.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


class Chart(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    @property
    def is_narrow(self) -> bool:
        return self.get_figwidth() < _NARROW_INCHES

    def say(self, message: str) -> None:
        """In place of a plot that has nothing to show."""
        self.set_figheight(1.2)
        # IPython shows no figure that has no axes.
        self.subplots().set_axis_off()
        self.text(0.5, 0.4, message, horizontalalignment="center")

    def add_legend(
        self,
        title: str | None = None,
        keys: Sequence[Any] = (),
        where: Any = "outside lower center",
    ) -> None:
        handles = [*keys] or self.axes[0].get_legend_handles_labels()[0]
        columns = 2 if self.is_narrow else 5
        blank = [""] * len(handles)
        legend = self.legend(handles, blank, title=title, loc=where, ncols=columns)
        # Set afterwards, since matplotlib leaves out a label that starts with an underscore.
        for text, handle in zip(legend.get_texts(), handles, strict=True):
            text.set_text(str(handle.get_label()))

    def draw(self, renderer: RendererBase) -> None:
        # Matplotlib makes ticks and lays out text only when it draws, so the style must hold then.
        with styled():
            super().draw(renderer)

    def as_svg(self) -> str:
        """Draws once, where `savefig` would draw twice. The SVG canvas changes the dpi."""
        written, canvas, dpi = io.StringIO(), self.canvas, self.dpi
        svg: Any = FigureCanvasSVG(self)
        with styled():
            svg.print_svg(written, metadata={"Date": None, "Creator": None})
        self.set_canvas(canvas)
        self.dpi = dpi
        return written.getvalue()

    _repr_svg_ = as_svg

    def _repr_png_(self) -> bytes:
        written = io.BytesIO()
        self.savefig(written, format="png")
        return written.getvalue()
