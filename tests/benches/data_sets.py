"""The speed of smc on data sets."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import learning_curve
from sklearn.svm import SVC, SVR

import softmargin
from peers import Array
from public import regressions, several_classes
from tools import best_times, duration, measured, table

SAMPLES: dict[str, dict[str, Any]] = {
    "wdbc": {"dataset": "sample:wdbc"},
    "sonar": {"dataset": "sample:sonar"},
    "heart": {"dataset": "sample:heart"},
    "digits, 8 against 3": {"dataset": "sample:digits", "positive": 8, "negative": 3},
    "digits, odd against even": {"dataset": "sample:digits", "positive": [1, 3, 5, 7, 9]},
}


def nearly_all(sample: dict[str, Any]) -> tuple[Array, Array]:
    """The standardised rows and their classes, but for the one row that a training set must leave out."""
    with warnings.catch_warnings(action="ignore", category=softmargin.SmcWarning):
        rows = softmargin.simulate(M=2, trials=1, **sample).attrs["provenance"]["rows"]
    inputs, labels, _ = softmargin.draw(M=rows - 1, **sample)
    return inputs, labels.astype(float)


def clusters(count: int, width: int) -> tuple[Array, Array]:
    """Correlated, skewed features, and labels that overlap."""
    rng = np.random.default_rng(1)
    hidden = rng.standard_normal((count, width))
    inputs = np.exp(0.5 * (hidden + rng.standard_normal((count, 5)) @ rng.standard_normal((5, width)) / 3))
    return inputs, np.sign(
        hidden @ rng.standard_normal(width) / np.sqrt(width) + 0.3 * rng.standard_normal(count) - 0.3
    )


def race(source: dict[str, Any], peer: BaseEstimator, trials: int, **learner: Any) -> list[object]:
    """`simulate` against `learning_curve`, at five sizes and on the same splits."""
    inputs, labels = nearly_all(source)
    is_regression = source.get("task") == "regression"
    data: dict[str, Any] = {"dataset": (inputs, labels), "scaling": "none", "task": source.get("task")}
    sizes = (np.linspace(0.1, 0.8, 5) * len(labels)).astype(int)
    # A seed picks the same rows of any file of this length, and here a row's one feature is its place.
    places: dict[str, Any] = data | {"dataset": (np.arange(len(labels), dtype=float)[:, None], labels)}

    def split(size: int, trial: int) -> tuple[Any, Any]:
        train = softmargin.draw(M=size, trial=trial, **places)[0][:, 0].astype(int)
        return train, np.setdiff1d(np.arange(len(labels)), train)

    splits = {size: [split(size, trial) for trial in range(trials)] for size in sizes}
    scoring, error = ("neg_mean_squared_error", "mse") if is_regression else ("accuracy", "eps_g")

    def theirs() -> Array:
        scores = [
            learning_curve(peer, inputs, labels, train_sizes=[m], cv=splits[m], scoring=scoring)[2] for m in sizes
        ]
        return np.array([(not is_regression) - own.mean() for own in scores])

    def ours() -> pd.DataFrame:
        return softmargin.simulate(M=sizes, trials=trials, threads=1, **data | learner)

    found = ours()[error]
    assert (np.abs(found - theirs()) < 3e-3 * (found if is_regression else 1)).all(), "the two curves differ"
    own, other = best_times(3, ours, theirs)
    return [f"{other / own:.1f}×", duration(own), duration(other)]


def resampling() -> None:
    def rows(c: float) -> Iterator[list[object]]:
        for name, source in (SAMPLES | {own: several_classes()[own] for own in ("wine", "digits", "vehicle")}).items():
            vote = {} if name in SAMPLES else {"multiclass": "pairs"}
            yield [name, "`SVC`", f"{c:g}", *race(source, SVC(kernel="linear", C=c), 50, C=c, **vote)]
        for name in ("mpg", "diabetes", "Boston"):
            peer = SVR(kernel="linear", C=c)
            yield [name, "`SVR`", f"{c:g}", *race(regressions()[name], peer, 50, C=c, loss="insensitive")]

    table("data | peer | C | speed-up | `simulate` | `learning_curve`", (row for c in (1.0, 10.0) for row in rows(c)))


def classes() -> None:
    """What K classes cost, in K times one of them against the rest."""

    def row(name: str, loss: str) -> list[object]:
        inputs, labels = nearly_all(several_classes()[name])
        names, size = np.unique(labels), len(labels) // 2
        point: dict[str, Any] = {"M": size, "C": 10, "loss": loss, "scaling": "none", "threads": 1}

        def cost(command: Callable[..., pd.DataFrame]) -> str:
            whole, parts = best_times(
                3,
                lambda: command(dataset=(inputs, labels), **point),
                lambda: [command(dataset=(inputs, labels == own), **point) for own in names],
            )
            return f"{whole / parts:.2f}"

        return [name, len(names), loss, cost(softmargin.theory), cost(partial(softmargin.simulate, trials=20))]

    cases = product(("wine", "vehicle", "digits", "letters"), ("hinge", "logistic", "square"))
    with warnings.catch_warnings(action="ignore", category=softmargin.SmcWarning):
        table("data | K | loss | a theory point | 20 trials", (row(*case) for case in cases))


def cavity() -> None:
    def row(count: int, folder: str) -> list[object]:
        inputs, labels = clusters(count, 200)
        np.savez(f"{folder}/data.npz", X=inputs, y=labels)
        command = f"theory --dataset {folder}/data.npz -C 10 -M log:20:{count * 9 // 10}:20 --threads"
        (one, peak), (two, _) = measured(f"{command} 1"), measured(f"{command} 2")
        copy = inputs.copy()  # Of an array with itself, NumPy would compute only half.
        [product_time] = best_times(5, lambda: inputs.T @ copy)
        return [count, f"{one / 20 / product_time:.0f}", duration(one / 20), f"{one / two:.2f}×", f"{peak:.0f} MiB"]

    with tempfile.TemporaryDirectory() as folder:
        rows = (row(count, folder) for count in [10_000, 100_000])
        table("n | a point, in products ZᵀZ | a point | two threads | peak memory", rows)


def curves() -> None:
    """A whole default curve, against `simulate` with as many trials as bring each point's standard error to 0.001."""

    def row(count: int, loss: str) -> list[object]:
        point: dict[str, Any] = {"dataset": clusters(count, 20), "loss": loss, "C": 10, "threads": 1}
        found: list[pd.DataFrame] = []
        [own] = best_times(1, lambda: found.append(softmargin.theory(**point)))
        [preparing], total = best_times(1, lambda: softmargin.simulate(M=2, trials=1, **point)), 0.0
        # A few trials at each size show how many it needs, and what each costs.
        for size in found[0]["M"]:
            trials = 40 if size < 1000 else 3
            [seconds] = best_times(
                1, partial(lambda **own: found.append(softmargin.simulate(**own)), M=size, trials=trials, **point)
            )
            total += max(seconds - preparing, 0) * max((found[-1]["eps_g_se"][0] / 1e-3) ** 2, 2 / trials)
        return [count, loss, f"{(preparing + total) / own:.1f}×", duration(own), duration(preparing + total)]

    with warnings.catch_warnings(action="ignore", category=softmargin.SmcWarning):
        rows = (row(*case) for case in product([10**4, 10**5, 10**6], ["hinge", "logistic"]))
        table("n | loss | speed-up | `theory` | `simulate`, estimated", rows)


def reading() -> None:
    def row(name: str, frame: pd.DataFrame, path: str) -> list[object]:
        frame.to_csv(path, index=False)
        # One trial on two rows is next to nothing beside the reading.
        command = f"simulate --dataset {path} -M 2 --trials 1 --threads 1"
        own, peer = best_times(3, lambda: measured(command), lambda: pd.read_csv(path))
        return [name, f"{Path(path).stat().st_size / 1e6:.0f} MB", f"{own / peer:.2f}", duration(own), duration(peer)]

    def frame(count: int, digits: int) -> pd.DataFrame:
        inputs, labels = clusters(count, 100)
        values = (inputs * 30).astype(int) if digits == 0 else inputs.round(digits)
        return pd.DataFrame(values).add_prefix("x").assign(label=np.where(labels > 0, "yes", "no"))

    cases = {"every digit": (53_000, 20), "four decimals": (145_000, 4), "small integers": (330_000, 0)}
    with tempfile.TemporaryDirectory() as folder:
        rows = (row(name, frame(*case), f"{folder}/data.csv") for name, case in cases.items())
        table("cells | file | time over pandas' | smc | `read_csv`", rows)
