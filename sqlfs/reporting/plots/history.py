"""The genetic search's progress: a panel for each stage, whose fitness is its own."""

from matplotlib.ticker import MaxNLocator

from sqlfs.reporting.plots.chart import ACCENT, MUTED, Chart
from sqlfs.reporting.summary import SOUGHT
from sqlfs.results import Selection


def draw(chart: Chart, result: Selection) -> None:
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
