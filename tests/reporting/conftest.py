from dataclasses import replace
from datetime import datetime

import pytest

from sqlfs.results import (
    Effect,
    Feature,
    Fold,
    Generation,
    Origin,
    Ranking,
    Selection,
    SubsetScore,
    Validation,
)

# The results are written out, so that what is drawn can be compared with known figures.
COMMON = {
    "run_id": 3,
    "origin": Origin("/home/ann/private/bank.duckdb", "this database", '"clients"'),
    "target": "risk",
    "seed": 7,
    "version": "1.2.3",
    "started_at": datetime(2025, 3, 4, 5, 6),
    "seconds": 1.5,
    "rows": 1000,
    "stopped": "finished",
    "warnings": [],
}


@pytest.fixture
def selection():
    return Selection(
        **COMMON,
        method="ga",
        options={"exclude": ["id", "zip"], "screen": True},
        columns=(
            Feature("id", "numeric", "skipped", "excluded"),
            Feature("age", "numeric", "dropped", "no more than chance"),
            Feature("debt", "numeric", "selected", "adds", rank=2, gain=0.08, gain_alone=0.1),
            Feature(
                "income", "numeric", "selected", "first", rank=1, gain=0.2, substitutes=["age"]
            ),
        ),
        inconsistent_rows=120,
        inconsistency_rate=0.12,
        baseline_rate=0.11,
        proven_minimal=True,
        lower_bound=2,
        proof="No one column will do.",
        generations=(
            Generation(0, "core", -60.0, -20.0, 2, 32),
            Generation(1, "core", -66.0, -40.0, 2, 64),
            Generation(2, "smallest", 2.5, 3.5, 2, 96),
        ),
        best_subsets=(
            SubsetScore(0, [], 300, 0.3, 0),
            SubsetScore(1, ["income"], 170, 0.17, 0.2),
            SubsetScore(2, ["debt", "income"], 120, 0.12, 0.28),
            SubsetScore(3, ["age", "debt", "income"], None, None, 0.27),
        ),
        d2=0.28,
        bin_effects=tuple(
            Effect(name, position, text, rows, label, share if label == "high" else 1 - share)
            for name, position, text, rows, share in [
                ("income", 1, "up to 30", 400, 0.6),
                ("income", 2, "over 30", 590, 50 / 590),
                ("income", 3, "missing", 10, 1),
                ("debt", 1, "0", 500, 0.2),
                ("debt", 2, "over 0", 500, 0.4),
            ]
            for label in ("high", "low")
        ),
    )


@pytest.fixture
def measured(selection):
    """With intervals, frequencies and costs, which runs of older formats lack."""
    skipped, dropped, debt, income = selection.columns
    return replace(
        selection,
        options={"screen": True, "cost": {"d*": 1200.0}, "budget": 1500.0},
        columns=(
            skipped,
            dropped,
            replace(debt, frequency=0.8, d2_lost=0.07, found_with=["income"]),
            replace(income, frequency=1.0, d2_lost=0.15),
        ),
        d2_low=0.25,
        d2_high=0.31,
        drifts_along="day",
        cost=1200.1 + 0.2,
        generations=tuple(replace(g, stage="together") for g in selection.generations[:2]),
        best_subsets=(
            SubsetScore(0, [], 300, 0.3, 0, 0, 0, 0),
            SubsetScore(2, ["age", "income"], 170, 0.17, 0.2, 0.1, 0.3, 0),
            SubsetScore(2, ["debt", "income"], 120, 0.12, 0.28, 0.25, 0.31, 1200.3),
        ),
    )


@pytest.fixture
def with_effects(selection):
    """Makes a selection of one column, from each class's figures in the bins a and b."""

    def make(means, name="x"):
        effects = (
            Effect(name, position, text, 50, label, each[position - 1])
            for position, text in [(1, "a"), (2, "b")]
            for label, each in means.items()
        )
        return replace(selection, bin_effects=tuple(effects))

    return make


@pytest.fixture
def ranking():
    def ranked(name, status, merit, score, error, chance, rank):
        return Feature(
            name, "numeric", status, "why", None, None, merit, score, error, chance, rank
        )

    return Ranking(
        **COMMON,
        method="merit",
        options={},
        sampled_rows=400,
        columns=(
            ranked("income", "selected", 80.0, 0.5, 0.125, 0.2, 1),
            ranked("age", "dropped", 95.0, -0.25, 0.0625, 0.1, 2),
            Feature("id", "numeric", "skipped", "an identifier"),
        ),
    )


@pytest.fixture
def raw_ranking(ranking):
    unscored = {"score": None, "standard_error": None, "chance_score": None}
    return replace(ranking, columns=tuple(replace(each, **unscored) for each in ranking.columns))


@pytest.fixture
def named(ranking):
    """Makes a ranking whose columns have the given names and are all selected."""

    def make(names):
        columns = (replace(ranking.columns[0], name=n, rank=i) for i, n in enumerate(names, 1))
        return replace(ranking, columns=tuple(columns))

    return make


@pytest.fixture
def sweep():
    both = ["age", "income"]
    return Validation(
        **COMMON,
        method="merit",
        options={"top": [2, 1]},
        sampled_rows=1000,
        fold_scores=(
            Fold(1, "all", 0.8, 9, [*both, "debt"], None, None),
            Fold(1, "top 2", 0.7, 5, both, 0.5, 0.4),
            Fold(1, "top 1", 0.9, 3, ["income"], 0.03, 0.02),
            Fold(1, "majority", 0.6, 1, [], 0.01, 0.01),
            Fold(2, "all", 0.7, 11, [*both, "debt"], None, None),
            Fold(2, "top 2", 0.7, 5, ["debt", "income"], 0.5, 0.4),
            Fold(2, "top 1", 0.8, 3, ["income"], 0.03, 0.02),
            Fold(2, "majority", 0.6, 1, [], 0.01, 0.01),
        ),
    )
