import sys

import numpy as np
import pytest
from pytest import approx
from sklearn import ensemble, tree
from sklearn.datasets import make_classification, make_friedman1

import groundfit as gf
from groundfit.learn.compiled import walk
from groundfit.learn.recipes import FAMILIES
from groundfit.learn.scoring import Scorer


@pytest.mark.parametrize(
    "rules", [{"max_depth": 3}, {"min_samples_leaf": 12}, {"min_samples_split": 40, "min_samples_leaf": 8}]
)
def test_a_regression_tree_equals_scikit_learns(rules):
    X, y = make_friedman1(500, noise=1, random_state=0)
    X = X.round(2).astype(np.float32)  # ties in the inputs, in the precision that scikit-learn uses
    ours = gf.estimator("dt", **rules).fit(X[:400], y[:400])
    theirs = tree.DecisionTreeRegressor(**rules).fit(X[:400], y[:400])
    assert ours.predict(X) == approx(theirs.predict(X))
    assert ours.feature_importances_ == approx(theirs.feature_importances_)


def test_a_class_tree_equals_scikit_learns():
    X, y = make_classification(900, 6, n_informative=5, n_redundant=0, n_classes=3, flip_y=0.2, random_state=0)
    X, rules = X.astype(np.float32), {"max_depth": 3, "min_samples_leaf": 30}
    ours = gf.estimator("dt", "classification", **rules).fit(X, y)
    theirs = tree.DecisionTreeClassifier(**rules).fit(X, y)
    assert ours.predict_proba(X) == approx(theirs.predict_proba(X))
    assert ours.feature_importances_ == approx(theirs.feature_importances_)


def test_a_full_tree_fits_its_rows_even_far_from_zero():
    X, y = make_friedman1(200, random_state=1)
    assert gf.estimator("dt").fit(X + 1e6, y + 1e9).predict(X + 1e6) - 1e9 == approx(y, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "peer"), [("rf", ensemble.RandomForestRegressor), ("extra-trees", ensemble.ExtraTreesRegressor)]
)
@pytest.mark.parametrize("leaf", [1, 5])
def test_forests_are_as_accurate_as_scikit_learns(name, peer, leaf):
    X, y = make_friedman1(1200, noise=1, random_state=0)
    rules = {
        "n_estimators": 200,
        "max_features": 4,
        "min_samples_leaf": leaf,
        "bootstrap": True,
        "oob_score": True,
        "random_state": 0,
    }
    ours, theirs = gf.estimator(name, **rules).fit(X[:300], y[:300]), peer(**rules).fit(X[:300], y[:300])
    assert ours.score(X[300:], y[300:]) == approx(theirs.score(X[300:], y[300:]), abs=0.02)
    assert ours.oob_score_ == approx(theirs.oob_score_, abs=0.03)


@pytest.mark.parametrize("name", ["rf", "extra-trees", "boosting"])
def test_scoring_every_tree_count_from_one_fit_equals_refitting(name, pipes, mixes):
    family = FAMILIES[name]
    for sample in (pipes.sample, gf.read(mixes).sample):
        short, refit = (Scorer(family, sample, family.defaults, 3, "squared", 0, most) for most in (40, 0))
        for count in (1, 17, 40):
            candidate = {"n_estimators": count, "max_features": 2}
            assert short.loss(candidate) == approx(refit.loss(candidate), rel=1e-12)
        assert (len(short.known), len(refit.known)) == (1, 3)


def test_the_walk_is_the_same_compiled_or_not(pipes, monkeypatch):
    forest = gf.estimator("rf", "classification", 0, n_estimators=5).fit(pipes.X, pipes.target)
    compiled = forest.predict_proba(pipes.X)
    monkeypatch.delitem(sys.modules, "numba")
    monkeypatch.setattr(walk, "_compiled", None)
    assert np.array_equal(forest.predict_proba(pipes.X), compiled)


def test_a_large_forest_is_validated_in_parts_with_the_same_score(monkeypatch):
    X, y = make_friedman1(300, 5, noise=1, random_state=0)
    data = gf.read(dict(zip("abcde", X.T), ucs=y + 5))
    whole = gf.fit(data, "extra-trees", jobs=1, repeats=1)
    monkeypatch.setattr("groundfit.learn.families.trees._NODES_A_PART", 20_000)
    assert [part.settings["n_estimators"] for part in whole.recipe.parts(data.sample)] == [30] * 10
    parted = gf.fit(data, "extra-trees", jobs=1, repeats=1)
    assert np.abs(parted.out_of_fold.predictions - whole.out_of_fold.predictions).mean() < 0.25
    assert parted.scores["rmse"] == approx(whole.scores["rmse"], rel=0.02)
    assert parted.importance.importance.tolist() == approx(whole.importance.importance.tolist(), rel=0.1)
