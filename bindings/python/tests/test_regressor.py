import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import ElasticNet, LinearRegression, QuantileRegressor, Ridge
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from softmargin import SoftMarginClassifier, SoftMarginRegressor


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(81, 6))
    return X, X[:, :3] @ [1, -2, 0.5] + 3 + 0.5 * rng.standard_t(3, size=81)


@parametrize_with_checks([SoftMarginRegressor(), SoftMarginRegressor(loss="huber", kernel="rbf")])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (dict(C=0.05), Ridge(alpha=10)),
        (dict(C=np.inf, fit_intercept=False), LinearRegression(fit_intercept=False)),
        (dict(C=1 / (2 * 81 * 0.2), l1_ratio=0.7), ElasticNet(alpha=0.2, l1_ratio=0.7, tol=1e-12)),
        (dict(C=0.3, loss="insensitive", tube=0.4), SVR(C=0.3, epsilon=0.4, kernel="linear", tol=1e-9)),
        (dict(C=3, loss="insensitive", kernel="rbf", gamma=0.2), SVR(C=3, gamma=0.2, tol=1e-9)),
        (dict(C=5, kernel="rbf", gamma=0.2, fit_intercept=False), KernelRidge(alpha=0.1, kernel="rbf", gamma=0.2)),
        (dict(C=1 / 8.1, loss="pinball", quantile=0.8, l1_ratio=1), QuantileRegressor(quantile=0.8, alpha=0.1)),
    ],
)
def test_it_matches_scikit_learn(rows, ours, theirs, is_weighted):
    weights = np.random.default_rng(2).uniform(0.1, 3, 81)
    weights = weights / weights.mean() if is_weighted else None
    fresh = np.random.default_rng(3).normal(size=(20, 6))
    found = SoftMarginRegressor(**ours).fit(*rows, weights)
    np.testing.assert_allclose(found.predict(fresh), theirs.fit(*rows, weights).predict(fresh), atol=5e-4)
    assert found.duality_gap_ <= 1e-8


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("unit", "offset"), [(1e5, 1e6), (1e-6, 0), (1, 1e9)])
@pytest.mark.parametrize("loss", ["square", "absolute", "huber", "insensitive", "pinball"])
def test_targets_may_have_any_unit_and_offset(rows, loss, unit, offset, kernel):
    def predictions(unit, offset):
        c = 1 if loss in ("square", "huber") else unit
        model = SoftMarginRegressor(c, loss=loss, huber=unit, tube=0.1 * unit, quantile=0.3, kernel=kernel)
        return (model.fit(rows[0], offset + unit * rows[1]).predict(rows[0]) - offset) / unit

    np.testing.assert_allclose(predictions(unit, offset), predictions(1, 0), atol=2e-3)


@pytest.mark.parametrize("C", ["loo", "cv:5"])
@pytest.mark.parametrize("loss", ["square", "absolute", "huber", "insensitive"])
def test_a_chosen_c_suits_prices(rows, loss, C):
    prices = 1e6 + 1e5 * rows[1]
    assert SoftMarginRegressor(C, loss=loss).fit(rows[0], prices).score(rows[0], prices) > 0.8


@pytest.mark.parametrize("loss", ["square", "huber", "absolute"])
def test_a_curve_without_noise_gets_a_c_that_can_be_certified(loss):
    x = np.linspace(0, 6, 50)[:, None]
    model = SoftMarginRegressor("cv:5", loss=loss, kernel="rbf").fit(x, np.sin(x[:, 0]))
    np.testing.assert_allclose(model.predict(x[1:] - 0.06), np.sin(x[1:, 0] - 0.06), atol=1e-3)


def test_at_c_zero_it_predicts_the_best_constant(rows):
    for kernel in ["linear", "rbf"]:
        found = SoftMarginRegressor(0, loss="absolute", kernel=kernel).fit(*rows).predict(rows[0])
        np.testing.assert_allclose(found, np.median(rows[1]), rtol=1e-15)


def test_a_formula_fits_as_its_named_loss_and_pickles(rows):
    frame, classes = pd.DataFrame(rows[0], columns=list("abcdef")), rows[1] > 3.5
    tube = SoftMarginRegressor(loss="max(0, abs(r) - e)", set={"e": 0.4}, kernel="rbf").fit(frame, rows[1])
    named = SoftMarginRegressor(loss="insensitive", tube=0.4, kernel="rbf").fit(frame, rows[1])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(tube)).predict(frame), named.predict(frame), atol=1e-4)
    for kernel in ["linear", "rbf"]:
        wide = SoftMarginClassifier(2, loss="max(0, m - h)", set={"m": 2}, kernel=kernel).fit(frame, classes)
        hinge = SoftMarginClassifier(kernel=kernel).fit(frame, classes)
        np.testing.assert_allclose(wide.decision_function(frame), 2 * hinge.decision_function(frame), atol=1e-3)


@pytest.mark.parametrize(
    ("estimator", "error", "words"),
    [
        (SoftMarginRegressor(loss=abs), TypeError, r"Python function.*loss='.*\br\b"),
        (SoftMarginClassifier(loss=lambda h: np.exp(-h)), TypeError, r"Python function.*loss='.*\bh\b"),
        (SoftMarginRegressor(loss="hinge"), ValueError, "a classifier's"),
        (SoftMarginClassifier(loss="huber"), ValueError, "a regression's"),
        (SoftMarginRegressor(np.inf, loss="r^4"), ValueError, "named losses"),
        (SoftMarginClassifier(np.inf, loss="exp(-h)"), ValueError, "named losses"),
        (SoftMarginRegressor(loss="sqrt(abs(r))"), ValueError, "r = "),
        (SoftMarginRegressor(loss="(a*r)^2"), ValueError, "parameter a"),
        (SoftMarginRegressor(loss="(a*r)^2", set={"a": [1, 2]}), ValueError, "one value"),
        (SoftMarginRegressor(loss="pinball", quantile=1), ValueError, "quantile"),
    ],
)
def test_a_loss_that_cannot_be_fitted_is_refused(rows, estimator, error, words):
    with pytest.raises(error, match=words):
        estimator.fit(rows[0], np.sign(rows[1] - 3))


def test_a_target_that_is_no_number_is_refused_with_its_row(rows):
    rows[1][7] = np.nan
    for y in [rows[1], list(rows[1]), pd.Series(rows[1], dtype="Float64")]:
        with pytest.raises(ValueError, match=r"y .*row 7"):
            SoftMarginRegressor().fit(rows[0], y)
