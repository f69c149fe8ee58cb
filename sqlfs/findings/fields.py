"""What `select` and `rank` found, as the fields of their results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlfs.errors import named, plural
from sqlfs.findings.explanation import Explanation
from sqlfs.findings.leaks import examine_suspects, leak_warnings
from sqlfs.findings.nothing import why_nothing
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.options import DEFAULT_RETAIN
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, TIME_LIMIT
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import SKIPPED
from sqlfs.search.answer import Answer
from sqlfs.search.rate.methods import SPARE_CELLS, Found, Proof
from sqlfs.search.selection import Selector

if TYPE_CHECKING:  # `select` need not load contextual merit.
    from sqlfs.search.ranking import Ranked

_MAX_SUSPECTS = 3
_MAX_NAMED = 32
_RATES = "inconsistent_rows", "inconsistency_rate", "baseline_rate"


def selection_fields(selector: Selector, found: Found, answer: Answer | None) -> dict[str, Any]:
    dataset, selected, proof = selector.dataset, found.selected, found.proof
    features, subsets = {}, {Subset(): SubsetScore(0, [], None, None, 0.0)}
    if answer:
        explanation, most = Explanation(dataset, answer), selector.plan.limit.size
        features = {each.name: each for each in explanation.features()}
        subsets = {some: own for some, own in explanation.subsets().items() if own.size <= most}
        fields = explanation.fields()
    else:
        fields = {"d2": 0.0, "d2_all": 0.0, "warnings": leak_warnings(dataset, dataset, None)}
    passes, rates = True, dict.fromkeys(_RATES)
    if not dataset.rows.companion:
        count = _add_counts(selector, found, features, subsets)
        (own, baseline), weights = count([selected, found.baseline]), count.weights
        passes = own <= baseline + count.allowed(found.tolerance)
        counted = weights.rows(own), weights.rate(own), weights.rate(baseline)
        rates = dict(zip(_RATES, counted, strict=True))
    return fields | {
        "stopped": found.stopped,
        "warnings": [*fields["warnings"], *_doubts(selector, found, answer, passes)],
        "columns": tuple(
            Feature(p.name, p.kind, SKIPPED, p.skipped) if p.skipped else features[p.name]
            for p in dataset.profiles
        ),
        "cost": selector.plan.cost(selected),
        **rates,
        "proven_minimal": passes and found.is_proven,
        "lower_bound": proof.lower_bound if proof else None,
        "proof": _proof(selector, proof, found.tolerance) if proof and proof.lower_bound else None,
        "generations": tuple(selector.rate.history.generations),
        "best_subsets": tuple(subsets.values()),
    }


def _add_counts(
    selector: Selector,
    found: Found,
    features: dict[str, Feature],
    subsets: dict[Subset, SubsetScore],
) -> Inconsistency:
    """On a large table each count is a scan, so only the selection's own is sure to be made."""
    dataset, selected = selector.dataset, found.selected
    spare = SPARE_CELLS // dataset.rows.stored
    counted = list(subsets) if len(selected.union(*subsets)) <= spare else [Subset()]
    without = [selected - {feature} for feature in sorted(selected) if len(selected) <= spare]
    count = selector.rate.count(selected.union(found.baseline, *counted))
    own, *_ = count([selected, found.baseline, *counted, *without])
    for feature, cuts in selector.rate.cuts.items():
        name = dataset.usable[feature].name
        features[name] = replace(features[name], cut_points=list(cuts))
    for fewer in without:
        [name], lost = dataset.names_of(selected - fewer), count.of(fewer) - own
        features[name] = replace(features[name], rows_lost=count.weights.rows(lost))
    for some in subsets.keys() & count.known:
        rows, rate = count.weights.rows(count.of(some)), count.weights.rate(count.of(some))
        subsets[some] = replace(subsets[some], inconsistent_rows=rows, inconsistency_rate=rate)
    return count


def ranking_fields(ranked: "Ranked", top: int | None, answer: Answer | None) -> dict[str, Any]:
    dataset, columns = ranked.dataset, ranked.columns(top)
    fields: dict[str, Any]
    if answer:
        explanation = Explanation(dataset, answer)
        columns = replace(ranked, features=explanation.features()).columns(top)
        fields = explanation.fields() | {"best_subsets": tuple(explanation.subsets().values())}
        if not answer.members:
            fields["warnings"].append(why_nothing(dataset, answer))
    else:
        suspects = [each.name for each in ranked.features[:_MAX_SUSPECTS]]
        fields = {"warnings": examine_suspects(dataset, suspects)}
        if not dataset.usable:
            fields["warnings"].append(why_nothing(dataset, None))
    return fields | {
        "stopped": ranked.stopped,
        "warnings": fields["warnings"] + ranked.warnings,
        "columns": columns,
        "sampled_rows": ranked.sampled_rows,
    }


def _proof(selector: Selector, proof: Proof, rise: float) -> str:
    lower_bound, candidates = proof.lower_bound, proof.candidates
    dataset, options = selector.dataset, selector.options
    among = ", ".join(map(repr, dataset.names_of(candidates)))
    if len(candidates) == len(dataset.usable) or len(candidates) > _MAX_NAMED:
        among = f"the {plural(len(candidates), 'candidate column')}"
    reach = f"comes within the tolerance ({100 * rise:g}%) of" if rise else "reaches"
    holding = f", holding the {plural(len(dataset.kept), 'kept column')}" if dataset.kept else ""
    return (
        f"No subset of fewer than {plural(lower_bound, 'column')} {reach} the baseline, among "
        f"{among} (bins: {options.discretize}){holding}."
    )


def _doubts(selector: Selector, found: Found, answer: Answer | None, passes: bool) -> Iterator[str]:
    options, cap = selector.options, named("max_features", selector.options.max_features)
    if found.stopped != FINISHED:
        why = "reached its time limit" if found.stopped == TIME_LIMIT else "was interrupted"
        yield f"The search {why}: this is the best subset so far."
    elif answer and answer.found_by_judge is not None and (found.selected or answer.cut.units):
        return
    elif not answer or not found.selected:
        yield why_nothing(
            selector.dataset, answer, screened=options.screen and options.method != "lanzi"
        )
    elif options.method == "lanzi":
        return
    elif not passes:
        yield f"{cap} is too few to be as consistent as all candidates are."
    elif options.screen and answer.measured.d2 < (options.retain or DEFAULT_RETAIN) * answer.d2_all:
        d2s = f"they explain {answer.measured.d2:.1%}, and more would {answer.d2_all:.1%}"
        # A family may be too large for the room that is left.
        is_full = options.budget is None or len(found.selected) == options.max_features
        if answer.is_limited and is_full:
            yield f"{cap} allows too few columns: {d2s}."
        elif len(answer.members) < len(answer.cut.units):
            yield f"The fewest consistent columns lose on held-out rows: {d2s}."
