"""Screens every input against the residuals: alone, and within the cells of the first chosen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sqlfs.measures.gain.evidence import evidence, without_margin
from sqlfs.measures.gain.model import Axis, Floats, Resolution, Term, cell_count
from sqlfs.measures.gain.sums import Pairing, Residuals, bin_starts
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import ORDERED_BINS

# Three inputs with their missing values, or six flags.
_MAX_CONTEXT_CELLS = 125
# Of all replicas and nodes: a table is sent as text with every statement.
MAX_TABLE_CELLS = 20_000
# Pairs cost most of a screening, so only the most promising inputs get them.
MAX_PAIRED, _MAX_FINELY_PAIRED = 600, 16

_Found = Iterator[tuple[Term, Floats]]
"""Partners, each with the evidence that the paired inputs interact with it."""


@dataclass(frozen=True)
class Proposal:
    """Inputs that may improve a model, and the terms through which they might."""

    inputs: tuple[int, ...]
    evidence: float
    """In nats, less what it took to look for the interaction."""
    alone: Term = ()
    interactions: Sequence[Term] = ()
    """Of which the best is taken."""
    is_joint: bool = False
    """Whether the inputs are new only together, so that no margin is left to a main effect."""


@dataclass(frozen=True)
class Screening:
    sample: Sample
    alone: Floats
    """Each input's evidence."""
    partners: Sequence[Term]
    together: Floats
    """The evidence of an interaction, by partner and input."""

    @cached_property
    def evidence(self) -> Floats:
        tests = np.maximum(np.isfinite(self.together).sum(0), 1)
        together = self.together.max(0, initial=-np.inf) - np.log(tests)
        return np.maximum(self.alone, together + np.maximum(self.alone, 0))  # type: ignore[no-any-return]

    def proposal(self, index: int) -> Proposal:
        fine, coarse = Axis(index, Resolution.FINE), Axis(index, Resolution.COARSE)
        terms: list[Term] = []
        if self.evidence[index] > self.alone[index]:
            partner = self.partners[int(self.together[:, index].argmax())]
            terms = [(*partner, coarse)]
            if len(partner) == 1:
                rough, finer = (Axis(partner[0].input, each.resolution) for each in (coarse, fine))
                others = [(rough, fine), (coarse, finer), (finer, fine)]
                terms = [(rough, coarse), *affordable(self.sample, others)]
        return Proposal((index,), float(self.evidence[index]), (fine,), terms)


def affordable(sample: Sample, terms: Sequence[Term]) -> list[Term]:
    parts = sample.replicas * sample.nodes
    return [term for term in terms if parts * cell_count(sample, term) <= MAX_TABLE_CELLS]


def _context_of(sample: Sample, inputs: Sequence[int]) -> Term:
    """As many of the inputs, from the first on, as make few enough cells."""
    context: Term = ()
    for index in inputs:
        wider = (*context, Axis(index, Resolution.COARSE))
        if cell_count(sample, wider) > _MAX_CONTEXT_CELLS or (
            context and not affordable(sample, [wider])
        ):
            break
        context = wider
    return context


def joint_proposals(sample: Sample, chosen: Sequence[int]) -> list[Proposal]:
    """One table over all of the first chosen inputs, as a rule without noise needs it."""
    context = _context_of(sample, chosen)
    finer = tuple(
        axis if sample.fine[axis.input] >= ORDERED_BINS else Axis(axis.input, Resolution.FINE)
        for axis in context
    )
    terms = [context, *affordable(sample, [finer] * (finer != context))]
    inputs = tuple(axis.input for axis in context)
    return [Proposal(inputs, 0, (), terms, is_joint=True)] if len(context) > 1 else []


def input_tables(sample: Sample, sums: Floats) -> Iterator[tuple[list[int], Floats, Floats]]:
    """Stacks inputs of like shape: their indices, their ordered bins, and their sums."""
    starts, stacks = bin_starts(sample), defaultdict(list)
    for index, (each, bins) in enumerate(zip(sample.inputs, sample.fine.tolist(), strict=True)):
        stacks[each.is_ordered, index if bins > ORDERED_BINS else -1].append(index)
    for (is_ordered, _), indices in stacks.items():
        counts = sample.fine[indices][:, None]
        bins = np.arange(counts.max())
        stacked = sums[..., starts[indices][:, None] + np.minimum(bins, counts - 1)] * (
            bins < counts
        )
        yield (
            indices,
            (counts[..., None] * is_ordered).astype(float),
            np.moveaxis(stacked, -2, -3)[..., None, :],
        )


def screen(
    residuals: Residuals, chosen: Sequence[int], ranked: Sequence[int], partner: int | None
) -> Screening:
    """Pairs the first of the `ranked` with the first chosen, and with the partner's fine bins."""
    sample = residuals.sample
    paired = sorted(ranked[: max(MAX_PAIRED // sample.nodes, _MAX_FINELY_PAIRED)])
    tests = {
        _in_context: Pairing(_context_of(sample, chosen), paired),
        _beside_fine_bins: _fine_pairing(sample, partner, ranked),
    }
    tests = {test: each for test, each in tests.items() if each.partner and each.inputs}
    by_bin, *crossed = residuals.screen(list(tests.values()))
    alone = np.empty(len(sample.inputs))
    for indices, bins, sums in input_tables(sample, by_bin):
        alone[indices] = evidence(sums, ordered=bins)
    found = [
        (term, pairing.inputs, nats)
        for (test, pairing), sums in zip(tests.items(), crossed, strict=True)
        for term, nats in test(sample, pairing.partner, sums)
    ]
    together = np.full((len(found), len(sample.inputs)), -np.inf)
    for row, (term, its_paired, nats) in zip(together, found, strict=True):
        row[its_paired] = nats
        row[[axis.input for axis in term]] = -np.inf
    return Screening(sample, alone, [term for term, *_ in found], together)


def _in_context(sample: Sample, context: Term, cells: Floats) -> _Found:
    """With each of the context's axes, and with all at once."""
    by_axis = cells.reshape(*cells.shape[:3], *(a.levels(sample) for a in context), cells.shape[-1])
    for at, axis in enumerate(context):
        margin = by_axis.sum(tuple(3 + other for other in range(len(context)) if other != at))
        yield (axis,), evidence(without_margin(margin))
    if len(context) > 1:
        yield context, evidence(without_margin(cells))


def _fine_pairing(sample: Sample, partner: int | None, ranked: Sequence[int]) -> Pairing:
    if partner is None:
        return Pairing((), [])
    axis = Axis(partner, Resolution.FINE)
    terms = [(Axis(index, Resolution.COARSE), axis) for index in ranked[:_MAX_FINELY_PAIRED]]
    return Pairing((axis,), sorted(term[0].input for term in affordable(sample, terms)))


def _beside_fine_bins(sample: Sample, partner: Term, cells: Floats) -> _Found:
    tables = without_margin(cells.swapaxes(-1, -2))
    yield partner, evidence(tables, ordered=partner[0].ordered_bins(sample))
