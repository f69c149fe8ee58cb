import gzip
import os
import resource
import subprocess
import sys
import threading

import pandas as pd
import pytest

import sqlfs
from sqlfs.errors import OptionError, SourceError
from sqlfs.sources.files.listing import would_include


@pytest.fixture
def folder(tmp_path):
    """Writes a Parquet part of one row under each name, whose `x` counts them."""

    def folder(*names):
        for number, name in enumerate(names):
            (path := tmp_path / "t" / name).parent.mkdir(parents=True, exist_ok=True)
            pd.DataFrame({"x": [number]}).to_parquet(path)
        return tmp_path / "t"

    return folder


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/a", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
@pytest.mark.parametrize("source", ["t", "t/data", "t/*/*.parquet", "."])
def test_a_table_format_is_refused_by_name(read, folder, tmp_path, marker, name, source):
    folder("data/a.parquet", marker)
    with pytest.raises(SourceError, match=f"in the {name} format"):
        read(tmp_path / source)


def test_every_part_is_read_and_nothing_else(read, folder, tmp_path):
    parts = ["000000_0", "a.PARQUET", "b/a/licenses.pq", "b/c/part.c000", "../elsewhere/d.pq"]
    others = ["_SUCCESS", "_metadata", ".a.crc", "_temporary/0/a.parquet", "README", "runs.duckdb"]
    path = folder(*parts, *others)
    (path / "link").symlink_to(tmp_path / "elsewhere")
    (path / "b/loop").symlink_to(path)
    (path / "000001_0").touch()
    assert read(path)["x"][1] == [0, 1, 2, 3, 4]


def test_a_partition_may_start_with_an_underscore(read, folder):
    assert read(folder("_k=1/a.parquet", "_k=2/a.parquet"))["_k"][1] == [1, 2]


@pytest.mark.parametrize("odd", ["b.csv", "000001_0", "b.orc", "_old/b.parquet", "b.parquet"])
def test_a_file_that_cannot_be_read_with_the_rest_is_named(read, folder, odd):
    path = folder("a.parquet", odd)
    (path / odd).write_text("x\n1\n")
    with pytest.raises(SourceError, match=odd):
        read(path)


def test_a_hidden_part_and_a_broken_link_are_named(read, folder):
    path = folder("a.parquet", "_old/000000_0")
    with pytest.raises(SourceError, match="_old/000000_0 may be a part"):
        read(path)
    (path / "b.parquet").symlink_to("nowhere")
    with pytest.raises(SourceError, match=r"b\.parquet. Check"):
        read(path)


def test_globs(read, folder):
    path = folder("k=1/a.parquet", "k=2/a.parquet", "k=2/b.parquet")
    assert read(path / "**/a.parquet") == {"x": ("BIGINT", [0, 1]), "k": ("BIGINT", [1, 2])}
    assert read(path / "k=[2]")["x"][1] == [1, 2]
    with pytest.raises(SourceError, match=r"no data file in .*\*\.csv"):
        read(path / "*.csv")


def test_text_files_are_typed_as_one_table(read, tmp_path):
    read("x,y\n1,01/02/2024\n", "t/k=a%20b/1.csv", nominal=["y"])
    read("Title\nx;y\n2.5;13/02/2024\n", "t/k=__HIVE_DEFAULT_PARTITION__/2.csv")
    table = read(tmp_path / "t/*/*.csv")
    assert (table["x"], table["k"][1]) == (("DOUBLE", [2.5, 1]), [None, "a b"])
    assert [day.month for day in table["y"][1]] == [2, 2]


def test_arff_files_get_the_values_of_their_folders(read, tmp_path):
    for key in "ab":
        read("@attribute x numeric\n@data\n5\n", f"t/k={key}/part.arff")
    assert read(tmp_path / "t") == {"x": ("BIGINT", [5, 5]), "k": ("VARCHAR", ["a", "b"])}


@pytest.mark.parametrize("content", ["x,z\n1,2\n", "x,y\n" + "1,2\n" * 3000 + "1\n"])
def test_the_text_file_at_fault_is_named(read, tmp_path, content):
    read("x,y\n1,2\n", "t/a.csv")
    (tmp_path / "t/b.csv").write_text(content)
    with pytest.raises(SourceError, match=r"b\.csv"):
        read(tmp_path / "t")


@pytest.mark.parametrize(
    ("source", "file", "included"),
    [
        ("t", "t/b/new.parquet", True),
        ("t", "t.parquet", False),
        ("t/a.parquet", "t/a.parquet", True),
        ("t/a.parquet", "t/b.parquet", False),
        ("t/*.parquet", "t/new.parquet", True),
        ("t/**/*.parquet", "t/new.parquet", True),
        ("t/a*.parquet", "t/new.parquet", False),
    ],
)
def test_what_a_source_would_include(folder, tmp_path, source, file, included):
    folder("a.parquet")
    assert would_include(tmp_path / source, tmp_path / file) == included


def test_apply_reopens_a_glob_and_never_writes_into_it(tmp_path, clients):
    for name in "ab":
        clients.to_parquet(tmp_path / f"part-{name}.parquet")
    database = tmp_path / "runs.duckdb"
    assert sqlfs.select(tmp_path / "part-*.parquet", "risk", results=database).rows == 600
    assert sqlfs.apply(database, output=tmp_path / "out.parquet").rows == 600
    with pytest.raises(OptionError, match="source of the run"):
        sqlfs.apply(database, output=tmp_path / "part-c.parquet")


@pytest.mark.parametrize("form", ["csv", "gzip", "json", "parquet"])
def test_a_pipe(tmp_path, clients, form):
    content = {
        "csv": clients.to_csv(index=False).encode(),
        "gzip": gzip.compress(clients.to_csv(index=False).encode()),
        "json": clients.to_json(orient="records", lines=True).encode(),
        "parquet": clients.to_parquet(),
    }[form]
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    result = sqlfs.score(pipe, "risk", features=["income", "owner"])
    assert (result.rows, result.inconsistent_rows) == (300, 0)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "/dev/stdin"])
def test_a_full_temporary_folder_is_blamed_and_the_file_is_not(tmp_path, name):
    content = '{"x": 1, "y": 2}\n' * 9999 if "json" in name else "Title\nx,y\n" + "1,2\n" * 9999
    (tmp_path / name.split("/")[-1]).write_text(content)
    run = subprocess.run(
        [sys.executable, "-m", "sqlfs_cli", "select", tmp_path / name, "--target", "y"],
        input=content,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "TMPDIR" in run.stderr and "Cannot read" not in run.stderr
