"""Lays a result's summary, and the list of runs, out for the terminal."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

import sqlfs
from sqlfs_cli.terminal import console, plain, write

_MAX_UNSELECTED = 40
_MAX_NAMES_A_RUN = 6
_STYLES = {"selected": "green", "has twin": "green", "toss-up": "yellow", "skipped": "dim"}
_STYLES |= {"added": "green", "removed": "yellow", "failed": "red"}


def print_summary(summary: sqlfs.Summary, *, only_answer: bool, whole: bool) -> None:
    """`whole` prints every grid, and all of its rows."""
    lines = summary.sql.split("\n") if summary.sql else summary.answer
    if not (summary.sql or only_answer):
        write(*_laid_out(summary, whole))
    elif sys.stdout.isatty():
        for line in lines:
            console().print(plain(line), soft_wrap=True)
    else:
        # A program reads this, so it is UTF-8 in any locale, and a name cannot span lines.
        shown = lines if summary.sql else map(sqlfs.printable, lines)
        sys.stdout.buffer.write("".join(f"{line}\n" for line in shown).encode())


def _laid_out(summary: sqlfs.Summary, whole: bool) -> Iterator[RenderableType]:
    """The answer first, then the main grid, the findings and the notes."""
    listed = Text(", ").join(_marked(name, summary.doubts.get(name)) for name in summary.columns)
    yield Text.assemble(plain(summary.headline, "bold"), ": " if listed else "", listed)
    if summary.figures:
        yield "; ".join(" ".join(figure) for figure in summary.figures) + "."
    yield from (plain(failure, "red") for failure in summary.failures)
    for at, grid in enumerate(summary.grids if whole else summary.grids[:1]):
        shown = grid if whole else grid.cut(_MAX_UNSELECTED)
        yield from (plain(grid.title, "bold") if at else "", _table(shown))
        yield from [f"{shown.rest} --json lists them all.", ""] if shown.rest else [""]
    if summary.findings:
        yield plain(summary.lead_in, "bold")
        for name, finding in summary.findings.items():
            yield Text.assemble("  ", plain(name, "green"), plain(f": {finding}"))
        yield ""
    for line in filter(None, [*summary.remarks, summary.footer]):
        yield plain(line, "dim")


def _marked(name: str, doubt: str | None) -> Text:
    shown = plain(name, f"bold {_STYLES[doubt or 'selected']}")
    return shown + Text(f" ({doubt})", "dim") if doubt else shown


def runs_table(runs: Sequence[dict[str, Any]]) -> Table:
    headings = {"Run": "number", "Started (UTC)": "", "Job": "", "Rows from": "", "Target": ""}
    headings |= {"Rows": "number", "Selected": ""}
    return _table(sqlfs.Grid("Runs", headings, [_run_cells(run) for run in runs]))


def _run_cells(run: dict[str, Any]) -> list[str]:
    names = run["selected"] or []
    more = f" and {len(names) - _MAX_NAMES_A_RUN} more" if names[_MAX_NAMES_A_RUN:] else ""
    stopped = "" if run["stopped"] == "finished" else f" ({run['stopped']})"
    return [
        str(run["run_id"]),
        f"{run['started_at']:%Y-%m-%d %H:%M}",
        f"{run['command']} {run['method']}{stopped}",
        (run["source_table"] or Path(run["source"]).name).replace('"', ""),
        run["target"],
        f"{run['rows']:,}",
        ", ".join(names[:_MAX_NAMES_A_RUN]) + more,
    ]


def _table(grid: sqlfs.Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading, role in grid.headings.items():
        is_number = role in ("number", "rank")
        table.add_column(plain(heading), justify="right" if is_number else "left", overflow="fold")
    for row in grid.rows:
        status = dict(zip(grid.headings.values(), row, strict=True)).get("status", "")
        table.add_row(*map(plain, row), style=_STYLES.get(status))
    return table
