"""Held-out D2 against the number of columns."""

from sqlfs.reporting.plots import inconsistency
from sqlfs.reporting.plots.chart import ACCENT, Chart
from sqlfs.reporting.text import plural
from sqlfs.results import FeatureResult, Selection


def draw(chart: Chart, result: FeatureResult) -> None:
    if result.d2 is not None:
        size = len(result.selected)
        axes = chart.curve({each.size: each.d2 for each in result.best_subsets}, size, result.d2)
        is_left = size < axes.get_xlim()[1] / 2
        axes.annotate(
            f"Selected: {plural(size, 'column')}, {result.d2:z.1%}",
            (size, result.d2),
            (8 if is_left else -8, -18 if is_left and size else 10),
            textcoords="offset points",
            horizontalalignment="left" if is_left else "right",
            color=ACCENT,
            fontweight="bold",
        )
        axes.set_ylabel("Explained on held-out rows")
    elif isinstance(result, Selection):
        inconsistency.draw(chart, result)
    else:
        chart.say("Nothing was measured on held-out rows.")
