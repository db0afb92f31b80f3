"""Several classes, regressions and measures, against scikit-learn."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_diabetes, load_digits, load_wine
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import softmargin as smc

RAW, CULTIVARS = load_wine(return_X_y=True)
WINE = StandardScaler().fit_transform(RAW)


def split(inputs, labels, size, **options):
    """The rows that trial 0 trains on, and the others."""
    options |= {"dataset": (inputs, labels), "scaling": "none", "M": size}
    places = {row.tobytes(): i for i, row in enumerate(inputs)}
    train = np.array([places[row.tobytes()] for row in smc.draw(**options)[0]])
    return train, np.setdiff1d(np.arange(len(labels)), train)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_vote_of_pairs_is_that_of_svc(kernel):
    inputs, labels = load_digits(return_X_y=True)
    options = {"C": 0.1 if kernel == "linear" else 3, "kernel": kernel, "class_weight": {3: 2.0}}
    peer = SVC(tol=1e-7, break_ties=True, **options | {"gamma": 1e-3}).fit(inputs[:300], labels[:300])
    ours = smc.SoftMarginClassifier(multiclass="pairs", gamma=1e-3, **options).fit(inputs[:300], labels[:300])
    ours = pickle.loads(pickle.dumps(ours))
    assert (ours.predict(inputs) == peer.predict(inputs)).mean() > 0.998
    assert np.median(np.abs(ours.decision_function(inputs) - peer.decision_function(inputs))) < 1e-4
    assert np.abs(ours.intercept_ - peer.intercept_).max() < 1e-2


def test_a_trials_measures_are_scikit_learns():
    train, test = split(WINE, CULTIVARS, 20)
    peer = OneVsRestClassifier(LogisticRegression(C=0.3, tol=1e-10)).fit(WINE[train], CULTIVARS[train])
    truth, chances, scores = CULTIVARS[test], peer.predict_proba(WINE[test]), peer.decision_function(WINE[test])
    expected = {
        "f1": metrics.f1_score(truth, scores.argmax(axis=1), average="macro"),
        "balanced_error": 1 - metrics.balanced_accuracy_score(truth, scores.argmax(axis=1)),
        "auc": np.mean([metrics.roc_auc_score(truth == own, scores[:, own]) for own in range(3)]),
        "log_loss": metrics.log_loss(truth, chances),
        "brier": ((chances - np.eye(3)[truth]) ** 2).sum(axis=1).mean(),
    }
    options = {"scaling": "none", "loss": "logistic", "C": 0.3, "M": 20, "trials": 1, "measure": list(expected)}
    found = smc.simulate(dataset=(WINE, CULTIVARS), **options)
    assert found[list(expected)].iloc[0].to_dict() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kernel", [None, "rbf:2"])
def test_scaling_by_the_subset_is_a_pipeline(kernel):
    train, test = split(RAW, CULTIVARS, 15)
    peer = SVC(C=3, kernel="rbf", gamma=2 / 13) if kernel else SVC(C=3 / 13, kernel="linear")
    peer = make_pipeline(StandardScaler(), peer.set_params(tol=1e-8, break_ties=True)).fit(RAW[train], CULTIVARS[train])
    options = {"scaling": "subset", "multiclass": "pairs", "C": 3, "kernel": kernel, "M": 15, "trials": 1}
    found = smc.simulate(dataset=(RAW, CULTIVARS), **options)
    assert found["eps_g"][0] == pytest.approx(1 - peer.score(RAW[test], CULTIVARS[test]), abs=1e-12)


def test_a_regressions_trial_is_ridge_or_svr():
    inputs, targets = load_diabetes(return_X_y=True)
    train, test = split(inputs, targets, 80, task="regression")
    for peer, options in [
        (Ridge(alpha=0.1), {"C": 5}),
        (SVR(C=100, gamma=20, epsilon=3, tol=1e-8), {"C": 100, "kernel": "rbf:20", "loss": "insensitive", "tube": 3}),
    ]:
        found = smc.simulate(dataset=(inputs, targets), task="regression", scaling="none", M=80, trials=1, **options)
        predicted = peer.fit(inputs[train], targets[train]).predict(inputs[test])
        assert found["mse"][0] == pytest.approx(metrics.mean_squared_error(targets[test], predicted), rel=1e-4)


def test_scoring_chooses_c():
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((300, 5))
    labels = inputs[:, 0] + 1.5 * rng.standard_normal(300) > 2

    def chosen(scoring, y=labels, **options):
        return smc.SoftMarginClassifier("cv:5", loss="logistic", scoring=scoring, **options).fit(inputs, y).C_

    assert chosen("f1") > 100 * chosen(None) and chosen("auc") == chosen("roc_auc")
    assert chosen("log_loss", y=inputs[:, :3].argmax(axis=1)) > 10
    with pytest.raises(ValueError, match="scoring cannot be mse"):
        chosen("mse")
    with pytest.raises(ValueError, match="scoring cannot be 'top'"):
        chosen("top")


def test_the_learning_curve_is_that_of_the_estimator():
    for estimator, labels in [
        (smc.SoftMarginClassifier(0.3, loss="logistic"), np.array(["a", "A", "b"])[CULTIVARS]),
        (smc.SoftMarginClassifier(0.05, loss="square", class_weight={False: 3, True: 0.5}), CULTIVARS == 1),
        (smc.SoftMarginClassifier(kernel="rbf", class_weight="balanced"), CULTIVARS == 1),
        (smc.SoftMarginRegressor(0.05, loss="huber", huber=0.5), WINE[:, 0] + WINE[:, 1] ** 2 / 2),
    ]:
        curve = smc.learning_curve(make_pipeline(StandardScaler(), estimator), RAW, labels, M=60)
        rng, scores = np.random.default_rng(0), []
        for order in (rng.permutation(178) for _ in range(100)):
            scores.append(
                estimator.fit(WINE[order[:60]], labels[order[:60]]).score(WINE[order[60:]], labels[order[60:]])
            )
        found = curve["r2"][0] if "r2" in curve else 1 - curve["eps_g"][0]
        assert found == pytest.approx(np.mean(scores), abs=0.04 if "r2" in curve else 0.012), estimator
    with pytest.raises(TypeError, match="not a SVC"):
        smc.learning_curve(SVC(), WINE, CULTIVARS)
