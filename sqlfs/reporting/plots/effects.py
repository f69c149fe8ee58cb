"""A panel for each column, with the target's mean or its classes' shares in each bin."""

import math
from dataclasses import replace
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from sqlfs.reporting.effects import MIN_ROWS, ColumnEffect, column_effects, mean_text, subject
from sqlfs.reporting.plots.chart import ACCENT, INK, MUTED, REFERENCE, Chart
from sqlfs.reporting.text import plural, shortened
from sqlfs.results import FeatureResult

_MAX_PANELS = 24
_MAX_BINS = 24
_INCHES_A_BIN = 0.2
# Paul Tol's muted scheme, which colour-blind readers can tell apart.
_CLASS_COLOURS = (
    *("#332288", "#88ccee", "#44aa99", "#ddcc77", "#cc6677"),
    *("#117733", "#aa4499", "#999933", "#882255"),
)


def draw(chart: Chart, result: FeatureResult) -> None:
    effects = column_effects(result)
    shown = [_arranged(effect) for effect in effects[:_MAX_PANELS]]
    if not shown:
        chart.say("No column has a measured effect.")
        return
    across = 1 if chart.is_narrow or not shown[1:] else 2
    tallest = [
        max(len(effect.bins) for effect in shown[start : start + across])
        for start in range(0, len(shown), across)
    ]
    is_stacked = len(shown[0].means) > 1
    legend_lines = math.ceil(min(len(shown[0].means), 10) / (2 if chart.is_narrow else 5))
    chart.set_figheight(0.5 + _INCHES_A_BIN * (sum(tallest) + 2.8 * len(tallest) + legend_lines))
    chart.set_layout_engine("constrained", h_pad=0.09, hspace=0)
    panels = chart.subplots(len(tallest), across, squeeze=False, height_ratios=tallest).flatten()
    for index, (effect, axes) in enumerate(zip(shown, panels, strict=False)):
        if is_stacked:
            _stack(axes, effect)
        else:
            _bars(axes, effect, effects[:_MAX_PANELS])
        for bar, rows in zip(axes.patches, cycle(effect.rows), strict=False):
            bar.set_alpha(0.4 if rows < MIN_ROWS else 1)
        axes.set_yticks(range(len(effect.bins)), effect.bins)
        axes.set_ylim(tallest[index // across] - 0.5, -0.5)
        axes.xaxis.set_visible(False)
        axes.set_title(shortened(effect.name, 28), fontweight="bold", fontsize=10, pad=5)
        axes.spines[:].set_visible(False)
    for unused in panels[len(shown) :]:
        unused.remove()
    more = f" (first {len(shown)} of {len(effects):,})" if effects[_MAX_PANELS:] else ""
    keys = panels[0].containers if is_stacked else panels[0].collections
    chart.add_legend(shortened(subject(shown[0], result), 60) + more, keys, "outside upper center")


def _arranged(effect: ColumnEffect) -> ColumnEffect:
    """Keeps the largest bins and shortens their labels. Nominal bins are sorted by their mean."""
    kept = sorted(np.argsort(-np.array(effect.rows), kind="stable")[:_MAX_BINS].tolist())
    first, *others = effect.means.values()
    if not effect.is_ordered and not others:
        kept.sort(key=lambda index: -first[index])
    labels = [
        shortened(text, 26) + (f" ({plural(rows, 'row')})" if rows < MIN_ROWS else "")
        for text, rows in zip(effect.bins, effect.rows, strict=True)
    ]
    return replace(
        effect,
        bins=[labels[index] for index in kept],
        rows=[effect.rows[index] for index in kept],
        sizes=[effect.sizes[index] for index in kept],
        means={label: [each[index] for index in kept] for label, each in effect.means.items()},
    )


def _bars(axes: Axes, effect: ColumnEffect, everyone: list[ColumnEffect]) -> None:
    """All panels have one scale, so that a strong effect looks strong."""
    [(label, means)] = effect.means.items()
    average = everyone[0].average(label)
    colours = [ACCENT if mean > average else MUTED for mean in means]
    bars = axes.barh(range(len(means)), means, 0.72, color=colours)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    texts = [mean_text(mean, label) for mean in means]
    axes.bar_label(bars, texts, padding=3, color=INK, fontsize=8.5, bbox=backing)
    key = f"all rows: {mean_text(average, label)}"
    axes.vlines(average, -0.5, len(means) - 0.5, label=key, zorder=0, **REFERENCE)
    ends = [0, *(mean for each in everyone for mean in each.means[label])]
    room = 0.3 * (max(ends) - min(ends)) or 1
    axes.set_xlim(min(ends) - room * (min(ends) < 0), max(ends) + room)


def _stack(axes: Axes, effect: ColumnEffect) -> None:
    indexes, start = range(len(effect.bins)), np.zeros(len(effect.bins))
    for (label, shares), colour in zip(effect.means.items(), _CLASS_COLOURS, strict=False):
        axes.barh(indexes, shares, 0.72, start, color=colour, label=shortened(str(label), 18))
        start = start + shares
    if len(effect.means) > len(_CLASS_COLOURS):
        axes.barh(indexes, 1 - start, 0.72, start, color="#dddddd", label="other classes")
    axes.set_xlim(0, 1)
