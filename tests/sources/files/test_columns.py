from datetime import date, datetime, time

import pandas as pd
import pytest

import sqlfs
from sqlfs.errors import DataError, SourceError
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS


@pytest.fixture
def column(read):
    def column(cells, delimiter="\t", target="value", **options):
        lines = "".join(f"{cell}{delimiter}x\n" for cell in ["value", *cells])
        return read(lines, target=target, header=1, delimiter=delimiter, **options)["value"]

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
        (["$1,200", "-$5", "$-6", "($7)", "$ -", "8"], "BIGINT", [1200, -5, -6, -7, 0, 8]),
        (["1.200,50 €", "(3,5 €)", "NA"], "DOUBLE", [1200.5, -3.5, None]),
        (["R$ 2,5", "R$3"], "DOUBLE", [2.5, 3]),
        (["15.3%", "100 %", "(2%)", "0"], "DOUBLE", [0.153, 1, -0.02, 0]),
        (["15.3%", "100 %", "(2%)", "0.5"], "VARCHAR", ["15.3%", "100 %", "(2%)", "0.5"]),
        (["(1.50)", "2.25"], "DOUBLE", [-1.5, 2.25]),
        (["$", "$$", "1$50", "(1"], "VARCHAR", ["$", "$$", "1$50", "(1"]),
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
        ("1", "($2)", "BIGINT", -2),
        ("$1", "$1.5", "DOUBLE", 1.5),
        ("$1", "£2", "VARCHAR", "£2"),
        ("(1)", "2%", "VARCHAR", "2%"),
        ("1%", "2", "VARCHAR", "2"),
        ("(1)", "2", "BIGINT", 2),
        ("955 €", "2.000 €", "BIGINT", 2000),
        ("2.581 €", "955 €", "BIGINT", 955),
        ("1 m", "2.5 m", "DOUBLE", 2.5),
        ("1 m", "2 mm", "VARCHAR", "2 mm"),
        ("1 m", "2", "VARCHAR", "2"),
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
        (["1.50 kg", "2 lb"], "looks like numbers"),
        (["$1.50", "€2"], "looks like numbers"),
        (["$5", "5%"], "looks like numbers"),
        (["2024-01-01"] * 3 + ["2024-02-30"], "looks like dates"),
        (["North", "South", "Total"], "totals, such as row 3, 'Total', read as data"),
    ],
)
def test_doubts_are_reported(column, caplog, cells, warning):
    assert column(cells) == ("VARCHAR", cells)
    assert warning in caplog.text


@pytest.mark.parametrize("at", [0, 2500])
@pytest.mark.parametrize("remarks", [["see note"], ["<LOD", "ask 'Bo'", "<LOD", "1,5", "TBD"]])
def test_a_few_remarks_among_numbers_are_missing_and_named(read, column, at, remarks):
    numbers = [n + 0.5 for n in range(3000)]
    cells = [*numbers[:at], *remarks, *numbers[at:]]
    values = numbers[:at] + [None] * len(remarks) + numbers[at:]
    assert column(cells, target=None) == ("DOUBLE", values)
    assert f"{len(remarks)} cell(s) are missing" in read.warnings
    assert all(repr(each) in read.warnings for each in remarks)
    assert column(cells, nominal=["value"]) == ("VARCHAR", [*map(str, cells)])


@pytest.mark.parametrize(
    "cells",
    [
        [*range(100), *["never"] * 10],
        [*range(1000), *(f"V{n}" for n in range(11))],
        [0, 1, 2] * 100 + ["3+"],
    ],
)
def test_a_common_word_many_codes_or_few_values_stay_text(column, cells):
    assert column(cells) == ("VARCHAR", [*map(str, cells)])


def test_a_label_of_totals_is_no_remark(read):
    rows = "".join(f"{n},2\n" for n in range(100))
    assert read(f"id,x\n{rows}Subtotal,200\n{rows}Subtotal,200\n") == read(f"id,x\n{rows * 2}")


@pytest.mark.parametrize("before", [1, 3000])
@pytest.mark.parametrize(
    ("form", "given"),
    [("%d/%m/%y", False), ("%d-%b-%y", False), ("%m/%d/%y %H:%M", False), ("%y%m%d", True)],
)
@pytest.mark.parametrize(
    ("years", "taken"), [([-20, -75, -90, -50], "past"), ([-20, 1, 12], "future")]
)
def test_two_digit_years_put_births_in_the_past_and_leave_due_dates(
    read, column, before, form, given, years, taken
):
    days = [date(date.today().year + each, 3, 25) for each in years[:1] * before + years]
    _, values = column([f"{day:{form}}" for day in days], date_format=form if given else None)
    assert [each.year for each in values] == [day.year for day in days]
    assert f"is taken to lie in the {taken}" in read.warnings


def test_years_in_full_stay_in_the_future(read, column):
    assert column(["25/03/2090", "25/03/60"])[1] == [date(2090, 3, 25), date(1960, 3, 25)]
    assert column(["25/03/2090"])[1] == [date(2090, 3, 25)]
    assert not read.warnings


def test_a_wide_table(read):
    lines = [[f"x{at}" for at in range(1200)], ["1", "?", "a"] * 400, ["NA", "2.5", "?"] * 400]
    table = read("\n".join(map(",".join, lines)))
    expected = [("BIGINT", [1, None]), ("DOUBLE", [None, 2.5]), ("VARCHAR", ["a", None])]
    assert list(table.values()) == expected * 400


@pytest.mark.parametrize("times", [1, 600])
@pytest.mark.parametrize("ending", ["csv", "jsonl", "xlsx"])
def test_nominal_keeps_codes_as_they_are_written(read, tmp_path, ending, times):
    frame = pd.DataFrame({"Code": ["250.1", "250.10", "007", "1,234", "NA"] * times, "n": 1})
    path = tmp_path / f"a.{ending}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "xlsx": lambda: frame.to_excel(path, index=False),
    }[ending]()
    written = ["250.1", "250.10", "007", "1,234", None] * times
    assert read(path, nominal=["code"])["Code"] == ("VARCHAR", written)
    assert not read.warnings


def test_nominal_reaches_load_and_apply(tmp_path):
    file, database = tmp_path / "a.csv", tmp_path / "a.duckdb"
    file.write_text("code,y\n" + "01,a\n1,b\n" * 20)
    assert sqlfs.load(file, database, nominal="code").columns["code"] == "VARCHAR"
    assert sqlfs.select(file, "y", nominal="code", results=database).selected == ["code"]
    sqlfs.apply(database, output=tmp_path / "a.parquet")
    assert list(pd.read_parquet(tmp_path / "a.parquet").code[:2]) == ["01", "1"]


@pytest.mark.parametrize("before", [1, 3000])
def test_a_lost_leading_zero_is_reported(read, column, before):
    assert column(["10115"] * before + ["01067"])[1][-1] == 1067
    assert "'01067' loses its leading zero. If it holds codes, name it in --nom" in read.warnings


def test_files_and_frames_have_the_same_missing_marks(tmp_path):
    marks = [*MARKS_AMONG_NUMBERS, *map(str.upper, MARKS_AMONG_NUMBERS)]
    numbers = [f"{n}.5" for n in range(200)]
    frame = pd.DataFrame({"x": numbers + marks, "y": [0] * 100 + [1] * 100 + [2] * len(marks)})
    frame.to_csv(tmp_path / "a.csv", index=False)
    for source in (frame, tmp_path / "a.csv"):
        result = sqlfs.select(source, "y")
        assert (result.selected, result.inconsistent_rows) == (["x"], 0)
        assert list(result.features.kind) == ["numeric"]


ROWS = "".join(f"{n},{n % 3}.5,{'ab'[n % 2]}\n" for n in range(1, 7))


@pytest.mark.parametrize(
    "rows",
    [
        ROWS + "Total,9,\n",
        ROWS + "21,9.001,TOTAL\n",
        ROWS + "\n,,\n21,9,\n",
        ROWS + "Grand total:,,\n",
        "All total,9,\n" + ROWS,
        ROWS + "Subtotal,9,\n" + ROWS + "Subtotal,9,\nTotal,18,\n",
        ROWS * 500 + "Sum,4500,\n",
    ],
)
def test_totals_are_left_out(read, rows):
    table = read("id,x,y\n" + rows)
    assert "Left out" in read.warnings
    assert table == read("id,x,y\n" + ROWS * rows.count("1,1.5,b"))


@pytest.mark.parametrize(
    "rows", [ROWS + "21,8,\n", ROWS + "7,1,total\n8,2,total\n", "1,1,\n2,2,\n3,3,\n", ROWS * 2]
)
def test_rows_that_are_no_totals_stay(read, rows):
    assert len(read("id,x,y\n" + rows)["x"][1]) == rows.count("\n")
    assert not read.warnings


@pytest.mark.parametrize("width", [3, 150, 1600])
@pytest.mark.parametrize(
    ("late", "sql_type", "value"),
    [
        *[(mark, "DOUBLE", None) for mark in ["", "NaN", " na ", "-", ".", "#N/A"]],
        *[(word, "VARCHAR", word) for word in ["1_0", "1.5.1", "1,5x"]],
        ("+2.5", "DOUBLE", 2.5),
        ("-inf", "DOUBLE", float("-inf")),
    ],
)
def test_a_late_cell_among_fractions_at_any_width(read, monkeypatch, width, late, sql_type, value):
    monkeypatch.setattr("sqlfs.sources.files.columns._MAX_SAMPLE_ROWS", 4)
    lines = [
        [f"x{at}" for at in range(width)],
        *[["0.5"] * width] * 5,
        [late] + ["1"] * (width - 1),
    ]
    table = read("\n".join(map("\t".join, lines)))
    assert (table["x0"][0], table["x0"][1][-1], len(table)) == (sql_type, value, width)


def test_a_very_wide_file_leaves_the_engine_its_threads(read, engine):
    engine.configure({"threads": 3})
    assert len(read(",".join(f"x{at}" for at in range(1600)) + "\n" + "1," * 1599 + "1")) == 1600
    assert engine.rows("select current_setting('threads')") == [(3,)]


def test_a_file_past_the_limit_of_columns_is_refused_before_its_rows_are_read(read):
    with pytest.raises(DataError, match="50,001 columns"):
        read(",".join(f"x{at}" for at in range(50_001)) + '\n"never closed')


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_a_foreign_amount_without_a_clear_mark_is_asked_about(column, delimiter):
    cells = ["1.859 €", "2 €"]
    with pytest.raises(SourceError, match=r"'1\.859 €' may be a fraction or thousands.*--decimal"):
        column(cells, delimiter)
    assert column(cells, delimiter, decimal=".")[1] == [1.859, 2]
    assert column(cells, delimiter, decimal=",")[1] == [1859, 2]


def test_thousands_in_amounts_yield_to_the_option_but_not_to_other_columns(read):
    text = "price,x\n2.581 €,0.5\n955 €,1.5\n"
    assert read(text) == {"price": ("BIGINT", [2581, 955]), "x": ("DOUBLE", [0.5, 1.5])}
    assert read(text, decimal=".")["price"][1] == [2.581, 955]
    assert not read.warnings


@pytest.mark.parametrize("times", [1, 600])
@pytest.mark.parametrize(
    ("mark", "cells", "values"),
    [
        ("-200", ["-200,0", "-200", "2,5", "-200,5", "200"], [None, None, 2.5, -200.5, 200]),
        ("-200,0", ["-200", "3"], [None, 3]),
        ("-999.9", ["-999.90", "-9.999e+02", "3.5"], [None, None, 3.5]),
        ("1", ["1.000", "1,0", "2,5"], [1000, None, 2.5]),
        ("1", ["100%", "5%"], [1, 0.05]),
        ("9,999", ["9.999", "2.5"], [9.999, 2.5]),
        ("7", ["7.0", "seven", "7"], ["7.0", "seven", None]),
    ],
)
def test_a_missing_number_matches_however_it_is_written(column, mark, cells, values, times):
    assert column(cells * times, missing=[mark])[1] == values * times


@pytest.mark.parametrize("at", [0, 2500])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y", "%Y|%j"])
def test_a_few_remarks_among_dates_are_missing_and_named(read, column, at, form):
    days = [date.fromordinal(730_000 + n) for n in range(3000)]
    cells = [f"{day:{form}}" for day in days]
    cells[at:at] = ["second", "2024-02-30"]
    given = {"date_format": form} if "|" in form else {}
    assert column(cells, **given) == ("DATE", [*days[:at], None, None, *days[at:]])
    assert "as dates, so 2 cell(s) are missing: '2024-02-30', 'second'" in read.warnings
    assert column(cells, nominal=["value"], **given) == ("VARCHAR", cells)


@pytest.mark.parametrize("others", [["never"] * 10, ["13/01/2024"]])
def test_a_common_word_or_another_notation_keeps_dates_as_text(read, column, others):
    cells = [str(date.fromordinal(730_000 + n)) for n in range(100)] + others
    assert column(cells) == ("VARCHAR", cells)
    assert "looks like dates" in read.warnings


@pytest.mark.parametrize("name", ["a1a", "a.libsvm", "a.txt", "a.csv"])
@pytest.mark.parametrize(
    "rows", ["+1 3:1 11:1 \n-1 5:1 7:1 \n", "# made up\n2 qid:1 1:0.5 # a\n0\n1,2 4:-1e-3\n"]
)
def test_libsvm_is_refused_by_name(read, name, rows):
    with pytest.raises(SourceError, match=r"LIBSVM.*load_svmlight_file"):
        read(rows, name)


def test_times_of_day_are_not_libsvm(read):
    assert read("1 10:30\n2 9:45\n", "a.dat")["column2"][1] == ["10:30", "9:45"]


@pytest.mark.parametrize(
    ("last", "is_kept"), [("12,,1", True), ("38,,0", True), ("700,,14", False), ("25,,0.5", False)]
)
def test_a_last_row_named_total_with_a_gap_stays_if_its_numbers_are_ordinary(read, last, is_kept):
    rows = "".join(f"b{n},{10 + n},{n % 7},{n % 2}\n" for n in range(30))
    brands = read(f"brand,litres,price,y\n{rows}Total,{last}\n")["brand"][1]
    assert brands[30:] == ["Total"] * is_kept


@pytest.mark.parametrize("at", [0, 2500])
@pytest.mark.parametrize("first", [2**53, -(10**18)])
def test_a_stray_fraction_rounds_no_long_identifier(read, column, at, first):
    cells = [str(first + n) for n in range(3000)]
    cells.insert(at, "1.5")
    assert column(cells) == ("VARCHAR", cells)
    assert "a DOUBLE would round" in read.warnings


@pytest.mark.parametrize(
    "cells",
    [
        ["1.5", *[str(2**63 - 1)] * 5],
        ["1.5", "12345678901234567000", "123456789012345680", "22345678901234567000"],
        ["1.5", "2.5", "3.5", "9007199254740993", "9007199254740995"],
    ],
)
def test_a_large_mark_or_measurement_among_fractions_is_a_number(column, cells):
    assert column(cells) == ("DOUBLE", [*map(float, cells)])


@pytest.mark.parametrize("before", [1, 3000])
@pytest.mark.parametrize("name", ["zip", "ZIP5", "Postal Code", "storeId", "county_fips"])
def test_a_column_named_as_a_code_keeps_its_leading_zeros(read, name, before):
    table = read(f"{name},paid\n" + "10115,10115\n" * before + "01067,01067\nNA,NA\n")
    assert table[name] == ("VARCHAR", ["10115"] * before + ["01067", None])
    assert table["paid"] == ("BIGINT", [10115] * before + [1067, None])


def test_a_name_alone_makes_no_code(read):
    table = read("id,day_id\n7,01022024\n12,02022024\n", date_format="%d%m%Y")
    assert (table["id"], table["day_id"][0]) == (("BIGINT", [7, 12]), "DATE")


@pytest.mark.parametrize("rows", [20, 1500])
@pytest.mark.parametrize(
    "codes",
    [
        ["1.1", "1.10", "1.2"],
        ["251", "250.1", "250.10"],
        ["1,1", "1,2", "1,10"],
        ["7", "007", "07", "0012", "12", "012"],
    ],
)
def test_two_codes_that_spell_one_number_are_asked_about(column, codes, rows):
    cells = [code for code in codes for _ in range(rows)]
    with pytest.raises(SourceError, match=r"two codes or one number.*--nominal value.*--decimal"):
        column(cells)
    assert column(cells, nominal=["value"]) == ("VARCHAR", cells)
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    assert column(cells, decimal="," if "," in codes[0] else ".")[1] == numbers


@pytest.mark.parametrize("times", [20, 600])
@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10", "1.2", "1.20", "2", "2.00", "1.25"],
        ["1.1", "1.1", "1.10", "1.25"],
        ["1.10", "1.2", "3"],
        ["1", "1.0", "2"],
        ["7", "07", "8", "08", "9", "12"],
    ],
)
def test_zeros_added_by_habit_make_no_codes(column, cells, times):
    assert column(cells * times)[1] == [*map(float, cells * times)]


def test_a_rare_spelling_makes_no_code(column):
    assert column(["1.1", "1.2"] * 1000 + ["1.10"] * 9)[1][-1] == 1.1


@pytest.mark.parametrize("at", [0, 2500])
@pytest.mark.parametrize("limit", [">3000", "< 0.5", "≥3000"])
def test_a_limit_in_the_target_drops_no_rows_unasked(column, at, limit):
    cells = [*range(at), limit, *range(at, 3000)]
    with pytest.raises(SourceError, match=f"target 'value' holds limits such as '{limit}'"):
        column(cells, target="Value")
    assert column(cells, missing=[limit])[1][at] is None
    assert column(cells, nominal=["value"])[1][at] == limit


def test_a_target_may_have_other_remarks_or_limits_for_classes(column):
    assert column([*range(100), "see note"])[1] == [*range(100), None]
    assert column(["<30", ">30", "NO"] * 50)[1] == ["<30", ">30", "NO"] * 50


@pytest.mark.parametrize("at", [0, 2500])
@pytest.mark.parametrize("times", [1, 1100])
@pytest.mark.parametrize(
    ("usual", "limit", "bound"),
    [
        ("{}", "<5", 5),
        ("{}", "<= 0.5", 0.5),
        ("{}.5", "<.05", 0.05),
        ("{},5", "≤0,25", 0.25),
        ("{} kg", ">4000 kg", 4000),
        ("{}%", "<5%", 0.05),
        ("${}", "≥$4,000.50", 4000.5),
    ],
)
def test_a_limit_in_a_feature_is_its_bound(read, column, at, times, usual, limit, bound):
    cells = [*map(usual.format, range(3000))]
    cells[at:at] = ["", *[limit] * times]
    assert column(cells, target=None)[1][at : at + times + 1] == [None, *[bound] * times]
    assert f"limits such as {limit!r} are read as their bound" in read.warnings
    assert column(cells, target=None, nominal=["value"])[1][at + 1] == limit
    assert column(cells, target=None, missing=[limit])[1][at + 1] is None


@pytest.mark.parametrize(
    "cells", [["<3", "3", "4", ">4"], [*(f"<{n}" for n in range(10, 210, 10)), ">200"]]
)
def test_limits_that_name_bands_stay_apart(column, cells):
    assert column(cells * 300, target=None) == ("VARCHAR", cells * 300)


def test_a_limit_in_another_unit_is_no_number(read, column):
    cells = [*(f"{n} kg" for n in range(100)), "<1 kg", "<5 lb"]
    assert column(cells, target=None)[1][100:] == ["<1 kg", "<5 lb"]
    assert "'0 kg' and '<5 lb' may differ in unit" in read.warnings


def test_a_limit_lies_among_codes_with_zeros(column):
    cells = [*(f"{n}.{end}" for n in range(20) for end in ("1", "10")), "<0.10", "<0.1"]
    assert column(cells * 20, target=None)[1][-2:] == [0.1, 0.1]


def test_a_limit_under_the_header_is_no_row_of_units(read):
    rows = "".join(f"{n}.5,well\n" for n in range(5, 60))
    assert read(f"lab,y\n<5,ill\n{rows}")["lab"][1][:2] == [5, 5.5]
    assert read(f"lab,y\n<mg>,state\n{rows}")["lab"][1][0] == 5.5


def test_limits_may_name_columns(read):
    rows = "".join(f"{n},{n + 1}\n" for n in range(60))
    assert read(f"<18,>65\n{rows}")["<18"][1] == [*range(60)]
