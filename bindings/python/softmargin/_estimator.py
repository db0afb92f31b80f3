"""The certified solver as an estimator for scikit-learn."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from scipy.special import log_expit, logsumexp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._errors import SmcWarning
from ._job import Job, memory_limit
from ._keywords import plain

Numbers = NDArray[np.float64]

# A dense X is there three times during a fit: Python's, the library's, and the solver's rows.
BYTES_PER_ENTRY = 24
# A prediction looks for Ctrl-C after so many rows, and makes only so many of a sparse X dense at once.
KERNEL_ROWS = 256


def _is_logistic(estimator: "SoftMarginClassifier") -> bool:
    if str(estimator.loss).lower() != "logistic" or estimator.learner == "msp":
        raise AttributeError("probabilities need loss='logistic'")
    return True


class SoftMarginClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises |w|^2/2 + C * sum(weight * loss(y * (w.x + b))), and proves it by a duality gap.

    With more than two classes, each is fitted against the rest. A fit that cannot be certified raises
    `NotConvergedError`.

    Parameters
    ----------
    C : float or str, default=1.0
        The weight of the loss, as in `SVC` and `LogisticRegression`. `"loo"` and `"cv:5"` choose it from the
        data. Infinity is the limit of a large C, which is the hard margin where there is one.
    loss : str, default="hinge"
        A name that `simulate` takes, such as `"squared-hinge"` or `"logistic"`, or `"slack:K"` for any power.
    k : float, optional
        That power, in place of the hinge's 1.
    l1_ratio : float, default=0.0
        Makes the penalty l1_ratio * |w|_1 + (1 - l1_ratio) * |w|^2/2, as in `LogisticRegression`. Above 0, it
        needs a finite C and the linear kernel.
    learner : {"smc", "msp", "hebb"}, default="smc"
        `"msp"` is the hard margin, which ignores `C` and `loss`, and raises `NotSeparableError` if there is none.
    kernel : {"linear", "rbf"}, default="linear"
        `"rbf"` is exp(-gamma * |x - x'|^2), for up to 10,000 rows.
    gamma : float, "scale" or "auto", default="scale"
        `"scale"` is 1 / (n_features * X.var()), and `"auto"` is 1 / n_features. Unlike in `SVC`, the variance is
        weighted by `sample_weight` and `class_weight`.
    fit_intercept : bool, default=True
        Whether there is a bias b. It is never regularised.
    class_weight : dict or "balanced", optional
        Multiplies the weight of each pattern of a class. `"balanced"` gives each class the same total of
        `sample_weight`, where `SVC` counts rows.
    tol : float, default=1e-8
        The relative duality gap to reach.
    effort : float, default=1.0
        Multiplies the solver's limits on its steps.
    solver : {"auto", "explicit", "implicit"}, default="auto"
    random_state : int, RandomState or None, default=0
        Shuffles the folds of `C="cv:5"`.
    max_memory : int or str, optional
        The bytes to use at most, or a size such as `"4G"`. The default is what is free.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features)
        Only for the linear kernel.
    support_vectors_, gamma_
        Only for `"rbf"`: the rows in `support_`, and the gamma that was used.
    intercept_ : ndarray of shape (1,), or (n_classes,)
    support_ : ndarray
        The rows of X whose dual variable is not zero, in any of the classifiers. They ascend, where `SVC`
        sorts them by class.
    dual_coef_ : ndarray of shape (1, n_support), or (n_classes, n_support)
        Those dual variables, times their labels of +1 and -1. With `"rbf"` they are what predicts, and what the gap
        was measured on. `SVC` has n_classes - 1 rows, since it fits each pair of classes.
    duality_gap_ : float
        The relative gap; of several classifiers, the worst.
    C_ : float
        The C that was given or chosen, which all classes share. It is infinite for the hard margin.
    classes_, n_features_in_, feature_names_in_
        As everywhere in scikit-learn.
    """

    def __init__(
        self,
        C: float | str = 1.0,
        *,
        loss: str = "hinge",
        k: float | None = None,
        l1_ratio: float = 0.0,
        learner: str = "smc",
        kernel: str = "linear",
        gamma: float | str = "scale",
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-8,
        effort: float = 1.0,
        solver: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
        max_memory: int | str | None = None,
    ) -> None:
        self.C = C
        self.loss = loss
        self.k = k
        self.l1_ratio = l1_ratio
        self.learner = learner
        self.kernel = kernel
        self.gamma = gamma
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.effort = effort
        self.solver = solver
        self.random_state = random_state
        self.max_memory = max_memory

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "SoftMarginClassifier":
        """Trains on X and y. A weight of 2 is the pattern twice, and 0 leaves it out."""
        inputs, targets = self._checked(X, y)
        classes, indices = np.unique(targets, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has one class only, {classes.tolist()[0]!r}; a classifier needs two or more")
        weights = None if sample_weight is None else _sample_weights(sample_weight, len(targets))
        options = {"tol": _number("tol", self.tol), "effort": _number("effort", self.effort)}
        parts = {"gamma": self._gamma(), "class_weight": self._class_weights(classes.tolist())}
        with Job(max_memory=self.max_memory) as job:
            fit = _native.fit(inputs, indices.astype(np.uintp), weights, self._arguments(), options | parts, job)
        coefficients, biases, duals, values_of_c, gaps = map(np.array, zip(*fit["classifiers"], strict=True))
        self.classes_, self.intercept_ = classes, biases
        self.support_ = np.flatnonzero(duals.any(axis=0))
        self.dual_coef_ = duals[:, self.support_]
        self.duality_gap_ = float(gaps.max())
        self.C_ = np.inf if values_of_c[0] is None else float(values_of_c[0])
        self._is_direction = fit["is_direction"]
        for stale in vars(self).keys() & {"coef_", "support_vectors_", "gamma_"}:
            delattr(self, stale)
        if fit["gamma"] is None:
            self.coef_ = coefficients
        else:
            self.support_vectors_, self.gamma_ = inputs[self.support_], fit["gamma"]
            # A constant classifier's duals cancel only to rounding.
            self.dual_coef_ *= coefficients.any(axis=1, keepdims=True)
        if fit["is_constant"]:
            message = "every weight is zero, so one class is always predicted; raise C, or balance unequal classes"
            warnings.warn(message, SmcWarning, stacklevel=2)
        return self

    def _gamma(self) -> float | str | None:
        if self.kernel not in ("linear", "rbf"):
            raise ValueError(f"kernel cannot be {self.kernel!r}: expected 'linear' or 'rbf'")
        if self.kernel == "linear":
            return None
        return self.gamma if self.gamma in ("auto", "scale") else _number("gamma", self.gamma)

    def _checked(self, X: Any, y: Any) -> tuple[Numbers, NDArray[Any]]:
        """The library looks for NaN itself, and names its row."""
        is_plain = type(X) is np.ndarray and type(y) is np.ndarray and X.dtype == np.float64 and X.ndim == 2
        if is_plain and X.size and y.shape == X.shape[:1] and _are_labels(y):
            # scikit-learn's checks take as long as a small fit, and have nothing to find here.
            if hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
            self.n_features_in_ = X.shape[1]
        else:
            X, y = validate_data(self, _with_nan(X), _without_gaps(y), accept_sparse=True, ensure_all_finite=False)
            check_classification_targets(y)
        if issparse(X):
            needed, limit = BYTES_PER_ENTRY * X.shape[0] * X.shape[1], memory_limit(self.max_memory)
            if needed > limit:
                sizes = f"{needed / 2**30:.3g} GiB, but {limit / 2**30:.3g} GiB is available"
                raise ValueError(f"the sparse X must be made dense, which needs {sizes}; see max_memory")
        return _dense(X), y

    def _class_weights(self, classes: list[Any]) -> list[float] | str | None:
        if not isinstance(self.class_weight, Mapping):
            if self.class_weight not in (None, "balanced"):
                raise ValueError(f"class_weight cannot be {self.class_weight!r}: expected a dict, 'balanced' or None")
            return self.class_weight
        # A fold may lack a class, so a stray key is an error only where a class is left without a weight.
        present, named = set(classes), set(self.class_weight)
        if named - present and present - named:
            raise ValueError(f"class_weight names {sorted(named - present, key=str)}, which are not classes of y")
        factors = [_number("class_weight", self.class_weight.get(name, 1)) for name in classes]
        if not all(0 <= factor < np.inf for factor in factors):
            raise ValueError(f"class_weight cannot be {self.class_weight}: expected finite numbers, 0 or more")
        return factors

    def _arguments(self) -> dict[str, object]:
        """The parameters in the words of `simulate`, which checks them."""
        seed: object = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31)
        if self.learner not in ("smc", "msp", "hebb"):
            raise ValueError(f"learner cannot be {self.learner!r}: expected 'smc', 'msp' or 'hebb'")
        given = {"learner": self.learner, "bias": self.fit_intercept, "seed": seed}
        if self.learner != "msp":
            is_left_to_k = self.k is not None and self.loss == "hinge"
            given |= {"loss": None if is_left_to_k else self.loss, "k": self.k}
        if self.learner == "smc" and isinstance(self.C, str) and self.C.lower() == "opt":
            raise ValueError("C cannot be 'opt', which comes from a model's theory: expected a number, 'loo' or 'cv:5'")
        if self.learner == "smc":
            given["C"] = plain("C", self.C)
        if _number("l1_ratio", self.l1_ratio) != 0:
            given["l1"] = self.l1_ratio
        if self.solver != "auto":
            given["solver"] = self.solver
        return {keyword: plain(keyword, value) for keyword, value in given.items() if value is not None}

    def decision_function(self, X: ArrayLike) -> Numbers:
        """w.x + b for each row: one number that is positive for `classes_[1]`, or one for each class."""
        check_is_fitted(self)
        options = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False, "reset": False}
        fields: Numbers = self._fields(validate_data(self, _with_nan(X), **options)) + self.intercept_
        return fields[:, 0] if fields.shape[1] == 1 else fields

    def _fields(self, inputs: Any) -> Numbers:
        """Without the bias. Refuses a row that isn't finite."""
        with np.errstate(invalid="ignore", over="ignore"):
            sums: Numbers = inputs @ (self.coef_.T if hasattr(self, "coef_") else np.ones((inputs.shape[1], 1)))
        for row in np.flatnonzero(~np.isfinite(sums).all(axis=1)):
            raise ValueError(f"X cannot be NaN or inf in row {row}: expected finite numbers")
        if hasattr(self, "coef_"):
            return sums
        fields = np.zeros((len(sums), len(self.dual_coef_)))
        centres, coefficients = _dense(self.support_vectors_), _dense(self.dual_coef_.T)
        for first in range(0, len(fields), KERNEL_ROWS):
            rows = slice(first, first + KERNEL_ROWS)
            flat = _native.rbf_sums(_dense(inputs[rows]), centres, coefficients, self.gamma_)
            fields[rows] = flat.reshape(-1, fields.shape[1])
        return fields

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row."""
        fields = self.decision_function(X)
        return np.asarray(self.classes_[(fields > 0).astype(int) if fields.ndim == 1 else fields.argmax(axis=1)])

    @available_if(_is_logistic)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: ArrayLike) -> Numbers:
        """The logarithm of `predict_proba`."""
        fields = self.decision_function(X)
        if self._is_direction:
            raise ValueError(f"at C = {self.C_:g} these weights are only a direction, and give no probabilities")
        logs = log_expit(np.column_stack([-fields, fields]) if fields.ndim == 1 else fields)
        return np.asarray(logs - logsumexp(logs, axis=1, keepdims=True))

    @available_if(_is_logistic)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Numbers:
        """Each class's probability, for the logistic loss. Those of several classes are scaled to add up to 1."""
        return np.asarray(np.exp(self.predict_log_proba(X)))


def _dense(X: Any) -> Numbers:
    """As the library takes it."""
    return np.require(X.toarray() if issparse(X) else X, np.float64, ["C", "A"])


def _sample_weights(given: Any, count: int) -> Numbers:
    given = np.full(count, given) if np.isscalar(given) else _with_nan(given)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight has the shape {weights.shape}: expected ({count},), one for each row")
    for row in np.flatnonzero(weights < 0)[:1]:
        raise ValueError(f"sample_weight cannot be {weights[row]:g} in row {row}: expected 0 or more")
    return _dense(weights)


def _with_nan(X: Any) -> Any:
    """pandas' NA and masked entries as NaN, which is then refused with its row."""
    if isinstance(X, list | tuple) and any(map(np.ma.is_masked, X)):
        X = np.ma.array(X)
    if np.ma.is_masked(X) and isinstance(X, np.ndarray):
        return np.where(np.ma.getmaskarray(X), np.nan, np.ma.getdata(X).astype(object))
    has_objects = isinstance(X, pd.DataFrame) and bool((X.dtypes == np.dtype(object)).any())
    return X.mask(X.isna(), np.nan) if has_objects else X


def _without_gaps(y: Any) -> Any:
    labels = np.asarray(_with_nan(y), dtype=object)
    if labels.ndim > 0:
        for row in np.nonzero(pd.isna(labels))[0][:1]:
            raise ValueError(f"Input y contains NaN or another missing value in row {row}")
    return y


def _are_labels(y: NDArray[Any]) -> bool:
    return y.dtype.kind in "biuU" or (y.dtype.kind == "f" and bool(np.all((np.floor(y) == y) & np.isfinite(y))))


def _number(keyword: str, value: object) -> float:
    number = plain(keyword, value)
    if isinstance(number, list):
        raise TypeError(f"{keyword} must be one number")
    try:
        return float(str(number))
    except ValueError:
        raise ValueError(f"{keyword} cannot be {value!r}: expected a number") from None
