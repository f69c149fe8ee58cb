"""`apply --predict --on` a table that has its numbers as text."""

import duckdb
import pandas as pd
import pytest

import sqlfs
from sqlfs.errors import DataError


@pytest.fixture(params=["numbers", "text"])
def score(request):
    """Predictions for some cells, from a model in which y is x, and the warnings."""
    numbers = [*range(-1000, 3000, 20)] * 3
    x = numbers if request.param == "numbers" else [f"{n:,} €".replace(",", ".") for n in numbers]
    with duckdb.connect() as connection:
        connection.from_df(pd.DataFrame({"x": x, "y": numbers})).create("t")
        sqlfs.select(connection, "y", results=connection)

        def score(cells):
            connection.from_df(pd.DataFrame({"x": cells})).create("new")
            applied = sqlfs.apply(connection, on="new", into="scored", predict=True)
            return list(connection.table("scored").df().prediction), " ".join(applied.warnings)

        yield score


@pytest.mark.parametrize(
    ("cells", "values", "warning"),
    [
        (["2.581 €", "955 €"], [2581, 955], "',' is taken for the decimal mark"),
        (["2.581,50 €", "9,50 €"], [2581.5, 9.5], ""),
        (["$2,581", "$955"], [2581, 955], ""),
        (["2.581", "9.550"], [2.581, 9.55], "'.' is taken for the decimal mark"),
        (["(617)"], [-617], ""),
        (["740 bhp", "0"], [740, 0], "the unit 'bhp'"),
    ],
)
def test_amounts_are_scored_as_they_were_meant(score, cells, values, warning):
    found, warnings = score(cells)
    assert found == pytest.approx(values, abs=40)
    assert warning in warnings if warning else not warnings


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2.581 €"], "may be a fraction or thousands"),
        (["30", "50%"], "'50%' and '30' may differ in unit"),
        (["2 kg", "5 lb"], "may differ in unit"),
    ],
)
def test_ambiguous_amounts_are_refused(score, cells, cause):
    with pytest.raises(DataError, match=cause):
        score(cells)
