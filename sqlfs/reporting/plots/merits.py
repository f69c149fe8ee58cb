"""A bar for each of the best columns, with the line that chance could reach."""

from matplotlib.axes import Axes

from sqlfs.reporting.plots.chart import INK, REFERENCE, Chart
from sqlfs.results import Feature, Ranking


def draw(chart: Chart, result: Ranking) -> None:
    ranked = [column for column in result.columns if column.rank is not None]
    if not ranked:
        chart.say("No column could be ranked.")
        return
    has_scores = ranked[0].score is not None
    axes, shown = chart.bars(ranked, lambda column: column.score if has_scores else column.merit)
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
