"""Builds the work table of the gain: drawn, binned, dealt into folds for cross-fitting."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column
from sqlfs.engines.templates import comma_list, double, seeded_hash
from sqlfs.errors import named
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.binning import Binned, bin_inputs
from sqlfs.preparation.sample.dichotomies import split_classes
from sqlfs.preparation.sample.drawing import draw
from sqlfs.preparation.sample.inputs import Input, list_inputs
from sqlfs.preparation.sample.keys import find_group, possible_keys

ROWS = 30_000
"""The budget of work: about so many rows are visited by each statement of a first search."""
# A row of more columns than this counts as several.
_COLUMNS_PER_ROW = 100
_MIN_ROWS = 2000
_FOLDS = 5
# Each replica copies the codes, so a short table of thousands of columns gets fewer.
_MAX_CODES = 20_000_000
# So many pieces fall into the folds almost as single rows would.
_MAX_PIECES = 16
_EARLIER_SHARE = 0.75
# Real tables have a few equal rows, which are not worth a warning.
_NOTABLE_COPIES = 0.1
# Fewer pieces of evidence than this hide even strong effects.
_FEW_GROUPS = 10
_TAIL_SHARES = (0.002, 0.05, 0.95, 0.998)
# In ranges of the middle 90% of the values: beyond this lie errors and special codes.
_FENCE = 5


@dataclass(frozen=True)
class Sample:
    engine: Engine
    table: str
    """See sql/sample/work.sql."""
    bins: dict[bool, str]
    inputs: list[Input]
    fine: NDArray[np.int64]
    coarse: NDArray[np.int64]
    replicas: int
    """How many models are fitted side by side, each without one fold."""
    intercepts: NDArray[np.float64]
    """The prediction of each node that knows no column: log odds, or 0 for a numeric target."""
    is_numeric: bool
    pieces: int
    """About how many of its rows are screened at the root."""
    visits: int
    """The rows of the work table."""
    rows: int
    """The table's rows that are in it."""
    is_whole: bool
    by_time: bool
    group: Column | None
    """Given or detected."""
    copies: float
    """The share of the rows that only repeat another, and are no evidence of their own."""
    warnings: list[str]

    @property
    def nodes(self) -> int:
        return len(self.intercepts)

    def release(self) -> None:
        for table in (self.table, *self.bins.values()):
            self.engine.release(table)


def draw_sample(
    dataset: Dataset, seed: int, *, balanced: bool = False, effort: float = 1
) -> Sample:
    """The dataset must have a usable column. `effort` multiplies the budget of work."""
    rows, roles, engine = dataset.rows, dataset.roles, dataset.rows.engine
    inputs = list_inputs(dataset)
    keys = [roles.group] if roles.group else possible_keys(dataset)
    # A row is visited once for each node on the way to its class.
    nodes_per_row = 1 if rows.number else math.log2(len(rows.class_names))
    cost = max(len(inputs) / _COLUMNS_PER_ROW, 1) * math.sqrt(nodes_per_row)
    size = max(int(effort * ROWS / cost), _MIN_ROWS)
    drawn = draw(dataset, inputs, keys, size, seed)
    binned = bin_inputs(engine, drawn.table, inputs, rows.count, may_be_copies=not roles.count)
    engine.release(drawn.table)
    group = roles.group or find_group(dataset, keys, inputs, binned)

    found = engine.arrays(engine.sql("sample/totals", table=binned.table))
    totals = {name: np.zeros(len(rows.class_names)) for name in found}
    for name, values in found.items():
        totals[name][found["label"]] = values
    weights = np.maximum(totals["weight"], 1)
    by_class = 1 / weights if balanced else np.ones(len(weights))
    # Scaled to the effective sample size, weights are as much evidence as rows would be.
    scales = by_class * (by_class @ weights) / _rounded(float(by_class**2 @ totals["squares"]))
    pieces = int(min(totals["repeats"].max(), _MAX_PIECES))
    patterns, copies = int(totals["patterns"].sum()), totals["copies"].sum() / totals["n"].sum()

    if rows.number:
        node, depth, intercepts = "0", 1, np.zeros(1)
        y = _standardised_target(engine, binned)
    else:
        tree = split_classes((weights * by_class).tolist())
        depth, intercepts = tree.node.shape[1], np.log(tree.weights[:, 1] / tree.weights[:, 0])
        node, y = (
            engine.functions.lookup(each.ravel(), f"label * {depth} + step")
            for each in (tree.node, tree.side)
        )
    size = int(min(patterns * pieces, (totals["n"] - totals["copies"]).sum(), max(size, patterns)))
    visits = size * nodes_per_row
    room = min(max(int(_MAX_CODES / visits / len(inputs)), 2), _FOLDS)
    replicas = 1 if roles.time else min(math.ceil(0.8 * ROWS / visits), room)
    member_of = (
        engine.functions.item("keys", keys.index(group)) if group else "cast(null as string)"
    )
    cut = engine.sql("sample/pieces", table=binned.table, most=pieces, group=member_of)
    relative = engine.functions.lookup((2**40 * scales / scales.max()).astype(int), "label")
    table = engine.materialize(
        engine.sql(
            "sample/work",
            folded=_deal_folds(dataset, cut, group, seed),
            replicas=replicas,
            depth=depth,
            node=node,
            nodes=len(intercepts),
            y=y,
            uniform=seeded_hash(["number_hash", "text_hash", "piece"], seed + 2),
            # Where rows are scarce the search needs them all, and only the fits leave some out.
            screens_held=int(replicas > 1),
            scale=f"({relative} * {double(scales.max() / 2**40)})",
        )
    )
    engine.release(binned.table)
    return Sample(
        engine=engine,
        table=table,
        bins=binned.bins,
        inputs=inputs,
        fine=binned.fine,
        coarse=binned.coarse,
        replicas=replicas,
        intercepts=intercepts,
        is_numeric=bool(rows.number),
        pieces=size,
        visits=engine.count(table),
        rows=int(totals["n"].sum()),
        is_whole=drawn.is_whole,
        by_time=bool(roles.time),
        group=group,
        copies=float(copies),
        warnings=[*_few_groups(dataset, table), *_warnings(None if roles.group else group, copies)],
    )


def _rounded(total: float) -> float:
    """Threads add doubles in any order, which shows in the last digits."""
    return float(f"{total:.6g}")


def _standardised_target(engine: Engine, binned: Binned) -> str:
    """Winsorised, so that a few extreme rows cannot decide."""
    shares = comma_list(
        f"max(case when below <= floor({double(share)} * (levels - 1) + 0.5e0) then target end)"
        for share in _TAIL_SHARES
    )
    statement = engine.sql("sample/fences", table=binned.table, shares=shares)
    [(lowest, low, high, highest)] = engine.rows(statement)
    reach = _FENCE * (high - low)
    lowest, highest = max(lowest, low - reach), min(highest, high + reach)
    clipped = f"greatest(least(target, {double(highest)}), {double(lowest)})"
    scaled = f"(({clipped} - {double(lowest)}) / {double(highest - lowest or 1)})"
    [(mean, square)] = engine.rows(engine.sql("sample/moments", table=binned.table, target=scaled))
    deviation = math.sqrt(max(square - mean**2, 0)) or 1
    return f"({scaled} - {double(_rounded(mean))}) / {double(_rounded(deviation))}"


def _deal_folds(dataset: Dataset, pieces: str, group: Column | None, seed: int) -> str:
    sql = dataset.rows.engine.sql
    if not (group or dataset.roles.time):
        uniform = seeded_hash(["number_hash", "text_hash", "piece"], seed + 1)
        return sql("sample/random_folds", pieces=pieces, uniform=uniform, folds=_FOLDS)
    units = sql("sample/units", pieces=pieces)
    if dataset.roles.time:
        return sql("sample/time_folds", units=units, earlier=double(_EARLIER_SHARE))
    return sql("sample/group_folds", units=units, uniform=seeded_hash(["unit"], seed), folds=_FOLDS)


def _few_groups(dataset: Dataset, table: str) -> list[str]:
    engine, group = dataset.rows.engine, dataset.roles.group
    if group is None:
        return []
    [(groups,)] = engine.rows(engine.sql("sample/count_groups", table=table))
    if groups >= _FEW_GROUPS:
        return []
    return [
        f"{named('group')}: {group.name!r} has only {groups} groups, and each is one piece of "
        "evidence, so columns that tell may be missed."
    ]


def _warnings(detected: Column | None, copies: float) -> list[str]:
    warnings = []
    if detected:
        warnings.append(
            f"{detected.name!r} repeats and fixes most other columns, so it was taken as the "
            f"group: rows that share it are one piece of evidence. {named('group')} names another."
        )
    if copies >= _NOTABLE_COPIES:
        warnings.append(
            f"{copies:.0%} of the rows are copies of others, as a join or oversampling leaves "
            "them, and were not taken as new evidence. If each is an observation of its own, "
            f"merge them and name their number with {named('count')}."
        )
    return warnings
