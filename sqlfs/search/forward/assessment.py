"""Cross-validates the whole search: it is repeated without some rows, which then judge it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Measured, measure
from sqlfs.model.refit import refitted
from sqlfs.search.forward.choices import UNLIMITED, Extent
from sqlfs.search.forward.fitter import Fitter, State
from sqlfs.search.forward.path import Path, find_path


@dataclass(frozen=True)
class Assessment:
    fitter: Fitter
    path: Path
    """Both of all rows."""
    split_fitters: Sequence[Fitter]
    split_paths: Sequence[Path]
    curve: Mapping[Extent, Measured]
    """At each extent on the path: each split's own best subset, on the rows it has not seen."""

    def best_within(self, limit: Extent = UNLIMITED) -> Measured:
        within = (each for extent, each in self.curve.items() if extent.is_within(limit))
        return max(within, key=lambda each: each.robust_d2)

    def state_of(self, units: Collection[int]) -> State:
        """A state that can be searched from."""
        known = self.path.within(self.fitter.choices.extent(units))
        is_part = set(known.units) <= set(units)
        return self.fitter.resumed(units, known.fit) if is_part else self.fitter.settled(units)

    def refitted(self, fits: Sequence[Fit], *, final: bool = False) -> list[Measured]:
        return refitted([each.moments for each in self.split_fitters], fits, final=final)

    def judged(self, states: Sequence[State], *, final: bool = True) -> list[Measured]:
        """Any subsets' held-out D2: the curve at that extent, plus their lead over its subset."""
        extents = [self.path.extent_within(self.fitter.choices.extent(s.units)) for s in states]
        judged, rivals = [self.curve[at] for at in extents], [self.path.best[at] for at in extents]
        others = [at for at, own in enumerate(states) if {*own.units} != {*rivals[at].units}]
        fits = [each[at].fit for at in others for each in (states, rivals)]
        refits = iter(self.refitted(fits, final=final and not self.fitter.ridge))
        for at in others:
            own, rival, honest = next(refits), next(refits), judged[at]
            d2 = min(own.d2 - rival.d2 + honest.d2, 1)
            robust_d2 = own.robust_d2 - rival.robust_d2 + honest.robust_d2
            judged[at] = own._replace(d2=d2, robust_d2=robust_d2)
        return judged


def assess(whole: Fitter, path: Path, splits: Sequence[Fitter], limit: Extent) -> Assessment:
    """`path` is that of all rows."""
    paths = [find_path(each, limit) for each in splits]
    models = [[each.within(extent).fit for each in paths] for extent in path.best]
    # Under a heavy ridge, the likelihood would change little but the scale.
    measured = measure(whole.moments.design, models, final=not whole.ridge)
    curve = dict(zip(path.best, measured, strict=True))
    return Assessment(whole, path, splits, paths, curve)
