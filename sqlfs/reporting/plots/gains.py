"""A bar for each of the first columns: the D2 that it adds, and its D2 alone."""

from matplotlib.ticker import PercentFormatter

from sqlfs.reporting.grids import in_order_of_entry
from sqlfs.reporting.plots.chart import INK, Chart
from sqlfs.results import FeatureResult


def draw(chart: Chart, result: FeatureResult) -> None:
    columns = [column for column in in_order_of_entry(result) if column.gain is not None]
    if not columns:
        chart.say("No column has a measured gain.")
        return
    axes, shown = chart.bars(columns, lambda column: column.gain)
    alone = [column.gain_alone or 0 for column in shown]
    axes.plot(alone, range(len(shown)), "|", color=INK, markeredgewidth=1.5, label="alone")
    axes.set_xlabel("Explained beyond the columns above")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    chart.add_legend()
