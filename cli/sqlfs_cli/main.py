"""The entry point: the commands, and errors without tracebacks."""

import logging
import sys
from typing import Annotated

import typer

import sqlfs
from sqlfs_cli import exports, jobs, stored
from sqlfs_cli.terminal import complain

app = typer.Typer(
    help="Feature selection that runs where the data lives.",
    epilog="Example: sqlfs select bank.duckdb --target risk",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(jobs.app)
app.add_typer(stored.app)
app.add_typer(exports.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sqlfs {sqlfs.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Without a handler, Spark's bridge to Java logs a traceback for Ctrl-C.
    logging.basicConfig(handlers=[logging.NullHandler()])
    sqlfs.in_shell.set(True)
    try:
        app(prog_name="sqlfs")
    except sqlfs.SqlfsError as error:
        complain("Error", str(error))
        sys.exit(1)
