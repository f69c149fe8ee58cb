"""Scores all rows with a fit to the sample."""

import pickle
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.engines.base import Arrays
from sqlfs.engines.templates import aliased, comma_list, double
from sqlfs.measures.all_rows.amounts import Figure, amounts_of, codes_of, means_of, ones, size_of
from sqlfs.measures.all_rows.fragments import of_period
from sqlfs.measures.all_rows.strata import by_period
from sqlfs.measures.points import inputs_read, points_query
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.classes import ManyClasses
from sqlfs.model.predictor import own_scales
from sqlfs.model.scorecard import Scorecard
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.inputs import input_names
from sqlfs.results.model import IDENTITY, Model


class Scored:
    """Each list of figures is by amount, and its SQL is for `query`."""

    def __init__(self, dataset: Dataset, fit: Fit) -> None:
        self.table, self.rows = table, rows = dataset.rows, fit.moments.design.rows
        self.periods, self._names = (
            by_period(dataset, rows),
            input_names(dataset, rows.sample.inputs),
        )
        self._uploads: dict[bytes, str] = {}
        self._spans = {
            name: range(int(profile.low), int(profile.high) + 1)
            for name, each in zip(self._names, rows.sample.inputs, strict=True)
            if each.is_integer
            and max(-(profile := dataset.usable[each.feature]).low, profile.high) < 2**53
        }
        self.has_codes = isinstance(fit.moments.design.target.kind, ManyClasses)
        unit = rows.sample.weights.sum() / table.count
        masses = sum_by(rows.sample.originals, rows.sample.masses)[rows.drawn]
        self.weight = Figure(f"cast({table.mass} as double) / {double(unit)}", masses / unit)
        """About 1 for an average row. A row of the sample has that of its copies too."""
        if self.has_codes:
            # A softmax over so many classes would cost too much, so only the sample has a model.
            self.model, self.size = Model((), (), (), ()), ones(rows)
            self.observed = codes_of(table, rows)
            pairs = zip(self.null, self.observed, strict=True)
            self.expected = [Figure(null.sql, _projected(own.values, fit)) for null, own in pairs]
            return
        card = Scorecard(fit, own_scales(fit))
        self.model, sums = card.model(self._names, table.class_names), card.sample_sums()
        self.size, self.observed = size_of(table, fit, sums), amounts_of(table, rows, self.model)
        self.expected = [
            self._at_level(Figure(f"size * {sql}", self.size.values * means), own)
            for (sql, means), own in zip(means_of(self.model, sums), self.observed, strict=True)
        ]

    @cached_property
    def null(self) -> list[Figure]:
        """What is expected without any column."""
        size, periods = self.size.values, self.periods.of_sample
        return [Figure(f"(size * {of_period(x)})", size * x[periods]) for x in self.levels]

    @cached_property
    def levels(self) -> list[Floats]:
        """By amount and period: its mean for a size of 1."""
        periods, weights = self.periods.of_sample, self.rows.natural_weights
        sizes = sum_by(periods, weights * self.size.values).clip(1e-300)
        return [sum_by(periods, weights * each.values) / sizes for each in self.observed]

    @cached_property
    def mean_size(self) -> float:
        return float(np.average(self.size.values, weights=self.rows.natural_weights))

    def query(self, values: Mapping[str, str], figures: Mapping[str, str]) -> str:
        """Gives `weight`, `size`, `frequency`, `period`, and the `values` and `figures` under their
        keys. The values are SQL over the table's own columns."""
        table, engine = self.table, self.table.engine
        carried = {**values, "weight": self.weight.sql, "size": self.size.sql}
        carried |= {"frequency": table.frequency, "period": self.periods.sql}
        aliases = {name: f"x{at}" for at, name in enumerate(inputs_read(self.model))}
        inputs = dict(zip(self._names, self.rows.sample.inputs, strict=True))
        read = {alias: inputs[name].value for name, alias in aliases.items()}
        rows = table.select(carried | read | {"number": table.event or table.number or "0"})
        if not self.has_codes:
            rows = points_query(engine, self.model, rows, aliases, self._upload, spans=self._spans)
        columns = comma_list([*carried, aliased(figures)])
        return engine.select(columns, f"({rows}) as scored")

    def _upload(self, columns: Arrays) -> str:
        """Once, however many queries join it."""
        if (key := pickle.dumps(columns)) not in self._uploads:
            self._uploads[key] = self.table.engine.upload(columns)
        return self._uploads[key]

    def _at_level(self, expected: Figure, observed: Figure) -> Figure:
        """Moved to the target's level in each period, so that a trend counts for no column."""
        periods, weights = self.periods.of_sample, self.rows.natural_weights
        seen, own = (sum_by(periods, weights * each.values) for each in (observed, expected))
        if self.model.link == IDENTITY:
            shifts = (seen - own) / sum_by(periods, weights)
            return Figure(
                f"({expected.sql} + {of_period(shifts)})", expected.values + shifts[periods]
            )
        factors = seen / own.clip(1e-300)
        return Figure(
            f"({expected.sql} * {of_period(factors)})", expected.values * factors[periods]
        )


def _projected(values: Floats, fit: Fit) -> Floats:
    roots = np.sqrt(fit.moments.design.rows.natural_weights)
    scores = np.vstack([np.ones(len(values)), fit.fitted()])
    return np.asarray(np.linalg.lstsq((scores * roots).T, values * roots, rcond=1e-5)[0] @ scores)
