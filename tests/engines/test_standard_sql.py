"""`apply --sql`: one text, on DuckDB, PostgreSQL and Spark, against the view."""

import io
import os
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.results import Feature
from sqlfs.results.model import Axis, DensePoints, Lookup, Model, Slope
from tests.api.test_predict import clients as varied_clients
from tests.docs.test_examples import run
from tests.measures import points_reference

ON_SPARK = pytest.param("spark", marks=pytest.mark.xdist_group("spark"))
ODD = ["it's", "a\\", "${env:HOME}", "{{ x }}", "\x1b[2J\n", "\u202eü\x85", "'); drop table t; --"]
IN_POSTGRES = {"DOUBLE": "double precision", "FLOAT": "real"}


def as_frame(relation):
    """Python has no infinite date."""
    return relation.select("* replace (null as day)" if "day" in relation.columns else "*").df()


def psql(script):
    command = ["psql", "-q", "--csv", "-v", "ON_ERROR_STOP=1"]
    env = os.environ | {"PGCLIENTENCODING": "UTF8"}
    done = subprocess.run(command, input=script.encode(), capture_output=True, env=env)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return done.stdout


@pytest.fixture(params=["duckdb", "postgres", ON_SPARK])
def elsewhere(request, tmp_path):
    """Runs a query on a copy of the table `t`, whose text is compared without regard to case."""

    def on_duckdb(rows, sql, zone):
        rows.write_parquet(str(tmp_path / "t.parquet"))
        with duckdb.connect() as other:
            other.execute(f"set default_collation = nocase; set TimeZone = '{zone}'")
            other.execute(f"create table t as from '{tmp_path / 't.parquet'}'")
            return as_frame(other.sql(sql))

    def on_postgres(rows, sql, zone):
        types = (IN_POSTGRES.get(str(each), str(each)) for each in rows.types)
        types = ("text collate nocase" if each == "VARCHAR" else each for each in types)
        names = ('"' + name.replace('"', '""') + '"' for name in rows.columns)
        rows.write_csv(str(tmp_path / "t.csv"), header=False)
        script = f"""
            begin; set time zone '{zone}';
            create collation nocase
                (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            create temp table t ({", ".join(map("{} {}".format, names, types))});
            \\copy t from '{tmp_path / "t.csv"}' csv
            {sql};
            rollback;"""
        return pd.read_csv(io.BytesIO(psql(script)))

    def on_spark(rows, sql, zone):
        rows.write_parquet(str(tmp_path / "t.parquet"))
        session = request.getfixturevalue("spark").newSession()
        session.sql(f"set time zone '{zone}'")
        if '"' in sql:
            session.sql("set spark.sql.ansi.doubleQuotedIdentifiers = true")
        frame = session.read.parquet(str(tmp_path / "t.parquet"))
        for name in (name for name, kind in frame.dtypes if kind == "string"):
            frame = frame.withColumn(name, frame[name].cast("string collate utf8_lcase"))
        frame.createTempView("t")
        found = session.sql(sql)
        # Python has no infinite date.
        times = [name for name, kind in found.dtypes if kind.startswith(("date", "timestamp"))]
        rows = found.drop(*times)
        return pd.DataFrame(rows.collect(), columns=rows.columns).reindex(columns=found.columns)

    if request.param == "postgres" and not os.environ.get("SQLFS_POSTGRES"):
        pytest.skip("SQLFS_POSTGRES does not promise a server")
    engines = {"duckdb": on_duckdb, "postgres": on_postgres, "spark": on_spark}
    return SimpleNamespace(name=request.param, query=engines[request.param])


@pytest.fixture
def db():
    """With a run that the tests give other models."""
    with duckdb.connect() as connection:
        connection.execute("create table t as select i % 4 as x, x / 3 as y from range(99) t(i)")
        sqlfs.select(connection, "y", task="regression", save=True)
        connection.execute("drop table t")
        yield connection


def store(db, model, rows, nominal=(), was=None, **fields):
    """A run that selected all of the `rows` but `id`, which become the table `t`."""
    db.execute(f"create or replace table t as {rows}")
    types = {name: kind for name, kind, *_ in db.sql("describe t").fetchall() if name != "id"}
    kinds = {name: "nominal" if name in nominal else "numeric" for name in types}
    columns = tuple(Feature(name, kind, "selected", "") for name, kind in kinds.items())
    fields |= {"model": model, "sql_types": types | (was or {}), "columns": columns}
    with open_store(db, write=True) as opened:
        opened.save(replace(sqlfs.show(db), **fields | {"target": "absent"}))


def same_as_the_view(db, elsewhere, zone="America/New_York", **options):
    options |= {"predict": True, "on": "t", "carry": "id"}
    applied = sqlfs.apply(db, sql=True, **options)
    assert applied.sql.replace("\n", "").isprintable()
    assert "${" not in applied.sql and "{{" not in applied.sql
    sqlfs.apply(db, view="v", replace=True, **options)
    found = elsewhere.query(db.table("t"), applied.sql, zone).sort_values("id", ignore_index=True)
    own = [name for name in db.table("v").columns if name not in db.table("t").columns]
    expected = as_frame(db.sql("from v order by id"))
    assert [*found] == applied.columns and len(found.columns) == len(expected.columns)
    found.columns = expected.columns
    for name in own:
        if pd.api.types.is_numeric_dtype(expected[name]):
            pair = (each[name].astype(float) for each in (found, expected))
            np.testing.assert_allclose(*pair, rtol=1e-11, atol=1e-13, err_msg=name)
        else:
            assert found[name].tolist() == expected[name].tolist()
    assert expected[own[-1]].nunique() > 1
    return applied


def by_value(name, values, rng):
    return Lookup(
        (Axis(name, None, values=(*values, None)),),
        DensePoints(rng.normal(size=(len(values) + 2, 1))),
    )


def frame_rows(db, frame):
    db.register("frame", frame)
    return "from frame"


def test_every_kind_of_term(db, elsewhere, rng, monkeypatch):
    labels = [each.replace("\0", "?") for each in points_reference.LABELS]
    if elsewhere.name == "postgres":
        monkeypatch.setattr(points_reference, "LABELS", labels)
    model = replace(points_reference.varied_model(rng, 3), classes=("a", "b", "c"))
    rows = pd.DataFrame(points_reference.varied_rows(rng)).reset_index(names="id")
    store(db, replace(model, class_weights=(0.0, 1.0, 3.0)), frame_rows(db, rows), ["t"])
    db.execute("update t set x = 'nan' where id % 9 = 0")
    applied = same_as_the_view(db, elsewhere)
    assert len(applied.warnings) == (elsewhere.name != "postgres")


NUMBERS = """select row_number() over () as id, x::double as x, nullif(id % 5, 3) - 1 as size
    from unnest([-1e4, -800, -3, 0, 0.5, 2, 30, 800, 1e4, null]) as numbers(x)"""


@pytest.mark.parametrize(
    ("classes", "given", "fields"),
    [
        (0, {"link": "log"}, {"task": "counts", "options": {"exposure": "size"}}),
        (0, {"link": "log", "low": 0.1, "high": 50.0}, {"task": "survival"}),
        (0, {"link": "logit"}, {}),
        (2, {}, {}),
        (20, {}, {}),
        (60, {"class_weights": (0.0, *np.linspace(1, 9, 59).tolist())}, {}),
    ],
    ids=["counts", "survival", "shares", "two", "twenty", "weighted"],
)
def test_every_link_far_into_its_tails(db, elsewhere, rng, classes, given, fields):
    names, scores = tuple(f"c{at}" for at in range(classes)), max(classes, 1)
    if classes > 20:
        scores = 3
        given = given | {"loadings": tuple(map(tuple, rng.normal(size=(classes, 3)).tolist()))}
    constant, points = rng.normal(size=scores).tolist(), np.linspace(1, -1, scores).tolist()
    slope = Slope("x", None, -5000.0, 5000.0, 0.25, tuple(points))
    store(db, Model(names, tuple(constant), (slope,), (), **given), NUMBERS, **fields)
    assert same_as_the_view(db, elsewhere).warnings == []


MOMENTS = """select i as id, if(i = 0, null, timestamp '1899-12-25' + to_microseconds(
    i * 31_557_600_123_457 + (hash(i) % 1e13)::bigint)) as moment, moment::date as day
    from range(210) t(i)"""


def of_moments(db, names, rng, margins=(0,)):
    """Each row's instant is a cut, or between two, so that any error changes its points."""
    lookups = []
    for name in names:
        seconds = db.sql(
            f"select distinct epoch({name}) as s from t where s is not null order by s"
        )
        for part, cuts in {
            None: [each + margin for (each,) in seconds.fetchall() for margin in margins],
            "hour": range(23 * (name != "day")),
            "weekday": range(6),
            "month": range(1, 12),
        }.items():
            if axis := cuts and Axis(name, part, tuple(map(float, cuts))):
                points = rng.normal(size=axis.size).tolist()
                lookups.append(Lookup((axis,), {(at,): (p,) for at, p in enumerate(points)}))
    return Model((), (0.0,), (), tuple(lookups))


def test_dates_and_their_parts(db, elsewhere, rng):
    db.execute(f"create table t as {MOMENTS}")
    store(db, of_moments(db, ["moment", "day"], rng), MOMENTS)
    if elsewhere.name != "spark":
        db.execute("insert into t values (998, 'infinity', '-infinity')")
    result = sqlfs.show(db)
    columns = (replace(result.columns[0], parts=["hour", "weekday", "month"]), result.columns[1])
    with open_store(db, write=True) as opened:
        opened.save(replace(result, columns=columns))
    assert "moment_weekday" in same_as_the_view(db, elsewhere, parts=True).columns


def test_a_zoned_timestamp_needs_utc_and_says_so(db, elsewhere, rng):
    rows = f"select id, moment at time zone 'UTC' as moment from ({MOMENTS}) where id > 70"
    db.execute(f"set TimeZone = 'Asia/Tokyo'; create table t as {rows}")
    # The last bit of DuckDB's epoch() of a zoned timestamp is not that of a plain one.
    store(db, of_moments(db, ["moment"], rng, (-2e-6, 2e-6)), rows)
    applied = same_as_the_view(db, elsewhere, zone="UTC")
    assert "UTC" in applied.warnings[0]
    with pytest.raises(Exception, match="needs the time zone UTC"):
        elsewhere.query(db.table("t"), applied.sql, "Europe/London")


def test_labels_of_any_type(db, elsewhere, rng):
    rows = """select i as id, nullif(i % 4, 3) = 1 as flag, 9007199254740992 + i % 3 as long,
        [0.1, 1e20, 1e-7, 3, 'nan'::double][i % 6 + 1] as fine, fine::float as coarse,
        (i % 3 / 4)::decimal(5, 2) as price, date '2024-02-28' + (i % 3)::int as day,
        (i % 5)::double as widened, i % 2 = 0 as truth from range(60) t(i)"""
    labels = {
        "flag": ["true", "false"],
        "long": ["9007199254740992", "9007199254740993"],
        "fine": ["0.1", "1e+20", "1e-07", "3.0"],
        "coarse": ["0.1", "1e-07", "3.0"],
        "price": ["0.00", "0.50"],
        "day": ["2024-02-29", "2024-03-01"],
        "widened": ["1", "2"],
    }
    lookups = tuple(by_value(name, own, rng) for name, own in labels.items())
    slopes = (Slope("truth", None, 0.0, 1.0, 0.5, (1.0,)),)
    store(db, Model((), (0.0,), slopes, lookups), rows, labels, was={"widened": "BIGINT"})
    same_as_the_view(db, elsewhere)


def test_names_and_values_stay_text(db, elsewhere, rng):
    name, key = 'O\'c "$x"; --', [*ODD, *(f"k{at}" for at in range(2000))]
    rows = pd.DataFrame({name: [*ODD, "IT'S", None], "order": [*ODD[::-1], "k7", "K7"]})
    points = rng.normal(size=(len(key), len(ODD)))
    lookups = (
        Lookup((Axis(name, None, values=tuple(ODD)),), DensePoints(9 * np.eye(len(ODD)))),
        Lookup((Axis("order", None, values=tuple(key)),), DensePoints(points)),
    )
    model = Model(tuple(ODD), (0.0,) * len(ODD), (), lookups)
    store(db, model, frame_rows(db, rows.reset_index(names="id")), [*rows])
    applied = same_as_the_view(db, elsewhere)
    assert "doubleQuotedIdentifiers" in applied.warnings[0]


def test_a_run_on_a_frame_scores_a_table_that_is_not_at_hand(tmp_path, elsewhere, rng):
    seen = pd.DataFrame({"x": rng.normal(size=900), "plan": rng.choice(["a", "b"], 900)})
    seen["years"] = rng.uniform(1, 3, 900)
    seen["y"] = rng.poisson(seen.years * np.exp(seen.x + (seen.plan == "a")))
    sqlfs.select(seen, "y", exposure="years", results=(path := tmp_path / "runs.duckdb"))
    applied = sqlfs.apply(path, sql=True, predict=True, on="t", carry="id")
    assert "no table 't'" in applied.warnings[0]
    with duckdb.connect(path) as db:
        db.from_df(seen.drop(columns="y").reset_index(names="id")).create("t")
        assert same_as_the_view(db, elsewhere).sql == applied.sql


@pytest.mark.parametrize("task", ["number", "few"])
def test_a_fitted_model(db, elsewhere, task):
    rows = varied_clients(task, 3000).drop(columns="v0")
    db.execute(f"create table t as {frame_rows(db, rows)}")
    assert sqlfs.select(db, "y", table="t", exclude="id", save=True).model.lookups
    same_as_the_view(db, elsewhere, parts=True)


def test_the_timestamps_of_a_run_on_spark_are_instants(db, rng):
    db.execute(f"create table t as {MOMENTS}")
    origin = sqlfs.results.Origin("DataFrame", "spark")
    store(db, of_moments(db, ["moment"], rng), MOMENTS, origin=origin)
    assert "UTC" in sqlfs.apply(db, sql=True, predict=True, on="elsewhere").warnings[1]


def test_it_only_reads_and_prints_only_the_query(bank):
    sqlfs.select(bank, "risk")
    before = bank.read_bytes()
    with duckdb.connect(bank, read_only=True) as reader:
        plain = sqlfs.apply(reader, sql=True, carry="client_id")
        assert reader.sql(plain.sql).columns == ["client_id", "income", "owner", "risk"]
        sql = sqlfs.apply(reader, sql=True, predict=True).sql
        assert reader.sql(sql).filter("prediction = risk").shape[0] == 300
    assert run(f"sqlfs apply {bank} --sql --predict") == sql + "\n"
    assert bank.read_bytes() == before


def test_the_runs_own_query_is_included(bank):
    sqlfs.select(bank, "risk", query="from clients where branch > 0 -- open ones")
    applied = sqlfs.apply(bank, sql=True, predict=True)
    with duckdb.connect(bank) as db:
        assert len(db.sql(applied.sql)) == len(db.sql("from clients where branch > 0"))
    assert "as it was written" in applied.warnings[0]


@pytest.mark.parametrize(
    ("on", "written"),
    [("user", '"user"'), ("crm.order", "crm.order"), ('"a.b"."x; --"', '"a.b"."x; --"')],
)
def test_a_tables_name_is_quoted_where_it_must_be(db, on, written):
    assert sqlfs.apply(db, sql=True, on=on).sql.endswith(f"from {written} as source")


@pytest.mark.parametrize(
    ("column", "was", "why"),
    [
        ("'$1,200' as x", None, "numbers written as text"),
        ("interval 3 day as x", None, "the type INTERVAL"),
        ("'2024-01-31' as x", "DATE", "was DATE in the run, and is VARCHAR"),
        ("0.1::float as x", "DOUBLE", "was DOUBLE in the run, and is FLOAT"),
        ('1 as x, 2 as "${y}"', None, "Rename it"),
        ('1 as x, 2 as "a\x1bb"', None, "Rename it"),
        ('1 as x, 2 as "a\\"', None, "Rename it"),
    ],
)
def test_what_standard_sql_cannot_read_is_refused(db, column, was, why):
    model = Model((), (0.0,), (Slope("x", None, 0.0, 1.0, 0.5, (1.0,)),), ())
    store(db, model, f"select {column}", was=was and {"x": was})
    with pytest.raises(sqlfs.DataError, match=why):
        sqlfs.apply(db, sql=True, predict=True, on="t")


def test_a_model_past_a_limit_is_refused(db, rng):
    key = Model((), (0.0,), (), (by_value("x", [*map(float, range(50_000))], rng),))
    classes = Model(tuple(map(str, range(800))), (0.0,) * 800, (), ())
    for model, limit in ((key, "100,000"), (classes, "1,600")):
        store(db, model, "select 1 as x")
        with pytest.raises(sqlfs.DataError, match=f"the limit is {limit}"):
            sqlfs.apply(db, sql=True, predict=True, on="t")


def test_a_run_on_a_frame_needs_a_tables_name(tmp_path, clients):
    sqlfs.select(clients, "risk", results=tmp_path / "runs.duckdb")
    with pytest.raises(sqlfs.OptionError, match="which table it is to read"):
        sqlfs.apply(tmp_path / "runs.duckdb", sql=True)
