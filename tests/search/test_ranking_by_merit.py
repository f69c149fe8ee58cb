import numpy as np
import pandas as pd
import pytest

import sqlfs


@pytest.fixture
def table(rng):
    frame = pd.DataFrame(rng.normal(size=(200, 6))).add_prefix("x")
    return frame.assign(y=frame.x0 + 0.3 * rng.normal(size=200) > 0)


def rank(frame, **options):
    return sqlfs.rank(frame, "y", method="merit", **options)


@pytest.mark.parametrize(
    "options", [{"count": "n"}, {"weight": "n"}, {"order_by": "n"}, {"group": "n", "raw": True}]
)
def test_what_merit_cannot_heed_is_refused_with_a_remedy(table, options):
    with pytest.raises(sqlfs.OptionError, match=f"{next(iter(options))} .*method='gain'"):
        rank(table.assign(n=1), **options)


@pytest.mark.parametrize("role", ["count", "weight"])
def test_validate_refuses_it_too(table, role):
    with pytest.raises(sqlfs.OptionError, match=f"{role} .*method='gain'"):
        sqlfs.validate(table.assign(n=1), "y", method="merit", top=2, **{role: "n"})


@pytest.mark.parametrize("group", ["client", None])
def test_a_group_is_one_piece_of_evidence_whether_given_or_not(table, rng, group):
    visits = pd.concat([table.assign(client=range(200))] * 8).assign(wait=rng.random(1600))
    ranking = rank(visits, group=group)
    assert ranking.selected == ["x0"]
    assert any("group" in warning for warning in ranking.warnings)


def test_too_few_groups_are_refused(table):
    with pytest.raises(sqlfs.DataError, match="4 groups are too few"):
        rank(table.assign(site=np.arange(200) % 4), group="site")


def test_copies_leave_the_scores_as_they_were(table):
    once, thrice = rank(table), rank(pd.concat([table] * 3))
    assert [c.score for c in thrice.columns] == [c.score for c in once.columns]
    assert any("copies" in warning for warning in thrice.warnings)


def test_a_numeric_target_is_cut_into_classes_with_a_warning(table):
    numeric = table.assign(y=table.x0 * table.x1)
    ranking, binned = rank(numeric), rank(numeric, target_bins=5)
    assert set(ranking.selected) == {"x0", "x1"}
    assert [c.merit for c in ranking.columns] == [c.merit for c in binned.columns]
    assert any("cut at its quantiles into 5" in warning for warning in ranking.warnings)
    assert not any("quantiles" in warning for warning in binned.warnings)


def test_an_empty_selection_does_not_call_the_columns_useless(table):
    noise = table.drop(columns="x0")
    ranking = rank(noise)
    assert ranking.selected == []
    [warning] = ranking.warnings
    assert "may still be of use: try method='gain'" in warning
    assert rank(noise, top=2).warnings == []
