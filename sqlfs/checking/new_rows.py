"""A table's rows, as a stored run would read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.sources import find_table, open_table
from sqlfs.engines.table import Column, Table
from sqlfs.engines.templates import aliased
from sqlfs.errors import OptionError, SourceError
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.roles import Roles
from sqlfs.preparation.weights import weigh_rows
from sqlfs.results import FeatureResult
from sqlfs.results.features import GROUPS_THE_ROWS
from sqlfs.results.model import Model
from sqlfs.store.reading import Reader

_ROLES = ("count", "weight", "group", "exposure", "event")


@dataclass(frozen=True)
class NewRows:
    engine: DuckDBEngine
    table: Table
    name: str
    """The table's, as SQL."""
    result: FeatureResult
    warnings: list[str] = field(default_factory=list)
    """It grows as columns are read."""

    def role(self, role: str) -> Column | None:
        """The column that was the run's target, count, weight, group, exposure or event."""
        return _find(self.table, _name_of(self.result, role))

    def weighed(self, *, by_weight: bool) -> LabelledRows:
        nothing, any_column = frozenset[Column](), self.table.columns[0]
        count, weight = self.role("count"), self.role("weight") if by_weight else None
        roles = Roles(any_column, (), nothing, nothing, nothing, nothing, count, weight, None, None)
        return weigh_rows(LabelledRows(self.engine, self.table.relation), roles)

    @property
    def cluster_rows(self) -> float:
        """How many of the run's rows were one piece of evidence."""
        return max((each.cluster_rows for each in self.result.references), default=1)

    def reader(self, model: Model) -> Reader:
        reader = Reader(self.engine, self.table, self.result, model)
        reader.warnings = self.warnings
        return reader

    def summed(self, model: Model, columns: Mapping[str, str], condition: str) -> str:
        """A query for some expressions, and the sums `s0`, `s1` and so on of a model's points."""
        engine, reader = self.engine, self.reader(model)
        rows = engine.select(aliased({**columns, **reader.values}), self.table.relation, condition)
        return reader.summed(rows, engine.upload)


def open_rows(engine: DuckDBEngine, name: str, result: FeatureResult) -> NewRows:
    def needed(table: Table) -> list[Column]:
        names = [*result.selected, *(_name_of(result, role) for role in ("target", *_ROLES))]
        found = dict.fromkeys(filter(None, (_find(table, each) for each in names)))
        return [*found] or [table.columns[0]]

    stored = find_table(engine, name, "on")
    table = open_table(engine, stored, needed)
    for lacking in (each for each in result.selected if not _find(table, each)):
        raise SourceError(f"{name} has no column {lacking!r}, which run {result.run_id} selected.")
    return NewRows(engine, table, stored.sql(engine), result)


def _name_of(result: FeatureResult, role: str) -> str | None:
    if role == "group":  # It may have been detected.
        return next((each.name for each in result.columns if each.reason == GROUPS_THE_ROWS), None)
    return result.target if role == "target" else result.options.get(role)


def _find(table: Table, name: str | None) -> Column | None:
    try:
        return None if name is None else table.column(name, "on")
    except OptionError:
        return None
