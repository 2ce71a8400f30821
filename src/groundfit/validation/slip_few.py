"""The likeliest slip in a table so small that one slip bends any fit of it.

So few results cannot show their own scatter or trend, and priors must help: a laboratory's usual scatter, and the
directions of physical sense. The whole table as typed is set against the table with each one result corrected.
The constants were chosen on the development cases of `benchmarks/slips.py small`.
"""

from itertools import product

import numpy as np

from groundfit.core.sample import Array
from groundfit.validation.slip_odds import PLACES, PRIOR_ODDS, Verdict, is_gross

_LEAST_CHANCE = 0.5
# Deviations of the log of a result: the median and the log deviation of each prior, and the grid that stands for it.
_SCATTER, _TREND = (0.12, 0.7), (0.35, 0.7)
_STEPS = np.arange(-2, 3.6, 0.5)
_BENDS = (0.02, 0.3)  # their variance, against that of one input's trend
_BATCH = 0.4  # the share of the scatter's variance that rows of one batch have in common
_ANY_LEVEL = 100  # the prior variance of the mean
_AGAINST_SENSE = 0.03  # the prior chance that a trend runs against its usual direction
# A real specimen may be far out too, and a weak one more often: factors on its result, and the prior odds of each.
_REAL = {1 / 8: 0.001, 1 / 5: 0.003, 1 / 3: 0.01, 1 / 2: 0.02, 2: 0.01, 3: 0.002}


def _priors(features: Array, batches: Array) -> tuple[Array, Array, Array]:
    """For each point of the grid: the covariance of the rows, the variance of a slope, and the log of its weight."""
    distance = ((features[:, None] - features) ** 2).sum(axis=2)
    smooth = np.exp(-distance / (2 * max(features.shape[1], 1)))
    shared = np.mean([codes[:, None] == codes for codes in batches.T], axis=0)
    errors = _BATCH * shared + (1 - _BATCH) * np.eye(len(features))
    scatter_steps, trend_steps, bends = np.array(list(product(_STEPS, _STEPS, _BENDS))).T
    scatter = (_SCATTER[0] * np.exp(_SCATTER[1] * scatter_steps)) ** 2
    slope = (_TREND[0] * np.exp(_TREND[1] * trend_steps)) ** 2
    law = features @ features.T + bends[:, None, None] * smooth
    covariance = _ANY_LEVEL + slope[:, None, None] * law + scatter[:, None, None] * errors
    return covariance, slope, -(scatter_steps**2 + trend_steps**2) / 2


def _sense(rising: Array, precision: Array, solved: Array, slope: Array) -> Array:
    """The log of the factor by which each reading's evidence changes, once these slopes are presumed positive."""
    mean = slope[:, None, None] * (solved @ rising)
    variance = slope[:, None] - slope[:, None] ** 2 * (rising * (precision @ rising)).sum(axis=1)
    positive = (1 + np.tanh(0.85 * mean / np.sqrt(variance[:, None]))) / 2  # close to the normal distribution function
    return np.log(_AGAINST_SENSE * (1 - positive) + (1 - _AGAINST_SENSE) * positive).sum(axis=2)


def likeliest_slip(features: Array, signs: Array, results: Array, batches: Array) -> dict[int, Verdict]:
    """By position, if there is one. All results are positive. `signs` has the usual direction of each feature, or 0."""
    count, logs = len(results), np.log(results)
    shifts = np.append(PLACES * np.log(10), np.log(list(_REAL)))
    odds = np.append(PRIOR_ODDS, list(_REAL.values()))
    corrections = (np.eye(count)[:, None] * shifts[:, None]).reshape(-1, count)
    readings = np.vstack([logs, logs - corrections])
    readings -= readings.mean(axis=1, keepdims=True)

    covariance, slope, prior = _priors(features, batches)
    precision = np.linalg.inv(covariance)
    solved = readings @ precision  # (grid, readings, rows)
    evidence = (prior - np.linalg.slogdet(covariance)[1] / 2)[:, None] - (solved * readings).sum(axis=2) / 2
    evidence += _sense((features * signs)[:, signs != 0], precision, solved, slope)
    weights = np.exp(evidence - evidence.max()) * np.append(1, np.tile(odds, count))
    chances = (weights.sum(axis=0) / weights.sum())[1:].reshape(count, -1)[:, : len(PLACES)]

    row = int(chances.sum(axis=1).argmax())
    best = int(chances[row].argmax())
    reading = 1 + row * len(shifts) + best
    left_out = np.average(solved[:, reading, row] / precision[:, row, row], weights=weights[:, reading])
    expected = float(np.exp(logs[row] - shifts[best] - left_out))
    places = int(PLACES[best])
    if chances[row].sum() <= _LEAST_CHANCE or not is_gross(results[row], expected, places):
        return {}
    return {row: Verdict(places, expected)}
