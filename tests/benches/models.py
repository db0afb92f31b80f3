"""Further models and attacks against the plain ones, and L1 training against its peers."""

import json
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any

import numpy as np
from skglm import datafits, penalties, solvers

import peers
from peers import LOSSES, Array, Attempt, Timing
from tools import built, duration, solved, table


def models() -> None:
    points = [json.loads(line) for line in subprocess.check_output([built("timings"), "models"]).splitlines()]
    table(
        "a point, in plain ones | hinge | squared hinge | logistic",
        ([p["model"], *(f"{r:.1f}" for r in p["ratios"])] for p in points),
    )
    points = [json.loads(line) for line in subprocess.check_output([built("timings"), "formulas"]).splitlines()]
    table("a point with the loss | against | ratio", ([p["loss"], p["against"], f"{p['ratio']:.1f}"] for p in points))


def attacks() -> None:
    cases = [json.loads(line) for line in subprocess.check_output([built("timings"), "attacks"]).splitlines()]
    table(
        "loss | norm | an attacked trial, in plain ones | worst",
        ([c["loss"], c["norm"], f"{geometric_mean(c['ratios']):.1f}", f"{max(c['ratios']):.1f}"] for c in cases),
    )


def attempts(
    loss: str, inputs: Array, labels: Array, c: float, gap: Callable[[Array], float], limit: float
) -> dict[str, Attempt]:
    """Every solver of LIBLINEAR and skglm that minimises |w|₁ + C·Σℓ."""
    columns, strength = np.asfortranarray(inputs), 1 / (c * len(labels))

    def of_skglm(solver: Any, datafit: Any, alpha: float, tolerance: float) -> tuple[float, float]:
        found = []
        ready, penalty = solver(tol=tolerance, max_iter=10**6, fit_intercept=False), penalties.L1(alpha)
        seconds = peers.timed(limit, lambda: found.append(ready.solve(columns, labels, datafit, penalty)[0]))
        return seconds, gap(found[0])

    own: dict[str, list[tuple[Any, Any, float]]] = {
        "squared-hinge": [],
        "logistic": [(solver, datafits.Logistic(), strength) for solver in [solvers.ProxNewton, solvers.AndersonCD]],
        "square": [(solvers.AndersonCD, datafits.Quadratic(), strength / 2), (solvers.GramCD, None, strength / 2)],
    }
    found: dict[str, Attempt] = {entry[0].__name__: partial(of_skglm, *entry) for entry in own[loss]}
    for solver, datafit, alpha in own[loss]:
        # Compiles it here, so that no child process has to.
        solver(tol=1e-3, fit_intercept=False).solve(columns, labels, datafit, penalties.L1(alpha))
    if number := {"squared-hinge": 5, "logistic": 6}.get(loss):
        data = peers.liblinear_data(inputs, labels)
        found[f"LIBLINEAR -s {number}"] = peers.liblinear_attempt(data, number, c, lambda w, _: gap(w), limit)
    return found


def race(loss: str, dimension: int, alpha: int, c: float) -> tuple[float, Timing]:
    seconds, inputs, labels, _, weights = solved("sparse", loss, dimension, alpha * dimension, c)

    def cost(w: Array) -> float:
        return float(np.abs(w).sum() + c * LOSSES[loss](labels * (inputs @ w)).sum())

    # Our certified cost stands in for the dual value, which can only help the peer.
    def gap(w: Array) -> float:
        return 1 - cost(weights) / cost(w)

    limit = 0.2 * dimension**0.5
    peer = peers.fastest(lambda limit: attempts(loss, inputs, labels, c, gap, limit), limit)
    print(loss, dimension, alpha, c, seconds, peer, file=sys.stderr)
    return seconds, peer


def sparse() -> None:
    warnings.simplefilter("ignore")

    def row(dimension: int, loss: str) -> list[object]:
        cases = [race(loss, dimension, alpha, c) for alpha, c in product([1, 4], [1.0, 10.0, 100.0])]
        ours, peer = geometric_mean(case[0] for case in cases), geometric_mean(case[1].seconds for case in cases)
        worst, cut_off = min(case[1].seconds / case[0] for case in cases), sum(case[1].was_cut_off for case in cases)
        return [
            dimension,
            loss,
            f"{peer / ours:.1f}×",
            f"{worst:.1f}×",
            duration(ours),
            duration(peer),
            f"{cut_off} of 6",
        ]

    table(
        "N | loss | speed-up | worst | smc | peer | peer cut off",
        (row(*case) for case in product([100, 1000], ["squared-hinge", "logistic", "square"])),
    )
