"""What a dbt model hands over and takes back. tests/docs/test_dbt.py runs dbt itself."""

import sys
from dataclasses import replace

import duckdb
import pytest

import sqlfs


class Wrapper:
    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        return getattr(self._inner, name)


def sql_types(frame):
    with duckdb.connect() as connection:
        connection.register("frame", frame)
        connection.execute("create table stored as from frame")
        return dict(row[:2] for row in connection.sql("describe stored").fetchall())


@pytest.mark.parametrize("rows", [{"table": "clients"}, {"query": "from clients"}])
def test_a_wrapped_cursor_is_a_connection(bank, rows):
    with duckdb.connect(bank) as connection:
        session = Wrapper(Wrapper(connection.cursor()))
        assert sqlfs.select(session, "risk", save=True, **rows).selected == ["income", "owner"]
        assert sqlfs.apply(session, into="chosen").rows == 300
        assert session.execute("select count(*) from chosen").fetchall() == [(300,)]


def test_a_wrapper_of_anything_else_is_refused():
    with pytest.raises(sqlfs.SourceError, match="cannot read a Wrapper"):
        sqlfs.select(Wrapper(object()), "y")


def test_the_frames_have_the_same_types_whatever_they_hold(clients):
    result = sqlfs.select(clients, "risk")
    empty = replace(result, columns=(), best_subsets=(), bin_effects=())
    numeric = sqlfs.select(clients.assign(risk=clients.branch * 1.5), "risk", task="regression")
    wanted = {
        "features": {"name": "VARCHAR", "rank": "BIGINT", "rows_lost": "BIGINT", "merit": "DOUBLE"}
        | {"parts": "VARCHAR[]", "substitutes": "VARCHAR[]", "cut_points": "DOUBLE[]"},
        "subsets": {"columns": "VARCHAR[]", "inconsistent_rows": "BIGINT", "cost": "DOUBLE"},
        "effects": {"class": "VARCHAR", "rows": "BIGINT", "exposure": "DOUBLE"},
    }
    for name, types in wanted.items():
        first, *others = (sql_types(getattr(each, name)) for each in (result, empty, numeric))
        assert types.items() <= first.items() and others == [first, first]
    assert result.features.parts.tolist() == [[]] * 4


def test_the_frames_need_no_pyarrow(clients, monkeypatch):
    result = sqlfs.select(clients, "risk")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert result.features.parts.dtype == object
