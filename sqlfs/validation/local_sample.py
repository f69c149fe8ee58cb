"""Case-control sampling of the rows that validation holds in memory."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column
from sqlfs.engines.templates import bisect_case, comma_list, double, seeded_hash
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.profile import NOMINAL, Profile
from sqlfs.preparation.sample.inputs import list_inputs
from sqlfs.validation.examples import Examples, Floats, Integers

if TYPE_CHECKING:
    import pandas as pd

# A class gets at least this part of an equal share of the sample, if it has the rows.
_MIN_CLASS_PART = 0.25
# Beyond this a time does not fit in microseconds.
_MAX_SECONDS = 1e12


@dataclass(frozen=True)
class LocalSample:
    profiles: Sequence[Profile]
    rows: Examples
    """A column for each profile, and then the parts of dates."""
    owners: list[str]
    """The name of the table's column that each of those comes from."""
    shares: Floats
    """For each class, the share of its rows that was drawn."""
    times: Floats | None
    is_grouped: bool
    """Whether the units are those of a group column. A selection finds copies by itself."""

    @property
    def names(self) -> list[str]:
        return [profile.name for profile in self.profiles]

    def examples(self, names: Collection[str]) -> Examples:
        own = np.array([owner in names for owner in self.owners], dtype=bool)
        return replace(self.rows, values=self.rows.values[:, own], levels=self.rows.levels[own])

    def frame(self) -> "pd.DataFrame":
        """The table's columns, with codes for nominal values."""
        import pandas as pd

        columns: dict[str, Any] = dict(zip(self.names, self.rows.values.T, strict=False))
        for name in set(self.owners[len(self.profiles) :]):
            columns[name] = (1e6 * columns[name].clip(-_MAX_SECONDS, _MAX_SECONDS)).astype("M8[us]")
        return pd.DataFrame(columns, index=range(len(self.rows)))


def fetch_sample(
    dataset: Dataset,
    profiles: Sequence[Profile],
    *,
    group: Column | None,
    has_copies: bool,
    max_rows: int,
    seed: int,
) -> LocalSample:
    """A row with a count is drawn as that many rows."""
    rows, engine, time = dataset.rows, dataset.rows.engine, dataset.roles.time
    # By name, so that the order of the table's columns can change nothing.
    keys = {each: f"c{n}" for n, each in enumerate(sorted(profiles, key=lambda p: p.name))}
    exact = {key: each.value(rows) for each, key in keys.items() if each.kind == NOMINAL}
    numbers = {key: each.as_double(rows) for each, key in keys.items() if key not in exact}
    # A selection may take a date for its hour, weekday or month, so the judge must see them too.
    parts = {f"p{n}": each for n, each in enumerate(list_inputs(dataset)) if each.part}
    numbers |= {key: each.value for key, each in parts.items()}
    numbers |= {"target": rows.number or rows.label}
    numbers |= {"weight": engine.as_number(dataset.roles.weight) if dataset.roles.weight else "1"}
    if time:
        numbers["moment"] = engine.as_number(time)
    elif group:
        exact["member"] = engine.as_exact(group)
    n_classes = 0 if rows.number else len(rows.class_counts)
    shares = class_shares(rows.class_counts if n_classes else [rows.count], max_rows)
    with engine.scratch():
        drawn = _fetch(engine, _draw(dataset, exact | numbers, shares, seed), exact, numbers)

    copies = drawn["quota"].astype(np.intp) * (drawn["weight"] > 0)
    if time:
        copies[np.isnan(drawn["moment"])] = 0
    sort_keys = [*keys.values(), "moment", "member", "target", "weight"]
    order = np.lexsort([drawn[key] for key in reversed(sort_keys) if key in drawn])
    taken = order.repeat(copies[order])
    drawn = {key: column[taken] for key, column in drawn.items()}

    columns = [(each.name, drawn[keys[each]], keys[each] in exact) for each in profiles]
    columns += [
        (dataset.usable[each.feature].name, drawn[key], True) for key, each in parts.items()
    ]
    values = np.empty((len(taken), len(columns)), order="F")
    levels = np.zeros(len(columns), np.intp)
    for index, (_, column, is_nominal) in enumerate(columns):
        values[:, index] = _codes(column) if is_nominal else column
        levels[index] = is_nominal and np.nanmax(values[:, index], initial=0) + 1
    alike = [drawn[key] for key in (*keys.values(), "target")] if has_copies else None
    units = _units(len(taken), drawn.get("member"), alike)
    examples = Examples(values, levels, drawn["target"], n_classes, drawn["weight"], units)
    owners = [name for name, *_ in columns]
    return LocalSample(profiles, examples, owners, shares, drawn.get("moment"), "member" in drawn)


def class_shares(counts: Sequence[int], max_rows: int) -> Floats:
    """The share of each class to draw, so that the rare ones are not lost."""
    sizes = np.array(counts, dtype=float).clip(1)
    if sizes.sum() <= max_rows:
        return np.ones(len(sizes))
    least = np.minimum(1, _MIN_CLASS_PART * max_rows / len(sizes) / sizes)
    is_rare = least > max_rows / sizes.sum()
    rest = (max_rows - (least * sizes)[is_rare].sum()) / sizes[~is_rare].sum()
    return np.asarray(np.where(is_rare, least, rest))


def _draw(dataset: Dataset, values: dict[str, str], shares: Floats, seed: int) -> str:
    rows, engine = dataset.rows, dataset.rows.engine
    if shares.min() == 1:
        return rows.select(values | {"quota": rows.frequency})
    bounds = [str(label) for label in range(len(shares) - 1)]
    share = bisect_case(f"({rows.label})", bounds, [double(each) for each in shares])
    extra = {
        "fingerprint": engine.fingerprint([*values.values()]),
        "expected": f"({rows.frequency}) * {share}",
    }
    return engine.sql(
        "validation/draw",
        rows=rows.select(values | extra),
        hash=seeded_hash(["fingerprint"], seed),
        values=comma_list(values),
    )


def _fetch(
    engine: Engine, statement: str, exact: Collection[str], numbers: Collection[str]
) -> dict[str, Floats]:
    """Numbers as they are and exact values as codes; NaN where missing."""
    sample, nan, keys = engine.materialize(statement), double(math.nan), [*numbers, "quota"]

    def query(values: Iterable[str]) -> str:
        order = comma_list([*exact, *keys] if exact else ["quota"])
        return engine.sql("validation/fetch", values=comma_list(values), sample=sample, order=order)

    arrays = engine.arrays(query(f"coalesce(cast({k} as double), {nan}) as x{k}" for k in keys))
    fetched = {key: np.asarray(arrays[f"x{key}"], dtype=float) for key in keys}
    cells = engine.rows(query(exact)) if exact else []
    for index, key in enumerate(exact):
        fetched[key] = _codes(np.array([row[index] for row in cells], dtype=object))
    return fetched


def _codes(values: Floats) -> Floats:
    """In sorted order and without gaps, since a tree has a branch for each."""
    import pandas as pd

    codes = pd.factorize(values, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _units(count: int, members: Floats | None, alike: list[Floats] | None) -> Integers:
    """The number, from 1, of the first row of each row's group, or else of its copies."""
    import pandas as pd

    numbers = pd.Series(np.arange(1, count + 1))
    units = numbers.groupby(alike, dropna=False).transform("min") if alike else numbers
    if members is not None:
        units = numbers.groupby(members).transform("min").fillna(units)
    return units.to_numpy(np.intp)
