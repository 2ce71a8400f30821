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

Span = tuple[int, int]  # its first batch, and the first after it


class Watch(NamedTuple):
    """Each entry rests on its own batch and the earlier ones, so later batches cannot change it."""

    expected: Array  # each batch's score, as the earlier batches of like mixes foretell it
    scatter: Array  # between batches of one mix
    alarm: bool


class Shift(NamedTuple):
    start: int
    stop: int  # the first batch after it
    contrast: Array  # weights on the batches that give its size, against the same mixes in the rest of the record
    error: float  # the standard error of that size

    @property
    def span(self) -> Span:
        return self.start, self.stop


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
        self.scatter = scatter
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
        return Shift(start, stop, contrast / (contrast @ step), self.scatter / np.sqrt(contrast @ step))


def scatter_between_neighbours(values: Array) -> float:
    """The median size of their difference is 0.95 deviations, and a few steps in the level hardly move it."""
    return float(np.median(np.abs(np.diff(values))) / 0.95) if len(values) > 1 else np.inf


def outside(spans: list[Span], length: int) -> Array:
    usual = np.ones(length)
    for start, stop in spans:
        usual[start:stop] = 0
    return usual


def _usualness(scores: Array, features: Array, scatter: float, chosen: Array) -> float:
    """The log odds that these batches show the usual level: the more of them, and the nearer the model, the higher."""
    number = chosen.sum()
    if not number:
        return -np.inf
    variance = np.square(chosen @ features / number).sum() + scatter**2 / number
    return float(np.log(number) - (chosen @ scores / number) ** 2 / variance / 2)


def _signed_spans(scores: Array, features: Array, scatter: float) -> dict[Span, float]:
    """A step shows only that two stretches differ. The shift is the one that is less like the usual level."""
    length = len(scores)
    signs: dict[Span, float] = {}
    sound: list[Span] = []  # passed over, until the shift that makes them stand out has been found
    while len(signs) < _MOST_SHIFTS and (0, length) not in signs:
        usual = outside(list(signs), length)
        scan = _Scan(scores, features, scatter, usual)
        ends = [0, *(end for span in sorted([*signs, *sound]) for end in span), length]
        fit, start, stop = max(scan.best(low, high) for low, high in zip(ends[::2], ends[1::2]) if low < high)
        rest = outside([*signs, (start, stop)], length)
        is_clear = fit >= _CLEAR**2 and abs(scan.shift(start, stop).contrast @ scores) >= SMALL_BIAS
        if signs and not (is_clear and rest.any()):
            break
        inside, beside = (_usualness(scores, features, scatter, chosen) for chosen in (usual - rest, rest))
        if inside > beside and len(sound) < _MOST_SHIFTS and (rest * outside(sound, length)).any():
            sound.append((start, stop))
        else:
            signs[start, stop] = np.sign(scan.totals[stop] - scan.totals[start])
            sound = []
    return signs


def measure(span: Span, others: list[Span], features: Array, scatter: float) -> Shift:
    """The shift over a span, against the batches that are in none of the `others`."""
    length = len(features)
    return _Scan(np.zeros(length), features, max(scatter, _LEAST_SCATTER), outside(others, length)).shift(*span)


def locate(scores: Array, features: Array, scatter: float) -> list[Shift]:
    """The clearest shift, and any others that are clear too, in date order. Touching shifts of one sign are joined."""
    spans: list[Span] = []
    ending: dict[int, float] = {}
    for (start, stop), sign in sorted(_signed_spans(scores, features, max(scatter, _LEAST_SCATTER)).items()):
        spans.append((spans.pop()[0] if ending.get(start) == sign else start, stop))
        ending[stop] = sign
    return [measure(span, [other for other in spans if other != span], features, scatter) for span in spans]
