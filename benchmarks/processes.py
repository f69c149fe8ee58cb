"""Times whole processes. A child inherits the peak memory, so the parent holds no data."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    seconds: float
    megabytes: int
    printed: dict[str, Any]
    """The JSON object on the last line of its output."""
    error: str | None

    def checked(self) -> "Run":
        if self.error is not None:
            raise SystemExit(f"A run failed. Is the bench extra installed?\n{self.error}")
        return self


def python(*arguments: object, timeout: float = 3600) -> Run:
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        child = subprocess.Popen(command, stdout=out, stderr=err)
        alarm = threading.Timer(timeout, child.kill)
        alarm.start()
        try:
            _, child.returncode, usage = os.wait4(child.pid, 0)
        finally:
            alarm.cancel()
        seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss // 1024
        out.seek(0)
        err.seek(0)
        if child.returncode:
            last = ["no message", *err.read().splitlines()][-1]
            return Run(seconds, megabytes, {}, f"over {timeout:g} s" if seconds > timeout else last)
        return Run(seconds, megabytes, json.loads(["{}", *out.read().splitlines()][-1]), None)


def command(*arguments: object, timeout: float = 3600) -> Run:
    """A command of sqlfs, start-up included."""
    return python("-m", "sqlfs_cli", *arguments, "--json", timeout=timeout)


def made(shape: str, rows: int, columns: int, path: Path) -> Path:
    """One of `benchmarks.shapes`, as a database, a CSV or a Parquet file."""
    python("-m", "benchmarks.shapes", shape, rows, columns, path).checked()
    return path
