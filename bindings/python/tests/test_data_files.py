"""Frames of other libraries, masked arrays, and files that other libraries write."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import softmargin as smc

RANDOM = np.random.default_rng(1)
COLUMNS = {
    "label": RANDOM.integers(0, 2, 40),
    "x": RANDOM.normal(size=40),
    "day": [datetime.date(2021, 6, 1) + datetime.timedelta(int(days)) for days in RANDOM.integers(0, 99, 40)],
    "town": RANDOM.choice(["Ede", "Oss", "Urk"], 40).tolist(),
    "smoker": RANDOM.random(40) < 0.5,
}
FRAME = pd.DataFrame(COLUMNS)


def rows(dataset, **keywords):
    """All but one row, with the class last."""
    return np.column_stack(smc.draw(dataset=dataset, M=39, scaling="none", **keywords)[:2])


@pytest.mark.parametrize(
    "frame", [pl.DataFrame(COLUMNS), pl.LazyFrame(COLUMNS), pa.table(COLUMNS), pa.record_batch(COLUMNS)], ids=type
)
def test_any_frame_keeps_its_names_and_types(frame):
    assert rows(frame).shape == (39, 8)
    np.testing.assert_array_equal(rows(frame), rows(FRAME))
    np.testing.assert_array_equal(rows(frame, label="smoker"), rows(FRAME, label="smoker"))


def test_declared_categories_are_categories():
    codes, rest = RANDOM.choice([10, 20, 30], 40), {"x": COLUMNS["x"], "y": COLUMNS["label"]}
    frames = [
        pd.DataFrame({"code": pd.Categorical(codes), **rest}),
        pl.DataFrame({"code": pl.Series(codes).cast(str).cast(pl.Categorical), **rest}),
        pa.table({"code": pa.array(codes).dictionary_encode(), **rest}),
    ]
    for frame in frames:
        np.testing.assert_array_equal(rows(frame), rows({"code": [f"c{code}" for code in codes], **rest}))
        assert rows(frame, numeric="code").shape == (39, 3)


def test_masks_and_nulls_are_missing_cells():
    inputs, labels = RANDOM.integers(0, 99, size=(40, 2)), COLUMNS["label"]
    masked = np.ma.masked_less(inputs, 10)
    expected = rows((masked.astype(float).filled(np.nan), labels), missing="mean")
    nulls = pl.DataFrame(masked.tolist(), orient="row")
    for dataset in [(masked, labels), (list(masked), labels), (masked.astype(str), labels), (nulls, pl.Series(labels))]:
        np.testing.assert_array_equal(rows(dataset, missing="mean"), expected)
    with pytest.raises(ValueError, match="row 3 .* the label is missing"):
        rows((inputs, np.ma.array(labels, mask=np.arange(40) == 2)))


@pytest.mark.parametrize("epoch", [1900, 1904])
def test_a_workbook_gives_the_rows_of_its_table(epoch):
    with pd.ExcelWriter("book.xlsx") as book:
        book.book.epoch = datetime.datetime(1904, 1, 1) if epoch == 1904 else book.book.epoch
        pd.DataFrame({"Read me": ["The data are on the next sheet."]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    np.testing.assert_allclose(rows("book.xlsx"), rows(FRAME), rtol=1e-15)


def test_of_two_tables_in_a_workbook_the_user_chooses():
    with pd.ExcelWriter("book.xlsx") as book:
        FRAME.to_excel(book, sheet_name="All", index=False)
        FRAME[["x", "label"]].to_excel(book, sheet_name="Few", index=False)
    with pytest.warns(smc.SmcWarning, match="`All` is read, but `Few`.* sheet"):
        smc.simulate(dataset="book.xlsx", M=20, trials=2)
    assert rows("book.xlsx", sheet="few").shape == rows("book.xlsx", sheet=2).shape == (39, 2)
    with pytest.raises(ValueError, match="sheet .* All, Few"):
        rows("book.xlsx", sheet="None")


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_scipys_sparse_files_are_read(form):
    inputs = RANDOM.normal(size=(40, 5)) * (RANDOM.random((40, 5)) < 0.3)
    sparse.save_npz("inputs.npz", form(inputs))
    np.testing.assert_array_equal(rows("inputs.npz", labels=COLUMNS["label"]), rows((inputs, COLUMNS["label"])))


def test_a_layout_is_given_by_keywords_and_comes_back_in_the_request():
    FRAME[["x", "label"]].to_csv("table.txt", sep=":", index=False, header=["0.5", "1"])
    curve = smc.simulate(dataset="table.txt", separator=":", header=True, M=20, trials=2)
    request = dict(curve.attrs["request"])
    assert getattr(smc, request.pop("command"))(**request).attrs["provenance"]["rows"] == 40
    assert (
        smc.simulate(dataset="table.txt", separator=":", header=False, M=20, trials=2).attrs["provenance"]["rows"] == 41
    )
    with pytest.raises(ValueError, match="header has no effect"):
        rows(FRAME, header=True)
