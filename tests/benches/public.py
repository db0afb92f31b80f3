"""Public tables for the benchmarks: smc's samples, scikit-learn's, and the UCI files in Debian's R packages."""

import subprocess
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import rdata
from sklearn.datasets import load_diabetes, load_iris

FOLDER = Path(__file__).parents[2] / "target" / "public-data"
# The keywords that name one data set.
Source = dict[str, Any]


@cache
def package(name: str) -> Path:
    """The files of a Debian package, which is downloaded once and not installed."""
    folder = FOLDER / name
    if not folder.is_dir():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", name], cwd=FOLDER, check=True)
        subprocess.run(["dpkg", "--extract", next(FOLDER.glob(f"{name}_*.deb")), folder], check=True)
    return folder


@cache
def r_table(name: str, source: str = "mlbench") -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        frame: pd.DataFrame = rdata.read_rda(next(package(f"r-cran-{source}").rglob(f"{name}.rda")))[name]
    return frame.rename(columns=str).reset_index(drop=True)


def of_r(
    name: str, label: str, ignore: tuple[str, ...] = (), rows: int | None = None, source: str = "mlbench"
) -> Source:
    """Without its incomplete rows, and with at most so many of the others."""
    frame = r_table(name, source).drop(columns=list(ignore)).dropna()
    return {"dataset": frame.sample(rows, random_state=0) if rows else frame, "label": label}


def of_sklearn(load: Callable[..., Any]) -> Source:
    return {"dataset": load(as_frame=True).frame, "label": "target"}


def two_classes() -> dict[str, Source]:
    return {
        "wdbc": {"dataset": "sample:wdbc"},
        "sonar": {"dataset": "sample:sonar"},
        "heart": {"dataset": "sample:heart"},
        "digits, 8 against the rest": {"dataset": "sample:digits", "positive": 8},
        "ionosphere": of_r("Ionosphere", "Class"),
        "Pima": of_r("PimaIndiansDiabetes", "diabetes"),
        "spam": of_r("spam", "type", rows=1500, source="kernlab"),
        "vehicle, saab against the rest": of_r("Vehicle", "Class") | {"positive": "saab"},
    }


def several_classes() -> dict[str, Source]:
    return {
        "wine": {"dataset": "sample:wine"},
        "iris": of_sklearn(load_iris),
        "digits": {"dataset": "sample:digits"},
        "glass": of_r("Glass", "Type"),
        "vehicle": of_r("Vehicle", "Class"),
        "vowel": of_r("Vowel", "Class", ("V1",)),
        "satellite": of_r("Satellite", "classes", rows=1500),
        "letters": of_r("LetterRecognition", "lettr", rows=2000),
    }


def regressions() -> dict[str, Source]:
    sources = {
        "mpg": {"dataset": "sample:mpg", "label": "mpg", "missing": "drop"},
        "diabetes": of_sklearn(load_diabetes),
        "Boston": of_r("BostonHousing", "medv", ("b",)),
        "ozone": of_r("Ozone", "V4", ("V1", "V2", "V3", "V9")),
        "servo": of_r("Servo", "Class"),
        "wine's proline": {"dataset": "sample:wine", "label": "proline"},
        "satellite's centre pixel": of_r("Satellite", "x.17", ("classes",), rows=1500),
        "Pima's glucose": of_r("PimaIndiansDiabetes", "glucose"),
    }
    return {name: source | {"task": "regression"} for name, source in sources.items()}
