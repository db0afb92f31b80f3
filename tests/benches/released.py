"""smc against its last release, which is built from git beside it."""

import json
import re
import shutil
import subprocess
import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from peers import Array
from tools import RULES, VALUES_OF_C, best_times, built, duration, least, table


@cache
def checkout() -> Path:
    return Path(subprocess.check_output(["make", "--silent", "--no-print-directory", "released"], text=True).strip())


def both(name: str) -> list[str]:
    """Our build of an executable, and the released one."""
    return [built(name), built(name, checkout())]


def without_avx512(sources: Path, name: str) -> str:
    """`timings` from a copy of these sources, whose kernels stop at AVX2."""
    copy, unwanted = Path("target") / name, shutil.ignore_patterns("target", ".*", "node_modules")
    shutil.copytree(sources, copy, ignore=unwanted, dirs_exist_ok=True)
    manifests = [path for path in [copy / "Cargo.toml", *copy.glob("*/Cargo.toml")] if "x86-v4" in path.read_text()]
    assert manifests, "pulp's features have changed"
    for path in manifests:
        path.write_text(re.sub(r'(, )?"x86-v4"', "", path.read_text()))
    return built("timings", copy)


def solve(programs: list[str], rounds: int, *case: object) -> Array:
    """The best seconds of each build of `timings`, over rounds that take them in turn."""

    def seconds(program: str, path: str) -> float:
        return float(subprocess.check_output([program, "solve", *map(str, case), path]))

    with tempfile.NamedTemporaryFile() as file:
        return least(rounds, *(partial(seconds, program, file.name) for program in programs))


def solves(programs: list[str]) -> dict[str, Array]:
    """For each kind of work, the mean seconds of each program."""

    def grid(rounds: int, rules: list[str], dimension: int, alphas: list[int], values_of_c: list[float]) -> Array:
        cases = product(rules, [1, 2], alphas, values_of_c)
        times = [solve(programs, rounds, rule, k, dimension, alpha * dimension, c) for rule, k, alpha, c in cases]
        return np.asarray(np.exp(np.mean(np.log(times), axis=0)))

    return {
        "N = 100, whole grid": grid(5, RULES, 100, [1, 4, 20], VALUES_OF_C),
        "N = 1000, α = 10, C = 0.1 and 10": grid(3, ["linear", "sandwich:2"], 1000, [10], [0.1, 10.0]),
        "N = 3000, α = 4, C = 1": grid(3, ["linear"], 3000, [4], [1.0]),
        "quadratic kernel, N = 201": solve(programs, 3, "kernel", 1, 201, 2010, np.inf),
        "quadratic kernel, N = 20": solve(programs, 3, "kernel", 1, 20, 4000, np.inf),
    }


def commands(rounds: int, arguments: str) -> list[float]:
    """The seconds of each build of `smc`."""
    run = partial(subprocess.run, check=True, capture_output=True)
    return best_times(rounds, *(partial(run, [program, *arguments.split()]) for program in both("smc")))


def released() -> None:
    def points(program: str) -> list[float]:
        curves = [json.loads(line) for line in subprocess.check_output([program, "theory"]).splitlines()]
        return [geometric_mean(curve[key] for curve in curves) for key in ["point", "optimal"]]

    ours, theirs = least(5, *(partial(points, program) for program in both("timings")))
    steep = commands(3, "theory -k 86.8 --rule shifted:-0.556 --bias -C opt")
    ratios = {name: then / now for name, (now, then) in solves(both("timings")).items()} | {
        "theory at C = 1": theirs[0] / ours[0],
        "theory at C_opt": theirs[1] / ours[1],
        f"C_opt at k = 86.8 with a bias, in {duration(steep[0])}": steep[1] / steep[0],
    }
    table("work | speed-up over the last release", ([name, f"{ratio:.2f}×"] for name, ratio in ratios.items()))
    # A trial of Hebb's rule is the draw and two passes over it.
    trials, draws = (commands(15, f"simulate --alpha 4 -C {c} --trials 1000 --threads 1") for c in [10, 0])
    table(
        "a trial, in draws of the last release | now | then",
        [["N = 100, α = 4, C = 10", *np.round(np.array(trials) / draws[1], 2)]],
    )


def avx2() -> None:
    """On a processor without AVX-512, the two builds of each version are the same."""
    narrow = [without_avx512(Path(), "avx2"), without_avx512(checkout(), f"avx2-{checkout().name}")]
    rows = (
        [name, f"{then / now:.2f}×", f"{narrow_then / narrow_now:.2f}×", f"{narrow_now / now:.2f}"]
        for name, (now, then, narrow_now, narrow_then) in solves(both("timings") + narrow).items()
    )
    table("work | speed-up | the same with AVX2 alone | AVX2's time over AVX-512's", rows)


def figures() -> None:
    names = [f"fig{number:02}" for number in range(1, 13)] + ["svm1", "svm2"]

    def error_bars(folder: Path) -> Array:
        rows = pd.concat(pd.read_csv(folder / f"{name}.csv") for name in names)
        return np.asarray(rows.loc[rows["source"] == "simulation", "y_se"])

    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / name for name in ["now", "then"]]
        calls = [
            [smc, "figures", *names, "--threads", "1", "--out", str(out)]
            for smc, out in zip(both("smc"), folders, strict=True)
        ]
        ours, theirs = best_times(2, *(partial(subprocess.run, c, check=True, capture_output=True) for c in calls))
        now, then = map(error_bars, folders)
    widths = now[then > 0] / then[then > 0]
    table(
        "work | speed-up | now | then | error bars, now over then",
        [
            [
                "the papers' figures",
                f"{theirs / ours:.2f}×",
                duration(ours),
                duration(theirs),
                f"{geometric_mean(widths):.3f}",
            ]
        ],
    )
