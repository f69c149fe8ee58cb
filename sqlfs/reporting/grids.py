"""A summary's parts, and a result's details as grids of text."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sqlfs.reporting.effects import mean_text
from sqlfs.results import Feature, FeatureResult, Selection, Validation, Variant
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.results.validation import ALL, MAJORITY

T = TypeVar("T")

TOSS_UP, HAS_TWIN = "toss-up", "has twin"
# The frequency from which a column is a sure choice. Stability selection uses 0.6 to 0.9.
SURE = 0.8
_MAX_SUBSTITUTES = _MAX_REASONS = 3
_LEGEND = {
    "Gain": "explained beyond the columns above",
    "Alone": "explained by itself",
    "Lost": "by dropping it",
    "Picked": "by searches on parts of the rows",
}


@dataclass(frozen=True)
class Grid:
    title: str
    headings: dict[str, str]
    """Each with the role of its cells: name, kind, status, rank, number or reason."""
    rows: list[list[str]]
    footnote: str = ""
    rest: str = ""
    """Sums up the rows that `cut` left out."""

    def cut(self, limit: int, *, selected_too: bool = False) -> "Grid":
        """At most `limit` rows. Those of selected columns count only with `selected_too`."""
        rows, left_out, counted = [], Counter[str](), 0
        for row in self.rows:
            cells = dict(zip(self.headings.values(), row, strict=True))
            is_spared = cells.get("status") in (SELECTED, TOSS_UP, HAS_TWIN) and not selected_too
            counted += not is_spared
            if is_spared or counted <= limit:
                rows.append(row)
            else:
                left_out[f"{cells['status']} ({cells['reason']})" if "status" in cells else ""] += 1
        if not left_out:
            return self
        common = {why: n for why, n in left_out.most_common(_MAX_REASONS) if why and n > 1}
        link = ": " if sum(common.values()) == left_out.total() else ", among them "
        why = link + "; ".join(f"{n:,} {why}" for why, n in common.items()) if common else ""
        return replace(self, rows=rows, rest=f"And {left_out.total():,} more{why}.")


@dataclass
class Summary:
    headline: str
    answer: list[str]
    """For a program: only the selected names, the verdict or the one figure."""
    columns: list[str] = field(default_factory=list)
    """The names that the headline speaks of, in order of entry."""
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Each is a value and what it is."""
    lead_in: str = ""
    """The heading of the findings."""
    findings: dict[str, str] = field(default_factory=dict)
    """How the target moves with each of the first columns."""
    notes: list[str] = field(default_factory=list)
    """How to read the figures."""
    grids: list[Grid] = field(default_factory=list)
    """The main one first."""
    details: list[str] = field(default_factory=list)
    """For a reader who knows the method."""
    sql: str | None = None
    warnings: list[str] = field(default_factory=list)
    footer: str = ""
    doubts: dict[str, str] = field(default_factory=dict)
    """Those of `columns` that are no sure choice, each as `toss-up` or `has twin`."""
    failures: list[str] = field(default_factory=list)
    """Why a check did not pass."""

    @property
    def toss_ups(self) -> list[str]:
        """The `columns` that were seldom picked."""
        return [name for name, status in self.doubts.items() if status == TOSS_UP]

    @property
    def remarks(self) -> list[str]:
        """The notes, the main grid's footnote and the details, for a short layout."""
        footnotes = [grid.footnote for grid in self.grids[:1] if grid.footnote]
        return [*self.notes, *footnotes, *self.details]


def in_order_of_entry(result: FeatureResult) -> list[Feature]:
    """Of a selection, the selected columns first. A ranking is in order already."""
    if not isinstance(result, Selection):
        return list(result.columns)
    return sorted(
        result.columns,
        key=lambda column: (
            [SELECTED, DROPPED, SKIPPED].index(column.status),
            column.rank or len(result.columns) + 1,
            -(column.gain_alone or column.rows_lost or 0),
        ),
    )


def doubts(result: FeatureResult) -> dict[str, str]:
    """The selected columns that are no sure choice, in order of entry, each with its status.

    A column that shares the searches' picks with its substitutes holds information that is sure.
    """
    kept = {name.casefold() for name in result.options.get("keep", ())}
    frequencies, statuses = {each.name: each.frequency or 0 for each in result.columns}, {}
    for each in in_order_of_entry(result):
        if each.status != SELECTED or each.frequency is None or each.name.casefold() in kept:
            continue
        if sum(frequencies.get(name, 0) for name in (each.name, *each.substitutes)) < SURE - 1e-9:
            statuses[each.name] = TOSS_UP
        elif each.substitutes:
            statuses[each.name] = HAS_TWIN
    return statuses


def variant_label(name: str) -> str:
    return {ALL: "all columns", MAJORITY: "guessing"}.get(name, name)


def features_grid(result: FeatureResult) -> Grid:
    statuses = doubts(result)
    cells: dict[str, tuple[str, Callable[[Feature], str]]] = {
        "Rank": ("rank", lambda c: _number(c.rank, ",")),
        "Column": ("name", lambda c: c.name),
        "Kind": ("kind", lambda c: c.kind),
        "Status": ("status", lambda c: statuses.get(c.name, c.status)),
        "Gain": ("number", lambda c: _number(c.gain, "+z.1%")),
        "Alone": ("number", lambda c: _number(c.gain_alone, "z.1%")),
        "Lost": ("number", lambda c: _number(c.d2_lost, "z.1%")),
        "Picked": ("number", lambda c: _number(c.frequency, ".0%")),
        "Drift": ("number", lambda c: _number(c.drift, ".2f")),
        "Score": ("number", _score),
        "Merit": ("number", lambda c: _number(c.merit, ",.2f")),
        "Reason": ("reason", _reason),
    }
    if isinstance(result, Selection) and result.d2_low is not None:
        del cells["Alone"]  # A column's reason gives this figure where it matters.
    grid = _grid("Each column", in_order_of_entry(result), cells, "")
    notes = [f"{heading}: {text}." for heading, text in _LEGEND.items() if heading in grid.headings]
    return replace(grid, footnote=" ".join(notes))


def measures_grid(result: Validation) -> Grid:
    by_d2, by_time = result.all.d2 is not None, result.selected.f_p_value is None
    cells: dict[str, tuple[str, Callable[[Variant], str]]] = {
        "Predicted from": ("name", lambda v: variant_label(v.name)),
        "Columns": ("number", lambda v: f"{v.features:,.1f}"),
        "Explains (D2)": ("number", lambda v: _number(v.d2, "z.1%")),
        "Concordance": ("number", lambda v: _number(v.concordance, ".3f")),
        "Log loss": ("number", lambda v: _number(v.log_loss, ".3f")),
        "AUC": ("number", lambda v: _number(v.auc, ".3f")),
        "Balanced accuracy": ("number", lambda v: _number(v.balanced_accuracy, ".1%")),
        "Accuracy": ("number", lambda v: _number(v.accuracy, ".1%")),
        "Mean error": ("number", lambda v: "" if v.mae is None else mean_text(v.mae, None)),
    }
    if result.all.nodes is not None:
        cells["Tree nodes"] = "number", lambda v: _number(v.nodes, ",.1f")
    footnote = "Means over the folds."
    if result.options.get("judge") == "c45" or not by_d2:
        cells["p (McNemar)" if by_time else "p (t)"] = "number", lambda v: _number(v.p_value, ".3f")
        cells["p (F)"] = "number", lambda v: _number(v.f_p_value, ".3f")
        footnote += " With p below 0.05, the accuracy differs from that of all columns."
    return _grid("On held-out rows", result.variants, cells, footnote)


def stability_grid(result: Validation) -> Grid:
    times: dict[str, Counter[str]] = {variant.name: Counter() for variant in result.variants}
    for fold in result.fold_scores:
        times[fold.variant].update(fold.columns)
    sweep = [variant.name for variant in result.sweep]
    folds = len({fold.fold for fold in result.fold_scores})
    names = sorted(times[ALL], key=lambda name: [-times[variant][name] for variant in sweep])
    return Grid(
        f"Times selected, in {folds} folds",
        {"Column": "name"} | {variant.capitalize(): "number" for variant in sweep},
        [[name, *(str(times[variant][name]) for variant in sweep)] for name in names],
    )


def _grid(
    title: str, records: Sequence[T], cells: dict[str, tuple[str, Callable[[T], str]]], note: str
) -> Grid:
    """Leaves out a heading that has nothing under it."""
    texts = {heading: [cell(each) for each in records] for heading, (_, cell) in cells.items()}
    texts = {heading: column for heading, column in texts.items() if any(column)}
    rows = [list(row) for row in zip(*texts.values(), strict=True)]
    return Grid(title, {heading: cells[heading][0] for heading in texts}, rows, note)


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _score(column: Feature) -> str:
    """Shown only for merit. In a ranking by gain, the score is just a test statistic."""
    if column.score is None or column.merit is None:
        return ""
    error = "" if column.standard_error is None else f" ± {column.standard_error:.4f}"
    return f"{column.score:z.4f}{error}"


def _reason(column: Feature) -> str:
    if not column.substitutes:
        return column.reason
    names, hidden = column.substitutes[:_MAX_SUBSTITUTES], column.substitutes[_MAX_SUBSTITUTES:]
    others = f" or {len(hidden):,} more" if hidden else ""
    return f"{column.reason}; {', '.join(names)}{others} could stand in"
