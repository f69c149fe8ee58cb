"""Keys that are too fine for a sample are learnt in SQL, and no row sees its own target."""

import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.measures.all_rows.keys import sum_keys
from sqlfs.measures.all_rows.scored import Scored
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.preparation.sample import draw_sample
from sqlfs.search.plan import make_plan
from sqlfs.search.study import start
from sqlfs.sources.opening import open_source
from tests.search.test_forward_selection import by_name, normal, toss
from tests.search.test_promise import predictions

pytestmark = pytest.mark.usefixtures("small_samples")
ROWS, VALUES = 60_000, 5000


def keyed(rng, rows=ROWS):
    """With the key's effect. A sample has about one row of each value, and the table twelve."""
    frame = normal(rng, rows, 2).assign(key=rng.integers(0, VALUES, rows))
    return frame.assign(junk=rng.integers(0, 900, rows)), rng.normal(size=VALUES)[frame.key]


def cross_fitted(frame, **given):
    """The frame's rows that were drawn, by `at`, with their fold and their key's size and sum."""
    options = SelectOptions("y", **given)
    with open_source(frame, options, None) as source:
        dataset = prepare(source.engine, source.table, options)
        found = start(
            dataset, make_plan(dataset, options, ()), draw_sample(dataset, 0), alone=False
        )
        rows, names = found.design.rows, [each.name for each in dataset.usable]
        places = {names[each.feature]: at for at, each in enumerate(rows.sample.inputs)}
        [(_, key)] = sum_keys(Scored(dataset, found.fit), [places["key"]])
        sums = key.cross_fitted
    return pd.DataFrame(
        {"fold": rows.fold, "size": sums.size, "sum": sums.observed[0]},
        index=rows.values[places["at"]].astype(int),
    )


def marked(rng, rows=20_000):
    key = pd.Series(rng.integers(0, 1500, rows)).astype("Int64").where(lambda k: k > 20)
    return pd.DataFrame({"at": np.arange(rows) * 1.0, "key": key, "y": rng.normal(size=rows)})


def same_key(frame, at):
    keys = frame.key.astype(object).fillna(-1)
    return keys == keys[at]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_rows_mean_is_that_of_all_rows_outside_its_fold(rng, as_text):
    frame = marked(rng).assign(w=lambda f: rng.integers(1, 4, len(f)))
    given = frame.assign(key=frame.key.astype("string") + "'") if as_text else frame
    drawn = cross_fitted(given, weight="w")
    assert 4000 < len(drawn) < 8000
    for at in [*drawn.index[::100], drawn.index[frame.key[drawn.index].isna()][0]]:
        is_in_fold = frame.index.isin(drawn.index[drawn.fold == drawn.fold[at]])
        others = frame[same_key(frame, at) & ~is_in_fold]
        mean = np.average(others.y, weights=others.w)
        assert drawn["sum"][at] / drawn["size"][at] == pytest.approx(mean, abs=1e-5)


def test_a_rows_copies_that_were_not_drawn_are_left_out_too(rng):
    frame = marked(rng, 8000).assign(key=lambda f: f.index.astype(str) + "k")
    drawn = cross_fitted(pd.concat([frame] * 4))
    assert len(drawn) > 3000 and not drawn["size"].any() and not drawn["sum"].any()


@pytest.mark.parametrize("group", [lambda g: g, lambda g: g.astype(str)])
def test_no_mean_comes_from_the_rows_own_group(rng, group):
    frame = marked(rng).assign(who=lambda f: group(f.key.fillna(0) // 3))
    assert not cross_fitted(frame, group="who")["size"].any()
    frame["who"] = group(pd.Series(rng.integers(0, 200, len(frame))))
    assert cross_fitted(frame, group="who")["size"].median() > 10


@pytest.mark.parametrize("options", [{}, {"group": "who"}])
def test_no_mean_comes_from_a_later_row_or_a_held_out_one(rng, options):
    frame = marked(rng).assign(t=lambda f: f.index, who=lambda f: rng.integers(0, 200, len(f)))
    drawn = cross_fitted(frame, order_by="t", **options)
    for at in drawn.index[::100]:
        fold = min(drawn.fold[at], 9)
        end = drawn.index[drawn.fold < fold].max() if fold else -1
        earlier = frame[same_key(frame, at) & (frame.t <= end)]
        if options:
            assert drawn["size"][at] < 1.05 * (earlier.who != frame.who[at]).sum() + 1e-6
        else:
            mean = drawn["sum"][at] / (drawn["size"][at] or 1)
            assert mean == pytest.approx(earlier.y.mean() if len(earlier) else 0, abs=1e-5)
    assert drawn["size"].max() > 5


@pytest.mark.parametrize("spell", [lambda key: key, lambda key: "o'" + key.astype(str)])
def test_a_key_predicts_new_rows_as_well_as_it_claims(rng, tmp_path, spell):
    frame, effect = keyed(rng)
    frame = frame.assign(key=spell(frame.key), y=effect + frame.x0 / 3 + rng.normal(0, 0.5, ROWS))
    result, new = predictions(tmp_path, frame[:50_000], frame[50_000:])
    assert (result.selected, result.key_rows) == (["x0", "key"], 50_000)
    on_new_rows = 1 - np.mean((new.y - new.prediction) ** 2) / new.y.var()
    assert result.d2 == pytest.approx(on_new_rows, abs=0.015) and on_new_rows > 0.78
    assert sqlfs.show(tmp_path / "scoring.duckdb").model == result.model


def test_a_key_is_learnt_beside_a_far_stronger_cause(rng):
    """The key's own means would hold twice as much of that cause's noise as of its effect."""
    frame, effect = keyed(rng)
    result = sqlfs.select(frame.assign(y=effect + 5 * frame.x0 + rng.normal(0, 0.5, ROWS)), "y")
    assert result.selected == ["x0", "key"] and result.d2 > 0.985


def survival(rng, score):
    times, ends = rng.exponential(np.exp(-score)), rng.exponential(size=len(score))
    return {"y": np.minimum(times, ends), "event": times < ends}


def counts(rng, score):
    exposure = rng.uniform(0.1, 2, len(score))
    return {"y": rng.poisson(exposure * np.exp(score - 1)), "exposure": exposure}


def classes(rng, score, count):
    scores = np.outer(score, np.linspace(-1, 1, count) * count**0.5)
    return {
        "y": (scores + rng.gumbel(size=scores.shape)).argmax(1).astype(str).astype(object) + "c"
    }


KINDS = {
    "number": lambda rng, score: {"y": rng.normal(score)},
    "amount": lambda rng, score: {"y": rng.gamma(2, np.exp(score))},
    "share": lambda rng, score: {"y": rng.binomial(30, 1 / (1 + np.exp(-score))) / 30},
    "two classes": lambda rng, score: {"y": toss(rng, 2 * score - 1)},
    "three classes": lambda rng, score: classes(rng, score, 3),
    "twenty classes": lambda rng, score: classes(rng, score, 20),
    "counts": counts,
    "survival": survival,
}


def select_kind(rng, kind, frame, score, **options):
    columns = KINDS[kind](rng, np.asarray(score))
    roles = {name: name for name in columns if name != "y"}
    return sqlfs.select(frame.assign(**columns), "y", **roles, **options)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_target_learns_its_key(rng, kind):
    frame, effect = keyed(rng)
    result = select_kind(rng, kind, frame, 0.7 * effect + 0.4 * frame.x0)
    gains = result.features.set_index("name").gain
    assert result.selected == ["x0", "key"] and gains["key"] > gains["x0"]


@pytest.mark.parametrize("zones", [5, 30])
def test_a_key_that_only_repeats_a_cheaper_column_loses_to_it(rng, zones):
    frame, _ = keyed(rng)
    frame["zone"] = "z" + (frame.key % zones).astype(str)
    frame["y"] = rng.normal(size=zones)[frame.key % zones] + rng.normal(0, 2, ROWS)
    assert sqlfs.select(frame, "y").selected == ["zone"]


def test_a_column_that_only_repeats_a_part_of_a_key_loses_to_it(rng):
    frame, effect = keyed(rng)
    frame["zone"] = "z" + (frame.key % 5).astype(str)
    frame["y"] = effect + frame.key % 5 / 8 + rng.normal(0, 0.3, ROWS)
    assert sqlfs.select(frame, "y").selected == ["key"]


@pytest.mark.parametrize("rows", [7000, ROWS])
@pytest.mark.parametrize("kind", ["number", "two classes", "three classes"])
def test_keys_that_tell_nothing_are_not_selected(rng, kind, rows):
    frame = pd.DataFrame({f"k{n}": rng.integers(0, n, rows) for n in (40, 300, rows // 4)})
    result = select_kind(rng, kind, frame, np.zeros(rows))
    assert (result.selected, result.key_rows, result.second_sample_rows) == ([], None, None)


def test_a_key_within_the_groups_or_the_periods_is_no_cause(rng):
    frame, effect = keyed(rng)
    frame = frame.assign(y=effect + frame.x0 + rng.normal(size=ROWS), other=frame.key // 5)
    for role in ("group", "order_by"):
        assert sqlfs.select(frame, "y", **{role: "other"}).selected == ["x0"]


def test_near_copies_that_sql_cannot_find_keep_the_search_to_its_sample(rng):
    clients = normal(rng, 500, 6).assign(pay=rng.integers(0, 10**6, 500), y=rng.normal(size=500))
    frame = clients.loc[clients.index.repeat(40)].reset_index(drop=True)
    frame.iloc[:, :6] += 0.01 * rng.normal(size=(len(frame), 6))
    frame["y"] += 0.1 * rng.normal(size=len(frame))
    result = sqlfs.select(frame, "y")
    assert (result.selected, result.key_rows, result.checked_rows) == ([], None, None)
    assert "were not tested" in sqlfs.summarize(result).details[0]


@pytest.mark.parametrize("rows", [4000, ROWS])
def test_a_key_says_whom_it_knows_and_a_whole_number_does_not(rng, rows):
    machine, age = rng.integers(0, 100, rows), rng.integers(18, 90, rows)
    frame = pd.DataFrame({"machine": machine, "age": age})
    frame["y"] = rng.normal(size=100)[machine] + age / 20 + rng.normal(size=rows)
    columns = by_name(result := sqlfs.select(frame, "y"))
    [first, *_, last] = [each for each in result.bin_effects if each.name == "machine"]
    assert first.target_mean == pytest.approx(frame.y[machine == int(first.bin)].mean())
    assert last.bin == "other values"
    assert "values already seen, and group='machine'" in columns["machine"].reason
    assert columns["age"].status == "selected" and "already seen" not in columns["age"].reason


def test_the_answer_does_not_depend_on_threads_or_the_order_of_the_rows(rng):
    frame, effect = keyed(rng, 300_000)
    frame["y"] = effect / 4 + frame.x0 / 40 + rng.normal(size=len(frame))
    one, other = sqlfs.select(frame, "y", threads=1), sqlfs.select(frame[::-1], "y", threads=2)
    assert one.selected == other.selected and one.d2 == pytest.approx(other.d2, abs=1e-7)
