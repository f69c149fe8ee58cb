import zipfile
from datetime import date

import pandas as pd
import pytest
from openpyxl import Workbook

import sqlfs
from sqlfs.errors import OptionError, SourceError
from sqlfs.options import ReadOptions
from sqlfs.sources.files import read_file

SHEET = [
    ["size", "price", "day", "class"],
    [1, 1.234, date(2024, 1, 2), "a"],
    [2.0, "NA", None, "b"],
]
TABLE = {
    "size": ("BIGINT", [1, 2]),
    "price": ("DOUBLE", [1.234, None]),
    "day": ("DATE", [date(2024, 1, 2), None]),
    "class": ("VARCHAR", ["a", "b"]),
}


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("given", [{}, {"target": "class"}, {"header": 4}, {"decimal": ","}])
def test_excel_below_a_title_and_after_notes(read, workbook, given):
    rows = [[], [None, "Sales"], [], *([None, *row] for row in SHEET)]
    assert read(workbook(notes=[["Read me"]], sales=rows), **given) == TABLE


def test_excel_with_several_tables(read, workbook):
    path = workbook(other=[["x", "y"], [1, 2]], sales=SHEET)
    assert read(path, target="class") == read(path, sheet="Sales") == TABLE
    with pytest.raises(SourceError, match=r"'other', 'sales'.*--sheet"):
        read(path)
    with pytest.raises(OptionError, match="Did you mean 'sales'"):
        read(path, sheet="sale")


def test_a_merged_range_fills_its_cells_below_the_header(read, tmp_path):
    book = Workbook()
    for row in [["Sales"], ["class", "x", "y"], ["a", 1, 2], [None, 3, 4], ["b", 5]]:
        book.active.append([None, *row])
    for cells in ("B1:D1", "B3:B4", "C5:D5"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    assert [values for _, values in read(tmp_path / "book.xlsx").values()] == [
        ["a", "a", "b"],
        [1, 3, 5],
        [2, 4, 5],
    ]


@pytest.mark.parametrize("form", ["{0}\n\n{1}\n", "\ufeff{0}\r\n{1}", "[{0},\n{1}]"])
def test_json(read, form):
    first = '{"size": 1, "price": 1.234, "day": "2024-01-02", "class": "a"}'
    second = '{"class": "b", "price": "NA", "size": 2.0}'
    assert read(form.format(first, second), "a.jsonl") == TABLE


def test_json_keeps_late_keys_long_codes_and_nested_values(read):
    last = '{"a": 1.6, "b/c": 89490200001234567891, "d": [1]}'
    table = read('{"a": 1}\n' * 3000 + last, "a.jsonl")
    assert [values[-1] for _, values in table.values()] == [1.6, "89490200001234567891", "[1]"]


@pytest.mark.parametrize("line", ['{"a": }', "[1]"])
def test_json_names_a_bad_line(read, line):
    with pytest.raises(SourceError, match="Line 2 is not"):
        read(f'{{"a": 1}}\n{line}\n{{"a": 1}}\n', "a.jsonl")


def test_parquet_file_below_a_folder_named_like_a_partition(read, engine, tmp_path):
    (tmp_path / "y=1").mkdir()
    for name, value in [("g1", 0), ("g[1]", 7)]:
        engine.rows(f"copy (select {value} as y) to '{tmp_path}/y=1/{name}.parquet'")
    assert read(tmp_path / "y=1/g[1].parquet") == {"y": ("INTEGER", [7])}


def test_parquet_folder_with_partitions(read, engine, tmp_path):
    rows = "select range as x, range % 2 as y from range(4)"
    engine.rows(f"copy ({rows}) to '{tmp_path}/parts' (format parquet, partition_by y)")
    assert read(tmp_path / "parts") == {
        "x": ("BIGINT", [0, 2, 1, 3]),
        "y": ("BIGINT", [0, 0, 1, 1]),
    }


def zipped(path, members):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_of_one_table(read, tmp_path):
    beside = dict.fromkeys(["d/", "__MACOSX/d/._a.csv", "d/.DS_Store", "README.md", "a.names"], "")
    table, path = {"x": ("BIGINT", [1]), "y": ("BIGINT", [2])}, tmp_path / "a.zip"
    assert read(zipped(path, {"d/a.csv": "x:y\n1:2\n", **beside}), delimiter=":") == table
    assert read(zipped(path, {"a.pq": pd.DataFrame({"x": [1], "y": 2}).to_parquet()})) == table


@pytest.mark.parametrize("name", ["a.zip", "y=1.zip"])
@pytest.mark.parametrize("member", ["a.csv", "a.parquet", "y=1/a.csv", "y=1/a.parquet"])
def test_no_name_of_or_in_a_zip_becomes_a_column(read, tmp_path, name, member):
    content = "y\n7\n" if member.endswith("csv") else pd.DataFrame({"y": [7]}).to_parquet()
    assert read(zipped(tmp_path / name, {member: content})) == {"y": ("BIGINT", [7])}


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (zipfile.ZIP_LZMA, "Corrupt input data"),
        (zipfile.ZIP_BZIP2, "Invalid data stream"),
        (zipfile.ZIP_DEFLATED, "decompressing data"),
        (zipfile.ZIP_STORED, "Bad CRC"),
    ],
)
def test_a_damaged_member_is_refused_with_the_cause(read, tmp_path, method, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("a.csv", "\n".join(map(str, range(999))))
    whole = (tmp_path / "a.zip").read_bytes()
    with pytest.raises(SourceError, match=f"Cannot read .*b.zip.*{cause}"):
        read(whole[:44] + b"\xff" * 20 + whole[64:], "b.zip")


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels_replace_codes_only_if_every_code_has_one(read, tmp_path, version):
    labels = {
        "unused": {-9: "Refused"},
        "income": {-9: "Refused"},
        "answer": {1: "yes", 2: "other", 3: "other"},
        "gaps": {1: "low", 2: "high"},
    }
    frame = pd.DataFrame(
        {"unused": [4, 5, 6], "income": [900, -9, 70], "answer": [3, 1, 2], "gaps": [2, None, 1]}
    )
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels, version=version)
    assert {name: values for name, (_, values) in read(tmp_path / "a.dta").items()} == {
        "unused": [4, 5, 6],
        "income": [900, -9, 70],
        "answer": ["other (3)", "yes", "other (2)"],
        "gaps": ["high", None, "low"],
    }


def test_a_folder_of_zips_is_one_table(read, tmp_path):
    for part in (1, 2):
        zipped(tmp_path / f"k={part}/a.zip", {"a.csv": f"x,y\n{part},5\n"})
    assert [values for _, values in read(tmp_path).values()] == [[1, 2], [5, 5], [1, 2]]


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["a.csv", "b.csv"], "'a.csv', 'b.csv'"), (["b.zip"], "'b.zip'"), ([], "nothing")],
)
def test_any_other_zip_is_refused_with_its_content(read, tmp_path, names, cause):
    with pytest.raises(SourceError, match=f"It is a zip of {cause}, not of one table"):
        read(zipped(tmp_path / "a.zip", dict.fromkeys(names, "x,y\n1,2\n")))


@pytest.mark.parametrize("name", ["a.feather", "a.dta"])
def test_feather_and_stata_can_be_selected_from_loaded_and_applied(tmp_path, clients, name):
    file, database = tmp_path / name, tmp_path / "a.duckdb"
    frame = clients.astype({"income": "category"})
    frame.to_stata(file, write_index=False) if name == "a.dta" else frame.to_feather(file)
    assert sqlfs.select(file, "risk", results=database).selected == ["income", "owner"]
    assert sqlfs.load(file, database).columns.keys() == {*clients}
    sqlfs.apply(database, output=tmp_path / "b.parquet", carry="client_id")
    applied = pd.read_parquet(tmp_path / "b.parquet")
    assert (list(applied.income), list(applied.client_id)) == (list(clients.income), [*range(300)])


def test_several_feather_files_are_refused(read, tmp_path, clients):
    for name in "ab":
        clients.to_feather(tmp_path / f"{name}.feather")
    with pytest.raises(SourceError, match="one at a time"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.SAV", "SPSS"), ("a.sas7bdat", "SAS"), ("a.tar.gz", "tar"), ("a.csv.bz2", "bzip2")],
)
def test_a_known_format_is_refused_by_name(read, name, kind):
    with pytest.raises(SourceError, match=f"does not read {kind} files") as refusal:
        read(b"\0\x81\xff" * 9, name)
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize("content", ["", "not what the name says"])
@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.parquet", "a.jsonl", "a.arff", "a.zip", "a.feather", "a.dta"]
)
def test_a_broken_file_is_refused(read, name, content):
    with pytest.raises(SourceError, match=f"Cannot read .*{name}"):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "rows", "columns", "numeric", "target", "label", "count"),
    [
        ("credit-g.arff", 1000, 21, 7, "class", "bad", 300),
        ("vote.arff", 435, 17, 0, "Class", "democrat", 267),
        ("vehicle.arff", 846, 19, 18, "Class", "van", 199),
        ("soybean.arff", 683, 36, 0, "class", "anthracnose", 44),
        ("spdc2693.arff", 17610, 2, 1, "date", date(1993, 6, 11), 1),
        ("medical.arff", 978, 1494, 0, "Class-4-753_0", "1", 266),
        ("crx.data", 690, 16, 6, "column16", "+", 307),
        ("adult.data", 32561, 15, 6, "column15", ">50K", 7841),
        ("hypothyroid.data", 3163, 26, 7, "column1", "hypothyroid", 151),
        ("xaa.dat", 94, 19, 18, "column19", "van", 28),
        ("bank.csv", 4521, 17, 7, "y", "yes", 521),
        ("SeoulBikeData.csv", 8760, 14, 10, "Date", date(2017, 12, 1), 24),
        ("SeoulBikeData.csv", 8760, 14, 10, "Temperature(°C)", -17.8, 1),
        ("Raisin_Dataset.xlsx", 900, 8, 7, "Class", "Besni", 450),
        ("GAMETES*.tsv.gz", 1600, 21, 21, "Class", 1, 800),
        ("Heart.csv", 303, 15, 12, "AHD", "Yes", 139),
        ("Telco-Customer-Churn.csv", 7043, 21, 4, "TotalCharges", None, 11),
        ("Maternal Health Risk Data Set.csv", 1014, 7, 6, "RiskLevel", "low risk", 406),
    ],
)
def test_real_files(read, data, name, rows, columns, numeric, target, label, count):
    [path] = (data / "raw").glob(name)
    table = read(path)
    values = table[target][1]
    assert (len(values), len(table), values.count(label)) == (rows, columns, count)
    assert sum(sql_type in ("BIGINT", "DOUBLE") for sql_type, _ in table.values()) == numeric


def test_a_row_group_may_be_larger_than_the_memory_limit(engine, tmp_path, rng):
    frame = pd.DataFrame(rng.random((600_000, 10))).add_prefix("x")
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=len(frame), use_dictionary=False)
    engine.configure({"memory_limit": "40MB", "threads": 1})
    table, _ = read_file(engine, tmp_path / "a.parquet", ReadOptions())
    [sums] = engine.rows(f"select sum(columns(*)) from {table.relation}")
    assert list(sums) == pytest.approx(list(frame.sum()))
