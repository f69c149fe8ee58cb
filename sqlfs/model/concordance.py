"""Harrell's concordance: how often the riskier of two rows has its event first."""

import numpy as np

from sqlfs.arrays import Floats, Integers


def concordance(times: Floats, events: Floats, risks: Floats, weights: Floats) -> float:
    """A pair counts if its earlier time is an event. Equal risks are half right."""
    # A row that is censored at the time of an event has outlived it.
    turns = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    ranks, first = np.unique(risks, return_inverse=True)[1], weights * (events > 0)
    pairs = first @ _later(turns, np.zeros_like(turns), weights)
    lead = 0.0
    # Two different ranks are told apart by the highest bit in which they differ.
    for bit in range(int(ranks.max()).bit_length()):
        signs, groups = 2 * (ranks >> bit & 1) - 1, ranks >> bit + 1
        lead += (
            first
            @ (signs * _later(turns, groups, weights) - _later(turns, groups, weights * signs))
            / 2
        )
    return float(0.5 + lead / (2 * pairs)) if pairs else 0.5


def _later(turns: Integers, groups: Integers, weights: Floats) -> Floats:
    """For each row, the weight of the rows of its group that have a later turn."""
    span = int(turns.max()) + 1
    keys = groups.astype(np.int64) * span + turns
    order = np.argsort(keys, kind="stable")
    totals, ordered = np.r_[0, weights[order].cumsum()], keys[order]
    ends = ordered.searchsorted((groups.astype(np.int64) + 1) * span)
    return np.asarray(totals[ends] - totals[ordered.searchsorted(keys, "right")])
