"""Opens DuckDB databases, and says in plain words why one cannot be opened.

DuckDB guards a file with a POSIX lock, which a process loses as soon as it closes any descriptor
of that file. So a file is only ever opened by the one DuckDB instance that this process has on it.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import as_utf8
from sqlfs.errors import SourceError, named, suggest

MAX_LOCK_WAIT_SECONDS = 2
"""Long enough for another sqlfs to store its run."""

_CONFIG = {
    "autoinstall_known_extensions": False,
    # Without this, DuckDB 1.x cannot open a file that 2.x created.
    "storage_compatibility_version": "v1.4.0",
}
_PAGE_BYTES = 4096
# DuckDB has no class of error for a lock. The last two are its words on Windows.
_LOCKED = re.compile(r"(?i)conflicting lock|already open in|used by another process")
_PRINT_HEADER = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read(12))"


@dataclass
class _Instance:
    connection: duckdb.DuckDBPyConnection
    read_only: bool
    cleanup: ExitStack
    threads: list[int] = field(default_factory=list)


_instances: dict[Path, _Instance] = {}
_instances_changed = threading.Condition()


def is_database(path: Path) -> bool:
    """Whether a file is a DuckDB database, whatever its name ends in."""
    return database_header(path)[8:] == b"DUCK"


def database_header(path: Path) -> bytes:
    """The start of a file that has the size of a database, as another process reads it."""
    if not path.is_file() or path.stat().st_size % _PAGE_BYTES:
        return b""
    look = [sys.executable, "-I", "-S", "-c", _PRINT_HEADER, str(path)]
    header = subprocess.run(look, capture_output=True, check=False)
    if header.returncode:
        raise SourceError(f"Cannot read {path}. Check its permissions, and close it elsewhere.")
    return header.stdout


def require_existing(path: Path) -> None:
    if path.exists():
        return
    alike = [each.name for each in path.parent.glob("*") if each.suffix == path.suffix]
    hint = suggest(path.name, sorted(alike), listed=5) if alike else "Check the path."
    raise SourceError(f"The file {path} does not exist. {hint}")


def open_memory() -> DuckDBEngine:
    instance = _start(":memory:", read_only=False)
    return _engine(instance.connection, instance.cleanup)


def open_database(path: Path, *, write: bool, create: bool = False) -> DuckDBEngine:
    if not create:
        require_existing(path)
    elif not path.exists():
        with open_draft(path) as (draft, file):
            publish(draft, file, path)
    is_other_file = False
    with suppress(SourceError):  # Windows lets nobody read a locked file. DuckDB will say so.
        is_other_file = path.exists() and not is_database(path)
    if is_other_file:
        raise SourceError(f"{path} is not a DuckDB database. Name a file that DuckDB wrote.")
    if write and path.exists() and not os.access(path, os.W_OK):
        raise SourceError(
            f"{path} is read-only. Make it writable or, to only read rows from it, "
            f"pass {named('results', 'FILE.duckdb')} or {named('save', False)}."
        )
    deadline = time.monotonic() + MAX_LOCK_WAIT_SECONDS
    while True:
        try:
            return _join(path, write)
        except duckdb.Error as error:
            if not _LOCKED.search(str(error)):
                raise SourceError(f"Cannot open {path}: {error}") from error
            if time.monotonic() > deadline:
                raise SourceError(
                    f"Another process holds the database {path}. Close it there (a notebook, the "
                    "DuckDB shell, a SQL editor) and try again, or pass sqlfs that program's own "
                    f"connection. DuckDB says: {error}"
                ) from error
            time.sleep(0.1)


@contextmanager
def open_draft(path: Path) -> Iterator[tuple[DuckDBEngine, Path]]:
    """A new database in a private folder beside `path`, which is removed afterwards."""
    with ExitStack() as cleanup:
        try:
            folder = tempfile.TemporaryDirectory(prefix=".sqlfs-", dir=path.parent)
            file = Path(cleanup.enter_context(folder), "draft.duckdb")
            engine = cleanup.enter_context(_join(file, write=True))
        except (OSError, duckdb.Error) as error:
            why = getattr(error, "strerror", error)
            raise SourceError(f"Cannot create {path}: {why}. Check its folder.") from error
        yield engine, file


def publish(draft: DuckDBEngine, file: Path, path: Path) -> bool:
    """Closes a draft and gives it the name `path`. False if that is taken or cannot be linked."""
    draft.rows("checkpoint")
    draft.close()
    # A log that a deleted database left behind would be replayed into this one.
    if not Path(f"{path}.wal").exists():
        with suppress(OSError):
            path.hardlink_to(file)
            return True
    return False


def _join(path: Path, write: bool) -> DuckDBEngine:
    """A connection to the instance that all threads share. A writer waits for the readers."""
    thread, key = threading.get_ident(), path.resolve()

    def leave() -> None:
        with _instances_changed:
            instance.threads.remove(thread)
            if not instance.threads:
                _instances.pop(key).cleanup.close()
                _instances_changed.notify_all()

    with _instances_changed:
        # A thread that is itself reading waits only briefly, since it could deadlock.
        is_reader = any(each.read_only and thread in each.threads for each in _instances.values())
        if not _instances_changed.wait_for(
            lambda: not (write and key in _instances and _instances[key].read_only),
            MAX_LOCK_WAIT_SECONDS if is_reader else None,
        ):
            raise SourceError(f"This program is still reading {path}. Write to it afterwards.")
        if key not in _instances:
            _instances[key] = _open(key, read_only=not write)
        instance, cleanup = _instances[key], ExitStack()
        instance.threads.append(thread)
        cleanup.callback(leave)
        return _engine(cleanup.enter_context(instance.connection.cursor()), cleanup)


def _open(path: Path, *, read_only: bool) -> _Instance:
    descriptor = _descriptor(path)
    # The program may know the file by another name, a hard link. Only Linux tells which.
    name = Path(f"/proc/self/fd/{descriptor}").resolve()
    is_unsure = descriptor is not None and not name.exists() and path.stat().st_nlink > 1
    database = as_utf8(str(name if name.exists() else path))
    if descriptor is None:
        with suppress(duckdb.ConnectionException):
            return _start(database, read_only=read_only)
    # The program has the file open already, and DuckDB admits only the same configuration.
    for as_reader in () if is_unsure else (False, True):
        try:
            connection = duckdb.connect(database, read_only=as_reader)
        except duckdb.ConnectionException:
            continue
        except duckdb.IOException:
            raise
        except duckdb.Error:
            if descriptor is not None:
                _lock_again(descriptor)
            break
        cleanup = ExitStack()
        return _Instance(cleanup.enter_context(connection), False, cleanup)
    raise SourceError(
        f"This program has {path} attached, or open under a name or with settings of its own. "
        "Pass that connection to sqlfs in place of the path."
    )


def _descriptor(path: Path) -> int | None:
    """A descriptor that this process has on the file."""
    # Linux and macOS list them. Elsewhere, try as many as a process may have by default.
    for number in [int(each.name) for each in Path("/dev/fd").glob("*")] or range(1024):
        with suppress(OSError):
            if os.path.samestat(os.fstat(number), path.stat()):
                return number
    return None


def _lock_again(descriptor: int) -> None:
    """Restores the lock that DuckDB drops when it opens and closes a file that it has attached."""
    import fcntl

    writes = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_RDWR
    fcntl.lockf(descriptor, (fcntl.LOCK_EX if writes else fcntl.LOCK_SH) | fcntl.LOCK_NB)


def _start(database: str, *, read_only: bool) -> _Instance:
    with ExitStack() as cleanup:
        spill = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sqlfs-"))
        config: dict[str, Any] = {**_CONFIG, "temp_directory": spill}
        connection = cleanup.enter_context(duckdb.connect(database, read_only, config))
        return _Instance(connection, read_only, cleanup.pop_all())


def _engine(connection: duckdb.DuckDBPyConnection, cleanup: ExitStack) -> DuckDBEngine:
    engine = DuckDBEngine(connection)
    engine.cleanup.push(cleanup)
    # Setting it at all fails in a notebook without ipywidgets, where it is off already.
    if engine.rows("select current_setting('enable_progress_bar')") == [(True,)]:
        engine.rows("set enable_progress_bar = false")
    return engine
