"""Turns off each stage of the default method in turn, on tables where it earns its place.

SQLFS_DATA=path/to/data python -m benchmarks.stages

Real tables are halved, and LightGBM judges on one half what was selected on the other.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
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
from sqlfs.measures.gain import interactions, screening
from sqlfs.preparation.sample import drawing
from sqlfs.search import forward, ordering, selection


@cache
def _real(name: str) -> HeldOut:
    [path] = data_folder("modern").glob(f"{name}.*")
    return HeldOut(pd.read_parquet(path), "classification" in path.name, 20_000, seed=0)


def real(name: str, **options: Any) -> str:
    rows = _real(name)
    task = "classification" if rows.has_classes else "regression"
    chosen = sqlfs.select(rows.train, "target", task=task, **options).selected
    return f"{len(chosen)} columns, D2 {rows.d2(chosen):.1%}"


def classic(name: str) -> str:
    [path] = data_folder("").glob(f"*/{name}.csv")
    return own_d2(path)


def own_d2(source: Any) -> str:
    result = sqlfs.select(source, "class")
    return f"{len(result.selected)} columns, own D2 {result.d2:.1%}"


def made_up(table: Callable[[np.random.Generator], tuple[Any, set[str]]]) -> str:
    rows, causes = table(np.random.default_rng(0))
    chosen = set(sqlfs.select(rows, "class").selected)
    return f"{len(chosen & causes)} of {len(causes)} causes, {len(chosen - causes)} others"


def _planted(_: np.random.Generator, columns: int = 50) -> tuple[Any, set[str]]:
    table = planted(20_000, columns)
    return duckdb.sql(table.query), table.true_columns


def _normal(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, 6)), columns=list("abcdef"))


def _proxy(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 20_000)
    total = rows.a + rows.b + rows.c
    more = {
        "proxy": total + rng.normal(size=len(rows)),
        "class": total > rng.logistic(size=len(rows)),
    }
    return rows.assign(**more), {"a", "b", "c"}


def _faint(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 500_000)
    return rows.assign(**{"class": 0.025 * (rows.a + rows.b) > rng.logistic(size=len(rows))}), {
        "a",
        "b",
    }


def _rare(rng: np.random.Generator) -> tuple[Any, set[str]]:
    rows = _normal(rng, 500_000).assign(flag=lambda t: t.index < 50)
    return rows.assign(**{"class": rows.flag | (rows.a > rng.logistic(size=len(rows)))}), {
        "a",
        "flag",
    }


def _giving(where: Any, name: str, value: Any) -> Callable[[], AbstractContextManager[Any]]:
    return partial(patch.object, where, name, lambda *_, **__: value)


STAGES = {
    "Pairs with the first columns": (
        _giving(screening, "_context_of", ()),
        {"planted": partial(made_up, _planted), "madelon": partial(classic, "madelon")},
    ),
    "Pairs with fine bins": (
        _giving(screening, "_fine_pairing", screening.Pairing((), [])),
        {"soil_spectra": partial(real, "soil_spectra")},
    ),
    "One table over the first columns": (
        _giving(forward, "joint_proposals", []),
        {
            "planted": lambda: own_d2(duckdb.sql(planted(20_000).query)),
            "kr-vs-kp": partial(classic, "kr-vs-kp"),
        },
    ),
    "All pairs": (
        _giving(interactions, "_best_pairs", []),
        {"planted, 500 columns": partial(made_up, partial(_planted, columns=500))},
    ),
    "Tests of blocks": (
        _giving(interactions, "_best_blocks", []),
        {name: partial(classic, name) for name in ("gametes_3way", "parity5+5")},
    ),
    "Backward elimination": (
        _giving(ordering, "find_redundant", set()),
        {"a proxy of three causes": partial(made_up, _proxy)},
    ),
    "The cut": (
        _giving(ordering.Plan, "allowance", 0),
        {"ames": partial(real, "ames")},
    ),
    "Columns in doubt": (
        _giving(ordering, "_in_doubt", []),
        {name: partial(real, name) for name in ("tissue_genes", "soil_spectra")},
    ),
    "A growing sample": (
        partial(patch.object, ordering, "_EFFORTS", (1,)),
        {"faint causes in 500,000 rows": partial(made_up, _faint)},
    ),
    "Rare values drawn more": (
        _giving(drawing, "_has_rare_value", "0"),
        {"a flag in 50 of 500,000 rows": partial(made_up, _rare)},
    ),
    "The genetic search": (
        _giving(selection.Selector, "_if_as_good", None),
        {"mushroom": partial(classic, "mushroom")},
    ),
}


def main() -> None:
    print_heading("Stage", "Table", "With it", "Without it")
    for stage, (turned_off, tables) in STAGES.items():
        for name, outcome in tables.items():
            with turned_off():
                without = outcome()
            print_row(stage, name, outcome(), without)


if __name__ == "__main__":
    main()
