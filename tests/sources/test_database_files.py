"""A database file is shared with the user's program, other threads and other processes."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

import sqlfs
from sqlfs.engines.duckdb import files

CLI = [sys.executable, "-m", "sqlfs_cli"]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
on_posix = pytest.mark.skipif(os.name != "posix", reason="it takes POSIX locks")


@pytest.fixture
def csv(tmp_path, clients):
    clients.to_csv(tmp_path / "clients.csv", index=False)
    return tmp_path / "clients.csv"


def is_locked(path):
    take = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    other = subprocess.run([sys.executable, "-S", "-c", take, path], capture_output=True)
    return b"BlockingIOError" in other.stderr


def tables(path):
    with duckdb.connect(path) as connection:
        return {name for (name,) in connection.execute("show tables").fetchall()}


def hold(path, how):
    if how.startswith("attach"):
        return duckdb.connect().execute(f"attach '{path}' as held (type duckdb{how[6:]})")
    return duckdb.connect(path, how == "read", {"threads": 1} if how == "configure" else {})


@on_posix
@pytest.mark.parametrize(
    ("name", "how"),
    [
        *((name, "write") for name in ["a.duckdb", "a", "a.parquet", "a.html"]),
        *(("a.bin", how) for how in ["read", "configure", "attach", "attach, read_only"]),
    ],
)
def test_no_command_drops_the_programs_lock(bank, csv, name, how):
    sqlfs.select(bank, "risk")
    path, link = bank.with_name(name), bank.with_name("link")
    path.write_bytes(bank.read_bytes())
    link.hardlink_to(path)
    assert not is_locked(path)
    with hold(path, how):
        for number, job in enumerate(
            [
                lambda: sqlfs.score(path, "risk", "owner"),
                lambda: sqlfs.score(link, "risk", "owner"),
                lambda: sqlfs.score(path, "risk", "owner", engine="spark"),
                lambda: sqlfs.score(path.parent / "a*", "risk", "owner"),
                lambda: sqlfs.select(csv, "risk", results=path),
                lambda: sqlfs.load(path, bank, "copy"),
                lambda: sqlfs.load(csv, path, "copy"),
                lambda: sqlfs.show(path),
                lambda: sqlfs.apply(bank, output=path, replace=True),
                lambda: sqlfs.report(bank, output=path),
            ]
        ):
            with suppress(sqlfs.SqlfsError):
                job()
            assert is_locked(path), number
    assert files.is_database(path)


@on_posix
@pytest.mark.parametrize("absent", [("/proc",), ("/proc", "/dev/fd")])
@pytest.mark.parametrize("how", ["write", "attach", "attach, read_only"])
def test_the_lock_is_kept_without_proc(bank, monkeypatch, absent, how):
    def elsewhere(*parts):
        return Path(bank.parent, "absent") if str(parts[0]).startswith(absent) else Path(*parts)

    monkeypatch.setattr(files, "Path", elsewhere)
    with hold(bank, how):
        if how == "write":
            assert sqlfs.score(bank, "risk", "owner").rows == 300
        else:
            with pytest.raises(sqlfs.SourceError, match="Pass that connection"):
                sqlfs.score(bank, "risk", "owner")
        assert is_locked(bank)
        bank.with_name("link").hardlink_to(bank)
        with pytest.raises(sqlfs.SourceError, match="Pass that connection"):
            sqlfs.score(bank.with_name("link"), "risk", "owner")
        assert is_locked(bank)


@pytest.mark.parametrize(
    "words",
    [
        "The process cannot access the file because it is being used by another process.",
        "Der Prozess kann nicht zugreifen.\n\nFile is already open in \npython.exe (PID 7)",
    ],
)
def test_a_lock_is_waited_for_and_named_in_the_words_of_windows(bank, monkeypatch, words):
    connect, refusals = duckdb.connect, [duckdb.IOException(f"Cannot open file: {words}")]

    def locked(*arguments):
        if refusals:
            raise refusals.pop()
        return connect(*arguments)

    monkeypatch.setattr(duckdb, "connect", locked)
    monkeypatch.setattr(files, "_PRINT_HEADER", "raise PermissionError")
    monkeypatch.setattr(files, "MAX_LOCK_WAIT_SECONDS", 0.3)
    many = refusals * 100
    assert sqlfs.score(bank, "risk", "owner").rows == 300
    refusals += many
    with pytest.raises(sqlfs.SourceError, match="Another process holds"):
        sqlfs.score(bank, "risk", "owner")


def test_a_database_is_known_by_its_contents(bank):
    assert sqlfs.score(bank.rename(bank.with_name("bank.bak")), "risk", "owner").rows == 300
    bank.write_text("a,b\n" * 1024)
    with pytest.raises(sqlfs.SourceError, match="not a DuckDB database"):
        sqlfs.select(bank, "risk")


def test_threads_run_on_one_path_at_once(bank):
    meeting = threading.Barrier(2, timeout=30)

    def run(save):
        met = []

        def meet_once_open(_, share):
            if share > 0 and not met:
                met.append(meeting.wait())

        return sqlfs.select(bank, "risk", save=save, progress=meet_once_open)

    with ThreadPoolExecutor(2) as pool:
        assert [each.rows for each in pool.map(run, [False, False])] == [300, 300]
        assert {each.run_id for each in pool.map(run, [True, True])} == {1, 2}
        mixed = pool.map(lambda save: sqlfs.select(bank, "risk", save=save), [False, True] * 2)
        assert {each.run_id for each in mixed} == {None, 3, 4}
    with duckdb.connect(bank) as connection:
        assert connection.execute("select count(*) from sqlfs_format").fetchone() == (1,)


def test_processes_that_store_into_one_new_file_lose_no_run(csv, tmp_path):
    command = [*CLI, "select", csv, "--target", "risk", "--results", tmp_path / "new.duckdb"]
    both = [subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) for _ in "ab"]
    stored = [process.wait() for process in both].count(0)
    assert len(sqlfs.runs(tmp_path / "new.duckdb")) == stored > 0


@pytest.mark.parametrize(("name", "outcome"), [("second", {"first", "second"}), ("first", None)])
def test_a_load_that_is_overtaken_keeps_the_winners_table(
    csv, tmp_path, monkeypatch, name, outcome
):
    database, module = tmp_path / "new.duckdb", sys.modules["sqlfs.api.load"]

    def overtaken(*arguments):
        monkeypatch.undo()
        sqlfs.load(csv, database, "first")
        return files.publish(*arguments)

    monkeypatch.setattr(module, "publish", overtaken)
    if outcome:
        assert sqlfs.load(csv, database, name).rows == 300
        assert sqlfs.score(database, "risk", "owner", table=name).rows == 300
    else:
        with pytest.raises(sqlfs.OptionError, match="already exists"):
            sqlfs.load(csv, database, name)
    assert tables(database) == (outcome or {"first"})
    assert set(tmp_path.iterdir()) == {csv, database}


def test_the_log_of_a_deleted_database_is_not_replayed(csv, tmp_path):
    database = tmp_path / "new.duckdb"
    with duckdb.connect(database) as old:
        old.execute("pragma disable_checkpoint_on_shutdown; create table old as select 1")
    database.unlink()
    sqlfs.load(csv, database)
    assert tables(database) == {"clients"}


def test_sigterm_leaves_nothing_behind(tmp_path):
    pipe, folder = tmp_path / "rows.csv", tmp_path / "folder"
    os.mkfifo(pipe)
    folder.mkdir()
    command = [*CLI, "load", pipe, folder / "new.duckdb"]
    process = subprocess.Popen(command, env=ENVIRONMENT | {"TMPDIR": str(folder)})
    with pipe.open("w"):  # Returns once sqlfs reads.
        assert list(folder.iterdir())
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) != 0
    assert not list(folder.iterdir())


def test_load_keeps_to_its_limits(csv, tmp_path):
    with pytest.raises(sqlfs.SqlfsError, match="memory_limit"):
        sqlfs.load(csv, tmp_path / "new.duckdb", memory_limit="10kB")
    assert sqlfs.load(csv, tmp_path / "new.duckdb", memory_limit="200MB", threads=1).rows == 300


def test_names_outside_the_locales_encoding_work(clients, tmp_path):
    clients.rename(columns={"risk": "危険"}).to_csv(tmp_path / "名.csv", index=False)
    ascii_only = ENVIRONMENT | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for command in ["load 名.csv 名.duckdb", "select 名.duckdb --table 名 --target 危険"]:
        subprocess.run([*CLI, *command.split()], env=ascii_only, cwd=tmp_path, check=True)
    assert sqlfs.show(tmp_path / "名.duckdb").target == "危険"
    with pytest.raises(sqlfs.SourceError, match="not UTF-8"):
        sqlfs.load(tmp_path / "名.csv", tmp_path / os.fsdecode(b"\xe9.duckdb"), "t\udce9")
