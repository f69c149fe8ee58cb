"""Tables on which the literal objective gives a wrong answer."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import sqlfs


def noise(rng, rows, columns=10, continuous=False):
    values = rng.normal(size=(rows, columns)) if continuous else rng.integers(0, 4, (rows, columns))
    return pd.DataFrame(values).add_prefix("noise")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("continuous", [False, True])
def test_pure_noise_selects_nothing_and_says_why(seed, continuous):
    rng = np.random.default_rng(seed)
    result = sqlfs.select(noise(rng, 1000, 10, continuous).assign(y=rng.integers(0, 2, 1000)), "y")
    assert result.selected == []
    assert "chance" in result.warnings[0]


def test_identifiers_are_skipped_but_a_distinct_measurement_is_selected(rng):
    y = np.arange(1000) >= 500
    frame = noise(rng, 1000).assign(
        row=range(1000), code=[f"C-{i}" for i in range(1000)], x=rng.normal(3 * y), y=y
    )
    result = sqlfs.select(frame, "y")
    assert result.selected == ["x"]
    assert [each.name for each in result.columns if each.status == "skipped"] == ["row", "code"]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_flag_that_holds_a_rare_class_is_found(rng, class_weight):
    y = rng.random(5000) < 0.01
    frame = noise(rng, 5000).assign(flag=y | (rng.random(5000) < 0.1), y=y)
    assert sqlfs.select(frame, "y", class_weight=class_weight).selected == ["flag"]


def test_the_signs_of_two_continuous_columns_can_be_the_class(rng):
    frame = noise(rng, 1000, continuous=True).assign(
        a=rng.normal(size=1000), b=rng.normal(size=1000)
    )
    assert sqlfs.select(frame.assign(y=(frame.a > 0) ^ (frame.b > 0)), "y").selected == ["a", "b"]


def test_an_interaction_is_found_beside_a_strong_column(rng):
    frame = noise(rng, 3000, 30) % 2
    y = (frame.noise0 & (frame.noise7 ^ frame.noise8 ^ frame.noise9)) ^ (rng.random(3000) < 0.1)
    assert sqlfs.select(frame.assign(y=y), "y").selected == ["noise0", "noise7", "noise8", "noise9"]


def test_a_signal_too_rare_for_the_sample_is_found(rng):
    rows = 600_000
    frame = noise(rng, rows, 12).assign(rare=np.arange(rows) % 15_000 == 0)
    y = frame.rare | ((frame.noise0 > 1) ^ (rng.random(rows) < 0.1))
    assert sqlfs.select(frame.assign(y=y), "y").selected == ["noise0", "rare"]


def test_three_of_very_many_columns_are_found(rng):
    frame = pd.DataFrame(rng.integers(0, 3, (600, 500))).add_prefix("x")
    frame["y"] = frame.x7 + frame.x250 + frame.x499 > 3
    result = sqlfs.select(frame, "y", max_features=10)
    assert result.selected == ["x7", "x250", "x499"]
    assert all(each.size <= 10 for each in result.generations if each.stage != "together")


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, rng: np.where(y, "closed", "open"),
        lambda y, rng: np.where(y, rng.normal(size=len(y)), np.nan),
        lambda y, rng: [f"case {i}" if each else None for i, each in enumerate(y)],
        lambda y, rng: [[1] if each else None for each in y],
    ],
)
def test_a_column_that_gives_the_class_away_is_named(rng, leak):
    y = rng.random(500) < 0.7
    result = sqlfs.select(noise(rng, 500, 3).assign(afterwards=leak(y, rng), y=y), "y")
    assert any("'afterwards' gives the class away" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "job", [sqlfs.rank, partial(sqlfs.rank, raw=True), partial(sqlfs.validate, judge="linear")]
)
def test_the_other_jobs_name_a_leak_too(clients, job):
    assert "'verdict' gives" in job(clients.assign(verdict=clients.risk), "risk").warnings[0]


def test_an_honest_table_has_no_warning(clients):
    assert sqlfs.select(clients, "risk").warnings == []


def test_each_of_many_small_classes_keeps_its_own_marker(rng):
    """Beside enough noise, a few markers make the rows consistent by chance."""
    y = np.repeat(np.arange(12), 15)
    markers = pd.DataFrame({f"marks{label}": y == label for label in range(12)})
    frame = pd.concat([noise(rng, 180), markers], axis=1).assign(y=y)
    by_rate_alone = sqlfs.select(frame, "y", screen=False).selected
    assert sum(name.startswith("marks") for name in by_rate_alone) < 6
    selected = sqlfs.select(frame, "y").selected
    assert set(selected) <= set(markers) and len(selected) >= 11


def test_a_nearly_perfect_leak_is_named_beside_honest_columns(rng):
    frame = noise(rng, 3000, 3, continuous=True)
    frame["y"] = frame.noise0 + frame.noise1 + 1.5 * rng.normal(size=3000) > 1
    assert sqlfs.select(frame, "y").warnings == []
    frame["called"] = frame.y & (rng.random(3000) < 0.92)
    assert "'called' gives the class away" in sqlfs.select(frame, "y").warnings[0]
