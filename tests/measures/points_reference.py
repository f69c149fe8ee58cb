"""A model's points worked out row by row, and models that have every kind of term."""

from bisect import bisect_left
from itertools import product

import numpy as np

from sqlfs.engines.templates import aliased
from sqlfs.measures.points import inputs_read, points_query
from sqlfs.results.model import Axis, DensePoints, Lookup, Model, Slope

LABELS = ["a", "A", "a\0", "it's", "", "NaN", "${x}\\", *(f"k{at}" for at in range(40))]


def sums(model, rows):
    """`rows` are dicts by column, with None for a missing value."""
    total = np.tile(np.array(model.constant, float), (len(rows), 1))
    for slope in model.slopes:
        values = [slope.centre if row[slope.name] is None else row[slope.name] for row in rows]
        total += np.outer(np.clip(values, slope.low, slope.high) - slope.centre, slope.points)
    for lookup in model.lookups:
        for at, cell in enumerate(zip(*(_bins(axis, rows) for axis in lookup.axes), strict=True)):
            total[at] += lookup.points.get(cell, 0)
    return total


def _bins(axis, rows):
    values = [row[axis.name] for row in rows]
    if axis.minus:
        pairs = zip(values, (row[axis.minus] for row in rows), strict=True)
        values = [None if None in pair else pair[0] - axis.factor * pair[1] for pair in pairs]
    if axis.values is None:
        return [0 if value is None else 1 + bisect_left(axis.cuts, value) for value in values]
    place = {value: at for at, value in enumerate(axis.values)}
    return [place.get(value, len(place)) for value in values]


def varied_model(rng, dimensions):
    """Over the text `t` and the numbers `n`, `x` and `y`."""

    def points(cells):
        return rng.normal(size=(cells, dimensions)) * (np.arange(dimensions) >= (dimensions > 1))

    def table(*axes):
        cells = [*product(*(range(axis.size) for axis in axes))]
        listed = zip(cells, map(tuple, points(len(cells)).tolist()), strict=True)
        return Lookup(axes, {cell: own for cell, own in listed if rng.random() < 0.8})

    few, many = (
        Axis("t", None, values=(*LABELS[:5], None)),
        Axis("t", None, values=tuple(LABELS[1:])),
    )
    text_key = Axis("t", None, values=(*LABELS[:30], None, *LABELS[35:]))
    number_key = Axis("n", None, values=(None, *map(float, range(-5, 30))))
    halves, fine = Axis("x", None, (0.0,)), Axis("y", None, tuple(np.linspace(-2, 2, 17).tolist()))
    lookups = (
        *(table(axis) for axis in (few, many, halves, fine, Axis("n", None, values=(0.0, 2.0)))),
        *(table(*axes) for axes in [(few, halves), (fine, many), (number_key, halves, few)]),
        table(Axis("x", None, (-1.0, 0.0), minus="y", factor=0.5)),
        table(Axis("t", None, values=(None,))),
        table(Axis("n", None, (-2.0, 0.5, 7.0))),
        Lookup((halves,), {}),
        *(Lookup((key,), DensePoints(points(key.size - 1))) for key in (text_key, number_key)),
    )
    constant, slope = map(tuple, points(2).tolist())
    classes = tuple(map(str, range(dimensions))) if dimensions > 1 else ()
    ranges = [("x", -1.0, 1.5), ("n", -7.0, 32.0), ("n", -7.0, 20.0)]
    slopes = tuple(Slope(name, None, low, high, 0.25, slope) for name, low, high in ranges)
    return Model(classes, constant, slopes, lookups)


def varied_rows(rng, count=400):
    quarters = [*(np.arange(-12, 12) / 4).tolist(), None]
    choices = {"t": [*LABELS, "new", None], "n": [*map(float, range(-7, 33)), -0.0, None]}
    choices |= {"x": [*quarters, np.inf], "y": quarters}
    return [
        {name: own[rng.integers(len(own))] for name, own in choices.items()} for _ in range(count)
    ]


def as_query(engine, rows):
    """With their place as `id`."""
    arrays, columns = {"id": np.arange(len(rows))}, {"id": "id"}
    for name in rows[0]:
        values, filler = [row[name] for row in rows], "" if name == "t" else 0.0
        filled = [filler if value is None else value for value in values]
        arrays[name] = np.array(filled, object if name == "t" else float)
        arrays[f"has_{name}"] = np.array([value is not None for value in values], np.int64)
        columns[name] = f"case when has_{name} = 1 then {name} end"
    return f"select {aliased(columns)} from {engine.upload(arrays)}"


def check(engine, model, rng, spans=None):
    rows, aliases = varied_rows(rng), {each: each[0] for each in inputs_read(model)}
    query = points_query(engine, model, as_query(engine, rows), aliases, engine.upload, spans=spans)
    names = [f"s{at}" for at in range(len(model.constant))]
    given = [each.name for each in engine.describe(f"({query})").columns]
    assert [name for name in given if not name.startswith("points_")] == ["id", *rows[0], *names]
    found = engine.rows(f"select {', '.join(names)} from ({query}) order by id")
    np.testing.assert_allclose(found, sums(model, rows), atol=1e-12)
