"""Generalised linear models with their canonical link: calibration, the final fit, reweighting."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.kinds.base import Kind, Linear, Regressors, Target
from sqlfs.model.rows import Rows

# A calibration is done when a step would gain less than this share of the loss that it has removed.
_PRECISION = 2e-5
_MAX_STEPS = 30
# Each row's loss is a float32, so a step that gains less than this share of them cannot be seen.
_ROUNDING = 1e-8
# Where scores spread less than this, all rows' weights stay within a third of what they were.
_NOTABLE_SPREAD = 0.3


class Likelihood(Kind):
    @abstractmethod
    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each row's negative log likelihood, and by dimension its mean."""

    @abstractmethod
    def curved(self, mean: Floats, change: Floats) -> Floats:
        """By how much the means move with a small change of the scores."""

    @cached_property
    def truth(self) -> Floats:
        """By dimension and row: what the means are means of."""
        return self.target[None].astype(np.float32)

    def information(self, mean: Floats) -> Floats:
        """Fisher's, of the constants."""
        return np.asarray(self.curved(mean, np.ones_like(mean)) @ self.weights, float)[None]

    def errors(self, scores: Floats) -> Floats:
        return self.evaluate(scores)[0]

    @cached_property
    def _null(self) -> tuple[float, Floats, Floats]:
        """Without any column: the total loss, the means, and the weighted pull towards them.

        That pull is one more row that is just average. It keeps separable rows' scores finite.
        """
        loss, mean = self.evaluate(np.zeros_like(self.base))
        pull = (self.truth - mean) * (self.weights / (self.weights.sum() + 1))
        return self._total(loss), mean, pull.astype(np.float32)

    def _objective(self, scores: Floats) -> tuple[float, Floats]:
        loss, mean = self.evaluate(scores)
        return self._total(loss) + float(np.vdot(self._null[2], scores)), mean

    def _total(self, loss: Floats) -> float:
        """In double precision, since a faint model's gain is less than a float32 sum's rounding."""
        return float((loss * self.weights).sum(dtype=float))

    def _residuals(self, mean: Floats) -> Floats:
        return np.asarray((self.truth - mean) * self.weights - self._null[2])

    def calibrate(self, parts: Floats, start: Floats) -> Floats:
        """Newton's method, with halved steps where the loss would rise."""
        flat, null = parts.reshape(2, -1), self._null[0]
        best, least, step = np.zeros(2), null, start
        for turn in range(_MAX_STEPS):
            scales = np.maximum(best + step, [0, -np.inf])
            loss, mean = self._objective(
                (scales.astype(np.float32) @ flat).reshape(parts.shape[1:])
            )
            if not loss <= least + 1e-6 * abs(null) and step.any():
                step = step / 2 if turn else np.zeros(2)
                continue
            best, least = scales, loss
            gradient = flat @ self._residuals(mean).ravel()
            moved = np.array([(self.curved(mean, each) * self.weights).ravel() for each in parts])
            hessian = (flat @ moved.T).astype(float)
            step = np.linalg.solve(
                hessian + np.diag(abs(hessian.diagonal()) * 1e-5 + 1e-9), gradient
            )
            is_done = step @ gradient < 2 * _PRECISION * max(null - loss, 1)
            if is_done or (scales[0] == 0 and step[0] < 0):
                break
        return best

    def fitted(
        self, regressors: Regressors, start: Linear, near: Linear | None, precision: float
    ) -> Linear:
        """Penalised maximum likelihood, by conjugate gradients.

        The Hessian is about the functions' covariance times the constants' information, which
        guides the steps. The ridge shrinks by the same shares as it did in least squares.
        """
        scores = regressors.scores(start)
        loss, mean = self._objective(scores)
        null, ridge = self._null[0], np.r_[regressors.ridge, 0]
        information = self.information(mean) + self.information(self._null[1]) / self.weights.sum()
        by_dimension, by_function = np.linalg.pinv(information, hermitian=True), np.eye(len(ridge))
        by_function[:-1, :-1] = np.linalg.inv(regressors.covariance + np.diag(regressors.ridge))

        def pulled(coefficients: Floats) -> Floats:
            return np.asarray(information @ coefficients * ridge)

        beta = np.c_[start.slopes, start.constants]
        if near:
            other, its_scores = np.c_[near.slopes, near.constants], regressors.scores(near)
            its_loss, its_mean = self._objective(its_scores)
            if its_loss - loss < (np.vdot(beta, pulled(beta)) - np.vdot(other, pulled(other))) / 2:
                beta, scores, loss, mean = other, its_scores, its_loss, its_mean
        direction, last, size = np.zeros_like(beta), np.zeros_like(beta), 1.0
        for _ in range(_MAX_STEPS):
            gradient = regressors.products(self._residuals(mean)) - pulled(beta)
            guided = by_dimension @ gradient @ by_function
            if np.vdot(guided, gradient) < 2 * max(
                precision * max(null - loss, 1), _ROUNDING * null
            ):
                break
            direction = guided + max(np.vdot(guided, gradient - last) / size, 0) * direction
            last, size = gradient, float(np.vdot(guided, gradient))
            change = regressors.scores(Linear(direction[:, :-1], direction[:, -1]))
            bend = np.vdot(change, self.curved(mean, change) * self.weights)
            stiffness, slope = (
                np.vdot(direction, pulled(direction)),
                np.vdot(direction, pulled(beta)),
            )
            step = float(np.vdot(gradient, direction) / (bend + stiffness + 1e-30))
            for _ in range(_MAX_STEPS):
                lower, moved = self._objective(scores + step * change)
                if lower + step * (slope + step * stiffness / 2) <= loss:
                    break
                step /= 2
            else:
                break
            beta, scores, loss, mean = beta + step * direction, scores + step * change, lower, moved
        return Linear(beta[:, :-1], beta[:, -1])

    def idle(self, regressors: Regressors, linear: Linear, terms: Integers) -> Mask:
        """Wald's test, at Akaike's threshold of twice the degrees of freedom."""
        mean = self.evaluate(regressors.scores(linear))[1]
        information, residuals = self.information(mean), self._residuals(mean)
        dispersion = np.vdot(residuals, residuals) / information.trace()
        variances = np.linalg.inv(regressors.covariance + np.diag(regressors.ridge)).diagonal()
        squares = (linear.slopes * (information @ linear.slopes)).sum(0) / variances
        freedom = len(information) * (1 - regressors.ridge * variances)
        return np.asarray(sum_by(terms, squares) < 2 * dispersion * sum_by(terms, freedom))

    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        """Such that the mean prediction is the mean target, whatever the class weights were."""
        level = self.levels[:, rows.is_latest].mean(1, keepdims=True)
        flat = replace(self, levels=level.repeat(len(rows.slices), 1))
        latest = flat.on(slice(None), rows.natural_weights * rows.is_latest[rows.fold])
        scores, shift = regressors.scores(linear), np.zeros(len(level))
        for _ in range(_MAX_STEPS):
            mean = latest.evaluate(scores + shift[:, None].astype(np.float32))[1]
            gradient = ((latest.truth - mean) @ latest.weights).astype(float)
            # One row's worth of stiffness holds a class that the later rows lack.
            stiffness = latest.information(mean) + np.eye(len(level)) / len(level)
            shift += (step := np.linalg.solve(stiffness, gradient - shift / len(level)).clip(-1, 1))
            if step @ gradient < _PRECISION:
                break
        return np.asarray(level[:, 0] + linear.constants + shift)


class Reweighted(Likelihood):
    """A likelihood of one dimension, whose rows can be weighted by their curvature."""

    @abstractmethod
    def reweighted(self, rows: Rows, scores: Floats) -> Target:
        """The working response at these scores: a step of iteratively reweighted least squares."""

    def better_targets(
        self, rows: Rows, fitted: Floats, scores_under: Callable[[Kind], Floats]
    ) -> Iterator[Target]:
        # On a short table the first fit is too good, and its weights would favour its own columns.
        if not rows.is_short and (scores := scores_under(self)).std() > _NOTABLE_SPREAD:
            yield self.reweighted(rows, scores)
