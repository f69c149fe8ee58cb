import pandas as pd
import pytest

import sqlfs


@pytest.fixture
def month(rng):
    def draw(*causes):
        frame = pd.DataFrame(rng.normal(size=(500, 4)), columns=[*"abcd"])
        return frame.assign(y=frame[[*causes]].sum(axis=1) + rng.normal(0, 0.5, 500))

    return draw


def test_each_change_has_the_reasons_of_both_runs_also_in_the_view(job, month):
    first = job.select(month("a", "b", "d").drop(columns="c"))
    sqlfs.select(job.db, "a", table="seen", save=True)
    second = job.select(month("a", "c").drop(columns="d"))
    sqlfs.rank(job.db, "y", table="seen", save=True)
    change = sqlfs.diff(job.db)
    assert (change.old, change.new, change.d2_before, change.d2) == (1, 3, first.d2, second.d2)
    assert (change.added, sorted(change.removed), change.kept) == (["c"], ["b", "d"], ["a"])
    said = second.features.set_index("name").reason
    assert change.reasons == {"c": said["c"], "b": said["b"], "d": "is no longer in the table"}
    assert change.columns[0].reason_before == "was not in the table"
    assert job.db.sql("from sqlfs_changes").fetchall() == [
        (3, 1, "y", *vars(each).values(), second.d2, first.d2) for each in change.columns
    ]
    assert sqlfs.diff(job.db, 1) == sqlfs.diff(job.db, new=3) == change
    assert sqlfs.diff(job.db, 3, 1).removed == ["c"]
    across = sqlfs.diff(job.db, 1, 2)
    assert across.reasons["a"] == "is the target" and "Run 1 is for 'y'" in across.warnings[0]


def test_an_option_that_changed_is_named(job, month):
    job.select(rows := month("a", "b"))
    job.select(rows, exclude="b", prefer_run="latest")
    change = sqlfs.diff(job.db)
    assert change.reasons == {"b": "excluded on request"}
    assert change.options == {"exclude": [None, ["b"]]}


def test_a_first_run_has_no_changes_and_other_runs_are_refused(job, month):
    with pytest.raises(sqlfs.StoreError, match="no stored runs"):
        sqlfs.diff(job.db)
    job.select(month("a"))
    first = sqlfs.diff(job.db)
    assert (first.old, first.added, first.d2_before) == (None, [], None)
    assert "no run for 'y' before run 1" in first.warnings[0]
    sqlfs.validate(job.db, "y", table="seen", features="a", judge="linear", save=True)
    with pytest.raises(sqlfs.OptionError, match="Run 2 is a validate run"):
        sqlfs.diff(job.db, 1, 2)
    with pytest.raises(sqlfs.StoreError, match="has no run 7"):
        sqlfs.diff(job.db, 7, 1)
