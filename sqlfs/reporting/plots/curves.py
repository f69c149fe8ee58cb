"""Line plots: D2 and inconsistency by the size of a subset, and the genetic search's progress."""

from collections.abc import Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, MaxNLocator

from sqlfs.options import DEFAULT_RETAIN
from sqlfs.reporting.plots.chart import ACCENT, MUTED, REFERENCE, Chart
from sqlfs.reporting.summary import SOUGHT
from sqlfs.reporting.text import amount, plural
from sqlfs.results import FeatureResult, Selection

_MAX_MARKERS = 60


def subsets(chart: Chart, result: FeatureResult) -> None:
    if result.d2 is not None:
        _d2_curve(chart, result, result.d2, result.cost if isinstance(result, Selection) else None)
    elif isinstance(result, Selection):
        inconsistency(chart, result)
    else:
        chart.say("Nothing was measured on held-out rows.")


def _d2_curve(chart: Chart, result: FeatureResult, d2: float, cost: float | None) -> None:
    """Held-out D2 and its interval, against the number of columns or their cost."""
    # Where costs tie, the later subset is the better: free columns come after the empty set.
    subsets = {each.size if cost is None else each.cost or 0: each for each in result.best_subsets}
    place = len(result.selected) if cost is None else cost
    axes = _curve(chart, [(x, s.d2) for x, s in subsets.items() if s.d2 is not None], place, d2)
    if band := [(x, s.d2_low, s.d2_high) for x, s in subsets.items() if s.d2_low is not None]:
        places, lows, highs = zip(*band, strict=True)
        step: Literal["post"] | None = None if cost is None else "post"
        axes.fill_between(places, lows, highs, step=step, color=MUTED, alpha=0.25, linewidth=0)
        axes.set_ylim(min(axes.get_ylim()[0], *lows), max(axes.get_ylim()[1], *highs))
    if cost is not None:
        # Steps, since a budget between two costs buys only the cheaper subset.
        axes.lines[0].set_drawstyle("steps-post")
        axes.set_xlabel("Cost")
        axes.xaxis.set_major_locator(AutoLocator())
        if (budget := result.options.get("budget")) is not None:
            axes.axvline(budget, zorder=1, **REFERENCE)
            axes.set_xlim(right=max(axes.get_xlim()[1], 1.04 * budget))
            axes.set_xlabel(f"Cost (the dashed line is the budget, {amount(budget)})")
    if result.d2_all:
        axes.axhline(result.d2_all, zorder=1, **REFERENCE)
        axes.set_ylim(top=max(axes.get_ylim()[1], 1.12 * result.d2_all))
        label = f"At best, with any number: {result.d2_all:z.1%}"
        place_and_shift = (0, result.d2_all), (0, 4)
        axes.annotate(label, *place_and_shift, textcoords="offset points", color=REFERENCE["color"])
    is_left = place < axes.get_xlim()[1] / 2
    # Above a point that is short of the best, the label would lie on that line.
    is_below = bool(result.selected) and (is_left or d2 < DEFAULT_RETAIN * (result.d2_all or 0))
    axes.annotate(
        f"Selected: {plural(len(result.selected), 'column')}, {d2:z.1%}",
        (place, d2),
        (8 if is_left else -8, -18 if is_below else 10),
        textcoords="offset points",
        horizontalalignment="left" if is_left else "right",
        color=ACCENT,
        fontweight="bold",
    )
    axes.set_ylabel("Explained on held-out rows")


def inconsistency(chart: Chart, result: Selection) -> None:
    if result.inconsistency_rate is None or result.baseline_rate is None:
        chart.say("Counts and survival have no inconsistency rate.")
        return
    rates = [(each.size, each.inconsistency_rate) for each in result.best_subsets]
    known = sorted((size, rate) for size, rate in rates if rate is not None)
    axes = _curve(chart, known, len(result.selected), result.inconsistency_rate)
    axes.axhline(result.baseline_rate, zorder=1, label="baseline", **REFERENCE)
    axes.set_ylabel("Inconsistency rate")
    chart.add_legend()


def _curve(chart: Chart, points: Sequence[tuple[float, float]], size: float, value: float) -> Axes:
    """A share against the number of columns, with the selection marked."""
    axes, marker = chart.subplots(), "o" * (len(points) <= _MAX_MARKERS)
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


def history(chart: Chart, result: Selection) -> None:
    """A panel for each stage, since their fitnesses cannot be compared."""
    stages = list(dict.fromkeys(each.stage for each in result.generations))
    if not stages:
        chart.say("No genetic search ran.")
        return
    rows, columns = (len(stages), 1) if chart.is_narrow else (1, len(stages))
    chart.set_figheight(0.8 + 2.1 * rows)
    for stage, axes in zip(stages, chart.subplots(rows, columns, squeeze=False).flat, strict=True):
        generations = [each for each in result.generations if each.stage == stage]
        numbers = [each.generation for each in generations]
        axes.plot(numbers, [g.mean_fitness for g in generations], ".-", color=MUTED, label="mean")
        axes.plot(numbers, [g.best_fitness for g in generations], ".-", color=ACCENT, label="best")
        axes.set(title=f"Seeking {SOUGHT[stage]}", xlabel="Generation", ylabel="Fitness")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axes.grid(axis="y")
    chart.add_legend()
