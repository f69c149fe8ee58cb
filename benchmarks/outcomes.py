"""The default beside a lasso and LightGBM, on real counts and times. Needs the bench extra.

SQLFS_DATA=path/to/data python -m benchmarks.outcomes [survival|counts]

Every method sees the same training rows, on one thread, and is cut to the number of columns that
`select` chose, and to five. Each set is judged on other rows by the better of LightGBM and a ridge:
Cox's model, or a Poisson regression. D2 is of the partial likelihood, or of the Poisson deviance.
"""

import time
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.nonparametric import nelson_aalen_estimator
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled

MAX_ROWS = 10_000
FEW = 5
RIDGE = 10


class Counts(HeldOut):
    """A table's rows in two parts. The judges fit rates, weighted by their exposure."""

    target, role, lasso = "target", "exposure", "Poisson lasso"

    def __init__(self, table: pd.DataFrame, max_rows: int) -> None:
        # HeldOut encodes text by its target, and shuffles as this does.
        outcome = [self.target, self.role]
        encodable = table.drop(columns=outcome).assign(target=self.encoded_by(table))
        super().__init__(encodable, False, max_rows, seed=0)
        table = table.sample(frac=1, random_state=0, ignore_index=True)
        self.train, self.test = table.loc[self.X.index], table.loc[self._test_X.index]
        counts, exposures = self.counted(self.train)
        self.rates, self.weights = counts / exposures, exposures / exposures.mean()
        self.mean = counts.sum() / exposures.sum()

    def counted(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return rows["target"].to_numpy(float), rows["exposure"].to_numpy(float)

    def encoded_by(self, rows: pd.DataFrame) -> np.ndarray:
        """Each count's excess over the average rate, in standard deviations."""
        counts, exposures = self.counted(rows)
        expected = exposures * counts.sum() / exposures.sum()
        return (counts - expected) / np.sqrt(expected + 1)

    def loss(self, scores: np.ndarray) -> float:
        """Of the test rows, given the log of each one's rate over the average."""
        counts, exposures = self.counted(self.test)
        return mean_poisson_deviance(counts, self.mean * exposures * np.exp(scores))

    def boosted(self, used: np.ndarray | slice):
        model = self.model(objective="poisson", learning_rate=0.05, n_estimators=300)
        model.set_params(num_leaves=8)
        return model.fit(self.X.to_numpy()[:, used], self.rates / self.mean, self.weights)

    def ridge(self, seen: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        model = PoissonRegressor(alpha=RIDGE / len(seen), max_iter=300)
        return np.log(model.fit(seen, self.rates / self.mean, self.weights).predict(unseen))

    def lasso_path(self, values: np.ndarray) -> np.ndarray:
        """The coefficients, by column and by falling penalty."""
        model = GeneralizedLinearRegressor(
            family="poisson", l1_ratio=1, alpha_search=True, min_alpha_ratio=1e-3
        )
        return model.fit(values, self.rates / self.mean, self.weights).coef_path_.T

    def d2(self, columns: Sequence[str]) -> float:
        if not len(columns):
            return 0.0
        used = self.X.columns.isin(columns)
        trees = self.boosted(used).predict(self._test_X.to_numpy()[:, used], raw_score=True)
        line = self.ridge(self.standardised[:, used], self._test_standardised[:, used])
        return 1 - min(self.loss(trees), self.loss(line)) / self.loss(0 * line)


class Survival(Counts):
    """To LightGBM a time is a count of 0 or 1, over the Nelson-Aalen hazard up to it."""

    target, role, lasso = "time", "event", "Cox lasso"

    def counted(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        times, hazards = nelson_aalen_estimator(rows["event"] > 0, rows["time"])
        return rows["event"].to_numpy(float), hazards[times.searchsorted(rows["time"])].clip(1e-9)

    def loss(self, scores: np.ndarray) -> float:
        """The negative partial log likelihood with Breslow's ties, less its saturated value."""
        rows = self.test.assign(risk=np.exp(scores))
        sums = rows.groupby("time")[["risk", "event"]].sum()[::-1]
        deaths, at_risk = sums["event"], sums["risk"].cumsum()
        return (deaths * np.log(at_risk / deaths.clip(1))).sum() - rows["event"] @ scores

    def ridge(self, seen: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        return CoxPHSurvivalAnalysis(alpha=RIDGE).fit(seen, self._y()).predict(unseen)

    def lasso_path(self, values: np.ndarray) -> np.ndarray:
        return CoxnetSurvivalAnalysis(l1_ratio=1, alpha_min_ratio=0.01).fit(values, self._y()).coef_

    def _y(self) -> np.ndarray:
        return Surv.from_arrays(self.train["event"] > 0, self.train["time"])


KINDS = {"survival": Survival, "counts": Counts}


def by_lasso(table: Counts) -> np.ndarray:
    """In the order of entry on the path; of those that enter together, the larger first."""
    path = np.abs(table.lasso_path(table.standardised))
    entries = np.where(path.any(1), (path > 0).argmax(1), path.shape[1] - 1)
    return np.lexsort([-path[np.arange(len(path)), entries], entries])


def by_importance(table: Counts) -> np.ndarray:
    return np.argsort(-table.boosted(slice(None)).feature_importances_)


def compare(path: Path, kind: type[Counts]) -> tuple[int, int, float, list[tuple[float, ...]]]:
    """The columns selected and offered, D2 with all, and each method's two D2s and seconds."""
    table = kind(pd.read_parquet(path), scaled(MAX_ROWS))
    names, options = table.X.columns, {kind.role: kind.role, "threads": 1}
    ours = sqlfs.select(table.train, kind.target, **options)
    first = sqlfs.rank(table.train, kind.target, top=FEW, **options).selected
    size, methods = len(ours.selected), [(table.d2(ours.selected), table.d2(first), ours.seconds)]
    for rival in (by_lasso, by_importance):
        started = time.perf_counter()
        order = names[rival(table)]
        seconds = time.perf_counter() - started
        methods.append((table.d2(order[:size]), table.d2(order[:FEW]), seconds))
    return size, len(names), table.d2(names), methods


def main(task: str) -> None:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    print(f"Held-out D2 in percent, at the size that `select` chose (and with {FEW})\n")
    print_heading("Table", "Columns", "All", "sqlfs", KINDS[task].lasso, "LightGBM's importance")
    tables = []
    for path in sorted(data_folder("outcomes").glob(f"*.{task}.parquet")):
        tables.append(compare(path, KINDS[task]))
        size, columns, whole, methods = tables[-1]
        cells = (f"{100 * d2:.1f} ({100 * few:.1f})" for d2, few, _ in methods)
        print_row(path.name.split(".")[0], f"{size} of {columns}", f"{100 * whole:.1f}", *cells)
    sizes, columns, wholes, methods = zip(*tables, strict=True)
    kept, sums = f"{fmean(np.divide(sizes, columns)):.0%}", np.sum(methods, axis=0)
    shares = (f"{d2 / sum(wholes):.1%} ({few / sum(wholes):.1%})" for d2, few, _ in sums)
    print_row("**Sum, as a share of all columns'**", kept, "100%", *shares)
    print_row("**Seconds to select**", "", "", *(f"{seconds:.1f}" for seconds in sums[:, 2]))


if __name__ == "__main__":
    run_parts(__doc__, {task: partial(main, task) for task in KINDS})
