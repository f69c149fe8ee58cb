"""A subspace Newton step: scales a model's components and some new directions, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sqlfs.measures.gain.evidence import Posterior, posterior, without_margin
from sqlfs.measures.gain.model import Component, Floats, Model, Term, combine
from sqlfs.measures.gain.screening import Proposal
from sqlfs.measures.gain.sums import TRAINING, Gram, Residuals

# A step towards a pure cell is endless; this one multiplies the odds by 200.
_MAX_STEP = 1.98
# Half a row's worth of doubt, so that a node whose training rows are all alike stays finite.
_RIDGE = 0.1


@dataclass(frozen=True)
class Direction:
    """A proposal's tables, fitted to each replica's training rows."""

    proposal: Proposal
    component: Component
    evidence: float
    strength: float
    """The size of its effects on the rows that it bears on; for classes, 2 if it decides them."""


def fit_directions(residuals: Residuals, proposals: Sequence[Proposal]) -> list[Direction]:
    sample = residuals.sample
    terms = [term for each in proposals for term in (each.alone, *each.interactions) if term]
    terms = list(dict.fromkeys(terms))
    sums = dict(zip(terms, residuals.of_terms(terms, TRAINING) if terms else [], strict=True))

    def fit(term: Term, is_joint: bool) -> Posterior:
        shape = sums[term].shape
        bins = shape[-1] if is_joint else term[-1].levels(sample)
        table = without_margin(sums[term].reshape(*shape[:-1], -1, bins))
        fitted = posterior(table, ordered=0 if is_joint else term[-1].ordered_bins(sample))
        return Posterior(fitted.evidence.mean(), fitted.table.reshape(shape[1:]))

    directions = []
    for proposal in proposals:
        fits = {proposal.alone: fit(proposal.alone, False)} if proposal.alone else {}
        options = {term: fit(term, proposal.is_joint) for term in proposal.interactions}
        if options:
            best = max(options, key=lambda term: float(options[term].evidence))
            fits[best] = options[best]
        penalty = np.zeros(residuals.model.intercept.shape)
        squares = fourth_powers = 1e-12
        for term, (_, table) in fits.items():
            gradient, curvature, _ = sums[term]
            penalty += np.maximum((table * (gradient - curvature * table)).sum(-1), 0)
            squares += (curvature * table**2).sum()
            fourth_powers += (curvature * table**4).sum()
        function = {term: each.table * residuals.deviation for term, each in fits.items()}
        directions.append(
            Direction(
                proposal,
                Component(function, penalty * residuals.deviation**2),
                sum(max(float(each.evidence), 0) for each in fits.values()),
                float(np.sqrt(fourth_powers / squares)),
            )
        )
    return directions


class Subspace:
    """The penalised loss as a quadratic in the scales of a constant, old and new components."""

    def __init__(
        self, residuals: Residuals, components: Sequence[Component], *, are_new: bool
    ) -> None:
        """The components are new beside the model's own, or that model split another way."""
        own = [residuals.model.components[owner] for owner in residuals.scalable]
        old, new = (own, components) if are_new else (components, [])
        self.gram: Gram = residuals.gram([each.function for each in components], scalable=are_new)
        self.old = list(range(1 + len(old)))
        none = np.zeros(residuals.model.intercept.shape)
        penalties = np.stack([none, *(each.penalty for each in (*old, *new))], -1)
        ridge = penalties + _RIDGE * residuals.deviation**2
        self._matrix = self.gram.matrix[0] + ridge[..., None] * np.eye(ridge.shape[-1])
        self._gradient = self.gram.gradient[0] - penalties * (
            np.arange(ridge.shape[-1]) <= len(old)
        )

    def step(self, free: Sequence[int], removed: Sequence[int] = ()) -> Floats:
        """The best changes of the `free` scales, if the `removed` ones fall from 1 to 0."""
        step = np.zeros(self._gradient.shape)
        step[..., removed] = -1
        pull = self._gradient[..., free] + self._matrix[..., free, :][..., removed].sum(-1)
        step[..., free] = np.linalg.solve(self._matrix[..., free, :][..., free], pull[..., None])[
            ..., 0
        ]
        return step

    def gain(self, step: Floats) -> float:
        """On the training rows, net of the penalty."""
        curved = (self._matrix @ step[..., None])[..., 0]
        return float(((self._gradient - curved / 2) * step).sum())


def take_step(
    residuals: Residuals,
    space: Subspace,
    step: Floats,
    new: Sequence[tuple[frozenset[int], Component]],
) -> Model:
    """`step` is along a constant, the scalable components and the `new` ones."""
    model = residuals.model
    components = dict(model.components)
    for at, owner in enumerate(residuals.scalable, 1):
        scale, before = 1 + step[..., at], components[owner]
        components[owner] = Component(combine((scale, before.function)), before.penalty * scale**2)
    for at, (owner, added) in enumerate(new, len(space.old)):
        if step[..., at].any():
            scale, before = step[..., at], components.get(owner, Component({}, np.zeros(())))
            function = added.function
            if not residuals.sample.is_numeric:
                function = {term: log_odds(table) for term, table in function.items()}
            components[owner] = Component(
                combine((1.0, before.function), (scale, function)),
                before.penalty + added.penalty * scale**2,
            )
    variance = 1.0
    if residuals.sample.is_numeric:
        variance = 2 * space.gram.loss_after(step)[0] / space.gram.weight[0].sum()
    return Model(model.intercept + step[..., 0], components, variance)


def log_odds(table: Floats) -> Floats:
    """The shifts that make the cells' gradients vanish, from their steps under our curvature."""
    return 2 * np.arctanh(table.clip(-_MAX_STEP, _MAX_STEP) / 2)  # type: ignore[no-any-return]
