"""A quick, robust fit on a log scale, which picks the few results that deserve a closer look."""

import numpy as np

from groundfit.core.sample import Array

FAR = np.log(3)  # a result within three times of what the others imply is never in question

_PENALTIES = np.geomspace(1e-3, 30, 6)
_CURVATURE = 0.2  # the prior size of a term of the second order, against one of the first
_MOST_CROSSED = 12  # features; with more, their products would cost more than they tell
_MOST_ROUNDS = 8
_FEWEST_DEVIATIONS = 2


def _terms(features: Array) -> Array:
    width = features.shape[1]
    first, second = np.triu_indices(width) if width <= _MOST_CROSSED else np.diag_indices(width)
    return np.hstack([features, _CURVATURE * features[:, first] * features[:, second]])


def _left_out(terms: Array, logs: Array, used: Array) -> tuple[Array, Array]:
    """Each row's residual from a ridge fit of the other `used` rows, and its variance in units of the noise."""
    terms, logs = terms - terms[used].mean(axis=0), logs - logs[used].mean()
    known = terms[used]
    if len(known) < terms.shape[1]:
        _, singular, axes = np.linalg.svd(known, full_matrices=False)
        sizes, turned = singular**2, terms @ axes.T
    else:
        sizes, axes = np.linalg.eigh(known.T @ known)
        turned = terms @ axes
    shrink = 1 / (sizes[:, None] + _PENALTIES)
    residuals = logs[:, None] - turned @ (shrink * (logs[used] @ turned[used])[:, None])
    leverage = 1 / len(known) + turned**2 @ shrink
    variance = np.where(used[:, None], 1 / (1 - leverage), 1 + leverage)
    residuals[used] *= variance[used]
    best = np.abs(residuals[used]).mean(axis=0).argmin()
    return residuals[:, best], variance[:, best]


def screen(features: Array, logs: Array) -> tuple[Array, Array]:
    """Return each row's leave-one-out residual, and a mask of the rows that lie far from the fit.

    A slip drags the fit at its neighbours too. So the worst rows are dropped first, and the rest are looked at again.
    """
    terms, used = _terms(features), np.ones(len(logs), bool)
    # Ordinary scatter then makes about a dozen suspects at most, however large the table is.
    fewest_deviations = np.sqrt(max(_FEWEST_DEVIATIONS**2, 2 * np.log(len(logs) / 50)))
    for _ in range(_MOST_ROUNDS):
        residuals, variance = _left_out(terms, logs, used)
        scores = np.abs(residuals) / np.sqrt(variance)
        deviation = 1.48 * np.median(scores)
        far = np.abs(residuals) > FAR
        # In a small table a slip swells the deviation itself, so the worst row is always looked at.
        unusual = scores > fewest_deviations * deviation
        far &= unusual | (used.all() & (scores == scores.max(where=far, initial=0)))
        worst = np.where(far & used, scores, 0)
        if not worst.any() or used.mean() < 0.7:
            break
        used &= worst < 0.8 * worst.max()
    return residuals, far | ~used
