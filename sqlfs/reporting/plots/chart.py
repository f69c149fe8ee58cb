"""The figure that every plot is drawn on, and the look that they share."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import MaxNLocator

from sqlfs.reporting.text import shortened
from sqlfs.results.features import DROPPED, SELECTED, Feature

ACCENT, MUTED, INK = "#0f766e", "#a8b3bd", "#1f2933"
REFERENCE: dict[str, Any] = {"color": "#b45309", "linestyle": "--", "linewidth": 1.1}

_NARROW_INCHES = 5
_MAX_MARKERS = 60
_MAX_BARS = 30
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
        "axes.titlelocation": "left",
        "grid.color": "#e9edf0",
        # Text stays text, so that a browser finds a font for any script.
        "svg.fonttype": "none",
        "svg.hashsalt": "sqlfs",
    }


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_style()), warnings.catch_warnings():
        # Otherwise there is a warning for each character of each name.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


class Chart(Figure):
    """A notebook shows a plain Figure only once pyplot has been used; this one shows itself."""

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

    def curve(self, points: Sequence[tuple[float, float]], size: float, value: float) -> Axes:
        """A share against the number of columns, with the selection marked."""
        axes, marker = self.subplots(), "o" * (len(points) <= _MAX_MARKERS)
        sizes, shares = [x for x, _ in points], [y for _, y in points]
        axes.plot(sizes, shares, color=MUTED, marker=marker, markersize=4.5, label="best seen")
        axes.plot([size], [value], "o", color=ACCENT, markersize=10, label="selection")
        widest = max([size, *sizes]) or 1
        top, bottom = max(0.01, value, *shares), min(0, value, *shares)
        axes.set(xlabel="Number of columns", xlim=(-0.04 * widest, 1.04 * widest))
        axes.set_ylim(bottom - 0.05 * (top - bottom), top + 0.15 * (top - bottom))
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:z.3g}%")
        axes.grid(axis="y")
        return axes

    def bars(
        self, columns: list[Feature], length: Callable[[Feature], float | None]
    ) -> tuple[Axes, list[Feature]]:
        """A bar for each of the first columns, and which those are."""
        axes, shown = self.subplots(), columns[:_MAX_BARS]
        self.set_figheight(1.5 + 0.22 * len(shown))
        for status, colour in [(SELECTED, ACCENT), (DROPPED, MUTED)]:
            if own := {at: length(c) or 0 for at, c in enumerate(shown) if c.status == status}:
                axes.barh([*own], [*own.values()], 0.68, color=colour, label=status)
        names = [shortened(column.name, 18 if self.is_narrow else 36) for column in shown]
        axes.set_yticks(range(len(shown)), names)
        axes.set_ylim(len(shown) - 0.5, -0.5)
        axes.locator_params(axis="x", nbins=3 if self.is_narrow else 7)
        axes.grid(axis="x")
        if len(shown) < len(columns):
            axes.set_title(f"The best {len(shown)} of {len(columns):,} columns")
        return axes, shown

    def draw(self, renderer: RendererBase) -> None:
        # Ticks are made and text is laid out only now.
        with styled():
            super().draw(renderer)

    def as_svg(self) -> str:
        written = io.StringIO()
        with styled():
            self.savefig(written, format="svg", metadata={"Date": None, "Creator": None})
        return written.getvalue()

    _repr_svg_ = as_svg

    def _repr_png_(self) -> bytes:
        written = io.BytesIO()
        self.savefig(written, format="png")
        return written.getvalue()
