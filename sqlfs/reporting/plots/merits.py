"""A bar for each of the best columns, with the line that chance could reach."""

from matplotlib.axes import Axes

from sqlfs.reporting.plots.chart import ACCENT, INK, MUTED, REFERENCE, Chart
from sqlfs.reporting.text import shortened
from sqlfs.results import Feature, Ranking
from sqlfs.results.features import DROPPED, SELECTED

_MAX_BARS = 30


def draw(chart: Chart, result: Ranking) -> None:
    ranked = [column for column in result.columns if column.rank is not None]
    if not ranked:
        chart.say("No column could be ranked.")
        return
    shown, has_scores = ranked[:_MAX_BARS], ranked[0].score is not None
    chart.set_figheight(1.5 + 0.22 * len(shown))
    axes = chart.subplots()
    for status, colour in [(SELECTED, ACCENT), (DROPPED, MUTED)]:
        lengths = {
            index: (column.score if has_scores else column.merit) or 0
            for index, column in enumerate(shown)
            if column.status == status
        }
        if lengths:
            axes.barh(list(lengths), list(lengths.values()), 0.68, color=colour, label=status)
    if has_scores:
        _mark_chance(axes, shown)
    names = [shortened(column.name, 18 if chart.is_narrow else 36) for column in shown]
    axes.set_yticks(range(len(shown)), names)
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.set_xlabel("Score: merit beyond chance" if has_scores else "Merit, uncorrected")
    axes.locator_params(axis="x", nbins=3 if chart.is_narrow else 7)
    axes.grid(axis="x")
    if len(shown) < len(ranked):
        axes.set_title(f"The best {len(shown)} of {len(ranked):,} columns")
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
        color=REFERENCE,
        linestyle="--",
        linewidth=1.1,
        label="chance",
    )
