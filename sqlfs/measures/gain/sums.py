"""Gradient histograms and Gram matrices: all that SQL tells of a model's residuals.

For classes, the curvature is |residual| / 2 and not p(1 - p). Its expectation is the same, but it
bounds what one row of a rare class can prove, and makes the step Mantel and Haenszel's odds ratio.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Arrays
from sqlfs.engines.templates import aliased, balanced, comma_list, double, union_all
from sqlfs.measures.gain.model import (
    Floats,
    Function,
    Model,
    Term,
    cell_count,
    cell_sql,
    combine,
    functions_sql,
)
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import (
    COARSE_BINS,
    COARSE_SHIFT,
    FINE_MASK,
    INPUT_SHIFT,
)

SCREENED, TRAINING = "screened = 1", "held = 0"

_UNIT, _GRAM_UNIT = 2**20, 2**14
_PART_SHIFT = 42
_CELL_MASK = 2**INPUT_SHIFT - 1
# Without it, a fit that is nearly perfect would make the least rounding look like signal.
_MIN_VARIANCE = 1e-5
# The cost of a step grows with the square of its directions.
_MAX_SCALABLE = 12
# Storing the residuals copies every code, and saves looking up each term a few times over.
_COPIES_PER_LOOKUP = 3
# Sending a cell of a table as text takes as long as so many lookups.
_LOOKUPS_PER_CELL = 30
# More lookups in a list take longer to plan than filtering every code does.
_MAX_PICKED = 16


class Pairing(NamedTuple):
    """Inputs whose coarse bins are crossed with the cells of a partner."""

    partner: Term
    inputs: Sequence[int]
    """In rising order."""


class Gram(NamedTuple):
    """Each array is by held (0 or 1), replica and node, and then by function."""

    loss: Floats
    weight: Floats
    gradient: Floats
    matrix: Floats

    def loss_after(self, step: Floats) -> Floats:
        """To second order, for the training rows and the held-out rows."""
        curved = (self.matrix @ step[..., None])[..., 0]
        return (self.loss - ((self.gradient - curved / 2) * step).sum(-1)).sum((1, 2))  # type: ignore[no-any-return]


def bin_starts(sample: Sample) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(sample.fine)])


class Residuals:
    """A model's residuals as a relation, which lasts for a `with` block."""

    def __init__(self, sample: Sample, model: Model) -> None:
        self.sample, self.model = sample, model
        self.scalable = list(model.components)[:_MAX_SCALABLE]
        """The owners of the components that a step may rescale."""
        self.deviation = math.sqrt(max(model.variance, _MIN_VARIANCE))
        """Sums are returned in this unit, in which a row of weight 1 has variance 1."""
        functions = [each.function for each in model.components.values()]
        fixed: list[Function] = [{(): model.intercept[..., None]}, *functions[_MAX_SCALABLE:]]
        tables, values = functions_sql(
            sample, [combine(*((1.0, each) for each in fixed)), *functions[:_MAX_SCALABLE]]
        )
        parts = {f"f{at}": value for at, value in enumerate(values)}
        query = sample.engine.sql(
            "gain/residuals",
            table=self._in_halves(sample.table),
            tables=tables,
            parts=aliased(parts),
            names=comma_list(parts),
            prediction=balanced(list(parts), "+"),
            link="eta" if sample.is_numeric else "1 / (1 + exp(-eta))",
        )
        sizes = [table.size for function in functions for table in function.values()]
        lookups = len(sizes) + _LOOKUPS_PER_CELL * sum(sizes) / sample.visits
        is_stored = _COPIES_PER_LOOKUP * lookups > len(sample.inputs)
        self._stored = sample.engine.materialize(query) if is_stored else None
        self.table = f"({self._in_halves(self._stored) if self._stored else query}) as residuals"

    def _in_halves(self, table: str) -> str:
        half = self.sample.visits // 2
        return self.sample.engine.sql("preparation/halves", table=table, number="rowid", half=half)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._stored and error_type is None:
            self.sample.engine.release(self._stored)

    def screen(self, pairings: Sequence[Pairing]) -> list[Floats]:
        """Gradient, curvature and variance along the first axis of each array.

        The first is by node and bin, where `bin_starts` says where each input's bins begin. Then
        follows one for each pairing, by input, node, cell of the partner, and coarse bin.
        """
        sample = self.sample
        queries = [self._sums_query(SCREENED, "node")] + [
            self._sums_query(
                SCREENED,
                f"node + {at * sample.nodes}",
                cell=cell_sql(sample, partner),
                key=f"shared + code - (code & {FINE_MASK})",
                **self._only(inputs),
            )
            for at, (partner, inputs) in enumerate(pairings, 1)
        ]
        part, index, cell, sums = self._decode(sample.engine.arrays(union_all(queries)))
        (query, node), fine = np.divmod(part, sample.nodes), cell & FINE_MASK
        starts, own = bin_starts(sample), query == 0
        places = node[own], starts[index[own]] + fine[own]
        found = [_dense(sums[:, own], places, (sample.nodes, starts[-1]))]
        for at, (partner, inputs) in enumerate(pairings, 1):
            own = query == at
            position = np.searchsorted(inputs, index[own])
            axes = position, node[own], fine[own], cell[own] >> COARSE_SHIFT
            shape = len(inputs), sample.nodes, cell_count(sample, partner), COARSE_BINS
            found.append(_dense(sums[:, own], axes, shape))
        return found

    def by_fold(self, inputs: Sequence[int]) -> tuple[Floats, float]:
        """Some inputs' sums by held (0 or 1), replica, node and bin; and the held-out loss."""
        sample, starts = self.sample, bin_starts(self.sample)
        parts = sample.replicas * sample.nodes
        query = self._sums_query("true", f"held * {parts} + part", **self._only(inputs))
        part, index, cell, sums = self._decode(sample.engine.arrays(query))
        dense = _dense(sums, (part, starts[index] + (cell & FINE_MASK)), (2 * parts, starts[-1]))
        loss = max(float(self.gram([]).loss[1].sum()), 1e-12)
        return dense.reshape(3, 2, sample.replicas, sample.nodes, -1), loss

    def of_terms(self, terms: Sequence[Term], rows: str) -> list[Floats]:
        """Each term's sums by replica, node and cell. Screened rows count as one replica."""
        sample = self.sample
        cells = [f"{at << INPUT_SHIFT} + {cell_sql(sample, term)}" for at, term in enumerate(terms)]
        codes = sample.engine.functions.list_of(cells, "bigint")
        query = self._sums_query(rows, "node" if rows == SCREENED else "part", codes=codes)
        part, index, cell, sums = self._decode(sample.engine.arrays(query))
        starts = np.cumsum([0, *(cell_count(sample, term) for term in terms)])
        replicas = 1 if rows == SCREENED else sample.replicas
        dense = _dense(sums, (part, starts[index] + cell), (replicas * sample.nodes, starts[-1]))
        return np.split(dense.reshape(3, replicas, sample.nodes, -1), starts[1:-1], axis=-1)

    def gram(self, functions: Sequence[Function], *, scalable: bool = True) -> Gram:
        """Along a constant, the scalable components, and the given functions."""
        sample = self.sample
        tables, new = functions_sql(sample, functions)
        old = [f"f{at}" for at, _ in enumerate(self.scalable, 1) if scalable]
        scaled = ["root", *(f"root * {each}" for each in old + new)]
        rows, columns = np.tril_indices(len(scaled) + 1)
        products = {f"p{a}_{b}": f"sum(u{a} * u{b})" for a, b in zip(rows, columns, strict=True)}
        found = sample.engine.arrays(
            sample.engine.sql(
                "gain/gram",
                residuals=self.table,
                tables=tables,
                unit=_GRAM_UNIT,
                curvature=self._curvature,
                loss="r * r / 2" if sample.is_numeric else "-ln(1 - abs(r) + 1e-9)",
                functions=aliased(
                    {
                        f"u{at}": f"cast(floor({u} + 0.5e0) as double)"
                        for at, u in enumerate(scaled, 1)
                    }
                ),
                products=aliased(products),
            )
        )
        values = np.zeros((2, sample.replicas * sample.nodes, 2 + len(products)))
        values[found["held"], found["part"]] = np.column_stack(
            [found[name] for name in ("loss", "weight", *products)]
        )
        values = values.reshape(2, sample.replicas, sample.nodes, -1) / _GRAM_UNIT**2
        matrix = np.zeros((*values.shape[:3], len(scaled) + 1, len(scaled) + 1))
        matrix[..., rows, columns] = matrix[..., columns, rows] = values[..., 2:]
        return Gram(values[..., 0], values[..., 1], matrix[..., 0, 1:], matrix[..., 1:, 1:])

    def is_among(self, inputs: Sequence[int]) -> str:
        """SQL over a code."""
        is_among = np.isin(np.arange(len(self.sample.inputs)), inputs).astype(int)
        lookup = self.sample.engine.functions.lookup(is_among, f"(code >> {INPUT_SHIFT})")
        return "true" if is_among.all() else f"{lookup} = 1"

    def _only(self, inputs: Sequence[int]) -> dict[str, str]:
        """How a query gets just these inputs' codes: a few are picked, and many filtered."""
        if not 0 < len(inputs) <= _MAX_PICKED:
            return {"condition": self.is_among(inputs)}
        functions = self.sample.engine.functions
        return {"codes": functions.list_of((functions.item("codes", i) for i in inputs), "bigint")}

    @property
    def _curvature(self) -> str:
        return "1" if self.sample.is_numeric else "abs(r) / 2"

    def _sums_query(
        self,
        rows: str,
        part: str,
        *,
        cell: str = "0",
        codes: str = "codes",
        key: str = "shared + code",
        condition: str = "true",
    ) -> str:
        engine = self.sample.engine
        # With a third of each row's own square, the test holds under any tails (Delyon, 2009).
        robust = f"(r * r / {double(self.deviation**2)} + 2) / 3"
        gradients = engine.sql(
            "gain/gradients",
            residuals=self.table,
            rows=rows,
            unit=_UNIT,
            scale=double(1 / self.deviation),
            curvature=self._curvature,
            spread=robust if self.sample.is_numeric else self._curvature,
            shared=f"cast({part} as bigint) * {2**_PART_SHIFT} + {cell}",
            codes=engine.functions.unnest(codes),
            key=key,
            condition=condition,
        )
        query = "gain/clustered_sums" if self.sample.group else "gain/sums"
        return engine.sql(query, gradients=gradients, unit=_UNIT, shift=INPUT_SHIFT)

    def _decode(
        self, found: Arrays
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], Floats]:
        key = found["key"]
        index = (key & (2**_PART_SHIFT - 1)) >> INPUT_SHIFT
        sums = np.array([found["g"], found["h"], found["v"]]) / _UNIT
        return key >> _PART_SHIFT, index, key & _CELL_MASK, sums


def _dense(sums: Floats, places: tuple[NDArray[np.int64], ...], shape: tuple[int, ...]) -> Floats:
    flat, size = np.ravel_multi_index(places, shape) if sums.size else places[0], math.prod(shape)
    return np.array([np.bincount(flat, each, size) for each in sums], float).reshape(3, *shape)
