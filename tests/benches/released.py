"""smc against its last release, which is built from git beside it."""

import json
import subprocess
import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from tools import RULES, VALUES_OF_C, best_times, built, duration, table

RELEASED = "97456b1"


@cache
def both(name: str) -> list[str]:
    """Our build of an executable, and the released one."""
    checkout = Path("target/released")
    checkout.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xC", checkout], input=subprocess.check_output(["git", "archive", RELEASED]), check=True)
    return [built(name), built(name, checkout)]


def commands(rounds: int, arguments: str) -> list[float]:
    """The seconds of each build of `smc`."""
    run = partial(subprocess.run, check=True, capture_output=True)
    return best_times(rounds, *(partial(run, [program, *arguments.split()]) for program in both("smc")))


def released() -> None:
    def solve(rounds: int, *case: object) -> float:
        with tempfile.NamedTemporaryFile() as file:
            calls = [[program, "solve", *map(str, case), file.name] for program in both("timings")]
            times = [[float(subprocess.check_output(call)) for call in calls] for _ in range(rounds)]
        ours, theirs = np.min(times, axis=0)
        return float(theirs / ours)

    def grid(rounds: int, rules: list[str], dimension: int, alphas: list[int], values_of_c: list[float]) -> float:
        cases = product(rules, [1, 2], alphas, values_of_c)
        return geometric_mean(solve(rounds, rule, k, dimension, alpha * dimension, c) for rule, k, alpha, c in cases)

    def points(program: str) -> list[float]:
        curves = [json.loads(line) for line in subprocess.check_output([program, "theory"]).splitlines()]
        return [geometric_mean(curve[key] for curve in curves) for key in ["point", "optimal"]]

    ours, theirs = (points(program) for program in both("timings"))
    steep = commands(1, "theory -k 86.8 --rule shifted:-0.556 --bias -C opt")
    ratios = {
        "N = 100, whole grid": grid(3, RULES, 100, [1, 4, 20], VALUES_OF_C),
        "N = 1000, α = 10, C = 0.1 and 10": grid(1, ["linear", "sandwich:2"], 1000, [10], [0.1, 10.0]),
        "N = 3000, α = 4, C = 1": grid(1, ["linear"], 3000, [4], [1.0]),
        "quadratic kernel, N = 201": solve(3, "kernel", 1, 201, 2010, np.inf),
        "quadratic kernel, N = 20": solve(3, "kernel", 1, 20, 4000, np.inf),
        "theory at C = 1": theirs[0] / ours[0],
        "theory at C_opt": theirs[1] / ours[1],
        f"C_opt at k = 86.8 with a bias, in {duration(steep[0])}": steep[1] / steep[0],
    }
    table(f"work | speed-up over {RELEASED}", ([name, f"{ratio:.2f}×"] for name, ratio in ratios.items()))
    # A trial of Hebb's rule is the draw and two passes over it.
    trials, draws = (commands(5, f"simulate --alpha 4 -C {c} --trials 1000 --threads 1") for c in [10, 0])
    table(
        f"a trial, in draws of {RELEASED} | now | then",
        [["N = 100, α = 4, C = 10", *np.round(np.array(trials) / draws[1], 1)]],
    )


def figures() -> None:
    names = " ".join([f"fig{number:02}" for number in range(1, 13)] + ["svm1", "svm2"])
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = commands(1, f"figures {names} --threads 1 --out {folder}")
    table(
        "work | speed-up | now | then",
        [["the papers' figures", f"{theirs / ours:.2f}×", duration(ours), duration(theirs)]],
    )
