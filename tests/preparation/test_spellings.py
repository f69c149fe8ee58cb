import duckdb
import pandas as pd
import pytest

import sqlfs


def table(**counts):
    """`x` tells the labels that start with an l from the others."""
    labels = [label for label, rows in counts.items() for _ in range(rows)]
    return pd.DataFrame({"x": [label.strip().lower()[:1] == "l" for label in labels], "y": labels})


def score(source, **options):
    return sqlfs.score(source, "y", features=["x"], **options)


@pytest.mark.parametrize("kind", ["frame", "file", "database"])
def test_rare_spellings_join_their_twin_in_every_kind_of_source(kind, tmp_path):
    source = frame = table(low=60, high=40, LOW=2, **{"low.": 1, "High ": 1, "?": 2, "": 1})
    if kind == "file":
        frame.to_csv(source := tmp_path / "a.csv", index=False)
    if kind == "database":
        (source := duckdb.connect()).from_df(frame).create("t")
    result = score(source)
    assert (result.rows, result.inconsistent_rows) == (104, 0)
    assert "'LOW' (2) as 'low'; 'low.' (1) as 'low'" in result.warnings[0]
    assert "3 row(s) without a target" in result.warnings[1]


def test_common_twins_stay_apart_and_are_named():
    result = score(table(LO=60, Lo=20, lo=1, high=9))
    assert result.inconsistent_rows == 21
    assert "'LO' (60) and 'Lo' (20) and 'lo' (1)" in result.warnings[0]


def test_genotypes_are_no_twins():
    result = score(table(LL=60, Ll=20, ll=1, high=9))
    assert (result.inconsistent_rows, result.warnings) == (21, [])


@pytest.mark.parametrize(("usual", "rare"), [("LL", "Ll"), ("L/L", "L/l"), ("LLBB", "LLBb")])
def test_a_rare_genotype_is_no_slip(usual, rare):
    result = score(table(high=9, **{usual: 200, rare: 4, f"{usual} ": 1}))
    assert result.inconsistent_rows == 4
    assert f"twins: '{usual} ' (1) as '{usual}'." in result.warnings[0]


def test_a_short_word_in_capitals_is_still_a_slip():
    assert score(table(high=9, LO=200, Lo=4)).inconsistent_rows == 0


def test_signs_make_no_twins():
    result = score(table(L=60, high=9, **{"L+": 1, "L-": 1}))
    assert (result.inconsistent_rows, result.warnings) == (2, [])


def test_a_nominal_target_is_taken_as_written():
    result = score(table(low=60, high=40, LOW=2), nominal=["y"])
    assert (result.inconsistent_rows, result.warnings) == (2, [])


def test_a_class_that_may_be_a_missing_mark_is_named():
    assert "missing value: 'NA'." in score(table(low=9, high=9, NA=2, none=9)).warnings[0]
