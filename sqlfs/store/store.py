"""Reads and writes runs in one DuckDB database."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from sqlfs.engines.base import Arrays, Row
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.templates import aliased, comma_list
from sqlfs.errors import OptionError, StoreError, named
from sqlfs.results import Check, FeatureResult, Result
from sqlfs.results.schema import FORMAT_VERSION, LAYOUTS, OWN_NAMES, OWNER_MARK, TABLES, is_ours
from sqlfs.store.records import from_rows, to_rows
from sqlfs.store.run_rows import RunRows
from sqlfs.store.scorecard import Bulk, Record

# DuckDB needs many times a JSON text's size to parse it.
_ROWS_PER_INSERT = 500


class Store:
    def __init__(self, engine: DuckDBEngine, name: str) -> None:
        """Refuses a newer format. `name` is what messages call the database."""
        self.engine, self.name = engine, name
        self._inspect()

    def _inspect(self) -> None:
        engine = self.engine
        self._schema = engine.schema_path("main")
        listed = comma_list(map(engine.literal, OWN_NAMES))
        existing = engine.rows(engine.sql("store/existing", names=listed))
        # What to migrate is told by the columns, since a user may have dropped sqlfs_format.
        self._ours = {each[0]: each[2] for each in existing if is_ours(*each)}
        self._theirs = sorted({each[0] for each in existing} - self._ours.keys())
        if "sqlfs_format" in self._ours:
            query = engine.select("max(version)", f"{self._schema}.sqlfs_format")
            [(version,)] = engine.rows(query)
            if (version or 0) > FORMAT_VERSION:
                raise StoreError(
                    f"The results in {self.name} have format {version}, newer than the format "
                    f"{FORMAT_VERSION} that this sqlfs knows. Upgrade sqlfs, or store new runs "
                    f"elsewhere with {named('results')}."
                )

    def require_writable(self) -> None:
        if self._theirs:
            raise StoreError(
                f"{self.name} has a table or view named {self._theirs[0]} that sqlfs did not make "
                f"and will not touch. Rename it, or pass {named('results')} or "
                f"{named('save', False)}."
            )

    def save(self, result: Result) -> int:
        """Writes a run, whole or not at all, and returns its number."""
        with self._writing():
            [(run_id,)] = self.engine.rows(self._sql("next_run", version=FORMAT_VERSION))
            records = defaultdict(list)
            for table, rows in to_rows(result):
                if isinstance(rows, Bulk):
                    self._insert_bulk(table, rows, run_id)
                else:
                    records[table].append(rows | {"run_id": run_id})
            for table, own in records.items():
                self._insert(table, own)
        return int(run_id)

    def save_check(self, check: Check) -> int:
        with self._writing():
            [(check_id,)] = self.engine.rows(self._sql("next_check", version=FORMAT_VERSION))
            keys = {"check_id": check_id, "run_id": check.run_id}
            self._insert("sqlfs_drift", [vars(each) | keys for each in check.columns])
            self._insert("sqlfs_calibration", [vars(each) | keys for each in check.tenths])
            self._insert("sqlfs_checks", [vars(check) | keys | {"passed": check.passed}])
        return int(check_id)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A transaction, in which the tables have the newest format."""
        with self.engine.transaction():
            self._inspect()  # Another thread may have stored a run meanwhile.
            self.require_writable()
            if any(each.columns.keys() - self._ours.get(n, ()) for n, each in LAYOUTS.items()):
                self._migrate()
            yield

    def find(self, result: Result) -> int | None:
        """The number under which a result is stored, if it is."""
        self._inspect()
        ids = {(run["started_at"], run["seconds"]): run["run_id"] for run in self.summaries()}
        return ids.get((result.started_at, result.seconds))

    def summaries(self) -> list[Record]:
        return self.engine.records(self._sql("runs")) if "sqlfs_runs" in self._ours else []

    def load(self, run_id: int | None) -> Result:
        """A stored run; by default the newest."""
        return from_rows(self.run_rows(self.newest() if run_id is None else run_id))

    def run_rows(self, run_id: int) -> RunRows:
        self._require_runs([run_id])
        return RunRows(self.engine, self._schema, self._ours, int(run_id))

    def changes(self, old: int, new: int) -> list[Row]:
        """Each one's name, change, reason and reason before."""
        pair = f"select {int(new)} as run_id, {int(old)} as previous_run_id"
        changes = self._sql("changes", prefix=f"{self._schema}.", pairs=pair)
        ordered = f"{changes} order by change asc, rank asc, either.name asc"
        return [row[2:-1] for row in self.engine.rows(ordered)]

    def load_selection(self, run_id: int | None, option: str) -> FeatureResult:
        """A select or rank run; by default the newest. `option` is the one that names it."""
        result = self.load(self.newest(but="validate") if run_id is None else run_id)
        if not isinstance(result, FeatureResult):
            raise OptionError(
                f"Run {run_id} is a {result.command} run, which has no single selection. "
                f"Name a select or rank run with {named(option)}."
            )
        return result

    def newest(self, but: str | None = None) -> int:
        if runs := [run["run_id"] for run in self.summaries() if run["command"] != but]:
            return int(runs[-1])
        raise StoreError(f"{self.name} has no stored runs to use. Run `sqlfs select` first.")

    def delete(self, run_ids: Sequence[int]) -> None:
        self._require_runs(run_ids)
        tables = sorted((self._ours.keys() & TABLES) - {"sqlfs_format"}) if run_ids else []
        runs = comma_list(map(int, run_ids))
        with self.engine.transaction():
            for table in tables:
                self.engine.rows(self._sql("delete", table=table, runs=runs))

    def _require_runs(self, run_ids: Sequence[int]) -> None:
        stored = [run["run_id"] for run in self.summaries()]
        for run_id in run_ids:
            if run_id not in stored:
                known = f"The newest is {stored[-1]}" if stored else "It has none"
                raise StoreError(f"{self.name} has no run {run_id}. {known}; see `sqlfs runs`.")

    def _sql(self, query: str, **placeholders: object) -> str:
        return self.engine.sql(f"store/{query}", schema=self._schema, **placeholders)

    def _migrate(self) -> None:
        """Makes the tables that are missing, and takes the others from any format to the newest."""
        quote, literal = self.engine.quote, self.engine.literal
        for name, definition in self.engine.rows(self._sql("before_format_2")):
            self._redefine(name, definition)
        statements = []
        for name, layout in TABLES.items():
            path, present = f"{self._schema}.{name}", self._ours.get(name, ())
            new = [
                f"{quote(c)} {sql}" for c, (sql, _) in layout.columns.items() if c not in present
            ]
            if present:
                statements += [f"alter table {path} add column {column}" for column in new]
            else:
                statements.append(f"create table {path} ({comma_list(new)})")
        changes = self._sql("changes", prefix="", pairs=self._sql("previous_runs"))
        statements.append(self._sql("views", changes=changes))
        for name, layout in LAYOUTS.items():
            path, kind = f"{self._schema}.{name}", "table" if name in TABLES else "view"
            statements.append(f"comment on {kind} {path} is {literal(OWNER_MARK + layout.purpose)}")
            statements += [
                f"comment on column {path}.{quote(column)} is {literal(meaning)}"
                for column, (_, meaning) in layout.columns.items()
            ]
        self.engine.rows(";\n".join(statements))
        if "sqlfs_format" not in self._ours:
            self._insert("sqlfs_format", [{"version": FORMAT_VERSION, "last_run_id": 0}])

    def _redefine(self, table: str, definition: str) -> None:
        """Keeps the rows in their order, and the user's indexes."""
        engine, path = self.engine, f"{self._schema}.{table}"
        indexes = engine.rows(self._sql("indexes", table=table))
        with engine.scratch():
            copy = engine.materialize(f"select * from {path} order by rowid asc")
            engine.rows(self._sql("migrate_to_2", table=table, definition=definition, copy=copy))
        for name, is_unique, keys, comment in indexes:
            index, unique = engine.quote(name), "unique " * is_unique
            engine.rows(f"create {unique}index {index} on {path} ({comma_list(keys)})")
            if comment:
                engine.rows(f"comment on index {self._schema}.{index} is {engine.literal(comment)}")

    def _insert(self, table: str, records: Sequence[Record]) -> None:
        def as_json(value: object) -> str:
            return self.engine.literal(json.dumps(value, ensure_ascii=False, default=str))

        types = {name: sql.split()[0] for name, (sql, _) in TABLES[table].columns.items()}
        for start in range(0, len(records), _ROWS_PER_INSERT):
            batch = records[start : start + _ROWS_PER_INSERT]
            rows = [{name: each.get(name) for name in types} for each in batch]
            query = self._sql("insert", table=table, rows=as_json(rows), types=as_json([types]))
            self.engine.rows(query)

    def _insert_bulk(self, table: str, bulk: Bulk, run_id: int) -> None:
        engine, arrays = self.engine, Arrays()
        shared = bulk.shared | {"run_id": run_id}
        columns = {name: engine.constant(v) for name, v in shared.items() if v is not None}
        for name, array in bulk.columns.items():
            items = {f"{name}_{at}": own for at, own in enumerate(array.reshape(len(array), -1).T)}
            arrays |= {item: np.ascontiguousarray(own) for item, own in items.items()}
            columns[name] = f"[{comma_list(items)}]" if array.ndim > 1 else comma_list(items)
        listed = aliased({engine.quote(name): sql for name, sql in columns.items()})
        with engine.registered(arrays) as relation:
            engine.rows(self._sql("insert_arrays", table=table, columns=listed, arrays=relation))
