"""Data sets on their way to the library, which reads them as it reads a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from narwhals.stable.v2.typing import IntoFrame
from numpy.typing import ArrayLike, NDArray

Data: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | IntoFrame | Mapping[str, Any] | tuple[Any, ArrayLike] | ArrayLike
)

# A sparse matrix: where its rows start, their columns and their values, and its width.
Compressed: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uint32], NDArray[np.float64], int]
# That; or columns of numbers with their headings; or one column of texts with its own, and whether they are categories.
Part: TypeAlias = Compressed | tuple[list[str], NDArray[np.float64]] | tuple[str, list[str], bool]

SAMPLE_PREFIX = "sample:"
SECONDS_A_DAY = 86_400
# Each column has a weight, even if it is empty.
MAX_SPARSE_WIDTH = 2**26


def compressed(matrix: Any) -> Compressed:
    """Any of scipy's sparse matrices, as the library takes it."""
    rows = matrix.tocsr()
    if rows.shape[1] > MAX_SPARSE_WIDTH:
        raise ValueError(f"a sparse X cannot have {rows.shape[1]} columns: expected at most {MAX_SPARSE_WIDTH}")
    end = rows.indptr[-1]
    columns = rows.indices[:end].view(np.uint32) if rows.indices.dtype == np.int32 else rows.indices[:end]
    values = np.require(rows.data[:end], np.float64, ["C", "A"])
    return rows.indptr.astype(np.uintp), np.require(columns, np.uint32, ["C", "A"]), values, rows.shape[1]


def _as_series(column: "nw.Series[Any]") -> "pd.Series[Any]":
    if column.dtype.is_nested():
        raise TypeError(f"the column `{column.name}` holds a {column.dtype} in each cell; give each part a column")
    if column.dtype.is_numeric():
        return pd.Series(column.cast(nw.Float64).to_numpy())
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Series(column.to_list(), dtype=object).astype("category")
    return pd.Series(column.to_list())


def as_pandas(source: Any) -> Any:
    """Any table with named columns as a pandas DataFrame, and anything else as it is."""
    if isinstance(source, Mapping):
        return pd.DataFrame(dict(source))
    if isinstance(source, np.ndarray):
        return pd.DataFrame(source) if source.dtype.names else source
    if isinstance(source, pd.DataFrame):
        return source
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, nw.DataFrame) and hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        frame = nw.from_arrow(source, backend="pyarrow")
    if not isinstance(frame, nw.DataFrame):
        return source
    # Column by column, since polars' own `to_pandas` needs pyarrow.
    return pd.DataFrame({name: _as_series(frame.get_column(name)) for name in frame.columns})


def _texts(name: str, cells: "pd.Series[Any]") -> Part:
    if pd.api.types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds() / SECONDS_A_DAY
    texts = ["" if is_empty else str(cell) for cell, is_empty in zip(cells, cells.isna(), strict=True)]
    return name, texts, isinstance(cells.dtype, pd.CategoricalDtype)


def _is_numeric(kind: Any) -> bool:
    is_real = pd.api.types.is_numeric_dtype(kind) and not pd.api.types.is_complex_dtype(kind)
    return is_real and not pd.api.types.is_bool_dtype(kind)


def _of_frame(frame: pd.DataFrame, names: list[str]) -> list[Part]:
    """Neighbouring columns of numbers go as one matrix."""
    parts: list[Part] = []
    start = 0
    for end in [*(i for i, kind in enumerate(frame.dtypes) if not _is_numeric(kind)), frame.shape[1]]:
        if start < end:
            numbers = frame.iloc[:, start:end].to_numpy(dtype=np.float64, na_value=np.nan)
            parts.append((names[start:end], np.require(numbers, np.float64, ["C", "A"])))
        if end < frame.shape[1]:
            parts.append(_texts(names[end], frame.iloc[:, end]))
        start = end + 1
    return parts


def _unmasked(source: Any) -> NDArray[Any]:
    """An array with NaN where it was masked."""
    array: Any = np.ma.asarray(source)
    if not np.ma.is_masked(array):
        return np.asarray(array)
    cells = array.astype(str) if array.dtype.kind == "S" else array
    return np.where(array.mask, np.nan, cells if array.dtype.kind in "biuf" else cells.astype(object))


def _of_array(keyword: str, source: Any, memory: int, heading: str = "") -> list[Part]:
    if hasattr(source, "toarray"):
        if not heading and source.ndim == 2 and source.dtype.kind in "biuf" and min(source.shape) > 0:
            return [compressed(source)]
        if 24 * source.shape[0] * source.shape[1] > memory:
            raise ValueError(f"{keyword} is sparse, and too large to be made dense; see max_memory")
        source = source.toarray()
    array = source.to_numpy() if isinstance(source, pd.Series) else _unmasked(source)
    if array.ndim == 0 or array.size == 0 or array.dtype.kind == "c":
        raise TypeError(f"{keyword} must be a path, a DataFrame, (X, y) or an array of real numbers or texts")
    array = array.reshape(len(array), -1)
    if heading and array.shape[1] > 1:
        raise ValueError(f"the y of {keyword} must have one label for each row, not the shape {array.shape}")
    if array.dtype.kind in "biuf":
        return [([heading] * array.shape[1], np.require(array, np.float64, ["C", "A"]))]
    return _of_frame(pd.DataFrame(array.astype(str) if array.dtype.kind == "S" else array), [heading] * array.shape[1])


def data_set(keyword: str, source: object, memory: int) -> tuple[str, bytes | list[Part]]:
    """A name, and a file's contents or the columns."""
    if isinstance(source, str) and source.startswith(SAMPLE_PREFIX):
        return source, b""
    if isinstance(source, str | os.PathLike):
        if os.path.getsize(source) > memory // 2:
            raise ValueError(f"{keyword} {os.fspath(source)} is too large to read; see max_memory")
        return os.fspath(source), Path(source).read_bytes()

    def columns(own: object) -> list[Part]:
        if isinstance(own, pd.DataFrame):
            return _of_frame(own, [str(name) for name in own.columns])
        return _of_array(keyword, own, memory)

    if isinstance(source, tuple) and len(source) == 2:
        inputs = as_pandas(source[0])
        # The first name that marks the labels, so that no column of X is taken for them.
        if isinstance(inputs, pd.DataFrame) and "label" in [str(name).strip("#% ").lower() for name in inputs.columns]:
            raise ValueError(f"the X of {keyword} has a column `label`; drop it, or give the DataFrame alone")
        return keyword, columns(inputs) + _of_array(keyword, source[1], memory, "label")
    return keyword, columns(as_pandas(source))
