"""Makes the functions of `_commands`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _native
from ._job import whole
from ._keywords import Keywords
from ._tables import as_frame

TrainingSet = tuple[NDArray[np.float64], NDArray[Any], NDArray[np.float64]]


def command(name: str, summary: str) -> Callable[..., pd.DataFrame]:
    keywords = Keywords(name, name)

    def run(*positional: object, **given: Any) -> pd.DataFrame:
        arguments, job = keywords.split(positional, given)
        with job:
            table = _native.run(name, arguments, job)
        return as_frame(table)

    returns = 'Returns a DataFrame with the columns of the command line, and the request in `.attrs["request"]`.'
    return keywords.describe(run, f"{summary}\n\n{returns}", "DataFrame")


def drawing(summary: str) -> Callable[..., TrainingSet]:
    keywords = Keywords("draw", "simulate", [("trial", "int", "The number of the trial, from 0. Default: 0.")])

    def draw(*positional: object, trial: int | None = None, **given: Any) -> TrainingSet:
        arguments, job = keywords.split(positional, given)
        with job:
            (inputs, labels, teacher), is_real = _native.draw(arguments, whole("trial", trial or 0, 0, 2**64 - 1), job)
        return inputs.reshape(len(labels), -1), labels if is_real else labels.astype(np.int64), teacher

    return keywords.describe(draw, summary, "TrainingSet")
