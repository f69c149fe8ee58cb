"""Whether a target is a number or classes, and what is said about it."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.options import ColumnOptions
from sqlfs.preparation.dataset import prepare

ROWS = 3000


@pytest.fixture
def noise(rng):
    return pd.DataFrame(rng.normal(size=(ROWS, 6))).add_prefix("x")


@pytest.fixture
def read(engine):
    """The task and the warnings."""

    def read(frame, y, **options):
        table = open_frame(engine, frame.assign(y=y))
        rows = prepare(engine, table, ColumnOptions("y", **options)).rows
        return rows.task, " ".join(rows.warnings)

    return read


@pytest.mark.parametrize("values", [13, 50])
def test_a_score_is_a_number_and_its_shuffled_codes_are_classes(read, noise, rng, values):
    score = pd.qcut(noise.x0 + noise.x1 + noise.x2, values, labels=False)
    task, said = read(noise, score)
    assert task == "regression"
    assert f"{values} different values, and is taken for a number" in said
    assert "task='classification'" in said
    task, said = read(noise, rng.permutation(values)[score])
    assert task == "classification"
    assert "taken for classes. If that is wrong, pass task='regression'" in said


def test_a_dozen_values_or_an_option_leave_no_doubt(read, noise):
    assert read(noise, pd.qcut(noise.x0, 12, labels=False)) == ("classification", "")
    score = pd.qcut(noise.x0, 30, labels=False)
    assert read(noise, score, task="classification") == ("classification", "")
    assert read(noise, score, nominal="y") == ("classification", "")
    assert read(noise, score, task="regression") == ("regression", "")
    assert read(noise, (1000 * np.exp(noise.x0)).round()) == ("regression", "")


def test_an_effect_that_rises_and_falls_is_smooth_too(read, noise, rng):
    hour = rng.integers(0, 24, ROWS)
    assert read(noise.assign(x0=noise.x0 + 2 * np.sin(hour / 2)), hour)[0] == "regression"


def test_columns_of_text_tell_as_well(read, rng):
    y = rng.integers(0, 30, ROWS)
    bands = np.array([*"aabbbc"])
    assert read(pd.DataFrame({"x": bands[y // 5]}), y)[0] == "regression"
    assert read(pd.DataFrame({"x": rng.choice(bands, 30)[y]}), y)[0] == "classification"


def test_classes_stay_classes_if_sorted_beside_a_key_or_with_rare_ones(read, noise, rng):
    y = np.sort(rng.zipf(1.5, ROWS) % 60)
    frame = (noise + 2 * rng.normal(size=(60, 6))[y]).assign(id=range(ROWS), at=np.arange(ROWS) / 7)
    assert read(frame, y)[0] == "classification"


def test_a_number_stays_one_beside_wild_noise_or_a_label_for_each_value(read, noise, rng):
    age = (40 + 5 * (noise.x0 + noise.x1 + noise.x2)).round()
    assert read(np.exp(4 * noise[["x3", "x4", "x5"]]), age)[0] == "regression"
    assert read(noise.assign(label=age.astype(str) + " years"), age)[0] == "regression"


def test_an_excluded_column_has_no_say(read, noise, rng):
    y = rng.integers(0, 26, ROWS)
    frame = noise.assign(x0=rng.normal(size=26)[y])
    assert (read(frame, y)[0], read(frame, y, exclude="x0")[0]) == ("classification", "regression")


def test_a_remark_does_not_make_classes_of_a_number(read, noise):
    y = (40 + 9 * noise.x0).round().astype(object).mask(noise.index == 7, "see note")
    task, said = read(noise, y)
    assert (task, "'see note'" in said) == ("regression", True)


@pytest.mark.parametrize(
    ("scale", "codes"), [(1, [-200]), (300, [-200]), (1, [-999, 999]), (1, [97, 98, 99])]
)
def test_a_frequent_value_far_out_is_named_with_the_remedy(read, noise, rng, scale, codes):
    y = (scale * noise.x0.abs()).mask(rng.random(ROWS) < 0.1, rng.choice(codes, ROWS))
    said = read(noise, y)[1]
    assert said.count("far from its other values") == len(codes)
    assert all(f"is {code} in {(y == code).sum()} rows" in said for code in codes)
    assert "name it in missing" in said


@pytest.mark.parametrize(
    "target",
    [
        lambda x: (500 + x).mask(x < 0, 0),
        lambda x: x.clip(-1, 1),
        lambda x: x.mask(x.index < 3, 1000),
        lambda x: np.exp(3 * x),
        lambda x: (2 * x).round().clip(-1, 9),
    ],
)
def test_zeros_caps_outliers_and_tails_are_no_codes(read, noise, target):
    assert read(noise, target(noise.x0), task="regression")[1] == ""


@pytest.mark.parametrize(
    "label",
    ["'c''' || k", "['a', 'A'][k % 2 + 1] || k // 2", "chr(0) || k", "k - 99", "k * 1e20::double"],
)
def test_hundreds_of_classes_and_values_stay_apart(label):
    query = f"""select {label} as y, y as x, k // 2 as pair
        from (select i % 256 as k from range(1024) as t (i))"""
    with duckdb.connect() as connection:
        same, pair = (
            sqlfs.score(connection, "y", query=query, features=name, nominal=["y", "x", "pair"])
            for name in ("x", "pair")
        )
        assert (same.inconsistency_rate, pair.inconsistency_rate) == (0, 0.5)


def test_half_stars_are_a_number_and_codes_with_a_point_are_classes(read, noise):
    stars = (3 + noise.x0).clip(0.5, 5).mul(2).round() / 2
    task, said = read(noise, stars)
    assert (task, "taken for a number" in said) == ("regression", True)
    codes = np.array([250.1, 250.2, 401.9, 428.0, 786.5])[pd.qcut(noise.x0, 5, labels=False)]
    task, said = read(noise, codes)
    assert (task, "taken for classes" in said) == ("classification", True)
    assert read(noise, (noise.x0 > 0) + 0.5) == ("classification", "")


@pytest.mark.parametrize("code", [None, -999, 999])
def test_a_code_is_found_among_very_many_measurements_and_behind_two_outliers(rng, code):
    target = rng.normal(size=210_000)
    if code:
        target[-1100:] = code
        target[:2] = 2 * code, 3 * code
    result = sqlfs.score(pd.DataFrame({"x": np.arange(len(target)) % 2, "y": target}), "y", ["x"])
    assert result.task == "regression" and len(result.warnings) == bool(code)
    assert not code or f"is {code} in 1,100 rows" in result.warnings[0]
