"""Measures smc against its peers, and prints Markdown: bench.py [PART...]

The parts are linear, large, kernel, real, text, rbf, sparse, regressor, released, avx2, figures, threads, theory,
models, attacks, formulas, sweep, python and memory, and for data sets resampling, classes, cavity, curves, reading
and accuracy. The default is all of them.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import product
from statistics import geometric_mean

import pandas as pd

import softmargin
from accuracy import accuracy
from any_loss import formulas, regressor
from data_sets import cavity, classes, curves, reading, resampling
from models import attacks, models, sparse
from races import kernel, large, linear, real
from rbf import rbf
from released import avx2, figures, released
from sparse_rows import text
from tools import best_times, built, duration, least, measured, solved, table


def threads() -> None:
    """Two separate processes show what this machine's two cores can give at all."""

    def seconds(processes: int, threads: int) -> float:
        command = [built("smc"), *f"simulate --alpha 4 -C 10 --trials {2000 // processes} --threads {threads}".split()]
        start = time.perf_counter()
        children = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(processes)]
        assert all(child.wait() == 0 for child in children)
        return time.perf_counter() - start

    one, two, apart = least(9, lambda: seconds(1, 1), lambda: seconds(1, 2), lambda: seconds(2, 1))
    table("work | two threads | two processes", [["2000 trials", f"{one / two:.2f}×", f"{one / apart:.2f}×"]])


def theory() -> None:
    curves = [json.loads(line) for line in subprocess.check_output([built("timings"), "theory"]).splitlines()]
    others = [json.loads(line) for line in subprocess.check_output([built("timings"), "optima"]).splitlines()]

    def row(name: str, curves: list[dict[str, float]], time: str, unit: str) -> list[object]:
        ratios, mean_time = [c[time] / c[unit] for c in curves], geometric_mean(c[time] for c in curves)
        return [name, f"{geometric_mean(ratios):.1f}", f"{max(ratios):.1f}", f"{1e6 * mean_time:.1f} µs"]

    rows = [
        row("at C = 1, in calls to erfc", curves, "point", "erfc"),
        row("at C_opt, in ordinary points", curves, "optimal", "point"),
        row("the same with the logistic loss", [c for c in others if not c["bias"]], "optimal", "point"),
        row("the same with a bias", [c for c in others if c["bias"]], "optimal", "point"),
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
        fit, alone = least(
            7,
            lambda: best_times(20, lambda: estimator.fit(inputs, labels))[0],
            lambda: float(subprocess.check_output(command)),
        )
        return [k, f"{c:g}", duration(fit), duration(alone), f"{fit / alone - 1:+.0%}"]

    table("k | C | `fit` | `Training::train` | added", (row(k, c) for k, c in product([1, 2], [1.0, 100.0])))


def memory() -> None:
    def row(dimension: int, alpha: int, trials: int) -> list[object]:
        seconds, peak = measured(f"simulate -N {dimension} --alpha {alpha} -C 10 --trials {trials} --threads 1")
        sizes = [f"{8 * count * dimension / 2**20:.1f} MiB" for count in [alpha * dimension, dimension]]
        return [dimension, alpha, trials, duration(seconds / trials), f"{peak:.1f} MiB", *sizes]

    built("smc")
    sizes = [(100, 4, 200), (100, 4, 10000), (100, 40, 200), (1000, 4, 4), (1000, 40, 2), (3000, 4, 1), (3000, 40, 1)]
    table("N | α | trials | time per trial | peak memory | M × N matrix | N × N matrix", (row(*size) for size in sizes))


def main() -> None:
    races = [linear, large, kernel, real, text, rbf, sparse, regressor, released, avx2, figures]
    of_models = [threads, theory, models, attacks, formulas, sweep, python, memory]
    of_data = [resampling, classes, cavity, curves, reading, accuracy]
    parts: dict[str, Callable[[], None]] = {part.__name__: part for part in races + of_models + of_data}
    if os.environ.get("OMP_NUM_THREADS") != "1" or not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"{__doc__}\nRun it through `make bench`, which holds the peers to one thread.")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
