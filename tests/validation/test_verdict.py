from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

import sqlfs
from sqlfs.preparation.sample.drawing import class_rates
from sqlfs.results import Fold, Origin, Validation
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.encoding import target_encoded
from sqlfs.validation.scoring import measure
from sqlfs.validation.significance import interval


def validation(ours, whole, margin, gap_margin, rows=1000):
    def fold(name, d2, **more):
        return Fold(1, name, 0.5, None, [], d2=d2, d2_low=d2 - margin, d2_high=d2 + margin, **more)

    gap = ours - whole
    chosen = fold(
        "selected", ours, difference_low=gap - gap_margin, difference_high=gap + gap_margin
    )
    return Validation(
        origin=Origin("t", "memory"),
        target="y",
        method="ga",
        options={},
        seed=0,
        version="",
        started_at=datetime(2025, 1, 1),
        seconds=1,
        rows=rows,
        stopped="finished",
        warnings=[],
        sampled_rows=rows,
        fold_scores=(fold("all", whole), chosen, fold("majority", 0)),
    )


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ((0.395, 0.4, 0.02, 0.01), "predicts as well as all columns: it explains 39.5%"),
        ((0.395, 0.4, 0.02, 0.02), "too few to tell whether the selection loses anything"),
        ((0.45, 0.4, 0.02, 0.02), "predicts better than all columns"),
        ((0.3, 0.4, 0.02, 0.02), "predicts worse than all columns"),
        ((0, 0.07, 0.01, 0.02), "predicts no better than guessing"),
        ((0, -0.2, 0.01, 0.02), "Nothing predicts y better than guessing"),
        ((0.1, 0.1, 0.2, 0), "too few to tell whether the selection beats guessing"),
        ((0, 0, 0, 0, 12), "too few for a verdict"),
    ],
)
def test_the_verdict_says_what_the_intervals_show(figures, words):
    verdict = validation(*figures).verdict
    assert words in verdict
    assert ("as well" in verdict) == ("as well" in words)


def test_the_interval_is_the_corrected_resampled_t(rng):
    figures = rng.normal(size=10)
    scale = np.sqrt(1.1) * figures.std(ddof=1)
    assert interval(figures, 1) == pytest.approx(stats.t.interval(0.95, 9, figures.mean(), scale))
    assert interval([0.3], 1) == (None, None)


def examples(targets, n_classes, weights):
    count = len(targets)
    return Examples(
        np.empty((count, 0)), np.array([]), targets, n_classes, weights, np.arange(count)
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_measures_of_classes_are_scikit_learns(rng, n_classes):
    y, w = rng.integers(0, n_classes, 300), rng.random(300)
    shares = rng.integers(1, 4, (300, n_classes)) + np.eye(n_classes)[y]
    shares /= shares.sum(axis=1, keepdims=True)
    guesses, floor = shares.argmax(axis=1), np.bincount(y, w) / w.sum()
    areas = [metrics.roc_auc_score(y == k, shares[:, k], sample_weight=w) for k in range(n_classes)]
    assert measure(examples(y, n_classes, w), shares, guesses, floor) == pytest.approx(
        {
            "d2": metrics.d2_log_loss_score(y, shares, sample_weight=w),
            "log_loss": metrics.log_loss(y, shares, sample_weight=w),
            "auc": np.mean(areas),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, guesses, sample_weight=w),
            "accuracy": metrics.accuracy_score(y, guesses, sample_weight=w),
        }
    )


def test_the_measures_of_numbers_are_scikit_learns(rng):
    y, noise, w = rng.random((3, 100))
    rows = examples(y, 0, w)
    figures = measure(rows, (y + noise / 4)[:, None], None, rows.floor)
    assert figures["d2"] == pytest.approx(metrics.r2_score(y, y + noise / 4, sample_weight=w))
    assert figures["mae"] == pytest.approx(np.average(noise / 4, weights=w))


def test_no_row_is_encoded_by_the_target_of_its_own_unit(rng):
    keys = np.arange(200).repeat(5)
    rows = examples(rng.integers(0, 2, 200)[keys].astype(float), 2, np.ones(1000))
    rows = replace(rows, values=keys[:, None].astype(float), levels=np.array([200]))
    apart, _ = target_encoded(rows, rows.values, np.array([True]), 0)
    together, _ = target_encoded(replace(rows, clusters=keys), rows.values, np.array([True]), 0)
    assert np.corrcoef(apart[:, 0], rows.targets)[0, 1] > 0.9
    assert not together.any()


def test_a_sample_has_its_size_and_all_of_a_tiny_class():
    counts = np.array([1_000_000, 2000, 30])
    assert class_rates(counts, 1200, 0.25) * counts == pytest.approx([1070, 100, 30])
    assert class_rates([600, 400], 100, 0.25).tolist() == [0.1, 0.1]


def test_selects_own_d2_is_the_true_one_on_a_sample_that_favours_the_rare_class(rng):
    x = rng.normal(size=200_000)
    risk = special.expit(0.5 * x - 2.3)
    true = 1 - stats.bernoulli.entropy(risk).mean() / stats.bernoulli.entropy(risk.mean())
    table = pd.DataFrame({"x": x, "y": rng.random(len(x)) < risk})
    assert sqlfs.select(table, "y").d2 == pytest.approx(true, abs=0.006)
