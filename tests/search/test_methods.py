import random
from itertools import combinations, count

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlfs
from sqlfs.progress import Progress
from sqlfs.search.history import History
from sqlfs.search.rate import exact, genesis, smallest
from tests import reference

TEXTBOOK = {"screen": False, "discretize": "none"}
small_tables = reference.tables(most_columns=7, most_rows=30, kinds=([0, 1], [0, 1, 2]))


def noise(rng, rows, columns):
    frame = pd.DataFrame(rng.integers(0, 3, (rows, columns))).add_prefix("x")
    return frame.assign(y=rng.integers(0, 3, rows))


@pytest.fixture
def weak_first_search(monkeypatch):
    """Leaves the work to the hitting set, which tiny tables would otherwise never reach."""
    monkeypatch.setattr(smallest.SmallestSearch, "run", lambda self, hint: self._constraint.best)


@given(
    small_tables,
    st.sampled_from([0, 0, 0.05, 0.2]),
    st.sampled_from([(), ("c0",)]),
    st.sampled_from([None, "balanced"]),
)
def test_exact_equals_brute_force(weak_first_search, frame, tolerance, keep, class_weight):
    options = {"tolerance": tolerance, "keep": keep, "class_weight": class_weight}
    result = sqlfs.select(frame, "y", method="exact", **options, **TEXTBOOK)
    weights = class_weight and reference.balanced_weights(frame.y)
    assert len(result.selected) == reference.fewest_columns(frame, tolerance, keep, weights)
    assert result.inconsistency_rate <= result.baseline_rate + tolerance + 1e-12
    assert result.proven_minimal


@given(small_tables, st.sampled_from([0, 0.1]))
def test_the_default_method_reports_true_counts_and_true_proofs(frame, tolerance):
    result = sqlfs.select(frame, "y", tolerance=tolerance, **TEXTBOOK)
    assert result.proven_minimal
    assert len(result.selected) == reference.fewest_columns(frame, tolerance)
    assert result.inconsistent_rows == reference.inconsistency(frame, result.selected)
    for subset in result.best_subsets:
        assert subset.inconsistent_rows == reference.inconsistency(frame, subset.columns)
    for column in result.columns:
        if column.status == "selected":
            others = [name for name in result.selected if name != column.name]
            assert (
                column.rows_lost
                == reference.inconsistency(frame, others) - result.inconsistent_rows
            )


def test_no_column_can_go_after_a_search_on_sampled_groups(rng):
    frame = noise(rng, 60_000, 24)
    result = sqlfs.select(frame, "y", tolerance=0.01, **TEXTBOOK)
    losses = [each.rows_lost for each in result.columns if each.status == "selected"]
    assert result.inconsistent_rows <= 600 < result.inconsistent_rows + min(losses)
    assert "smallest" in set(result.history.stage)


@pytest.mark.parametrize("options", [{}, {"method": "lanzi"}, {"screen": False}])
@pytest.mark.parametrize("rows", [500, 40_000])
def test_threads_row_order_and_column_order_change_nothing(rng, options, rows):
    frame = pd.DataFrame(rng.normal(size=(rows, 10))).add_prefix("x").assign(twin=lambda f: f.x0)
    frame["y"] = frame.iloc[:, :4].sum(axis=1) + rng.normal(size=rows) > 0
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    first = sqlfs.select(frame, "y", seed=3, threads=1, **options)
    second = sqlfs.select(shuffled, "y", seed=3, threads=4, **options)
    assert set(first.selected) == set(second.selected)
    assert first.generations == second.generations


@pytest.mark.parametrize("options", [{}, {"method": "lanzi"}, {"method": "exact"}, TEXTBOOK])
def test_keep_and_the_cap_bind_every_method(rng, options):
    frame = noise(rng, 2000, 8).assign(y=lambda f: f.x0 + f.x1 + f.x2 + f.x3 > 4)
    result = sqlfs.select(frame, "y", keep="x7", max_features=3, **options)
    assert "x7" in result.selected
    assert len(result.selected) == 3
    assert set(result.selected) <= {"x0", "x1", "x2", "x3", "x7"}
    assert all(each.size <= 3 for each in result.generations if each.stage != "together")
    assert result.subsets["size"].max() == 3
    assert not result.proven_minimal


def test_a_kept_column_stands_in_for_its_twin(clients):
    result = sqlfs.select(clients.assign(wealth=clients.income), "risk", keep="wealth")
    assert result.selected == ["owner", "wealth"]


def test_a_lower_share_to_retain_trades_d2_for_columns(rng):
    frame = noise(rng, 3000, 5).assign(rare=lambda f: rng.random(3000) < 0.02)
    frame["y"] = (frame.x0 == 0) ^ frame.rare
    assert sqlfs.select(frame, "y").selected == ["x0", "rare"]
    assert sqlfs.select(frame, "y", tolerance=0.1).selected == ["x0", "rare"]
    assert sqlfs.select(frame, "y", retain=0.7).selected == ["x0"]
    assert sqlfs.select(frame, "y", tolerance=0.1, screen=False).selected == ["x0"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", ["ga", "exact"])
def test_a_proof_with_the_screen_agrees_with_brute_force(seed, method):
    rng = np.random.default_rng(seed)
    frame = noise(rng, 400, 4).assign(both=lambda f: 3 * f.x0 + f.x1)
    frame["y"] = (frame.x0 + frame.x1 + frame.x2 * (seed % 2) > 2) ^ (rng.random(400) < seed / 100)
    result = sqlfs.select(frame, "y", method=method)
    assert result.proven_minimal
    named = [name for name in frame if repr(name) in result.proof] or list(frame)[:-1]
    limit = (result.baseline_rate + 0.001) * 400 + 1e-9
    assert reference.inconsistency(frame, result.selected) <= limit
    for fewer in combinations(named, len(result.selected) - 1):
        assert reference.inconsistency(frame, fewer) > limit


def test_the_genetic_search_replaces_two_columns_by_one_that_holds_both(rng):
    frame = noise(rng, 3000, 3).assign(y=lambda f: (f.x0 > 0) & (f.x1 > 0) | (f.x2 == 2))
    frame["rest"] = (frame.x1 * 3 + frame.x2).astype(str) + rng.choice(list("abc"), 3000)
    result = sqlfs.select(frame, "y")
    assert (result.selected, result.inconsistent_rows) == (["x0", "rest"], 0)


def test_genesis_spends_its_trials_and_keeps_its_best():
    history = History()
    wanted = frozenset(range(0, 40, 2))
    search = genesis.Genesis(range(40), frozenset(), 40, random.Random(0), history)
    best = search.run(lambda subsets: [len(subset ^ wanted) for subset in subsets])
    costs = [generation.best_fitness for generation in history.generations]
    assert costs == sorted(costs, reverse=True)
    assert len(best ^ wanted) == costs[-1] <= 4
    assert history.generations[0].evaluations == 50
    assert 1000 <= history.generations[-1].evaluations < 1050


def test_genesis_stops_once_the_population_agrees():
    history = History()
    search = genesis.Genesis(range(3), frozenset(), 3, random.Random(0), history)
    assert search.run(lambda subsets: [-len(subset) for subset in subsets]) == {0, 1, 2}
    assert history.generations[-1].evaluations < 500


@pytest.mark.parametrize("options", [{}, {"method": "lanzi"}, {"method": "exact", **TEXTBOOK}])
@pytest.mark.parametrize("statements", [0, 1, 2])
@pytest.mark.parametrize("how", ["time limit", "interrupted"])
def test_a_search_cut_short_reports_the_best_so_far(monkeypatch, rng, options, statements, how):
    calls = count()

    def check_time(progress):
        if next(calls) == statements:
            raise KeyboardInterrupt if how == "interrupted" else sqlfs.progress.OutOfTimeError

    monkeypatch.setattr(Progress, "check_time", check_time)
    frame = noise(rng, 300, 14).assign(y=lambda f: (f.x0 + f.x1 > 2) ^ (rng.random(300) < 0.1))
    result = sqlfs.select(frame, "y", **options)
    assert (result.stopped, result.proven_minimal) == (how, False)
    assert result.selected
    assert result.inconsistent_rows == reference.inconsistency(frame, result.selected)
    assert "best subset so far" in result.warnings[-1]


def test_exact_gives_a_lower_bound_at_its_time_limit(monkeypatch, weak_first_search):
    frame = noise(np.random.default_rng(0), 60, 9)
    solve, turns = exact.ExactSearch._solve, count()

    def solve_twice(search):
        if next(turns) == 2:
            raise sqlfs.progress.OutOfTimeError
        return solve(search)

    monkeypatch.setattr(exact.ExactSearch, "_solve", solve_twice)
    result = sqlfs.select(frame, "y", method="exact", **TEXTBOOK)
    assert (result.stopped, result.proven_minimal) == ("time limit", False)
    assert 1 < result.lower_bound <= reference.fewest_columns(frame) < len(result.selected)
