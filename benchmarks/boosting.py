"""LightGBM as the judge of a set of columns, on rows that took no part in training."""

from collections.abc import Sequence
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

TEST_ROWS = 20_000


class HeldOut:
    """A table's rows in two parts, with every column as numbers."""

    def __init__(self, table: pd.DataFrame, has_classes: bool, max_rows: int, seed: int) -> None:
        rows = table.sample(frac=1, random_state=seed, ignore_index=True)
        self.train = rows[: min(max_rows, len(rows) // 2)]
        test = rows[len(self.train) :][:TEST_ROWS]
        if has_classes:
            test = test[test["target"].isin(self.train["target"])]
        self.has_classes, self.y, self._test_y = has_classes, self.train["target"], test["target"]
        self.X, self._test_X = self.train.drop(columns="target"), test.drop(columns="target")
        if texts := list(self.X.select_dtypes(exclude=["number", "bool"])):
            # Cross-fitted means: trees overfit a key of many values, which would handicap them.
            folds = KFold(shuffle=True, random_state=seed)
            encoder = TargetEncoder(target_type="continuous", cv=folds)
            y = self.y.factorize()[0] if has_classes else self.y
            self.X[texts] = encoder.fit_transform(self.X[texts].astype(str), y)
            self._test_X[texts] = encoder.transform(self._test_X[texts].astype(str))
        self.X, self._test_X = self.X.astype(float), self._test_X.astype(float)
        middle, spread = self.X.mean(), self.X.std()
        self.standardised, self._test_standardised = (
            ((each - middle) / spread).clip(-6, 6).fillna(0).to_numpy()
            for each in (self.X, self._test_X)
        )

    def model(self, **settings: Any) -> Any:
        """Small trees and leaves that shrink, which hold on a few hundred rows too."""
        kind = lightgbm.LGBMClassifier if self.has_classes else lightgbm.LGBMRegressor
        usual = {"num_leaves": 15, "reg_lambda": 10, "max_bin": 63, "importance_type": "gain"}
        small = {"min_child_samples": min(20, len(self.y) // 20)}
        return kind(**usual | small | settings, n_jobs=1, verbose=-1, random_state=0)

    def d2(self, columns: Sequence[str]) -> float:
        """The share of the held-out loss that is removed, against predicting the average."""
        model = self.model(learning_rate=0.05, n_estimators=150)
        return self._d2(model, self.X.to_numpy(), self._test_X.to_numpy(), columns)

    def linear_d2(self, columns: Sequence[str]) -> float:
        """The same for a ridge or logistic regression, whose penalty is cross-validated."""
        logistic = LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, scoring="neg_log_loss")
        model = logistic if self.has_classes else RidgeCV(np.logspace(-4, 5, 19))
        return self._d2(model, self.standardised, self._test_standardised, columns)

    def _d2(
        self, model: Any, seen: np.ndarray, unseen: np.ndarray, columns: Sequence[str]
    ) -> float:
        if not columns:
            return 0.0
        used = self.X.columns.isin(columns)
        model.fit(seen[:, used], self.y)
        values, truth = unseen[:, used], self._test_y
        if self.has_classes:
            shares = self.y.value_counts(normalize=True)
            loss = log_loss(truth, model.predict_proba(values), labels=model.classes_)
            return float(1 - loss / -np.log(shares[truth]).mean())
        loss = mean_squared_error(truth, model.predict(values))
        return float(1 - loss / ((truth - self.y.mean()) ** 2).mean())
