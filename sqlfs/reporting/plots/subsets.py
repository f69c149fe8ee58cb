"""Held-out D2 and its interval, against the number of columns or their cost."""

from typing import Literal

from matplotlib.ticker import AutoLocator

from sqlfs.reporting.plots import inconsistency
from sqlfs.reporting.plots.chart import ACCENT, MUTED, REFERENCE, Chart
from sqlfs.reporting.text import amount, plural
from sqlfs.results import FeatureResult, Selection


def draw(chart: Chart, result: FeatureResult) -> None:
    if result.d2 is not None:
        _curve(chart, result, result.d2, result.cost if isinstance(result, Selection) else None)
    elif isinstance(result, Selection):
        inconsistency.draw(chart, result)
    else:
        chart.say("Nothing was measured on held-out rows.")


def _curve(chart: Chart, result: FeatureResult, d2: float, cost: float | None) -> None:
    # Of subsets with one cost the last is the best: the free columns come after the empty set.
    subsets = {each.size if cost is None else each.cost or 0: each for each in result.best_subsets}
    place = len(result.selected) if cost is None else cost
    axes = chart.curve([(x, s.d2) for x, s in subsets.items() if s.d2 is not None], place, d2)
    if band := [(x, s.d2_low, s.d2_high) for x, s in subsets.items() if s.d2_low is not None]:
        places, lows, highs = zip(*band, strict=True)
        step: Literal["post"] | None = None if cost is None else "post"
        axes.fill_between(places, lows, highs, step=step, color=MUTED, alpha=0.25, linewidth=0)
        axes.set_ylim(min(axes.get_ylim()[0], *lows), max(axes.get_ylim()[1], *highs))
    if cost is not None:
        # Between two costs, the money buys no more than the lower does.
        axes.lines[0].set_drawstyle("steps-post")
        axes.set_xlabel("Cost")
        axes.xaxis.set_major_locator(AutoLocator())
        if (budget := result.options.get("budget")) is not None:
            axes.axvline(budget, zorder=1, **REFERENCE)
            axes.set_xlim(right=max(axes.get_xlim()[1], 1.04 * budget))
            axes.set_xlabel(f"Cost (the dashed line is the budget, {amount(budget)})")
    is_left = place < axes.get_xlim()[1] / 2
    axes.annotate(
        f"Selected: {plural(len(result.selected), 'column')}, {d2:z.1%}",
        (place, d2),
        (8 if is_left else -8, -18 if is_left and result.selected else 10),
        textcoords="offset points",
        horizontalalignment="left" if is_left else "right",
        color=ACCENT,
        fontweight="bold",
    )
    axes.set_ylabel("Explained on held-out rows")
