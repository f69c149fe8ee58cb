"""SQL tests the dropped columns on all rows, and the search runs again for those that matter."""

import numpy as np
import pandas as pd
import pytest

import sqlfs
import sqlfs.search.checked
from sqlfs.measures.all_rows.by_slope import SlopeTests
from sqlfs.measures.all_rows.by_value import value_tests
from sqlfs.measures.all_rows.residuals import AllResiduals
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.sample import draw_sample
from sqlfs.progress import OutOfTimeError
from sqlfs.reporting.summary import summarize
from sqlfs.search.plan import make_plan
from sqlfs.search.study import start
from sqlfs.sources.opening import open_source
from tests.search.test_forward_selection import by_name, normal
from tests.search.test_keys_of_all_rows import KINDS, select_kind

pytestmark = pytest.mark.usefixtures("small_samples")
ROWS = 100_000
BY_CHANCE = "adds no more than chance would"


def checked(frame, **given):
    """By name: the tests by slope and by value of every column but `cause`, which the model has."""
    options = SelectOptions("y", **given)
    with open_source(frame, options, None) as source:
        dataset = prepare(source.engine, source.table, options)
        found = start(dataset, make_plan(dataset, options, ()), draw_sample(dataset, 0))
        inputs = found.design.rows.sample.inputs
        names = [dataset.usable[each.feature].name for each in inputs]
        cause = [at for at, name in enumerate(names) if name == "cause"]
        fit = found.fitter(found.choices).settled([inputs[at].feature for at in cause]).fit
        numbers = {at: True for at, x in enumerate(inputs) if x.is_ordered and at not in cause}
        slopes = SlopeTests(residuals := AllResiduals(dataset, fit), numbers, cause)
        labels = [at for at, each in enumerate(inputs) if not each.is_ordered]
        tests = [*slopes, *value_tests(residuals, slopes.levels, labels)]
    return {names[at]: test for at, test in tests}


def labelled(rng, rows, *sizes):
    labels = {f"k{at}": rng.integers(0, size, rows) for at, size in enumerate(sizes)}
    return pd.DataFrame({name: "v" + pd.Series(own).astype(str) for name, own in labels.items()})


def test_a_gain_is_the_chi_square_of_a_regression_on_all_rows(rng):
    frame = normal(rng, ROWS, 2).join(labelled(rng, ROWS, 4)).assign(cause=rng.normal(size=ROWS))
    frame["x1"] = frame.cause + 0.2 * frame.x1
    frame["y"] = frame.cause + frame.x0 / 10 + frame.x1 / 2 + (frame.k0 == "v0") / 4
    frame["y"] += rng.normal(size=ROWS)

    def squares(*names):
        values = pd.get_dummies(frame[["cause", *names]], drop_first=True).assign(one=1)
        return np.linalg.lstsq(values.to_numpy(float), frame.y, rcond=None)[1][0]

    for name, test in checked(frame).items():
        assert test.gain == pytest.approx(ROWS * (1 - squares(name) / squares()), rel=0.12), name


@pytest.mark.parametrize("options", [{}, {"group": "who"}])
def test_a_column_is_tested_alike_in_a_bundle_and_alone(rng, monkeypatch, options):
    frame = labelled(rng, 30_000, 2, 3, 3, 5, 7, 40, 300).assign(cause=rng.normal(size=30_000))
    frame["y"] = frame.cause + (frame.k1 == "v0") / 8 + rng.normal(size=30_000)
    frame.loc[::7, "k2"] = None
    frame = frame.assign(who=rng.integers(0, 3000, 30_000)) if options else frame
    bundled = checked(frame, **options)
    monkeypatch.setattr("sqlfs.measures.all_rows.by_value._BUNDLE_CELLS", 0)
    alone = checked(frame, **options)
    assert bundled.keys() == alone.keys() and bundled["k1"].deviations > 5
    np.testing.assert_allclose([bundled[name] for name in alone], [*alone.values()], atol=1e-6)


def plain(rng, frame):
    return frame.assign(y=frame.cause + rng.normal(size=len(frame))), {}


def rare(rng, frame):
    return frame.assign(y=frame.cause + rng.logistic(size=len(frame)) > 5), {}


def spreading(rng, frame):
    return frame.assign(y=frame.cause + np.exp(frame.x0 / 2) * rng.normal(size=len(frame))), {}


def weighted(rng, frame):
    return plain(rng, frame.assign(w=rng.exponential(size=len(frame))))[0], {"weight": "w"}


def copied(rng, frame):
    return pd.concat([plain(rng, frame[:10_000])[0]] * 4), {}


def grouped(rng, frame):
    """Every column is a property of the group, and so is half of the noise."""
    who = rng.integers(0, 400, len(frame))
    frame = frame.iloc[who].assign(who=who, cause=rng.normal(size=len(frame)))
    return plain(rng, frame)[0].assign(y=lambda f: f.y + rng.normal(size=400)[who]), {
        "group": "who"
    }


def drifting(rng, frame):
    time = np.arange(len(frame))
    frame = frame.iloc[time // 200].assign(t=time, cause=rng.normal(size=len(frame)))
    frame["x0"] += time / 10_000
    level = time / 10_000 + rng.normal(size=len(frame))[time // 200]
    return plain(rng, frame)[0].assign(y=lambda f: f.y + level), {"order_by": "t"}


@pytest.mark.parametrize("kind", [plain, rare, spreading, weighted, copied, grouped, drifting])
def test_noise_stays_within_chance(rng, kind):
    frame = normal(rng, 40_000, 12).join(labelled(rng, 40_000, 2, 5, 30, 100, 100, 3000))
    frame, options = kind(rng, frame.assign(cause=rng.normal(size=40_000)))
    deviations = np.array([each.deviations for each in checked(frame, **options).values()])
    assert len(deviations) > 15 and deviations.max() < 3.8 and deviations.mean() < 0.8


def faint(rng, rows=ROWS):
    frame = normal(rng, rows, 25).join(labelled(rng, rows, 4, 4))
    return frame, frame.x0 + 0.9 * (frame.x1**2 - 1) + 2.3 * (frame.k0 == "v0")


@pytest.mark.parametrize("kind", KINDS)
def test_faint_causes_of_every_kind_are_found_on_a_second_sample(rng, kind):
    frame, score = faint(rng)
    strength = {"share": 0.015, "amount": 0.03, "twenty classes": 0.02, "three classes": 0.035}
    result = select_kind(rng, kind, frame, strength.get(kind, 0.05) * score)
    assert result.selected == ["x0", "x1", "k0"]
    assert result.sampled_rows < 3000 < result.second_sample_rows <= result.checked_rows == ROWS
    assert all(BY_CHANCE in each.reason for each in result.columns if each.name in ("x5", "k1"))


@pytest.mark.parametrize("role", ["weight", "group", "order_by"])
@pytest.mark.parametrize("job", [sqlfs.select, sqlfs.rank])
def test_faint_causes_are_found_with_weights_groups_and_time(rng, job, role):
    frame, score = faint(rng)
    frame = frame.assign(other=rng.integers(1000, 3000, ROWS), y=rng.normal(0.06 * score))
    result = job(frame, "y", **{role: "other"})
    assert sorted(result.selected) == ["k0", "x0", "x1"]
    assert sorted(each.rank for each in result.columns if each.rank) == [*range(1, 28)]


def test_faint_causes_are_found_among_wild_errors(rng):
    frame, score = faint(rng)
    result = sqlfs.select(frame.assign(y=0.12 * score + rng.standard_cauchy(ROWS)), "y")
    assert result.selected == ["x0", "x1", "k0"]
    assert all(BY_CHANCE in each.reason for each in result.columns if each.status == "dropped")


def test_a_column_that_tells_too_little_to_matter_is_not_called_chance(rng):
    frame = normal(rng, ROWS, 25).assign(y=lambda f: rng.normal(3 * f.x0 + 0.025 * f.x1))
    result = sqlfs.select(frame, "y")
    assert (result.selected, result.second_sample_rows) == (["x0"], None)
    columns = by_name(result)
    assert "adds too little" in columns["x1"].reason and BY_CHANCE in columns["x2"].reason


def test_the_second_sample_keeps_a_twin_and_what_is_known_of_the_others(rng):
    frame, score = faint(rng)
    frame = frame.assign(y=rng.normal(0.3 * frame.x2 + 0.05 * score), x3=frame.x2 + frame.x3 / 9)
    columns = by_name(result := sqlfs.select(frame, "y"))
    assert result.second_sample_rows and columns["x2"].substitutes == ["x3"]
    assert columns["x9"].score is not None and columns["x9"].gain_alone < 0.01


def test_a_column_that_no_sample_can_show_says_so(rng, monkeypatch):
    monkeypatch.setattr(sqlfs.search.checked, "_MAX_ROWS", 2500)
    frame = normal(rng, ROWS, 25).assign(y=lambda f: rng.normal(0.025 * f.x0))
    result = sqlfs.select(frame, "y")
    assert "tells on all rows, but too faintly" in by_name(result)["x0"].reason
    assert not result.selected and "on all rows some tell ('x0')" in result.warnings[0]


def test_a_check_that_the_time_limit_cuts_short_claims_nothing_of_all_rows(rng, monkeypatch):
    def out_of_time(*_):
        raise OutOfTimeError

    monkeypatch.setattr(sqlfs.search.checked, "check_on_all_rows", out_of_time)
    result = sqlfs.select(normal(rng, 20_000, 25).assign(y=lambda f: rng.normal(f.x0)), "y")
    assert (result.selected, result.stopped, result.checked_rows) == (["x0"], "time limit", None)
    assert not any("chance" in each.reason for each in result.columns)
    assert "were not tested on all" in sqlfs.summarize(result).details[0]


def test_the_rows_of_each_step_are_stored_and_said(rng, tmp_path):
    frame, score = faint(rng)
    result = sqlfs.select(frame.assign(y=rng.normal(0.05 * score)), "y", results=tmp_path / "a.db")
    shown = sqlfs.show(tmp_path / "a.db")
    assert shown.to_dict() == result.to_dict() and shown.to_dict()["checked_rows"] == ROWS
    said = sqlfs.summarize(shown).details[0]
    assert f"{shown.sampled_rows:,} of the 100,000" in said
    assert f"again on {shown.second_sample_rows:,} rows" in said


def test_the_twin_of_a_faint_cause_is_not_said_to_be_too_faint(rng):
    frame = normal(rng, ROWS, 25).assign(y=lambda f: rng.normal(0.04 * f.x0), x1=lambda f: f.x0)
    result = sqlfs.select(frame, "y")
    assert result.selected == ["x0"] and result.second_sample_rows
    assert "adds too little" in by_name(result)["x1"].reason


@pytest.mark.parametrize("has_noise", [False, True])
def test_the_summary_speaks_of_dropped_columns_only_if_there_are_any(rng, small_samples, has_noise):
    frame = pd.DataFrame(rng.normal(size=(20_000, 2 + has_noise))).add_prefix("x")
    frame["y"] = frame.x0 + frame.x1 + rng.normal(size=len(frame))
    printed = " ".join(summarize(sqlfs.select(frame, "y")).details)
    assert "The search saw a sample" in printed
    assert ("The dropped columns were tested on all of them" in printed) == has_noise
