"""The commands: each calls the function of its name, and prints what that returns."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any, TypeVar

import typer

import sqlfs
from sqlfs import options as declared
from sqlfs.declaration import Several, as_tuple, option, whole
from sqlfs_cli.options import command
from sqlfs_cli.output import Output

JobT = TypeVar("JobT", bound=declared.JobOptions)

app = typer.Typer(
    epilog="Example: sqlfs select bank.duckdb --target risk",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"sqlfs {sqlfs.__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version and exit.")


@app.callback()
def _sqlfs(version: Annotated[bool, _VERSION] = False) -> None:
    """Feature selection that runs where the data lives."""


def _job(
    run: Callable[[Any, JobT], sqlfs.Result | sqlfs.Score], source: Any, options: JobT, out: Output
) -> None:
    with out.progress() as progress:
        result = run(source, replace(options, progress=progress))
    out.show(result)


@command(app, "SOURCE", "bank.duckdb --target risk --exclude branch")
def select(source: str, options: declared.SelectOptions, out: Output) -> None:
    """Find the fewest columns that predict as well as all of them."""
    _job(sqlfs.select.run, source, options, out)


@command(app, "SOURCE", "bank.duckdb --target risk --top 3")
def rank(source: str, options: declared.RankOptions, out: Output) -> None:
    """Rank every column by what it adds to the others."""
    _job(sqlfs.rank.run, source, options, out)


@command(app, "SOURCE", "bank.duckdb --target risk --feature income --feature debt")
def score(source: str, options: declared.ScoreOptions, out: Output) -> None:
    """Count the inconsistency of one subset of columns."""
    _job(sqlfs.score.run, source, options, out)


@command(app, "SOURCE", "bank.duckdb --target risk --method merit --top 3")
def validate(source: str, options: declared.ValidateOptions, out: Output) -> None:
    """Compare the selection with all columns, on held-out rows."""
    _job(sqlfs.validate.run, source, options, out)


@command(app, "", "--results demo.duckdb")
def demo(_: str, options: declared.DemoOptions, out: Output) -> None:
    """Select from scikit-learn's Wisconsin breast cancer table."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer(as_frame=True)
    rows = table.data.assign(diagnosis=table.target_names[table.target])
    _job(sqlfs.select.run, rows, declared.SelectOptions("diagnosis", **vars(options)), out)


@command(app, "FILE DATABASE", "clients.csv bank.duckdb --table clients --replace")
def load(file: str, options: declared.LoadOptions, out: Output) -> None:
    """Copy a data file into a table of a .duckdb file."""
    loaded = sqlfs.load.run(file, options)
    out.warn(loaded.warnings)
    shape = f"{loaded.rows:,} rows and {len(loaded.columns):,} columns"
    out.tell(asdict(loaded), f"Loaded {shape} into the table {loaded.table} of {options.database}.")


@command(app, "DATABASE", "bank.duckdb")
def runs(database: str, options: declared.Options, out: Output) -> None:
    """List the stored runs."""
    from sqlfs_cli.summaries import runs_table

    stored = sqlfs.runs(database)
    out.tell({"runs": stored}, runs_table(stored) if stored else f"{database} has no runs.")


@command(app, "DATABASE", "bank.duckdb --run 1")
def show(database: str, options: declared.ShowOptions, out: Output) -> None:
    """Print a stored run again."""
    out.show(sqlfs.show.run(database, options))


@command(app, "DATABASE", "bank.duckdb --keep-last 10")
def forget(database: str, options: declared.ForgetOptions, out: Output) -> None:
    """Delete stored runs."""
    deleted = sqlfs.forget.run(database, options)
    out.tell({"deleted": deleted}, f"Deleted {len(deleted)} run(s) from {database}.")


@command(app, "DATABASE", "bank.duckdb --output report.html")
def report(database: str, options: declared.ReportOptions, out: Output) -> None:
    """Write a stored run as one self-contained HTML page."""
    written = sqlfs.report.run(database, options)
    out.tell({"output": written}, f"Wrote {written}.")


@command(app, "DATABASE", "bank.duckdb --view clients_selected --replace")
def apply(database: str, options: declared.ApplyOptions, out: Output) -> None:
    """Make a view, table or file of a run's columns."""
    applied = sqlfs.apply.run(database, options)
    out.warn(applied.warnings)
    if applied.sql is not None and not out.as_json:
        # As it is, since a program reads it. Its literals hold no control character.
        print(applied.sql)
        return
    rows = "" if applied.rows is None else f", in {applied.rows:,} rows"
    out.tell(
        asdict(applied),
        f"The {applied.kind} {applied.name} has {len(applied.columns):,} column(s) for run "
        f"{applied.run_id}{rows}: {', '.join(applied.columns)}.",
    )


@command(app, "DATABASE", "bank.duckdb --on clients --min-d2 0.3")
def check(database: str, options: declared.CheckOptions, out: Output) -> None:
    """Check new rows for drift from a run. Exit with 3 if they fail."""
    out.show(sqlfs.check.run(database, options))


class _DiffFlags(declared.PageOptions):
    run: int | tuple[int, ...] = option(
        "The old run and then the new one, or only the new. Default: the newest selection.",
        "N",
        Several(whole(0), repeats=True),
        default=(),
    )


@command(app, "DATABASE", "bank.duckdb")
def diff(database: str, options: _DiffFlags, out: Output) -> None:
    """Say which columns entered and left the selection, and why."""
    *more, old, new = None, None, *as_tuple(options.run)
    if any(each is not None for each in more):
        raise sqlfs.OptionError("--run names at most two runs: the old one, and then the new.")
    out.show(sqlfs.diff(database, old, new, output=options.output))
