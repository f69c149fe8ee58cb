import gzip
import subprocess
import sys
from datetime import date

import pytest

from sqlfs.errors import OptionError, SourceError

CLEAN = """name,price,count,day,class
Zoë,1234.5,12,2024-01-15,yes
José,2.25,3,2024-02-03,no
Ann Lee,-0.5,45,2024-03-28,yes
"""
TABLE = {
    "name": ("VARCHAR", ["Zoë", "José", "Ann Lee"]),
    "price": ("DOUBLE", [1234.5, 2.25, -0.5]),
    "count": ("BIGINT", [12, 3, 45]),
    "day": ("DATE", [date(2024, 1, 15), date(2024, 2, 3), date(2024, 3, 28)]),
    "class": ("VARCHAR", ["yes", "no", "yes"]),
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "clean": CLEAN,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces around": CLEAN.replace(",", " , "),
    "single quotes": "".join(f"'{line}'\n".replace(",", "','") for line in CLEAN.splitlines()),
    "windows-1252": GERMAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "decomposed accents": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "title": "Sales by class\n\n" + CLEAN,
    "title with a comma": "Sales, 2024\n" + GERMAN,
    "padded title": "Sales,,,,\n,,,,\n" + CLEAN,
    "group names": "Item,,,When,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n,,,,\n  \n") + ",,,,\n",
    "rows of separators": CLEAN.replace("no\n", "no\n, ,,,\n"),
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each row": CLEAN.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024")
    .replace("2024-02-03", "03/02/2024")
    .replace("2024-03-28", "28/03/2024"),
}


@pytest.mark.parametrize("target", [None, "CLASS", "clas"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_table(read, form, target):
    assert read(SAVED_AS[form], target=target) == TABLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_gzip(read, encoding):
    assert read(gzip.compress(CLEAN.encode(encoding), mtime=0), "table.CSV.GZ") == TABLE


def test_numbers_with_decimal_commas_are_not_split(read):
    rows = "1,5;2,5\n3,5;4,5\n" * 9
    assert read("a;b\n" + rows)["b"] == ("DOUBLE", [2.5, 4.5] * 9)
    with pytest.raises(SourceError, match="--delimiter"):
        read(rows)
    assert read(rows, delimiter=";")["column2"] == ("DOUBLE", [2.5, 4.5] * 9)


def test_runs_of_spaces_separate_a_dat_file(read):
    assert read(" 1   2.5 van \n10\t3 bus\n", "table.dat") == {
        "column1": ("BIGINT", [1, 10]),
        "column2": ("DOUBLE", [2.5, 3]),
        "column3": ("VARCHAR", ["van", "bus"]),
    }


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ('a,b\n"x,\n""y""",1\nz,2\n', ['x,\n"y"', "z"]),
        ('a,b\n"x \\"y\\"",1\nz,2\n', ['x "y"', "z"]),
        ("a,b\n'tis,1\nfoxes',2\n", ["'tis", "foxes'"]),
        ('a,b\n5" pipe,1\n#2,2\n', ['5" pipe', "#2"]),
    ],
)
def test_quotes(read, content, values):
    assert read(content)["a"] == ("VARCHAR", values)


@pytest.mark.parametrize("before", [1, 3000])
@pytest.mark.parametrize("after", [0, 5])
@pytest.mark.parametrize("odd", ["1,2", "1,2,3,4", "Source: survey", '1,"2,3'])
def test_an_odd_row_is_refused_with_its_line(read, before, after, odd):
    content = "a,b,c\n1,2,3\n\n"
    with pytest.raises(SourceError, match=f"Line {before + 4} "):
        read(content + "1,2,3\n" * before + odd + "\n" + "1,2,3\n" * after)


def test_a_header_cell_of_two_lines_as_excel_writes_it(read):
    assert read('"unit\nprice",b\r\n1,2\r\n3,4\r\n')["unit price"] == ("BIGINT", [1, 3])


def test_a_footer_does_not_collapse_a_short_file(read):
    with pytest.raises(SourceError, match="Line 3 has 1 field"):
        read("a;b\n1;2\nThe end\n")


def test_line_numbers_count_the_breaks_inside_quotes(read):
    with pytest.raises(SourceError, match="Line 5 has 1 field"):
        read('a,b\n1,"two\nlines"\n2,x\n3\n4,y\n')


def test_a_path_is_no_pattern_and_no_partition(read):
    read("x,y\n0,0\n", "y=1/g1.csv")
    assert read("x,y\n5,7\n", "y=1/g[1].csv")["y"] == ("BIGINT", [7])


def test_encoding_option(read):
    assert read("имя,b\nЯн,1\n".encode("cp1251"), encoding="cp1251")["имя"][1] == ["Ян"]
    with pytest.raises(SourceError, match="--encoding"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")
    with pytest.raises(SourceError, match="--encoding"):
        read(CLEAN.encode("ascii", "ignore").decode().encode("utf-16-le"))


def test_utf_8_that_is_no_prose_stays_utf_8(read):
    assert read("a,b\n§±¤,℃㎡№\n¬¦,÷÷\n")["a"][1] == ["§±¤", "¬¦"]


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": "ab"},
        {"encoding": "klingon"},
        {"header": 99},
        {"header": -1},
        {"decimal": ";"},
        {"date_format": "%Q"},
        {"date_format": "%d.%m.%Y"},
        {"sheet": "one"},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(OptionError, match="--" + next(iter(options)).replace("_", "-")):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b\n1,2\n", "a.csv.gz", "gzip"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "a.csv.gz", "ended"),
        (b"PK\3\4\0\0\0\0 zipped", "a.zip", "not a text file"),
    ],
)
def test_a_broken_file_is_refused(read, content, name, cause):
    with pytest.raises(SourceError, match=cause):
        read(content, name)


def test_a_clean_file_imports_no_heavy_library(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(CLEAN, encoding="utf-8")
    script = f"""
import pathlib, sys
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.sources.files import ReadOptions, read_file
read_file(open_memory(), pathlib.Path({str(path)!r}), ReadOptions(), None)
assert not {{"pandas", "scipy", "pyarrow", "arff", "python_calamine"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
