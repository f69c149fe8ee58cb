"""The plots of each result."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlfs.errors import OptionError, suggest
from sqlfs.reporting.plots import bars, curves, effects, validation
from sqlfs.reporting.plots.chart import Chart, styled
from sqlfs.reporting.scorecard import is_joint, title_of
from sqlfs.results import FeatureResult, Result, Selection, Validation
from sqlfs.results.model import Model

_INCHES = 7.5
_MAX_JOINT = 5


class Plot(NamedTuple):
    draw: Callable[[Chart, Any], None]
    title: str
    caption: str


PLOTS = {
    "subsets": Plot(
        curves.subsets,
        "How many columns are enough?",
        "Each point is the best set of that many columns that was tried. Where the curve is flat, "
        "another column adds little. A band is the 95% interval.",
    ),
    "effects": Plot(
        effects.draw,
        "How the target moves with each column",
        "Each picture takes one column by itself. It shows what goes together, not what causes "
        "what.",
    ),
    "gains": Plot(
        bars.gains,
        "What each column adds",
        "A column that explains much alone and adds little repeats what earlier ones say.",
    ),
    "inconsistency": Plot(
        curves.inconsistency,
        "Inconsistency by number of columns",
        "Counted on the rows themselves, so it falls with every column, useful or not.",
    ),
    "history": Plot(
        curves.history,
        "Progress of the genetic search",
        "The fitness of the best and of the average subset in each generation. Lower is better.",
    ),
    "merits": Plot(
        bars.merits,
        "Scores against chance",
        "The further right its bar reaches, the more a column helps to tell rows apart.",
    ),
    "validation": Plot(
        validation.draw,
        "Each fold on its held-out rows",
        "Each dot is one trial on rows that the model had not seen. A useful model lies well "
        "to the right of the dashed line.",
    ),
}
_COSTS = Plot(
    curves.subsets,
    "What does the money buy?",
    "Each point is the best set of columns that was found for that cost. The band is the 95% "
    "interval.",
)


def described(result: Result, kind: str) -> Plot:
    if kind == "effects" and isinstance(result, FeatureResult) and result.model:
        return PLOTS[kind]._replace(caption=_with_model(result.model))
    has_costs = isinstance(result, Selection) and result.cost is not None
    return _COSTS if kind == "subsets" and has_costs else PLOTS[kind]


def _with_model(model: Model) -> str:
    mark = "thin bar" if len(model.classes) > 2 else "diamond"
    caption = (
        f"A bar shows what was seen in those rows, and is pale if they are few. A {mark} shows "
        "the model's estimate for rows that differ only in this column. Where the two are apart, "
        "other columns go with this one. Neither shows what causes what."
    )
    joint = [*dict.fromkeys(title_of(each) for each in model.lookups if is_joint(each))]
    more = f" and {len(joint) - _MAX_JOINT} more" if joint[_MAX_JOINT:] else ""
    left_out = f" The {mark}s leave out the tables over several columns: "
    return caption + (left_out + "; ".join(joint[:_MAX_JOINT]) + f"{more}." if joint else "")


def kinds_of(result: Result) -> list[str]:
    """The main one first."""
    if isinstance(result, Selection):
        return ["subsets", "effects", "gains", "inconsistency", "history"]
    if isinstance(result, Validation):
        return ["validation"]
    return ["merits"] if result.method == "merit" else ["gains", "subsets", "effects", "merits"]


def plot(result: Result, kind: str | None = None) -> Chart:
    """A figure that a notebook displays and `savefig` writes. pyplot does not hold on to it."""
    kinds = kinds_of(result)
    if kind is not None and kind not in kinds:
        raise OptionError(
            f"The result of {result.command} has no plot {kind!r}. {suggest(str(kind), kinds)}"
        )
    kind = kind or kinds[0]
    return draw(result, kind, _INCHES, described(result, kind).title)


def draw(result: Result, kind: str, inches: float, title: str | None = None) -> Chart:
    with styled():
        chart = Chart(figsize=(inches, 3.2), layout="constrained")
        PLOTS[kind].draw(chart, result)
        # The effects have their legend at the top, with a title that names the target.
        if title and kind != "effects":
            chart.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
    return chart
