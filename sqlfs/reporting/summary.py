"""The one summary of a result, which the terminal, the notebook and the page only lay out."""

from dataclasses import dataclass, field, replace

from sqlfs.progress import FINISHED
from sqlfs.reporting.grids import Grid, accuracies, fates, ranks, times_selected
from sqlfs.reporting.text import plural
from sqlfs.results import FeatureResult, Ranking, Result, Score, Selection, Validation


@dataclass(frozen=True)
class Summary:
    headline: str
    answer: list[str]
    """For a program: only the selected names, the verdict or the one figure."""
    columns: list[str]
    """The names that the headline speaks of."""
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Each is a value and what it is."""
    notes: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    """The main one first."""
    sql: str | None = None
    warnings: list[str] = field(default_factory=list)
    footer: str = ""


def summarize(result: Result | Score) -> Summary:
    """What a result says, as plain text. Names are as they are: see `printable`."""
    if isinstance(result, Score):
        headline = f"{_inconsistent(result)} for {result.target}"
        answer = [str(result.inconsistency_rate)]
        return Summary(headline, answer, result.features, sql=result.sql, warnings=result.warnings)
    if isinstance(result, Selection):
        summary = _selection(result)
    elif isinstance(result, Ranking):
        summary = _ranking(result)
    else:
        assert isinstance(result, Validation)
        summary = _validation(result)
    stored = "Not stored" if result.run_id is None else f"Stored as run {result.run_id}"
    footer = f"{stored}; method {result.method}, seed {result.seed}, {result.seconds:.1f} s."
    return replace(summary, warnings=result.warnings, footer=footer)


def _headline(result: FeatureResult) -> str:
    so_far = "" if result.stopped == FINISHED else f" so far ({result.stopped})"
    counts = f"{len(result.selected):,} of {plural(len(result.columns), 'column')}"
    return f"Selected {counts} for {result.target}{so_far}"


def _inconsistent(result: Selection | Score) -> str:
    rate = f"{result.inconsistency_rate:.2%}"
    return f"{result.inconsistent_rows:,} of {result.rows:,} rows are inconsistent ({rate})"


def _selection(result: Selection) -> Summary:
    figures = [
        (f"{result.inconsistency_rate:.2%}", "inconsistent with the selection"),
        (f"{result.baseline_rate:.2%}", "with all candidate columns"),
    ]
    figures += [
        (f"{each.inconsistency_rate:.2%}", "with no column")
        for each in result.best_subsets
        if not each.size
    ]
    weighted = " Every class counts equally." if result.options.get("class_weight") else ""
    notes = [
        f"{_inconsistent(result)}: another class prevails among the rows that match them in the "
        f"selected columns.{weighted}"
    ]
    if result.proof:
        notes += [f"{'Proven minimal' if result.proven_minimal else 'Lower bound'}: {result.proof}"]
    names = result.selected
    return Summary(_headline(result), names, names, figures, notes, [fates(result)])


def _ranking(result: Ranking) -> Summary:
    ranked = sum(column.rank is not None for column in result.columns)
    figures = [(f"{ranked:,}", "columns ranked"), (f"{result.sampled_rows:,}", "rows examined")]
    beyond_chance = [
        column.score > column.chance_score
        for column in result.columns
        if column.score is not None and column.chance_score is not None
    ]
    note = (
        "A column has merit where it tells apart rows that are of different classes and otherwise "
        "much alike. "
    )
    if beyond_chance:
        figures.insert(0, (f"{sum(beyond_chance):,}", "with merit beyond chance"))
        note += "Its score is how much better it does so than with the classes shuffled."
    else:
        note += "These merits are not corrected for chance, which favours columns of many values."
    names = result.selected
    return Summary(_headline(result), names, names, figures, [note], [ranks(result)])


def _validation(result: Validation) -> Summary:
    whose = result.selected.name if result.sweep[1:] else "selection"
    figures = [
        (f"{result.selected.accuracy:.1%}", f"right with the {whose}"),
        (f"{result.all.accuracy:.1%}", "with all columns"),
        (f"{result.majority_accuracy:.1%}", "by guessing the largest class"),
    ]
    split = (
        "trained on earlier rows and tested on later ones"
        if result.options.get("order_by")
        else "trained on one half and tested on the other, ten times over"
    )
    notes = [
        f"{result.options.get('classifier', 'A C4.5 decision tree')} predicted {result.target} "
        f"in {plural(result.sampled_rows, 'row')}, {split}."
    ]
    if result.method != "given":
        notes.append("The columns were selected anew each time, from the training rows alone.")
    if result.sweep[1:]:
        best = max(result.sweep, key=lambda variant: variant.accuracy)
        notes.append(f"The {best.name} did best, but the best of several is flattered by luck.")
    details = [accuracies(result), times_selected(result)]
    return Summary(result.verdict, [result.verdict], [], figures, notes, details)
