"""The commands that turn a stored run into something to pass on."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

import sqlfs
from sqlfs_cli.options import OUTPUT, Database, Run, keywords, option, with_options
from sqlfs_cli.output import Output

app = typer.Typer()


@app.command(epilog="Example: sqlfs report bank.duckdb --output report.html")
@with_options(OUTPUT)
def report(
    database: Database,
    page: Annotated[str, typer.Option("--output", metavar="FILE.html", help="The page to write.")],
    run: Run = None,
    **options: Any,
) -> None:
    """Write a stored run as one self-contained HTML page."""
    output = Output.take_from(options)
    written = sqlfs.report(database, page, run)
    output.tell({"output": written}, f"Wrote {written}.")


@app.command(epilog="Example: sqlfs apply bank.duckdb --view clients_selected --replace")
@with_options(
    [
        option("--run", int, "N", "The run. Default: the latest of select or rank."),
        option("--view", str, "NAME", "Create a view, which follows the source."),
        option("--into", str, "TABLE", "Copy the rows into a table."),
        option("--output", str, "FILE.parquet", "Write the rows to a file."),
        option("--replace", bool, None, "Replace what has that name, unless it is the source."),
    ],
    OUTPUT,
)
def apply(database: Database, **options: Any) -> None:
    """Make a view, a table or a file of the selected columns and the target."""
    output = Output.take_from(options)
    applied = sqlfs.apply(database, **keywords(options))
    output.warn(applied.warnings)
    rows = "" if applied.rows is None else f", in {applied.rows:,} rows"
    output.tell(
        asdict(applied),
        f"The {applied.kind} {applied.name} has the {len(applied.columns) - 1:,} column(s) that "
        f"run {applied.run_id} selected and the target{rows}.",
    )
