"""What a run found, as frozen objects that hold no connection."""

from sqlfs.results.base import Origin, Result
from sqlfs.results.features import Feature, FeatureResult
from sqlfs.results.ranking import Ranking
from sqlfs.results.score import Score
from sqlfs.results.selection import Generation, Selection, SubsetScore
from sqlfs.results.validation import Fold, Validation, Variant

__all__ = [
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
