"""Each fold's accuracy with all columns and with each selection, above the majority's floor."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from sqlfs.reporting.grids import variant_label
from sqlfs.reporting.plots.chart import ACCENT, INK, MUTED, REFERENCE, Chart
from sqlfs.results import Validation


def draw(chart: Chart, result: Validation) -> None:
    variants = [*sorted(result.sweep, key=lambda variant: variant.features), result.all]
    chart.set_figheight(1.4 + 0.5 * len(variants))
    axes = chart.subplots()
    for index, variant in enumerate(variants):
        folds = [fold.accuracy for fold in result.fold_scores if fold.variant == variant.name]
        axes.scatter(
            folds,
            # Folds that tie would hide each other on one line.
            index + np.linspace(-0.2, 0.2, len(folds) + 2)[1:-1],
            s=24,
            color=MUTED if variant is variants[-1] else ACCENT,
            alpha=0.8,
            linewidths=0,
            label=None if index else "a fold",
        )
    means, indexes = [variant.accuracy for variant in variants], range(len(variants))
    axes.plot(means, indexes, "|", color=INK, markersize=14, markeredgewidth=2, label="mean")
    axes.axvline(
        result.majority_accuracy,
        color=REFERENCE,
        linestyle="--",
        linewidth=1.1,
        label="largest class",
    )
    axes.set_yticks(indexes, [f"{variant_label(v.name)}\n{v.accuracy:.1%}" for v in variants])
    axes.set(xlabel="Accuracy", ylim=(len(variants) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=4 if chart.is_narrow else 8)
    axes.grid(axis="x")
    chart.add_legend()
