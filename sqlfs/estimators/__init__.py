"""scikit-learn estimators that take text columns and missing values as they are."""

from sqlfs.estimators.c45 import C45Classifier
from sqlfs.estimators.selectors import ContextualMeritSelector, GainSelector, InconsistencySelector

__all__ = ["C45Classifier", "ContextualMeritSelector", "GainSelector", "InconsistencySelector"]
