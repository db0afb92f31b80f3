"""The regressor against scikit-learn's, and a trial with a formula against one with the same loss by name."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import QuantileRegressor, Ridge
from sklearn.svm import SVR

import softmargin
from peers import Array
from tools import duration, least, table

ROWS, FEATURES = 2000, 100
TUBE, QUANTILE = 0.1, 0.7
LOSSES: dict[str, Callable[[Array], Array]] = {
    "square": np.square,
    "insensitive": lambda r: np.maximum(np.abs(r) - TUBE, 0),
    "pinball": lambda r: np.maximum(QUANTILE * r, (QUANTILE - 1) * r),
}
# Each formula, the loss that it is, and the factor on C that gives the same classifier.
FORMULAS = [("max(0,1-h)", "hinge", 1), ("max(0,2-h)", "hinge", 2), ("log(1+exp(-h))", "logistic", 1)]


def processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def regressor() -> None:
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(ROWS, FEATURES)) / FEATURES**0.5
    targets = inputs @ rng.normal(size=FEATURES) + 0.5 * rng.standard_t(3, size=ROWS)

    def row(loss: str, c: float) -> list[object]:
        l1 = float(loss == "pinball")
        ours = softmargin.SoftMarginRegressor(c, loss=loss, tube=TUBE, quantile=QUANTILE, l1_ratio=l1)
        peer = {
            "square": Ridge(alpha=1 / (2 * c)),
            "insensitive": SVR(kernel="linear", C=c, epsilon=TUBE),
            "pinball": QuantileRegressor(quantile=QUANTILE, alpha=1 / (c * ROWS)),
        }[loss]

        def objective(fitted: Any) -> float:
            w, residuals = fitted.coef_.ravel(), targets - fitted.predict(inputs)
            return float(l1 * np.abs(w).sum() + 0.5 * (1 - l1) * w @ w + c * LOSSES[loss](residuals).sum())

        fits = (partial(processor_seconds, partial(own.fit, inputs, targets)) for own in [ours, peer])
        own, other = least(50 if loss == "square" else 3, *fits)
        name, excess = type(peer).__name__, objective(peer) / objective(ours) - 1
        return [f"`{name}`", f"{c:g}", duration(own), duration(other), f"{other / own:.1f}×", f"{excess:+.0e}"]

    heading = "peer | C | smc | peer | speed-up | its objective, beyond ours"
    table(heading, (row(*case) for case in product(LOSSES, [0.1, 1.0, 10.0])))


def formulas() -> None:
    cases = [(1, 1.0), (4, 1.0), (4, 100.0), (20, 10.0)]

    def ratio(formula: str, name: str, factor: float, alpha: float, c: float) -> str:
        run = partial(softmargin.simulate, N=100, alpha=alpha, noise=0.05, trials=40, threads=1, progress=False)
        runs = [partial(run, loss=formula, C=factor * c), partial(run, loss=name, C=c)]
        own, named = least(5, *(partial(processor_seconds, work) for work in runs))
        return f"{own / named:.1f}"

    heading = " | ".join(["a trial, in those of the named loss", *(f"α = {alpha}, C = {c:g}" for alpha, c in cases)])
    table(heading, ([f"`{loss[0]}`", *(ratio(*loss, *case) for case in cases)] for loss in FORMULAS))
