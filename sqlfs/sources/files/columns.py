"""Gives a table of text cells its names and types. Every format but Parquet ends here."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, OptionError, SourceError
from sqlfs.sources.files.choice import choose_notations
from sqlfs.sources.files.conversion import SURPRISE, checked_value, surveyed_value
from sqlfs.sources.files.notations import DAY_FIRST, MONTH_FIRST, NUMBERS
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.survey import Survey, survey_columns
from sqlfs.sources.files.text import log

_SAMPLE_ROWS = 1024
# The time that DuckDB takes to plan the checks of a sample's types grows with the width squared.
_SAMPLED_WIDTH = 200
_MOSTLY = 0.5


@dataclass(frozen=True)
class Cells:
    relation: str
    """SQL that can follow FROM, with a text column c0, c1, ... for each name."""
    names: list[str]
    nominal: Collection[int] = ()
    """The positions of the columns that the file declares to be text."""
    point_is_usual: bool = True
    """Whether 1.234 is a fraction when nothing else in the file tells."""

    def name(self, position: int) -> str:
        return self.names[position] or f"column{position + 1}"


def typed_table(engine: DuckDBEngine, cells: Cells, options: ReadOptions) -> Table:
    """Types the columns by the first rows, or by all of them if a later cell does not fit."""
    if options.date_format:
        _check_date_format(engine, options.date_format)
    if len(cells.names) <= _SAMPLED_WIDTH:
        sample = f"(select * from {cells.relation} limit {_SAMPLE_ROWS})"
        rows, surveys = survey_columns(engine, sample, options)
        if rows < _SAMPLE_ROWS:
            return _convert(engine, cells, surveys, options, sampled=False)
        if all(_is_settled(surveys[at]) for at in _kept_positions(cells, surveys)):
            with suppress(EngineError, SourceError):
                return _convert(engine, cells, surveys, options, sampled=True)
    _, surveys = survey_columns(engine, cells.relation, options)
    return _convert(engine, cells, surveys, options, sampled=False)


def _is_settled(sample: Survey) -> bool:
    return bool(sample.values) and not (sample.fits(DAY_FIRST) and sample.fits(MONTH_FIRST))


def _check_date_format(engine: DuckDBEngine, date_format: str) -> None:
    try:
        engine.rows(f"select try_strptime('', {engine.literal(date_format)}) is null")
    except EngineError as error:
        raise OptionError(
            f"--date-format {date_format!r} is no strptime format. Give one such as %d/%m/%Y."
        ) from error


def _convert(
    engine: DuckDBEngine,
    cells: Cells,
    surveys: Mapping[int, Survey],
    options: ReadOptions,
    *,
    sampled: bool,
) -> Table:
    kept = _kept_positions(cells, surveys)
    if not kept:
        raise SourceError("It has no values. Export it again.")
    free = {at: surveys[at] for at in kept if at not in cells.nominal}
    chosen = choose_notations(engine, free, cells.name, options, cells.point_is_usual)
    write = checked_value if sampled else surveyed_value
    values = (write(engine, f"c{at}", surveys[at], chosen.get(at), options) for at in kept)
    dropped = sorted(set(range(len(cells.names))) - set(kept))
    query = engine.sql(
        "readers/convert",
        cells=cells.relation,
        values=comma_list(
            f"{value} as {engine.quote(cells.name(at))}"
            for at, value in zip(kept, values, strict=True)
        ),
        dropped=comma_list(["''", *(f"c{at}" for at in dropped)]),
        surprise=SURPRISE,
    )
    table = engine.describe(engine.materialize(query))
    for at in sorted(free.keys() - chosen.keys()):
        _warn_if_nearly_typed(cells.name(at), surveys[at])
    _warn_of_totals(engine, table)
    return table


def _kept_positions(cells: Cells, surveys: Mapping[int, Survey]) -> list[int]:
    """Leaves out the columns with neither name nor values that lie beside the table."""
    used = [
        at
        for at, name in enumerate(cells.names)
        if name or any("blank" not in group.traits for group in surveys[at].groups)
    ]
    if not used or not surveys[0].groups:
        return []
    return used if any(cells.names) else list(range(used[-1] + 1))


def _warn_if_nearly_typed(name: str, survey: Survey) -> None:
    """One stray word turns a column of numbers into categories, which the user should know."""
    total = sum(group.cells for group in survey.values)
    numbers = {real.name for _, real in NUMBERS.values()}
    dates = {"iso", "day first", "month first", "month name"}
    for kind, traits in [("numbers", numbers), ("dates", dates)]:
        alike = [group for group in survey.values if group.traits & {*traits, "decorated"}]
        if survey.all("digits") or sum(group.cells for group in alike) <= _MOSTLY * total:
            continue
        # Without a stray value, the column mixes notations, and the rarest is at fault.
        odd = [group for group in survey.values if not group.traits & traits] or survey.values
        log.warning(
            "Column %r looks like %s but is read as text, because of %r. "
            "Mend such values, or name them with --missing if they stand for none.",
            name,
            kind,
            min(odd, key=lambda group: (group.cells, group.example)).example[:40],
        )
        return


def _warn_of_totals(engine: DuckDBEngine, table: Table) -> None:
    labels = next((column for column in table.columns if column.family is Family.TEXT), None)
    if labels:
        query = engine.sql("readers/totals", table=table.relation, label=labels.sql)
        for (label,) in engine.rows(query):
            log.warning(
                "The last row, %r, looks like totals but is read as data. Delete it.", label
            )
