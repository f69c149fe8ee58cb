import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

import sqlfs
from sqlfs.estimators import ContextualMeritSelector, GainSelector, InconsistencySelector

RNG = np.random.default_rng(0)
# `stay` sets how long a row is watched, which must not be taken for a cause.
X = pd.DataFrame(RNG.normal(size=(600, 3)), columns=["stay", "cause", "noise"])
YEARS, RATE = np.exp(X.stay.to_numpy()), np.exp(0.7 * X.cause.to_numpy())
COUNTS, DEATH = RNG.poisson(YEARS * RATE), RNG.exponential(1 / RATE)
TIMES, DIED = np.minimum(DEATH, YEARS), DEATH <= YEARS
STRUCTURED = np.rec.fromarrays([DIED, TIMES], names="died,days")


def outcome(selector):
    return selector.result_.task, selector.get_feature_names_out().tolist()


@pytest.mark.parametrize("make", [InconsistencySelector, GainSelector])
@pytest.mark.parametrize(
    ("task", "y", "role", "values"),
    [("counts", COUNTS, "exposure", YEARS), ("survival", TIMES, "event", DIED)],
    ids=["counts", "survival"],
)
def test_as_an_array_or_as_a_column(make, task, y, role, values):
    apart = make().fit(X, y, **{role: values})
    within = make(**{role: "given"}).fit(X.assign(given=values), y)
    assert outcome(apart) == outcome(within) == (task, ["cause"])
    assert apart.result_.d2 == pytest.approx(within.result_.d2)


@pytest.mark.parametrize("fields", [["died", "days"], ["days", "died"]])
def test_a_structured_y_holds_times_and_events(fields):
    selector = GainSelector().fit(X, STRUCTURED[fields])
    assert selector.result_.target == "days"
    assert selector.result_.d2 == GainSelector().fit(X, TIMES, event=DIED).result_.d2
    assert outcome(selector) == ("survival", ["cause"])


def test_counts_need_no_exposure():
    assert outcome(GainSelector(task="counts").fit(X, COUNTS)) == ("counts", ["stay", "cause"])


def test_the_exposure_is_routed_as_metadata():
    with sklearn.config_context(enable_metadata_routing=True):
        selector = GainSelector(top=1).set_fit_request(exposure=True)
        model = make_pipeline(selector, PoissonRegressor())
        found = cross_validate(
            model, X, COUNTS, cv=2, params={"exposure": YEARS}, return_estimator=True
        )
    assert [outcome(each[0]) for each in found["estimator"]] == [("counts", ["cause"])] * 2


@pytest.mark.parametrize(
    ("selector", "y", "given", "message"),
    [
        (GainSelector(exposure="stay"), COUNTS, {"exposure": YEARS}, "fit contradicts exposure"),
        (GainSelector(), COUNTS, {"exposure": YEARS[1:]}, "600 rows but exposure has 599"),
        (GainSelector(), STRUCTURED, {"event": DIED}, "event contradicts a structured y"),
        (GainSelector(), np.rec.fromarrays([TIMES, TIMES]), {}, "a boolean for the event"),
        (ContextualMeritSelector(), STRUCTURED, {}, "event contradicts method='merit'"),
    ],
)
def test_a_mistake_is_named(selector, y, given, message):
    with pytest.raises(sqlfs.SqlfsError, match=message):
        selector.fit(X, y, **given)
