"""Gathers the terms that forward selection chooses from, in rounds: propose, search, propose.

Each repeat of the search tests every term anew on its own rows, where it pays for the screening.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from sqlfs.arrays import Integers, Mask
from sqlfs.model.binning import FINE
from sqlfs.model.design import Design, Moments
from sqlfs.model.fit import Fit
from sqlfs.model.kinds import kind_of
from sqlfs.model.kinds.base import Target
from sqlfs.model.predictor import find_artefacts, fitted_scores
from sqlfs.model.refit import refitted
from sqlfs.model.rows import MEASURING, Rows, Split
from sqlfs.model.terms import Term, linear_term
from sqlfs.search.forward.choices import Choices
from sqlfs.search.forward.fitter import Fitter
from sqlfs.search.forward.path import Path, find_path
from sqlfs.search.proposers import PROPOSERS
from sqlfs.search.proposers.blocks import MAX_INPUTS
from sqlfs.search.proposers.residuals import Residuals
from sqlfs.search.proposers.round import POOL, Breeding, KeyTerms, Round
from sqlfs.search.proposers.slopes import shortlists

# Enough to build a rule of five columns from one of two.
_ROUNDS = 4
# Screening ends after a round that adds less than this share of what is explained, or was left.
_NOTABLE = 0.1
# Weights come from the first columns that explain this share. The later ones fit noise and the
# missing link, and weights that held their effects would favour them.
_BULK = 0.9
# Another link is taken if it keeps this share of the first search's D2.
_ABOUT_AS_WELL = 0.99


@dataclass(frozen=True)
class Candidates:
    design: Design
    choices: Choices
    splits: Sequence[Split]
    """The last is all rows."""
    listed: Mask
    """By split and slope: whether it may use it. The slopes are the design's first terms."""
    keys: Mapping[int, KeyTerms]
    """By input: those that are learnt from all rows."""

    def started(self, target: Target, keys: Mapping[int, KeyTerms]) -> "Candidates":
        """Anew, from the slopes."""
        slopes, rows = self.design.terms[: self.listed.shape[1]], self.design.rows
        return replace(
            self, design=_first_design(rows, target, slopes, self.choices, keys), keys=keys
        )

    def fitter(self, choices: Choices, split: int = -1, ridge: float = 0) -> Fitter:
        moments = self.design.moments(self.splits[split])
        return Fitter(moments, choices, self.listed[split], ridge)

    @cached_property
    def measuring(self) -> list[Moments]:
        """Of the splits that hold every row out once."""
        return [self.design.moments(each) for each in self.splits[:-1][:MEASURING]]

    @cached_property
    def pilot(self) -> tuple[Fitter, Path]:
        """A search on all rows, whatever the costs. Its residuals lead to further terms."""
        fitter = self.fitter(replace(self.choices, purchases=()))
        return fitter, find_path(fitter)

    @property
    def fit(self) -> Fit:
        return self.pilot[1].within().fit

    def with_table(self, units: Collection[int]) -> "Candidates":
        """With one table over units that the inconsistency rate has found to decide the target."""
        inputs = np.flatnonzero(np.isin(self.choices.unit_of, list(units))).tolist()
        if not 1 < len(inputs) <= MAX_INPUTS:
            return self
        term = Residuals(self.design.rows, self.design.target).learnt(dict.fromkeys(inputs, FINE))
        return replace(self, design=self.design.extended([term])) if term else self


def first_candidates(
    rows: Rows, choices: Choices, splits: Sequence[Split], withheld: Collection[int] = ()
) -> Candidates:
    """The `withheld` keys get no table yet."""
    keys: dict[int, KeyTerms] = dict.fromkeys(withheld, lambda _: ())
    splits, target = [*splits, rows.whole], kind_of(rows).first_target(rows)
    listed = shortlists(rows, target, splits)
    listed[:, np.isin(choices.unit_of, list(choices.kept))] = True
    slopes = [*map(linear_term, np.flatnonzero(listed.any(0)).tolist())]
    design = _first_design(rows, target, slopes, choices, keys)
    return Candidates(design, choices, splits, listed[:, listed.any(0)], keys)


def further_candidates(first: Candidates, breeding: Breeding) -> Iterator[Candidates]:
    """Ever better ones, so that a run that is cut short can go on with the last."""
    breeding.progress.check_time()
    yield (found := _with_better_target(first))
    for number in range(1, _ROUNDS + 1):
        breeding.progress.report("Looking for columns that tell together", 0.2 + 0.1 * number)
        breeding.progress.check_time()
        design, fit = found.design, found.fit
        residuals = Residuals(design.rows, design.target, fit.fitted(), design.inputs_of(fit.at))
        pool = _pool(residuals, found.choices)
        round = Round(number, fit, residuals, pool, design.terms, (), breeding, found.keys)
        if not (terms := _propose(round)):
            break
        # The design has room for only so many, and the later proposers' terms are the rarer.
        yield (found := replace(found, design=design.extended(terms[::-1])))
        explained = fit.moments.scatter.trace() - found.fit.error
        if fit.error - found.fit.error < _NOTABLE * min(explained, fit.error):
            break
    found.design.artefacts = find_artefacts(found.fit)


def _pool(residuals: Residuals, choices: Choices) -> Integers:
    pool = residuals.by_promise()
    return pool[~np.isin(choices.unit_of[pool], list(choices.barred))][:POOL]


def _propose(round: Round) -> list[Term]:
    proposed: list[Term] = []
    for propose in PROPOSERS.values():
        proposed += filter(None, propose(replace(round, proposed=tuple(proposed))))
    return proposed


def _first_design(
    rows: Rows,
    target: Target,
    slopes: Sequence[Term],
    choices: Choices,
    keys: Mapping[int, KeyTerms],
) -> Design:
    residuals = Residuals(rows, target)
    others = _propose(Round(0, None, residuals, _pool(residuals, choices), slopes, (), None, keys))
    return Design(rows, target, [*slopes, *others])


def _with_better_target(plain: Candidates) -> Candidates:
    """Starts anew under a link's weights, or with wild errors clipped."""
    design, fit = plain.design, plain.fit
    simple = plain.pilot[1].first_with(_BULK).fit
    for target in design.target.kind.better_targets(
        design.rows, fit.fitted(), partial(fitted_scores, simple)
    ):
        better = plain.started(target, plain.keys)
        is_other_link = target.kind.link != design.target.kind.link
        if not is_other_link or _d2(better) >= _ABOUT_AS_WELL * _d2(plain):
            return better
    return plain


def _d2(candidates: Candidates) -> float:
    return refitted(candidates.measuring, [candidates.fit], final=True)[0].d2
