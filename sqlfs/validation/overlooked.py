"""Finds the dropped columns in which a judge sees something that the search did not."""

from collections.abc import Mapping, Sequence

import numpy as np

from sqlfs.validation.scoring import loss
from sqlfs.validation.trials import ByFold, Trials

# So many columns are tried in earnest, at two fits each.
_SUSPECTS = 6
# Test rows, and cells in all their shuffled copies, which the judge predicts at once.
_ROWS, _CELLS = 2000, 10_000_000
# A column comes forward if it makes up for this share of what the selection loses.
_NOTABLE = 1 / 5


def overlooked(trials: Trials, selected: ByFold, others: Mapping[int, Sequence[str]]) -> list[int]:
    """Of the `others`, which are units with their columns, the likeliest first. Each must be missed
    beside the selection and the other suspects, so a mere twin does not count, and a pair does."""
    suspects = _by_permutation(trials, others)[:_SUSPECTS]
    names = {name for unit in suspects for name in others[unit]}

    def gaps(without: Sequence[str]) -> list[float]:
        columns = [names.union(own).difference(without) for own in selected[:2]]
        return trials.loss(columns, "d2").gaps

    least = max(_NOTABLE * trials.loss(selected, "d2").mean, 0)
    rises = {unit: np.subtract(gaps(others[unit]), gaps(())) for unit in suspects}
    found = [unit for unit, own in rises.items() if own.min() > least]
    return sorted(found, key=lambda unit: -rises[unit].sum())


def _by_permutation(trials: Trials, others: Mapping[int, Sequence[str]]) -> list[int]:
    """Breiman's importance to the model of all columns, the highest first, where there is any."""
    sample, split, rng = trials.sample, trials.splits[0], np.random.default_rng(trials.seed)
    train, tested = sample.rows.take(split.train), np.flatnonzero(split.test)
    test = sample.rows.take(np.isin(range(len(split.test)), rng.permutation(tested)[:_ROWS]))
    units = list(others)[: _CELLS // max(test.values.size, 1)]
    if not (units and train.varies):
        return []
    copies, shuffled = np.tile(test.values, (1 + len(units), 1, 1)), rng.permutation(test.values)
    for copy, unit in zip(copies[1:], units, strict=True):
        own = np.isin(sample.owners, others[unit])
        copy[:, own] = shuffled[:, own]
    predicted = trials.judge(train, np.concatenate(copies), trials.seed).estimates
    intact, *losses = (loss(test, each) for each in np.split(predicted, len(copies)))
    return [units[at] for at in np.argsort(losses)[::-1] if losses[at] > intact]
