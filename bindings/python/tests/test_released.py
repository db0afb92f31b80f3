"""What the release 9746a4a wrote opens whole. Never regenerate these fixtures."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import softmargin as smc

FIXTURES = Path(__file__).parents[3] / "tests/fixtures/9746a4a"
ESTIMATORS = "linear rbf classes rbf-classes logistic l1 chosen msp named".split()

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(params=ESTIMATORS)
def saved(request):
    case = pickle.loads((FIXTURES / "estimators.pickle").read_bytes())[request.param]
    X = pd.DataFrame(case["X"], columns=case["columns"]) if case["columns"] else case["X"]
    return case | {"X": X, "estimator": pickle.loads(case["estimator"])}


def assert_same(found, expected):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9, strict=True)
    else:
        np.testing.assert_array_equal(found, expected)


def test_a_pickled_estimator_keeps_its_attributes_and_predictions(saved):
    for estimator in [saved["estimator"], pickle.loads(pickle.dumps(saved["estimator"]))]:
        assert estimator.get_params().items() >= saved["parameters"].items()
        for name, value in saved["attributes"].items():
            assert_same(getattr(estimator, name), value)
        for method, value in saved["predictions"].items():
            assert_same(getattr(estimator, method)(saved["X"]), value)


def test_a_pickled_estimator_fits_again(saved):
    for estimator in [clone(saved["estimator"]), saved["estimator"]]:
        fields = estimator.fit(saved["X"], saved["y"]).decision_function(saved["X"])
        np.testing.assert_allclose(fields, saved["predictions"]["decision_function"], atol=1e-3)


@pytest.mark.filterwarnings("ignore::softmargin.SmcWarning")
@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.name)
def test_read_gives_every_value_of_a_result(path):
    result, table = json.loads(path.read_text(encoding="utf-8")), smc.read(path)
    rows = table.astype(object).where(table.notna(), None).replace(np.inf, "inf").to_dict("records")
    assert rows == result["rows"]
    assert table.attrs["request"]["command"] == result["request"]["command"]
    assert table.attrs.get("provenance", {}).items() >= result["request"].get("provenance", {}).items()


def test_a_journal_resumes_on_this_platform(cli):
    """The release workflow runs this where the Rust tests don't run."""
    runs = dict(line.split(": ") for line in (FIXTURES / "runs.txt").read_text().splitlines())
    shutil.copy(FIXTURES / "heart-journal.jsonl", "out.json.partial")
    assert "resuming after 2 of 8" in cli(f"{runs['heart']} -o out.json --resume").stderr
    assert_same(smc.read("out.json")["eps_g"], smc.read(FIXTURES / "heart.json")["eps_g"])
    assert not Path("out.json.partial").exists()
