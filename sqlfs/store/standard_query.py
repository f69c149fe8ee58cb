"""Writes a run's columns and predictions as one SELECT for DuckDB, PostgreSQL and Spark."""

import re
from dataclasses import replace

from sqlfs.engines.duckdb.engine import DuckDBEngine, duckdb_type, family_of
from sqlfs.engines.duckdb.init_file import initialised
from sqlfs.engines.duckdb.sources import find_table, has_table
from sqlfs.engines.standard import StandardSQL
from sqlfs.engines.table import Column, Table
from sqlfs.engines.templates import aliased
from sqlfs.errors import DataError, OptionError, named
from sqlfs.measures.points import inputs_read
from sqlfs.options import ApplyOptions
from sqlfs.results import FeatureResult
from sqlfs.results.model import Model
from sqlfs.store.prediction import Prediction
from sqlfs.store.selected import exposure_of, find_rows, pick, reopen
from sqlfs.store.standard_reading import StandardReader

# Spark takes seconds to parse this many, and a query is parsed each time that it runs.
_MAX_NUMBERS = 100_000
# PostgreSQL allows a SELECT 1,664 columns, of which a few are the steps' own.
_MAX_COLUMNS = 1600
_MAX_NAME_BYTES = 63  # PostgreSQL's.
_NAME = r'"((?:[^"]|"")+)"|([^."]+)'
_NO_MODEL = Model((), (0.0,), (), ())


def standard_query(
    own: DuckDBEngine, result: FeatureResult, options: ApplyOptions
) -> tuple[str, list[str], list[str]]:
    """With its columns, and warnings. `own` is the engine of the database that stores the run."""
    dialect, model = StandardSQL(), (options.predict and result.model) or _NO_MODEL
    table, warnings = _describe(own, dialect, result, options)
    table = _qualified(dialect, table, result, options)
    reader = StandardReader(own, table, result, model, dialect)

    def part_of(column: Column, part: str) -> str:
        from_one = " + 1" * (part == "weekday")
        return f"cast({reader.of_moment(column.name)[part]}{from_one} as bigint)"

    columns = pick(table, result, options, part_of)
    _require_room(model, len(columns))
    if options.predict:
        prediction = Prediction(reader, result.task, exposure_of(reader, table, result), columns)
        sql = prediction.query(table.relation, columns, dialect.values, in_order=False)
        names, warnings = [*columns, *prediction.outputs], warnings + prediction.warnings
    else:
        quoted = {dialect.quote(name): sql for name, sql in columns.items()}
        sql = dialect.select(aliased(quoted), table.relation)
        names, warnings = [*columns], warnings + reader.warnings
    return sql, names, [*dict.fromkeys(warnings + _caveats(dialect, names))]


def _describe(
    own: DuckDBEngine, dialect: StandardSQL, result: FeatureResult, options: ApplyOptions
) -> tuple[Table, list[str]]:
    """The rows under the alias `source`, with warnings."""
    origin, warnings = result.origin, []
    if options.on is None and origin.source_kind not in ("this database", "database"):
        raise OptionError(
            f"Run {result.run_id} read {origin.source}, which a query cannot name. Say with "
            f"{named('on')} which table it is to read. That need not be in this database."
        )
    with reopen(own, result, options) as engine, initialised(engine, options.init):
        if options.on is None:
            table = find_rows(engine, result)
        elif has_table(engine, options.on):
            table = engine.describe(find_table(engine, options.on, "on").sql(engine))
        else:
            table = Table(options.on, _as_in_the_run(result, options))
            warnings.append(
                f"This database has no table {options.on!r}, so the query takes its columns to "
                "have the names and types that they had in the run."
            )
    if options.on is None and origin.source_table is None:
        relation = re.sub(r"\r\n?", "\n", table.relation)
        if not re.sub("[\n\t]", "", relation).isprintable():
            raise DataError(
                f"The query of run {result.run_id} has a control character. Make it a view, and "
                f"name that with {named('on')}."
            )
        warnings.append("The run's own query is included as it was written, for DuckDB.")
    else:
        relation = _table_name(own, dialect, table.relation)
    return replace(table, relation=f"{relation} as source"), warnings


def _qualified(
    dialect: StandardSQL, table: Table, result: FeatureResult, options: ApplyOptions
) -> Table:
    """Each name follows the table's alias, since Spark would take a bare "name" for a string."""
    used = pick(table, result, replace(options, parts=False, predict=True), lambda *_: "")
    columns = (
        replace(each, sql=f"source.{dialect.quote(each.name)}") if each.name in used else each
        for each in table.columns
    )
    return replace(table, columns=tuple(columns))


def _as_in_the_run(result: FeatureResult, options: ApplyOptions) -> tuple[Column, ...]:
    """The columns of a table that is not at hand. It is not expected to have the outcome."""
    if unknown := [name for name in result.selected if name not in result.sql_types]:
        raise OptionError(
            f"Run {result.run_id} did not store the type of {unknown[0]!r}. Select again, or name "
            f"a table of this database with {named('on')}."
        )
    types = {name: result.sql_types[name] for name in result.selected}
    if result.origin.source_kind == "spark":
        types |= {name: "TIMESTAMP WITH TIME ZONE" for name in types if types[name] == "TIMESTAMP"}
    types |= {name: "DOUBLE" for name in [result.options.get("exposure")] if name}
    known = {name.casefold() for name in types}
    types |= {name: "VARCHAR" for name in options.carry if name.casefold() not in known}
    types = {name: duckdb_type(sql_type) for name, sql_type in types.items()}
    return tuple(Column(name, "", each, family_of(each)) for name, each in types.items())


def _table_name(engine: DuckDBEngine, dialect: StandardSQL, written: str) -> str:
    """Of up to three names with dots between them, each in double quotes or not."""
    if not re.fullmatch(rf"(?:{_NAME})(?:\.(?:{_NAME})){{0,2}}", written):
        raise OptionError(f"{named('on', written)} is no name of a table, such as sales.clients.")
    first, *others = (own.replace('""', '"') or bare for own, bare in re.findall(_NAME, written))
    is_keyword = (first,) in engine.rows(engine.sql("apply/keywords"))
    return ".".join([dialect.quote(first, always=is_keyword), *map(dialect.quote, others)])


def _require_room(model: Model, carried: int) -> None:
    dimensions = len(model.constant)
    numbers = sum(len(each.points) * (dimensions + 1) for each in model.lookups)
    numbers += dimensions * (len(model.slopes) + len(model.loadings))
    columns = carried + len(inputs_read(model)) + len(model.slopes) + len(model.lookups)
    columns += dimensions + len(model.classes)
    for count, limit, what in (
        (numbers, _MAX_NUMBERS, "values and points"),
        (columns, _MAX_COLUMNS, "columns for its inputs, terms and classes"),
    ):
        if count > limit:
            raise DataError(
                f"The query would need {count:,} {what}, and the limit is {limit:,}. Score the "
                f"rows in DuckDB with {named('view')}, {named('into')} or {named('output')}, or "
                "select a smaller model."
            )


def _caveats(dialect: StandardSQL, names: list[str]) -> list[str]:
    caveats = []
    if dialect.quoted:
        caveats.append(
            f"Names such as {next(iter(dialect.quoted))!r} need quotes, so on Spark first run "
            "`set spark.sql.ansi.doubleQuotedIdentifiers = true`."
        )
    if long := [name for name in names if len(name.encode()) > _MAX_NAME_BYTES]:
        caveats.append(f"PostgreSQL cuts names such as {long[0]!r} to {_MAX_NAME_BYTES} bytes.")
    if dialect.has_nul:
        caveats.append("A label holds a NUL, so PostgreSQL will refuse the query.")
    return caveats
