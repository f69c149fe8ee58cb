"""Each fold's D2 with all columns and with each selection, above the floor of guessing."""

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
        folds = [fold.standing for fold in result.fold_scores if fold.variant == variant.name]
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
    means, indexes = [variant.standing for variant in variants], range(len(variants))
    axes.plot(means, indexes, "|", color=INK, markersize=14, markeredgewidth=2, label="mean")
    by_d2 = result.all.d2 is not None
    axes.axvline(0 if by_d2 else result.majority_accuracy or 0, label="guessing", **REFERENCE)
    axes.set_yticks(indexes, [f"{variant_label(v.name)}\n{v.standing:z.1%}" for v in variants])
    axes.set_xlabel("Explained on held-out rows" if by_d2 else "Accuracy")
    axes.set(ylim=(len(variants) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=4 if chart.is_narrow else 8)
    axes.grid(axis="x")
    chart.add_legend()
