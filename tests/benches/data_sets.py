"""The speed of smc on data sets."""

import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import learning_curve
from sklearn.svm import SVC

import softmargin
from peers import Array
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
    rows = softmargin.theory(M=20, **sample).attrs["provenance"]["rows"]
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


def resampling() -> None:
    trials = 50

    def row(name: str, c: float) -> list[object]:
        inputs, labels = nearly_all(SAMPLES[name])
        data: dict[str, Any] = {"dataset": (inputs, labels), "scaling": "none"}
        sizes, places = (
            (np.linspace(0.1, 0.8, 5) * len(labels)).astype(int),
            {x.tobytes(): i for i, x in enumerate(inputs)},
        )

        def split(size: int, trial: int) -> tuple[Any, Any]:
            train = [places[x.tobytes()] for x in softmargin.draw(M=size, trial=trial, **data)[0]]
            return np.array(train), np.setdiff1d(np.arange(len(labels)), train)

        splits = {size: [split(size, trial) for trial in range(trials)] for size in sizes}

        def theirs() -> list[float]:
            peer = SVC(kernel="linear", C=c)
            return [1 - learning_curve(peer, inputs, labels, train_sizes=[m], cv=splits[m])[2].mean() for m in sizes]

        def ours() -> pd.DataFrame:
            return softmargin.simulate(M=sizes, C=c, trials=trials, threads=1, **data)

        assert np.abs(ours()["eps_g"] - theirs()).max() < 2e-3, "the two curves differ"
        own, peer = best_times(3, ours, theirs)
        return [name, f"{c:g}", f"{peer / own:.1f}×", duration(own), duration(peer)]

    table("data | C | speed-up | `simulate` | `learning_curve`", (row(*case) for case in product(SAMPLES, [1.0, 10.0])))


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
