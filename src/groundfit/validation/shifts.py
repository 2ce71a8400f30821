"""Shifts in a record of batches: a cumulative sum raises the alarm, and a scan of the record then describes them.

Scores are in the deviations that the model claimed, and a weak result is negative. `features` are from `shared_error`.
"""

from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array

SMALL_BIAS = 0.5  # in claimed deviations: a lesser one costs an interval little

# These five are in units of the scatter between batches. benchmarks/monitoring.py measures what they give.
_SLACK = 1.0  # what the sum forgives each batch
_LARGEST_STEP = 5.0  # so that one mistyped result is no shift
_LIMIT, _LIMIT_GROWTH = 6.5, 0.6  # the limit grows with the logarithm of the length, so false alarms do not add up
_LARGEST_SCATTER = 3.0  # the most that one batch counts for in the estimate of that scatter

_FIRST_SCATTER, _LEAST_SCATTER = 0.4, 0.3  # in claimed deviations
_FIRST_WEIGHT = 2  # of that first guess, in batches
_OPENING = 32  # batches
_CLEAR = 5.0  # standard errors that a further shift must reach
_SAME_FIT = 8.0  # two spans fit alike if their squared statistics differ by less
_MOST_SHIFTS, _MOST_STARTS = 5, 1000


class Watch(NamedTuple):
    """Each entry rests on its own batch and the earlier ones, so later batches cannot change it."""

    expected: Array  # each batch's score, as the earlier batches of like mixes foretell it
    scatter: Array  # between batches of one mix
    alarm: bool


class Shift(NamedTuple):
    start: int
    stop: int  # the first batch after it
    contrast: Array  # weights on the batches that give its size, against the same mixes in the rest of the record


def _cumulative_sum(scores: Array, features: Array) -> Watch:
    """Two-sided and self-starting: a Kalman filter learns each mix's level from the batches as they come."""
    weights, covariance = np.zeros(features.shape[1]), np.eye(features.shape[1])
    expected, scatter = np.empty(len(scores)), np.empty(len(scores))
    squares, evidence = _FIRST_WEIGHT * _FIRST_SCATTER**2, float(_FIRST_WEIGHT)
    sums, alarm = np.zeros(2), False
    for t, (score, feature) in enumerate(zip(scores, features)):
        noise = max(squares / evidence, _LEAST_SCATTER**2)
        gain = covariance @ feature
        variance = feature @ gain + noise
        expected[t] = feature @ weights
        surprise = np.clip((score - expected[t]) / np.sqrt(variance), -_LARGEST_STEP, _LARGEST_STEP)

        sums = np.maximum(sums + np.array([surprise, -surprise]) - _SLACK, 0)
        alarm |= bool(sums.max() > _LIMIT + _LIMIT_GROWTH * np.log(t + 1))

        weights += gain * surprise / np.sqrt(variance)
        covariance -= np.outer(gain, gain / variance)
        # The first batch of a mix says little about the scatter, because its level is not yet known.
        share = noise / variance
        squares += share * noise * min(surprise**2, _LARGEST_SCATTER**2)
        evidence += share
        scatter[t] = np.sqrt(squares / evidence)
    return Watch(expected, scatter, alarm)


def watch(scores: Array, features: Array) -> Watch:
    """A shift in the first batches would be learnt as their level, so the opening is also read backward, once."""
    watched = _cumulative_sum(scores, features)
    if watched.alarm or len(scores) < _OPENING:
        return watched
    return watched._replace(alarm=_cumulative_sum(scores[:_OPENING][::-1], features[:_OPENING][::-1]).alarm)


class _Scan:
    """The generalised least-squares test of a step over any span, with the batches of known shifts left out."""

    def __init__(self, scores: Array, features: Array, scatter: float, usual: Array) -> None:
        features = features * usual[:, None]
        root = np.linalg.cholesky(features.T @ features + scatter**2 * np.eye(features.shape[1]))
        self.basis = np.linalg.solve(root, features.T).T
        self.totals = np.append(0, np.cumsum(self._less_levels(scores * usual))) / scatter
        self.loads = np.vstack([np.zeros(features.shape[1]), self.basis.cumsum(axis=0)])
        self.norms = (self.loads**2).sum(axis=1)

    def _less_levels(self, values: Array) -> Array:
        return values - self.basis @ (self.basis.T @ values)

    def fits(self, end: int, low: int, high: int) -> Array:
        """The squared statistic of the span between `end` and each position from `low` to `high`."""
        others = slice(low, high + 1)
        explained = self.norms[others] + self.norms[end] - 2 * self.loads[others] @ self.loads[end]
        variance = np.abs(np.arange(low, high + 1) - end) - explained
        return (self.totals[others] - self.totals[end]) ** 2 / np.maximum(variance, 1e-9)

    def best(self, low: int, high: int) -> tuple[float, int, int]:
        """The fit, start and stop of the best span between these. It reaches an end unless it clearly stops."""
        starts = range(low, high, 1 + (high - low) // _MOST_STARTS)
        start = max(starts, key=lambda start: self.fits(start, start, high).max())
        onward = self.fits(start, start, high)
        stop = high if onward[-1] > onward.max() - _SAME_FIT else start + int(onward.argmax())
        back = self.fits(stop, low, stop)[:-1]
        start = low if back[0] > back.max() - _SAME_FIT else low + int(back.argmax())
        return float(back.max()), start, stop

    def shift(self, start: int, stop: int) -> Shift:
        step = np.zeros(len(self.basis))
        step[start:stop] = 1
        contrast = self._less_levels(step)
        return Shift(start, stop, contrast / (contrast @ step))


def outside(spans: list[tuple[int, int]], length: int) -> Array:
    usual = np.ones(length)
    for start, stop in spans:
        usual[start:stop] = 0
    return usual


def locate(scores: Array, features: Array, scatter: float) -> list[Shift]:
    """The clearest shift, and any others that are clear too, in date order. Touching shifts of one sign are joined."""
    scatter = max(scatter, _LEAST_SCATTER)
    signs: dict[tuple[int, int], float] = {}
    for _ in range(_MOST_SHIFTS):
        scan = _Scan(scores, features, scatter, outside(list(signs), len(scores)))
        ends = [0, *(end for span in sorted(signs) for end in span), len(scores)]
        found = [scan.best(low, high) for low, high in zip(ends[::2], ends[1::2]) if low < high]
        fit, start, stop = max(found, default=(0.0, 0, 0))
        if signs and (fit < _CLEAR**2 or abs(scan.shift(start, stop).contrast @ scores) < SMALL_BIAS):
            break
        signs[start, stop] = np.sign(scan.totals[stop] - scan.totals[start])

    spans: list[tuple[int, int]] = []
    ending: dict[int, float] = {}
    for (start, stop), sign in sorted(signs.items()):
        spans.append((spans.pop()[0] if ending.get(start) == sign else start, stop))
        ending[stop] = sign
    others = {span: outside([other for other in spans if other != span], len(scores)) for span in spans}
    return [_Scan(scores, features, scatter, usual).shift(*span) for span, usual in others.items()]
