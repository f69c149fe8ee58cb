"""`sqlfs select` as a whole command, beside other tools and beside one plain query."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.harness import data_folder, print_heading, print_row, scaled
from benchmarks.planted import Planted, planted, wide
from benchmarks.processes import python

PEERS = {
    "weka": "Weka: consistency, genetic search",
    "wrapper": "sklearn-genetic-opt: a tree as fitness",
    "genesis_on_pandas": "Lanzi's search over pandas",
    "genesis_on_numpy": "Lanzi's search over NumPy",
    "scikit_rebate": "scikit-rebate: ReliefF, top 5, on 2,000 rows",
    "fast_select": "fast-select: ReliefF, top 5",
}
RUN_SQL = """
import duckdb, json, sys, time
connection, statement = duckdb.connect(sys.argv[1]), open(sys.argv[2]).read()
connection.execute("set enable_progress_bar = false")
times = []
for _ in range(int(sys.argv[3])):
    started = time.perf_counter()
    connection.execute(statement).fetchall()
    times.append(time.perf_counter() - started)
print(json.dumps({"seconds": min(times), "selected": []}))
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: int
    selected: list[str]

    def found(self, table: Planted) -> str:
        return f"{len(table.true_columns & set(self.selected))} true of {len(self.selected)}"


def _python(*arguments: object) -> tuple[Measured, float]:
    """What a process reports, and how long it ran."""
    run = python(*arguments).checked()
    return Measured(run.printed["seconds"], run.megabytes, run.printed["selected"]), run.seconds


def _sqlfs(job: str, source: Path, *options: str, repeats: int = 1) -> Measured:
    command = "-m", "sqlfs_cli", job, source, "--target", "class", "--json", *options
    runs = [_python(*command) for _ in range(repeats)]
    return runs[0][0]._replace(seconds=median(whole for _, whole in runs))


def _sql(database: Path, statement: str, repeats: int = 1) -> float:
    file = database.with_suffix(".sql")
    file.write_text(statement)
    return _python("-c", RUN_SQL, database, file, repeats)[0].seconds


@contextmanager
def _stored(table: Planted) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "planted.duckdb")
        _sql(database, f"create table t as {table.query}")
        yield database


def _plain_query(database: Path, table: Planted) -> float:
    keys = ", ".join(table.columns[:15])
    counts = f"select {keys}, count(*) as n from t group by {keys}, class"
    groups = f"select sum(n) - max(n) as inconsistent from ({counts}) group by {keys}"
    return _sql(database, f"select sum(inconsistent) from ({groups})", repeats=3)


def against_peers() -> None:
    table = planted(scaled(20_000))
    print_heading("Planted table, 20,000 x 50", "Seconds", "Times sqlfs", "Peak MB", "Columns")
    with _stored(table) as database:
        ours = _sqlfs("select", database, repeats=3)

        def report(label: str, run: Measured) -> None:
            ratio = f"{run.seconds / ours.seconds:.1f}"
            print_row(label, f"{run.seconds:.2f}", ratio, run.megabytes, run.found(table))

        report("`sqlfs select`", ours)
        report("`sqlfs select --method lanzi`", _sqlfs("select", database, "--method", "lanzi"))
        for peer, label in PEERS.items():
            report(label, _python("-m", "benchmarks.peers", peer, database)[0])


def by_size() -> None:
    print_heading(
        "Planted table", "Seconds", "Plain queries", "Times 1M x 50", "Peak MB", "Columns"
    )
    first = None
    for label, table, options in [
        ("1M x 50", planted(scaled(10**6)), []),
        ("1M x 50, continuous", planted(scaled(10**6), continuous=True), []),
        ("10M x 50, `--memory-limit 2GB`", planted(scaled(10**7)), ["--memory-limit", "2GB"]),
        ("100,000 x 50", planted(scaled(10**5)), []),
        ("100,000 x 500", planted(scaled(10**5), 500), []),
    ]:
        with _stored(table) as database:
            run = _sqlfs("select", database, *options)
            plain = run.seconds / _plain_query(database, table)
        first = first or run
        ratios = f"{plain:.1f}", f"{run.seconds / first.seconds:.2f}"
        print_row(label, f"{run.seconds:.1f}", *ratios, run.megabytes, run.found(table))


def _with_a_key(rows: int) -> Planted:
    """Twenty integers of 3 to 24 values and a key of 500,000. Four and the key cause a number."""
    small = {f"x{at}": f"hash(i, {at}) % {3 + at % 8 * 3}" for at in range(20)}
    columns = small | {"key": "hash(i, 20) % 500000"}
    drawn = ", ".join(f"({sql})::integer as {name}" for name, sql in columns.items())
    causes = "0.5 * x0 + 0.2 * x1 - 0.1 * x2 + 0.3 * (x3 > 5)::integer + hash(key) % 1000 / 300"
    noise = "(hash(i, 21) % 100000 + hash(i, 22) % 100000) / 25000"
    query = f"select {drawn}, {causes} + {noise} as class from range({rows}) as t(i)"
    return Planted(query=query, columns=[*columns], true_columns={"x0", "x1", "x2", "x3", "key"})


def in_scans() -> None:
    """A scan is one query that sums each column times the target."""
    print_heading("Rows", "Seconds", "One scan, s", "Scans", "Peak MB", "Columns")
    for rows in (scaled(4_000_000), scaled(40_000_000)):
        table = _with_a_key(rows)
        sums = ", ".join(f"sum({name} * class)" for name in table.columns)
        with _stored(table) as database:
            run = _sqlfs("select", database, "--memory-limit", "2GB")
            scan = _sql(database, f"select {sums} from t", repeats=3)
        cells = f"{run.seconds:.1f}", f"{scan:.2f}", f"{run.seconds / scan:.0f}", run.megabytes
        print_row(f"{rows:,}", *cells, run.found(table))


def wide_tables() -> None:
    print_heading("Wide table", "Seconds", "Peak MB", "Columns")
    for columns in (500, 5000):
        table = wide(2000, scaled(columns))
        with _stored(table) as database:
            run = _sqlfs("select", database)
        print_row(
            f"`select`, 2,000 x {columns:,}", f"{run.seconds:.1f}", run.megabytes, run.found(table)
        )
    for name in ("colon", "madelon"):
        run = _sqlfs("rank", data_folder("more") / f"{name}.csv", "--method", "merit")
        print_row(
            f"`rank --method merit`, {name}", f"{run.seconds:.1f}", run.megabytes, len(run.selected)
        )
