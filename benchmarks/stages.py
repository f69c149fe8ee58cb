"""Turns off each stage of the default method in turn, on tables where it earns its place.

SQLFS_DATA=path/to/data python -m benchmarks.stages

Real tables are halved, and LightGBM or a linear model, whichever does better, judges on one half
what was selected on the other.
"""

import warnings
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
from sqlfs.preparation.sample import drawing
from sqlfs.search import candidates, cut, forward, screening, selection, study, together


@cache
def _real(name: str) -> HeldOut:
    [path] = data_folder("").glob(f"*/{name}.*.parquet")
    return HeldOut(pd.read_parquet(path), "classification" in path.name, 20_000, seed=0)


def real(name: str, **options: Any) -> str:
    rows = _real(name)
    task = "classification" if rows.has_classes else "regression"
    chosen = sqlfs.select(rows.train, "target", task=task, **options).selected
    return f"{len(chosen)} columns, D2 {max(rows.d2(chosen), rows.linear_d2(chosen)):.1%}"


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


def _giving(where: Any, name: str, value: Any) -> Callable[[], AbstractContextManager[Any]]:
    return partial(patch.object, where, name, lambda *_, **__: value)


def _unchanged(_: Any, fit: Any) -> Any:
    return fit


CLASSIC = "gametes_3way parity5+5 monk2 mux6 mux11 kr-vs-kp letter madelon"
STAGES = {
    "The genetic search": (
        _giving(together.Together, "find", []),
        {name: partial(classic, name) for name in CLASSIC.split()},
    ),
    "The genetic search for a smaller rule": (
        _giving(selection.Selector, "_holds_up", False),
        {"mushroom": partial(classic, "mushroom")},
    ),
    "Tables over bins": (
        _giving(screening.Residuals, "tables", []),
        {"bike_sharing": partial(real, "bike_sharing"), "adult": partial(classic, "adult")},
    ),
    "Keys": (
        _giving(screening.Residuals, "keys", []),
        {"a product among 2,000": lambda: own_d2(_key(np.random.default_rng(0)))},
    ),
    "Pairs": (
        _giving(candidates, "find_pairs", []),
        {"planted, 500 columns": partial(made_up, partial(_planted, columns=500))},
    ),
    "Differences of near twins": (
        _giving(candidates, "find_twins", []),
        {"two readings 2% apart": partial(made_up, _twins)},
    ),
    "Reweighting and clipping": (
        partial(patch.object, candidates.Candidates, "_with_better_target", _unchanged),
        {"adult": partial(classic, "adult"), "Cauchy errors": partial(made_up, _wild)},
    ),
    "Removals and exchanges": (
        _giving(forward.Forward, "_rises", {}),
        {"a proxy of three causes": partial(made_up, _proxy)},
    ),
    "The shrunk search": (
        partial(patch.object, study.Study, "_better", lambda _, tested, __: tested),
        {name: partial(real, name) for name in ("khan_srbct", "riboflavin")},
    ),
    "The cut": (_giving(cut.Plan, "allowance", 0), {"ames": partial(real, "ames")}),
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
