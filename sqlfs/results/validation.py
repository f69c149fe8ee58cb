"""The result of `validate`."""

from dataclasses import asdict, dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from sqlfs.results.base import Result, as_frame

if TYPE_CHECKING:
    import pandas as pd

_SIGNIFICANT = 0.05
ALL, MAJORITY = "all", "majority"


@dataclass(frozen=True)
class Fold:
    fold: int
    variant: str
    accuracy: float
    nodes: int | None
    columns: list[str]
    p_value: float | None
    """The variant against all columns, over all folds."""
    f_p_value: float | None


@dataclass(frozen=True)
class Variant:
    """One choice of columns, averaged over the folds."""

    name: str
    accuracy: float
    features: float
    nodes: float | None
    p_value: float | None
    """That it is as accurate as all columns: Dietterich's t, or McNemar's test if split by time."""
    f_p_value: float | None
    """The same by Alpaydin's F."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Validation(Result):
    command = "validate"

    sampled_rows: int
    """How many rows were trained and tested on."""
    fold_scores: tuple[Fold, ...]

    @property
    def variants(self) -> list[Variant]:
        """All columns, each selection, and the majority class."""
        by_name: dict[str, list[Fold]] = {}
        for fold in self.fold_scores:
            by_name.setdefault(fold.variant, []).append(fold)
        return [_average(folds) for folds in by_name.values()]

    @property
    def all(self) -> Variant:
        return next(each for each in self.variants if each.name == ALL)

    @property
    def sweep(self) -> list[Variant]:
        """The selections: one for each value of `top`, or else just one."""
        return [each for each in self.variants if each.name not in (ALL, MAJORITY)]

    @property
    def selected(self) -> Variant:
        return self.sweep[0]

    @property
    def majority_accuracy(self) -> float:
        return next(each.accuracy for each in self.variants if each.name == MAJORITY)

    @property
    def p_value(self) -> float | None:
        return self.selected.p_value

    @property
    def folds(self) -> "pd.DataFrame":
        """A row for each fold and variant."""
        return as_frame(self.fold_scores, Fold)

    @property
    def verdict(self) -> str:
        selected = self.selected
        points = 100 * (selected.accuracy - self.all.accuracy)
        subject = f"The {selected.name}" if self.sweep[1:] else "The selection"
        if not points:
            return f"{subject} predicts exactly as well as all columns."
        # F uses all ten differences and t only the first, so F is the steadier judge.
        p = selected.p_value if selected.f_p_value is None else selected.f_p_value
        judged = "more than" if p is not None and p < _SIGNIFICANT else "no more than"
        return (
            f"{subject} is {abs(points):.1f} points {'above' if points > 0 else 'below'} "
            f"all columns, which is {judged} chance would explain."
        )

    def to_dict(self) -> dict[str, Any]:
        folds: dict[int, dict[str, Any]] = {}
        for fold in self.fold_scores:
            scores = {"accuracy": fold.accuracy, "nodes": fold.nodes, "columns": fold.columns}
            folds.setdefault(fold.fold, {"fold": fold.fold})[fold.variant] = scores
        return {
            **super().to_dict(),
            "sampled_rows": self.sampled_rows,
            "all": asdict(self.all),
            "selected": asdict(self.selected),
            "sweep": [asdict(variant) for variant in self.sweep],
            "majority_accuracy": self.majority_accuracy,
            "p_value": self.p_value,
            "f_p_value": self.selected.f_p_value,
            "verdict": self.verdict,
            "folds": list(folds.values()),
        }

    def __repr__(self) -> str:
        return (
            f"Validation(target={self.target!r}, all={self.all.accuracy:.3f}, "
            f"selected={self.selected.accuracy:.3f}, majority={self.majority_accuracy:.3f})"
        )


def _average(folds: list[Fold]) -> Variant:
    sizes = [fold.nodes for fold in folds if fold.nodes is not None]
    return Variant(
        name=folds[0].variant,
        accuracy=fmean(fold.accuracy for fold in folds),
        features=fmean(len(fold.columns) for fold in folds),
        nodes=fmean(sizes) if sizes else None,
        p_value=folds[0].p_value,
        f_p_value=folds[0].f_p_value,
    )
