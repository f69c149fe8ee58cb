import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import sqlfs
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.boosting import boosting


def noise(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("n")


def coin(rng, logit):
    return rng.random(len(logit)) < 1 / (1 + np.exp(-np.asarray(logit)))


@pytest.mark.parametrize("judge", ["boosting", "c45", "linear"])
def test_a_useless_column_is_exposed_where_accuracy_sees_nothing(rng, judge):
    table = noise(rng, 1500, 2).assign(y=lambda t: coin(rng, 1.2 * t.n0 - 2.8))
    result = sqlfs.validate(table, "y", features="n1", judge=judge)
    assert result.selected.accuracy == pytest.approx(result.all.accuracy, abs=0.01)
    assert result.selected.auc < 0.58
    assert "as well" not in result.verdict
    assert judge == "c45" or "no better than guessing" in result.verdict


@pytest.mark.parametrize("judge", [{}, {"judge": "linear"}, {"classifier": LinearRegression()}])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_number_in_any_unit(rng, judge, unit):
    table = noise(rng, 800, 2).assign(y=lambda t: unit * (2 * t.n0 + rng.normal(size=800)))
    result = sqlfs.validate(table, "y", features="n0", **judge)
    assert result.selected.d2 == pytest.approx(0.79, abs=0.05)
    assert result.selected.mae / unit == pytest.approx(0.82, abs=0.08)
    assert (result.task, result.selected.accuracy, result.selected.auc) == (
        "regression",
        None,
        None,
    )


def test_a_classifier_without_probabilities_has_a_finite_loss(rng):
    table = noise(rng, 600, 2).assign(y=lambda t: (t.n0 > 0) ^ (rng.random(600) < 0.1))
    result = sqlfs.validate(table, "y", features="n0", classifier=RidgeClassifier())
    assert 0.35 < result.selected.d2 < 0.55


def test_missing_many_categories_and_the_hour_are_information(rng):
    shop, hours = rng.integers(0, 60, 1500), rng.integers(0, 24 * 900, 1500)
    signals = {
        "amount": (
            amount := np.where(rng.random(1500) < 0.5, np.nan, rng.random(1500)),
            np.isnan(amount),
        ),
        "shop": ([f"s{each}" for each in shop], rng.random(60)[shop] < 0.5),
        "at": (pd.Timestamp("2020") + pd.to_timedelta(hours, "h"), hours % 24 < 9),
    }
    for name, (values, y) in signals.items():
        table = pd.DataFrame({name: values, "y": y})
        assert sqlfs.validate(table, "y", features=name).selected.auc > 0.99, name


def test_very_many_classes_go_to_the_forest(rng):
    y = np.arange(1200) % 60
    table = noise(rng, 1200, 2).assign(x=y + rng.normal(size=1200) / 10, y=[f"c{k}" for k in y])
    result = sqlfs.validate(table, "y", features="x")
    assert result.selected.d2 > 0.8
    assert sqlfs.summarize(result).notes[2].startswith("A forest")


def test_a_sample_keeps_a_rare_class_and_reports_the_tables_figures(rng):
    y = np.arange(20_000) < 40
    table = noise(rng, 20_000, 2).assign(flag=y | (rng.random(20_000) < 0.02), y=y)
    result = sqlfs.validate(table, "y", max_rows=1000)
    assert result.majority_accuracy == pytest.approx(0.998, abs=0.0003)
    assert result.selected.auc > 0.97
    # The flag leaves 40 in 440: an entropy of 0.0067 a row, of 0.0144.
    assert result.selected.d2 == pytest.approx(0.53, abs=0.12)


def test_oversampled_noise_predicts_nothing(rng):
    table = noise(rng, 500, 4).assign(y=np.arange(500) < 30)
    table = pd.concat([table, table[:30].sample(440, replace=True, random_state=0)])
    result = sqlfs.validate(table, "y")
    assert result.all.accuracy < 0.65
    assert "as well" not in result.verdict


def test_a_group_that_select_detects_stays_together(rng):
    subjects = noise(rng, 100, 6).assign(y=np.arange(100) % 2)
    table = subjects.loc[subjects.index.repeat(10)].reset_index(names="subject")
    table = table.assign(subject="s" + table.subject.astype(str), day=rng.normal(size=1000))
    assert sqlfs.validate(table, "y", features="n0").all.auc < 0.7


@pytest.mark.parametrize("max_rows", [200, 1000])
def test_counted_rows_are_the_rows_that_they_stand_for(clients, max_rows):
    table = clients.drop(columns="client_id")
    counted = table.value_counts().reset_index(name="n")
    options = {"features": "owner", "max_rows": max_rows, "judge": "c45"}
    whole, short = (
        sqlfs.validate(table, "risk", **options),
        sqlfs.validate(counted, "risk", count="n", **options),
    )
    assert short.fold_scores == whole.fold_scores


def test_weights_count_in_selection_training_and_testing(rng):
    table = noise(rng, 1200, 3).assign(w=np.tile([1000.0, 0.001], 600))
    table["y"] = np.where(table.w > 1, table.n0, table.n1) > 0
    result = sqlfs.validate(table, "y", weight="w")
    assert (result.selected.features, result.all.features) == (1, 3)
    assert result.selected.accuracy > 0.97
    with pytest.raises(sqlfs.OptionError, match="takes no sample_weight"):
        sqlfs.validate(table, "y", weight="w", features="n0", classifier=KNeighborsClassifier())


def test_a_fold_cut_short_marks_the_run(clients):
    result = sqlfs.validate(clients, "risk", time_limit=1e-6, judge="c45")
    assert result.stopped == "time limit"
    assert "cut short" in sqlfs.summarize(result).headline


def test_progress_only_rises_and_names_the_folds(clients):
    seen = []
    sqlfs.validate(clients, "risk", features="owner", progress=lambda *step: seen.append(step))
    assert [share for _, share in seen] == sorted(share for _, share in seen)
    assert "Fold 10 of 10: judging" in dict(seen)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": "c45"}, "predicts classes"),
        ({"classifier": RidgeClassifier()}, "must be a scikit-learn regressor"),
        ({"judge": "linear", "classifier": LinearRegression()}, None),
    ],
)
def test_a_judge_must_suit_the_target(rng, options, message):
    table = noise(rng, 100, 2)
    if message is None:
        assert (
            sqlfs.validate(table, "n0", features="n1", **options).options["judge"] == "classifier"
        )
    else:
        with pytest.raises(sqlfs.OptionError, match=message):
            sqlfs.validate(table, "n0", **options)


def test_a_target_whose_squares_overflow_is_refused(rng):
    with pytest.raises(sqlfs.DataError, match="overflow"):
        sqlfs.validate(noise(rng, 100, 2) * 1e200, "n0", features="n1")


@pytest.mark.parametrize("group", [None, "subject"])
def test_each_folds_selection_knows_of_copies_and_groups(rng, group):
    subjects = noise(rng, 60, 4).assign(y=np.arange(60) % 2)
    table = subjects.loc[subjects.index.repeat(12)]
    if group:
        table = table.reset_index(names=group).assign(day=rng.normal(size=720))
    assert sqlfs.validate(table, "y", group=group, judge="c45").selected.features < 0.5


@pytest.mark.parametrize("judge", ["boosting", "c45", "linear"])
@pytest.mark.parametrize("values", [[1.5], [1.5, 2.5], ["x", "y"]])
def test_columns_with_only_a_few_values_present(rng, judge, values):
    table = noise(rng, 200, 1).assign(y=lambda t: coin(rng, 3 * t.n0))
    for number in range(12):
        table[f"rare{number}"] = pd.Series(values, rng.choice(200, len(values), replace=False))
    assert sqlfs.validate(table, "y", features="n0", judge=judge).selected.auc > 0.75
    assert sqlfs.validate(table, "y", features="rare0", judge=judge).selected.d2 < 0.02


def test_boosting_takes_a_rare_column_among_more_rows_than_it_bins(rng):
    rows = 250_000
    values = np.full((rows, 9), np.nan)
    values[:, 0] = rng.integers(0, 2, rows)
    values[range(8), range(1, 9)] = 1
    train = Examples(values, np.zeros(9, int), values[:, 0], 2, np.ones(rows), np.arange(rows))
    assert (boosting(train, values[:50], 0).estimates.argmax(axis=1) == values[:50, 0]).all()
