import numpy as np
import pandas as pd
import pytest

import sqlfs


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_rate_of_a_numeric_target_is_the_share_of_squares_within_groups(engine, rng, weight):
    frame = pd.DataFrame({"a": rng.integers(0, 4, 500), "b": rng.choice(["p", "q", None], 500)})
    frame = frame.assign(w=rng.uniform(0.1, 3, 500), y=1e6 + frame.a + rng.standard_t(2, 500))
    w = frame.w if weight else pd.Series(1.0, frame.index)

    def squares(keys):
        groups = frame.assign(wy=w * frame.y, w=w).groupby(keys, dropna=False)
        return (w * (frame.y - groups.wy.transform("sum") / groups.w.transform("sum")) ** 2).sum()

    engine.connection.from_df(frame).create("t")
    scored = sqlfs.score(engine.connection, "y", ["a", "b"], weight=weight, sql=True)
    expected = squares(["a", "b"]) / squares(np.zeros(500))
    assert (scored.task, scored.inconsistent_rows) == ("regression", None)
    assert scored.inconsistency_rate == pytest.approx(expected, rel=1e-6)
    assert engine.rows(scored.sql) == [(None, pytest.approx(expected, rel=1e-6), 500)]


def test_effects_are_the_targets_means_in_bins_that_hold_every_row(rng):
    frame = pd.DataFrame(
        {"size": rng.lognormal(4, 1, 3000), "kind": rng.choice(["a", "b", None], 3000)}
    )
    frame["y"] = np.log(frame["size"]) + (frame.kind == "a") + rng.normal(size=3000)
    effects = sqlfs.select(frame, "y").effects
    kinds = effects.query("name == 'kind'").set_index("bin").target_mean
    assert dict(kinds) == pytest.approx(dict(frame.groupby(frame.kind.fillna("missing")).y.mean()))
    sizes = effects.query("name == 'size'")
    cuts = [float(label.split()[-1]) for label in sizes.bin[:-1]]
    expected = frame.groupby(pd.cut(frame["size"], [0, *cuts, np.inf]), observed=True).y
    assert list(sizes.rows) == list(expected.size())
    assert list(sizes.target_mean) == pytest.approx(list(expected.mean()))


@pytest.mark.parametrize("has_classes", [False, True])
def test_adding_up_equal_values_first_changes_no_effect(rng, monkeypatch, has_classes):
    frame = pd.DataFrame(
        {"n": rng.integers(-20, 20, 3000), "t": rng.choice(["p", "q", None], 3000)}
    )
    y = frame.n / 10 + (frame.t == "p") + rng.normal(size=3000)
    frame = frame.assign(y=y > 0 if has_classes else y, w=rng.integers(1, 4, 3000))
    found = []
    for copies in (0, 3000):
        monkeypatch.setattr("sqlfs.measures.effects._COPIES_TO_SUM", copies)
        found.append(sqlfs.select(frame, "y", weight="w").effects)
    assert found[0].iloc[:, 0].nunique() == 2
    pd.testing.assert_frame_equal(*found)


def test_values_of_many_magnitudes_are_cut_where_the_class_changes(rng):
    exponent = rng.uniform(-200, 0, 6000)
    frame = pd.DataFrame({"p": 10**exponent, "y": exponent < -120})
    assert sqlfs.score(frame, "y", "p").inconsistent_rows == 0


def test_a_bins_label_and_bounds_say_what_it_holds_and_a_frequent_code_has_its_own(rng):
    months = np.where(rng.random(4000) < 0.2, rng.choice([-9, 0], 4000), rng.integers(1, 60, 4000))
    y = months / 30 + 3 * (months == -9) + rng.normal(size=4000)
    effects = sqlfs.select(pd.DataFrame({"months": months, "y": y}), "y").effects
    assert list(effects.bin[:2]) == ["-9", "0"]
    for each in effects[2:].itertuples():
        assert each.bin == f"{each.low:g} to {each.high:g}"
        assert each.rows == ((each.low <= months) & (months <= each.high)).sum()


@pytest.mark.parametrize("codes", [[-2, -1], [-9, -8, -7], [97, 98, 99]])
def test_special_codes_that_are_rarer_than_plain_values_have_a_bin_each(rng, codes):
    months = np.minimum(rng.exponential(9, 6000).astype(int), 70)
    months = np.where(rng.random(6000) < 0.05, rng.choice(codes, 6000), months)
    y = months % 7 * np.isin(months, codes) + months.clip(0, 70) / 9 + rng.normal(size=6000)
    effects = sqlfs.select(pd.DataFrame({"months": months, "y": y}), "y").effects
    means = effects.set_index("bin").target_mean
    assert [means[str(code)] for code in codes] == pytest.approx(
        [y[months == code].mean() for code in codes]
    )


def test_the_ends_of_a_smooth_range_are_no_special_codes(rng):
    degrees = rng.integers(-20, 40, 6000)
    frame = pd.DataFrame({"degrees": degrees, "y": degrees + rng.normal(0, 9, 6000)})
    effects = sqlfs.select(frame, "y").effects
    assert (effects.high > effects.low).all()


@pytest.fixture
def outcomes(rng):
    """Whole times, so that events tie with each other and with censored rows."""
    frame = pd.DataFrame({"kind": rng.choice([*"abc"], 600), "years": rng.uniform(0.1, 4, 600)})
    risk = frame.kind.map({"a": 0.3, "b": 1, "c": 3})
    return frame.assign(
        claims=rng.poisson(risk * frame.years),
        days=np.ceil(rng.exponential(10 / risk)),
        died=rng.random(600) < 0.7,
        w=rng.uniform(0.1, 3, 600),
        n=rng.integers(1, 4, 600),
    )


def assert_ratios(frame, target, options, weights, actual, exposure):
    read = frame[["kind", target, *options.values()]]
    effects = sqlfs.select(read, target, keep="kind", **options).effects.set_index("bin")
    sums = pd.DataFrame({"actual": actual, "exposure": exposure}).mul(weights, axis=0)
    sums = sums.groupby(frame.kind).sum() / (weights.mean() if "weight" in options else 1)
    assert dict(effects.target_mean) == pytest.approx(dict(sums.actual / sums.exposure))
    assert dict(effects.exposure) == pytest.approx(dict(sums.exposure))


@pytest.mark.parametrize("weighing", [{}, {"weight": "w"}, {"count": "n"}])
def test_the_effects_of_counts_are_rates(outcomes, weighing):
    weights = outcomes[[*weighing.values()]].prod(axis=1)
    options = weighing | {"exposure": "years"}
    assert_ratios(outcomes, "claims", options, weights, outcomes.claims, outcomes.years)


@pytest.mark.parametrize("weighing", [{}, {"weight": "w"}, {"count": "n"}])
def test_the_effects_of_survival_are_events_against_expected(outcomes, weighing):
    weights, days = outcomes[[*weighing.values()]].prod(axis=1), outcomes.days
    steps = weights * outcomes.died / [weights[days >= day].sum() for day in days]
    expected = [steps[days <= day].sum() for day in days]
    options = weighing | {"event": "died"}
    assert_ratios(outcomes, "days", options, weights, outcomes.died, expected)
