"""The one summary of a result, which the terminal, the notebook and the page only lay out."""

import math

from sqlfs.options import DEFAULT_RETAIN
from sqlfs.progress import FINISHED
from sqlfs.reporting.checks import check_summary, diff_summary
from sqlfs.reporting.effects import column_effects, mean_text, subject
from sqlfs.reporting.grids import (
    HAS_TWIN,
    SURE,
    TOSS_UP,
    Summary,
    doubts,
    features_grid,
    measures_grid,
    stability_grid,
)
from sqlfs.reporting.text import amount, plural
from sqlfs.results import Check, Diff, FeatureResult, Ranking, Result, Score, Selection, Validation
from sqlfs.results.base import COUNTS, SURVIVAL
from sqlfs.results.features import DROPPED, SELECTED
from sqlfs.results.validation import JUDGE_NAMES, NEGLIGIBLE_LOSS

SOUGHT = {
    "together": "columns that tell only together",
    "smallest": "the fewest consistent columns",
    "lanzi": "the lowest inconsistency rate",
    "core": "the columns that tell the most",
}
"""What each stage of the genetic search looks for."""
_MAX_FINDINGS = 5
_SCALE = (
    "On rows that were hidden while learning, explaining 0% is no better than guessing the "
    "average, and 100% is perfect."
)
_SCALES = {
    COUNTS: "On rows that were hidden while learning, explaining 0% is no better than one rate for "
    "all rows. 100% is out of reach, since counts vary by chance even if their rate is known.",
    SURVIVAL: "D2 is here the share of Cox's partial log likelihood that is explained, on rows "
    "that were hidden while learning: it is small even for a good model. Concordance is how often "
    "the riskier of two rows has its event first: 0.5 is guessing, and 1 is perfect.",
}
_DOUBTS = {
    HAS_TWIN: "If a column has a twin, either is needed: the two hold the same information.",
    TOSS_UP: f"A toss-up is selected, but under {SURE:.0%} of the searches picked it or a twin.",
}


def summarize(result: Result | Score | Check | Diff) -> Summary:
    """What a result says, as plain text. Control characters are not escaped: see `printable`."""
    if isinstance(result, Check):
        return check_summary(result)
    if isinstance(result, Diff):
        return diff_summary(result)
    if isinstance(result, Score):
        headline = f"{_inconsistency(result)} for {result.target}"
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
    is_default = result.method == "ga" and _is_forward(result)
    method = "forward selection" if is_default else f"method {result.method}"
    summary.footer = f"{stored}; {method}, seed {result.seed}, {result.seconds:.1f} s."
    summary.warnings = result.warnings
    return summary


def _is_forward(result: Result) -> bool:
    """Whether the selection is by held-out gain, and not by the inconsistency rate alone."""
    by_gain = isinstance(result, Selection) and result.d2 is not None and result.method != "lanzi"
    return by_gain and bool(result.options.get("screen"))


def _genetic_search(result: Selection) -> str:
    scored = f"The genetic search scored {plural(result.generations[-1].evaluations, 'subset')}"
    found = ", ".join(each.name for each in result.columns if each.found_with)
    return f"{scored}, and brought in {found}." if found else f"{scored}."


def _chosen(result: FeatureResult) -> Summary:
    """What `select` and `rank` say alike."""
    so_far = "" if result.stopped == FINISHED else f" so far ({result.stopped})"
    counts = f"{len(result.selected):,} of {plural(len(result.columns), 'column')}"
    chosen = [column for column in result.columns if column.status == SELECTED]
    summary = Summary(
        f"Selected {counts} for {result.target}{so_far}{_shortfall(result)}",
        result.selected,
        [column.name for column in sorted(chosen, key=lambda column: column.rank or math.inf)],
        grids=[features_grid(result)],
        doubts=doubts(result),
    )
    if result.d2 is not None:
        summary.figures = [(f"{result.d2:z.1%}", _meaning_of_d2(result))]
        if result.d2_all is not None:
            summary.figures.append((f"{result.d2_all:z.1%}", "at best, with any number of columns"))
        if result.concordance is not None:
            summary.figures.append((f"{result.concordance:.3f}", "concordance of the selection"))
        summary.notes = [
            _SCALES.get(result.task, _SCALE),
            *(note for status, note in _DOUBTS.items() if status in summary.doubts.values()),
        ]
    if result.d2 is not None and result.sampled_rows and result.sampled_rows < result.rows:
        summary.details = [_rows_seen(result)]
    if effects := column_effects(result)[:_MAX_FINDINGS]:
        label, *others = effects[0].means
        overall = "" if others else f" ({mean_text(effects[0].average(label), label)} overall)"
        summary.lead_in = subject(effects[0], result) + overall
        summary.findings = {effect.name: effect.sentence() for effect in effects}
    return summary


def _rows_seen(result: FeatureResult) -> str:
    steps = [f"The search saw a sample of {result.sampled_rows:,} of the {result.rows:,} rows."]
    if result.key_rows:
        steps.append("Keys were learnt from all of them.")
    if any(column.status == DROPPED for column in result.columns):
        was = "were" if result.checked_rows else "were not"
        steps.append(f"The dropped columns {was} tested on all of them.")
    if result.second_sample_rows:
        again = f"the search ran again on {result.second_sample_rows:,} rows"
        steps.append(f"Some were too faint for that sample, so {again}.")
    return " ".join(steps)


def _shortfall(result: FeatureResult) -> str:
    """Said if the selection keeps less of what all columns explain than the default promises."""
    if result.d2 is None or result.d2_all is None or result.d2 >= DEFAULT_RETAIN * result.d2_all:
        return ""
    points = round(100 * result.d2_all, 1) - round(100 * result.d2, 1)
    return f", {points:.1f} points short of the best" if points else ""


def _meaning_of_d2(result: FeatureResult) -> str:
    time = result.options.get("order_by")
    rows = f"later rows, within periods of {time}" if time else "held-out rows"
    low, high = result.d2_low, result.d2_high
    interval = "" if low is None else f"; 95% interval {low:z.1%} to {high:z.1%}"
    drift = f", but it drifts along {result.drifts_along}, so later rows may differ"
    meaning = f"of {result.target} explained on {rows} (D2{interval})"
    return meaning + drift if result.drifts_along else meaning


def _inconsistency(result: Selection | Score) -> str:
    rate = f"{result.inconsistency_rate:.2%}"
    if result.inconsistent_rows is None:
        return f"{rate} of the variance in {result.rows:,} rows is left within groups"
    return f"{result.inconsistent_rows:,} of {result.rows:,} rows are inconsistent ({rate})"


def _selection(result: Selection) -> Summary:
    summary = _chosen(result)
    weighted = ", every class counting equally" if result.options.get("class_weight") else ""
    is_forward, baseline = _is_forward(result), ""
    if result.baseline_rate != result.inconsistency_rate:
        baseline = f", against {result.baseline_rate:.2%} with all candidates"
    if result.inconsistency_rate is not None:
        summary.details.append(f"On the rows seen, {_inconsistency(result)}{baseline}{weighted}.")
    if result.generations:
        summary.details.append(_genetic_search(result))
    if result.proof:
        claim = "Proven minimal" if result.proven_minimal else "Lower bound"
        summary.details.append(f"{claim}: {result.proof}")
    if result.promise:
        summary.notes.insert(0, result.promise)
    if result.cost is not None:
        budget = result.options.get("budget")
        of_budget = "" if budget is None else f", of a budget of {amount(budget)}"
        summary.figures.append((amount(result.cost), f"spent{of_budget}"))
    if not is_forward:
        rate = f"{result.inconsistency_rate:.1%}"
        summary.figures.append((rate, "inconsistency on the rows seen, which is not an error rate"))
    return summary


def _ranking(result: Ranking) -> Summary:
    summary = _chosen(result)
    ranked = [column for column in result.columns if column.rank is not None]
    summary.figures.append((f"{len(ranked):,}", "columns ranked"))
    if result.method != "merit":
        return summary
    beyond_chance = [
        column.score > column.chance_score
        for column in ranked
        if column.score is not None and column.chance_score is not None
    ]
    note = (
        "A column has merit where it tells apart rows that differ in the target and are otherwise "
        "much alike. "
    )
    if beyond_chance:
        summary.figures.insert(0, (f"{sum(beyond_chance):,}", "with merit beyond chance"))
        note += "Its score is how much better it does so than with the target shuffled."
    else:
        note += "These merits are not corrected for chance, which favours columns of many values."
    summary.figures.append((f"{result.sampled_rows:,}", "rows examined"))
    summary.notes = [note]
    return summary


def _validation(result: Validation) -> Summary:
    ours, whole = result.selected, result.all
    whose = f"the {ours.name}" if result.sweep[1:] else "the selection"
    split = (
        "trained on earlier rows and tested on later ones"
        if result.options.get("order_by")
        else "trained on one half and tested on the other, ten times over"
    )
    judge = result.options.get("classifier") or JUDGE_NAMES[result.options.get("judge", "c45")]
    notes = [f"{judge} predicted {result.target} in {plural(result.sampled_rows, 'row')}, {split}."]
    if given := result.options.get("features"):
        notes.append(f"The selection was given: {', '.join(given)}.")
    else:
        notes.append("The columns were selected anew each time, from the training rows alone.")
    if result.sweep[1:]:
        best = max(result.sweep, key=lambda each: each.standing)
        notes.append(f"The {best.name} did best, but the best of several is flattered by luck.")
    figures = []
    if ours.d2 is not None:
        figures = [
            (f"{ours.d2:z.1%}", f"explained by {whose} ({round(ours.features, 1):g} columns)"),
            (f"{whole.d2:z.1%}", f"by all columns ({whole.features:,.0f})"),
        ]
        notes.insert(0, _SCALES.get(result.task, _SCALE))
    if ours.concordance is not None:
        against = f"concordance of {whose}, and {whole.concordance:.3f} of all columns"
        figures.append((f"{ours.concordance:.3f}", against))
    if ours.difference_low is not None and ours.difference_high is not None:
        form = ".2f" if result.task == SURVIVAL else ".1f"
        span = f"{100 * ours.difference_low:+z{form}} to {100 * ours.difference_high:+z{form}}"
        figures.append((span, "points of difference, with 95% confidence"))
        margin = 100 * NEGLIGIBLE_LOSS * max(whole.standing, 0)
        notes.insert(1, f"A loss of up to {margin:{form}} points is taken as negligible.")
    if ours.auc_difference_low is not None and ours.auc_difference_high is not None:
        span = f"{ours.auc_difference_low:+z.4f} to {ours.auc_difference_high:+z.4f}"
        figures.append((span, "of difference in AUC, with 95% confidence"))
    cut = "" if result.stopped == FINISHED else f" Selections were cut short ({result.stopped})."
    grids = [measures_grid(result), stability_grid(result)]
    return Summary(
        result.verdict + cut, [result.verdict], figures=figures, notes=notes, grids=grids
    )
