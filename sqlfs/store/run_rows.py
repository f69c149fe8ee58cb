"""One run's rows in the results tables."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlfs.engines.base import Arrays, Row
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.store.scorecard import Record


@dataclass(frozen=True)
class RunRows:
    engine: DuckDBEngine
    schema: str
    tables: Collection[str]
    """Those that exist."""
    run_id: int

    def records(self, table: str, order: str = "run_id", condition: str = "true") -> list[Record]:
        if table not in self.tables:
            return []
        return self.engine.records(self._sql("read", table=table, order=order, condition=condition))

    def arrays(self, table: str, columns: str, condition: str) -> Arrays:
        """In any order."""
        own = f"run_id = {self.run_id} and {condition}"
        return self.engine.arrays(self.engine.select(columns, f"{self.schema}.{table}", own))

    def query(self, query: str, **placeholders: object) -> list[Row]:
        return self.engine.rows(self._sql(query, **placeholders))

    def _sql(self, query: str, **placeholders: object) -> str:
        return self.engine.sql(
            f"store/{query}", schema=self.schema, run=self.run_id, **placeholders
        )
