import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import groundfit as gf
from groundfit.analysis.compare import USUAL_MODELS
from groundfit.core.sample import Sample
from groundfit.learn.recipes import FAMILIES, find_recipe

BOTH = pytest.mark.parametrize("name", ["xgboost", "lightgbm"])


def libraries_own(name, sample, settings):
    library, kind = pytest.importorskip(name), "Classifier" if sample.classes else "Regressor"
    if name == "xgboost":
        model = getattr(library, f"XGB{kind}")(**settings, random_state=5, n_jobs=1)
    else:
        more = {"subsample_freq": 1, "min_data_in_bin": 1, "verbosity": -1}
        model = getattr(library, f"LGBM{kind}")(**settings, **more, random_state=5, n_jobs=1)
    model.fit(sample.X, sample.y)
    return model.predict_proba if sample.classes else lambda X: model.predict(X)[:, None]


@BOTH
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_predictions_are_the_librarys_own_at_gaps_and_on_each_side_of_every_threshold(name, classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3)).round(1)
    y = X[:, 0] * X[:, 1] + X[:, 2]
    X[y > 1, 0] = X[::7, 1] = np.nan
    # Of the size that the library is given, so that both fits see the very same numbers.
    X /= 4
    y = np.digitize(y, [0, 1][: classes - 1]).astype(float) if classes else (y - y.mean()) / y.std()
    sample, settings = Sample(X, y, np.arange(120), (0, 0, 0), classes), {**FAMILIES[name].defaults, "n_estimators": 25}
    theirs, ours = libraries_own(name, sample, settings), FAMILIES[name].fit(sample, settings, 5).predictor

    trees = ours.inner.inner.members[-1] if classes else ours.inner
    cuts = np.unique(trees.threshold[np.abs(trees.threshold) < 10])
    values = np.concatenate([cuts, np.nextafter(cuts, 99), np.nextafter(cuts, -99), [np.nan] * 30])
    cases = np.vstack([X, rng.choice(values, (3000, 3))])
    assert ours.predict(cases) == approx(theirs(cases), abs=1e-5)


@BOTH
def test_a_class_that_training_never_saw_gets_no_probability(name):
    pytest.importorskip(name)
    X = np.arange(30.0)[:, None]
    sample = Sample(X, np.where(X[:, 0] < 15, 0.0, 2.0), np.arange(30), (0,), 3)
    chances = find_recipe(name, {"n_estimators": 20}).fit(sample, 0).predictor.predict(X[[0, -1]])
    assert chances.argmax(axis=1).tolist() == [0, 2] and not chances[:, 1].any()


@BOTH
def test_a_monotone_hybrids_file_opens_without_the_library(name, mixes, tmp_path):
    pytest.importorskip(name)
    search = {"population": 3, "iterations": 1, "cv": 2, "space": {"n_estimators": (5, 30), "max_depth": (2, 3)}}
    model = gf.fit(mixes, f"gwo-{name}", jobs=1, folds=2, repeats=1, increasing="cement", **search).model
    assert (np.diff(model.predict(mixes.iloc[[0] * 60].assign(cement=range(100, 400, 5))).prediction) >= 0).all()
    model.save(tmp_path / "m.groundfit")
    program = (
        f"import sys; sys.modules[{name!r}] = None; import groundfit as gf; model = gf.load('m.groundfit');"
        "print(model.estimate(model.domain.tests).sum())"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(done.stdout) == approx(model.estimate(model.domain.tests).sum(), rel=1e-12)


@BOTH
def test_without_the_library_the_extra_is_named_and_the_usual_models_do_not_need_it(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(gf.InputError, match=f"needs {name}.*'boosters'"):
        find_recipe(f"gwo-{name}")
    assert not any(find_recipe(usual).family.library for usual in USUAL_MODELS)
