"""`select` on large tables, beside what a user would do instead: LightGBM on a sample.

SQLFS_DATA=path/to/data python -m benchmarks.all_rows

Both choose on four fifths of a table. The judge is a LightGBM that learns from all of those, with
the chosen columns, and is tested on the rest. LightGBM always gets cross-fitted means of the keys.
"""

import time
from collections.abc import Sequence
from statistics import fmean

import lightgbm
import numpy as np
import pandas as pd
from sklearn.metrics import d2_log_loss_score, r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled

SAMPLE, TEST_ROWS, FEW_VALUES = 30_000, 100_000, 32


class Boosted:
    """Of a number, or of two classes as 0 and 1."""

    def __init__(self, train: pd.DataFrame, test: pd.DataFrame, has_classes: bool) -> None:
        self._y, self._test_y, self._has_classes = train["target"], test["target"], has_classes
        self._inputs: dict[str, list[np.ndarray]] = {}
        for name in train.columns.drop("target"):
            both, own = pd.concat([train[name], test[name]]), []
            is_number = pd.api.types.is_numeric_dtype(both)
            is_key = pd.api.types.is_integer_dtype(both) and both.nunique() > FEW_VALUES
            if is_number:
                own.append(both.to_numpy(float))
            if is_key or not is_number:
                seen, new = np.split(both.factorize()[0][:, None], [len(train)])
                folds = KFold(shuffle=True, random_state=0)
                means = TargetEncoder(target_type="continuous", cv=folds)
                own.append(np.r_[means.fit_transform(seen, self._y), means.transform(new)][:, 0])
            self._inputs[name] = own

    def fit(self, columns: Sequence[str] | None = None) -> tuple[float, list[str]]:
        """The D2 on the test rows, and the columns by their gain."""
        chosen = {x: own for x, own in self._inputs.items() if columns is None or x in columns}
        if not chosen:
            return 0.0, []
        values = np.column_stack([each for own in chosen.values() for each in own])
        seen, new = np.split(values, [len(self._y)])
        kind = lightgbm.LGBMClassifier if self._has_classes else lightgbm.LGBMRegressor
        model = kind(importance_type="gain", reg_lambda=10, n_jobs=1, verbose=-1).fit(seen, self._y)
        names = [name for name, own in chosen.items() for _ in own]
        gains = pd.Series(model.feature_importances_).groupby(names).sum()
        if self._has_classes:
            d2 = d2_log_loss_score(self._test_y, model.predict_proba(new))
        else:
            d2 = r2_score(self._test_y, model.predict(new))
        return d2, list(gains.sort_values(ascending=False).index)


def real() -> None:
    print_heading(
        *("Table", "Rows", "Columns", "D2 with all", "Kept by sqlfs", "By a sample"),
        *("sqlfs's own D2", "The sample's model", "Fits"),
    )
    shares = []
    for path in sorted(data_folder("large").glob("*.parquet")):
        (name, task, _), rows = path.name.split("."), pd.read_parquet(path)
        rows = rows.sample(scaled(len(rows)), random_state=1, ignore_index=True)
        train = rows[: len(rows) * 4 // 5]
        test, has_classes = rows[len(train) :][:TEST_ROWS], task == "classification"
        started = time.process_time()
        result = sqlfs.select(train, "target", task=task, threads=1)
        ours = time.process_time() - started
        judge = Boosted(train, test, has_classes)
        whole = judge.fit()[0]
        theirs = time.process_time() - started - ours
        small, order = Boosted(train[:SAMPLE], test, has_classes).fit()
        kept = [judge.fit(own)[0] for own in (result.selected, order[: len(result.selected)])]
        shares.append([each / whole for each in (*kept, result.d2, small)])
        sizes = f"{len(train):,}", f"{len(result.selected)} of {len(order)}", f"{whole:.1%}"
        print_row(name, *sizes, *(f"{each:.1%}" for each in shares[-1]), f"{ours / theirs:.1f}")
    means = (f"{fmean(own):.1%}" for own in zip(*shares, strict=True))
    print_row("**Mean**", "", "", "", *means, "")


def _floats(rng: np.random.Generator, rows: int, columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.standard_normal((rows, columns), np.float32)).add_prefix("x")


def faint_causes(rng: np.random.Generator) -> tuple[pd.DataFrame, set[str]]:
    rows, causes = _floats(rng, scaled(3_000_000), 50), {f"x{at}" for at in range(8)}
    return rows.assign(target=rng.normal(rows[sorted(causes)].sum(axis=1) / 80)), causes


def sparse_keys(rng: np.random.Generator) -> tuple[pd.DataFrame, set[str]]:
    rows, sizes = _floats(rng, scaled(3_000_000), 10), {"user": 300_000, "item": 100_000}
    keys = {name: rng.integers(0, size, len(rows)) for name, size in sizes.items()}
    level = sum(rng.normal(0, 0.5, size)[keys[name]] for name, size in sizes.items())
    keys["visit"] = rng.integers(0, 200_000, len(rows))
    return rows.assign(**keys, target=rng.normal(level + rows.x0 / 4)), {"x0", *sizes}


def made_up() -> None:
    """LightGBM is told how many causes there are."""
    print_heading(
        "Table", "Causes that sqlfs finds", "Others", "Seconds", "Causes that a sample finds"
    )
    for table in (faint_causes, sparse_keys):
        rows, causes = table(np.random.default_rng(0))
        result = sqlfs.select(rows, "target")
        order = Boosted(rows[:SAMPLE], rows[-SAMPLE:], has_classes=False).fit()[1]
        ours, theirs = (
            causes.intersection(result.selected),
            causes.intersection(order[: len(causes)]),
        )
        print_row(
            f"{table.__name__}, {len(rows):,} x {len(order)}",
            f"{len(ours)} of {len(causes)}",
            len(result.selected) - len(ours),
            f"{result.seconds:.1f}",
            f"{len(theirs)} of {len(causes)}",
        )


if __name__ == "__main__":
    run_parts(__doc__, {"real": real, "made-up": made_up})
