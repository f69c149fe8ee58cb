"""A run's lifetime: its source is opened, its result is stored, and nothing is left behind."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.errors import OptionError, SqlfsError, named
from sqlfs.options import ColumnOptions, FileOptions, JobOptions, ScoreOptions, SelectOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.progress import Progress
from sqlfs.results import FeatureResult, Result
from sqlfs.sources.exclusion import excluded_names, needed_columns
from sqlfs.sources.opening import connect, engine_for, holds_tables, open_source
from sqlfs.sources.source import Source, as_path
from sqlfs.store import Store
from sqlfs.store.preference import Preference, find_preference
from sqlfs.threads import one_thread
from sqlfs.version import __version__

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Session:
    source: Source
    progress: Progress
    options: JobOptions
    own_store: Store | None
    """The source's own results tables, if the run goes there."""
    started_at: datetime
    started: float
    preference: Preference | None

    @property
    def preferred(self) -> list[str]:
        """The names that the run of `prefer_run` selected."""
        return self.preference.names if self.preference else []

    def prepare(self, only: Sequence[str] | None = None) -> Dataset:
        engine, table = self.source.engine, self.source.table
        options = replace(self.options, exclude=excluded_names(table, self.options))
        return prepare(engine, table, options, only)

    def warnings(self, dataset: Dataset) -> list[str]:
        """What is doubtful about the rows, whatever the job."""
        unlabelled, roles = dataset.rows.unlabelled, dataset.roles
        target = " or ".join(repr(each.name) for each in (roles.target, roles.event) if each)
        left_out = f"{unlabelled:,} row(s) without a target were left out: {target} is missing."
        return [
            *self.source.warnings,
            *dataset.rows.warnings,
            *(each.warning for each in dataset.profiles if each.warning),
            *([left_out] if unlabelled else []),
            *(self.preference.warnings if self.preference else []),
        ]

    def finish(
        self, kind: type[R], dataset: Dataset, found: dict[str, Any], **in_effect: object
    ) -> R:
        """Saves a result, made of the fields that a job `found` and those that all fill alike."""
        given, preferred = vars(self.options), self.preference and self.preference.run_id
        shared = {
            "origin": self.source.origin,
            "target": dataset.roles.target.name,
            "method": given["method"],
            "seed": given["seed"],
            "options": _recorded(given | in_effect | {"prefer_run": preferred}),
            "version": __version__,
            "started_at": self.started_at,
            "seconds": time.perf_counter() - self.started,
            "rows": dataset.rows.count,
            "task": dataset.rows.task,
            "warnings": self.warnings(dataset) + found["warnings"],
        }
        if issubclass(kind, FeatureResult):
            shared["sql_types"] = {each.name: each.column.sql_type for each in dataset.profiles}
        return self._save(kind(**found | shared))

    def _save(self, result: R) -> R:
        """A result that cannot be stored is still returned, and says why."""
        if self.own_store is None and self.options.results is None:
            return result
        try:
            self.progress.report("Storing the run", 0.97)
            with self._store(create=True) as store:
                return replace(result, run_id=store.save(result))
        except (SqlfsError, OSError) as error:
            why = f"The run was not stored. {error}"
        except KeyboardInterrupt:
            why = "The run was not stored. It was interrupted."
            # Only the database knows whether the signal came before the commit.
            with suppress(SqlfsError), self._store(create=False) as store:
                if run_id := store.find(result):
                    return replace(result, run_id=run_id)
        return replace(result, save_error=why, warnings=[*result.warnings, why])

    def _store(self, *, create: bool) -> AbstractContextManager[Store]:
        own = self.own_store
        return nullcontext(own) if own else open_store(self.options.results, create=create)


def _recorded(options: dict[str, Any]) -> dict[str, Any]:
    """The options that shape a result, as JSON has them. The source may hold secrets."""
    shaping = (ColumnOptions.declared() | FileOptions.declared()).keys() - {"target"}
    apart = (JobOptions.declared().keys() - shaping) | {"method", "seed"}
    apart.remove("init")  # Only the name of the file, which `apply` asks for again.
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if name not in apart and value not in (None, (), math.inf)
    }


@contextmanager
def open_store(database: Any, *, write: bool = False, create: bool = False) -> Iterator[Store]:
    with connect(database, write=write or create, create=create) as engine:
        yield Store(engine, str(as_path(database) or "The database"))


@contextmanager
def open_session(
    source: Any, options: JobOptions, time_limit: float | None = None
) -> Iterator[Session]:
    started_at, started = datetime.now(UTC).replace(tzinfo=None), time.perf_counter()
    progress = Progress(options.progress, time_limit)
    on_spark = engine_for(source, options) == "spark"
    in_itself = _stores_in_itself(None if on_spark else source, options)
    progress.report("Reading", 0)
    only = options.features if isinstance(options, ScoreOptions) else None
    needed = partial(needed_columns, options=options, only=only)
    with ExitStack() as cleanup:
        opening = open_source(source, options, options.target, write=in_itself, needed=needed)
        opened = cleanup.enter_context(opening)
        store = None
        if in_itself and isinstance(opened.engine, DuckDBEngine):
            store = Store(opened.engine, str(as_path(source) or "The database"))
            store.require_writable()
        progress.report("Profiling the columns", 0.08)
        preferred = None
        if isinstance(options, SelectOptions) and options.prefer_run is not None:
            with _earlier_runs(source, opened, options, store) as earlier:
                preferred = find_preference(
                    earlier, options.prefer_run, opened.table, options.target
                )
        # The sample's products are small: more threads gain little, and change the rounding.
        cleanup.enter_context(one_thread())
        yield Session(opened, progress, options, store, started_at, started, preferred)
        with suppress(KeyboardInterrupt):  # The run is complete, and may be stored.
            cleanup.close()


@contextmanager
def _earlier_runs(
    source: Any, opened: Source, options: JobOptions, own: Store | None
) -> Iterator[Store]:
    """The store that the run goes to or, if it goes nowhere, that of its source."""
    file = as_path(options.results)
    if file and not file.exists():
        with open_memory() as empty:
            yield Store(empty, str(file))
    elif own is None and options.results is not None:
        with open_store(options.results) as store:
            yield store
    elif isinstance(opened.engine, DuckDBEngine) and holds_tables(source):
        yield own or Store(opened.engine, str(as_path(source) or "The database"))
    else:
        raise OptionError(
            f"{named('prefer_run')} needs the database of earlier runs. "
            f"Name it with {named('results')}."
        )


def _stores_in_itself(source: Any, options: JobOptions) -> bool:
    """Also refuses, before any work is done, a place for the results that cannot take them."""
    results, save, path = options.results, options.save, as_path(source)
    if results is None:
        if save and not holds_tables(source):
            raise OptionError(
                f"Only a database can store its own runs. Name one with {named('results')}."
            )
        # A connection is the user's own: it is left as it was unless they ask otherwise.
        return holds_tables(source) and (path is not None if save is None else save)
    file = as_path(results)
    if file and not file.exists():
        if not file.parent.is_dir():
            raise OptionError(
                f"{named('results')}: the folder {file.parent} does not exist. Create it."
            )
        return False
    is_source = file and path and path.is_file() and file.samefile(path)
    if (results is source or is_source) and holds_tables(source):
        return True
    with open_store(results, write=True) as store:
        store.require_writable()
    return False
