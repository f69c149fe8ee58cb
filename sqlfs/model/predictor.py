"""From a least-squares fit to the linear predictor of the target's own kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.base import Kind, Linear, Regressors
from sqlfs.model.monotone import LEVEL, Projection

# Precisions of a final fit. The first moves D2 by a twentieth of what the cut gives up.
_TO_MEASURE, _TO_STORE = 5e-4, 1e-6


class Predictors:
    """Of some fits of one design, which share the work."""

    def __init__(self, fits: Sequence[Fit], kind: Kind | None = None) -> None:
        self._design = design = fits[0].moments.design
        self._kind = kind or design.target.kind
        # In their order of entry, so that a small fit reads only the first few.
        functions = dict.fromkeys(np.concatenate([fit.at for fit in fits]).tolist())
        self.used: Integers = np.array([*functions], np.intp)
        self._place = np.zeros(len(design.levels), np.intp)
        self._place[self.used] = np.arange(len(self.used))
        self.values = design.held_out(self.used)
        """By function of `used` and row."""
        self._class_sums: dict[bytes, Floats] = {}

    def discriminants(self, fit: Fit) -> Linear:
        def sums() -> Floats:
            if (split := fit.moments.split.train.tobytes()) not in self._class_sums:
                self._class_sums[split] = self._design.sums_by_class(fit.moments, self.used)
            by_class = self._class_sums[split]
            return np.hstack([by_class[:, :1], by_class[:, 1 + self._place[fit.at]] @ fit.beta])

        return self._kind.discriminants(sums, fit.moments.scatter - fit.scatter)

    def padded(self, fit: Fit, by_function: Floats) -> Floats:
        """With a column for each function in `used`."""
        wide = np.zeros((len(by_function), len(self.used)), np.float32)
        wide[:, self._place[fit.at]] = by_function
        return wide

    def regressors(self, fit: Fit) -> Regressors:
        """A learnt table has the values that other folds give, and so needs no extra penalty."""
        moments, ridge = fit.moments, fit.penalty - self._design.penalty[fit.at]
        covariance = moments.gram.part(fit.at, fit.at) / moments.weight
        own = self._place[fit.at], moments.means[fit.at], covariance, ridge / moments.weight
        return Regressors(self.values, *own)

    def finals(
        self, fits: Sequence[Fit], scales: Sequence[Floats], precision: float = _TO_MEASURE
    ) -> Iterator[Linear]:
        """The final fits to the same training rows, from least squares under those scales."""
        train = fits[0].moments.split.train[self._design.rows.fold]
        kind, last = self._kind.on(slice(None), self._kind.weights * train), None
        for fit, own in zip(fits, scales, strict=True):
            linear = self._calibrated(fit, own)
            is_real = ~np.isin(self._design.term_of[fit.at], self._design.artefacts)
            real = replace(fit, at=fit.at[is_real], penalty=fit.penalty[is_real])
            slopes, constants = linear.slopes * is_real, linear.constants
            if is_real.any():
                # Neighbours on a path differ little, so the last may be the nearer start.
                near = last and Linear(last.slopes[:, self._place[real.at]], last.constants)
                start = Linear(slopes[:, is_real], constants)
                final = kind.fitted(self.regressors(real), start, near, precision)
                if fit.bounds is not None:
                    bound = replace(real, bounds=fit.bounds[:, is_real])
                    final = self._bounded(kind, bound, final, precision)
                slopes[:, is_real], constants = final
                last = Linear(self.padded(fit, slopes), constants)
            yield Linear(slopes, constants)

    def _bounded(self, kind: Kind, fit: Fit, free: Linear, precision: float) -> Linear:
        """Moves a final fit within its bounds, and fits it again along those that it then meets."""
        assert fit.bounds is not None
        projection = Projection(fit)
        steps = fit.bounds @ (slopes := projection.within(free.slopes[0], fit.bounds))
        met, regressors = fit.bounds[steps <= LEVEL * abs(free.slopes).max()], self.regressors(fit)
        # The covariance only guides the steps, and none goes where it is so large.
        stiff = regressors._replace(covariance=regressors.covariance + met.T @ met / LEVEL)
        final = kind.fitted(stiff, Linear(slopes[None], free.constants), None, precision)
        return Linear(projection.within(final.slopes[0], fit.bounds)[None], final.constants)

    def scaled(self, fit: Fit, scales: Sequence[Floats]) -> Linear:
        """By the first scales. If there are second ones, its final fit, scaled by those."""
        if not scales[1:]:
            return self._calibrated(fit, scales[0])
        [(slopes, constants)] = self.finals([fit], scales[:1], _TO_STORE)
        return Linear(scales[1][0] * slopes, scales[1][1] * constants)

    def _calibrated(self, fit: Fit, scales: Floats) -> Linear:
        slopes, constants = self.discriminants(fit)
        return Linear(scales[0] * slopes @ fit.beta.T, scales[1] * constants)


def fitted_scores(fit: Fit, kind: Kind) -> Floats:
    """By dimension and row: those of its final fit to all rows, under any kind."""
    _, regressors, linear = _final(fit, kind)
    return regressors.scores(linear)


def find_artefacts(fit: Fit) -> Integers:
    """The tables of a fit to all rows that the target's own likelihood has no use for."""
    design = fit.moments.design
    if design.target.kind.is_least_squares or not len(fit.at):
        return design.artefacts
    kind, regressors, linear = _final(fit, design.target.kind)
    idle = np.flatnonzero(kind.idle(regressors, linear, design.term_of[fit.at]))
    return idle.compress(design.is_screened[idle])


def own_scales(fit: Fit) -> tuple[Floats, ...]:
    """As `Predictors.scaled` takes them, from a fit's own rows in place of held-out ones."""
    kind = fit.moments.design.target.kind
    kind = kind.on(slice(None), kind.weights)
    return _calibration(Predictors([fit], kind), fit, kind), np.ones(2)


def _calibration(predictors: Predictors, fit: Fit, kind: Kind) -> Floats:
    slopes, constants = predictors.discriminants(fit)
    scores = (slopes @ fit.fitted()).astype(np.float32)
    parts = np.array([scores, np.broadcast_to(constants[:, None], scores.shape)], np.float32)
    return kind.calibrate(parts, np.zeros(2))


def _final(fit: Fit, kind: Kind) -> tuple[Kind, Regressors, Linear]:
    kind = kind.on(slice(None), kind.weights)
    predictors = Predictors([fit], kind)
    [linear] = predictors.finals([fit], [_calibration(predictors, fit, kind)], _TO_STORE)
    return kind, predictors.regressors(fit), linear
