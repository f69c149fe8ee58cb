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

        score.unit = None if request.param == "numbers" else "€"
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
    if score.unit and cells[0] in ("$2,581", "740 bhp"):
        with pytest.raises(DataError, match=r"'x' was in '€' in the run, but is in '(\$|bhp)'"):
            score(cells)
        return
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


@pytest.fixture
def weighed():
    """Makes a run in which y is x and a view on some cells, and then scores a later cell."""
    with duckdb.connect() as connection:

        def start(form, cells, remarks=()):
            y = [n / 2 for n in range(80, 280)] * 3
            x = [form(n) for n in y[len(remarks) :]]
            connection.from_df(pd.DataFrame({"x": [*remarks, *x], "y": y})).create("t")
            sqlfs.select(connection, "y", results=connection)
            rows = [*x, *remarks] if cells is None else cells
            connection.execute("create table new as select unnest(?::varchar[]) as x", [rows])
            start.applied = sqlfs.apply(connection, on="new", view="scored", predict=True)
            return later

        def later(cell):
            connection.execute("delete from new; insert into new values (?)", [cell])
            return connection.sql("select prediction from scored").fetchall()[0][0]

        start.connection = connection
        yield start


KG, EUROS, PERCENT = "{} kg".format, "{} €".format, "{}%".format


@pytest.mark.parametrize("cells", [None, [], ["70 kg"], ["70"]])
def test_a_view_reads_later_spellings_of_the_runs_unit(weighed, cells):
    later = weighed(KG, cells)
    assert not any("unit" in each for each in weighed.applied.warnings)
    for cell in ["120.0 kg", "120kg", "120.0", "120,0 kg", "120,0"]:
        assert later(cell) == pytest.approx(120, abs=1)
    assert later("unknown") == later("NaN") == later(None)
    assert later("n/a (<5%)") == later(None) == pytest.approx(90, abs=1)


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        *[(KG, cell) for cell in ["209 lb", "95000 g", "$95", "95%", "999", "-1"]],
        (EUROS, "$95"),
        (PERCENT, "95"),
        (PERCENT, "0.95"),
        (float, "95 kg"),
    ],
)
def test_a_view_does_not_guess_at_a_later_cell_in_another_unit(weighed, form, cell):
    later = weighed(form, None if form is not float else ["70.5"])
    assert later(str(form(120))) == pytest.approx(120, abs=1)
    with pytest.raises(duckdb.Error, match="in 'x' may not be in the run's unit"):
        later(cell)


def test_a_code_that_was_a_remark_stays_missing(weighed):
    later = weighed(KG, None, remarks=["999"] * 3)
    assert "cells such as '999' are missing" in weighed.applied.warnings[0]
    assert later("999") == later(None)


def test_a_view_on_no_rows_has_the_runs_decimal_mark(weighed):
    later = weighed(lambda n: f"{n} kg".replace(".", ","), [])
    assert later("60,125 kg") == pytest.approx(60, abs=1)


def test_a_table_in_another_unit_is_neither_scored_nor_checked(weighed):
    with pytest.raises(DataError, match="'x' was in 'kg' in the run, but is in 'lb'"):
        weighed(KG, ["209 lb", "150.5 lb"])
    with pytest.raises(DataError, match="but is in 'lb'"):
        sqlfs.check(weighed.connection, on="new")


@pytest.mark.parametrize("form", [KG, EUROS, PERCENT, float])
def test_a_limit_is_scored_as_its_bound(weighed, form):
    later = weighed(form, [f"<{form(50)}"])
    assert "are read as their bound" in " ".join(weighed.applied.warnings)
    assert later(f"<{form(50)}") == later(str(form(50))) == pytest.approx(50, abs=1)
    assert later(f">= {form(130.5)}") == pytest.approx(130.5, abs=1)
    with pytest.raises(duckdb.Error, match="may not be in the run's unit"):
        later("<110 lb")


@pytest.fixture
def on_file(tmp_path):
    """Makes a run on a file in which y is x, and then scores some cells."""
    with duckdb.connect() as connection:

        def write(form):
            y = [n / 2 for n in range(80, 280)] * 3
            pd.DataFrame({"x": map(form, y), "y": y}).to_csv(tmp_path / "t.csv", index=False)
            return tmp_path / "t.csv"

        def start(form):
            sqlfs.select(write(form), "y", results=connection)
            return score

        def score(*cells):
            connection.execute("create or replace table new as select unnest(?) as x", [[*cells]])
            score.applied = sqlfs.apply(connection, on="new", view="scored", predict=True)
            return [*connection.table("scored").df().prediction]

        start.connection, start.write = connection, write
        yield start


@pytest.mark.parametrize(("form", "other"), [(KG, "209 lb"), (EUROS, "$95"), (PERCENT, "95 kg")])
def test_a_run_on_a_file_knows_its_unit(on_file, form, other):
    score = on_file(form)
    assert score(form(95.5)) == pytest.approx([95.5], abs=1)
    assert not any("unit" in each for each in score.applied.warnings)
    with pytest.raises(DataError, match=r"'x' was in '(kg|€|%)' in the run, but is in"):
        score(other)
    with pytest.raises(DataError, match="in the run, but is in"):
        sqlfs.check(on_file.connection, on="new")


@pytest.mark.parametrize("currency", ["$", "US$", "₹"])
def test_a_files_currency_may_be_left_out(on_file, currency):
    assert on_file(lambda n: f"{currency}{n}")("95.5", "500")[0] == pytest.approx(95.5, abs=1)


def test_a_file_that_changed_its_unit_is_not_scored(on_file):
    on_file(KG)
    sqlfs.apply(on_file.connection, into="before", predict=True)
    scored = on_file.connection.table("before").df()
    assert [*scored.prediction] == pytest.approx([*scored.y], abs=1)
    on_file.write("{} lb".format)
    with pytest.raises(DataError, match="'x' was in 'kg' in the run, but is in 'lb'"):
        sqlfs.apply(on_file.connection, into="scored", predict=True)
