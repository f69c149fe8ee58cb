import pytest

from sqlfs.errors import SourceError

ROWS = "1,2.5,a\n3,4.5,b\n5,6.5,a\n7,8.5,b\n9,0.5,a\n"
WORDS = "x,s,edible\nb,s,toxic\nx,y,edible\nb,y,toxic\nx,s,edible\n"
UNNAMED = ["column1", "column2", "column3"]


@pytest.mark.parametrize(
    ("content", "given", "names"),
    [
        (ROWS, {}, UNNAMED),
        (ROWS, {"target": "column3"}, UNNAMED),
        (ROWS, {"target": "a"}, UNNAMED),
        ("Title\n" + ROWS, {}, UNNAMED),
        ("Title,,\n,,\n" + ROWS, {}, UNNAMED),
        (WORDS, {}, UNNAMED),
        (WORDS, {"name": "table.data"}, UNNAMED),
        (WORDS, {"header": 0}, UNNAMED),
        ("cap,skin,class\n" + WORDS, {}, ["cap", "skin", "class"]),
        ("cap,skin,toxic\n" + WORDS, {"target": "toxic"}, ["cap", "skin", "toxic"]),
        ("x,y,class\n" + ROWS, {"name": "table.data"}, ["x", "y", "class"]),
        ("x,y,class\n" + ROWS, {"target": "column3"}, ["x", "y", "class"]),
        (",y,class\n" + ROWS, {}, ["column1", "y", "class"]),
        ("x,X,class\n" + ROWS, {}, ["x", "X_1", "class"]),
        ("400,410.5,class\n" + ROWS, {"target": "Class"}, ["400", "410.5", "class"]),
        ("400,410.5,class\n" + ROWS, {"header": 1}, ["400", "410.5", "class"]),
        ("by,Ann,Lee\n\nx,y,class\n" + ROWS, {"target": "class"}, ["x", "y", "class"]),
        ("by,Ann,Lee\n\nx,y,class\n" + ROWS, {"header": 3}, ["x", "y", "class"]),
        ("Target:,class,\nx,y,class\n" + ROWS, {"target": "class"}, ["x", "y", "class"]),
    ],
)
def test_header(read, content, given, names):
    table = read(content, **given)
    assert list(table) == names
    assert len(table[names[0]][1]) == 5


def test_a_header_of_numbers_needs_the_target_or_an_option(read):
    with pytest.raises(SourceError, match="--header 1 or --no-header"):
        read("400,410.5,class\n" + ROWS)


def test_a_stray_word_in_the_first_row_makes_no_header(read):
    content = "1,ca. 2,3\n4,5,6\n7,8,9\n"
    with pytest.raises(SourceError, match="--header 1 or --no-header"):
        read(content)
    assert read(content, target="column3")["column3"] == ("BIGINT", [3, 6, 9])


@pytest.mark.parametrize("target", [None, "class"])
@pytest.mark.parametrize(
    "wording",
    [
        "kg,m,\n",
        "kg,unknown,\n",
        "kg,no unit,-\n",
        "kg,(%),-\n",
        "kg,How tall?,Which?\n{a},{b},{c}\n",
    ],
)
def test_rows_of_units_or_wording_are_left_out(read, wording, target):
    plain = read("x,y,class\n" + ROWS)
    assert read("x,y,class\n" + wording + ROWS, target=target) == plain
    assert "Left out line 2, which has 'kg' above numbers" in read.warnings
    assert read.warnings.count("Left out") == wording.count("\n")


@pytest.mark.parametrize(
    ("first", "given"),
    [
        ("refused,refused,a\n", {}),
        ("NA,,c\n", {}),
        ("unknown,absent,maybe\n", {}),
        ("Not measured,,c\n", {}),
        ("$5,ca. 3,c\n", {}),
        ("late,late,c\n" * 4, {}),
        ("kg,m,\n", {"header": 1}),
    ],
)
def test_first_rows_of_data_stay(read, first, given):
    assert len(read("x,y,class\n" + first + ROWS, **given)["x"][1]) == 5 + first.count("\n")


def test_a_short_first_row_is_no_title(read):
    with pytest.raises(SourceError, match="Line 1 has 2"):
        read("x,s\n" + WORDS, header=0)


def test_a_skipped_title_is_reported(read, caplog):
    read("Sales\nx,y,class\n" + ROWS)
    assert "above line 2, from 'Sales'" in caplog.text
