"""The inconsistency rate against the number of columns."""

from sqlfs.reporting.plots.chart import REFERENCE, Chart
from sqlfs.results import Selection


def draw(chart: Chart, result: Selection) -> None:
    rates = [(each.size, each.inconsistency_rate) for each in result.best_subsets]
    known = sorted((size, rate) for size, rate in rates if rate is not None)
    axes = chart.curve(known, len(result.selected), result.inconsistency_rate)
    axes.axhline(result.baseline_rate, zorder=1, label="baseline", **REFERENCE)
    axes.set_ylabel("Inconsistency rate")
    chart.add_legend()
