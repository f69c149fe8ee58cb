"""What `select` and `rank` found, as the fields of their results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlfs.errors import named, plural
from sqlfs.findings.explanation import Explanation
from sqlfs.findings.leaks import examine_suspects, leak_warnings
from sqlfs.findings.nothing import why_nothing
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, TIME_LIMIT
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import SELECTED, SKIPPED
from sqlfs.search.cut import DEFAULT_RETAIN
from sqlfs.search.selection import SPARE_CELLS, Outcome, Proof, Selector
from sqlfs.search.worth import Worth

if TYPE_CHECKING:  # `select` need not load contextual merit.
    from sqlfs.search.ranking import Ranked

_MAX_SUSPECTS = 3
_MAX_NAMED = 32


def selection_fields(selector: Selector, outcome: Outcome) -> dict[str, Any]:
    dataset, selected, proof = selector.dataset, outcome.selected, outcome.proof
    features, subsets, worth = {}, {Subset(): SubsetScore(0, [], None, None, 0.0)}, None
    if outcome.study:
        explanation, most = Explanation(outcome.study, selected), selector.options.max_features
        features = {each.name: each for each in explanation.features()}
        subsets = {k: v for k, v in explanation.subsets().items() if v.size <= (most or v.size)}
        fields, worth = explanation.fields(), explanation.worth
    else:
        fields = {"d2": 0.0, "warnings": leak_warnings(dataset, None)}
    count = _add_counts(selector, outcome, features, subsets)
    (own, baseline), weights = count([selected, outcome.baseline]), count.weights
    passes = own <= baseline + count.allowed(selector.tolerance)
    return fields | {
        "stopped": outcome.stopped,
        "warnings": [*fields["warnings"], *_doubts(selector, outcome, worth, passes)],
        "columns": tuple(
            Feature(p.name, p.kind, SKIPPED, p.skipped) if p.skipped else features[p.name]
            for p in dataset.profiles
        ),
        "cost": selector.plan.cost(selected),
        "inconsistent_rows": weights.rows(own),
        "inconsistency_rate": weights.rate(own),
        "baseline_rate": weights.rate(baseline),
        "proven_minimal": bool(proof and passes and proof.lower_bound == len(selected)),
        "lower_bound": proof.lower_bound if proof else None,
        "proof": _proof(selector, proof) if proof and proof.lower_bound else None,
        "generations": tuple(selector.history.generations),
        "best_subsets": tuple(subsets.values()),
    }


def _add_counts(
    selector: Selector,
    outcome: Outcome,
    features: dict[str, Feature],
    subsets: dict[Subset, SubsetScore],
) -> Inconsistency:
    """On a large table each count is a scan, so only the selection's own is sure to be made."""
    dataset, selected = selector.dataset, outcome.selected
    spare = SPARE_CELLS // dataset.rows.stored
    counted = list(subsets) if len(selected.union(*subsets)) <= spare else [Subset()]
    without = [selected - {feature} for feature in sorted(selected) if len(selected) <= spare]
    count = selector.count(selected.union(outcome.baseline, *counted))
    own, *_ = count([selected, outcome.baseline, *counted, *without])
    for feature, cuts in selector.cuts.items():
        name = dataset.usable[feature].name
        features[name] = replace(features[name], cut_points=list(cuts))
    for fewer in without:
        [name], lost = dataset.names_of(selected - fewer), count.of(fewer) - own
        features[name] = replace(features[name], rows_lost=count.weights.rows(lost))
    for some in subsets.keys() & count.known:
        rows, rate = count.weights.rows(count.of(some)), count.weights.rate(count.of(some))
        subsets[some] = replace(subsets[some], inconsistent_rows=rows, inconsistency_rate=rate)
    return count


def ranking_fields(ranked: "Ranked", top: int | None) -> dict[str, Any]:
    dataset, columns = ranked.dataset, ranked.columns(top)
    selected = dataset.features_of(each.name for each in columns if each.status == SELECTED)
    fields: dict[str, Any]
    if ranked.study:
        explanation = Explanation(ranked.study, selected)
        columns = replace(ranked, features=explanation.features()).columns(top)
        fields = explanation.fields() | {"best_subsets": tuple(explanation.subsets().values())}
        if not selected:
            fields["warnings"].append(why_nothing(dataset, explanation.worth))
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


def _proof(selector: Selector, proof: Proof) -> str:
    lower_bound, candidates = proof.lower_bound, proof.candidates
    dataset, options = selector.dataset, selector.options
    among = ", ".join(map(repr, dataset.names_of(candidates)))
    if len(candidates) == len(dataset.usable) or len(candidates) > _MAX_NAMED:
        among = f"the {plural(len(candidates), 'candidate column')}"
    rise = selector.tolerance
    reach = f"comes within the tolerance ({100 * rise:g}%) of" if rise else "reaches"
    holding = f", holding the {plural(len(dataset.kept), 'kept column')}" if dataset.kept else ""
    return (
        f"No subset of fewer than {plural(lower_bound, 'column')} {reach} the baseline, among "
        f"{among} (bins: {options.discretize}){holding}."
    )


def _doubts(
    selector: Selector, outcome: Outcome, worth: Worth | None, passes: bool
) -> Iterator[str]:
    options, cap = selector.options, named("max_features", selector.options.max_features)
    if outcome.stopped != FINISHED:
        why = "reached its time limit" if outcome.stopped == TIME_LIMIT else "was interrupted"
        yield f"The search {why}: this is the best subset so far."
    elif not worth or not outcome.selected:
        yield why_nothing(
            selector.dataset, worth, screened=options.screen and options.method != "lanzi"
        )
    elif options.method == "lanzi":
        return
    elif not passes:
        yield f"{cap} is too few to be as consistent as all candidates are."
    elif (
        options.screen
        and worth.own.steady < (options.retain or DEFAULT_RETAIN) * worth.study.best - 1e-9
    ):
        found = f"they explain {worth.own.steady:.1%}, and more would {worth.study.best:.1%}"
        if worth.study.is_capped:
            yield f"{cap} allows too few columns: {found}."
        elif outcome.proof:
            yield f"The fewest consistent columns lose on held-out rows: {found}."
