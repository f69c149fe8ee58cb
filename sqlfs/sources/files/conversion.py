"""Writes the SQL that turns a column of text cells into values. No notation means text."""

import re

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.sources.files.notations import Notation, matches, tidy
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.survey import Survey, is_one_of

SURPRISE = "error('a cell unlike those in the sample')"
# Printable ASCII that starts with no question mark and has no outer space.
_ORDINARY_TEXT = "[!->@-~]([ -~]*[!-~])?"


def surveyed_value(
    engine: DuckDBEngine, raw: str, survey: Survey, notation: Notation | None, options: ReadOptions
) -> str:
    """For a column whose every cell was surveyed: only the steps that its cells need."""
    cell = tidy(raw) if survey.any("untidy") else raw
    value = notation.read(cell) if notation else cell
    marks = [mark for mark in survey.marks if notation or mark in ("", *options.marks_among_text)]
    if marks:
        missing = " ".join(f"when {engine.literal(mark)} then null" for mark in marks)
        value = f"case {cell} {missing} else {value} end"
    return f"cast({value} as date)" if _has_whole_days(survey, notation, options) else value


def checked_value(
    engine: DuckDBEngine, raw: str, sample: Survey, notation: Notation | None, options: ReadOptions
) -> str:
    """For a column typed by a sample: fails the query on a cell that does not fit."""
    if notation is None:
        text = f"if({is_one_of(engine, tidy(raw), options.marks_among_text)}, null, {tidy(raw)})"
        return text if options.missing else f"if({matches(raw, _ORDINARY_TEXT)}, {raw}, {text})"
    cell = tidy(raw) if sample.any("untidy") else raw
    fits = matches(cell, notation.pattern)
    value = f"coalesce({notation.read(cell)}, {SURPRISE})"
    if _has_whole_days(sample, notation, options):
        fits, value = f"{fits} and not contains({raw}, ':')", f"cast({value} as date)"
    missing = is_one_of(engine, tidy(raw), options.marks_among_numbers)
    # The usual marks are no numbers, so the cheaper test can come first. The user's may be -999.
    if options.missing or options.date_format:
        return f"case when {missing} then null when {fits} then {value} else {SURPRISE} end"
    return f"case when {fits} then {value} when not {missing} then {SURPRISE} end"


def _has_whole_days(survey: Survey, notation: Notation | None, options: ReadOptions) -> bool:
    if notation is None or notation.sql_type != "timestamp":
        return False
    if notation.name == "given date":
        return not re.search("%-?[HIMSTXc]", options.date_format or "")
    return not survey.any("clock")
