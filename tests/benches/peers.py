"""The peers at their best: the quickest solver, at the loosest tolerance that reaches the gap."""

import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from liblinear import liblinear
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import entr
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

Array = NDArray[np.float64]
# Takes a tolerance, and returns the solver's seconds with the relative gap that it reached.
Attempt = Callable[[float], tuple[float, float]]

GAP = 1e-8
# What most of LIBLINEAR's users ask for.
LOOSE_GAP = 1e-3
LOSSES: dict[str, Callable[[Array], Array]] = {
    "hinge": lambda h: np.maximum(1 - h, 0),
    "squared-hinge": lambda h: np.maximum(1 - h, 0) ** 2,
    "logistic": lambda h: np.logaddexp(0, -h),
    "square": lambda h: (1 - h) ** 2,
}
# LIBLINEAR's solvers of each loss, and those of them that can leave a bias unregularised.
SOLVERS = {"hinge": [3], "squared-hinge": [2, 1], "logistic": [0, 7]}
WITH_BIAS = [0, 2]


@dataclass(frozen=True)
class Timing:
    seconds: float
    solver: str
    # It had not reached the gap in the time allowed, and is counted at that time.
    was_cut_off: bool = False


@dataclass(frozen=True)
class Problem:
    """½|w|² + C·Σℓ(τ(w·x + b)), where b is free or 0."""

    inputs: Array
    labels: Array
    loss: str
    c: float
    has_bias: bool = False

    def primal(self, w: Array, bias: float = 0.0) -> float:
        return float(0.5 * w @ w + self.c * LOSSES[self.loss](self.labels * (self.inputs @ w + bias)).sum())

    def dual(self, a: Array) -> float:
        assert a.min() >= 0 and (self.loss == "squared-hinge" or a.max() <= self.c), "the dual point is not feasible"
        assert not self.has_bias or abs(a @ self.labels) <= 1e-12 * a.sum(), "the classes do not balance"
        w = self.inputs.T @ (a * self.labels)
        if self.loss == "logistic":
            return float(self.c * (entr(a / self.c) + entr(1 - a / self.c)).sum() - 0.5 * w @ w)
        return float(a.sum() - 0.5 * w @ w - (0 if self.loss == "hinge" else a @ a / (4 * self.c)))


def hard_margin_gap(gram: Array, signed_duals: Array, labels: Array, bias: float) -> float:
    fields = gram @ signed_duals
    square, margin = signed_duals @ fields, np.min(labels * (fields + bias))
    return float(1 - (np.abs(signed_duals).sum() - square / 2) / (square / 2 / margin**2)) if margin > 0 else np.inf


def timed(limit: float, work: Callable[[], object]) -> float:
    """Runs in a child process, which the alarm ends, since C code cannot be interrupted."""
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds


def in_child(attempt: Attempt, tolerance: float, goal: float) -> tuple[float, float] | None:
    def run(pipe: Connection) -> None:
        warnings.simplefilter("ignore")
        # Quick solves are repeated, as ours are, so that neither side pays for a cold cache.
        results = [attempt(tolerance)]
        while len(results) < 5 and results[0][0] < 0.1 and results[0][1] <= goal:
            results.append(attempt(tolerance))
        pipe.send((min(seconds for seconds, _ in results), min(gap for _, gap in results)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=run, args=(sender,))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGALRM:
        return None
    assert child.exitcode == 0, "a peer crashed"
    seconds, gap = receiver.recv()
    return seconds, gap


def ladder(attempt: Attempt, goal: float, may_stall: bool) -> list[tuple[float, float]]:
    """Tightens the tolerance until the gap is reached, time runs out, or a solver that may stall does."""
    results: list[tuple[float, float]] = []
    # A loose gap is reached early, where a whole decade would overshoot it by much.
    for digits in np.arange(1, 14) if goal < 1e-5 else np.arange(-0.5, 14, 0.5):
        result = in_child(attempt, 10.0 ** -float(digits), goal)
        if result is None:
            break
        results.append(result)
        if result[1] <= goal or (may_stall and digits > 5 and result[1] > 0.5 * results[-3][1]):
            break
    return results


def fastest(attempts: Callable[[float], dict[str, Attempt]], limit: float, goal: float = GAP) -> Timing:
    """The quickest of the solvers to reach the gap. `attempts` makes them with a limit on their seconds."""
    best = Timing(limit, "none", was_cut_off=True)
    for name in attempts(limit):
        # A later solver need not run for longer than the best so far.
        attempt = attempts(min(limit, 1.5 * best.seconds + 0.05))[name]
        results = ladder(attempt, goal, may_stall=name in ["-s 3", "SVC"])
        if results and results[-1][1] <= goal and results[-1][0] < best.seconds:
            best = Timing(results[-1][0], name)
    return best


def liblinear_data(inputs: Array, labels: Array, has_bias: bool = False) -> Any:
    return liblinear.problem(labels, csr_matrix(inputs), bias=1 if has_bias else -1)


def liblinear_attempt(data: Any, solver: int, c: float, gap: Callable[..., float], limit: float) -> Attempt:
    """Times `train` alone, on data that are in its own form already."""

    def attempt(tolerance: float) -> tuple[float, float]:
        parameters = liblinear.parameter(f"-s {solver} -c {c} -e {tolerance} -q" + " -B 1 -R" * (data.bias > 0))
        liblinear.liblinear.set_print_string_function(parameters.print_func)
        models = []
        seconds = timed(limit, lambda: models.append(liblinear.liblinear.train(data, parameters)))
        model = liblinear.toPyModel(models[0])
        sign, (w, bias) = model.get_labels()[0], model.get_decfun()
        return seconds, gap(sign * np.array(w), sign * bias)

    return attempt


def best_linear(problem: Problem, best_dual: float, limit: float, goal: float, is_real: bool = False) -> Timing:
    """The quickest peer, judged by its primal value against our certified dual value.

    On real data all of scikit-learn's solvers race too. Otherwise only its LIBLINEAR does, which has no cap on the
    iterations, where the official one is stopped by its cap.
    """
    inputs, labels, c, has_bias = problem.inputs, problem.labels, problem.c, problem.has_bias
    data = liblinear_data(inputs, labels, has_bias)

    def gap(w: Array, bias: float) -> float:
        return 1 - best_dual / problem.primal(w, bias)

    def official(limit: float) -> dict[str, Attempt]:
        solvers = [s for s in SOLVERS[problem.loss] if s in WITH_BIAS or not has_bias]
        return {f"-s {s}": liblinear_attempt(data, s, c, gap, limit) for s in solvers}

    def fit(make: Any, limit: float, tolerance: float) -> tuple[float, float]:
        model = make(C=c, tol=tolerance)
        seconds = timed(limit, lambda: model.fit(inputs, labels))
        return seconds, gap(model.coef_[0], float(np.ravel(model.intercept_)[0]))

    def of_sklearn(limit: float) -> dict[str, Attempt]:
        makers: dict[str, Any] = {}
        if problem.loss == "logistic":
            shared = partial(LogisticRegression, fit_intercept=has_bias, max_iter=10**6)
            makers = {name: partial(shared, solver=name) for name in ["newton-cholesky", "newton-cg", "lbfgs"]}
        elif not has_bias:
            shared = partial(LinearSVC, fit_intercept=False, max_iter=2**31 - 1, random_state=0)
            makers = {"LinearSVC": partial(shared, loss=problem.loss.replace("-", "_"), dual=True)}
        elif problem.loss == "hinge":
            makers = {"SVC": partial(SVC, kernel="linear")}
        return {name: partial(fit, make, limit) for name, make in makers.items()}

    if is_real:
        return fastest(lambda limit: official(limit) | of_sklearn(limit), limit, goal)
    best = fastest(official, limit, goal)
    return fastest(of_sklearn, limit, goal) if best.was_cut_off else best


def best_kernel(inputs: Array, labels: Array, gram: Array, limit: float) -> tuple[Timing, float]:
    """SVC's hard margin for K = (z + z²)/2, with the gap of its own problem, which has a bias.

    Its single-precision kernel cache can keep it from the gap. It is then timed where its gap stops falling.
    """

    def attempt(tolerance: float) -> tuple[float, float]:
        # (γx·y + c₀)² is K plus a constant, which the bias absorbs.
        gamma, offset = 0.5**0.5 / inputs.shape[1], 0.5**1.5
        model = SVC(C=1e9, kernel="poly", degree=2, gamma=gamma, coef0=offset, tol=tolerance, cache_size=2000)
        seconds = timed(limit, lambda: model.fit(inputs, labels))
        signed_duals = np.zeros(len(labels))
        signed_duals[model.support_] = model.dual_coef_[0]
        return seconds, hard_margin_gap(gram, signed_duals, labels, model.intercept_[0])

    results = ladder(attempt, GAP, may_stall=True)
    if not results:
        return Timing(limit, "none", was_cut_off=True), np.inf
    enough = max(GAP, 2 * min(gap for _, gap in results))
    seconds, gap = next(result for result in results if result[1] <= enough)
    return Timing(seconds, "SVC"), gap
