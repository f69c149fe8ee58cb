"""`select --judge` beside other searches around a model, and how often `--max-loss` keeps its word.

SQLFS_DATA=path/to/data python -m benchmarks.judged
"""

import math
import time
import warnings
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.feature_selection import RFECV
from sklearn.metrics import accuracy_score, mean_absolute_error, r2_score, roc_auc_score

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges import choose_judge

FRESH_ROWS = 40_000


def by_sqlfs(rows: HeldOut, _: int) -> list[str]:
    task = "classification" if rows.has_classes else "regression"
    return sqlfs.select(rows.train, "target", task=task, judge="boosting", threads=1).selected


def by_rfecv(rows: HeldOut, _: int, **settings: float) -> list[str]:
    scoring = "neg_log_loss" if rows.has_classes else "r2"
    search = RFECV(rows.model(), scoring=scoring, **settings).fit(rows.X.to_numpy(), rows.y)
    return list(rows.X.columns[search.support_])


def by_default_rfecv(rows: HeldOut, size: int) -> list[str]:
    """Five folds and one column a step, but at most 60 steps."""
    return by_rfecv(rows, size, step=math.ceil(rows.X.shape[1] / 60))


def by_catboost(rows: HeldOut, size: int) -> list[str]:
    """It finds no size by itself, so it is told that of sqlfs."""
    import catboost

    kind = catboost.CatBoostClassifier if rows.has_classes else catboost.CatBoostRegressor
    model = kind(iterations=200, thread_count=1, allow_writing_files=False, random_seed=0)
    found = model.select_features(
        rows.X.to_numpy(),
        rows.y,
        features_for_select=range(rows.X.shape[1]),
        num_features_to_select=size,
        steps=3,
        train_final_model=False,
        logging_level="Silent",
    )
    return list(rows.X.columns[found["selected_features"]])


def rivals() -> None:
    """Each cell is the columns, the share of all columns' D2, and the CPU seconds."""
    warnings.simplefilter("ignore")
    ways = {"sqlfs": by_sqlfs, "RFECV": by_default_rfecv, "CatBoost": by_catboost}
    ways["RFECV in tenths"] = partial(by_rfecv, step=0.1, cv=3)
    print_heading("Table", "Columns", *ways)
    figures: list[list[tuple[float, float, float]]] = []
    for path in sorted(data_folder("varied").glob("*.parquet")):
        rows = HeldOut(pd.read_parquet(path), "classification" in path.name, scaled(10_000), seed=0)
        width, whole, own = rows.X.shape[1], rows.d2(list(rows.X)), []
        size, cells = 0, []
        for way in ways.values():
            started = time.process_time()
            chosen = way(rows, size)
            seconds, size = time.process_time() - started, size or len(chosen)
            own.append((len(chosen) / width, rows.d2(chosen) / whole, seconds))
            cells.append(f"{len(chosen)}, {own[-1][1]:.1%}, {seconds:.1f} s")
        figures.append(own)
        print_row(path.name.split(".")[0], width, *cells)
    means = np.mean(figures, axis=0)
    print_row("**Mean**", "", *(f"{kept:.0%}, {d2:.1%}, {cpu:.1f} s" for kept, d2, cpu in means))


def simulated(rng: np.random.Generator, has_classes: bool) -> tuple[pd.DataFrame, int]:
    """Correlated columns whose effects fade away, some bent or in pairs; and the rows seen."""
    seen, width = int(np.exp(rng.uniform(np.log(500), np.log(12_000)))), rng.integers(6, 25)
    shared = rng.normal(size=(seen + FRESH_ROWS, 1))
    x = rng.normal(size=(len(shared), width)) + rng.uniform(0, 0.8) * shared
    shapes = [x, np.tanh(2 * x), abs(x) - 1, x * np.roll(x, 1, axis=1)]
    effects = np.choose(rng.choice(4, width, p=[0.5, 0.2, 0.2, 0.1]), shapes)
    score = effects @ (rng.uniform(0.4, 0.85) ** rng.permutation(width)) * rng.uniform(0.6, 2)
    target = (
        score > rng.logistic(rng.uniform(0, 2), size=len(x)) if has_classes else rng.normal(score)
    )
    return pd.DataFrame(x).add_prefix("x").assign(target=target.astype(float)), seen


def _on_fresh_rows(
    table: pd.DataFrame, seen: int, judge: str, metric: str, names: list[str]
) -> float:
    """Higher is better."""
    x, y = table[names].to_numpy(), table["target"].to_numpy()
    classes = 2 * (metric in ("auc", "accuracy"))
    plain = np.zeros(len(names), int), y[:seen], classes, np.ones(seen), np.arange(seen)
    train = Examples(x[:seen], *plain)
    predicted = np.full(FRESH_ROWS, train.floor[-1])
    if names:
        predicted = choose_judge(judge, None, classes)[1](train, x[seen:], 0).estimates[:, -1]
    measures: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
        "auc": roc_auc_score,
        "accuracy": lambda truth, share: accuracy_score(truth, share > 0.5),
        "d2": r2_score,
        "mae": lambda truth, number: -mean_absolute_error(truth, number),
    }
    return measures[metric](y[seen:], predicted)


def promises() -> None:
    print_heading("Metric", "Tables", "Kept on fresh rows", "Columns", "Rows too few")
    found: dict[str, list[tuple[bool, float, bool]]] = {}
    for seed in range(scaled(100)):
        rng, metric = np.random.default_rng(seed), ("auc", "d2", "accuracy", "mae")[seed % 4]
        table, seen = simulated(rng, has_classes := metric in ("auc", "accuracy"))
        amount, judge = rng.choice([0.002, 0.005, 0.01, 0.03]), "boosting" if seed % 5 else "linear"
        task = "classification" if has_classes else "regression"
        result = sqlfs.select(
            table[:seen], "target", task=task, judge=judge, max_loss={metric: amount}, threads=1
        )
        figure = partial(_on_fresh_rows, table, seen, judge, metric)
        lost = figure(list(table)[:-1]) - figure(result.selected)
        is_few = any("too few" in each for each in result.warnings)
        outcome = lost <= amount, len(result.selected) / len(result.columns), is_few
        for name in (metric, "**All**"):
            found.setdefault(name, []).append(outcome)
    for name, own in sorted(found.items(), reverse=True):
        kept, sizes, few = zip(*own, strict=True)
        print_row(name, len(own), sum(kept), f"{fmean(sizes):.0%}", sum(few))


if __name__ == "__main__":
    run_parts(__doc__, {"rivals": rivals, "promises": promises})
