"""Measures smc against its peers, and prints Markdown: bench.py [PART...]

The parts are linear, large, kernel, threads, theory, models, sparse, sweep, python, released and memory,
and for data sets resampling, cavity, reading and accuracy. The default is all of them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

import peers
import softmargin
from data_sets import accuracy, cavity, reading, resampling
from models import models, sparse
from peers import GAP, Timing
from tools import best_times, built, duration, measured, solved, table

RELEASED = "97456b1"
RULES = ["linear", "shifted:0.3", "sandwich:2", "wedge:0.3", "wedge:2"]
VALUES_OF_C = [0.1, 1.0, 10.0, 100.0, 1000.0]


@dataclass(frozen=True)
class Case:
    rule: str
    k: int
    alpha: int
    c: float
    ours: float
    peer: Timing

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.ours


def race(rules: list[str], dimension: int, alphas: list[int], limit: float) -> list[Case]:
    cases = []
    for rule, k, alpha, c in product(rules, [1, 2], alphas, VALUES_OF_C):
        seconds, inputs, labels, duals, weights = solved(rule, k, dimension, alpha * dimension, c)
        rows = inputs * labels[:, None]
        dual = peers.dual(rows, duals, k, c)
        assert 1 - dual / peers.primal(rows, weights, k, c) <= GAP, "our own solution misses the gap"
        cases.append(Case(rule, k, alpha, c, seconds, peers.best_linear(rows, k, c, dual, limit)))
        print(cases[-1], file=sys.stderr)
    return cases


def report(groups: dict[str, list[Case]], everything: list[Case]) -> None:
    def row(name: str, cases: list[Case]) -> list[object]:
        ours, peer = geometric_mean(c.ours for c in cases), geometric_mean(c.peer.seconds for c in cases)
        cut_off = f"{sum(case.peer.was_cut_off for case in cases)} of {len(cases)}"
        return [name, f"{peer / ours:.1f}×", duration(ours), duration(peer), cut_off]

    table("work | speed-up | smc | peer | peer cut off", (row(*group) for group in groups.items()))
    print(f"smc is slower in {sum(case.ratio < 1 for case in everything)} cases. The closest:\n")
    closest = sorted(everything, key=lambda case: case.ratio)[:3]
    table("rule | k | α | C | speed-up", ([c.rule, c.k, c.alpha, f"{c.c:g}", f"{c.ratio:.2f}×"] for c in closest))


def linear() -> None:
    cases = race(RULES, 100, [1, 4, 20], 2.0)
    hard = [case for case in cases if case.k == 1 and case.c >= 10 and case.alpha >= 4]
    smooth = [case for case in cases if case.k == 2]
    report({"N = 100, whole grid": cases, "N = 100, k = 1, C ≥ 10, α ≥ 4": hard, "N = 100, k = 2": smooth}, cases)


def large() -> None:
    cases = race(["linear", "sandwich:2"], 1000, [10], 20.0)
    by_k = {f"N = 1000, k = {k}": [case for case in cases if case.k == k] for k in [1, 2]}
    report({"N = 1000, α = 10": cases, **by_k}, cases)


def kernel() -> None:
    def row(dimension: int, count: int) -> list[object]:
        seconds, inputs, labels, duals, weights = solved("kernel", 1, dimension, count, np.inf)
        overlaps = inputs @ inputs.T / dimension
        gram = (overlaps + overlaps**2) / 2
        # With explicit features the primal point is the weights, which the certificate has covered.
        assert len(weights) or peers.hard_margin_gap(gram, duals * labels, labels, 0.0) <= GAP
        peer, gap = peers.best_kernel(inputs, labels, gram, 20.0)
        times = [duration(seconds), duration(peer.seconds)]
        return [f"N = {dimension}, M = {count}", f"{peer.seconds / seconds:.1f}×", *times, f"{gap:.0e}"]

    table("quadratic kernel, hard margin | speed-up | smc | SVC | SVC's gap", [row(201, 2010), row(20, 4000)])


def threads() -> None:
    """Two separate processes show what this machine's two cores can give at all."""

    def seconds(processes: int, threads: int) -> float:
        command = [built("smc"), *f"simulate --alpha 4 -C 10 --trials {2000 // processes} --threads {threads}".split()]
        start = time.perf_counter()
        children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(processes)]
        assert all(child.wait() == 0 for child in children)
        return time.perf_counter() - start

    one, two, apart = np.min([[seconds(1, 1), seconds(1, 2), seconds(2, 1)] for _ in range(9)], axis=0)
    table("work | two threads | two processes", [["2000 trials", f"{one / two:.2f}×", f"{one / apart:.2f}×"]])


def theory() -> None:
    curves = [json.loads(line) for line in subprocess.check_output([built("timings"), "theory"]).splitlines()]
    ordinary, optimal = [c["point"] / c["erfc"] for c in curves], [c["optimal"] / c["point"] for c in curves]
    microseconds = [f"{1e6 * geometric_mean(c[key] for c in curves):.1f} µs" for key in ["point", "optimal"]]
    rows = [
        ["at C = 1, in calls to erfc", f"{geometric_mean(ordinary):.0f}", f"{max(ordinary):.0f}", microseconds[0]],
        ["at C_opt, in ordinary points", f"{geometric_mean(optimal):.1f}", f"{max(optimal):.1f}", microseconds[1]],
    ]
    table("a point of a curve | mean | worst curve | mean time", rows)


def sweep() -> None:
    def run(threads: int) -> None:
        flags = f"theory --rule wedge --delta 0.1:2:100 --alpha log:0.1:100:100 --format csv --threads {threads}"
        subprocess.run([built("smc"), *flags.split()], stdout=subprocess.DEVNULL, check=True)

    one, two = best_times(7, lambda: run(1), lambda: run(2))
    table("work | one thread | two threads", [["a 100 × 100 map", duration(one), duration(two)]])


def python() -> None:
    columns = {name: column.to_numpy() for name, column in softmargin.theory(alpha=2).items()}
    call, frame = best_times(500, lambda: softmargin.theory(alpha=2), lambda: pd.DataFrame(columns, copy=False))
    table("one point of theory | its DataFrame alone | the rest", [map(duration, [call, frame, call - frame])])

    def row(k: int, c: float) -> list[object]:
        _, inputs, labels, _, _ = solved("sandwich:2", k, 100, 1000, c)
        estimator = softmargin.SoftMarginClassifier(c, k=k, fit_intercept=False)
        command = [built("timings"), "train", *map(str, ["sandwich:2", k, 100, 1000, c])]
        rounds = [
            [*best_times(20, lambda: estimator.fit(inputs, labels)), float(subprocess.check_output(command))]
            for _ in range(7)
        ]
        fit, alone = np.min(rounds, axis=0)
        return [k, f"{c:g}", duration(fit), duration(alone), f"{fit / alone - 1:+.0%}"]

    table("k | C | `fit` | `Training::train` | added", (row(k, c) for k, c in product([1, 2], [1.0, 100.0])))


def released() -> None:
    """Our time over that of the last release, which is built from git beside it."""
    checkout = Path("target/released")
    checkout.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xC", checkout], input=subprocess.check_output(["git", "archive", RELEASED]), check=True)
    programs = [built("timings"), built("timings", checkout)]

    def ratio(*case: object) -> float:
        with tempfile.NamedTemporaryFile() as file:
            commands = [[program, "solve", *map(str, case), file.name] for program in programs]
            ours, theirs = np.min([[float(subprocess.check_output(own)) for own in commands] for _ in range(3)], axis=0)
        return float(ours / theirs)

    def grid(rules: list[str], dimension: int, alphas: list[int], values_of_c: list[float]) -> float:
        cases = product(rules, [1, 2], alphas, values_of_c)
        return geometric_mean(ratio(rule, k, dimension, alpha * dimension, c) for rule, k, alpha, c in cases)

    def points(program: str) -> list[float]:
        curves = [json.loads(line) for line in subprocess.check_output([program, "theory"]).splitlines()]
        return [geometric_mean(curve[key] for curve in curves) for key in ["point", "optimal"]]

    ours, theirs = np.min([[points(program) for program in programs] for _ in range(2)], axis=0)
    ratios = {
        "N = 100, whole grid": grid(RULES, 100, [1, 4, 20], VALUES_OF_C),
        "N = 1000, α = 10, C = 10": grid(["linear", "sandwich:2"], 1000, [10], [10.0]),
        "quadratic kernel, N = 201": ratio("kernel", 1, 201, 2010, np.inf),
        "quadratic kernel, N = 20": ratio("kernel", 1, 20, 4000, np.inf),
        "theory at C = 1": ours[0] / theirs[0],
        "theory at C_opt": ours[1] / theirs[1],
    }
    table(f"work | time over that of {RELEASED}", ([name, f"{ratio:.2f}"] for name, ratio in ratios.items()))


def memory() -> None:
    def row(dimension: int, alpha: int, trials: int) -> list[object]:
        seconds, peak = measured(f"simulate -N {dimension} --alpha {alpha} -C 10 --trials {trials} --threads 1")
        sizes = [f"{8 * count * dimension / 2**20:.1f} MiB" for count in [alpha * dimension, dimension]]
        return [dimension, alpha, trials, duration(seconds / trials), f"{peak:.1f} MiB", *sizes]

    built("smc")
    sizes = [(100, 4, 200), (100, 4, 10000), (100, 40, 200), (1000, 4, 4), (1000, 40, 2), (3000, 4, 1), (3000, 40, 1)]
    table("N | α | trials | time per trial | peak memory | M × N matrix | N × N matrix", (row(*size) for size in sizes))


def main() -> None:
    of_models = [linear, large, kernel, threads, theory, models, sparse, sweep, python, released, memory]
    of_data = [resampling, cavity, reading, accuracy]
    parts: dict[str, Callable[[], None]] = {part.__name__: part for part in of_models + of_data}
    if os.environ.get("OMP_NUM_THREADS") != "1" or not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"{__doc__}\nRun it through `make bench`, which holds the peers to one thread.")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
