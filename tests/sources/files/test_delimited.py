import csv
import gzip
import io
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
        (b"PK\3\4\0\0\0\0 zipped", "a.bin", "not a text file"),
        (b"PK\3\4\0\0\0\0 zipped", "a.zip", "zip is damaged"),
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
from sqlfs.options import ReadOptions
from sqlfs.sources.files import read_file
read_file(open_memory(), pathlib.Path({str(path)!r}), ReadOptions(), None)
assert not {{"pandas", "scipy", "pyarrow", "python_calamine"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.arff.gz", "a.jsonl.gz"])
@pytest.mark.parametrize("start", ['a,b\n1,"x\ny"\n', "a,b\n"])
def test_a_wrong_checksum_is_refused(read, name, start):
    start, row = {
        "a.csv.gz": (start, "1," + "x" * 1000),
        "a.arff.gz": ("@attribute a string\n@data\n", "x" * 1000),
        "a.jsonl.gz": ("", f'{{"a": "{"x" * 1000}"}}'),
    }[name]
    packed = gzip.compress((start + f"{row}\n" * 6000).encode(), 1)
    with pytest.raises(SourceError, match="CRC check failed"):
        read(packed[:-8] + bytes(4) + packed[-4:], name)


@pytest.mark.parametrize("title", ["", "Title\n"])
@pytest.mark.parametrize("before", [1, 3000])
@pytest.mark.parametrize("between", [0, 50])
@pytest.mark.parametrize("row", ["1,{}big{},a\n", "{}1{},big,a\n", "x,1,{}big{}\n"])
def test_stray_quotes_that_swallow_rows_are_refused(read, title, before, between, row):
    plain = row.format("", "")
    rows = plain * before + row.format('"', "") + plain * between + row.format("", '"') + plain
    with pytest.raises(SourceError, match=f"quote that opens on line {before + 2 + bool(title)} "):
        read(f"{title}a,b,c\n{rows}", target="c")


def test_a_cell_of_two_lines_that_may_be_rows_is_reported(read):
    table = read('id,name,address\n1,Ann,"Elm St\nAda, Ohio, US"\n2,Bo,x\n')
    assert table["address"][1] == ["Elm St\nAda, Ohio, US", "x"]
    assert "quote that opens on line 2" in read.warnings


def test_a_long_cell_of_many_lines(read):
    cell = "so, so, on\n" * 20_000 + "."
    assert read(f'a,b\n1,"{cell}"\n2,x\n')["b"][1] == [cell, "x"]
    assert not read.warnings


@pytest.mark.parametrize("delimiter", ["\t", ",", " ", ";"])
@pytest.mark.parametrize("prefix", ["", "s"])
def test_row_names_as_r_writes_them(read, delimiter, prefix):
    rows = "".join(f'"{prefix}{n}" {n}.5 "{"ab"[n % 2]}"\n' for n in range(300))
    table = read(f'"x" "y"\n{rows}'.replace(" ", delimiter), "a.txt")
    assert {name: values[1] for name, (_, values) in table.items()} == {
        "column1": "s1" if prefix else 1,
        "x": 1.5,
        "y": "b",
    }
    assert "row names" in read.warnings


def test_a_short_header_above_repeated_values_is_refused(read):
    with pytest.raises(SourceError, match="Line 2 has 3 field"):
        read("x,y\n1,2,a\n1,3,b\n")


def test_delimiters_inside_quotes_do_not_count(read):
    assert read('1,"a;b;c"\n2,"d;e;f"\n', header=0)["column2"][1] == ["a;b;c", "d;e;f"]


@given(
    st.lists(st.tuples(*[st.text("ab,;\"' \n\\", max_size=6)] * 2), min_size=1, max_size=20),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(read, rows, delimiter):
    rows = [(f"x{one}x", f"x{other}x") for one, other in rows]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("p", "q"), *rows])
    table = read(text.getvalue(), target="q")
    assert list(zip(table["p"][1], table["q"][1], strict=True)) == rows
