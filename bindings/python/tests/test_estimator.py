import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_iris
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
        SoftMarginClassifier(max_memory="1G").fit(inputs, np.arange(2000) % 2)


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


@pytest.mark.parametrize("keywords", [dict(), dict(C=30, gamma=0.05)], ids=str)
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
