"""Runs the user's own statements first. They hold passwords, so no log or error repeats them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import duckdb

from sqlfs.engines.duckdb.censor import censored, values_in
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database
from sqlfs.errors import EngineError, OptionError, SourceError, named


@contextmanager
def initialised(engine: DuckDBEngine, file: str | os.PathLike[str] | None) -> Iterator[bool]:
    """What the statements attach lasts until `close`.

    A USE among them lasts only for the block, so that sqlfs writes nothing to another database.
    Yields whether there was one.
    """
    if file is None:
        yield False
        return
    script = _read(Path(file).expanduser())
    engine.censor = partial(censored, secrets=values_in(script))
    home = _current_schema(engine)
    engine.cleanup.callback(_detach_all_but, engine, _databases(engine))
    try:
        if failure := _run(engine, script):
            raise SourceError(f"{named('init')}: in {file}, {failure}")
        yield _current_schema(engine) != home
    finally:
        with suppress(EngineError):  # In a transaction that a failure has aborted.
            engine.rows(f"use {home}")


def _current_schema(engine: DuckDBEngine) -> str:
    [names] = engine.rows("select current_database(), current_schema()")
    return ".".join(map(engine.quote, names))


def _read(path: Path) -> str:
    try:
        if not is_database(path):
            return path.read_text(encoding="utf-8-sig")
        why = "it is a database"
    except (OSError, UnicodeError) as error:
        why = getattr(error, "strerror", "it is not UTF-8 text")
    # The user may have passed the statements, with their passwords, in place of a file's name.
    shown = "the file" if re.search(r"[\s=']", str(path)) else path
    raise OptionError(f"{named('init')} cannot read {shown}: {why}. Name a file of SQL statements.")


def _run(engine: DuckDBEngine, script: str) -> str | None:
    """What went wrong, if anything. Raising here would chain DuckDB's own message."""
    number = 0
    try:
        for statement in engine.connection.extract_statements(script):
            number += 1
            engine.connection.execute(statement).fetchall()
    except Exception as error:
        line = re.search(r"(?m)^LINE (\d+):", str(error))
        if isinstance(why := engine.translate(error), KeyboardInterrupt):
            raise KeyboardInterrupt from None
        if number:
            # A name that is not found may be a password without its quotes.
            names = [statement.query] if isinstance(error, duckdb.BinderException) else []
            return f"statement {number} fails. {censored(str(why), names)}"
        return f"{f'line {line[1]}' if line else 'a statement'} is not valid SQL."
    return None


def _databases(engine: DuckDBEngine) -> set[str]:
    return {name for (name,) in engine.rows("select database_name from duckdb_databases()")}


def _detach_all_but(engine: DuckDBEngine, kept: set[str]) -> None:
    for name in _databases(engine) - kept:
        engine.rows(f"detach {engine.quote(name)}")
