"""The models that judge a selection, behind one signature."""

from functools import partial
from typing import Any

from sqlfs.errors import OptionError, named
from sqlfs.validation.judges.base import Judge, Prediction
from sqlfs.validation.judges.boosting import boosting
from sqlfs.validation.judges.forest import forest
from sqlfs.validation.judges.scikit import linear, scikit_judge
from sqlfs.validation.judges.tree import c45

__all__ = ["Judge", "Prediction", "choose_judge"]

# Boosting grows a tree for each class in each round; a forest's time hardly grows with them.
_MAX_BOOSTED_CLASSES = 40


def choose_judge(name: str, estimator: Any, n_classes: int) -> tuple[str, Judge]:
    """The judge, and the name under which the run records it."""
    if estimator is not None:
        from sklearn.base import is_classifier, is_regressor

        kind, fits = ("classifier", is_classifier) if n_classes else ("regressor", is_regressor)
        is_instance = hasattr(estimator, "get_params") and not isinstance(estimator, type)
        if not (is_instance and fits(estimator)):
            raise OptionError(
                f"For this target, classifier must be a scikit-learn {kind}, not {estimator!r}."
            )
        return "classifier", partial(scikit_judge, estimator)
    if name == "c45" and not n_classes:
        raise OptionError(
            f"{named('judge', 'c45')} predicts classes, and the target is a number. Choose "
            f"another judge, or cut the target with {named('target_bins')}."
        )
    if name == "boosting" and n_classes > _MAX_BOOSTED_CLASSES:
        return "forest", forest
    return name, {"boosting": boosting, "c45": c45, "linear": linear}[name]
