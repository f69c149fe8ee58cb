"""Gives a table of text cells its names and types. Every format but Parquet ends here."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table, require_width
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, SourceError, named
from sqlfs.sources.files.choice import choose_notations
from sqlfs.sources.files.notations import (
    FRACTION,
    NUMBERS,
    PLAIN_REAL,
    Notation,
    bound,
    matches,
    tidy,
)
from sqlfs.sources.files.reading import Cells, Reading
from sqlfs.sources.files.survey import Survey, Surveys, survey_columns
from sqlfs.sources.files.totals import find_totals
from sqlfs.sources.marks import MARKS_AMONG_TEXT, remarks_warning
from sqlfs.sources.tally import DATES, REAL, stays_text

_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 1024, 500_000
_MISFIT = "error('a cell unlike those in the sample')"
# Printable ASCII that starts with no question mark and has no outer space.
_PLAIN_TEXT = "[!->@-~]([ -~]*[!-~])?"
# One expression a column runs faster than one for a list of columns, but is slower to plan.
_MAX_UNLISTED_WIDTH, _MAX_FUSED_WIDTH = 100, 1500


def typed_table(reading: Reading, cells: Cells) -> Table:
    require_width(len(cells.names) - cells.names.count(""))
    table, warnings = _type_columns(reading, cells)
    if totals := find_totals(reading, table):
        reading.engine.release(table.relation)
        rest = reading.engine.sql("readers/without", cells=cells.relation, rows=comma_list(totals))
        table, warnings = _type_columns(reading, replace(cells, relation=f"({rest})"))
    reading.warnings.extend(warnings)
    return table


def _type_columns(reading: Reading, cells: Cells) -> tuple[Table, list[str]]:
    """Types the columns by the first rows, or by all of them if a later cell does not fit."""
    every = range(max(len(cells.names), 1))
    rows = min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // len(every))
    surveys = survey_columns(reading, f"(from {cells.relation} limit {rows})", every)
    if surveys[0].cells == rows:
        if unsure := [at for at in every if surveys[at].is_open and at not in cells.verbatim]:
            surveys |= survey_columns(reading, cells.relation, unsure)
        with suppress(EngineError, SourceError):
            return _convert(reading, cells, surveys)
        surveys = survey_columns(reading, cells.relation, every)
    return _convert(reading, cells, surveys)


def _convert(reading: Reading, cells: Cells, surveys: Surveys) -> tuple[Table, list[str]]:
    engine, kept = reading.engine, _kept_positions(cells, surveys)
    if not kept:
        raise SourceError("It has no values. Export it again.")
    free = {at: surveys[at] for at in kept if at not in cells.verbatim}
    chosen = choose_notations(reading, cells, free)
    # Columns that convert alike share one expression, so that the plan is small at any width.
    alike, items = defaultdict[str, list[int]](list), dict[int, str]()
    is_tall = len(kept) <= _MAX_UNLISTED_WIDTH and surveys[0].cells >= _MAX_SAMPLE_ROWS
    write = cache(partial(_value, reading))
    for at in kept:
        how = chosen.get(at), surveys[at].traits, "null" if surveys[at].remarks else _MISFIT
        if cells.has_columns and is_tall:
            items[at] = write(f"c{at}", *how)
        else:
            alike[write("raw", *how) if at in free else "raw"].append(at)
    lists = list[str]()
    for value, positions in alike.items():
        items |= {at: f"list{len(lists)}[{index}]" for index, at in enumerate(positions, 1)}
        listed = f"list_select(cells, '{[at + 1 for at in positions]}'::integer[])"
        lists.append(f"list_transform({listed}, lambda raw: {value}) as list{len(lists)}")
    unused = (f"cells[{at + 1}]" for at in range(len(cells.names)) if at not in items)
    parts = {"lists": comma_list(lists) or "*", "dropped": comma_list(["''", *unused])}
    query = engine.sql("readers/convert", cells=cells.relation, misfit=_MISFIT, **parts)
    values = comma_list(f"{items[at]} as {engine.quote(cells.name(at))}" for at in kept)
    if len(kept) <= _MAX_FUSED_WIDTH:
        typed = engine.materialize(f"select {values} from ({query})")
    else:
        typed = _unpack_wide(engine, values, query)
    doubts, signs = list[str | None](), dict[int, str | None]()
    for at, survey in free.items():
        if reading.is_nominal(cells.name(at)):
            continue
        doubts.append(_doubt(cells.name(at), survey, notation := chosen.get(at)))
        if notation and survey.shared & REAL and not survey.shared & DATES:
            mark = None if reading.options.decimal else "," if "," in notation.name else "."
            remedy = f"If not, pass {named('decimal', '.' if mark == ',' else ',')}"
            doubts += survey.assumptions(cells.name(at), mark, remedy)
            signs[at] = next(iter(survey.signs), None)
    table = engine.describe(typed)
    own = zip(kept, table.columns, strict=True)
    columns = tuple(replace(each, sign=signs[at]) if signs.get(at) else each for at, each in own)
    return replace(table, columns=columns), list(filter(None, doubts))


def _unpack_wide(engine: DuckDBEngine, values: str, lists: str) -> str:
    """On thousands of columns, two statements take half the time and memory of one."""
    listed = engine.materialize(lists)
    [(threads,)] = engine.rows("select current_setting('threads')")
    # Each thread would hold a buffer for every column. Stopping the others also frees the memory
    # that the first statement left with them.
    engine.configure({"threads": 1})
    typed = engine.materialize(f"select {values} from {listed}")
    engine.configure({"threads": threads})
    engine.release(listed)
    return typed


def _value(
    reading: Reading, raw: str, notation: Notation | None, traits: frozenset[str], misfit: str
) -> str:
    """SQL for the value of the cell `raw`, or `misfit` if it does not fit."""
    options = reading.options
    if notation is None:
        text = f"case when not {reading.is_mark(tidy(raw), MARKS_AMONG_TEXT)} then {tidy(raw)} end"
        return text if options.missing else f"if({matches(raw, _PLAIN_TEXT)}, {raw}, {text})"
    cell = tidy(raw) if "untidy" in traits else raw
    cell = bound(cell) if "limit" in traits else cell
    fits, value = matches(cell, notation.pattern), notation.read(cell)
    if notation is PLAIN_REAL:
        # Twice as fast as the pattern, and enough: the cast's only extras are nan, inf and 1_000.
        fits = f"{cell} between '-0' and ':' and not contains({raw}, '_')"
    if "few" in traits and "last zero" not in traits and traits & {"point", "comma"}:
        # A late 1.10 may be the twin of 1.1, which only a survey of all rows can tell.
        may_be = f"suffix({raw}, '0') and not suffix({raw}, '.0')"
        fits = f"{fits} and if({may_be}, not {matches(raw, FRACTION)}, true)"
    if notation.is_date and "clock" not in traits:
        fits, value = f"{fits} and not contains({raw}, ':')", f"cast({value} as date)"
    missing = f"({raw} = '' or {reading.is_mark(raw)} or {reading.is_mark(tidy(raw))})"
    # The default marks never parse as values. The user's can, such as -999, so test them first.
    if options.missing or options.date_format:
        fits = f"{fits} and not {missing}"
    value = f"coalesce(if({fits}, {value}, null), if(not {missing}, {misfit}, null))"
    if notation.is_number and reading.missing_numbers:
        marks = comma_list(reading.missing_numbers)
        return f"list_filter([{value}], lambda number: number not in ({marks}))[1]"
    return value


def _kept_positions(cells: Cells, surveys: Surveys) -> list[int]:
    """Leaves out the columns with neither name nor values that lie beside the table."""
    used = [at for at, name in enumerate(cells.names) if name or surveys[at].is_filled]
    if not used or not surveys[0].cells:
        return []
    return used if any(cells.names) else list(range(used[-1] + 1))


def _doubt(name: str, survey: Survey, notation: Notation | None) -> str | None:
    """A warning of what was lost or assumed in a column, or of why it stays text."""
    if notation and survey.remarks:
        remarks = (each for group in survey.remarks for each in group.examples)
        kind = "dates" if survey.shared & DATES else "numbers"
        return remarks_warning(name, sum(group.cells for group in survey.remarks), remarks, kind)
    if notation and "ahead" in survey.traits:
        return (
            f"In column {name!r}, {survey.example('ahead')!r} is taken to lie in the "
            f"{'past' if 'far ahead' in survey.traits else 'future'}. If not, write years in full."
        )
    if "padded" in survey.traits and notation in NUMBERS["."] + NUMBERS[","]:
        return (
            f"Column {name!r} is read as numbers, so {survey.example('padded')!r} loses its "
            f"leading zero. If it holds codes, name it in {named('nominal')}."
        )
    if notation or "digits" in survey.shared:
        return None
    if survey.shared & REAL and survey.has_long_codes:
        return stays_text(name, "fractions lie among whole numbers that a DOUBLE would round")
    if survey.shared & REAL and survey.doubt:
        return stays_text(name, survey.doubt)
    for kind, traits in [("numbers", REAL), ("dates", DATES)]:
        alike = sum(group.cells for group in survey.values if group.traits & {*traits, "with unit"})
        if 2 * alike > sum(group.cells for group in survey.values):
            # Without a stray value, the column mixes notations, and the rarest is at fault.
            odd = [group for group in survey.values if not group.traits & traits] or survey.values
            example = min(odd, key=lambda group: (group.cells, group.examples)).examples[0][:40]
            return (
                f"Column {name!r} looks like {kind} but is read as text, because of {example!r}. "
                f"Mend such values, or name them with {named('missing')} if they stand for none."
            )
    return None
