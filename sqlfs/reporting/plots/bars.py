"""A bar for each of the first columns: its gain in D2, or its merit."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from sqlfs.reporting.grids import in_order_of_entry
from sqlfs.reporting.plots.chart import ACCENT, INK, MUTED, REFERENCE, Chart
from sqlfs.reporting.text import shortened
from sqlfs.results import Feature, FeatureResult, Ranking
from sqlfs.results.features import DROPPED, SELECTED

_MAX_BARS = 30


def gains(chart: Chart, result: FeatureResult) -> None:
    columns = [column for column in in_order_of_entry(result) if column.gain is not None]
    if not columns:
        chart.say("No column has a measured gain.")
        return
    axes, shown = _bars(chart, columns, lambda column: column.gain)
    alone = [column.gain_alone or 0 for column in shown]
    axes.plot(alone, range(len(shown)), "|", color=INK, markeredgewidth=1.5, label="alone")
    axes.set_xlabel("Explained beyond the columns above")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    chart.add_legend()


def merits(chart: Chart, result: Ranking) -> None:
    ranked = [column for column in result.columns if column.rank is not None]
    if not ranked:
        chart.say("No column could be ranked.")
        return
    has_scores = ranked[0].score is not None
    axes, shown = _bars(chart, ranked, lambda column: column.score if has_scores else column.merit)
    if has_scores:
        _mark_chance(axes, shown)
    axes.set_xlabel("Score" if has_scores else "Merit, uncorrected")
    chart.add_legend()


def _mark_chance(axes: Axes, columns: list[Feature]) -> None:
    axes.errorbar(
        [column.score or 0 for column in columns],
        range(len(columns)),
        xerr=[column.standard_error or 0 for column in columns],
        fmt="none",
        ecolor=INK,
        elinewidth=0.9,
        label="± standard error",
    )
    # Each column has a threshold of its own, so the line has steps.
    axes.plot(
        [column.chance_score or 0 for column in columns for _ in range(2)],
        [index + side for index in range(len(columns)) for side in (-0.5, 0.5)],
        label="chance",
        **REFERENCE,
    )


def _bars(
    chart: Chart, columns: list[Feature], length: Callable[[Feature], float | None]
) -> tuple[Axes, list[Feature]]:
    """Draws the first columns, and returns those with the axes."""
    axes, shown = chart.subplots(), columns[:_MAX_BARS]
    chart.set_figheight(1.5 + 0.22 * len(shown))
    for status, colour in [(SELECTED, ACCENT), (DROPPED, MUTED)]:
        if own := {at: length(c) or 0 for at, c in enumerate(shown) if c.status == status}:
            axes.barh([*own], [*own.values()], 0.68, color=colour, label=status)
    names = [shortened(column.name, 18 if chart.is_narrow else 36) for column in shown]
    axes.set_yticks(range(len(shown)), names)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=3 if chart.is_narrow else 7)
    axes.grid(axis="x")
    if len(shown) < len(columns):
        axes.set_title(f"The best {len(shown)} of {len(columns):,} columns")
    return axes, shown
