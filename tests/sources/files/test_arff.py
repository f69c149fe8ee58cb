import re
import subprocess
import time
from datetime import date, datetime
from pathlib import Path

import pytest

import sqlfs
from sqlfs.errors import SourceError

WEKA, EXAMPLES = Path("/usr/share/java/weka.jar"), Path("/usr/share/doc/weka/examples")
HEADER = """% A comment
@RELATION\t'a b'
@attribute size integer [0, 10]
@attribute\t'it\\'s real' NUMERIC % a remark
@attribute "due date" date 'yy/MM/dd'
@attribute class{01, 1,'p q' , '?'}
@data
"""


def test_dense_and_sparse_rows(read):
    rows = "1.6,9007199254740993,23/04/28,'p q' % why\n{1 ?, 2 99/12/31}\n?\t?  ?,?\n{3 '?'}"
    assert read(HEADER + rows, "a.arff") == {
        "size": ("DOUBLE", [1.6, 0, None, 0]),
        "it's real": ("BIGINT", [9007199254740993, None, None, 0]),
        "due date": ("DATE", [date(2023, 4, 28), date(1999, 12, 31), None, date(1970, 1, 1)]),
        "class": ("VARCHAR", ["p q", "01", None, "?"]),
    }


def test_an_instance_weight_becomes_a_column(read):
    table = read(HEADER + "1,2,?,1,{2.5}\n{0 5}, {3}\n{0 5}\n{} {4}\n", "a.arff")
    assert (table["size"][1], table["weight"][1]) == ([1, 5, 5, 0], [2.5, 3, 1, 4])
    assert "instance weights" in read.warnings


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ("string", r"'a\tb\q\%\101, {x} % \\'", "a\tbq%A, {x} % \\"),
        ("string", '" 007 "', " 007 "),
        ("real", "1.0E100", 1e100),
        ("real", "1.234", 1.234),
        ("real", "NaN", None),
        ("date", "2020-01-02T03:04:05", datetime(2020, 1, 2, 3, 4, 5)),
        ("date dd/MM/yyyy", "01/02/2020", date(2020, 2, 1)),
        ("date \"d MMM yyyy 'at' h:mm a\"", "'1 Feb 2020 at 1:05 PM'", datetime(2020, 2, 1, 13, 5)),
        ("date yyyyMMddHHmmZ", "202002011305+0200", datetime(2020, 2, 1, 11, 5)),
    ],
)
def test_values(read, kind, cell, value):
    assert read(f"@relation r\n@attribute a {kind}\n@data\n{cell}\n", "a.arff")["a"][1] == [value]


def test_options(read):
    content = HEADER + "-999,1,01/02/03,1\n1,1,01/02/03,01\n"
    table = read(content, "a.arff", missing=["-999"], date_format="%d/%m/%y", nominal=["it's real"])
    assert [values[0] for _, values in table.values()] == [None, "1", date(2003, 2, 1), "1"]


@pytest.mark.parametrize(
    "row",
    [
        *["1,2", "1,2,?,7", "5%,2", "x,2,?,1", "1,2,23/13/01,1", "1,2,?,'1", "1,2,?,1,1"],
        *["{4 1}", "{-1 1}", "{0 1", "{0}", "1,2,?,1,{x}"],
    ],
)
def test_a_bad_line_is_named(read, row):
    with pytest.raises(SourceError, match="line 9"):
        read(f"{HEADER}1,2,?,1\n{row}\n1,2,?,1\n", "a.arff")


def test_a_relational_attribute_is_refused_by_name(read):
    with pytest.raises(SourceError, match="'bag' is relational"):
        read("@relation r\n@attribute bag relational\n@attribute a real\n@end bag\n", "a.arff")


def test_a_long_comment_takes_no_time(read):
    started = time.process_time()
    assert read(f"{HEADER}1,2,?,1 % " + 'it\'s, "so" {a} ' * 20_000, "a.arff")["size"][1] == [1]
    assert time.process_time() - started < 5


@pytest.mark.skipif(not WEKA.exists(), reason="Debian's weka package is not installed")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.arff*")), ids=lambda path: path.name)
def test_wekas_examples_have_wekas_shape(read, path):
    command = ["java", "-cp", WEKA, "weka.core.Instances", path]
    summary = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    shape = [int(n) for n in re.findall(r"Num (?:Instances|Attributes): *(\d+)", summary)]
    columns = [values for _, values in read(path).values()]
    assert [len(columns[0]), len(columns)] == shape


@pytest.mark.parametrize(("attribute", "name"), [("x", "weight"), ("Weight", "weight_")])
def test_instance_weights_never_become_a_feature(tmp_path, attribute, name):
    path = tmp_path / "a.arff"
    header = f"@attribute {attribute} real\n@attribute y {{a,b}}\n@data\n"
    path.write_text(header + "1,a,{5}\n1,b\n2,a,{5}\n2,b\n" * 50)
    with pytest.raises(SourceError, match=f"instance weights.*'{name}'"):
        sqlfs.select(path, "y")
    for option in ("weight", "count", "exclude"):
        assert sqlfs.select(path, "y", **{option: name}).selected == []
    assert list(sqlfs.load(path, tmp_path / "a.duckdb").columns) == [attribute, "y", name]


def test_an_attribute_named_weight_is_a_feature(tmp_path):
    path = tmp_path / "a.arff"
    path.write_text("@attribute weight real\n@attribute y {a,b}\n@data\n" + "5,a\n1,b\n" * 50)
    assert sqlfs.select(path, "y").selected == ["weight"]
