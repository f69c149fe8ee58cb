"""Measures what each unit of a selection is worth: alone, on entry, if dropped, and if swapped."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from sqlfs.arrays import Mask
from sqlfs.model.held_out import NOTHING, Measured
from sqlfs.model.missing import missing_alike, tells_by_being_missing
from sqlfs.model.refit import refitted
from sqlfs.search.answer import Alone, Answer, Beyond, Member
from sqlfs.search.candidates import Candidates
from sqlfs.search.forward.assessment import Assessment
from sqlfs.search.forward.choices import Extent
from sqlfs.search.forward.fitter import Fitter, State
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.forward.path import critical_evidence, find_path
from sqlfs.search.study import Study

# The share of what goes with a column that a substitute must bring back.
_WON_BACK = 0.8
_MAX_SUBSTITUTES = 5
# So many dropped units have their gain measured, and so many of all units their D2 alone.
_RUNNERS_UP, _STRONGEST = 12, 60
# A repeat that only counts for the frequencies goes so far past the selection, for its removals.
_OVERSHOOT = 3


def measure_answer(study: Study, selected: Collection[int]) -> Answer:
    search, rows = study.assessment, study.candidates.design.rows
    choices, order = search.fitter.choices, ranked_units(search.fitter, search.path, selected)
    first, drawn = study.first or study, set(choices.unit_of.tolist())
    if study.first:
        # A unit that the second sample lacks keeps its place from the first.
        earlier = ranked_units(first.assessment.fitter, first.assessment.path)
        order = [*filter(drawn.__contains__, order), *(u for u in earlier if u not in drawn)]
    own, entered = order[: len(selected)], {u for s in search.path.best.values() for u in s.units}
    measured = [*own, *[unit for unit in order[len(own) :] if unit in entered][:_RUNNERS_UP]]
    state, states = search.state_of(own), [search.fitter.settled(())]
    for size in range(1, len(measured) + 1):
        larger = search.fitter.settled(measured[:size], states[-1].fit)
        states.append(state if size == len(own) else larger)
    curve = [NOTHING, *search.judged(states[1:], final=False)]
    curve[len(own)] = search.judged([state])[0] if own else NOTHING
    best, evidence = study.curve.best, study.curve.evidence
    critical = critical_evidence(evidence, len(choices.unit_of))
    swaps = _swaps(search, state, evidence > critical, critical)
    alone = measure_alone(first.candidates)
    if study.first:
        later = measure_alone(study.candidates)
        alone = Alone(
            {**alone.d2s, **later.d2s}, [*dict.fromkeys([*later.telling, *alone.telling])]
        )
    unbought = np.flatnonzero(choices.further_costs(own) if choices.purchases else [])
    return Answer(
        plan=study.plan,
        rows=rows,
        first_rows=first.candidates.design.rows,
        beyond=Beyond(
            bool(first.candidates.keys or study.candidates.keys),
            study.check.quiet if study.check else None,
            study.missed - entered,
        ),
        order=order,
        members={unit: _member(search.fitter, state, unit, *swaps[unit]) for unit in own},
        fit=state.fit,
        measured=curve[len(own)],
        d2_all=max(each.d2 for each in (best, *curve, *search.curve.values())),
        subsets=_subsets(search, study.plan.limit, state, curve[len(own)]),
        gains=dict(zip(measured, np.diff([each.d2 for each in curve]).tolist(), strict=True)),
        further=search.fitter.offers(states[-1]).evidence.tolist(),
        evidence=np.where(np.isneginf(evidence), first.curve.evidence, evidence).tolist(),
        critical=critical,
        alone=alone,
        frequencies=_frequencies(study, own),
        cut=study.cut,
        decisive=frozenset(study.curve.decisive),
        unbought=frozenset(unbought.tolist()),
        dead=study.dead | (first.dead - drawn),
        unfilled=choices.unfilled | first.candidates.choices.unfilled,
        is_limited=study.is_limited,
    )


def measure_alone(candidates: Candidates) -> Alone:
    fitter = candidates.fitter(candidates.choices)
    evidence, gain, _ = fitter.offers(empty := fitter.settled(()))
    strongest = [u for u in np.argsort(-gain, kind="stable")[:_STRONGEST].tolist() if gain[u] > 0]
    measured = refitted(candidates.measuring, [fitter.plus(empty, [u]).fit for u in strongest])
    d2s = dict.fromkeys(np.flatnonzero((gain == 0) & np.isfinite(evidence)).tolist(), 0.0)
    d2s |= {unit: max(each.d2, 0) for unit, each in zip(strongest, measured, strict=True)}
    critical = critical_evidence(evidence, len(candidates.choices.unit_of))
    return Alone(d2s, [unit for unit in strongest if evidence[unit] > critical])


def _swaps(
    search: Assessment, state: State, is_telling: Mask, critical: float
) -> dict[int, tuple[float, list[int]]]:
    """For each selected unit, the D2 that goes with it, and the units that win it back."""
    fitter, fits, tried = search.fitter, [state.fit], {}
    beside = fitter.offers(state).gain
    for unit in state.units:
        rest = fitter.without(state, unit)
        evidence, gain, _ = fitter.offers(rest)
        # What another unit also adds beside this one is its own, and no part of this one's.
        shared = (gain - beside) * ((evidence > critical) | is_telling)
        shared[list(state.units)] = 0
        best = np.argsort(-shared.astype(np.float32), kind="stable")[:_MAX_SUBSTITUTES].tolist()
        # Held-out rows decide below, so least squares need show only half.
        least = max((rest.fit.error - state.fit.error) / 2, 0)
        tried[unit] = [other for other in best if shared[other] > least]
        fits += [rest.fit, *(fitter.plus(rest, [other]).fit for other in tried[unit])]
    d2s, swaps = (each.d2 for each in search.refitted(fits)), {}
    own = next(d2s)
    for unit, others in tried.items():
        without = next(d2s)
        back = {other: next(d2s) - without for other in others}
        good = [other for other in others if back[other] >= _WON_BACK * (own - without) > 0]
        swaps[unit] = own - without, sorted(good, key=lambda other: -round(back[other], 6))
    return swaps


def _member(fitter: Fitter, state: State, unit: int, lost: float, substitutes: list[int]) -> Member:
    fit, design, unit_of = state.fit, state.fit.moments.design, fitter.choices.unit_of
    is_own = fitter.terms_of(unit) & fit.terms
    read = design.inputs_of(fit.at[is_own[design.term_of[fit.at]]])
    inputs, missing_with = [index for index in read if unit_of[index] == unit], None
    if len(inputs) == 1 and design.rows.is_missing(inputs[0]).any():
        rest = fit.minus(is_own)
        if tells_by_being_missing(rest, inputs[0], rest.error - fit.error):
            missing_with = sorted(
                {*unit_of[missing_alike(design.rows, inputs[0])].tolist()} - {unit}
            )
    partners = sorted({*unit_of[read].tolist()} - {unit})
    is_bred = any(design.terms[at].bred.intersection(inputs) for at in np.flatnonzero(is_own))
    by_key = is_own & [term.is_over_a_key for term in design.terms]
    is_by_key = by_key.any() and 2 * fit.minus(by_key).error > fit.minus(is_own).error + fit.error
    return Member(lost, substitutes, inputs, bool(is_by_key), partners, is_bred, missing_with)


def _frequencies(study: Study, selected: Sequence[int]) -> dict[int, float] | None:
    """Of the units that any repeat of the search selected, at the selection's size and cost."""
    search, candidates = study.assessment, study.candidates
    choices, paths = search.fitter.choices, list(search.split_paths)
    for split in range(len(paths), len(candidates.splits) - 1):
        fitter = candidates.fitter(choices, split, search.fitter.ridge)
        paths.append(find_path(fitter, study.plan.limit, len(selected) + _OVERSHOOT))
    extent = choices.extent(selected)
    counts = Counter(
        unit
        for path in paths
        for unit in {*path.within(extent).units, *{*path.decisive} & {*selected}}
    )
    return {unit: count / len(paths) for unit, count in counts.items()} if paths else None


def _subsets(
    search: Assessment, limit: Extent, selected: State, own: Measured
) -> dict[frozenset[int], Measured]:
    choices, path = search.fitter.choices, search.path

    def key(extent: Extent) -> float:
        return extent.cost if choices.purchases else extent.size

    extents = [extent for extent in path.best if extent.size <= limit.size]
    if choices.purchases:
        extents = [path.extent_within(Extent(each.cost, limit.size)) for each in extents]
    found = {key(at): (frozenset(path.best[at].units), search.curve[at]) for at in extents}
    found |= {
        -1: (frozenset(), NOTHING),
        key(choices.extent(selected.units)): (frozenset(selected.units), own),
    }
    return dict(found[at] for at in sorted(found))
