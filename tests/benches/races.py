"""The solver against LIBLINEAR and scikit-learn, to the same duality gap."""

import sys
import warnings
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np

import peers
import softmargin
from data_sets import SAMPLES, nearly_all
from peers import GAP, LOOSE_GAP, Problem, Timing
from tools import RULES, VALUES_OF_C, best_times, duration, solved, table


@dataclass(frozen=True)
class Case:
    data: str
    loss: str
    c: float
    ours: float
    peer: Timing

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.ours


def report(groups: dict[str, list[Case]]) -> None:
    """The first group has every case."""

    def row(name: str, cases: list[Case]) -> list[object]:
        ours, peer = geometric_mean(c.ours for c in cases), geometric_mean(c.peer.seconds for c in cases)
        lost, cut_off = sum(c.ratio < 1 for c in cases), sum(c.peer.was_cut_off for c in cases)
        worst = min(case.ratio for case in cases)
        return [name, len(cases), f"{peer / ours:.1f}×", f"{worst:.2f}×", lost, cut_off, duration(ours), duration(peer)]

    table("work | cases | speed-up | worst | lost | peer cut off | smc | peer", (row(*own) for own in groups.items()))
    closest = sorted(next(iter(groups.values())), key=lambda case: case.ratio)[:5]
    rows = ([c.data, c.loss, f"{c.c:g}", c.peer.solver, f"{c.ratio:.2f}×"] for c in closest)
    table("the worst cases | loss | C | peer | speed-up", rows)


def by_loss(name: str, cases: list[Case]) -> dict[str, list[Case]]:
    losses = dict.fromkeys(case.loss for case in cases)
    return {name: cases} | {f"… {loss}": [case for case in cases if case.loss == loss] for loss in losses}


def race(rules: list[str], dimension: int, alphas: list[int], values_of_c: list[float], limit: float) -> None:
    cases: dict[float, list[Case]] = {GAP: [], LOOSE_GAP: []}
    for rule, loss, alpha, c in product(rules, ["hinge", "squared-hinge"], alphas, values_of_c):
        best_dual = 0.0
        for goal, own in cases.items():
            seconds, inputs, labels, duals, weights = solved(rule, loss, dimension, alpha * dimension, c, goal)
            # Without a bias only τx matters, and LIBLINEAR needs two classes.
            signs = np.where(np.arange(len(labels)) % 2 == 0, 1.0, -1.0)
            problem = Problem(inputs * (labels * signs)[:, None], signs, loss, c)
            assert 1 - problem.dual(duals) / problem.primal(weights) <= goal, "our own solution misses the gap"
            best_dual = max(best_dual, problem.dual(duals))
            own.append(
                Case(f"{rule}, α = {alpha}", loss, c, seconds, peers.best_linear(problem, best_dual, limit, goal))
            )
            print(own[-1], file=sys.stderr)
    for goal, own in cases.items():
        report(by_loss(f"N = {dimension}, to {goal:.0e}", own))


def linear() -> None:
    race(RULES, 100, [1, 4, 20], VALUES_OF_C, 2.0)


def large() -> None:
    race(["linear", "sandwich:2"], 1000, [10], [0.1, 10.0], 10.0)


def kernel() -> None:
    def row(dimension: int, count: int) -> list[object]:
        seconds, inputs, labels, duals, weights = solved("kernel", 1, dimension, count, np.inf)
        overlaps = inputs @ inputs.T / dimension
        gram, on_features = (overlaps + overlaps**2) / 2, ["", ""]
        if len(weights) == 0:
            assert peers.hard_margin_gap(gram, duals * labels, labels, 0.0) <= GAP, "our own solution misses the gap"
        else:
            left, right = np.triu_indices(dimension, 1)
            low_orders = np.c_[np.ones(count), inputs] / np.sqrt(2 * dimension)
            features = np.c_[low_orders, inputs[:, left] * inputs[:, right] / dimension]
            # The hinge is the hard margin once C is above every dual variable, and the least such C suits a peer best.
            problem = Problem(features, labels, "hinge", 1.01 * duals.max())
            assert 1 - problem.dual(duals) / problem.primal(weights) <= GAP, "our own solution misses the gap"
            explicit = peers.best_linear(problem, problem.dual(duals), 20.0, GAP)
            on_features = [duration(explicit.seconds), f"{explicit.seconds / seconds:.1f}×"]
        peer, gap = peers.best_kernel(inputs, labels, gram, 20.0)
        of_svc = [duration(peer.seconds), f"{gap:.0e}" + " (missed)" * (gap > GAP), f"{peer.seconds / seconds:.1f}×"]
        return [f"N = {dimension}, M = {count}", duration(seconds), *of_svc, *on_features]

    header = "quadratic kernel, hard margin | smc | SVC | its gap | speed-up | LIBLINEAR on the features | speed-up"
    table(header, [row(201, 2010), row(20, 4000)])


def real() -> None:
    warnings.simplefilter("ignore")
    groups: dict[str, list[Case]] = {"standardised": [], "raw": []}
    for name, (kind, own), loss, has_bias in product(list(SAMPLES)[:4], groups.items(), peers.SOLVERS, [True, False]):
        inputs, labels = nearly_all(SAMPLES[name] | ({"scaling": "none"} if kind == "raw" else {}))
        # In scikit-learn's sense, each feature has a variance of 1.
        inputs = inputs if kind == "raw" else inputs / np.sqrt(inputs.var(axis=0).max())
        problem = Problem(inputs, labels, loss, 1.0, has_bias)
        model = softmargin.SoftMarginClassifier(problem.c, loss=loss, fit_intercept=has_bias)
        [seconds] = best_times(15, partial(model.fit, inputs, labels))
        duals = np.zeros(len(labels))
        duals[model.support_] = np.abs(model.dual_coef_[0])
        dual = problem.dual(duals)
        assert 1 - dual / problem.primal(model.coef_[0], model.intercept_[0]) <= GAP, "our own solution misses the gap"
        peer = peers.best_linear(problem, dual, 1.0, GAP, is_real=True)
        own.append(Case(f"{name}, {kind}" + ", with a bias" * has_bias, loss, problem.c, seconds, peer))
        print(own[-1], file=sys.stderr)
    report(by_loss("real data", sum(groups.values(), [])) | {f"… {kind}": own for kind, own in groups.items()})
