import copy
import math
import pickle
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlfs.errors import DataError, OptionError
from sqlfs.validation.c45 import Tree, grow_tree
from sqlfs.validation.c45.gains import NodeClasses, score_nominal, score_numeric
from sqlfs.validation.c45.nodes import Node, Split
from sqlfs.validation.c45.printing import number_text, tree_text
from sqlfs.validation.c45.pruning import PessimisticErrors, Pruner

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAN, INF = np.nan, np.inf
RECURSION_LIMIT = 300

# Leaves, nodes and training rows right of Weka 3.6.14's J48 with its defaults.
J48 = {
    "australian": (31, 61, 648),
    "crx": (29, 41, 626),
    "diabetes": (20, 39, 646),
    "german": (98, 135, 855),
    "glass": (30, 59, 206),
    "heart": (18, 35, 247),
    "segment": (39, 77, 2285),
    "vehicle": (98, 195, 820),
    "vote": (6, 11, 423),
}


def read_coded(path):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    labels = frame.pop("class").factorize(sort=True)[0]
    levels = [0 if cells.dtype.kind in "if" else cells.nunique() for _, cells in frame.items()]
    for name in frame.columns[np.flatnonzero(levels)]:
        codes = frame[name].factorize(sort=True)[0]
        frame[name] = np.where(codes < 0, NAN, codes)
    return frame.to_numpy(float), labels, levels


def as_text(tree, columns=("x0", "x1", "x2", "x3", "x4"), classes="0123"):
    return tree_text(tree, columns, classes, lambda _, value: number_text(value))


def column(values):
    return np.array(values, dtype=float)[:, None]


def repeated(*groups):
    """Values and labels from groups of (count, value, ..., label)."""
    rows = np.array([row for count, *row in groups for _ in range(count)], dtype=float)
    return rows[:, :-1], rows[:, -1].astype(int)


@st.composite
def tables(draw, missing=(0, 0.1, 0.5)):
    """Tables with ties and a noisy signal, so that trees are grown, raised and pruned."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    levels = draw(st.lists(st.sampled_from([0, 0, 2, 3, 7]), min_size=1, max_size=5))
    n_rows = draw(st.sampled_from([5, 40, 150]))
    values = np.column_stack([rng.integers(0, count or 12, n_rows) for count in levels])
    noise = rng.integers(0, 3, n_rows) * (rng.random(n_rows) < 0.3)
    labels = (values.sum(axis=1) // 3 + noise) % draw(st.integers(2, 4))
    is_missing = rng.random(values.shape) < draw(st.sampled_from(missing))
    return np.where(is_missing, NAN, values), labels, levels


@pytest.mark.parametrize("name", J48)
def test_matches_j48(data, name):
    values, labels, levels = read_coded(data / "lanzi" / f"{name}.csv")
    tree = grow_tree(values, labels, levels)
    assert (tree.n_leaves, tree.n_nodes, (tree.predict(values) == labels).sum()) == J48[name]


def test_threshold_is_the_largest_training_value_not_above_the_midpoint():
    values, labels = repeated((4, 0, 0, 0), (4, 0, 10, 1), (9, 1, 4, 2), (9, 1, 6, 2))
    tree = grow_tree(values, labels, [2, 0])
    assert as_text(tree, ["kind", "size"], "abc").splitlines() == [
        "kind = 0",
        "|   size <= 4: a (4)",
        "|   size > 4: b (4)",
        "kind = 1: c (18)",
    ]
    assert tree.predict([[0, 4], [0, 4.5]]).tolist() == [0, 1]


def test_missing_values_go_down_every_branch_in_proportion():
    tree = grow_tree(*repeated((6, 0, 0), (3, 1, 1), (3, NAN, 0)), [2])
    assert as_text(tree) == "x0 = 0: 0 (8)\nx0 = 1: 1 (4/1)"
    assert tree.predict_proba(column([1, NAN])) == pytest.approx(np.array([[1, 3], [3, 1]]) / 4)


def test_an_empty_branch_is_a_leaf_that_predicts_as_its_parent():
    tree = grow_tree(*repeated((3, 0, 0), (9, 2, 1)), [3])
    assert (tree.n_leaves, tree.n_nodes) == (3, 4)
    assert "x0 = 1: 1 (0)" in as_text(tree)
    assert tree.predict_proba(column([1, 3, -1, INF])).tolist() == [[0.25, 0.75]] * 4


def test_two_branches_need_the_minimum_weight():
    values, labels = repeated((6, 0, 0), (2, 1, 1))
    assert grow_tree(values, labels, [2], min_leaf=2).n_leaves == 2
    assert grow_tree(values, labels, [2], min_leaf=3).n_leaves == 1


def test_a_split_that_mends_no_error_collapses_without_pruning():
    values, labels = repeated((10, 0, 0), (6, 1, 0), (4, 1, 1))
    assert as_text(grow_tree(values, labels, [2], prune=False)) == "0 (20/4)"


def test_pruning_removes_a_split_that_mends_too_little():
    values, labels = repeated((6, 0, 0), (2, 0, 1), (3, 1, 0), (4, 1, 1))
    assert grow_tree(values, labels, [2], prune=False).n_leaves == 2
    assert grow_tree(values, labels, [2], confidence=0.5).n_leaves == 2
    assert grow_tree(values, labels, [2], confidence=0.05).n_leaves == 1


def test_pessimistic_errors_without_an_error_are_the_exact_binomial_limit():
    errors = PessimisticErrors(0.25)(np.array([6.0, 0.0]))
    assert (1 - errors / 6) ** 6 == pytest.approx(0.25)


def test_pessimistic_errors_are_the_wilson_limit():
    rate = PessimisticErrors(0.25)(np.array([15.0, 5.0])) / 20
    assert (rate - 5.5 / 20) / math.sqrt(rate * (1 - rate) / 20) == pytest.approx(0.67449, abs=1e-5)


def test_columns_used_are_in_breadth_first_order():
    def node(tested, *children):
        return Node(np.ones(2), Split(tested, 2), dict(enumerate(children)))

    root = node(3, node(2, node(0), node(3)), node(1))
    assert Tree(root, 5).columns_used() == [3, 2, 1, 0]


@pytest.mark.parametrize(
    ("values", "levels"),
    [(np.empty((6, 0)), []), (np.ones((6, 2)), [0, 2]), (np.full((6, 2), NAN), [0, 2])],
    ids=["no columns", "constant", "all missing"],
)
def test_without_information_the_tree_is_a_leaf(values, levels):
    tree = grow_tree(values, [0, 0, 1, 1, 1, 2], levels)
    assert (tree.n_leaves, tree.n_nodes, tree.columns_used()) == (1, 1, [])
    assert tree.predict_proba(values) == pytest.approx(np.tile([2 / 6, 3 / 6, 1 / 6], (6, 1)))


def test_one_row_grows_a_leaf_and_no_rows_get_no_predictions():
    tree = grow_tree([[1.0]], [1], [0])
    assert tree.predict([[7.0]]).tolist() == [1]
    assert grow_tree(*repeated((4, 0, 0), (4, 1, 1)), [0]).predict(np.empty((0, 1))).shape == (0,)


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (-INF, INF),
        (-INF, 0),
        (0, INF),
        (-1e308, 1e308),
        (1e308, sys.float_info.max),
        (1e-9, 2e-9),
        (0, 5e-324),
        (1, np.nextafter(1, 2)),
    ],
)
def test_extreme_values_are_told_apart(low, high):
    values, labels = repeated((4, low, 0), (4, high, 1))
    assert grow_tree(values, labels, [0]).predict_proba(column([low, high, NAN])).tolist() == [
        [1, 0],
        [0, 1],
        [0.5, 0.5],
    ]


@pytest.mark.parametrize(("gap", "leaves"), [(1e-5, 1), (2e-5, 2)])
def test_no_cut_falls_between_nearly_equal_values(gap, leaves):
    values, labels = repeated((5, 0, 0), (5, gap, 1), (1, 1, 1))
    assert grow_tree(values, labels, [0]).n_leaves == leaves


@pytest.fixture
def low_recursion_limit():
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(RECURSION_LIMIT)
    yield
    sys.setrecursionlimit(usual)


def test_a_tree_deeper_than_the_recursion_limit(low_recursion_limit):
    values = column(np.arange(RECURSION_LIMIT + 20).repeat(25))
    labels = values[:, 0].astype(int) % 2
    tree = grow_tree(values, labels, [0])
    text = as_text(tree)
    assert max(line.count("|") for line in text.splitlines()) > RECURSION_LIMIT
    assert as_text(pickle.loads(pickle.dumps(tree))) == text
    assert (copy.deepcopy(tree).predict(values) == labels).all()


def test_thousands_of_values_and_many_classes_need_little_memory():
    codes = np.arange(3000).repeat(4)
    values = np.column_stack([codes, np.random.default_rng(0).random(len(codes))])
    tracemalloc.start()
    tree = grow_tree(values, codes % 200, [3000, 0], prune=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert tree.n_leaves == 3000


@pytest.mark.parametrize(
    "options", [{"min_leaf": 0}, {"min_leaf": "2"}, {"confidence": 0}, {"confidence": 0.6}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        grow_tree([[0.0]], [0], [0], **options)


@pytest.mark.parametrize(
    ("values", "labels", "levels", "message"),
    [
        (np.empty((0, 1)), [], [0], "no rows"),
        ([[0, 1]], [0], [0], "1 columns"),
        ([[0]], [0, 1], [0], "one for each row"),
        ([[0]], [-1], [0], "from 0 up"),
        ([[2]], [0], [2], "2 nominal values"),
        ([[0.5]], [0], [2], "whole codes"),
    ],
)
def test_bad_tables_are_refused(values, labels, levels, message):
    with pytest.raises(DataError, match=message):
        grow_tree(values, labels, levels)


def entropy(weights):
    return -sum(w / sum(weights) * math.log2(w / sum(weights)) for w in weights if w > 0)


def textbook_scores(branches, node):
    """Gain and split information of the branches, given as masks over the rows."""
    known = np.any(branches, axis=0)

    def bits(mask):
        return node.weights[mask].sum() * entropy(np.bincount(node.labels, node.weights * mask))

    gain = (bits(known) - sum(map(bits, branches))) / node.weights.sum()
    return gain, entropy([node.weights[mask].sum() for mask in [*branches, ~known]])


def with_weights(labels):
    weights = np.random.default_rng(0).uniform(0.2, 1, len(labels))
    return NodeClasses(labels, weights, labels.max() + 1)


@given(tables(), st.sampled_from([13, 5000]))
def test_nominal_scores_equal_the_textbook_formula(table, width):
    values, labels, _ = table
    node = with_weights(labels)
    scores = score_nominal(np.nan_to_num(values.T + 1).astype(int), width, node, 2)
    for cells, gain, information in zip(values.T, *scores, strict=True):
        branches = [cells == code for code in range(12)]
        if sum(node.weights[mask].sum() >= 2 for mask in branches) < 2:
            assert np.isnan(gain)
        else:
            assert (gain, information) == pytest.approx(textbook_scores(branches, node), abs=1e-9)


@given(tables())
def test_numeric_scores_equal_those_of_trying_every_cut(table):
    values, labels, levels = table
    node = with_weights(labels)
    scores, _ = score_numeric(values.T, np.zeros(len(levels)), node, 2)
    for cells, gain, information in zip(values.T, *scores, strict=True):
        known = ~np.isnan(cells)
        min_side = max(2, 0.1 * node.weights[known].sum() / node.n_classes)
        cuts = [[cells <= value, cells > value] for value in np.unique(cells[known])]
        tried = [
            textbook_scores(sides, node)
            for sides in cuts
            if min(node.weights[side].sum() for side in sides) >= min_side
        ]
        best, its_information = max(tried, key=lambda pair: pair[0], default=(0, 0))
        best -= math.log2(len(tried) or 1) / node.weights.sum()
        if best > 1e-6:
            assert (gain, information) == pytest.approx((best, its_information))
        else:
            assert np.isnan(gain)


@given(tables(), st.booleans())
def test_no_weight_is_lost_in_training_or_prediction(table, prune):
    values, labels, levels = table
    tree = grow_tree(values, labels, levels, prune=prune)
    leaves = [node.class_weights for node in tree.nodes() if node.split is None]
    assert sum(leaves) == pytest.approx(np.bincount(labels))
    assert tree.predict_proba(values[:, ::-1]).sum(axis=1) == pytest.approx(1)
    blank = np.full((1, len(levels)), NAN)
    assert tree.predict_proba(blank)[0] == pytest.approx(np.bincount(labels) / len(labels))


@given(tables())
def test_row_order_and_pickling_change_nothing(table):
    values, labels, levels = table
    tree = grow_tree(values, labels, levels)
    other = pickle.loads(pickle.dumps(grow_tree(values[::-1], labels[::-1], levels)))
    assert (other.n_nodes, other.columns_used()) == (tree.n_nodes, tree.columns_used())
    assert other.predict_proba(values) == pytest.approx(tree.predict_proba(values))


@given(tables())
def test_pruning_never_adds_nodes(table):
    assert grow_tree(*table).n_nodes <= grow_tree(*table, prune=False).n_nodes


@given(tables(missing=(0,)))
def test_raising_by_the_added_rows_equals_raising_by_all_rows(table):
    class FeedsAllRows(Pruner):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.is_incomplete[:] = True

    expected = as_text(grow_tree(*table))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sqlfs.validation.c45.growing.Pruner", FeedsAllRows)
        assert as_text(grow_tree(*table)) == expected
