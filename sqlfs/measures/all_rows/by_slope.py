"""Tests numbers against the residuals of all rows: a score test of a slope and a few steps.

SQL sums the products. Their covariance needs no such precision, and comes from the sample.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.engines.templates import aliased, double
from sqlfs.measures.all_rows.amounts import Figure
from sqlfs.measures.all_rows.fragments import clipped
from sqlfs.measures.all_rows.residuals import AllResiduals, Test
from sqlfs.model.binning import COARSE
from sqlfs.preparation.labelled import chunks

# More would make a statement slow to plan.
_SUMS_PER_SCAN = 1500
# What other columns leave of a function is not trusted below this share of its variance.
_LEAST_LEFT = 1e-3


class SlopeTests:
    def __init__(
        self, residuals: AllResiduals, has_steps: Mapping[int, bool], beside: Sequence[int]
    ) -> None:
        """Each input of `has_steps` is tested for what it adds to the slopes of those `beside` it,
        since the model has their coefficients only from the sample."""
        self._residuals, self._rows = residuals, residuals.scored.rows
        self._has_steps = dict.fromkeys(beside, False) | dict(has_steps)
        self._tested, self._beside = list(has_steps), beside
        self._products: dict[int, Floats] = {}
        """By input: by function, residual and stratum."""
        inputs = max(_SUMS_PER_SCAN // len(residuals.names) // (COARSE + 1), 1)
        for some in [*chunks(list(self._has_steps), inputs)] or [[]]:
            self._sum(some)

    @property
    def levels(self) -> Floats:
        """By residual and period: its mean for each unit of weighted size."""
        count = self._residuals.scored.periods.number
        sizes = sum_by(self._periods, self._sizes, count).clip(1e-300)
        return np.array([sum_by(self._periods, each, count) / sizes for each in self._totals])

    def __iter__(self) -> Iterator[tuple[int, Test]]:
        shares = self._residuals.variance_shares
        known, its_products = self._centred(self._beside)
        inverse = np.linalg.pinv((known * shares) @ known.T, _LEAST_LEFT / 10, hermitian=True)
        for index in self._tested:
            values, products = self._centred([index])
            weighted = values * shares
            loadings = weighted @ known.T @ inverse
            products -= np.tensordot(loadings, its_products, 1)
            covariance = weighted @ values.T
            variances, directions = np.linalg.eigh(covariance - loadings @ known @ weighted.T)
            if (kept := variances > _LEAST_LEFT * covariance.diagonal().min() + 1e-9).any():
                basis = (directions[:, kept] / np.sqrt(variances[kept])).T
                yield index, self._test(np.tensordot(basis, products, 1))

    def _test(self, products: Floats) -> Test:
        """Of functions that are orthonormal."""
        scores = products / np.sqrt(self._squares.sum(1, keepdims=True) + 1e-300)
        scores, design_effect = scores.reshape(-1, scores.shape[-1]), 1.0
        for clusters in (self._periods, self._parts):
            own = np.array([sum_by(clusters, each) for each in scores])[:, np.unique(clusters)]
            if (count := own.shape[1]) > 1:
                design_effect = max(design_effect, count * own.var(1, ddof=1).mean())
        chi_square, freedom = float(np.square(scores.sum(1)).sum()), len(scores)
        return Test.of(chi_square / design_effect, freedom, chi_square - freedom * design_effect)

    def _sum(self, indices: Sequence[int]) -> None:
        residuals, engine = self._residuals, self._residuals.scored.table.engine
        functions = {index: [each.sql for each in self._functions(index)] for index in indices}
        named = {f"f{at}_{n}": sql for at, own in functions.items() for n, sql in enumerate(own)}
        summands = ["weight * size", *(f"{r} * {r} / frequency" for r in residuals.names)]
        summands += [
            f"{r}{times}" for times in ("", *(f" * {f}" for f in named)) for r in residuals.names
        ]
        statement = engine.sql(
            "all_rows/products",
            rows=residuals.query({f"v{at}": self._rows.sample.inputs[at].value for at in indices}),
            functions=aliased({"one": 1, **named}),
            sums=aliased({f"sum{at}": f"sum({each})" for at, each in enumerate(summands)}),
        )
        # A function that is always NULL has no sum.
        found = np.nan_to_num(np.array(sorted(engine.rows(statement)), float)).T
        self._periods, self._parts = found[:2].astype(np.intp)
        self._sizes, by_residual = (
            found[2],
            found[3:].reshape(-1, len(residuals.names), found.shape[1]),
        )
        self._squares, self._totals = by_residual[:2]
        ends = np.cumsum([len(own) for own in functions.values()], dtype=np.intp)
        self._products |= zip(indices, np.split(by_residual[2:], ends), strict=False)

    def _functions(self, index: int) -> Iterator[Figure]:
        """Each is NULL or 0 where the value is missing, but for one that says so."""
        rows, name = self._rows, f"v{index}"
        values, centre, spread = rows.values[index], rows.centre[index], rows.spread[index] or 1
        each, low, high = rows.sample.inputs[index], rows.low[index], rows.high[index]
        profile = self._residuals.dataset.usable[each.feature]
        is_within = not (each.part or profile.has_infinities or profile.low < low)
        bounded = name if is_within and profile.high <= high else clipped(name, low, high)
        slope = f"({bounded} - {double(centre)})"
        yield Figure(f"{slope} * {double(1 / spread)}", rows.linear[index])
        if (is_missing := np.isnan(values)).any():
            yield Figure(f"cast({name} is null as integer)", is_missing.astype(np.float32))
        for cut in rows.bins(index, COARSE).cuts if self._has_steps[index] else ():
            yield Figure(
                f"cast({name} > {double(cut)} as integer)", (values > cut).astype(np.float32)
            )

    def _centred(self, indices: Sequence[int]) -> tuple[Floats, Floats]:
        """Their functions on the sample, and their products, less each period's mean."""
        periods, shares = self._residuals.scored.periods, self._residuals.variance_shares
        functions = [each.values for index in indices for each in self._functions(index)]
        values = np.reshape(functions, (-1, len(shares))).astype(float)
        members = (periods.of_sample == np.arange(periods.number)[:, None]) * shares
        means = values @ members.T / members.sum(1)
        products = np.concatenate([self._totals[None][:0], *map(self._products.get, indices)])
        shifts = means[:, None, self._periods] * self._totals
        return values - means[:, periods.of_sample], products - shifts
