"""Between DataFrames and the study's tables."""

import os
import sys
import warnings
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from traceback import walk_stack
from typing import Any

import pandas as pd

from . import _native
from ._errors import NotConvergedWarning, SmcWarning
from ._job import Job


def as_frame(table: "_native.Table") -> pd.DataFrame:
    """Warns at the line that called into this package."""
    own = takewhile(lambda step: step[0].f_globals.get("__package__") == __package__, walk_stack(sys._getframe()))
    level = 1 + len(list(own))
    for message, has_failed in table["warnings"]:
        warnings.warn(message, NotConvergedWarning if has_failed else SmcWarning, stacklevel=level)
    frame = pd.DataFrame(table["columns"], copy=False)
    if table["request"]:
        frame.attrs.update(request=table["request"], version=_native.VERSION)
    if table["provenance"]:
        frame.attrs["provenance"] = table["provenance"]
    return frame


def as_columns(frame: pd.DataFrame) -> list[tuple[str, Sequence[object]]]:
    def cells(column: "pd.Series[Any]") -> Sequence[object]:
        kind = pd.api.types.infer_dtype(column, skipna=True)
        if kind in ("floating", "integer", "mixed-integer-float", "empty"):
            return list(pd.to_numeric(column).to_numpy(dtype=float, na_value=float("nan")))
        convert = bool if kind == "boolean" else str
        return [None if is_empty else convert(cell) for cell, is_empty in zip(column, column.isna(), strict=True)]

    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    return [(str(name), cells(column)) for name, column in frame.items()]


def as_csv(frame: pd.DataFrame) -> bytes:
    """As a user would save it. A named index, as `groupby` leaves, holds columns too."""
    has_index = frame.columns.nlevels > 1 or any(name is not None for name in frame.index.names)
    return frame.to_csv(index=has_index).encode()


def read(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A result that any release of `smc` wrote: JSON, a shard, CSV, TSV, or the plain table.

    JSON brings its request along, in `.attrs["request"]`.
    """
    contents = Path(path).read_bytes()
    with Job() as job:
        try:
            table = _native.read(contents, job)
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
    return as_frame(table)
