"""How near the theory of a data set comes to resampling, and how often its forecasts hold."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import softmargin
from public import Source, regressions, several_classes, two_classes
from tools import table

TRIALS = 1000
FORECASTS = 60
# For each kind of file: its sources, the learners that are tried on them, and the measures.
Kind = tuple[dict[str, Source], list[dict[str, Any]], list[str]]
HINGE, LOGISTIC = {"loss": "hinge", "C": 10}, {"loss": "logistic", "C": 30}


def kinds() -> dict[str, Kind]:
    of_classes = ["eps_g", "balanced_error", "auc", "f1", "log_loss", "brier"]
    of_targets = [{"loss": "square", "C": 10}, {"loss": "huber", "C": 10}, {"loss": "insensitive", "C": 3}]
    return {
        "two classes": (two_classes(), [HINGE, LOGISTIC], of_classes),
        "several": (several_classes(), [HINGE, LOGISTIC, {"loss": "square", "C": 3}], of_classes),
        "regression": (regressions(), of_targets, ["mse", "mae", "r2"]),
    }


def cases(kind: Kind) -> Iterator[tuple[str, Source, list[str]]]:
    """Each file with each learner, and the measures that this has."""
    sources, learners, measures = kind
    for (name, source), learner in product(sources.items(), learners):
        own = [measure for measure in measures if learner == LOGISTIC or measure not in ("log_loss", "brier")]
        yield name, source | learner | {"measure": own}, own


def shape(source: Source) -> tuple[int, int]:
    """The numbers of rows and of classes."""
    found = softmargin.simulate(M=2, trials=1, **source).attrs["provenance"]
    return found["rows"], len(found.get("classes", "+-"))


def sizes(source: Source) -> list[int]:
    """20, 50 and 150 patterns; of several classes, 5, 10 and 25 for each."""
    rows, classes = shape(source)
    return [min(size, 4 * rows // 5) for size in ([20, 50, 150] if classes == 2 else np.array([5, 10, 25]) * classes)]


def misses() -> None:
    found = []
    for title, kind in kinds().items():
        for _, source, measures in cases(kind):
            point: Source = source | {"M": sizes(source)}
            truth, curves = softmargin.simulate(trials=TRIALS, **point), {title: softmargin.theory(**point)}
            if title == "two classes":
                as_gaussians: Source = point | {"measure": None, "approximation": "gaussian"}
                curves["… as Gaussians"] = softmargin.theory(**as_gaussians)
            for (name, curve), measure in product(curves.items(), measures):
                if measure != "r2" and (name == title or measure == "eps_g"):
                    unit = truth[measure] if measure in ("mse", "mae") else 1
                    errors = {"miss": (curve[measure] - truth[measure]).abs(), "se": truth[f"{measure}_se"]}
                    keys = {"kind": name, "measure": measure, "is_small": [True, False, False]}
                    found.append(pd.DataFrame({key: error / unit for key, error in errors.items()} | keys))

    def row(keys: Any, group: pd.DataFrame) -> list[str]:
        small, large = group[group["is_small"]], group[~group["is_small"]]
        numbers = [
            large["miss"].mean(),
            large["miss"].max(),
            large["se"].mean(),
            small["miss"].mean(),
            small["miss"].max(),
        ]
        return [keys[0], f"`{keys[1]}`", *(f"{x:.1%}" if keys[0] == "regression" else f"{x:.4f}" for x in numbers)]

    groups = pd.concat(found).groupby(["kind", "measure"], sort=False)
    header = "files | measure | mean miss | worst | resampling's error | at the smallest size: mean | worst"
    table(header, (row(*group) for group in groups))


def verdicts() -> None:
    def row(title: str, kind: Kind) -> list[object]:
        own, caught = [], []
        for _, source, _ in cases(kind):
            own.append(softmargin.check(M=sizes(source), **source)["verdict"])
            other = softmargin.simulate(M=sizes(source), **source | {"C": source["C"] / 10})
            caught.append("disagree" in set(softmargin.check(data=other, **source)["verdict"]))
        counts = pd.concat(own).value_counts()
        found = [counts.get(verdict, 0) for verdict in ("agree", "inconclusive", "disagree")]
        return [title, *found, f"{sum(caught)} of {len(caught)}"]

    table(
        "files | agree | inconclusive | disagree | curves at a tenth of C that disagree",
        (row(*own) for own in kinds().items()),
    )


def forecasts_of(source: Source, measures: list[str]) -> Iterator[pd.DataFrame]:
    """Forecasts from random fifths of a file, beside the whole file's resampled values at M₀ and at 4n."""
    rows, classes = shape(source)
    inputs, labels, _ = softmargin.draw(M=rows - 1, **source)
    count, rng = len(labels) // 5, np.random.default_rng(0)
    task = source.get("task", "classification")
    own: Source = {key: source[key] for key in ("loss", "C", "measure")} | {"scaling": "none", "task": task}
    truth = softmargin.simulate(dataset=(inputs, labels), M=[round(0.8 * count), 4 * count], trials=TRIALS // 2, **own)
    parts = (rng.choice(len(labels), count, replace=False) for _ in range(FORECASTS))
    usable = (part for part in parts if task == "regression" or len(set(labels[part])) == classes)
    found = pd.concat(softmargin.theory(dataset=(inputs[part], labels[part]), M=4 * count, **own) for part in usable)
    for measure in (measure for measure in measures if f"{measure}_gain" in found):
        before, after = truth[measure]
        sign, unit = -1 if measure in ("auc", "f1", "r2") else 1, after if measure in ("mse", "mae") else 1
        columns = {
            end or "value": measure + (end and f"_{end}")
            for end in ["", "low", "high", "gain", "gain_low", "gain_high"]
        }
        frame = pd.DataFrame(
            {name: found[column] for name, column in columns.items()} | {"from": found[f"from_{measure}"]}
        )
        yield (frame.assign(truth=after, true_gain=sign * (before - after)) / unit).assign(measure=measure).dropna()


def forecasts() -> None:
    def row(keys: Any, own: pd.DataFrame) -> list[str]:
        def miss(column: "str | int", truth: str) -> str:
            size = np.sqrt(((own.get(column, 0) - own[truth]) ** 2).mean())
            return f"{size:.1%}" if keys[1] in ("mse", "mae") else f"{size:.3f}"

        level, gain = (
            own["truth"].between(own["low"], own["high"]),
            own["true_gain"].between(own["gain_low"], own["gain_high"]),
        )
        width = (own["gain_high"] - own["gain_low"]).sum() / (own["high"] - own["low"]).sum()
        of_level = [f"{level.mean():.0%}", miss("value", "truth"), miss("from", "truth")]
        return [
            keys[0],
            f"`{keys[1]}`",
            *of_level,
            f"{gain.mean():.0%}",
            f"{width:.2f}",
            miss("gain", "true_gain"),
            miss(0, "true_gain"),
        ]

    found = pd.concat(
        frame.assign(kind=title)
        for title, kind in kinds().items()
        for _, source, measures in cases(kind)
        for frame in forecasts_of(source, measures)
    )
    both = "miss | miss of no gain"
    header = f"files | measure | level: in its band | {both} | gain: in its band | its width | {both}"
    table(header, (row(*group) for group in found.groupby(["kind", "measure"], sort=False)))


def accuracy() -> None:
    with warnings.catch_warnings(action="ignore", category=softmargin.SmcWarning):
        misses()
        verdicts()
        forecasts()
