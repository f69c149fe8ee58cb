"""The commands that work on a database and the runs stored in it."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

import sqlfs
from sqlfs_cli.options import FILE, OUTPUT, Database, Run, keywords, option, with_options
from sqlfs_cli.output import Output
from sqlfs_cli.summaries import runs_table

app = typer.Typer()

_REPLACE = option("--replace", bool, None, "Replace what already has that name.")


@app.command(epilog="Example: sqlfs load clients.csv bank.duckdb --table clients --replace")
@with_options(
    [
        option("--table", str, "NAME", "The table's name. Default: the file's."),
        _REPLACE,
        option("--target", str, "COL", "A column's name, which tells the header's row."),
    ],
    FILE,
    OUTPUT,
)
def load(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A data file.")],
    database: Database,
    **options: Any,
) -> None:
    """Copy a data file into a table."""
    output = Output.take_from(options)
    loaded = sqlfs.load(file, database, **keywords(options))
    output.warn(loaded.warnings)
    shape = f"{loaded.rows:,} rows and {len(loaded.columns):,} columns"
    output.tell(asdict(loaded), f"Loaded {shape} into the table {loaded.table} of {database}.")


@app.command(epilog="Example: sqlfs runs bank.duckdb")
@with_options(OUTPUT)
def runs(database: Database, **options: Any) -> None:
    """List the stored runs."""
    output = Output.take_from(options)
    stored = sqlfs.runs(database)
    output.tell({"runs": stored}, runs_table(stored) if stored else f"{database} has no runs.")


@app.command(epilog="Example: sqlfs show bank.duckdb --run 1")
@with_options(OUTPUT)
def show(database: Database, run: Run = None, **options: Any) -> None:
    """Print a stored run again."""
    Output.take_from(options).show(sqlfs.show(database, run))


@app.command(epilog="Example: sqlfs forget bank.duckdb --keep-last 10")
@with_options(
    [
        option("--run", list[int], "N", "A run to delete. Repeatable."),
        option("--keep-last", int, "N", "Delete all but the newest N."),
    ],
    OUTPUT,
)
def forget(database: Database, **options: Any) -> None:
    """Delete stored runs."""
    output = Output.take_from(options)
    deleted = sqlfs.forget(database, **keywords(options))
    output.tell({"deleted": deleted}, f"Deleted {len(deleted)} run(s) from {database}.")
