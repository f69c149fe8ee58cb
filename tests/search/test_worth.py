"""How sure a selection is, what each column is worth, and what it costs."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import sqlfs
from tests import reference
from tests.search.test_forward_selection import by_name, normal, selected


def test_d2_is_of_rows_that_did_not_choose_the_columns(rng):
    """Among so many columns, those chosen on all rows fit the held-out rows' noise too."""
    excess = []
    for _ in range(6):
        frame = normal(rng, 1080, 400)
        frame["y"] = frame.iloc[:, :8] @ 0.8 ** np.arange(8) + rng.normal(size=1080)
        result, new = sqlfs.select(frame[:80], "y", keep=[]), frame[80:]
        true = 1 - np.mean(np.square(new.y - reference.predict(result.model, new))) / new.y.var()
        chosen_on_all = sqlfs.select(frame[:80][[*result.selected, "y"]], "y", keep=result.selected)
        excess.append([result.d2 - true, chosen_on_all.d2 - true])
    honest, flattered = np.mean(excess, 0)
    assert -0.15 < honest < 0.04 and flattered > honest + 0.06


def test_the_interval_covers_the_true_d2_and_narrows_with_the_rows(rng):
    def interval(rows):
        frame = normal(rng, rows, 3).assign(y=lambda f: f.x0 + rng.normal(size=rows))
        result = sqlfs.select(frame, "y")
        return result.d2_low, result.d2_high

    small, (low, high) = np.array([interval(300) for _ in range(20)]), interval(30_000)
    assert ((small[:, 0] < 0.5) & (small[:, 1] > 0.5)).sum() >= 17
    assert np.diff(small).mean() / (high - low) == pytest.approx(10, rel=0.2)


def test_a_column_is_worth_what_goes_without_it_and_only_a_real_twin_stands_in(rng):
    frame = normal(rng, 4000, 4)
    flags = {name: rng.random(4000) < 0.03 for name in ("rare", "unrelated")}
    frame = frame.assign(**flags, twin=frame.x1 + rng.normal(0, 0.2, 4000))
    frame["cousin"] = frame.x0 + rng.normal(size=4000)
    frame["y"] = frame.x0 + frame.x1 + 3 * frame.rare + rng.normal(size=4000)
    result = sqlfs.select(frame, "y")
    columns, total = by_name(result), frame.y.var()
    lost = [columns[name].d2_lost for name in ("x0", "x1", "rare")]
    assert lost == pytest.approx([1 / total, 1 / total, 9 * 0.03 / total], abs=0.025)
    assert {c.name: c.substitutes for c in result.columns if c.substitutes} == {"x1": ["twin"]}
    assert "could stand in for 'x1'" in columns["twin"].reason
    assert [columns[name].frequency for name in ("x0", "x2")] == [1, 0]


def test_equal_readings_share_their_frequency(rng):
    hidden = rng.normal(size=(2000, 1))
    frame = (0.02 * normal(rng, 2000, 12) + hidden).assign(y=hidden[:, 0] + rng.normal(size=2000))
    frequencies = sqlfs.select(frame, "y", resamples=40).features.frequency
    assert frequencies.sum() == pytest.approx(1) and frequencies.max() < 1
    assert (40 * frequencies).round(6).mod(1).eq(0).all()


@pytest.mark.parametrize("seed", range(4))
def test_no_selected_column_lowers_d2_without_a_word(seed):
    rng = np.random.default_rng(seed)
    frame = normal(rng, 100, 5).assign(y=lambda f: f.x0 + rng.normal(size=100))
    result = sqlfs.select(frame, "y", screen=False)
    assert sum(c.gain for c in result.columns if c.status == "selected") == pytest.approx(result.d2)
    for column in result.columns:
        if column.status == "selected":
            assert ("lowers" in column.reason) == (column.gain < 0)


@pytest.fixture
def shop(rng):
    frame = normal(rng, 3000, 7).set_axis(
        ["free", "idle", "test", "lab1", "lab2", "lab3", "dear"], axis=1
    )
    frame["y"] = frame.free + 1.3 * frame.test + frame.filter(like="lab").sum(axis=1)
    return frame.assign(y=frame.y + rng.normal(size=3000), dear=frame.test + 0.01 * frame.dear)


COST = {"test": 0.1, "lab*": 0.2, "dear": 9}


@pytest.mark.parametrize(
    ("budget", "columns", "cost"),
    [
        (0, ["free"], 0),
        (0.15, ["free", "test"], 0.1),
        (0.25, ["free", "lab1", "lab2", "lab3"], 0.2),
        (0.3, ["free", "test", "lab1", "lab2", "lab3"], 0.3),
        (None, ["free", "test", "lab1", "lab2", "lab3"], 0.3),
    ],
)
def test_a_budget_buys_the_most_and_a_purchase_is_paid_once(shop, budget, columns, cost):
    result = sqlfs.select(shop, "y", cost=COST, budget=budget)
    assert (result.selected, result.cost) == (columns, pytest.approx(cost))
    curve = result.subsets[result.subsets["size"] > 0]
    assert curve.cost.is_monotonic_increasing and list(curve.cost[:4]) == pytest.approx(
        [0, 0.1, 0.2, 0.3]
    )


def test_costs_go_with_a_cap_kept_columns_and_validation(shop):
    assert selected(shop, cost=COST, budget=0.25, keep="test") == ["free", "test"]
    assert len(selected(shop, cost=COST, max_features=2)) == 2
    result = sqlfs.validate(shop[:600], "y", cost=COST, budget=0.15, judge="linear")
    assert result.selected.features == 2
    nothing = sqlfs.select(shop, "y", cost={"*": 5}, budget=1)
    assert nothing.selected == [] and "fits within budget=1" in nothing.warnings[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 1}, "needs prices"),
        ({"cost": {"nothing*": 1}}, "no column matches"),
        ({"cost": {"lab*": 1, "*1": 1}}, "both match 'lab1'"),
        ({"cost": {"lab*": -1}}, "0 or more"),
        ({"cost": {"lab*": 2}, "budget": 1, "keep": "lab1"}, "contradicts the cost"),
        ({"cost": {"lab*": 2}, "screen": False}, "contradicts"),
    ],
)
def test_costs_that_cannot_be_met_are_refused(shop, options, message):
    with pytest.raises(sqlfs.OptionError, match=message):
        sqlfs.select(shop, "y", **options)


def test_columns_that_only_follow_the_causes_are_not_kept_as_a_precaution(rng):
    """Through common factors, hundreds tell alone, and none beside the causes."""
    frame = normal(rng, 8000, 300) + rng.normal(size=(8000, 10)) @ rng.normal(0, 0.3, (10, 300))
    frame["y"] = rng.logistic(size=8000) < frame.iloc[:, :5].sum(axis=1)
    assert set(sqlfs.select(frame, "y").selected) == {f"x{index}" for index in range(5)}


def test_frequencies_are_those_of_the_vote_that_made_the_selection():
    """On these rows the shrunk search wins, and the plain one adds columns that it ranks late."""
    table = load_breast_cancer(as_frame=True).frame
    columns = sqlfs.select(table, "target").columns
    assert min(each.frequency for each in columns if each.status == "selected") > 0
