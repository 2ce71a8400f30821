"""The odds that one result's decimal point slipped, from what the tests nearest to it imply.

Gaussian processes are fitted to those tests over a grid of kernels, noise levels and scales, and are averaged by their
evidence. The result as typed is then set against the result times each power of ten. The constants were chosen on the
development cases of `benchmarks/slips.py`.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array

PLACES = np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
PRIOR_ODDS = np.where(abs(PLACES) == 1, 0.01, 0.002)
_TAIL = 5  # degrees of freedom: real scatter has heavy tails, and they must not pass for slips
_LEAST_DEVIATION = 0.06  # as a share of the result; even exact tests do not fix a law more closely between them
_MOST_DEVIATIONS = 4  # the corrected result must itself be an ordinary one
# How many times too large or too small a result must be. A bad specimen is weak, so more is asked of a small one.
_LEAST_RISE, _LEAST_FALL = 4.5, 6
_NEAR_ZERO = 0.1  # the density of the log of a result that was cut off at zero, as a share of the tail beyond zero

# The scale is asinh(result / knee). The scatter is then constant below the knee, and proportional above it.
_KNEES = np.array([1e-6, 0.03, 0.15, 0.6, 3])  # times the median result
_LENGTHS = (1.0, 3.0)
_SHAPES = ((0.05, 0.0), (1.0, 0.0), (0.05, 0.02), (1.0, 0.1))  # the variance of bends and of a batch, against the trend
_NOISES = np.geomspace(1e-4, 3, 12)


class Verdict(NamedTuple):
    places: int  # the result as typed is 10**places times too large; 0 if it stands
    expected: float
    kept: bool = False  # it could well be real, so it is only named


def _kernels(features: Array, batches: Array) -> Array:
    """(kernels, rows, rows)"""
    centred = features - features.mean(axis=0)
    trend = centred @ centred.T
    trend /= trend.diagonal().mean() or 1
    distance = np.sqrt(3 * np.maximum(trend.diagonal()[:, None] + trend.diagonal() - 2 * trend, 0))
    shared = np.mean([codes[:, None] == codes for codes in batches.T], axis=0)
    smooth = [(1 + distance / length) * np.exp(-distance / length) for length in _LENGTHS]
    return np.array([1 + trend + bends * one + batch * shared for one, (bends, batch) in product(smooth, _SHAPES)])


def _predict(kernels: Array, scaled: Array) -> tuple[Array, Array, Array]:
    """The first row from the others: the mean, deviation and log evidence, each as (kernels, noises, scales)."""
    count, centre = len(scaled) - 1, scaled.mean(axis=0)
    sizes, axes = np.linalg.eigh(kernels[:, 1:, 1:])
    results = axes.transpose(0, 2, 1) @ (scaled - centre)
    links = kernels[:, :1, 1:] @ axes
    precision = 1 / (sizes[:, None] + _NOISES[:, None])
    amplitude = np.maximum(precision @ results**2 / count, 1e-12)
    variance = kernels[:, :1, 0] + _NOISES - (precision * links**2).sum(axis=2)
    evidence = (np.log(precision).sum(axis=2)[..., None] - count * np.log(amplitude)) / 2
    return centre + (precision * links) @ results, np.sqrt(amplitude * variance[..., None]), evidence


def _falloff(scores: Array, power: float) -> Array:
    return (1 + scores**2 / _TAIL) ** (-power / 2)


def is_gross(typed: float, expected: float, places: int) -> bool:
    if typed * expected <= 0:
        return False
    return typed / expected > _LEAST_RISE if places > 0 else expected / typed > _LEAST_FALL


def judge(features: Array, results: Array, batches: Array) -> Verdict:
    """Judge the first row by the others. Each column of `batches` has a code for rows that may err together."""
    typed, others = results[0], results[1:]
    if not others.any():
        return Verdict(0, 0.0)
    knees = np.median(np.abs(others[others != 0])) * (_KNEES if others.min() > 0 else _KNEES[1:])
    mean, deviation, evidence = _predict(_kernels(features, batches), np.arcsinh(others[:, None] / knees))
    evidence -= np.log(np.hypot(others[:, None], knees)).sum(axis=0)
    weights = np.exp(evidence - evidence.max())
    weights /= weights.sum()
    deviation = np.hypot(deviation, _LEAST_DEVIATION * np.tanh(mean))
    expected = float((weights * knees * np.sinh(mean)).sum())

    readings = typed / 10.0 ** np.append(0, PLACES)[:, None, None, None]
    scores = (np.arcsinh(readings / knees) - mean) / deviation
    # Densities are for the log of a reading, which a slip only shifts.
    stretch = np.abs(readings) / np.hypot(readings, knees)
    density = (weights * stretch / deviation * _falloff(scores, _TAIL + 1)).sum(axis=(1, 2, 3))
    as_typed, as_slip = density[0], PRIOR_ODDS * density[1:]
    if 0 < typed < expected:  # where the scatter reaches zero, results pile up just above it
        as_typed += _NEAR_ZERO * (weights * _falloff(mean / deviation, _TAIL)).sum()

    best = as_slip.argmax()
    places = int(PLACES[best])
    ordinary = (weights * np.abs(scores[1 + best])).sum() < _MOST_DEVIATIONS
    slipped = as_slip[best] > as_typed and ordinary and is_gross(typed, expected, places)
    return Verdict(places if slipped else 0, expected)
