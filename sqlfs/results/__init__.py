"""What a run found, as frozen objects that hold no connection."""

from sqlfs.results.base import Origin, Result
from sqlfs.results.check import Check
from sqlfs.results.diff import Diff
from sqlfs.results.features import Effect, Feature, FeatureResult, SubsetScore
from sqlfs.results.score import Score
from sqlfs.results.selection import Generation, Ranking, Selection
from sqlfs.results.validation import Fold, Validation, Variant

__all__ = [
    "Check",
    "Diff",
    "Effect",
    "Feature",
    "FeatureResult",
    "Fold",
    "Generation",
    "Origin",
    "Ranking",
    "Result",
    "Score",
    "Selection",
    "SubsetScore",
    "Validation",
    "Variant",
]
