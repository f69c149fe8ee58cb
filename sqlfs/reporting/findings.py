"""What `select` and `rank` found, as the fields of their results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlfs.errors import named
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, TIME_LIMIT
from sqlfs.reporting.leaks import examine_suspects, leak_warnings
from sqlfs.reporting.reasons import Explanation
from sqlfs.reporting.text import plural
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import SELECTED, SKIPPED
from sqlfs.search.ordering import DEFAULT_RETAIN
from sqlfs.search.ranking import Ranked
from sqlfs.search.selection import SPARE_CELLS, Outcome, Proof, Selector

_MAX_SUSPECTS = 3
_MAX_NAMED = 32


def selection_fields(selector: Selector, outcome: Outcome) -> dict[str, Any]:
    dataset, selected, proof = selector.dataset, outcome.selected, outcome.proof
    explanation = outcome.ordering and Explanation(dataset, outcome.ordering, selected)
    curve = explanation.curve() if explanation else {Subset(): 0.0}
    # On a large table each count is a scan, so only the selection's own is sure to be made.
    spare = SPARE_CELLS // dataset.rows.stored
    counted = [some for some in curve if len(curve) <= spare + 1 or not some]
    without = [selected - {feature} for feature in sorted(selected) if len(selected) <= spare]
    count = selector.count(selected.union(outcome.baseline, *counted))
    own, baseline, *_ = count([selected, outcome.baseline, *counted, *without])
    passes = own <= baseline + count.allowed(selector.tolerance)

    features = {each.name: each for each in explanation.features()} if explanation else {}
    for feature, cuts in selector.cuts.items():
        name = dataset.usable[feature].name
        features[name] = replace(features[name], cut_points=list(cuts))
    for fewer in without:
        [name] = dataset.names_of(selected - fewer)
        features[name] = replace(
            features[name], rows_lost=count.weights.rows(count.of(fewer) - own)
        )
    warnings = explanation.warnings() if explanation else leak_warnings(dataset, {})
    return {
        "stopped": outcome.stopped,
        "warnings": [*warnings, *_doubts(selector, outcome, passes)],
        "columns": tuple(
            Feature(p.name, p.kind, SKIPPED, p.skipped) if p.skipped else features[p.name]
            for p in dataset.profiles
        ),
        "d2": outcome.ordering.d2 if outcome.ordering else 0.0,
        "inconsistent_rows": count.weights.rows(own),
        "inconsistency_rate": count.weights.rate(own),
        "baseline_rate": count.weights.rate(baseline),
        "proven_minimal": bool(proof and passes and proof.lower_bound == len(selected)),
        "lower_bound": proof.lower_bound if proof else None,
        "proof": _proof(selector, proof) if proof and proof.lower_bound else None,
        "generations": tuple(selector.history.generations),
        "best_subsets": tuple(
            _subset(dataset, some, d2, count)
            for some, d2 in curve.items()
            if len(some) <= (selector.options.max_features or len(some))
        ),
        "bin_effects": explanation.effects() if explanation else (),
    }


def _subset(
    dataset: Dataset, features: Subset, d2: float, count: Inconsistency | None
) -> SubsetScore:
    rows = rate = None
    if count and features in count.known:
        rows, rate = count.weights.rows(count.of(features)), count.weights.rate(count.of(features))
    return SubsetScore(len(features), dataset.names_of(features), rows, rate, d2)


def ranking_fields(ranked: Ranked, top: int | None) -> dict[str, Any]:
    dataset, columns, fields = ranked.dataset, ranked.columns(top), {}
    selected = dataset.features_of(each.name for each in columns if each.status == SELECTED)
    if ranked.ordering:
        explanation = Explanation(dataset, ranked.ordering, selected)
        columns = replace(ranked, features=explanation.features()).columns(top)
        warnings = explanation.warnings()
        fields = {
            "d2": sum(each.gain or 0.0 for each in columns if each.status == SELECTED),
            "best_subsets": tuple(
                _subset(dataset, *each, None) for each in explanation.curve().items()
            ),
            "bin_effects": explanation.effects(),
        }
        if not selected:
            warnings.append(_nothing_selected(dataset))
    else:
        warnings = examine_suspects(
            dataset, [each.name for each in ranked.features[:_MAX_SUSPECTS]]
        )
        if not dataset.usable:
            warnings.append(_nothing_selected(dataset))
    return fields | {
        "stopped": ranked.stopped,
        "warnings": warnings + ranked.warnings,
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


def _doubts(selector: Selector, outcome: Outcome, passes: bool) -> Iterator[str]:
    options, ordering = selector.options, outcome.ordering
    cap = named("max_features", options.max_features)
    if outcome.stopped != FINISHED:
        why = "reached its time limit" if outcome.stopped == TIME_LIMIT else "was interrupted"
        yield f"The search {why}: this is the best subset so far."
    elif not ordering or not (outcome.selected or (options.screen and ordering.best)):
        yield _nothing_selected(selector.dataset, screened=options.screen)
    elif options.method == "lanzi":
        return
    elif not passes:
        yield f"{cap} is too few to be as consistent as all candidates are."
    elif options.screen and ordering.d2 < (options.retain or DEFAULT_RETAIN) * ordering.best - 1e-9:
        found = f"they explain {ordering.d2:.1%}, and more would {ordering.best:.1%}"
        if outcome.proof:
            yield f"The fewest consistent columns lose on held-out rows: {found}."
        elif ordering.is_capped:
            yield f"{cap} allows too few columns: {found}."


def _nothing_selected(dataset: Dataset, *, screened: bool = True) -> str:
    if not dataset.usable:
        return "No column was selected: every column was skipped."
    if not screened:
        return "No column was selected: none lowers the inconsistency by more than the tolerance."
    if time := dataset.roles.time:
        return (
            f"No column was selected: nothing learnt from the earlier rows by {time.name!r} holds "
            f"in the later ones. Without {named('order_by')}, rows are held out at random."
        )
    return (
        f"No column was selected: in {plural(dataset.rows.count, 'row')}, none tells more about "
        "the target than chance would, alone or with others. For a small table that is free of "
        f"noise, such as a truth table, select with {named('screen', False)}."
    )
