"""The plots of each result. The module that draws one has its kind's name."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from sqlfs.errors import OptionError, suggest
from sqlfs.results import Ranking, Result, Selection, Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sqlfs.reporting.plots.chart import Chart

_INCHES = 7.5


@dataclass(frozen=True)
class Plot:
    of: type[Result]
    title: str
    caption: str


PLOTS = {
    "subsets": Plot(
        Selection,
        "Inconsistency by number of columns",
        "Each point is the best subset of its size that the search saw. Where the curve is flat, "
        "another column adds little.",
    ),
    "history": Plot(
        Selection,
        "Progress of the genetic search",
        "The cost of the best and of the average subset in each generation. Lower is better, and "
        "each stage has its own scale.",
    ),
    "merits": Plot(
        Ranking,
        "Contextual merit",
        "The further right its bar reaches, the more a column helps to tell similar rows of "
        "different classes apart.",
    ),
    "validation": Plot(
        Validation,
        "Accuracy on held-out rows",
        "Where the folds of two rows overlap widely, the gap between their means says little. "
        "A useful model lies well to the right of the dashed line.",
    ),
}


def kinds_of(result: Result) -> list[str]:
    """The main one first."""
    return [kind for kind, each in PLOTS.items() if isinstance(result, each.of)]


def plot(result: Result, kind: str | None = None) -> "Figure":
    """A figure that a notebook displays and `savefig` writes. pyplot does not hold on to it.

    A selection has the kinds `subsets` (its default) and `history`, a ranking has `merits`, and
    a validation has `validation`.
    """
    kinds = kinds_of(result)
    if not kinds:
        raise OptionError("Only the result of select, rank or validate has a plot.")
    if kind is not None and kind not in kinds:
        raise OptionError(
            f"The result of {result.command} has no plot {kind!r}. {suggest(str(kind), kinds)}"
        )
    kind = kind or kinds[0]
    return draw(result, kind, _INCHES, PLOTS[kind].title)


def draw(result: Result, kind: str, inches: float, title: str | None = None) -> "Chart":
    from sqlfs.reporting.plots.chart import Chart, styled

    with styled():
        chart = Chart(figsize=(inches, 3.4), layout="constrained")
        import_module(f"{__name__}.{kind}").draw(chart, result)
        if title:
            chart.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
    return chart
