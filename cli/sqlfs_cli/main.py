"""The entry point: the commands, and errors without tracebacks."""

import atexit
import gc
import logging
import os
import signal
import sys

import click

import sqlfs
from sqlfs_cli.commands import COMMANDS
from sqlfs_cli.terminal import complain


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=COMMANDS,
    epilog="Example: sqlfs select bank.duckdb --target risk",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(sqlfs.__version__, message="sqlfs %(version)s")
def app() -> None:
    """Feature selection that runs where the data lives."""


def main() -> None:
    # NumPy's threads would spin for a tenth of a second, on the cores that DuckDB needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Imports make many objects and no garbage, and what is left at the end need not be traced.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Without a handler, Spark's bridge to Java logs a traceback for Ctrl-C.
    logging.basicConfig(handlers=[logging.NullHandler()])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sqlfs.in_shell.set(True)
    try:
        app(prog_name="sqlfs")
    except sqlfs.SqlfsError as error:
        complain("Error", str(error))
        sys.exit(1)
