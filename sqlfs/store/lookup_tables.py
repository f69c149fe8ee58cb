"""The tables beside a view, which hold the lookups that are too large for its text."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlfs.engines.base import Arrays
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.lineage import mentions
from sqlfs.engines.duckdb.sources import LOOKUP_PREFIX, is_lookup_name
from sqlfs.errors import EngineError
from sqlfs.results.schema import OWNER_MARK

_COMMENT = OWNER_MARK + "a lookup of the view that it is named after; drop it with that view"


class LookupTables:
    def __init__(self, engine: DuckDBEngine, view: str, schema: str) -> None:
        """`schema` is the view's, in the current database."""
        self._engine, self._view, self._schema = engine, view, schema
        self._prefix = LOOKUP_PREFIX + re.sub(r"\W", "_", view.lower(), flags=re.ASCII) + "_"
        self._new: dict[str, Arrays] = {}

    def relation_of(self, columns: Arrays) -> str:
        """What the view's query may read once the tables are `made`."""
        # By chance no other table has this name. Without a schema, the view looks in its own.
        name = self._prefix + secrets.token_hex(4)
        self._new[name] = columns
        return name

    @contextmanager
    def made(self) -> Iterator[None]:
        """Around the making of the view. Afterwards, drops what only an earlier one needed."""
        engine, earlier, made = self._engine, self._of_earlier_view(), []
        try:
            for name, columns in self._new.items():
                with engine.scratch():
                    rows = engine.select("*", engine.upload(columns))
                    engine.rows(f"create table {self._path(name)} as {rows}")
                    made.append(name)
                engine.rows(f"comment on table {self._path(name)} is {engine.literal(_COMMENT)}")
            yield
        except BaseException:
            with suppress(EngineError):  # The user's own transaction is not rolled back.
                self._drop(made)
            raise
        if earlier:
            in_use = "\n".join(text for _, text in self._definitions())
            self._drop([name for name in earlier if not mentions(in_use, name)])

    def _of_earlier_view(self) -> list[str]:
        """Our tables for a view of this name, which may have been dropped, or renamed to it."""
        engine = self._engine
        literals = {"schema": engine.literal(self._schema), "comment": engine.literal(_COMMENT)}
        commented = engine.rows(engine.sql("apply/lookup_tables", **literals))
        if not (ours := [name for (name,) in commented if is_lookup_name(name)]):
            return []
        view = self._view.lower()
        replaced = "\n".join(text for name, text in self._definitions() if name.lower() == view)
        return [
            name
            for name in ours
            if name.rpartition("_")[0] + "_" == self._prefix or mentions(replaced, name)
        ]

    def _definitions(self) -> list[tuple[str, str]]:
        return self._engine.rows(self._engine.sql("apply/definitions"))

    def _drop(self, names: list[str]) -> None:
        for name in names:
            self._engine.rows(f"drop table {self._path(name)}")

    def _path(self, name: str) -> str:
        return f"{self._engine.schema_path(self._schema)}.{name}"
