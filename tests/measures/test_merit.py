import logging
import math
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlfs.engines.duckdb.frames import open_frame
from sqlfs.measures.merit import Dependence, measure_merit, points, pruning, sampling, search
from sqlfs.measures.merit import measure as measuring
from sqlfs.measures.merit.sampling import query_quotas
from sqlfs.options import ColumnOptions, MeritOptions, ReadOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.progress import Progress
from sqlfs.sources.files import read_file
from tests.measures.merit_reference import reference_merits


def load(engine, frame, **options):
    table = open_frame(engine, frame)
    return prepare(engine, table, ColumnOptions("class", **options))


def load_file(engine, path):
    table, _ = read_file(engine, path, ReadOptions(), "class")
    return prepare(engine, table, ColumnOptions("class"))


def measure(dataset, progress=None, **options):
    return measure_merit(dataset, MeritOptions(**options), progress or Progress(), Dependence())


def by_name(dataset, values):
    return {profile.name: value for profile, value in zip(dataset.usable, values, strict=True)}


def by_score(dataset, merits):
    scores = by_name(dataset, merits.score)
    return sorted(scores, key=scores.get, reverse=True)


def beyond_chance(dataset, merits):
    margins = by_name(dataset, np.subtract(merits.score, merits.threshold))
    return {name for name, margin in margins.items() if margin > 0}


def crossed(rows, noise=3, classes=2, seed=0):
    """x0 and x1 give the class together, and nothing alone."""
    values = np.random.default_rng(seed).random((rows, 2 + noise)).round(2)
    frame = pd.DataFrame(values).add_prefix("x")
    frame["class"] = np.floor(values[:, :2] * classes * 0.999).sum(axis=1).astype(int) % classes
    return frame


@pytest.fixture
def small_blocks(engine, monkeypatch):
    """Sends small tables down the path of large ones: blocks and tiles."""
    monkeypatch.setattr(type(engine), "rows_per_statement", 1)
    monkeypatch.setattr(pruning, "_MIN_PAIRS_PER_TILE", 1000)


@pytest.mark.parametrize(
    ("bits", "others", "expected"), [(2, 1, [8, 8, 0]), (3, 2, [104 / 3] * 3 + [4, 4])]
)
def test_truth_tables_of_parity(engine, bits, others, expected):
    frame = pd.DataFrame(product([0, 1], repeat=bits + others)).add_prefix("x")
    frame["class"] = frame.iloc[:, :bits].sum(axis=1) % 2
    assert measure(load(engine, frame)).merit == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            "vote",
            {
                "physician-fee-freeze": 121.98,
                "synfuels-corporation-cutback": 89.40,
                "adoption-of-the-budget-resolution": 68.62,
            },
        ),
        ("diabetes", {"plas": 993.74, "preg": 791.94, "age": 787.38, "pedi": 769.34}),
        ("crx", {"A6": 537.32, "A2": 371.98, "A9": 319.60, "A3": 270.94}),
    ],
)
def test_raw_merits_of_real_tables(engine, data, table, expected):
    dataset = load_file(engine, data / "lanzi" / f"{table}.csv")
    merits = by_name(dataset, measure(dataset, raw=True).merit)
    assert {name: merits[name] for name in expected} == pytest.approx(expected, abs=0.005)


KINDS = [
    ("string", ["a", "b", "A", "", None]),
    ("Int8", [-128, -1, 0, 1, 127, None]),
    ("Int64", [0, 1, 2]),
    ("Int64", [2**62, 2**62 + 1, 2**62 + 3, 2**62 + 7]),
    ("Int64", [-(2**63), -(2**62), 2**61, 2**63 - 1]),
    ("float", [0.1, 0.2, 0.3, 0.4, 0.7, 1.1, math.nan]),
    ("float", [-math.inf, -0.0, 0.0, 0.5, 2.0, math.inf, math.nan]),
    ("float", [-1.7e308, -1e308, 0.0, 5e307, 1.7e308]),
    ("float", [1e-300, 3e-300, 4e-300, 9e-300]),
    ("float", [math.inf, math.nan]),
    ("float", [7.5]),
    ("float", [math.nan]),
]


@st.composite
def tables(draw):
    classes = [0, 1, *draw(st.lists(st.integers(0, 3), max_size=40))]
    kinds = draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=5))
    exactly = {"min_size": len(classes), "max_size": len(classes)}
    columns = [draw(st.lists(st.sampled_from(values), **exactly)) for _, values in kinds]
    series = [pd.Series(v, dtype=kind) for v, (kind, _) in zip(columns, kinds, strict=True)]
    frame = pd.concat(series, axis=1).add_prefix("x")
    return frame.assign(**{"class": classes}), reference_merits(columns, classes)


def assert_matches(engine, frame, expected, **options):
    dataset = load(engine, frame, keep=tuple(frame.columns[:-1]), nominal=("class",))
    merits = measure(dataset, **options)
    assert merits.merit == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert merits.query_rows == len(frame)
    return merits


@given(tables())
def test_matches_the_reference(engine, table):
    merits = assert_matches(engine, *table)
    assert np.isfinite([merits.score, merits.standard_error, merits.threshold]).all()


@given(tables())
def test_approximate_distances_lose_no_neighbour(engine, small_blocks, table):
    assert_matches(engine, *table, raw=True)


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.6, 0.3, 0.05, 0.05], [0.98, 0.02]])
def test_blocks_and_tiles_lose_no_pair(engine, small_blocks, monkeypatch, shares, raw):
    monkeypatch.setattr(sampling, "MAX_PERMUTATIONS", 1)
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(0, 8, (110, 2)) / 10).add_prefix("x")
    frame["x2"] = [f"v{n}" for n in random.integers(0, 40, 110)]
    frame["class"] = random.choice(len(shares), 110, p=shares)
    *columns, classes = (frame[name].tolist() for name in frame)
    assert_matches(engine, frame, reference_merits(columns, classes), raw=raw)


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("columns_per_scan", [2, 200])
def test_moving_values_into_a_window_loses_no_neighbour(
    engine, small_blocks, monkeypatch, rng, raw, columns_per_scan
):
    for name, value in {"_MIN_NUMBERS": 1, "_MIN_POINTS": 1, "_MAX_SLACK_SHARE": 0.3}.items():
        monkeypatch.setattr(points, name, value)
    monkeypatch.setattr(pruning, "_MAX_COLUMNS_PER_SCAN", columns_per_scan)
    monkeypatch.setattr(sampling, "MAX_PERMUTATIONS", 1)
    frame = pd.DataFrame(rng.normal(size=(120, 4))).add_prefix("x")
    frame["x4"], frame["class"] = rng.integers(0, 2, 120) + frame.x0 / 9, rng.integers(0, 3, 120)
    *columns, classes = (frame[name].tolist() for name in frame)
    assert_matches(engine, frame, reference_merits(columns, classes), raw=raw)


@pytest.mark.parametrize("outlier", [1e15, -1e15, 1e60, 1e300])
def test_an_outlier_squeezes_a_column_without_drowning_the_others(engine, small_blocks, outlier):
    columns = [[1.0, 2.0, 4.0, 7.0, 9.0, outlier], ["a", "a", "b", "c", "b", "c"]]
    classes = [0, 1, 0, 1, 1, 0]
    frame = pd.DataFrame({"x0": columns[0], "x1": columns[1], "class": classes})
    assert_matches(engine, frame, reference_merits(columns, classes))


@pytest.mark.parametrize("raw", [True, False])
def test_scans_of_some_columns_each_add_up(engine, small_blocks, monkeypatch, rng, raw):
    monkeypatch.setattr(pruning, "_MAX_COLUMNS_PER_SCAN", 2)
    monkeypatch.setattr(sampling, "MAX_PERMUTATIONS", 1)
    frame = pd.DataFrame(rng.integers(0, 8, (70, 6)) / 10).add_prefix("x")
    frame[["x1", "x4"]] = rng.choice(["a", "b", "c"], (70, 2))
    frame["class"] = rng.integers(0, 2, 70)
    *columns, classes = (frame[name].tolist() for name in frame)
    assert_matches(engine, frame, reference_merits(columns, classes), raw=raw)


@pytest.mark.parametrize(
    ("code", "share"), [(999_999_999, 0.03), (-999, 0.3), (1e300, 0.002), ([-99, 999], 0.1)]
)
def test_the_score_survives_a_special_code_and_the_merit_stays(engine, rng, code, share):
    frame = crossed(600)
    coded = rng.choice(600, math.ceil(600 * share), replace=False)
    frame.loc[coded, "x0"] = np.resize(code, len(coded))
    dataset = load(engine, frame)
    merits = measure(dataset)
    # x1 tells nothing unless the neighbours are near in x0.
    assert beyond_chance(dataset, merits) == {"x0", "x1"}
    assert merits.merit == pytest.approx(measure(dataset, raw=True).merit)


def test_a_special_code_scores_as_if_it_were_infinite(engine, rng):
    frame = crossed(200).assign(x2=rng.integers(1, 6, 200) / 1)
    scores = [
        measure(load(engine, frame.assign(x2=frame.x2.mask(frame.index < 20, code)))).score
        for code in (99, math.inf)
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_a_special_code_can_be_the_signal(engine, rng):
    frame = crossed(300).assign(**{"class": rng.random(300) < 0.3})
    dataset = load(engine, frame.assign(x2=frame.x2.mask(frame["class"], 9999)))
    assert beyond_chance(dataset, measure(dataset)) == {"x2"}


def test_copies_change_the_merit_but_not_the_score(engine):
    frame = crossed(120)
    once = measure(load(engine, frame))
    dataset = load(engine, pd.concat([frame, *[frame[:30]] * 4]))
    copied = measure_merit(dataset, MeritOptions(), Progress(), Dependence(copies=0.5))
    assert (copied.score, copied.threshold) == (once.score, once.threshold)
    assert copied.merit == pytest.approx(measure(dataset, raw=True).merit)


@pytest.mark.parametrize(("groups", "expected"), [(300, {"x0", "x1"}), (1, set())])
def test_the_score_rests_on_one_row_of_each_group(engine, rng, groups, expected):
    frame = pd.concat([crossed(300).assign(client=np.arange(300) % groups)] * 6)
    dataset = load(engine, frame.assign(visit=rng.random(1800)), exclude=("client",))
    [group] = dataset.roles.exclude
    merits = measure_merit(dataset, MeritOptions(), Progress(), Dependence(group))
    assert beyond_chance(dataset, merits) == expected
    assert merits.query_rows == 1800


def test_no_window_spans_all_rows(engine, caplog):
    """Spark gives each partition of a window to one task."""
    dataset = load(engine, crossed(50))
    with caplog.at_level(logging.DEBUG, "sqlfs.sql"):
        measure(dataset)
    windows = re.findall(r"(?:over|window \w+ as) \(\s*(\S+)", caplog.text)
    assert set(windows) == {"partition"}


def test_rows_that_are_all_equal_have_no_merit(engine):
    merits = measure(load(engine, pd.DataFrame({"x": 1, "class": [0, 1, 1]}), keep=("x",)))
    assert merits.merit == merits.score == (0,)
    assert merits.threshold[0] > 0


def test_no_usable_column(engine):
    merits = measure(load(engine, pd.DataFrame({"x": 1, "class": [0, 1, 1]})))
    assert merits.merit == merits.score == ()


@pytest.mark.parametrize("sample", [None, 100])
def test_order_threads_and_settings_change_nothing(engine, sample):
    frame = crossed(250, classes=3)
    frame["text"] = np.where(frame.x2 < 0.2, None, frame.x3.round(1).astype(str) + " kg")
    frame = pd.concat([frame, frame[:50], frame[:20].assign(**{"class": 0})])
    engine.configure({"threads": 1})
    expected = measure(load(engine, frame), sample=sample)
    engine.configure(
        {
            "threads": 4,
            "integer_division": True,
            "default_order": "desc",
            "default_null_order": "nulls_first",
        }
    )
    reordered = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    assert measure(load(engine, reordered), sample=sample) == expected


def test_the_seed_changes_the_permutations_but_not_the_merit(engine):
    dataset = load(engine, crossed(100))
    first, second = measure(dataset, seed=0), measure(dataset, seed=2**63 - 1)
    assert first.merit == pytest.approx(second.merit)
    assert first.score != second.score


def test_raw_leaves_out_the_permutations(engine):
    merits = measure(load(engine, crossed(50)), raw=True)
    assert merits.score is merits.standard_error is merits.threshold is None


@pytest.mark.parametrize(
    ("table", "true_columns"),
    [
        ("gametes_2way", {"P1", "P2"}),
        ("gametes_3way", {"P1", "P2", "P3"}),
        ("led24", {f"attribute#{n}" for n in range(1, 8)}),
        ("parity5+5", {f"Bit {n}" for n in (2, 3, 4, 6, 8)}),
        ("monk1", {"a1", "a2", "a5"}),
    ],
)
def test_the_true_columns_come_first_and_beyond_chance(engine, data, table, true_columns):
    dataset = load_file(engine, data / "known" / f"{table}.csv")
    merits = measure(dataset)
    assert set(by_score(dataset, merits)[: len(true_columns)]) == true_columns
    assert beyond_chance(dataset, merits) == true_columns


@pytest.mark.parametrize(
    ("table", "first"),
    [("lanzi/crx", {"A9"}), ("known/gametes_3way", {"P1", "P2", "P3"})],
)
def test_noise_with_many_values_does_not_come_first(engine, data, table, first):
    frame = pd.read_csv(data / f"{table}.csv")
    frame["noise"] = [f"v{n}" for n in np.random.default_rng(0).integers(0, 50, len(frame))]
    dataset = load(engine, frame)
    merits = measure(dataset)
    assert set(by_score(dataset, merits)[: len(first)]) == first
    assert "noise" not in beyond_chance(dataset, merits)


def test_the_true_columns_come_before_one_that_is_only_correlated(engine, data):
    dataset = load_file(engine, data / "known" / "corral.csv")
    merits, true_columns = measure(dataset), {"A0", "A1", "B0", "B1"}
    assert set(by_score(dataset, merits)[:4]) == true_columns
    # It agrees with the class in three rows of four, and rank removes no redundancy.
    assert beyond_chance(dataset, merits) == true_columns | {"Correlated"}


def test_a_weak_column_is_beyond_chance_beside_a_strong_one(engine):
    frame = pd.DataFrame(product(range(20), "ab", "xyz"), columns=["income", "debt", "branch"])
    dataset = load(engine, frame.assign(**{"class": (frame.income < 10) & (frame.debt == "a")}))
    assert beyond_chance(dataset, measure(dataset)) == {"income", "debt"}


@pytest.mark.parametrize("columns", [1, 2])
def test_columns_that_all_matter_alike_are_all_beyond_chance(engine, columns):
    frame = crossed(400, noise=0).iloc[:, :columns]
    dataset = load(engine, frame.assign(**{"class": (frame > 0.5).sum(axis=1) % 2}))
    assert beyond_chance(dataset, measure(dataset)) == set(frame)


def test_near_duplicates_do_not_decide_the_score(engine):
    frame = crossed(400)
    twins = frame[:5].assign(x4=frame.x4 + 1e-6, **{"class": 1 - frame["class"]})
    dataset = load(engine, pd.concat([frame, twins]))
    assert beyond_chance(dataset, measure(dataset)) == {"x0", "x1"}


@pytest.mark.parametrize("positives", [0.5, 0.1])
def test_noise_is_rarely_beyond_chance(engine, positives):
    alarms = 0
    for seed in range(8):
        frame = crossed(150, seed=seed)
        frame["x0"], frame["x1"] = frame.x0 < 0.3, (frame.x1 * 20).astype(int).astype(str)
        frame["class"] = np.arange(len(frame)) < positives * len(frame)
        dataset = load(engine, frame)
        alarms += bool(beyond_chance(dataset, measure(dataset, seed=seed)))
    assert alarms <= 1


def test_a_sample_estimates_all_rows(engine):
    frame = crossed(1500)
    frame.loc[0, "class"] = 2
    dataset = load(engine, frame)
    whole, sampled = measure(dataset, sample="all"), measure(dataset, sample=400)
    assert (whole.query_rows, sampled.query_rows) == (1500, 400)
    assert sampled.merit == pytest.approx(whole.merit, rel=0.2)
    assert np.all(np.greater(sampled.standard_error, whole.standard_error))
    missed_by = np.abs(np.subtract(sampled.score, whole.score))
    assert np.all(missed_by < 3 * np.array(sampled.standard_error))
    assert beyond_chance(dataset, sampled) == {"x0", "x1"}


@pytest.mark.parametrize(
    ("sizes", "sample", "expected"),
    [
        ((6000, 4000), None, [6000, 4000]),
        ((10_000, 10_000), None, [2500, 2500]),
        ((999_000, 997, 3), None, [986, 11, 3]),
        ((50_000, 50_000), "all", [50_000, 50_000]),
        ((5, 5), 100, [5, 5]),
        ((5, 5, 5), 2, [1, 1, 1]),
        ((1, 1, 1), 2, [1, 1, 1]),
    ],
)
def test_query_quotas(sizes, sample, expected):
    assert query_quotas(sizes, sample) == expected


def test_a_stopped_run_estimates_from_the_blocks_done(engine, small_blocks):
    def interrupt(_, share):
        if share > 0.4:
            raise KeyboardInterrupt

    dataset = load(engine, crossed(256, noise=6))
    whole = measure(dataset, raw=True)
    late = measure(dataset, Progress(seconds=0), raw=True)
    interrupted = measure(dataset, Progress(interrupt))
    assert (whole.stopped, whole.query_rows) == (None, 256)
    assert (late.stopped, late.query_rows) == ("time limit", 64)
    assert (interrupted.stopped, interrupted.query_rows) == ("interrupted", 128)
    assert late.merit == pytest.approx(whole.merit, rel=0.2)
    assert interrupted.merit == pytest.approx(whole.merit, rel=0.2)


@pytest.fixture
def large(engine, small_blocks, monkeypatch):
    """A table that counts as slow to prepare."""
    monkeypatch.setattr(measuring, "_PILOT_ROWS", 300)
    monkeypatch.setattr(search, "_MIN_BLOCK_SIZE", 1000)
    return load(engine, crossed(2000, noise=1))


def test_a_large_table_has_an_estimate_before_it_is_prepared(large):
    def interrupt(doing, _):
        if doing == "Sorting rows":
            raise KeyboardInterrupt

    for stopped, progress in [
        ("interrupted", Progress(interrupt)),
        ("time limit", Progress(None, 0)),
    ]:
        merits = measure(large, progress)
        assert merits.stopped == stopped
        assert 200 < merits.query_rows == merits.searched_rows < 400
        assert set(by_score(large, merits)[:2]) == {"x0", "x1"}


def test_a_time_limit_that_is_not_reached_changes_nothing(large):
    unhurried = measure(large, sample=100)
    assert (unhurried.query_rows, unhurried.searched_rows) == (100, 2000)
    assert measure(large, Progress(seconds=3600), sample=100) == unhurried


def test_an_interrupt_before_any_block_is_passed_on(engine):
    def interrupt(doing, _):
        if doing == "Finding neighbours":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure(load(engine, crossed(20)), Progress(interrupt))


def test_hundreds_of_classes(engine):
    frame = crossed(900)
    frame["class"] = [f"c{n // 3}" for n in range(900)]
    frame["x0"] = [n // 3 + 0.5 for n in range(900)]
    dataset = load(engine, frame)
    assert beyond_chance(dataset, measure(dataset)) == {"x0"}


def test_over_a_thousand_columns(engine):
    values = np.random.default_rng(0).integers(0, 3, (150, 1100))
    frame = pd.DataFrame(values).add_prefix("x").assign(**{"class": values[:, 700] > 0})
    dataset = load(engine, frame)
    assert by_score(dataset, measure(dataset))[0] == "x700"


def test_memory_stays_far_below_that_of_all_pairs(engine):
    dataset = load(engine, crossed(6000))
    engine.configure({"threads": 2, "memory_limit": "150MB"})
    assert beyond_chance(dataset, measure(dataset)) == {"x0", "x1"}


def test_no_work_table_is_left(engine):
    dataset = load(engine, crossed(50))
    before = engine.rows("show tables")
    measure(dataset)
    assert engine.rows("show tables") == before
