"""A result's details as grids of text."""

from collections import Counter
from dataclasses import dataclass

from sqlfs.results import Feature, Ranking, Selection, Validation
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.results.validation import ALL, MAJORITY


@dataclass(frozen=True)
class Grid:
    title: str
    headings: dict[str, str]
    """Each with the role of its cells: name, kind, status, rank, number or reason."""
    rows: list[list[str]]
    footnote: str = ""


def variant_label(name: str) -> str:
    return {ALL: "all columns", MAJORITY: "largest class"}.get(name, name)


def _number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def fates(result: Selection) -> Grid:
    statuses = [SELECTED, DROPPED, SKIPPED]
    columns = sorted(result.columns, key=lambda c: (statuses.index(c.status), -(c.rows_lost or 0)))
    return Grid(
        "Each column",
        {"Column": "name", "Kind": "kind", "Status": "status", "Reason": "reason"},
        [[each.name, each.kind, each.status, each.reason] for each in columns],
    )


def ranks(result: Ranking) -> Grid:
    has_scores = any(column.score is not None for column in result.columns)
    measures = ["Score", "Merit"] if has_scores else ["Merit"]

    def cells(column: Feature) -> list[str]:
        error = "" if column.standard_error is None else f" ± {column.standard_error:.4f}"
        values = {"Score": _number(column.score, "z.4f") + error}
        values["Merit"] = _number(column.merit, ",.2f")
        shown = [values[measure] for measure in measures]
        return [_number(column.rank, ","), column.name, column.status, *shown, column.reason]

    headings = {"Rank": "rank", "Column": "name", "Status": "status"}
    headings |= dict.fromkeys(measures, "number") | {"Reason": "reason"}
    return Grid("Each column", headings, [cells(column) for column in result.columns])


def accuracies(result: Validation) -> Grid:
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
    return Grid(
        "Accuracy",
        {"Predicted from": "name"} | dict.fromkeys(measures, "number"),
        rows,
        "Means over the folds. A p below 0.05 says that the accuracy differs from that of all "
        "columns by more than chance would explain.",
    )


def times_selected(result: Validation) -> Grid:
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
