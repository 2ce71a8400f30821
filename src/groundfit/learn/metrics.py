"""Scores of predictions. Each takes rows of weights, so that one formula gives a score and its bootstrap."""

import numpy as np

from groundfit.core.ordering import group_numbers
from groundfit.core.sample import Array, Sample

Scores = dict[str, float]
RESAMPLES = 200


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top, float), where=bottom > 0)


def _regression(y: Array, predicted: Array, weights: Array) -> dict[str, Array]:
    error = predicted - y
    y_centred, p_centred = y - y.mean(), predicted - predicted.mean()
    y_mean, p_mean = weights @ y_centred, weights @ p_centred
    y_variance = np.maximum(weights @ y_centred**2 - y_mean**2, 0)
    y_variance[y_variance < 1e-12 * y.var()] = 0
    p_variance = np.maximum(weights @ p_centred**2 - p_mean**2, 0)
    mse = weights @ error**2
    return {
        "rmse": np.sqrt(mse),
        "mae": weights @ np.abs(error),
        "mape": 100 * weights @ np.abs(error / y) if y.all() else np.full(len(weights), np.nan),
        "r2": np.where(y_variance > 0, 1 - _ratio(mse, y_variance), np.nan),
        "r": _ratio(weights @ (y_centred * p_centred) - y_mean * p_mean, np.sqrt(y_variance) * np.sqrt(p_variance)),
        "mse": mse,
        "bias": weights @ error,
    }


def _roc(positive: Array, score: Array, weights: Array) -> tuple[Array, Array]:
    order = np.argsort(-score, kind="stable")
    last_of_tie = np.append(np.diff(score[order]) != 0, True)
    false, true = (np.cumsum(weights[:, order] * side[order], axis=1)[:, last_of_tie] for side in (~positive, positive))
    return np.pad(_ratio(false, false[:, -1:]), ((0, 0), (1, 0))), np.pad(_ratio(true, true[:, -1:]), ((0, 0), (1, 0)))


def roc_curve(positive: Array, score: Array) -> tuple[Array, Array]:
    """False and true positive rates, from the strictest threshold to the laxest."""
    false, true = _roc(positive, score, np.ones((1, len(score))))
    return false[0], true[0]


def _by_class(truth: Array, probabilities: Array, weights: Array) -> dict[str, Array]:
    called = np.eye(truth.shape[1])[probabilities.argmax(axis=1)]
    actual, claimed, right = weights @ truth, weights @ called, weights @ (truth * called)
    ranked = probabilities.round(12)  # replicates must tie, though their last digits depend on their place in a table
    curves = (_roc(truth[:, k] > 0, ranked[:, k], weights) for k in range(truth.shape[1]))
    return {
        "actual": actual,
        "claimed": claimed,
        "right": right,
        "precision": _ratio(right, claimed),
        "recall": _ratio(right, actual),
        "f1": _ratio(2 * right, actual + claimed),
        "auc": np.column_stack([np.trapezoid(true, false) for false, true in curves]),
    }


def _classification(truth: Array, probabilities: Array, weights: Array) -> dict[str, Array]:
    parts = _by_class(truth, probabilities, weights)
    actual, claimed = parts["actual"], parts["claimed"]
    accuracy, chance = parts["right"].sum(axis=1), (actual * claimed).sum(axis=1)
    spread = (1 - (claimed**2).sum(axis=1)).round(12) * (1 - (actual**2).sum(axis=1)).round(12)
    present, beyond_chance = actual > 0, (accuracy - chance).round(12)
    return {
        "accuracy": accuracy,
        "kappa": _ratio(beyond_chance, (1 - chance).round(12)),
        "mcc": _ratio(beyond_chance, np.sqrt(np.maximum(spread, 0))),
        **{name: (parts[name] * present).sum(axis=1) / present.sum(axis=1) for name in CLASS_SCORES},
        "brier": weights @ squared_errors(truth, probabilities),
    }


CLASS_SCORES = ("precision", "recall", "f1", "auc")


def squared_errors(targets: Array, predicted: Array) -> Array:
    """Each row's squared error; for classes, its Brier score."""
    return ((predicted - targets) ** 2).sum(axis=-1)


def within_bounds(sample: Sample, predicted: Array) -> Array:
    """Where a result is only a bound, a prediction that respects it is moved onto it, and so has no error."""
    if sample.censored is None:
        return predicted
    return np.where(sample.censored[:, None] * (predicted - sample.targets) > 0, sample.targets, predicted)


def weighted_scores(sample: Sample, predicted: Array, weights: Array) -> dict[str, Array]:
    if sample.classes:
        return _classification(sample.targets, predicted, weights)
    if sample.censored is not None:
        # A bound that is respected shows nothing of the error's size, and must not flatter the score.
        telling = sample.censored * (predicted[:, 0] - sample.y) <= 0
        weights = _ratio(weights * telling, (weights @ telling)[:, None])
    return _regression(sample.y, predicted[:, 0], weights)


def _even(sample: Sample) -> Array:
    return np.full((1, len(sample)), 1 / len(sample))


def score(sample: Sample, predicted: Array) -> Scores:
    return {name: float(value[0]) for name, value in weighted_scores(sample, predicted, _even(sample)).items()}


def class_scores(sample: Sample, repeats: Array) -> dict[str, Array]:
    """Precision, recall, F1 and AUC of each class against the rest, averaged over repeats."""
    parts = [_by_class(sample.targets, predicted, _even(sample)) for predicted in repeats]
    return {name: np.mean([part[name][0] for part in parts], axis=0) for name in CLASS_SCORES}


def confusion(sample: Sample, probabilities: Array) -> Array:
    """Counts, with a row for each true class."""
    return sample.targets.T @ np.eye(sample.classes)[probabilities.argmax(axis=1)]


def taylor(y: Array, predicted: Array) -> tuple[float, float, float]:
    """The deviations of the measured and predicted values, and the centred RMSE."""
    return float(y.std()), float(predicted.std()), float((predicted - y).std())


def resample_groups(sample: Sample) -> Array:
    """Bootstrap weights over rows, drawing whole groups: replicates are not independent evidence."""
    group = group_numbers(sample)
    total = group.max() + 1
    weights = np.random.default_rng(0).multinomial(total, np.full(total, 1 / total), RESAMPLES)[:, group]
    return weights / weights.sum(axis=1, keepdims=True)


def score_with_errors(sample: Sample, repeats: Array) -> tuple[Scores, Scores]:
    """Each score averaged over repeats, and its standard error from the choice of groups and of folds."""
    weights = np.vstack([_even(sample), resample_groups(sample)])
    by_repeat = [weighted_scores(sample, predicted, weights) for predicted in repeats]
    scores, errors = {}, {}
    for name in by_repeat[0]:
        values = np.array([repeat[name] for repeat in by_repeat])
        resampled = values[:, 1:].mean(axis=0)
        resampled = resampled[np.isfinite(resampled)]
        scores[name] = float(values[:, 0].mean())
        between_folds = values[:, 0].std() / np.sqrt(len(values))
        errors[name] = float(np.hypot(resampled.std(), between_folds)) if len(resampled) else np.nan
    return scores, errors
