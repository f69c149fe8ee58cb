"""The result of `validate`."""

from dataclasses import asdict, dataclass, fields
from statistics import fmean
from typing import Any

from sqlfs.results.base import SURVIVAL, Result
from sqlfs.results.frames import frame_of

ALL, MAJORITY = "all", "majority"
JUDGE_NAMES = {
    "boosting": "Gradient boosting",
    "c45": "A C4.5 decision tree",
    "linear": "A linear model",
    "forest": "A forest of randomised trees",
}
NEGLIGIBLE_LOSS = 0.05
"""The margin of non-inferiority, as a share of the D2 of all columns."""

# A variant is called useless only if its whole interval lies below this D2.
_USEFUL_D2 = 0.05
# To name the next of hundreds at risk is so hard that the same signal gives a tenth of the D2.
_USEFUL_D2_BY_TASK = {SURVIVAL: _USEFUL_D2 / 10}
# With fewer rows, a judge learns nothing in any fold, so its interval is misleadingly narrow.
_MIN_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class Measures:
    """On held-out rows. Each is None where it does not apply."""

    d2: float | None = None
    log_loss: float | None = None
    auc: float | None = None
    balanced_accuracy: float | None = None
    mae: float | None = None
    concordance: float | None = None
    """Of survival: Harrell's."""

    @property
    def standing(self) -> float:
        """What variants are compared by: D2, or in a run of format 1, the accuracy."""
        return self.d2 if self.d2 is not None else float(vars(self)["accuracy"])


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """95% intervals over all folds: of a variant's D2, and of its differences from all columns."""

    d2_low: float | None = None
    d2_high: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    auc_difference_low: float | None = None
    auc_difference_high: float | None = None


@dataclass(frozen=True)
class Fold(Intervals, Measures):
    fold: int
    variant: str
    accuracy: float | None
    nodes: int | None
    columns: list[str]
    p_value: float | None = None
    """The variant against all columns, over all folds."""
    f_p_value: float | None = None


@dataclass(frozen=True)
class Variant(Intervals, Measures):
    """One choice of columns, averaged over the folds."""

    name: str
    accuracy: float | None
    features: float
    nodes: float | None
    p_value: float | None
    """Of its accuracy against all columns: Dietterich's t, or McNemar's test if split by time."""
    f_p_value: float | None
    """The same by Alpaydin's F."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Validation(Result):
    command = "validate"

    sampled_rows: int
    """How many rows were trained and tested on."""
    fold_scores: tuple[Fold, ...]

    folds = frame_of("fold_scores", Fold, "A row for each fold and variant.")

    @property
    def variants(self) -> list[Variant]:
        """All columns, each selection, and the floor: the prediction from no column."""
        names = dict.fromkeys(fold.variant for fold in self.fold_scores)
        return [_average([f for f in self.fold_scores if f.variant == name]) for name in names]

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
    def majority_accuracy(self) -> float | None:
        return next(each.accuracy for each in self.variants if each.name == MAJORITY)

    @property
    def p_value(self) -> float | None:
        return self.selected.p_value

    @property
    def concordance(self) -> float | None:
        return self.selected.concordance

    @property
    def verdict(self) -> str:
        """A test of non-inferiority on D2, which says no more than the intervals show."""
        ours, whole = self.selected, self.all
        subject = f"the {ours.name}" if self.sweep[1:] else "the selection"
        if ours.d2 is None or whole.d2 is None:
            # A run of format 1 has measured nothing else.
            return f"Accuracy: {subject} {ours.standing:.1%}, and all columns {whole.standing:.1%}."
        figures = f"explains {ours.d2:z.1%}, and all columns {whole.d2:z.1%}"
        low, high = ours.difference_low, ours.difference_high
        if low is None or high is None or self.sampled_rows < _MIN_ROWS:
            return f"{self._too_few} for a verdict: {subject} {figures}."
        if self._is_useless(ours) and self._is_useless(whole):
            return f"Nothing predicts {self.target} better than guessing: {subject} {figures}."
        if _beats_floor(ours) and low >= -NEGLIGIBLE_LOSS * max(whole.d2, 0):
            how = "better than all columns" if low > 0 else "as well as all columns"
        elif high < 0:
            how = "no better than guessing" if self._is_useless(ours) else "worse than all columns"
        else:
            doubt = "loses anything" if _beats_floor(ours) else "beats guessing"
            return f"{self._too_few} to tell whether {subject} {doubt}: it {figures}."
        return f"{subject.capitalize()} predicts {how}: it {figures}."

    @property
    def _too_few(self) -> str:
        if self.rows > self.options.get("max_rows", self.rows):
            return f"A sample of {self.sampled_rows:,} of the {self.rows:,} rows is too small"
        return "The rows are too few"

    def _is_useless(self, variant: Variant) -> bool:
        useful = _USEFUL_D2_BY_TASK.get(self.task, _USEFUL_D2)
        return not _beats_floor(variant) and (variant.d2_high or 0) < useful

    def to_dict(self) -> dict[str, Any]:
        folds: dict[int, dict[str, Any]] = {}
        for fold in self.fold_scores:
            scores = {name: getattr(fold, name) for name in (*_AVERAGED, "columns")}
            folds.setdefault(fold.fold, {"fold": fold.fold})[fold.variant] = scores
        return {
            **super().to_dict(),
            "all": asdict(self.all),
            "selected": asdict(self.selected),
            "sweep": [asdict(variant) for variant in self.sweep],
            "majority_accuracy": self.majority_accuracy,
            "concordance": self.concordance,
            "p_value": self.p_value,
            "f_p_value": self.selected.f_p_value,
            "verdict": self.verdict,
            "folds": list(folds.values()),
        }

    def __repr__(self) -> str:
        return f"Validation(target={self.target!r}, verdict={self.verdict!r})"


_AVERAGED = (*(each.name for each in fields(Measures)), "accuracy", "nodes")
_SHARED = (*(each.name for each in fields(Intervals)), "p_value", "f_p_value")


def _average(folds: list[Fold]) -> Variant:
    figures = {name: getattr(folds[0], name) for name in _SHARED}
    for name in _AVERAGED:
        known = [value for fold in folds if (value := getattr(fold, name)) is not None]
        figures[name] = fmean(known) if known else None
    return Variant(folds[0].variant, features=fmean(len(f.columns) for f in folds), **figures)


def _beats_floor(variant: Variant) -> bool:
    return (variant.d2_low or 0) > 0
