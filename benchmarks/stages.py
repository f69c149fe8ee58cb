"""Turns off each stage of the default method in turn, on tables where it earns its place.

SQLFS_DATA=path/to/data python -m benchmarks.stages

Real tables are halved, and LightGBM or a linear model, whichever does better, judges on one half
what was selected on the other.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import duckdb
import numpy as np
import pandas as pd

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import data_folder, print_heading, print_row
from benchmarks.planted import planted
from sqlfs.preparation.sample import dependence, drawing
from sqlfs.search import candidates, selection, study
from sqlfs.search.forward import cut, path
from sqlfs.search.proposers import PROPOSERS


@cache
def _real(name: str) -> HeldOut:
    [file] = data_folder("").glob(f"*/{name}.*.parquet")
    return HeldOut(pd.read_parquet(file), "classification" in file.name, 20_000, seed=0)


def real(name: str, **options: Any) -> str:
    rows = _real(name)
    task = "classification" if rows.has_classes else "regression"
    chosen = sqlfs.select(rows.train, "target", task=task, **options).selected
    return f"{len(chosen)} columns, D2 {max(rows.d2(chosen), rows.linear_d2(chosen)):.1%}"


def classic(name: str) -> str:
    [file] = data_folder("").glob(f"*/{name}.csv")
    return own_d2(file)


def own_d2(source: Any) -> str:
    result = sqlfs.select(source, "class")
    return f"{len(result.selected)} columns, own D2 {result.d2:.1%}"


def made_up(table: Callable[[np.random.Generator], tuple[Any, set[str]]]) -> str:
    rows, causes = table(np.random.default_rng(0))
    chosen = set(sqlfs.select(rows, "class").selected)
    return f"{len(chosen & causes)} of {len(causes)} causes, {len(chosen - causes)} others"


def made_up_d2(table: Callable[[np.random.Generator], pd.DataFrame]) -> str:
    return own_d2(table(np.random.default_rng(0)))


def _planted(_: np.random.Generator, columns: int = 50) -> tuple[Any, set[str]]:
    table = planted(20_000, columns)
    return duckdb.sql(table.query), table.true_columns


def _normal(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))


def _proxy(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 20_000)
    total = rows.a + rows.b + rows.c
    rows["proxy"] = total + rng.normal(size=len(rows))
    return rows.assign(**{"class": total > rng.logistic(size=len(rows))}), {"a", "b", "c"}


def _twins(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 3000)
    return rows.assign(**{"b": rows.a + 0.02 * rows.b, "class": rows.b + rows.c}).drop(
        columns="c"
    ), {"a", "b"}


def _key(rng: np.random.Generator) -> pd.DataFrame:
    rows = _normal(rng, 20_000).assign(product=rng.integers(0, 2000, 20_000))
    level = rng.normal(size=2000)[rows["product"]]
    return rows.assign(**{"class": level + rows.a + rng.normal(size=20_000)})


def _wild(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 2000)
    return rows.assign(**{"class": rows.a + rows.b / 3 + rng.standard_cauchy(2000)}), {"a", "b"}


def _rare(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 2_000_000).assign(flag=lambda t: t.index < 30)
    target = rows.a + rng.normal(size=len(rows)) + 8 * rows.flag
    return rows.assign(**{"class": target}), {"a", "flag"}


def _suppressor(rng: np.random.Generator) -> tuple[Any, set[str]]:
    """Alone, the baseline says nothing of the target, so it is on no shortlist."""
    rows = pd.DataFrame(rng.normal(size=(1000, 3000))).add_prefix("x")
    target = rows.x0 + rng.normal(size=len(rows))
    baseline = rows.x1 - target * np.cov(rows.x1, target)[0, 1] / target.var()
    changed = {"x0": rows.x0 + 0.7 * baseline, "x1": baseline, "class": target}
    return rows.assign(**changed), {"x0", "x1"}


def _long_tail(rng: np.random.Generator) -> pd.DataFrame:
    rows = _normal(rng, 5000).assign(a=lambda t: np.exp(1.5 * t.a))
    return rows.assign(**{"class": rows.a + 3 * rng.normal(size=len(rows))})


def _monthly(rng: np.random.Generator) -> pd.DataFrame:
    """The class is a toss for each client, so the true D2 is 0."""
    client = np.repeat(np.arange(300), 6)
    rows = _normal(rng, 300).iloc[client].reset_index(drop=True) + 0.02 * _normal(rng, 1800)
    return rows.assign(**{"class": (rng.random(300) < 0.5)[client]})


def _giving(where: Any, name: str, value: Any) -> Callable[[], AbstractContextManager[Any]]:
    return partial(patch.object, where, name, lambda *_, **__: value)


@contextmanager
def _without_proposer(name: str) -> Iterator[None]:
    with patch.dict(PROPOSERS):
        del PROPOSERS[name]
        yield


def _each(outcome: Callable[[str], str], names: str) -> dict[str, Callable[[], str]]:
    return {name: partial(outcome, name) for name in names.split()}


BY_PROPOSER: dict[str, tuple[str, dict[str, Callable[[], str]]]] = {
    "slopes": ("Further slopes", {"a baseline among 3,000": partial(made_up, _suppressor)}),
    "tails": ("Slopes through a tail", {"a log-normal cause": partial(made_up_d2, _long_tail)}),
    "bins": ("Tables over bins", _each(real, "bike_sharing") | _each(classic, "adult")),
    "keys": ("Keys", {"a product among 2,000": partial(made_up_d2, _key)}),
    "differences": (
        "Differences of near twins",
        {"two readings 2% apart": partial(made_up, _twins)},
    ),
    "pairs": ("Pairs", {"planted, 500 columns": partial(made_up, partial(_planted, columns=500))}),
    "blocks": (
        "The genetic search",
        _each(classic, "gametes_3way parity5+5 monk2 mux6 mux11 kr-vs-kp letter madelon"),
    ),
}
"""For each of `PROPOSERS`: its title, and its tables."""

STAGES = {
    BY_PROPOSER[name][0]: (partial(_without_proposer, name), BY_PROPOSER[name][1])
    for name in PROPOSERS
} | {
    "The genetic search for a smaller rule": (
        _giving(selection, "find_rule", None),
        _each(classic, "mushroom"),
    ),
    "Reweighting and clipping": (
        partial(patch.object, candidates, "_with_better_target", lambda plain: plain),
        _each(classic, "adult") | {"Cauchy errors": partial(made_up, _wild)},
    ),
    "Removals": (
        _giving(path._Search, "_best_removal", None),
        {"a proxy of three causes": partial(made_up, _proxy)},
    ),
    "The shrunk search": (
        partial(patch.object, study, "_RIDGE", 0),
        _each(real, "khan_srbct riboflavin"),
    ),
    "The precaution of the cut": (
        partial(patch.object, cut, "_PRECAUTION", 0),
        _each(real, "supermarket_spend mine_injuries"),
    ),
    "Near copies": (
        _giving(dependence, "near_copies", None),
        {"noise, 300 clients in 6 months": partial(made_up_d2, _monthly)},
    ),
    "Rare values drawn more": (
        _giving(drawing, "_rare_values", ("0", 0)),
        {"a flag in 30 of 2M rows": partial(made_up, _rare)},
    ),
}


def main() -> None:
    warnings.simplefilter("ignore")
    print_heading("Stage", "Table", "With it", "Without it")
    for stage, (turned_off, tables) in STAGES.items():
        for name, outcome in tables.items():
            with turned_off():
                without = outcome()
            print_row(stage, name, outcome(), without)


if __name__ == "__main__":
    main()
