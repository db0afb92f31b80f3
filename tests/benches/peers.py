"""The peers at their best: the quickest solver, at the loosest tolerance that reaches the gap."""

import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
from liblinear import liblinear
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.svm import SVC, LinearSVC

Array = NDArray[np.float64]
# Takes a tolerance, and returns the solver's seconds with the relative gap that it reached.
Attempt = Callable[[float], tuple[float, float]]

GAP = 1e-8
TOLERANCES = [10.0**-digits for digits in range(1, 14)]


@dataclass(frozen=True)
class Timing:
    seconds: float
    solver: str
    # It had not reached the gap in the time allowed, and is counted at that time.
    was_cut_off: bool = False


def primal(rows: Array, w: Array, k: int, c: float) -> float:
    return float(0.5 * w @ w + c * np.sum(np.maximum(1 - rows @ w, 0) ** k))


def dual(rows: Array, a: Array, k: int, c: float) -> float:
    assert a.min() >= 0 and (k == 2 or a.max() <= c), "the dual point is not feasible"
    w = rows.T @ a
    return float(a.sum() - 0.5 * w @ w - (a @ a / (4 * c) if k == 2 else 0))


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


def in_child(attempt: Attempt, tolerance: float) -> tuple[float, float] | None:
    def run(pipe: Connection) -> None:
        warnings.simplefilter("ignore")
        # Quick solves are repeated, as ours are, so that neither side pays for a cold cache.
        results = [attempt(tolerance)]
        while len(results) < 5 and results[0][0] < 0.1 and results[0][1] <= GAP:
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


def ladder(attempt: Attempt, may_stall: bool) -> list[tuple[float, float]]:
    """Tightens the tolerance until the gap is reached, time runs out, or a solver that may stall does."""
    results: list[tuple[float, float]] = []
    for tolerance in TOLERANCES:
        result = in_child(attempt, tolerance)
        if result is None:
            break
        results.append(result)
        if result[1] <= GAP or (may_stall and tolerance < 1e-5 and result[1] > 0.5 * results[-3][1]):
            break
    return results


def fastest(attempts: Callable[[float], dict[str, Attempt]], limit: float) -> Timing:
    """The quickest of the solvers to reach the gap. `attempts` makes them with a limit on their seconds."""
    best = Timing(limit, "none", was_cut_off=True)
    for name in attempts(limit):
        # A later solver need not run for longer than the best so far.
        results = ladder(attempts(min(limit, 1.5 * best.seconds + 0.05))[name], may_stall=name.endswith("-s 3"))
        if results and results[-1][1] <= GAP and results[-1][0] < best.seconds:
            best = Timing(results[-1][0], name)
    return best


def liblinear_attempt(
    inputs: Array, labels: Array, solver: int, c: float, gap: Callable[[Array], float], limit: float
) -> Attempt:
    problem = liblinear.problem(labels, csr_matrix(inputs))

    def attempt(tolerance: float) -> tuple[float, float]:
        parameters = liblinear.parameter(f"-s {solver} -c {c} -e {tolerance} -q")
        liblinear.liblinear.set_print_string_function(parameters.print_func)
        models = []
        seconds = timed(limit, lambda: models.append(liblinear.liblinear.train(problem, parameters)))
        model = liblinear.toPyModel(models[0])
        return seconds, gap(model.get_labels()[0] * np.array(model.get_decfun()[0]))

    return attempt


def best_linear(rows: Array, k: int, c: float, best_dual: float, limit: float) -> Timing:
    """LIBLINEAR on the rows τx, judged by its primal value against our certified dual value."""
    labels = np.where(np.arange(len(rows)) % 2 == 0, 1.0, -1.0)
    inputs = rows * labels[:, None]

    def gap(w: Array) -> float:
        return 1 - best_dual / primal(rows, w, k, c)

    def official(limit: float) -> dict[str, Attempt]:
        return {f"-s {s}": liblinear_attempt(inputs, labels, s, c, gap, limit) for s in ([3] if k == 1 else [2, 1])}

    def uncapped(tolerance: float) -> tuple[float, float]:
        loss = "hinge" if k == 1 else "squared_hinge"
        model = LinearSVC(
            loss=loss, C=c, tol=tolerance, dual=True, fit_intercept=False, max_iter=2**31 - 1, random_state=0
        )
        return timed(limit, lambda: model.fit(inputs, labels)), gap(model.coef_[0])

    best = fastest(official, limit)
    return fastest(lambda _: {"LinearSVC": uncapped}, limit) if best.was_cut_off else best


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

    results = ladder(attempt, may_stall=True)
    if not results:
        return Timing(limit, "none", was_cut_off=True), np.inf
    enough = max(GAP, 2 * min(gap for _, gap in results))
    seconds, gap = next(result for result in results if result[1] <= enough)
    return Timing(seconds, "SVC"), gap
