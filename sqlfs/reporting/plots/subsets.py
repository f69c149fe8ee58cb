"""Inconsistency against the number of columns."""

from matplotlib.ticker import MaxNLocator, PercentFormatter

from sqlfs.reporting.plots.chart import ACCENT, MUTED, REFERENCE, Chart
from sqlfs.results import Selection

_MAX_MARKERS = 60


def draw(chart: Chart, result: Selection) -> None:
    sizes = [subset.size for subset in result.best_subsets]
    rates = [subset.inconsistency_rate for subset in result.best_subsets]
    size = len(result.selected)
    axes = chart.subplots()
    marker = "o" if len(sizes) <= _MAX_MARKERS else ""
    axes.plot(sizes, rates, color=MUTED, marker=marker, markersize=4.5, label="best seen")
    axes.plot(
        [size], [result.inconsistency_rate], "o", color=ACCENT, markersize=10, label="selection"
    )
    axes.axhline(
        result.baseline_rate,
        color=REFERENCE,
        linestyle="--",
        linewidth=1.1,
        zorder=1,
        label="all candidates",
    )
    widest = max([1, size, *sizes])
    highest = max(result.inconsistency_rate, result.baseline_rate, *rates) or 0.01
    axes.set(xlabel="Columns", ylabel="Inconsistent rows")
    axes.set(xlim=(-0.04 * widest, 1.04 * widest), ylim=(-0.05 * highest, 1.08 * highest))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    chart.add_legend()
