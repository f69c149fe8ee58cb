"""Each input on its own: its held-out D2, and its population stability index over time."""

from dataclasses import dataclass

import numpy as np

from sqlfs.measures.gain.evidence import posterior
from sqlfs.measures.gain.fitting import log_odds
from sqlfs.measures.gain.model import Floats, Model
from sqlfs.measures.gain.screening import input_tables, screen
from sqlfs.measures.gain.sums import Residuals
from sqlfs.preparation.sample import Sample

# Tables are fitted so many cells at a time, which bounds the memory.
_CELLS = 100_000
# The index is usually taken over about ten bins, and grows with their number by chance.
_DRIFT_BINS = 10


@dataclass(frozen=True)
class Marginals:
    d2: Floats
    """By input; 0 where the evidence is against it."""
    evidence: Floats
    drift: Floats | None
    """By input, between the earlier and the later rows."""


def measure_marginals(sample: Sample) -> Marginals:
    d2, drift = np.zeros((2, len(sample.inputs)))
    with Residuals(sample, Model.empty(sample)) as residuals:
        nats = screen(residuals, (), (), None).alone
        folds, null_loss = residuals.by_fold(np.flatnonzero((nats > 0) | sample.by_time).tolist())
    for indices, bins, sums in input_tables(sample, folds):
        training, held = sums[:, 0], sums[:, 1]
        telling = np.flatnonzero(nats[indices] > 0)
        step = max(_CELLS // training[0, :, 0].size, 1)
        for some in (telling[at : at + step] for at in range(0, len(telling), step)):
            table = posterior(training[:, :, some], ordered=bins[some]).table
            d2[np.array(indices)[some]] = _gain(sample, table, held[:, :, some]) / null_loss
        if sample.by_time:
            weights = [_weights(sample, each)[0, :, 0, 0] for each in (training, held)]
            drift[indices] = _stability_index(np.array(weights), bins[:, 0])
    return Marginals(np.maximum(d2, 0), nats, drift if sample.by_time else None)


def _sides(sample: Sample, sums: Floats) -> tuple[Floats, Floats]:
    """The weight of each side of a node, from the sums under a constant prediction."""
    share = 1 / (1 + np.exp(-sample.intercepts[:, None, None]))
    return (sums[1] - sums[0] / 2) / share, (sums[1] + sums[0] / 2) / (1 - share)


def _weights(sample: Sample, sums: Floats) -> Floats:
    return sums[1] if sample.is_numeric else np.add(*_sides(sample, sums))


def _gain(sample: Sample, table: Floats, held: Floats) -> Floats:
    if sample.is_numeric:
        gains = table * (held[0] - held[1] * table / 2)
    else:
        before = sample.intercepts[:, None, None]
        after = before + log_odds(table)
        gains = sum(
            weight * (np.logaddexp(0, sign * before) - np.logaddexp(0, sign * after))
            for sign, weight in zip((1, -1), _sides(sample, held), strict=True)
        )
    return gains.sum((0, 2, 3, 4))  # type: ignore[no-any-return]


def _stability_index(weights: Floats, ordered: Floats) -> Floats:
    """`weights` is by period, input and bin. Ordered bins merge in runs, and rare values in one."""
    bins = np.arange(weights.shape[-1])
    runs = np.ceil(bins * _DRIFT_BINS / np.maximum(ordered - 1, _DRIFT_BINS))
    merged = np.where(ordered > 0, runs, np.minimum(bins, _DRIFT_BINS))
    shares = np.stack([(weights * (merged == at)).sum(-1) for at in range(_DRIFT_BINS + 1)], -1)
    # Half a row in each bin that occurs at all, so that one that is new stays finite.
    shares += 0.5 * (shares.sum(0) > 0) + 1e-12
    earlier, later = shares / shares.sum(-1, keepdims=True)
    return ((later - earlier) * np.log(later / earlier)).sum(-1)  # type: ignore[no-any-return]
