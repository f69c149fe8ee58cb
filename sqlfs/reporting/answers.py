"""What a result says, in a headline, a few figures and a few sentences."""

from dataclasses import dataclass, field

from sqlfs.progress import FINISHED
from sqlfs.reporting.reasons import plural
from sqlfs.results import FeatureResult, Ranking, Result, Score, Selection, Validation


@dataclass(frozen=True)
class Answer:
    headline: str
    columns: list[str] = field(default_factory=list)
    figures: list[tuple[str, str]] = field(default_factory=list)
    """Each is a value and what it is."""
    notes: list[str] = field(default_factory=list)


def answer(result: Result | Score) -> Answer:
    if isinstance(result, Selection):
        return _selection(result)
    if isinstance(result, Ranking):
        return _ranking(result)
    if isinstance(result, Validation):
        return _validation(result)
    assert isinstance(result, Score)
    return Answer(
        f"{result.inconsistent_rows:,} of {result.rows:,} rows are inconsistent "
        f"({result.inconsistency_rate:.2%}) for “{result.target}”",
        result.features,
    )


def _headline(result: FeatureResult) -> str:
    so_far = "" if result.stopped == FINISHED else f" so far ({result.stopped})"
    count = f"{len(result.selected):,}" if result.selected else "None"
    return (
        f"{count} of {plural(len(result.columns), 'column')} selected for “{result.target}”{so_far}"
    )


def _selection(result: Selection) -> Answer:
    figures = [
        (f"{result.inconsistency_rate:.2%}", "inconsistent with the selection"),
        (f"{result.baseline_rate:.2%}", "with all candidate columns"),
        *(
            (f"{subset.inconsistency_rate:.2%}", "with no column")
            for subset in result.best_subsets
            if not subset.size
        ),
    ]
    weighted = " Every class counts equally." if result.options.get("class_weight") else ""
    notes = [
        f"{result.inconsistent_rows:,} of {result.rows:,} rows are inconsistent: another class "
        f"prevails among the rows that match them in the selected columns.{weighted}"
    ]
    if result.proof:
        notes.append(
            f"{'Proven minimal' if result.proven_minimal else 'Lower bound'}. {result.proof}"
        )
    return Answer(_headline(result), result.selected, figures, notes)


def _ranking(result: Ranking) -> Answer:
    ranked = sum(column.rank is not None for column in result.columns)
    figures = [(f"{ranked:,}", "columns ranked")]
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
    figures.append((f"{result.sampled_rows:,}", "rows examined"))
    return Answer(_headline(result), result.selected, figures, [note])


def _validation(result: Validation) -> Answer:
    headline, accuracy, whose = result.verdict, f"{result.selected.accuracy:.1%}", "the selection"
    if len(result.sweep) > 1:
        best = max(result.sweep, key=lambda variant: variant.accuracy)
        accuracy, whose = f"{best.accuracy:.1%}", f"the {best.name}"
        headline = f"Of {len(result.sweep)} selections, {whose} predicted “{result.target}” best"
    figures = [
        (accuracy, f"right with {whose}"),
        (f"{result.all.accuracy:.1%}", "with all columns"),
        (f"{result.majority_accuracy:.1%}", "by guessing the largest class"),
    ]
    split = (
        "trained on earlier rows and tested on later ones"
        if result.options.get("order_by")
        else "trained on one half and tested on the other, ten times over"
    )
    notes = [
        f"{result.options.get('classifier', 'A C4.5 decision tree')} predicted “{result.target}” "
        f"in {plural(result.sampled_rows, 'row')}, {split}."
    ]
    if result.method != "given":
        notes.append("The columns were selected anew each time, from the training rows alone.")
    if len(result.sweep) > 1:
        notes.append("The best of several is flattered by luck, so small gaps say little.")
    return Answer(headline, result.options.get("features", []), figures, notes)
