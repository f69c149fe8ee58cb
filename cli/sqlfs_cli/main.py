"""The entry point: the commands, and errors without tracebacks."""

import atexit
import gc
import logging
import os
import signal
import sys
from pathlib import Path
from typing import TextIO

import sqlfs
from sqlfs_cli.commands import app


def main() -> None:
    # NumPy's idle threads would spin for a tenth of a second, on the cores that DuckDB needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Collecting garbage during imports, or at exit, takes time and frees next to nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Without a handler, Spark's bridge to Java logs a traceback for Ctrl-C.
    logging.basicConfig(handlers=[logging.NullHandler()])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sqlfs.in_shell.set(True)
    # Python has None for a stream that was closed before it started.
    sys.stdout, sys.stderr = sys.stdout or _nowhere(), sys.stderr or _nowhere()
    try:
        # On Windows, typer would replace a column pattern with the names of files that match it.
        app(prog_name="sqlfs", windows_expand_args=False)
    except (sqlfs.SqlfsError, OSError) as error:
        from sqlfs_cli.terminal import complain

        complain("Error", str(error))
        if isinstance(error, OSError):
            sys.stdout = _nowhere()  # What could not be written would be tried again at exit.
        sys.exit(1)


def _nowhere() -> TextIO:
    return Path(os.devnull).open("w", encoding="utf-8")
