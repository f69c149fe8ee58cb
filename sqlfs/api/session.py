"""A run's lifetime: its source is opened, its result is stored, and nothing is left behind."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from sqlfs.api.settings import Settings, read_options, recorded
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import OptionError, SqlfsError
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import Progress
from sqlfs.results import Result
from sqlfs.sources.opening import Source, as_path, connect, holds_tables, open_in_duckdb
from sqlfs.sources.spark import open_in_spark, runs_on_spark
from sqlfs.store import Store
from sqlfs.version import __version__

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Session:
    source: Source
    progress: Progress
    settings: Settings
    own_store: Store | None
    """The source's own results tables, if the run goes there."""
    started_at: datetime
    started: float

    def warnings(self, dataset: Dataset) -> list[str]:
        """What is doubtful about the rows, whatever the job."""
        unlabelled, target = dataset.rows.unlabelled, dataset.roles.target.name
        left_out = f"{unlabelled:,} row(s) without a class were left out: {target!r} is missing."
        return [*self.source.warnings, *dataset.rows.warnings] + ([left_out] if unlabelled else [])

    def facts(self, dataset: Dataset, *options: object) -> dict[str, Any]:
        """The fields of a result that every job fills alike."""
        return {
            "origin": self.source.origin,
            "target": dataset.roles.target.name,
            "options": recorded(*options, read_options(self.settings)),
            "version": __version__,
            "started_at": self.started_at,
            "seconds": time.perf_counter() - self.started,
            "rows": dataset.rows.count,
        }

    def save(self, result: R) -> R:
        """A result that cannot be stored is still returned, and says why."""
        results = self.settings.get("results")
        if self.own_store is None and results is None:
            return result
        self.progress.report("Storing the run", 0.97)
        try:
            with ExitStack() as opened:
                store = self.own_store or opened.enter_context(open_store(results, create=True))
                return replace(result, run_id=store.save(result))
        except (SqlfsError, KeyboardInterrupt) as error:
            why = f"The run was not stored. {str(error) or 'It was interrupted.'}"
            return replace(result, save_error=why, warnings=[*result.warnings, why])


@contextmanager
def open_store(database: Any, *, write: bool = False, create: bool = False) -> Iterator[Store]:
    with connect(database, write=write or create, create=create) as engine:
        yield Store(engine, str(as_path(database) or "The database"))


@contextmanager
def open_session(
    source: Any, target: str, settings: Settings, time_limit: float | None = None
) -> Iterator[Session]:
    started_at, started = datetime.now(UTC).replace(tzinfo=None), time.perf_counter()
    progress = Progress(settings.get("progress"), time_limit)
    on_spark = runs_on_spark(source, settings)
    in_itself = _stores_in_itself(None if on_spark else source, settings)
    progress.report("Reading", 0)
    with (
        open_in_spark(source, settings)
        if on_spark
        else open_in_duckdb(source, target, settings, write=in_itself)
    ) as opened:
        store = None
        if in_itself and isinstance(opened.engine, DuckDBEngine):
            store = Store(opened.engine, str(as_path(source) or "The database"))
            store.require_writable()
        progress.report("Profiling the columns", 0.08)
        yield Session(opened, progress, settings, store, started_at, started)


def _stores_in_itself(source: Any, settings: Settings) -> bool:
    """Also refuses, before any work is done, a place for the results that cannot take them."""
    results, save, path = settings.get("results"), settings.get("save"), as_path(source)
    if results is None:
        if save and not holds_tables(source):
            raise OptionError("Only a database can store its own runs. Pass --results FILE.duckdb.")
        # A connection is the user's own: it is left as it was unless they ask otherwise.
        return holds_tables(source) and (path is not None if save is None else save)
    if save is False:
        raise OptionError("--results contradicts --no-save. Drop one.")
    file = as_path(results)
    if file and not file.exists():
        if not file.parent.is_dir():
            raise OptionError(f"--results: the folder {file.parent} does not exist. Create it.")
        return False
    if results is source or (file and path and holds_tables(path) and file.samefile(path)):
        return True
    with open_store(results, write=True) as store:
        store.require_writable()
    return False
