import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, make_moons
from sklearn.linear_model import ElasticNet, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import softmargin as smc
from softmargin import SoftMarginClassifier


def same(first, second, tolerance):
    np.testing.assert_allclose(first.coef_.ravel(), second.coef_.ravel(), atol=tolerance, rtol=0)
    np.testing.assert_allclose(first.intercept_, second.intercept_, atol=tolerance, rtol=0)


@parametrize_with_checks(
    [
        SoftMarginClassifier(),
        SoftMarginClassifier(loss="logistic"),
        SoftMarginClassifier(loss="squared-hinge", C=10),
        SoftMarginClassifier(loss="square"),
        SoftMarginClassifier(k=1.5),
        SoftMarginClassifier(kernel="rbf", loss="squared-hinge"),
    ]
)
@pytest.mark.filterwarnings("ignore:every weight is zero")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (dict(C=0.3), SVC(C=0.3, kernel="linear", tol=1e-9)),
        (dict(class_weight={1: 3}), SVC(class_weight={1: 3}, kernel="linear", tol=1e-9)),
        (dict(C=2, loss="logistic"), LogisticRegression(C=2, solver="newton-cholesky", tol=1e-12)),
        (dict(loss="squared-hinge", fit_intercept=False), LinearSVC(fit_intercept=False, tol=1e-12)),
        (dict(C=0.1, loss="square"), RidgeClassifier(alpha=5)),
    ],
)
def test_it_matches_scikit_learn(data, ours, theirs, is_weighted):
    weights = np.random.default_rng(2).uniform(0.1, 3, 80) if is_weighted else None
    same(SoftMarginClassifier(**ours).fit(*data, weights), theirs.fit(*data, weights), 1e-4)


def test_probabilities_are_those_of_logistic_regression(data):
    ours = SoftMarginClassifier(loss="logistic", class_weight="balanced").fit(*data)
    theirs = LogisticRegression(class_weight="balanced", solver="newton-cholesky", tol=1e-12).fit(*data)
    np.testing.assert_allclose(ours.predict_proba(data[0]), theirs.predict_proba(data[0]), atol=1e-6)
    assert not hasattr(SoftMarginClassifier(), "predict_proba")


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda x: np.repeat(np.repeat(x, 2, axis=0), 2, axis=1)[::2, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: read_only(x.copy()),
        lambda x: np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.int8),
        lambda x: x.astype(bool),
        lambda x: x.astype(object),
        lambda x: x.tolist(),
        pd.DataFrame,
        sparse.csr_matrix,
        sparse.coo_array,
    ],
)
def test_every_kind_of_array_gives_the_same_answer(data, convert):
    inputs, labels = (data[0] > 0).astype(float), data[1]
    expected, found = (SoftMarginClassifier().fit(x, labels) for x in (inputs, convert(inputs)))
    same(found, expected, 0)
    np.testing.assert_allclose(found.decision_function(convert(inputs)), expected.decision_function(inputs), atol=1e-12)


def test_sparse_input_beyond_the_budget_is_refused():
    inputs = sparse.eye(2000, 10**7, format="csr")
    with pytest.raises(ValueError, match="dense.*max_memory"):
        SoftMarginClassifier(kernel="rbf", max_memory="1G").fit(inputs, np.arange(2000) % 2)
    with pytest.raises(ValueError, match="10000000 features.*max_memory"):
        SoftMarginClassifier(max_memory="100M").fit(inputs, np.arange(2000) % 2)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_nan_is_refused_with_its_row(data, value, convert):
    inputs, labels = data
    fitted = SoftMarginClassifier().fit(inputs, labels)
    inputs[17, 2] = value
    for call in (lambda x: SoftMarginClassifier().fit(x, labels), fitted.predict):
        with pytest.raises(ValueError, match="X.*row 17"):
            call(convert(inputs))


@pytest.mark.parametrize("classes", [["no", "yes"], [False, True], [3, 7], [0.0, 1.0]])
def test_labels_may_be_anything(data, classes):
    inputs, signs = data
    fitted = SoftMarginClassifier().fit(inputs, pd.Series(np.array(classes)[(signs > 0).astype(int)]))
    expected = SoftMarginClassifier().fit(inputs, signs).predict(inputs)
    assert fitted.predict(inputs).tolist() == [classes[int(sign > 0)] for sign in expected]


def test_several_classes_are_each_fitted_against_the_rest():
    inputs, labels = load_iris(return_X_y=True)
    fitted = SoftMarginClassifier(loss="logistic").fit(inputs, labels)
    for label in range(3):
        alone = SoftMarginClassifier(loss="logistic").fit(inputs, labels == label)
        np.testing.assert_array_equal(fitted.coef_[label], alone.coef_[0])
    assert fitted.C_ == 1 and fitted.score(inputs, labels) > 0.9


def test_the_duals_of_the_support_vectors_give_the_weights(data):
    fitted = SoftMarginClassifier().fit(*data)
    np.testing.assert_allclose(fitted.dual_coef_ @ data[0][fitted.support_], fitted.coef_, atol=1e-3)
    assert 0 < len(fitted.support_) < 80 and 0 <= fitted.duality_gap_ <= 1e-8


@pytest.mark.parametrize("choice", ["loo", "cv:5"])
def test_c_is_chosen_on_unscaled_data(choice):
    inputs, labels = load_breast_cancer(return_X_y=True)
    fitted = SoftMarginClassifier(C=choice).fit(inputs[::2], labels[::2])
    assert fitted.score(inputs[1::2], labels[1::2]) > 0.92
    same(fitted, SoftMarginClassifier(C=fitted.C_).fit(inputs[::2], labels[::2]), 1e-2)


def test_the_hard_margin(data):
    inputs, labels = load_breast_cancer(return_X_y=True)
    fitted = SoftMarginClassifier(learner="msp").fit(inputs, labels)
    assert np.linalg.norm(fitted.coef_) == pytest.approx(24171.3, rel=1e-4) and fitted.C_ == np.inf
    with pytest.raises(smc.NotSeparableError):
        SoftMarginClassifier(learner="msp").fit(*data)


def test_a_fit_that_cannot_be_certified_raises(data):
    with pytest.raises(smc.NotConvergedError, match="gap"):
        SoftMarginClassifier(C=100, effort=0.001).fit(*data)


@pytest.mark.parametrize(
    "keywords",
    [
        dict(C=-1), dict(C="opt"), dict(C=[1, 2]), dict(C="cv:1"), dict(C=None), dict(loss="huber"), dict(k=0.5),
        dict(tol=0), dict(class_weight="even"), dict(class_weight={1: -1}), dict(random_state=-1),
        dict(fit_intercept="perhaps"), dict(learner="bayes"), dict(solver="lbfgs"), dict(kernel="poly"),
        dict(gamma=-1, kernel="rbf"),
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_parameter_is_named(data, keywords):
    with pytest.raises((ValueError, TypeError), match=next(iter(keywords))) as caught:
        SoftMarginClassifier(**keywords).fit(*data)
    assert "--" not in str(caught.value)


def test_a_negative_weight_is_refused(data):
    with pytest.raises(ValueError, match="sample_weight"):
        SoftMarginClassifier().fit(*data, sample_weight=np.linspace(-1, 1, 80))


def test_it_pickles_and_works_in_a_parallel_search(data):
    grid = {"C": [0.01, 1, "loo"], "loss": ["hinge", "logistic"]}
    parallel, serial = (GridSearchCV(SoftMarginClassifier(), grid, n_jobs=jobs).fit(*data) for jobs in (2, 1))
    np.testing.assert_array_equal(parallel.cv_results_["mean_test_score"], serial.cv_results_["mean_test_score"])
    same(pickle.loads(pickle.dumps(parallel.best_estimator_)), serial.best_estimator_, 0)


@pytest.mark.parametrize("keywords", [dict(), dict(C=30, gamma=0.05), dict(gamma="auto")], ids=str)
def test_the_rbf_kernel_matches_svc(data, keywords):
    ours, theirs = SoftMarginClassifier(kernel="rbf", **keywords), SVC(tol=1e-9, **keywords)
    fields = [own.fit(*data).decision_function(data[0] + 0.3) for own in (ours, theirs)]
    np.testing.assert_allclose(*fields, atol=1e-3)
    assert not hasattr(ours, "coef_")


@pytest.mark.parametrize("choice", ["loo", "cv:5"])
def test_several_classes_share_the_c_that_is_chosen(choice):
    inputs, labels = load_iris(return_X_y=True)
    fitted = SoftMarginClassifier(C=choice).fit(inputs, labels)
    same(fitted, SoftMarginClassifier(C=fitted.C_).fit(inputs, labels), 0)
    assert fitted.score(inputs, labels) > 0.92


def test_a_class_without_weight_is_never_predicted():
    inputs, labels = load_iris(return_X_y=True)
    for loss in ("hinge", "logistic"):
        fitted = SoftMarginClassifier(loss=loss, class_weight={1: 0}).fit(inputs, labels)
        assert 1 not in fitted.predict(np.random.default_rng(0).normal(3, 5, (2000, 4)))
    assert not fitted.predict_proba(inputs)[:, 1].any()


def test_the_limits_of_c_say_what_they_lack(data):
    with pytest.warns(smc.SmcWarning, match="one class is always predicted"):
        SoftMarginClassifier(learner="hebb").fit(data[0], np.arange(80) < 30)
    for c, labels in [(0, data[1]), (np.inf, data[0] @ np.sqrt([2, 3, 5, 7, 11, 13]) > 0)]:
        with pytest.raises(ValueError, match="only a direction"):
            SoftMarginClassifier(c, loss="logistic", fit_intercept=False).fit(data[0], labels).predict_proba(data[0])


def test_pandas_missing_values_are_refused_with_their_row(data):
    inputs, labels = pd.DataFrame(data[0]).astype(object), pd.Series(data[1]).astype("Int64")
    with pytest.raises(ValueError, match="y.*row 5"):
        SoftMarginClassifier().fit(inputs, labels.mask(labels.index == 5))
    inputs.iloc[7, 1] = pd.NA
    with pytest.raises(ValueError, match="X.*row 7"):
        SoftMarginClassifier().fit(inputs, labels)


@pytest.mark.parametrize("ratio", [0.4, 1.0])
def test_the_elastic_net_matches_scikit_learns(data, ratio):
    inputs, labels = data
    theirs = LogisticRegression(C=0.03, l1_ratio=ratio, solver="saga", tol=1e-10, max_iter=10**5, random_state=0)
    ours = SoftMarginClassifier(0.03, loss="logistic", l1_ratio=ratio).fit(inputs, labels)
    same(ours, theirs.fit(inputs, labels), 1e-5)
    assert np.array_equal(ours.coef_ == 0, theirs.coef_ == 0) and (ours.coef_ == 0).any()
    squares = ElasticNet(alpha=1 / (2 * 0.03 * len(labels)), l1_ratio=ratio, tol=1e-12).fit(inputs, labels)
    same(SoftMarginClassifier(0.03, loss="square", l1_ratio=ratio).fit(inputs, labels), squares, 1e-5)
    lasso = LinearSVC(C=0.03, penalty="l1", fit_intercept=False, tol=1e-10, random_state=0).fit(inputs, labels)
    same(SoftMarginClassifier(0.03, k=2, l1_ratio=1, fit_intercept=False).fit(inputs, labels), lasso, 1e-5)
    with pytest.raises(ValueError, match="l1_ratio"):
        SoftMarginClassifier(l1_ratio=2).fit(inputs, labels)


MOONS = make_moons(150, noise=0.3, random_state=0)


def kernel_of(fitted, inputs):
    return np.exp(-fitted.gamma_ * cdist(inputs, fitted.support_vectors_, "sqeuclidean").astype(np.longdouble))


@pytest.mark.parametrize("c", [1, 1e6, 1e10])
def test_the_rbf_kernel_predicts_what_a_direct_solve_does(c):
    inputs, labels = MOONS
    fitted = SoftMarginClassifier(c, loss="square", kernel="rbf").fit(inputs, labels)
    kernel, ones = kernel_of(fitted, inputs).astype(float), np.ones((150, 1))
    system = np.block([[kernel + np.eye(150) / (2 * c), ones], [ones.T, 0]])
    *coefficients, bias = np.linalg.solve(system, np.append(2.0 * labels - 1, 0))
    np.testing.assert_allclose(fitted.decision_function(inputs), kernel @ coefficients + bias, atol=1e-3)


@pytest.mark.parametrize("k", [1, 1.5, 2])
@pytest.mark.parametrize("c", [1e-3, 1, 1e3, 1e6])
def test_the_rbf_gap_is_that_of_the_numbers_that_predict(k, c):
    inputs, labels = MOONS
    weights = np.random.default_rng(0).integers(0, 3, 150)
    fitted = SoftMarginClassifier(c, k=k, kernel="rbf").fit(inputs, labels, weights)
    signs, (coefficients,), support = 2 * labels - 1, fitted.dual_coef_, fitted.support_
    sums = kernel_of(fitted, inputs) @ coefficients
    np.testing.assert_allclose(fitted.decision_function(inputs), (sums + fitted.intercept_).astype(float), atol=1e-7)
    square, duals, costs = coefficients @ sums[support], coefficients * signs[support], c * weights[support]
    primal = square / 2 + c * weights @ np.maximum(1 - signs * fitted.decision_function(inputs), 0) ** k
    conjugate = (k - 1) * costs @ (duals / (k * costs)) ** (k / (k - 1)) if k > 1 else 0
    assert 1 - (duals.sum() - conjugate - square / 2) / primal == pytest.approx(fitted.duality_gap_, abs=2e-9)
    assert fitted.duality_gap_ <= 1e-8 and duals.min() > 0 and abs(coefficients.sum()) < 1e-12 * duals.sum()
    assert k > 1 or (duals <= costs * (1 + 1e-8)).all()


def test_an_rbf_expansion_that_doubles_cannot_hold_raises():
    with pytest.raises(smc.NotConvergedError, match="lower C"):
        SoftMarginClassifier(1e10, kernel="rbf").fit(*MOONS)
    fitted = SoftMarginClassifier(1e10, kernel="rbf", tol=1e-5).fit(*MOONS)
    assert 1e-8 < fitted.duality_gap_ <= 1e-5 and fitted.score(*MOONS) > 0.98


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_matrix])
def test_an_offset_changes_nothing_in_the_rbf_kernel(convert):
    inputs, labels = np.arange(300.0)[:, None], np.arange(300) // 40 % 3
    near, far = (
        SoftMarginClassifier(10, kernel="rbf").fit(convert(x), labels).decision_function(convert(x + 0.5))
        for x in (inputs, inputs + 1.7e9)
    )
    np.testing.assert_allclose(far, near, atol=1e-6)


@pytest.mark.parametrize("keywords", [dict(learner="msp"), dict(C=np.inf, loss="logistic"), dict(C=1e9)], ids=str)
def test_the_rbf_hard_margin_is_met_by_what_predicts(data, keywords):
    fitted = SoftMarginClassifier(kernel="rbf", **keywords).fit(*data)
    assert 1 <= (data[1] * fitted.decision_function(data[0])).min() < 1 + 1e-6


def test_the_differences_from_svc_are_as_stated():
    inputs, labels = load_iris(return_X_y=True)
    inputs, labels, weights = inputs[::-1], labels[::-1], np.arange(150) // 40 + 1
    keywords = dict(kernel="rbf", class_weight="balanced")
    ours, theirs = (own(**keywords).fit(inputs, labels, weights) for own in (SoftMarginClassifier, SVC))
    assert (len(ours.dual_coef_), len(theirs.dual_coef_)) == (3, 2)
    assert (np.diff(ours.support_) > 0).all() and (np.diff(labels[theirs.support_]) >= 0).all()
    repeated = SoftMarginClassifier(**keywords).fit(inputs.repeat(weights, axis=0), labels.repeat(weights))
    assert ours.gamma_ == pytest.approx(repeated.gamma_) and ours.gamma_ != pytest.approx(1 / (4 * inputs.var()))
    np.testing.assert_allclose(ours.decision_function(inputs), repeated.decision_function(inputs), atol=1e-3)


@pytest.mark.parametrize("loss", ["hinge", "slack:1.5", "squared-hinge", "logistic", "square"])
def test_the_lasso_takes_a_column_of_unix_times(loss):
    inputs, labels = load_breast_cancer(return_X_y=True)
    days = np.arange(569.0)
    fitted, shifted = (
        SoftMarginClassifier(loss=loss, l1_ratio=1).fit(np.column_stack([inputs, times]), labels)
        for times in (1.7e9 + 86400 * days, 1e3 * days)
    )
    # Either column is so large that its weight costs next to nothing.
    np.testing.assert_allclose(fitted.coef_[:, :30], shifted.coef_[:, :30], atol=1e-3)
    assert fitted.duality_gap_ <= 1e-8 and (fitted.coef_ == 0).any()


def test_the_lasso_separates_digits_at_a_large_c():
    inputs, labels = (part[:500] for part in load_digits(return_X_y=True))
    fitted = SoftMarginClassifier(1e4, loss="squared-hinge", l1_ratio=1).fit(inputs, labels)
    assert fitted.duality_gap_ <= 1e-8 and fitted.score(inputs, labels) == 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("frame", "series"), [(pd.DataFrame, pd.Series), (pl.DataFrame, pl.Series), (pa.table, pa.array)]
)
def test_a_frame_keeps_its_names_and_its_gaps(data, frame, series, kernel):
    inputs, labels = data
    columns, names = dict(zip("abcdef", inputs.T.tolist(), strict=True)), ["yes" if y > 0 else "no" for y in labels]
    fitted = SoftMarginClassifier(kernel=kernel).fit(frame(columns), series(names))
    assert fitted.feature_names_in_.tolist() == list("abcdef")
    expected = SoftMarginClassifier(kernel=kernel).fit(inputs, labels).decision_function(inputs)
    np.testing.assert_allclose(fitted.decision_function(frame(columns)), expected, atol=1e-12)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame(dict(reversed(columns.items()))))
    with pytest.raises(ValueError, match="y.*row 5"):
        SoftMarginClassifier().fit(frame(columns), series([*names[:5], None, *names[6:]]))
    columns["c"][7] = None
    for call in (lambda x: SoftMarginClassifier().fit(x, labels), fitted.predict):
        with pytest.raises(ValueError, match="X.*row 7"):
            call(frame(columns))


@pytest.mark.parametrize("dtype", [float, int])
def test_a_masked_entry_is_refused(data, dtype):
    inputs, labels, weights = (np.ma.array(part, dtype) for part in (3 * data[0], data[1], np.ones(80)))
    fitted = SoftMarginClassifier().fit(inputs, labels, weights)
    same(fitted, SoftMarginClassifier().fit(inputs.data, labels.data, weights.data), 0)
    inputs[7, 1] = labels[5] = weights[3] = np.ma.masked
    for call in (lambda x: SoftMarginClassifier().fit(x, labels.data), fitted.predict):
        for masked in (inputs, list(inputs)):
            with pytest.raises(ValueError, match="X.*row 7"):
                call(masked)
    for masked in (labels, labels[:, None]):
        with pytest.raises(ValueError, match="y.*row 5"):
            SoftMarginClassifier().fit(inputs.data, masked)
    with pytest.raises(ValueError, match="sample_weight"):
        SoftMarginClassifier().fit(inputs.data, labels.data, weights)
