"""A panel for each column: in each bin, the target's mean or classes' shares, and the model's."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sqlfs.reporting.effects import MIN_ROWS, ColumnEffect, column_effects, mean_text, subject
from sqlfs.reporting.modelled import Means, modelled
from sqlfs.reporting.plots.chart import ACCENT, INK, MUTED, REFERENCE, Chart
from sqlfs.reporting.text import shortened
from sqlfs.results import FeatureResult

_MAX_PANELS = 24
_MAX_BINS = 24
_INCHES_A_BIN = 0.2
# Paul Tol's muted scheme, which colour-blind readers can tell apart.
_CLASS_COLOURS = (
    *("#332288", "#88ccee", "#44aa99", "#ddcc77", "#cc6677"),
    *("#117733", "#aa4499", "#999933", "#882255"),
)
_RANGE = re.compile("over (.*) up to (.*)")
_SOFT, _MODEL = "#5b6875", "#5b21b6"
_DOT: dict[str, Any] = {"marker": "D", "markersize": 4.5, "linestyle": "", "color": _MODEL}
# The size of the figures beside the bars, and the width of a digit at that size, in points.
_FIGURES, _DIGIT = 8, 5.1


def draw(chart: Chart, result: FeatureResult) -> None:
    effects = column_effects(result)
    shown = [*map(_arranged, effects, modelled(result, effects, _MAX_PANELS))]
    if not shown:
        chart.say("No column has a measured effect.")
        return
    across = 1 if chart.is_narrow or not shown[1:] else 2
    tallest = [
        max(len(effect.bins) for effect, _ in shown[start : start + across])
        for start in range(0, len(shown), across)
    ]
    (label, *others), has_model = effects[0].means, any(model for _, model in shown)
    legend_lines = math.ceil(min(3 + len(others), 10) / (2 if chart.is_narrow else 5))
    chart.set_figheight(0.5 + _INCHES_A_BIN * (sum(tallest) + 3 * len(tallest) + legend_lines))
    chart.set_layout_engine("constrained", h_pad=0.09, hspace=0, wspace=0.05)
    heights = [count + 1 for count in tallest]
    panels = chart.subplots(len(tallest), across, squeeze=False, height_ratios=heights).flatten()
    average = effects[0].average(label)
    # All panels have one scale, so that a strong effect looks strong. A few rows do not set it.
    ends = [
        mean
        for each, model in shown
        for means in (each.means[label], model.get(label, ()))
        for mean, rows in zip(means, each.rows, strict=False)
        if rows >= min(MIN_ROWS, np.median(each.rows))
    ]
    low, high = np.nanmin([average, *ends]), np.nanmax([average, *ends])
    for index, ((effect, model), axes) in enumerate(zip(shown, panels, strict=False)):
        figures = {"rows": [f"{rows:,}" for rows in effect.rows]}
        if others:
            _stack(axes, effect, model)
        else:
            _bars(axes, effect, model, average)
            axes.set_xlim(low - (room := 0.04 * (high - low) or 1), high + room)
            both = {"seen": effect.means} | ({"model": model} if model else {})
            figures = {k: _texts(x[label], label, high - low) for k, x in both.items()} | figures
        _write(axes, figures)
        axes.set_yticks(range(len(effect.bins)), effect.bins, fontsize=8.5)
        axes.set_ylim(tallest[index // across] - 0.5, -1.5)
        axes.xaxis.set_visible(False)
        axes.set_title(shortened(effect.name, 28), fontweight="bold", fontsize=10, pad=2)
        axes.spines[:].set_visible(False)
    for unused in panels[len(shown) :]:
        unused.remove()
    classes = _coloured(shown[0][0].means).items()
    keys: list[Any] = [Patch(color=x, label=shortened(str(name), 18)) for x, (name, _) in classes]
    if not others:
        keys = [Patch(color=ACCENT, label="seen"), *panels[0].collections]
        keys[1].set_label(f"all rows: {_texts([average], label, high - low)[0]}")
        keys += [Line2D([], [], label="model", **_DOT)] * has_model
    more = f" (first {len(shown)} of {len(effects):,})" if effects[_MAX_PANELS:] else ""
    chart.add_legend(
        shortened(subject(effects[0], result), 60) + more, keys, "outside upper center"
    )


def _arranged(effect: ColumnEffect, model: Means) -> tuple[ColumnEffect, Means]:
    """Keeps the largest bins, in the values' own order, and shortens their labels."""
    kept = sorted(np.argsort(-np.array(effect.rows), kind="stable")[:_MAX_BINS].tolist())
    if not effect.is_ordered or "other values" in effect.bins:
        kept.sort(key=lambda index: _natural(effect.bins[index]))
    # Long labels would leave the bars no room.
    labels = [_RANGE.sub(r"\1 to \2", x) if effect.is_ordered else x for x in effect.bins]

    def some(means: Means) -> Means:
        return {label: [each[index] for index in kept] for label, each in means.items()}

    return replace(
        effect,
        bins=[shortened(labels[index], 26) for index in kept],
        rows=[effect.rows[index] for index in kept],
        sizes=[effect.sizes[index] for index in kept],
        means=some(effect.means),
    ), some(model)


def _natural(text: str) -> tuple[bool, bool, list[str | float]]:
    """Sorts 9 before 10, also within a label."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", text.casefold())
    words = [float(part) if at % 2 else part for at, part in enumerate(parts)]
    return text == "missing", text == "other values", words


def _texts(means: list[float], label: str | None, span: float) -> list[str]:
    """A number gets the digits that tell a hundredth of the scale, so that they line up."""
    if label is not None or not 1e-4 < span < 1e12:
        return ["" if math.isnan(mean) else mean_text(mean, label) for mean in means]
    digits = max(2 - math.floor(math.log10(span)), 0)
    return ["" if math.isnan(mean) else f"{mean:z,.{digits}f}" for mean in means]


def _write(axes: Axes, figures: dict[str, list[str]]) -> None:
    """Columns to the right of the bars, where no line can cross them."""
    right = 0.0
    for heading, texts in figures.items():
        right += _DIGIT * (1 + max(map(len, [heading, *texts])))
        colour = {"seen": INK, "model": _MODEL}.get(heading, _SOFT)
        for line, text in enumerate([heading, *texts], -1):
            place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "ha": "right"}
            place |= {"xytext": (right, 0), "textcoords": "offset points", "va": "center"}
            # Only the heading is measured for the layout, since it ends where its column does.
            axes.annotate(text, (1, line), color=colour, size=_FIGURES, in_layout=line < 0, **place)


def _bars(axes: Axes, effect: ColumnEffect, model: Means, average: float) -> None:
    [(label, means)] = effect.means.items()
    colours = [ACCENT if mean > average else MUTED for mean in means]
    bars = axes.barh(range(len(means)), np.array(means) - average, 0.72, average, color=colours)
    for bar, rows in zip(bars, effect.rows, strict=True):
        bar.set_alpha(0.4 if rows < MIN_ROWS else 1)
    axes.vlines(average, -0.5, len(means) - 0.5, **REFERENCE)
    if model:
        axes.plot(model[label], range(len(means)), mec="white", mew=0.6, label="model", **_DOT)


def _coloured(means: Means) -> dict[str, tuple[str | None, list[float]]]:
    """By colour: a class and its shares. The rarest classes are pooled."""
    parts = dict(zip(_CLASS_COLOURS, means.items(), strict=False))
    if len(means) > len(parts):
        rest = 1 - np.sum([shares for _, shares in parts.values()], 0)
        parts["#dddddd"] = "other classes", rest.tolist()
    return parts


def _stack(axes: Axes, effect: ColumnEffect, model: Means) -> None:
    """The model's shares are a thin bar under each."""
    lines = np.arange(len(effect.bins))
    layers = (
        [(effect.means, -0.14, 0.5), (model, 0.27, 0.2)] if model else [(effect.means, 0, 0.72)]
    )
    for means, shift, height in layers:
        start = np.zeros(len(lines))
        for colour, (_, shares) in _coloured(means).items():
            bars = axes.barh(lines + shift, np.nan_to_num(shares), height, start, color=colour)
            for bar, rows in zip(bars, effect.rows, strict=True):
                bar.set_alpha(0.4 if rows < MIN_ROWS else 1)
            start = start + np.nan_to_num(shares)
    axes.set_xlim(0, 1)
