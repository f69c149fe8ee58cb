"""What a judge returns, and the calibration of class shares that are too sure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.examples import Examples
from sqlfs.validation.scoring import loss

# scikit-learn's trees work in single precision.
MAX_VALUE = 1e30
_BLENDS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1)


@dataclass(frozen=True)
class Prediction:
    estimates: Floats
    """For each row, the share of each class; or one column of numbers."""
    votes: Floats | None = None
    """What the guess of a class goes by, if not by the estimates."""
    nodes: int | None = None


Judge = Callable[[Examples, Floats, int], Prediction]
"""From the training rows, the test rows' values and a seed."""


def spread(shares: Floats, classes: Integers, rows: Examples) -> Floats:
    """Shares of the classes that were trained on, as shares of all classes."""
    everyone = np.zeros((len(shares), rows.n_classes))
    everyone[:, classes] = shares
    return everyone


def calibration(
    shares: Floats, watched: Examples, floor: Floats, powers: Sequence[float] = (1,)
) -> Callable[[Floats], Floats]:
    """Temperature scaling and a blend with the floor, chosen on the shares of watched rows.

    A tree gives shares of 0, whose log loss is infinite, and a forest's are too flat.
    """

    def sharpened(raw: Floats, power: float) -> Floats:
        raised = raw**power
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))

    def blended(sharp: Floats, blend: float) -> Floats:
        return (1 - blend) * sharp + blend * floor

    # n rows cannot show that mistakes are rarer than 1 in n, so the blend is at least that.
    blends = [blend for blend in _BLENDS if blend * (len(watched) + 1) >= 1]
    losses = {(1.0, 1.0): np.inf}
    for power in powers if len(watched) else ():
        sharp = sharpened(shares, power)
        losses |= {(power, blend): loss(watched, blended(sharp, blend)) for blend in blends}
    power, blend = min(losses, key=losses.__getitem__)
    return lambda raw: blended(sharpened(raw, power), blend)


def tempered(
    learn: Callable[[Examples, Floats], Prediction], train: Examples, test: Floats, seed: int
) -> Prediction:
    """If a model rules classes out, a second fit on part of its rows shows how far to trust it."""
    whole, watched = learn(train, test), train.watched(seed)
    if not train.n_classes or whole.estimates[:, np.unique(train.labels)].all():
        return whole
    can_tune = watched.any() and np.ptp(train.targets[~watched]) > 0
    tuning = train.take(watched & can_tune)
    shares = learn(train.take(~watched), tuning.values).estimates if can_tune else whole.estimates
    calibrate = calibration(shares, tuning, train.floor)
    votes = whole.estimates if whole.votes is None else whole.votes
    return Prediction(calibrate(whole.estimates), votes, whole.nodes)
