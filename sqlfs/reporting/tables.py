"""A result's details as tables of text."""

from collections import Counter
from dataclasses import dataclass

from sqlfs.results import Feature, Ranking, Result, Selection, Validation
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.validation.folds import ALL, MAJORITY


@dataclass(frozen=True)
class Table:
    title: str
    headings: dict[str, str]
    """Each with the CSS class of its cells: name, kind, status, number or reason."""
    rows: list[list[str]]
    footnote: str = ""


def tables(result: Result) -> list[Table]:
    """The main one first."""
    if isinstance(result, Selection):
        return [_fates(result)]
    if isinstance(result, Ranking):
        return [_ranks(result)]
    assert isinstance(result, Validation)
    return [_accuracies(result), _times_selected(result)]


def variant_label(name: str) -> str:
    return {ALL: "all columns", MAJORITY: "largest class"}.get(name, name)


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _fates(result: Selection) -> Table:
    statuses = [SELECTED, DROPPED, SKIPPED]
    columns = sorted(result.columns, key=lambda c: (statuses.index(c.status), -(c.rows_lost or 0)))
    return Table(
        "Each column",
        {"Column": "name", "Status": "status", "Kind": "kind", "Why": "reason"},
        [[each.name, each.status, each.kind, each.reason] for each in columns],
    )


def _ranks(result: Ranking) -> Table:
    has_scores = any(column.score is not None for column in result.columns)
    measures = ["Score", "Merit"] if has_scores else ["Merit"]

    def cells(column: Feature) -> list[str]:
        error = "" if column.standard_error is None else f" ± {column.standard_error:.4f}"
        values = {"Score": _number(column.score, "z.4f") + error}
        values["Merit"] = _number(column.merit, ",.2f")
        shown = [values[measure] for measure in measures]
        return [_number(column.rank, ","), column.name, column.status, *shown, column.reason]

    headings = {"Rank": "number rank", "Column": "name", "Status": "status"}
    headings |= dict.fromkeys(measures, "number") | {"Why": "reason"}
    return Table("Each column", headings, [cells(column) for column in result.columns])


def _accuracies(result: Validation) -> Table:
    tests = ["p (McNemar)"] if result.selected.f_p_value is None else ["p (t)", "p (F)"]
    measures = ["Accuracy", "Columns", "Tree nodes", *tests]
    rows = [
        [
            variant_label(each.name),
            f"{each.accuracy:.1%}",
            f"{each.features:,.1f}",
            _number(each.nodes, ",.1f"),
            *(_number(p, ".3f") for p in [each.p_value, each.f_p_value][: len(tests)]),
        ]
        for each in result.variants
    ]
    return Table(
        "Accuracy",
        {"Predicted from": "name"} | dict.fromkeys(measures, "number"),
        rows,
        "Means over the folds. A p below 0.05 says that the accuracy differs from that of all "
        "columns by more than chance would explain.",
    )


def _times_selected(result: Validation) -> Table:
    times: dict[str, Counter[str]] = {variant.name: Counter() for variant in result.variants}
    for fold in result.fold_scores:
        times[fold.variant].update(fold.columns)
    sweep = [variant.name for variant in result.sweep]
    folds = len({fold.fold for fold in result.fold_scores})
    names = sorted(times[ALL], key=lambda name: [-times[variant][name] for variant in sweep])
    return Table(
        f"Times selected, in {folds} folds",
        {"Column": "name"} | {variant.capitalize(): "number" for variant in sweep},
        [[name, *(str(times[variant][name]) for variant in sweep)] for name in names],
    )
