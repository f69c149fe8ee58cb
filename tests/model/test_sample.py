"""The sample, its weights and its folds, against the table that they stand for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlfs
from sqlfs.model.rows import Rows
from sqlfs.preparation.sample import draw_sample
from sqlfs.preparation.sample.folds import deal


def test_weights_undo_the_draw_of_a_rare_class_a_rare_value_and_a_frequent_row(dataset_of, rng):
    frame = pd.DataFrame({"x": rng.normal(size=60_000), "flag": np.arange(60_000) < 90})
    frame.loc[40_000:, "x"] = 0
    frame["y"] = (rng.random(60_000) < 0.03) & (frame.x != 0)
    sample = draw_sample(dataset_of(frame), seed=1, size=3000)
    x, flag = sample.values
    assert 2500 < len(x) < 3500 and sample.target.mean() > 0.35 and flag.sum() == 90
    for drawn, whole in [
        (sample.target == 1, frame.y),
        (flag == 1, frame.flag),
        (x > 0, frame.x > 0),
    ]:
        assert sample.weights @ drawn == pytest.approx(whole.sum(), rel=0.1)
    assert sample.weights @ (x == 0) == pytest.approx(20_000, rel=0.01)


def test_a_few_rows_with_many_copies_are_all_drawn(dataset_of, rng):
    frame = pd.DataFrame({"x": rng.normal(size=400_000), "y": rng.normal(size=400_000)})
    frame.iloc[:2400] = np.repeat(np.c_[100 + np.arange(60), rng.normal(size=60)], 40, axis=0)
    sample = draw_sample(dataset_of(frame), 0, 20_000)
    is_copy = sample.values[0] >= 100
    assert len(set(sample.values[0, is_copy])) == 60
    assert sample.weights @ is_copy == pytest.approx(2400, rel=0.15)


def test_copies_that_the_first_draw_does_not_count_are_made_up_by_weights(dataset_of, rng):
    frame = pd.DataFrame({"x": rng.normal(size=400_000), "y": rng.normal(size=400_000)})
    frame.iloc[:1200] = np.repeat(np.c_[100 + np.arange(100), rng.normal(size=100)], 12, axis=0)
    dataset, weights, patterns = dataset_of(frame), [], []
    for seed in range(20):
        sample = draw_sample(dataset, seed, 20_000)
        weights.append(sample.weights @ (is_copy := sample.values[0] >= 100))
        patterns.append(len(set(sample.values[0, is_copy])))
    # Each is drawn four times as often as a single row, and not twelve times.
    assert np.mean(patterns) == pytest.approx(100 * 4 / 20, rel=0.15)
    assert np.mean(weights) == pytest.approx(1200, rel=0.15)


def test_the_sample_is_the_same_in_any_order_of_rows_and_columns(dataset_of, rng):
    frame = pd.DataFrame({"a": rng.normal(size=9000), "b": rng.choice(["p", "q", None], 9000)})
    frame["y"] = rng.random(9000) < 0.3
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    one, other, reseeded = (
        draw_sample(dataset_of(each), seed, 1000)
        for each, seed in [(frame, 0), (shuffled, 0), (frame, 1)]
    )
    np.testing.assert_array_equal(one.values, other.values)
    assert len(np.intersect1d(one.values[0], reseeded.values[0])) < 300


def test_a_sample_has_its_size_whatever_the_number_of_classes(dataset_of, rng):
    frame = pd.DataFrame({"x": rng.normal(size=30_000), "y": rng.integers(0, 600, 30_000)})
    sample = draw_sample(dataset_of(frame, nominal="y"), 0, 6000, plain=True)
    assert 5500 < len(sample.target) < 6500 and len(set(sample.target)) == 600


def test_rows_whose_hashes_collide_stay_different_rows(dataset_of, rng):
    region, store = rng.integers(0, 10, (2, 20_000))
    labels = [f"region-{r}/store-{s}" for r, s in zip(region, store, strict=True)]
    frame = pd.DataFrame({"store": labels, "y": rng.random(20_000) < 0.5})
    sample = draw_sample(dataset_of(frame), 0, 8000)
    sizes = np.bincount(sample.values[0].astype(int), sample.weights)
    assert sizes == pytest.approx(frame.store.value_counts().sort_index().to_numpy(), abs=6)


@given(st.integers(0, 1000), st.integers(1, 200), st.sampled_from([2, 10]))
def test_a_deal_keeps_clusters_whole_and_gives_each_part_its_share(seed, count, parts):
    rng = np.random.default_rng(seed)
    clusters, classes = rng.integers(0, count, 500), rng.integers(0, 3, count)
    frame = pd.DataFrame({"cluster": clusters, "y": classes[clusters]})
    frame["part"] = deal(clusters, frame.y.to_numpy(float), parts, rng)
    assert (frame.groupby("cluster").part.nunique() == 1).all()
    table = pd.crosstab(*(frame.drop_duplicates("cluster")[key] for key in ("y", "part")))
    assert (table.max(axis=1) - table.min(axis=1)).max() <= 2


def test_no_split_parts_a_group_and_the_first_five_hold_each_row_out_once(dataset_of, rng):
    frame = pd.DataFrame({"who": rng.integers(0, 80, 2000), "x": rng.normal(size=2000)})
    frame["y"] = rng.normal(size=2000)
    rows = Rows(draw_sample(dataset_of(frame, group="who"), 0), 0)
    who, splits = frame.set_index("x").who[rows.values[0]].to_numpy(), rows.splits(10)
    for train, held in splits:
        assert not set(who[train[rows.fold]]) & set(who[held[rows.fold]])
    assert (sum(held[rows.fold] for _, held in splits[:5]) == 1).all()


def test_in_time_every_split_learns_from_earlier_rows_and_holds_out_the_last_quarter(
    dataset_of, rng
):
    frame = pd.DataFrame({"t": rng.integers(0, 400, 2000), "x": rng.normal(size=2000)})
    frame["y"] = rng.normal(size=2000)
    rows = Rows(draw_sample(dataset_of(frame, order_by="t"), 0), 0)
    t = frame.set_index("x").t[rows.values[0]].to_numpy()
    for train, held in rows.splits(10):
        assert t[train[rows.fold]].max() < t[held[rows.fold]].min()
        assert held[rows.fold].mean() == pytest.approx(0.25, abs=0.01)


def test_rows_that_differ_only_in_the_target_are_no_copies(dataset_of, rng):
    frame = pd.DataFrame(rng.normal(size=(1000, 12))).add_prefix("x")
    frame.iloc[:100] = -9
    frame["y"] = rng.random(1000) < 0.5
    sample = draw_sample(dataset_of(pd.concat([frame, frame[-50:]])), 0)
    assert len(np.unique(sample.originals)) == 1000


def keyed(rng, key, y):
    return pd.DataFrame({"key": key, "x": rng.normal(size=len(key)), "y": y})


def test_a_key_that_fixes_the_target_is_the_group_unless_none_is_wanted(rng):
    who = rng.integers(0, 100, 2000)
    frame = keyed(rng, who, (rng.random(100) < 0.5)[who])
    result = sqlfs.select(frame, "y")
    assert (result.selected, result.columns[0].reason) == ([], "groups the rows")
    assert "100 groups by 'key'" in result.warnings[-1]
    assert sqlfs.select(frame, "y", group=False).selected == ["key"]
    assert sqlfs.select(frame, "y", keep="key").selected == ["key"]


def test_a_key_is_the_group_also_if_one_value_in_its_midst_has_all_of_a_class(rng):
    who = rng.integers(0, 100, 2000)
    assert sqlfs.select(keyed(rng, who, who == 40), "y").columns[0].reason == "groups the rows"


@pytest.mark.parametrize(
    "table",
    [
        lambda rng, k: keyed(
            rng, k.astype(str), rng.normal(size=100)[k] + rng.normal(0, 0.3, 2000)
        ),
        lambda rng, k: keyed(rng, k, k > 60),
        lambda rng, k: keyed(rng, k.clip(4), k <= 4),
        lambda rng, k: keyed(
            rng, (k * (k > 50)).astype(str), (rng.random(100) < 0.5)[k] & (k > 50)
        ),
        lambda rng, k: keyed(rng, (k % 8).astype(str), k % 8 % 3),
    ],
    ids=[
        "the target varies within it",
        "a threshold",
        "a floor",
        "one value dominates",
        "few values",
    ],
)
def test_a_cause_that_repeats_is_no_group(rng, table):
    assert sqlfs.select(table(rng, rng.integers(0, 100, 2000)), "y").selected == ["key"]
