import duckdb
import pytest

import sqlfs

TABLES = "sqlfs_checks", "sqlfs_drift", "sqlfs_calibration", "sqlfs_references"


def test_checks_are_stored_and_go_with_their_run(job, subscribers):
    for _ in range(2):
        job.select(subscribers(500))
    bad = subscribers(300).assign(spend=-1)
    first, second = job.check(subscribers(300), save=True, run=1), job.check(bad, save=True)
    assert job.check(bad).check_id is None
    assert job.db.sql("select check_id, run_id, passed, d2 from sqlfs_checks").fetchall() == [
        (1, 1, True, first.d2),
        (2, 2, False, second.d2),
    ]
    for table, frame in (("drift", second.features), ("calibration", second.calibration)):
        stored = job.db.sql(
            f"select * exclude (check_id, run_id) from sqlfs_{table} where run_id = 2"
        )
        assert stored.df().to_dict() == frame.to_dict()
    sqlfs.forget(job.db, 1)
    for table in TABLES:
        assert job.db.sql(f"select distinct run_id from {table}").fetchall() == [(2,)]
    assert not job.db.sql("from duckdb_tables() where temporary").fetchall()


def test_a_database_from_before_checks_is_migrated_only_by_storing_one(job, subscribers):
    job.select(subscribers(500))
    for name in TABLES:
        job.db.execute(f"drop table {name}")
    job.db.execute("drop view sqlfs_changes")
    before = job.db.sql("show tables").fetchall()
    assert sqlfs.check(job.db, on="seen", save=False).passed and sqlfs.diff(job.db).added == []
    assert job.db.sql("show tables").fetchall() == before
    assert sqlfs.check(job.db, on="seen").check_id == 1
    assert job.db.sql("from sqlfs_changes").fetchall() == []


@pytest.mark.parametrize(("kind", "name"), [("table", "sqlfs_checks"), ("view", "sqlfs_changes")])
def test_the_users_own_table_of_such_a_name_is_left_alone(job, subscribers, kind, name):
    job.select(subscribers(500))
    job.db.execute(f"drop {kind} {name}; create table {name} as select 1 as run_id")
    check = sqlfs.check(job.db, on="seen")
    assert check.passed and check.check_id is None and name in check.save_error
    assert sqlfs.diff(job.db).new == 1
    sqlfs.forget(job.db, 1)
    assert job.db.sql(f"from {name}").fetchall() == [(1,)]


def test_a_view_can_be_checked_on_a_connection_that_only_reads(bank):
    sqlfs.select(bank, "risk")
    with duckdb.connect(bank) as connection:
        connection.execute("create view few as from clients limit 100")
    with duckdb.connect(bank, read_only=True) as connection:
        check = sqlfs.check(connection, on="few")
    assert (check.passed, check.rows) == (True, 100) and "not stored" in check.warnings[0]


def test_names_and_labels_stay_text_on_the_page_and_in_a_notebook(job, subscribers, tmp_path):
    name, label = "<b>\"it's\x1b", "<script>"
    rows = subscribers(800).replace({"Gold": label}).rename(columns={"plan": name})
    job.select(rows.drop(columns=name))
    job.select(rows)
    check = job.check(rows.assign(**{name: label}), output=tmp_path / "check.html")
    change = sqlfs.diff(job.db, output=tmp_path / "diff.html")
    pages = [(tmp_path / f"{each}.html").read_text(encoding="utf-8") for each in ("check", "diff")]
    for html in (*pages, check._repr_html_(), change._repr_html_()):
        assert "&lt;b&gt;" in html and not any(raw in html for raw in (label, '<b>"', "\x1b"))
    assert "failed the check" in pages[0] and "by rising prediction" in pages[0]


def test_nothing_is_stored_if_the_page_has_no_folder(job, subscribers, tmp_path):
    job.select(rows := subscribers(300))
    with pytest.raises(sqlfs.OptionError, match="does not exist"):
        job.check(rows, save=True, output=tmp_path / "no" / "check.html")
    assert job.db.sql("from sqlfs_checks").fetchall() == []
