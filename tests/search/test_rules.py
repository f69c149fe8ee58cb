"""One small case for each rule of the default method that no larger test depends on.

Inputs and units are numbered in the order of their columns' names.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, norm

import sqlfs
from sqlfs.model.binning import COARSE, FINE
from sqlfs.model.evidence import VARIANCES, Scorer
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.base import Linear
from sqlfs.model.predictor import Predictors, find_artefacts
from sqlfs.model.refit import refitted
from sqlfs.model.variance import Variance
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.sample import draw_sample
from sqlfs.progress import Progress
from sqlfs.search.forward.assessment import assess
from sqlfs.search.forward.choices import UNLIMITED, Extent, Purchase
from sqlfs.search.forward.cut import Point, cut
from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.over_time import find_dead, find_unfilled
from sqlfs.search.forward.path import critical_evidence, find_path
from sqlfs.search.plan import make_plan
from sqlfs.search.proposers import PROPOSERS
from sqlfs.search.proposers.residuals import Residuals
from sqlfs.search.proposers.round import Round
from sqlfs.search.selection import Selector
from sqlfs.search.study import _is_shown, start
from sqlfs.sources.opening import open_source
from tests.search.test_cut import RISING, curve_of, measured
from tests.search.test_forward_selection import normal, selected, toss
from tests.search.test_promise import predictions


def first(frame, **given):
    """The candidates of round 0."""
    options = SelectOptions("y", **given)
    with open_source(frame, options, None) as source:
        dataset = prepare(source.engine, source.table, options)
        return start(dataset, make_plan(dataset, options, ()), draw_sample(dataset, 0))


def residuals_of(found, fit=None):
    design = found.design
    model = (fit.fitted(), design.inputs_of(fit.at)) if fit else ()
    return Residuals(design.rows, design.target, *model)


def proposed(name, found):
    """One proposer's terms in round 1."""
    left = residuals_of(found, found.fit)
    round = Round(1, found.fit, left, left.by_promise(), found.design.terms, (), None)
    return list(filter(None, PROPOSERS[name](round)))


def with_term(found, term):
    return replace(found, design=found.design.extended([term]))


def noisy(rng, frame, signal, noise=1):
    return frame.assign(y=signal + noise * rng.normal(size=len(frame)))


def with_a_pair(rng, beside=0):
    """x0 and x1 tell only together, and their table is the last term."""
    frame = normal(rng, 2000, 3)
    found = first(noisy(rng, frame, np.sign(frame.x0 * frame.x1) + beside * frame.x2))
    return found, residuals_of(found).learnt({0: 2, 1: 2})


def evidence_of(found, unit, ridge=0):
    fitter = found.fitter(found.choices, ridge=ridge)
    return fitter.offers(fitter.settled([])).evidence[unit]


# Time


def test_the_view_allows_for_a_cause_whose_own_level_has_moved(rng, tmp_path):
    frame = normal(rng, 4000, 2).assign(t=range(4000))
    frame["x0"] += 3 * (frame.t >= 2000)
    frame = noisy(rng, frame, frame.x0, 0.3)
    _, rows = predictions(tmp_path, frame[:3000], frame[3000:], order_by="t")
    assert rows.prediction.mean() == pytest.approx(rows.y.mean(), abs=0.1)


def test_very_many_classes_have_their_latest_shares(rng):
    labels = np.where((np.arange(6000) >= 4000) & (rng.random(6000) < 0.5), 0, np.arange(6000) % 40)
    frame = normal(rng, 6000, 1).assign(t=range(6000), y=[f"c{each:02}" for each in labels])
    design = first(frame, order_by="t").design
    kind, nothing = design.target.kind, Linear(np.zeros((39, 0)), np.zeros(39))
    odds = np.exp(kind.points(kind.constant(design.rows, None, nothing)))
    assert odds.max() / odds.sum() == pytest.approx(0.5, abs=0.07)


def test_a_column_is_not_called_unfilled_if_it_was_always_rare_or_is_kept(rng):
    frame = normal(rng, 2000, 3).assign(t=range(2000), y=rng.normal(size=2000))
    frame.loc[1000:, ["x0", "x1"]] = np.nan
    frame["x2"] = frame.x2.where(frame.t.isin(range(0, 1400, 200)))
    found = first(frame, order_by="t", keep="x1")
    assert find_unfilled(found.design.rows, found.choices) == {0}


def test_the_twin_of_a_dead_column_does_not_take_its_place(rng):
    frame = normal(rng, 4000, 2).assign(t=range(4000), x2=lambda f: f.x1)
    found = first(noisy(rng, frame, frame.x0 + frame.x1 * (frame.t < 3000)), order_by="t")
    assert find_dead(found.design, found.choices) == {1, 2}


def test_in_time_a_table_must_hold_for_other_groups_too(rng):
    who = np.arange(3000) % 30
    frame = pd.DataFrame({"x0": who * 1.0, "who": who.astype(str), "t": range(3000)})
    found = first(noisy(rng, frame, rng.normal(size=30)[who]), order_by="t", group="who")
    assert residuals_of(found).tested({len(found.design.rows.values) - 1: None})[0] <= 0


# The cut and the path


def test_a_given_share_adds_no_flag_and_a_shorter_rule_loses_none():
    assert cut(curve_of([0.5], decisive=(9,)), 0.99, UNLIMITED).units == (0,)
    curve = curve_of(RISING, decisive=(9,), rule=Point((7, 8), measured(0.5)))
    assert cut(curve, None, UNLIMITED).units == (0, 1, 2, 3, 4, 9)


@pytest.mark.parametrize(("noise", "units"), [(0.2, (0,)), (0.02, (0, 1))])
def test_a_negligible_cause_enters_only_to_complete_a_rule(rng, noise, units):
    frame = normal(rng, 20_000, 2)
    found = first(noisy(rng, frame, frame.x0 + 0.013 * frame.x1, noise))
    assert found.pilot[1].within().units == units


def test_a_flag_is_decisive_if_it_is_rare_sure_and_large_however_little_it_adds(rng):
    frame, row = normal(rng, 30_000, 1), np.arange(30_000)
    frame = frame.assign(x1=row < 11, x2=row % 20 == 19, x3=row % 100 == 50, x4=row // 4 == 3)
    signal = frame.x0 + frame.x1 + 1.2 * frame.x2 + 0.3 * frame.x3 + 1.2 * frame.x4
    assert first(noisy(rng, frame, signal, 0.1)).pilot[1].decisive == (1,)


def test_the_more_columns_tell_the_less_the_next_needs():
    bars = [critical_evidence(np.full(telling, 50.0), 100) for telling in (0, 1, 10)]
    assert bars == pytest.approx(np.log([200, 200, 20]))


@pytest.mark.parametrize(("nats", "size"), [(1, 0), (3, 2)])
def test_a_block_needs_the_evidence_of_a_first_column(rng, nats, size):
    """Among three columns, that is log 6."""
    found, term = with_a_pair(rng)
    fitter = with_term(found, term).fitter(found.choices)
    [block] = fitter.blocks(fitter.settled([]), 0)
    penalty = term.multiplicity_penalty + block.evidence - nats
    found = with_term(found, replace(term, multiplicity_penalty=penalty))
    assert len({0, 1}.intersection(found.pilot[1].within().units)) == size


def test_a_block_lends_its_evidence_to_its_units_and_skips_no_size(rng):
    path = with_term(*with_a_pair(rng, beside=0.3)).pilot[1]
    assert [sorted(each.units) for each in path.best.values()] == [[], [2], [0, 1], [0, 1, 2]]
    assert min(path.peak[:2]) > 100


def bought(found, *purchases):
    purchases = tuple(Purchase(frozenset(units), cost) for units, cost in purchases)
    return found.fitter(replace(found.choices, purchases=purchases))


def test_a_budget_buys_a_column_that_is_neither_the_best_nor_the_best_value(rng):
    frame = normal(rng, 3000, 3).assign(x2=lambda f: f.x0 + 1.4 * f.x2)
    found = first(noisy(rng, frame, 3 * frame.x0 + 1.3 * frame.x1, 0.5))
    fitter, limit = bought(found, ([0], 7), ([1], 1), ([2], 4)), Extent(cost=4)
    assert find_path(fitter, limit).within(limit).units == (2,)


def test_a_purchase_is_valued_by_all_of_its_columns(rng):
    frame = normal(rng, 3000, 7)
    total = frame.x0 + frame.x1 + frame.x2
    frame.iloc[:, 3:] = (3 * frame.iloc[:, 3:]).add(total, axis=0)
    found = first(noisy(rng, frame, total))
    fitter = bought(found, ([0], 1), ([1], 1), ([2], 1), ([3, 4, 5, 6], 1))
    assert sorted(find_path(fitter).within(Extent(cost=1)).units) == [3, 4, 5, 6]


# The fitter


def test_under_the_ridge_a_slope_needs_no_evidence_and_no_block_enters(rng):
    found = with_term(*with_a_pair(rng))
    fitter = found.fitter(found.choices, ridge=0.6)
    fit = fitter.plus(fitter.settled([]), [0, 1, 2]).fit
    assert fit.terms[:3].all() and not fit.terms[-1]


@pytest.mark.parametrize(("ridge", "times"), [(0, 1), (0.6, 2)])
def test_under_the_ridge_a_table_pays_twice_for_its_screening(rng, ridge, times):
    frame = normal(rng, 1000, 1)
    found = first(noisy(rng, frame, abs(frame.x0), 0.3))
    design, (slope, table) = found.design, found.design.terms
    designs = (
        type(design)(design.rows, design.target, [slope, replace(table, multiplicity_penalty=nats)])
        for nats in (0, 5)
    )
    free, dear = (evidence_of(replace(found, design=each), 0, ridge) for each in designs)
    assert free - dear == pytest.approx(5 * times, abs=0.01)


def test_a_split_uses_only_the_slopes_on_its_own_shortlist(rng):
    frame = normal(rng, 500, 2)
    found = first(noisy(rng, frame, frame.x0 + frame.x1))
    fitter = Fitter(found.measuring[0], found.choices, np.array([False, True]))
    assert fitter.settled([0, 1]).fit.terms[:2].tolist() == [False, True]


def test_of_two_large_tables_that_explain_the_same_one_enters(rng):
    key = rng.integers(0, 500, 3000)
    frame = pd.DataFrame({"a": key.astype(str), "b": (key + 500).astype(str)})
    found = first(noisy(rng, frame, rng.normal(size=500)[key], 1.8), group=False)
    fitter = found.fitter(found.choices)
    assert (
        np.count_nonzero(found.design.penalty[fitter.plus(fitter.settled([]), [0, 1]).fit.at]) == 1
    )


def test_under_the_ridge_a_column_needs_less_evidence_than_a_first_one(rng):
    frame = pd.DataFrame(np.linalg.qr(rng.normal(size=(400, 100)))[0] * 20).add_prefix("x")
    # The columns are orthogonal, so the cause has a t of just 3.4.
    found = first(frame.assign(y=0.17 * frame.x0 + frame.x99).drop(columns="x99"))
    paths = (find_path(found.fitter(found.choices, ridge=ridge)) for ridge in (0, 0.6))
    assert [each.within().units for each in paths] == [(), (0,)]


def test_a_unit_that_no_term_reads_is_trimmed(rng):
    frame = normal(rng, 500, 2)
    found = first(noisy(rng, frame, frame.x0))
    fitter = found.fitter(found.choices)
    assert fitter.trimmed(fitter.settled([0])._replace(units=(0, 1))).units == (0,)


# Proposers


def test_among_very_many_a_kept_column_is_listed_and_a_baseline_gets_its_slope_later(rng):
    frame = normal(rng, 300, 950).assign(y=lambda f: f.x0)
    for name in ("x1", "x10"):
        frame[name] -= frame.y * frame[name].cov(frame.y) / frame.y.var()
    frame["x0"] += frame.x1
    frame.iloc[:, 11:-1] = frame.iloc[:, 11:-1].add(frame.x0, axis=0)
    found = first(frame, keep="x10")
    slopes = [term.inputs for term in found.design.terms[: found.listed.shape[1]]]
    assert (2,) in slopes and (1,) not in slopes
    assert (1,) in [term.inputs for term in proposed("slopes", found)]


@pytest.mark.parametrize(("beyond", "has_ramp"), [(1, True), (-1, False)])
def test_a_slope_goes_on_through_a_tail_only_if_the_target_does(rng, beyond, has_ramp):
    x = np.exp(1.5 * norm.ppf(np.linspace(0.001, 0.999, 3000)))
    high = first(pd.DataFrame({"x": x, "y": x})).design.rows.high[0]
    frame = noisy(rng, pd.DataFrame({"x": x}), np.minimum(x, high) + beyond * (x - high).clip(0))
    assert any(term.ramp for term in first(frame).design.terms) == has_ramp


def test_a_tail_that_the_target_ignores_gets_no_slope(rng):
    frame = np.exp(1.5 * normal(rng, 2000, 30))
    assert sum(bool(term.ramp) for term in first(noisy(rng, frame, 0)).design.terms) <= 2


def test_among_many_inputs_a_u_is_binned_and_most_noise_is_not(rng):
    frame = normal(rng, 600, 300)
    frame["x0"] = np.r_[frame.x0[:300], -frame.x0[:300]]
    frame["y"] = abs(frame.x0) + np.tile(rng.normal(0, 0.5, 300), 2)
    tables = [term.inputs for term in first(frame).design.terms if term.axes]
    assert (0,) in tables and len(tables) < 90


def test_a_key_is_learnt_again_in_full_beside_the_model(rng):
    key, frame = rng.integers(0, 100, 3000), normal(rng, 3000, 1)
    level = rng.normal(size=100)[key]
    found = first(noisy(rng, frame.assign(key=key.astype(str)), level + 4 * frame.x0, 0.2))
    [term] = proposed("keys", found)
    [rough] = [each for each in found.design.terms if each.learnt]
    values = [each.table.values[0, each.table.places] for each in (term, rough)]
    assert np.corrcoef(values)[0, 1] > 0.6


def test_the_pairs_find_an_input_that_tells_by_being_mid_range(rng):
    frame = normal(rng, 3000, 4)
    found = first(noisy(rng, frame, np.sign((abs(frame.x0) - 0.674) * (abs(frame.x1) - 0.674))))
    assert (0, 1) in [term.inputs for term in proposed("pairs", found)]


def test_a_block_sheds_an_idle_input_and_each_other_gets_the_bins_that_it_needs(rng):
    frame = pd.DataFrame(rng.random((6000, 3))).add_prefix("x")
    signal = np.sign(frame.x0 - 0.5) * np.sin(4 * np.pi * frame.x1) * (1 + frame.x1)
    left = residuals_of(first(noisy(rng, frame, signal, 0.5)))
    term = left.block(dict.fromkeys(range(3), COARSE))
    assert term.inputs == (0, 1) and term.axes[0].levels <= COARSE + 1 < term.axes[1].levels


def test_a_pair_that_shows_only_in_fine_bins_of_both_is_found(rng):
    frame = pd.DataFrame(rng.integers(0, FINE, (4000, 2))).add_prefix("x")
    left = residuals_of(first(noisy(rng, frame, (frame.x0 + frame.x1) % 2, 0.3)))
    assert [each.levels for each in left.block({0: COARSE, 1: COARSE}).axes] == [FINE + 1] * 2


def test_a_block_does_not_pay_again_for_one_of_its_new_inputs(rng):
    frame = normal(rng, 1000, 9)
    left = residuals_of(first(noisy(rng, frame, np.sign(frame.x0 * frame.x1))))
    assert left.learnt({0: 2, 1: 2}).multiplicity_penalty == pytest.approx(math.log(36 / 9))


def test_the_screens_see_little_of_a_groups_level(rng):
    who = np.repeat(np.arange(100), 20)
    frame = normal(rng, 2000, 1).assign(who=who)
    left = residuals_of(first(noisy(rng, frame, rng.normal(size=100)[who]), group="who"))
    means = pd.Series(left.leading[0]).groupby(left.rows.groups).mean()
    assert means.var() == pytest.approx(left.leading[0].var() / 20, rel=0.4)
    assert np.bincount(left.rows.fold, left.leading[0]) == pytest.approx(0, abs=0.01)


# Evidence and final fits


def test_a_function_of_the_rows_that_vary_most_has_a_larger_variance(rng):
    frame = pd.DataFrame({"x": np.arange(4000) % 10 == 0})
    design = first(noisy(rng, frame, 0, np.where(frame.x, 10, 0.01))).design
    # The flag's square is 9 in the rows that hold all the variance, which counts for a third.
    [unequal] = Variance(design.rows, design.target).of(design.functions)[0]
    assert unequal == pytest.approx((9 + 2) / 3, rel=0.02)


def test_a_few_rows_prove_only_so_much(rng):
    frame = normal(rng, 2000, 1).assign(x1=np.arange(2000) < 2)
    found = first(noisy(rng, frame, frame.x0 + frame.x1, 0.05))
    fitter = found.fitter(found.choices)
    # Under normal errors they would give 400 nats.
    assert fitter.offers(fitter.settled([0])).evidence[1] < 3


def test_three_classes_give_a_flag_the_evidence_of_two_dimensions(rng):
    labels = np.arange(3000) % 3
    frame = pd.DataFrame(
        {"x": rng.random(3000) < 0.4 + 0.2 * (labels == 0), "y": labels.astype(str)}
    )
    # Half of Pearson's statistic is the log likelihood ratio, less a few nats for the prior.
    pearson = chi2_contingency(pd.crosstab(frame.x, frame.y)).statistic
    assert evidence_of(first(frame), 0) == pytest.approx(pearson / 2 - 5, rel=0.15)


def test_a_group_is_never_less_than_one_row_however_well_the_model_fits(rng):
    who = np.repeat(np.arange(200), 10)
    frame = normal(rng, 200, 2).iloc[who].reset_index(drop=True)
    found = first(noisy(rng, frame.assign(who=who), frame.x0 + 0.05 * frame.x1, 0.05), group="who")
    assert len(found.pilot[1].within().units) == 2


def test_the_rows_of_a_group_that_share_a_cell_count_as_one(rng):
    who = np.repeat(np.arange(200), 10)
    frame = pd.DataFrame({"a": who % 2, "b": rng.normal(size=2000), "who": who})
    left = residuals_of(first(noisy(rng, frame, rng.normal(size=200)[who], 0.01), group="who"))
    assert left.tested({0: 2})[1] == pytest.approx(10, rel=0.01)


def test_in_time_a_window_stands_for_two_doublings_of_its_length(rng):
    frame = pd.DataFrame({"t": range(2400), "x": np.arange(2400) // 100 % 2})
    design = first(noisy(rng, frame, 0), order_by="t").design
    # In the longest windows, each row has 99 others with the same x.
    assert design.variances[3, 0] == pytest.approx(2 * 99, rel=0.1)


def test_a_function_that_would_be_shrunk_to_nothing_stays_out(rng):
    frame = normal(rng, 2000, 1)
    found = first(noisy(rng, frame, frame.x0))
    scores = Scorer(found.fit.moments, VARIANCES)(Fit.empty(found.fit.moments))
    heavy = scores._replace(penalties=np.full_like(scores.penalties, 30 * 2000))
    slope = np.arange(len(found.design.terms)) == 0
    assert [len(each.with_terms(slope).at) for each in (scores, heavy)] == [1, 0]


def test_a_final_fit_does_not_shrink_a_learnt_table_a_second_time(rng):
    key = rng.integers(0, 500, 3000)
    frame = pd.DataFrame({"key": key.astype(str), "y": toss(rng, 1.5 * rng.normal(size=500)[key])})
    found = first(frame)
    at = np.flatnonzero(found.design.penalty)
    fit = Fit.solved(found.fit.moments, at, found.design.penalty[at] + 3)
    assert Predictors([fit]).regressors(fit).ridge * fit.moments.weight == pytest.approx([3])


def test_an_interaction_keeps_two_directions_of_many_classes_and_a_key_all(rng):
    frame = pd.DataFrame(rng.integers(0, 6, (3000, 2))).add_prefix("x")
    frame["x2"] = (frame.x0 + frame.x1) % 6
    left = residuals_of(first(frame.assign(y=frame.x2.astype(str))))
    assert [len(left.learnt(b).prior) for b in ({0: None, 1: None}, {2: None})] == [2, 5]


# Kinds of target


def test_a_certain_row_keeps_some_weight_and_a_surprising_one_takes_a_bounded_step(rng):
    frame = normal(rng, 2000, 1).assign(y=np.arange(2000) % 2 == 0)
    design = first(frame).design
    rows, scores = design.rows, np.zeros((1, 2000), np.float32)
    right, wrong = np.flatnonzero(rows.target)[:2]
    scores[0, [right, wrong]] = 20, -20
    target = design.target.kind.reweighted(rows, scores)
    assert target.weights[right] / np.median(target.weights) == pytest.approx(0.3, abs=0.01)
    assert target.residuals[wrong] < 4**2


def test_a_count_that_was_all_but_ruled_out_takes_a_bounded_step(rng):
    frame = normal(rng, 1000, 1).assign(y=1 + rng.poisson(3, 1000), years=1)
    design, scores = first(frame, exposure="years").design, np.zeros((1, 1000), np.float32)
    scores[0, 0] = -30
    weights = design.target.kind.reweighted(design.rows, scores).weights
    assert weights[0] / weights.mean() == pytest.approx(1e-3, rel=0.01)


def test_separable_rows_are_calibrated_to_leave_room_for_one_more(rng):
    kind = first(normal(rng, 100, 1).assign(y=np.arange(100) % 2 == 0)).design.target.kind
    parts = np.array([[2 * kind.target - 1], [0 * kind.target]], np.float32)
    # One average row among 101 is wrong half the time.
    assert kind.calibrate(parts, np.zeros(2))[0] == pytest.approx(math.log(201), abs=0.2)


def test_the_scales_of_classes_are_charged_for_what_they_gain_by_chance(rng):
    found = first(normal(rng, 200, 1).assign(y=lambda f: toss(rng, 2 * f.x0)))
    [measure] = refitted(found.measuring, [found.fit])
    kind, scores = measure.held_out
    loss, null = (kind.weights @ kind.errors(each) for each in (scores, 0 * scores))
    assert measure.d2 == pytest.approx(1 - (loss + 1) / null, abs=1e-4)


def test_very_many_classes_are_coded_by_their_inputs_and_at_random(rng):
    labels = np.arange(4000) % 200
    frame = pd.DataFrame({"x": labels + rng.normal(size=4000), "y": labels.astype(str)})
    design = first(frame, task="classification").design
    codes = design.target.values
    assert abs(np.corrcoef(design.rows.linear, codes)[0, 1:]).max() > 0.95
    assert np.linalg.matrix_rank(codes) > 10


def test_unequal_weights_count_as_kishs_number_of_rows(rng):
    frame = normal(rng, 1000, 1).assign(y=np.arange(1000) % 2 == 0, w=np.repeat([1, 9], 500))
    assert first(frame, weight="w").design.target.weights.sum() == pytest.approx(1000 * 25 / 41)


@pytest.mark.parametrize(("columns", "count"), [(10, 1), (60, 0)])
def test_a_short_table_is_not_reweighted(rng, columns, count):
    design = first(normal(rng, 400, columns).assign(y=lambda f: toss(rng, 2 * f.x0))).design
    rows, kind = design.rows, design.target.kind
    assert len([*kind.better_targets(rows, None, lambda _: 2 * rows.linear[:1])]) == count


def better_targets(frame, signal):
    """After a first fit that is the straight line through the signal."""
    design = first(frame.assign(x0=signal)).design
    rows, values = design.rows, design.target.values[0]
    fitted = np.polyval(np.polyfit(rows.values[0], values, 1), rows.values[0])[None]
    return [*design.target.kind.better_targets(rows, fitted, lambda _: 0 * fitted)]


def test_errors_that_grow_with_the_prediction_are_not_wild(rng):
    x = np.where(np.arange(4000) < 400, 1000, 0) + rng.random(4000)
    frame = noisy(rng, pd.DataFrame({"x0": x}), x - 500, np.where(x > 1, 30, 1))
    assert better_targets(frame, x) == []


def test_the_few_amounts_among_many_zeros_are_not_wild(rng):
    frame = pd.DataFrame({"y": -rng.uniform(1, 2, 6000) * (np.arange(6000) % 15 == 0)})
    assert better_targets(frame, rng.normal(size=6000)) == []


@pytest.mark.parametrize(
    ("bend", "tail", "is_tried"), [(0, 0, False), (1, 0, True), (0, 1.3, True)]
)
def test_a_log_link_is_tried_for_a_bend_or_a_long_tail(rng, bend, tail, is_tried):
    x = rng.uniform(-1, 1, 3000)
    y = 2 + x + bend * x**2 + 0.2 * rng.random(3000) + tail * np.exp(2 * rng.normal(size=3000))
    links = [each.kind.link for each in better_targets(pd.DataFrame({"y": y}), x)]
    assert ("log" in links) == is_tried


def test_a_link_that_was_tried_is_taken_only_if_it_does_as_well(rng):
    frame = pd.DataFrame(rng.random((2000, 3)) < 0.1).add_prefix("x")
    frame["y"] = frame @ [1, 2, 3] + 0.1 * rng.random(2000)
    assert sqlfs.select(frame, "y").model.link == "identity"


def test_an_amount_whose_errors_grow_with_it_weighs_no_more_for_being_large(rng):
    x = rng.uniform(-1.5, 1.5, 5000)
    frame = pd.DataFrame({"x0": x, "y": np.exp(x) * rng.gamma(20, 1 / 20, 5000)})
    kind, rows = better_targets(frame, x)[0].kind, first(frame).design.rows
    scores = rows.values - np.log(np.exp(x).mean())
    weights = kind.reweighted(rows, scores.astype(np.float32)).weights
    # Under Poisson's variance the ratio would be e squared.
    assert (
        weights[rows.values[0] > 1].mean() < 2.5 * weights[abs(rows.values[0] + 0.75) < 0.25].mean()
    )


def test_no_error_is_measured_beyond_the_range_of_the_target(rng):
    kind = first(normal(rng, 200, 1).assign(y=lambda f: f.x0)).design.target.kind
    errors = kind.errors(np.full((1, 200), 100))
    assert errors == pytest.approx(np.square(kind.target.max() - kind.target))


def test_a_class_that_the_scores_decide_gets_no_boundless_slope(rng):
    kind = first(normal(rng, 300, 1).assign(y=list("abc") * 100)).design.target.kind
    sums = np.array([[100, -100.0], [100, -100], [100, 200]])
    slopes, _ = kind.discriminants(lambda: sums, np.array([[600.0]]))
    # The classes lie 3 apart, and their variance is taken to be a fiftieth of the total of 2.
    assert slopes[:, 0] == pytest.approx([0, 3 / 0.04], rel=0.1)


def test_a_slope_is_never_called_an_artefact_of_the_link(rng):
    found = first(normal(rng, 500, 20).assign(y=lambda f: toss(rng, f.x0)))
    assert not len(find_artefacts(Fit.solved(found.fit.moments, np.arange(20), np.ones(20))))


# The study and the search for a rule


def test_a_group_that_was_detected_may_not_be_selected(rng):
    who = np.repeat(np.arange(50), 20)
    frame = normal(rng, 1000, 1).assign(who=who.astype(str), y=rng.normal(size=50)[who])
    assert first(frame).choices.barred == {0}


def test_a_search_without_a_threshold_must_beat_two_standard_errors():
    assert [_is_shown(measured(d2, 0.05)) for d2 in (0.09, 0.11)] == [False, True]


def test_an_integer_has_a_first_table_by_value_only_if_that_beats_its_bins(rng):
    frame = pd.DataFrame({"n": rng.integers(0, 70, 3000)})
    for effect, is_key in [(rng.normal(size=70), True), (np.arange(70) / 20, False)]:
        terms = first(noisy(rng, frame, effect[frame.n])).design.terms
        assert any(term.learnt for term in terms) == is_key


def test_another_subset_is_judged_by_its_lead_over_the_curves(rng):
    frame = normal(rng, 1000, 1).assign(x1=lambda f: f.x0)
    found = first(noisy(rng, frame, frame.x0))
    splits = [Fitter(each, found.choices) for each in found.measuring]
    assessed = assess(*found.pilot, splits, UNLIMITED)
    lower = replace(assessed, curve=dict.fromkeys(assessed.curve, measured(0.1)))
    assert lower.judged([assessed.state_of([1])])[0].d2 == pytest.approx(0.1, abs=1e-4)


def studied_curve(frame):
    options = SelectOptions("y")
    with open_source(frame, options, None) as source:
        dataset = prepare(source.engine, source.table, options)
        return Selector(dataset, options, Progress()).run(explain=False).study.curve


@pytest.mark.parametrize(
    ("count", "flipped", "is_sought", "is_exact"),
    [(1, 0, True, True), (1, 0.05, True, False), (1, 0.3, False, False), (7, 0, False, False)],
)
def test_a_rule_is_sought_only_in_large_and_clean_groups(rng, count, flipped, is_sought, is_exact):
    frame = pd.DataFrame(rng.integers(0, 2, (1000, count))).add_prefix("x")
    curve = studied_curve(frame.assign(y=(frame.mean(axis=1) > 0.5) ^ (rng.random(1000) < flipped)))
    assert (curve.rule is not None, curve.is_rule_exact) == (is_sought, is_exact)


def test_a_rule_gets_one_table_over_its_units(rng):
    frame = pd.DataFrame(rng.integers(0, 2, (500, 3))).add_prefix("x")
    found = first(frame.assign(y=frame.sum(axis=1) % 2 == 1))
    assert found.with_table([0, 1, 2]).fit.error < 0.05 * found.fit.error


def test_a_rule_is_not_sought_where_columns_have_a_price(rng):
    frame = pd.DataFrame(rng.integers(0, 2, (2000, 2))).add_prefix("x")
    frame["both"] = (2 * frame.x0 + frame.x1).astype(str)
    frame["y"] = (frame.x0 & frame.x1) == 1
    assert selected(frame, cost={"both": 10, "x0": 1, "x1": 1}) == ["x0", "x1"]
