"""The models that judge a selection, behind one signature."""

from functools import partial
from importlib import import_module
from typing import Any

from sqlfs.errors import OptionError, named
from sqlfs.validation.judges.base import Judge, Prediction

__all__ = ["Judge", "Prediction", "choose_judge"]

# Boosting grows a tree for each class in each round; a forest's time hardly grows with them.
_MAX_BOOSTED_CLASSES = 40
_MODULES = {"boosting": "boosting", "forest": "forest", "linear": "scikit", "c45": "tree"}


def choose_judge(name: str, estimator: Any, n_classes: int) -> tuple[str, Judge]:
    """The judge, and the name under which the run records it.

    Its libraries are loaded here: not before, which takes a second, and not in its first call,
    since a limit on threads misses what is loaded later.
    """
    if estimator is not None:
        from sklearn.base import is_classifier, is_regressor

        from sqlfs.validation.judges.scikit import scikit_judge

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
        name = "forest"
    return name, getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
