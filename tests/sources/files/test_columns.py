from datetime import date, datetime, time

import pytest

from sqlfs.errors import SourceError


@pytest.fixture
def column(read):
    def column(cells, delimiter="\t", **options):
        lines = "".join(f"{cell}{delimiter}x\n" for cell in ["value", *cells])
        return read(lines, target="value", header=1, delimiter=delimiter, **options)["value"]

    return column


# Repeated, the cells outnumber the sample and take the other way through the conversion.
@pytest.mark.parametrize("times", [1, 600])
@pytest.mark.parametrize(
    ("cells", "sql_type", "values"),
    [
        (["1", "NA", "?", " ", "", "NaN"], "BIGINT", [1, None, None, None, None, None]),
        (["1.5", "NaN", "-inf", "1e-3"], "DOUBLE", [1.5, None, float("-inf"), 0.001]),
        (["007", "+3", "12.0", "1e+05"], "BIGINT", [7, 3, 12, 100_000]),
        (["\N{MINUS SIGN}1,5", "1\N{NO-BREAK SPACE}200,25"], "DOUBLE", [-1.5, 1200.25]),
        (["1,200,000", "5"], "BIGINT", [1_200_000, 5]),
        (["1.234", "2.345"], "DOUBLE", [1.234, 2.345]),
        (["9007199254740993", "1"], "BIGINT", [9007199254740993, 1]),
        (["89490200001234567891", "1"], "VARCHAR", ["89490200001234567891", "1"]),
        (["NA", "DE", "?", "", " FR "], "VARCHAR", ["NA", "DE", None, None, "FR"]),
        (["2020_01", "0x1F"], "VARCHAR", ["2020_01", "0x1F"]),
        (["12E345", "1E400"], "VARCHAR", ["12E345", "1E400"]),
        (["1.2.10", "1.3.11"], "VARCHAR", ["1.2.10", "1.3.11"]),
        (["yes", "no"], "VARCHAR", ["yes", "no"]),
        (["TRUE", "false", "NA"], "BOOLEAN", [True, False, None]),
        (["1/31/24", "2/1/24"], "DATE", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["01.02.2024", "NA"], "DATE", [date(2024, 2, 1), None]),
        (["3 Feb 2024", "March 4, 2024"], "DATE", [date(2024, 2, 3), date(2024, 3, 4)]),
        (["31/01/2024 8:05", ""], "TIMESTAMP", [datetime(2024, 1, 31, 8, 5), None]),
        (["2024-01-31T10:00:00+02:00", ""], "TIMESTAMP", [datetime(2024, 1, 31, 8), None]),
        (["08:05:00", ""], "TIME", [time(8, 5), None]),
    ],
)
def test_types(column, cells, sql_type, values, times):
    assert column(cells * times) == (sql_type, values * times)


@pytest.mark.parametrize(
    ("usual", "late", "sql_type", "value"),
    [
        ("1", "1.6", "DOUBLE", 1.6),
        ("1.0", "1.6", "DOUBLE", 1.6),
        ("1", "NA", "BIGINT", None),
        ("1", "1_0", "VARCHAR", "1_0"),
        ("1", "89490200001234567891", "VARCHAR", "89490200001234567891"),
        ("", "2", "BIGINT", 2),
        ("a", " ? ", "VARCHAR", None),
        ("2024-01-31", "2024-01-31 10:00", "TIMESTAMP", datetime(2024, 1, 31, 10)),
        ("01/01/2024", "01/13/2024", "DATE", date(2024, 1, 13)),
    ],
)
def test_the_last_cell_counts(column, usual, late, sql_type, value):
    found, values = column([usual] * 3000 + [late])
    assert (found, values[-1], len(values)) == (sql_type, value, 3001)


def test_a_late_value_keeps_an_unnamed_column(read):
    assert read("a,b,\n" + "1,2,\n" * 3000 + "1,2,3\n")["column3"][1][-1] == 3


@pytest.mark.parametrize("times", [1, 600])
def test_missing_option_replaces_the_usual_marks(column, times):
    marks = ("0", "NA")
    assert column(["5", "0", "NA"] * times, missing=marks) == ("BIGINT", [5, None, None] * times)
    assert column(["DE", "NA", "?"] * times, missing=marks)[1] == ["DE", None, "?"] * times


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", "\t"), ("1.234", ";")])
def test_fraction_or_thousands(column, cell, delimiter):
    with pytest.raises(SourceError, match=f"'{cell}' may be a fraction or thousands.*--decimal"):
        column([cell], delimiter)
    assert column([cell], delimiter, decimal=cell[1]) == ("DOUBLE", [1.234])
    assert column([cell], delimiter, decimal=".,".replace(cell[1], "")) == ("BIGINT", [1234])


def test_other_columns_settle_the_decimal_mark_and_the_date_order(read):
    table = read("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n")
    assert (table["a"][1], table["c"][1]) == ([1234], [date(2024, 2, 1)])


def test_day_or_month_first(column):
    cells = ["01/01/2024"] * 3000 + ["01/02/2024"]
    with pytest.raises(SourceError, match=r"'01/02/2024' may have the day.*--date-format"):
        column(cells)
    assert column(cells, date_format="%m/%d/%Y")[1][-1] == date(2024, 1, 2)


def test_date_format_reads_digits(column):
    assert column(["20240131"], date_format="%Y%m%d") == ("DATE", [date(2024, 1, 31)])


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["1", "2", "3", "about 4"], "looks like numbers but is read as text, because of 'about"),
        (["$1.50", "$2"], "looks like numbers"),
        (["2024-01-01"] * 3 + ["2024-02-30"], "looks like dates"),
        (["North", "South", "Total"], "'Total', looks like totals"),
    ],
)
def test_doubts_are_reported(column, caplog, cells, warning):
    assert column(cells) == ("VARCHAR", cells)
    assert warning in caplog.text


def test_a_wide_table(read):
    lines = [[f"x{at}" for at in range(1200)], ["1", "?", "a"] * 400, ["NA", "2.5", "?"] * 400]
    table = read("\n".join(map(",".join, lines)))
    expected = [("BIGINT", [1, None]), ("DOUBLE", [None, 2.5]), ("VARCHAR", ["a", None])]
    assert list(table.values()) == expected * 400
