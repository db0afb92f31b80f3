"""The theory's learning curve for an estimator's own settings."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ._commands import theory
from ._estimator import SoftMarginClassifier
from ._fitting import SoftMargin


def learning_curve(estimator: SoftMargin | Pipeline, X: ArrayLike, y: ArrayLike, **keywords: Any) -> pd.DataFrame:
    """What `estimator` would score if it were fitted on M random rows of X, and tested on the others.

    This is `theory` with the estimator's loss, C, kernel, intercept, class weights and `scoring`, on X as it is. So C
    means what it does in `fit`, and a C that the estimator would choose is the theory's best. Nothing is fitted.

    Parameters
    ----------
    estimator : SoftMarginClassifier, SoftMarginRegressor, or a Pipeline that ends in one
        The pipeline's other steps are fitted once, on all of X.
    X, y
        As for `fit`.
    **keywords
        Any of `theory`, such as `M`, `measure`, `goal` or `per_class`. They override the estimator's.
    """
    if isinstance(estimator, Pipeline):
        X = clone(estimator[:-1]).fit_transform(X, y) if len(estimator) > 1 else X
        estimator = estimator[-1]
    if not isinstance(estimator, SoftMargin):
        name = type(estimator).__name__
        raise TypeError(f"learning_curve() takes a SoftMarginClassifier or a SoftMarginRegressor, not a {name}")
    own = clone(estimator)
    inputs, labels = own._checked(X, y)
    given = {key: value for key, value in own._own_arguments().items() if key not in ("target", "solver")}
    if str(given.get("C")).lower().startswith(("cv", "loo")):
        given["C"] = "opt"
    given |= {"bias": own.fit_intercept, "l1": own.l1_ratio or None, "measure": own._measure(), "task": "regression"}
    weights = np.ones(len(labels))
    if isinstance(own, SoftMarginClassifier):
        of_classes, weights = _of_classes(own, labels, given)
        given |= of_classes
        classes, indices = np.unique(labels, return_inverse=True)
        if len({str(name).casefold().strip() for name in classes}) < len(classes):
            # A table's labels would be merged, and an estimator's are not.
            labels, given["positive"] = indices, None
    if (gamma := own._gamma()) is not None:
        given |= {"kernel": "rbf", "rbf_gamma": _gamma(gamma, inputs, weights)}
    given |= {"scaling": "none", "max_memory": own.max_memory} | keywords
    return theory(dataset=(inputs, labels), **given)


def _of_classes(
    classifier: SoftMarginClassifier, labels: ArrayLike, given: dict[str, object]
) -> tuple[dict[str, object], Any]:
    """The keywords that its classes call for, and each row's weight."""
    classes, indices, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    factors = classifier._class_weights(classes.tolist())
    found: dict[str, object] = {"task": "classification"}
    if len(classes) > 2:
        found |= {"multiclass": classifier.multiclass}
    elif len(classes) == 2:
        found["positive"] = [classes[1].item() if isinstance(classes[1], np.generic) else classes[1]]
    if not isinstance(factors, list):
        return found | {"weight": factors}, (1 / sizes if factors else np.ones(len(sizes)))[indices]
    if min(factors) <= 0 or (len(classes) > 2 and len(set(factors)) > 1):
        raise ValueError("the theory takes class_weight='balanced', or weights above 0 for two classes")
    # The weight of the first class is a factor on C.
    if not isinstance(c := given.get("C"), str | None):
        found["C"] = factors[0] * np.asarray(c)
    return found | {"weight": factors[1] / factors[0] if len(classes) == 2 else None}, np.asarray(factors)[indices]


def _gamma(gamma: float | str, inputs: Any, weights: Any) -> float:
    if not isinstance(gamma, str):
        return gamma
    mean = np.average(inputs.mean(axis=1), weights=weights)
    variance = np.average(((inputs - mean) ** 2).mean(axis=1), weights=weights) if gamma == "scale" else 1.0
    return float(1 / (inputs.shape[1] * variance)) if variance > 0 else 1.0
