"""Results as a person reads them: the answer first."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

import sqlfs
from sqlfs_cli.terminal import plain

_MOST_UNSELECTED = 60
_MOST_NAMES_A_RUN = 6
_STYLES = {"selected": "green", "dropped": "", "skipped": "dim"}


def answer(result: sqlfs.Result | sqlfs.Score) -> list[str]:
    """Only the selected names, a line each, or the one figure."""
    if isinstance(result, sqlfs.Selection | sqlfs.Ranking):
        return result.selected
    if isinstance(result, sqlfs.Validation):
        return [result.verdict]
    assert isinstance(result, sqlfs.Score)
    return [str(result.inconsistency_rate)]


def summary(result: sqlfs.Result | sqlfs.Score) -> list[RenderableType]:
    if isinstance(result, sqlfs.Score):
        return [f"{_inconsistency(result)} on {', '.join(result.features)}."]
    if isinstance(result, sqlfs.Selection):
        body = _selection(result)
    elif isinstance(result, sqlfs.Ranking):
        body = _ranking(result)
    else:
        assert isinstance(result, sqlfs.Validation)
        body = _validation(result)
    stored = "Not stored" if result.run_id is None else f"Stored as run {result.run_id}"
    settings = f"method {result.method}, seed {result.seed}, {result.seconds:.1f} s"
    return [*body, plain(f"{stored}; {settings}.", "dim")]


def runs_table(runs: Sequence[dict[str, Any]]) -> Table:
    table = _table(">Run", "Started (UTC)", "Job", "Rows from", "Target", ">Rows", "Selected")
    for run in runs:
        names = run["selected"] or []
        more = f" and {len(names) - _MOST_NAMES_A_RUN} more" if names[_MOST_NAMES_A_RUN:] else ""
        stopped = "" if run["stopped"] == "finished" else f" ({run['stopped']})"
        _add_row(
            table,
            run["run_id"],
            f"{run['started_at']:%Y-%m-%d %H:%M}",
            f"{run['command']} {run['method']}{stopped}",
            (run["source_table"] or Path(run["source"]).name).replace('"', ""),
            run["target"],
            f"{run['rows']:,}",
            ", ".join(names[:_MOST_NAMES_A_RUN]) + more,
        )
    return table


def _selection(result: sqlfs.Selection) -> list[RenderableType]:
    statuses = list(_STYLES)
    features = sorted(result.columns, key=lambda f: (statuses.index(f.status), -(f.rows_lost or 0)))
    shown, footnote = _abridge(features)
    table = _table("Column", "Kind", "Status", "Reason")
    for each in shown:
        _add_row(table, each.name, each.kind, each.status, each.reason, style=_STYLES[each.status])
    baseline = f"; with all candidate columns, {result.baseline_rate:.2%}."
    lines = [_inconsistency(result) + baseline]
    if result.proof:
        lines.append(
            f"{'Proven minimal' if result.proven_minimal else 'Lower bound'}: {result.proof}"
        )
    return [_headline(result), *lines, "", table, *footnote, ""]


def _ranking(result: sqlfs.Ranking) -> list[RenderableType]:
    shown, footnote = _abridge(result.columns)
    table = _table(">Rank", "Column", ">Merit", ">Score", "Status", "Reason")
    for each in shown:
        merit = "" if each.merit is None else f"{each.merit:,.2f}"
        score = "" if each.score is None else f"{each.score:.4f} ± {each.standard_error:.4f}"
        cells = each.rank or "", each.name, merit, score, each.status, each.reason
        _add_row(table, *cells, style=_STYLES[each.status])
    return [_headline(result), "", table, *footnote, ""]


def _validation(result: sqlfs.Validation) -> list[RenderableType]:
    by_time = result.selected.f_p_value is None
    tests = [">p (McNemar)"] if by_time else [">p (t)", ">p (F)"]
    table = _table("Columns", ">Accuracy", ">How many", ">Tree nodes", *tests)
    for each in result.variants:
        p_values = [each.p_value, each.f_p_value][: len(tests)]
        _add_row(
            table,
            "none (majority class)" if each.name == "majority" else each.name,
            f"{each.accuracy:.1%}",
            f"{each.features:.1f}",
            "" if each.nodes is None else f"{each.nodes:.1f}",
            *("" if p is None else f"{p:.3f}" for p in p_values),
        )
    split = "later rows, from earlier ones" if by_time else "held-out halves (5x2)"
    how = f"Predicting {result.target} on {split}; {result.sampled_rows:,} rows."
    return [plain(result.verdict, "bold"), how, "", table, ""]


def _headline(result: sqlfs.Selection | sqlfs.Ranking) -> Text:
    so_far = "" if result.stopped == "finished" else f" so far ({result.stopped})"
    counts = f"{len(result.selected):,} of {len(result.columns):,} columns"
    return Text.assemble(
        plain(f"Selected {counts} for {result.target}{so_far}", "bold"),
        plain(": " if result.selected else ""),
        plain(", ".join(result.selected), "bold green"),
    )


def _inconsistency(result: sqlfs.Selection | sqlfs.Score) -> str:
    rate = f"{result.inconsistency_rate:.2%}"
    return f"{result.inconsistent_rows:,} of {result.rows:,} rows are inconsistent ({rate})"


def _abridge(features: Iterable[sqlfs.Feature]) -> tuple[list[sqlfs.Feature], list[str]]:
    shown, unselected = [], 0
    for feature in features:
        unselected += feature.status != "selected"
        if feature.status == "selected" or unselected <= _MOST_UNSELECTED:
            shown.append(feature)
    hidden = unselected - _MOST_UNSELECTED
    return shown, [f"... and {hidden:,} more; --json lists them all."] if hidden > 0 else []


def _table(*headings: str) -> Table:
    """A heading that starts with > is that of a column of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        justify: Any = "right" if heading.startswith(">") else "left"
        table.add_column(heading.removeprefix(">"), justify=justify, overflow="fold")
    return table


def _add_row(table: Table, *cells: object, style: str = "") -> None:
    table.add_row(*map(plain, cells), style=style)
