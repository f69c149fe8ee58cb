"""The model beside the raw effects, and the scorecard on the page."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.reporting.effects import column_effects
from sqlfs.reporting.modelled import modelled
from sqlfs.reporting.page import page_html

ROWS = 20_000


def both(result):
    effects = column_effects(result)
    return {
        x.name: (x.means, own) for x, own in zip(effects, modelled(result, effects, 9), strict=True)
    }


@pytest.mark.parametrize("kind", ["number", "counts", "two classes", "three classes"])
def test_for_independent_columns_the_model_meets_what_was_seen(rng, kind):
    frame = pd.DataFrame({"a": rng.normal(size=ROWS), "b": rng.choice(["p", "q", None], ROWS)})
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, ROWS), "D")
    score = (
        1.5 * frame.a + 3 * (frame.b == "p") - frame.b.isna() + 2 * (frame.day.dt.day_of_week > 4)
    )
    noisy = score + rng.logistic(size=ROWS)
    frame["y"], task, error = {
        "number": (noisy, "regression", 0.3),
        "counts": (rng.poisson(np.exp(score / 5)), "counts", 0.1),
        "two classes": (noisy > 2, "classification", 0.035),
        "three classes": (np.digitize(noisy, [0, 2]), "classification", 0.05),
    }[kind]
    found = both(sqlfs.select(frame, "y", task=task))
    assert found.keys() == {"a", "b", "day"}
    for seen, model in found.values():
        for label, means in seen.items():
            assert model[label] == pytest.approx(means, abs=error)


def test_the_model_is_apart_from_what_another_column_accounts_for(rng):
    a = rng.choice([0, 1], ROWS)
    frame = pd.DataFrame({"a": a, "b": a + rng.normal(size=ROWS)})
    result = sqlfs.select(frame.assign(y=10 + 3 * frame.b - a + rng.normal(size=ROWS)), "y")
    seen, model = both(result)["a"]
    assert seen[None] == pytest.approx([10, 12], abs=0.1)
    assert model[None] == pytest.approx([11.5, 10.5], abs=0.1)
    [dots] = result.plot("effects").axes[1].lines
    assert list(dots.get_xdata()) == model[None]


def test_labels_come_in_their_own_order(rng):
    size = rng.choice(["size 10", "size 9", "size 100", None], 2000)
    frame = pd.DataFrame({"size": size, "y": (size == "size 10") + rng.normal(size=2000)})
    [axes] = sqlfs.select(frame, "y").plot("effects").axes
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["size 9", "size 10", "size 100", "missing"]


def test_the_page_names_the_tables_that_the_pictures_leave_out(rng):
    frame = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"])
    page = page_html(sqlfs.select(frame.assign(y=frame.a * frame.b), "y"))
    assert "leave out the tables over several columns: a &amp; b." in page
    assert "The scorecard" not in page


def test_a_scorecard_of_three_classes_has_points_against_the_first(rng):
    x = rng.normal(size=2000)
    frame = pd.DataFrame(
        {"x": x, "y": np.array([*"pqr"])[np.digitize(x + rng.normal(size=2000), [0, 1])]}
    )
    result = sqlfs.select(frame, "y", additive=True)
    first, *others = result.model.classes
    page = page_html(result)
    assert sorted(re.findall(r">Points of (.)</th>", page)) == sorted(others)
    assert f"log odds against {first}." in page


def test_the_pages_scorecard_gives_the_risk_of_the_class_it_describes(rng):
    debt, label = rng.choice([0, 1, 2], ROWS), rng.choice(["<b>", "$x$"], ROWS)
    log_odds = debt + (label == "<b>") - 3
    y = np.where(rng.logistic(size=ROWS) < log_odds, "bad", "good")
    frame = pd.DataFrame({"debt": debt, "<i>": label, "y": y})
    result = sqlfs.select(frame, "y", monotone="d*", numeric="debt")
    page = page_html(result)
    assert "<b>" not in page and "<i>" not in page and "the log odds that y is bad" in page
    lines = re.findall(r'<td class="bin">(.*?)</td>.*?>([-+.\d]+)</td>', page, re.S)
    points = {html.unescape(text): float(own) for text, own in lines}
    start = float(re.search(r"Start from (\S+),", page)[1])
    assert start + points["over 1"] + points["<b>"] == pytest.approx(0, abs=0.1)
    assert start + points["up to 0"] + points["$x$"] == pytest.approx(-3, abs=0.15)
    assert sqlfs.summarize(result).findings["debt"].endswith("the prediction only rises with it")
