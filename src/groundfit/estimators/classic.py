"""The baseline, linear models, nearest neighbours and support vector machines."""

import warnings
from typing import Any

import numpy as np

from groundfit.estimators.family import Family, Fit, Settings, predict_mean, scale_targets, seen_classes
from groundfit.predictors.encoding import Encoded, learn_encoder
from groundfit.predictors.kernel import Kernel
from groundfit.predictors.linear import Linear
from groundfit.predictors.neighbours import Neighbours
from groundfit.predictors.outputs import Probabilities, Votes
from groundfit.sample import Array, Sample

_PENALTIES = np.logspace(-6, 4, 41)


def _ridge(features: Array, y: Array, alpha: float | None) -> tuple[Linear, float]:
    """With no `alpha`, the one of greatest marginal likelihood, which needs no split of the rows."""
    u, s, vt = np.linalg.svd(features, full_matrices=False)
    centred = y - y.mean()
    along = u.T @ centred
    if alpha is None:
        inflation = 1 + s**2 / _PENALTIES[:, None]
        unexplained = max(centred @ centred - along @ along, 0) + (along**2 / inflation).sum(axis=1)
        alpha = float(
            _PENALTIES[((len(y) - 1) * np.log(unexplained + 1e-300) + np.log(inflation).sum(axis=1)).argmin()]
        )
    gain = np.divide(s, s**2 + alpha, out=np.zeros_like(s), where=s > 1e-10 * s.max())
    return Linear((vt.T @ (gain * along))[:, None], np.array([y.mean()])), alpha


def _linear(sample: Sample, settings: Settings, seed: int) -> Fit:
    encoder = learn_encoder(sample.X, sample.levels, "standard")
    features = encoder.apply(sample.X)
    if not sample.classes:
        line, alpha = _ridge(features, sample.y, settings["alpha"])
        return Fit(Encoded(encoder, line), {"alpha": alpha})
    from sklearn.linear_model import LogisticRegression

    seen = seen_classes(sample)
    fitted = LogisticRegression(C=settings["C"], max_iter=1000).fit(features, sample.codes)
    slopes, intercept = np.zeros((features.shape[1], sample.classes)), np.zeros(sample.classes)
    scored = np.flatnonzero(seen)[-len(fitted.intercept_) :]  # of two classes, only the second has a score
    slopes[:, scored], intercept[scored] = fitted.coef_.T, fitted.intercept_
    return Fit(Encoded(encoder, Probabilities(Linear(slopes, intercept), True, seen)))


def _knn(sample: Sample, settings: Settings, seed: int) -> Fit:
    encoder = learn_encoder(sample.X, sample.levels, "standard")
    points = encoder.apply(sample.X)
    return Fit(
        Encoded(encoder, Neighbours(points, sample.targets, settings["n_neighbors"], settings["weights"] == "distance"))
    )


def _pairwise(machine: Any) -> tuple[Array, Array]:
    """libsvm's packed coefficients as one column for each pair of classes, positive for the first of the pair."""
    owner = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)
    columns = [
        np.where(
            owner == first, machine.dual_coef_[second - 1], np.where(owner == second, machine.dual_coef_[first], 0)
        )
        for first, second in zip(*np.triu_indices(len(machine.classes_), 1))
    ]
    sign = -1 if len(columns) == 1 else 1  # scikit-learn flips the two-class case
    return sign * np.column_stack(columns), sign * machine.intercept_


def _svm(sample: Sample, settings: Settings, seed: int) -> Fit:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC, SVR

    encoder = learn_encoder(sample.X, sample.levels, "standard")
    features, gamma = encoder.apply(sample.X), settings["gamma"]
    if isinstance(gamma, str):
        gamma = 1 / features.shape[1] / ((features.var() or 1) if gamma == "scale" else 1)
    stretch = np.full(features.shape[1], np.sqrt(gamma))
    # A huge C on noisy rows can take minutes to converge, and such a candidate loses anyway.
    options = {"C": settings["C"], "gamma": gamma, "max_iter": 20_000 + 50 * len(sample)}
    targets, restore = scale_targets(sample)
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        if sample.classes:
            machine = SVC(**options).fit(features, sample.codes)
        else:
            machine = SVR(**options, epsilon=settings["epsilon"]).fit(features, targets[:, 0])
    weights, intercept = _pairwise(machine) if sample.classes else (machine.dual_coef_.T, machine.intercept_)
    kernel = Kernel("gaussian", stretch, machine.support_vectors_ * stretch, weights, intercept)
    seen = seen_classes(sample) if sample.classes else None
    return Fit(Encoded(encoder, restore(kernel) if seen is None else Probabilities(Votes(kernel, seen), True, seen)))


BASELINE = Family("the mean, or each class's share", predict_mean)
LINEAR = Family(
    "a linear model (ridge; logistic for classes)",
    _linear,
    {"alpha": None, "C": 1.0},
    lambda sample: {"C": (0.01, 100.0)} if sample.classes else {"alpha": (0.001, 1000.0)},
    budget=30,
)
KNN = Family(
    "nearest neighbours",
    _knn,
    {"n_neighbors": 5, "weights": "uniform"},
    lambda _: {"n_neighbors": (1, 15), "weights": ["uniform", "distance"]},
)
SVM = Family(
    "a support vector machine with a Gaussian kernel",
    _svm,
    {"C": 3.0, "gamma": "scale", "epsilon": 0.1},
    lambda _: {"C": (0.1, 300.0), "gamma": (0.003, 3.0)},
    search_rows=500,
    most_rows=20_000,
)
