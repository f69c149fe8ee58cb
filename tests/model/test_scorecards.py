"""`additive` and `monotone`, through the view of `apply --predict`."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression

import sqlfs
from sqlfs.model.steps import sure_codes

SHAPES = {
    "line": lambda x: x,
    "u": lambda x: x**2 - 1,
    "hill": lambda x: 1 - (x - 0.4) ** 2,
    "wave": lambda x: np.sin(3 * x) - x / 2,
}
CODES = -999, 9999


@pytest.fixture
def scored(tmp_path):
    def run(seen, *new, command=sqlfs.select, **options):
        """The result, and each of the new tables with its predictions."""
        path, found = tmp_path / "a.duckdb", []
        with duckdb.connect(path) as connection:
            for at, frame in enumerate([seen, *new]):
                connection.from_df(frame.reset_index(drop=True).reset_index()).create(f"t{at}")
        result = command(path, "y", table="t0", exclude=["index"], **options)
        for at in range(1, len(new) + 1):
            sqlfs.apply(path, view=f"v{at}", on=f"t{at}", predict=True, carry=["index"])
            with duckdb.connect(path) as connection:
                rows = connection.sql(f"from v{at} order by index").df()
            found.append(rows.get("probability_true", rows.get("rate", rows.prediction)).to_numpy())
        return result, *found

    return run


def table(rng, rows, shape, kind):
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "noise"])
    frame["group"] = rng.choice(list("abc"), rows)
    score = SHAPES[shape](frame.x) + frame.z * (1 + frame.x) / 2 + (frame.group == "a")
    odd = rng.choice(4, rows, p=[0.88, 0.04, 0.04, 0.04])
    frame["x"] = np.choose(odd, [frame.x, np.nan, *CODES])
    score = np.choose(odd, [score, 1, 2, -2]).clip(-5, 5)
    frame["y"] = {
        "classes": lambda: rng.logistic(size=rows) < score,
        "number": lambda: score + rng.normal(size=rows),
        "amount": lambda: np.exp(score / 2) * rng.gamma(8, 1, rows),
        "share": lambda: 1 / (1 + np.exp(-score - rng.normal(size=rows) / 2)),
        "counts": lambda: rng.poisson(np.exp(score / 2)),
        "survival": lambda: rng.exponential(np.exp(-score / 2)),
    }[kind]()
    return frame.assign(event=rng.random(rows) < 0.8) if kind == "survival" else frame


def ladders(frame, name, values):
    """Four rows, each with all the values."""
    return frame[:4].drop(columns=name).merge(pd.Series(values, name=name), "cross")


def assert_monotone(predictions):
    steps = np.diff(predictions.reshape(4, -1))
    assert steps.any() and ((steps >= 0).all() or (steps <= 0).all())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["classes", "number", "amount", "share", "counts", "survival"])
def test_the_prediction_goes_one_way_and_codes_stand_apart(scored, shape, kind):
    rng = np.random.default_rng([*map(ord, shape + kind)])
    seen = table(rng, rng.choice([700, 3000]), shape, kind)
    values = np.r_[-1e9, -1000, -998.5, np.linspace(-4, 4, 300), 6000, 9998.5, 10_000, 1e9]
    options = {"counts": {"task": "counts"}, "survival": {"event": "event"}}.get(kind, {})
    codes = ladders(seen, "x", CODES)
    _, ladder, coded = scored(seen, ladders(seen, "x", values), codes, monotone="x", **options)
    assert_monotone(ladder)
    assert coded[0] > coded[1]


@pytest.mark.parametrize("shape", ["line", "u", "wave"])
@pytest.mark.parametrize("kind", ["classes", "number"])
def test_d2_is_that_of_the_stored_model(scored, rng, shape, kind):
    seen, new = table(rng, 12_000, shape, kind), table(rng, 30_000, shape, kind)
    result, predicted = scored(seen, new, monotone="x", additive=True)

    def loss(guess):
        if kind == "number":
            return np.mean((new.y - guess) ** 2)
        return -np.log(np.where(new.y, guess, 1 - guess)).mean()

    assert result.d2 == pytest.approx(1 - loss(predicted) / loss(seen.y.mean()), abs=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fit_is_about_as_good_as_isotonic_regression(scored, rng, shape):
    seen, new = (pd.DataFrame({"x": rng.uniform(-2, 2, 6000)}) for _ in range(2))
    for frame in (seen, new):
        frame["y"] = SHAPES[shape](frame.x) + rng.normal(size=6000)
    fits = [IsotonicRegression(increasing=up, out_of_bounds="clip") for up in (True, False)]
    best = max(each.fit(seen.x, seen.y).score(new.x, new.y) for each in fits)
    _, predicted = scored(seen, new, monotone="x")
    assert 1 - np.mean((new.y - predicted) ** 2) / new.y.var() > best - 0.025


@pytest.mark.parametrize("command", [sqlfs.select, sqlfs.rank])
@pytest.mark.usefixtures("small_samples")
def test_neither_a_key_nor_a_calendar_part_on_a_large_table(scored, rng, command):
    code, day = rng.integers(0, 300, 30_000), rng.integers(0, 700, 30_000)
    days = pd.date_range("2022-01-01", periods=700)
    y = code / 100 + rng.normal(size=300)[code] - day / 300 + (day % 7 == 0)
    seen = pd.DataFrame({"code": code, "day": days[day], "y": y + rng.normal(size=30_000)})
    new = ladders(seen, "code", range(300)), ladders(seen, "day", days)
    result, by_code, by_day = scored(seen, *new, command=command, monotone=["code", "d*"])
    assert result.sampled_rows < result.rows
    assert_monotone(by_code)
    assert_monotone(by_day)
    assert by_code[0] < by_code[299] and by_day[0] > by_day[699]


def test_an_infinity_is_no_code(scored, rng):
    x = np.where(rng.random(2000) < 0.1, np.inf, rng.normal(size=2000))
    seen = pd.DataFrame({"x": x, "y": np.where(np.isinf(x), 4, x) + rng.normal(size=2000)})
    result, ladder = scored(seen, ladders(seen, "x", [-1, 0, 1, np.inf]), monotone="x")
    assert_monotone(ladder)
    assert ladder[3] > 3 and max(result.model.lookups[0].axes[0].cuts) < 1e150


def test_other_columns_may_still_share_a_table(rng):
    frame = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list("abcd"))
    frame["y"] = frame.a * (1 + frame.b) + frame.c * frame.d + rng.normal(size=3000)
    lookups = sqlfs.select(frame, "y", monotone="a").model.lookups
    assert {"".join(axis.name for axis in each.axes) for each in lookups} >= {"a", "cd"}
    assert all(axis.name != "a" for each in lookups if each.axes[1:] for axis in each.axes)


@pytest.mark.parametrize("together", [np.multiply, lambda b, c: 2 * ((b > 0) ^ (c > 0))])
def test_additive_takes_no_columns_that_only_tell_together(rng, together):
    frame = pd.DataFrame(rng.choice([-1, 1], (2000, 5)), columns=list("abcde"))
    frame["y"] = 2.0 * frame.a + together(frame.b, frame.c) + 0.5
    options = {"task": "regression", "additive": True}
    assert sqlfs.select(frame, "y", task="regression").selected == ["a", "b", "c"]
    assert sqlfs.select(frame, "y", **options).selected == ["a"]
    assert sqlfs.rank(frame, "y", **options).selected == ["a"]
    folds = sqlfs.validate(frame, "y", judge="linear", **options).folds
    assert set(map(tuple, folds[folds.variant == "selected"]["columns"])) == {("a",)}


def test_the_scorecard_has_one_readable_line_for_each_bin(tmp_path, rng):
    age, shop = rng.integers(18, 90, 6000), rng.integers(0, 60, 6000)
    frame = pd.DataFrame({"age": age, "shop": [f"s{each}" for each in shop]})
    frame["pay"] = np.exp(rng.normal(10, 0.5, 6000))
    frame["y"] = age / 20 + np.log(frame.pay) + 2 * (shop == 0) + shop % 3 + rng.normal(size=6000)
    frame.loc[:199, "age"], frame.loc[200:399, "age"] = -1, 999
    path = tmp_path / "a.duckdb"
    result = sqlfs.select(frame, "y", additive=True, results=path)
    with duckdb.connect(path) as connection:
        card = connection.sql("from sqlfs_scorecard where term > 0 order by term, bins").df()
    assert set(card.kind) == {"lookup"}
    assert card.groupby("feature").term.nunique().to_dict() == {"age": 1, "pay": 1, "shop": 1}
    ages = card.bin[card.feature == "age"].tolist()
    assert ages[:3] == ["missing", "under -1", "-1"] and ages[-2:] == ["999", "over 999"]
    assert (card.high[card.feature == "pay"].dropna() % 100 == 0).all()
    assert result.d2 > sqlfs.select(frame, "y").d2 - 0.01


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([-1, *range(20)], [-1]),
        ([-9, -8, -7, *range(10)], [-9, -8, -7]),
        ([*range(14), 96, 98], [96, 98]),
        ([-1, *range(18, 80), 999], [-1, 999]),
        ([*range(-50, 0), 365_243], [365_243]),
        (range(100), []),
        (range(-3, 4), []),
        ([-1, 0, 1], []),
        ([-5, 0, 5, 10, 15], []),
        ([0, *range(1000, 1050)], []),
        ([1, 2, 5, 10, 20, 50, 100, 500], []),
    ],
)
def test_only_what_looks_like_a_code_is_exempt(values, codes):
    assert sure_codes(np.array(values, float), np.full(len(values), 50.0)).tolist() == codes


def test_monotone_needs_a_number_and_at_most_two_classes(clients):
    frame = clients.assign(**{"debt[1]": np.arange(300) % 50})
    for patterns, message in [
        ("incme", "no column matches 'incme'"),
        ("income", "'income' is not a number or a date"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=message):
            sqlfs.select(frame, "risk", monotone=patterns)
    with pytest.raises(sqlfs.OptionError, match="more than two classes"):
        sqlfs.select(frame, "income", monotone="debt[1]")
    assert sqlfs.select(frame, "risk", monotone=["*", "debt[1]"]).selected == ["income", "owner"]
