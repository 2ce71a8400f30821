"""Whether later tests bear out a model's claims. Specimens of one batch share their luck, so a batch counts once.

Batches are numbered in date order. Each test is made after every batch, from the record up to then, and an alarm is
never taken back. So a longer record cannot hide a fault.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

from groundfit.core.sample import Array
from groundfit.validation.shifts import (
    SMALL_BIAS,
    Shift,
    Span,
    Watch,
    locate,
    outside,
    scatter_between_neighbours,
    watch,
)

_RARELY = 0.005  # how often a sound model fails one test at one moment
_LEAST_SHARED = 0.5  # of the claimed variance: the model's own error, however much the batches scatter
_PRIOR_BATCHES = 3  # the weight of the claimed scatter against that of the batches themselves
_SHORTEST_RUN = 8


class Verdict(NamedTuple):
    misses: Span | None = None  # where the model missed more often than it claims to
    biased: bool = False  # over the whole record, apart from any shifts
    shifts: tuple[Shift, ...] = ()
    off_centre: bool = False  # the results lie to one side, though the model's own error could explain that
    scatter: float = 0.0  # between batches of one mix, if there are shifts

    @property
    def holds(self) -> bool:
        return not (self.misses or self.biased or self.shifts)


def by_batch(values: Array, batches: Array) -> Array:
    return np.bincount(batches, values) / np.bincount(batches)


def too_many_misses(missed: Array, allowed: float, groups: float) -> Span | None:
    """The span in which so many batches would least often miss, if that is seldom. `missed` is each batch's share.

    The chance `allowed` was itself estimated from `groups` tests, so no record counts for more than that many.
    """
    stops = np.arange(1, len(missed) + 1)
    runs = _SHORTEST_RUN * 2 ** np.arange(len(missed).bit_length())
    lengths = np.minimum(runs[:, None], stops)
    totals = np.append(0, missed.cumsum())
    share = (totals[stops] - totals[stops - lengths]) / lengths
    worth = lengths * (groups + 1) / (lengths + groups)
    chance = betainc(np.maximum(share * worth, 1e-9), (1 - share) * worth + 1, allowed)
    # A long record holds many short runs, so each must be that much rarer.
    chance *= (stops / lengths) ** 2
    run, last = np.unravel_index(chance.argmin(), chance.shape)
    return (int(last + 1 - lengths[run, last]), int(last + 1)) if chance.min() < _RARELY else None


def _biased_so_far(scores: Array, features: Array, scatter: Array, groups: int) -> Array:
    """For each batch, whether the mean score up to it is beyond what chance and the model's own error would give."""
    counts = np.arange(1, len(scores) + 1)
    means = scores.cumsum() / counts
    likeness = (features.cumsum(axis=0) ** 2).sum(axis=1) / counts**2
    shared = np.maximum(1 - scatter**2, _LEAST_SHARED)
    error = np.sqrt(shared * likeness + scatter**2 / counts)
    # The claimed deviation was estimated from the model's tests, which gives Student's t.
    return np.abs(means) > np.maximum(stdtrit(groups, 1 - _RARELY / 2) * error, SMALL_BIAS)


def off_centre(scores: Array) -> bool:
    """Whether the batches' mean score is beyond what their scatter alone would give. Few show that scatter poorly."""
    variance = (len(scores) * scores.var() + _PRIOR_BATCHES) / (len(scores) - 1 + _PRIOR_BATCHES)
    return bool(abs(scores.mean()) > max(ndtri(1 - _RARELY) * np.sqrt(variance / len(scores)), SMALL_BIAS))


def _usual_scatter(means: Array, features: Array, watched: Watch) -> float:
    """Shifts inflate the running scatter, so that one would hide the next. So they are first found roughly."""
    rough = min(watched.scatter[-1], scatter_between_neighbours(means - watched.expected))
    usual = outside([shift.span for shift in locate(means, features, rough)], len(means)) > 0
    return max(rough, watch(means[usual], features[usual]).scatter[-1]) if usual.any() else rough


def judge(scores: Array, batches: Array, features: Array, level: float, groups: int) -> Verdict:
    """`scores` has each result's normal score, by a model of `groups` tests. `features` are from `shared_error`."""
    means = by_batch(scores, batches)
    watched = watch(means, features)
    # A miss that earlier batches of the mix foretold is the same error again, and no new evidence.
    unforeseen = np.minimum(np.abs(scores), np.abs(scores - watched.expected[batches]))
    misses = too_many_misses(by_batch(unforeseen > ndtri((1 + level) / 2), batches), 1 - level, groups)
    biased = _biased_so_far(means, features, watched.scatter, groups)
    if not watched.alarm and (biased[-1] or not biased.any()):
        return Verdict(misses, bool(biased[-1]), (), off_centre(means))

    scatter = _usual_scatter(means, features, watched)
    shifts = locate(means, features, scatter)
    if shifts[0].stop - shifts[0].start == len(means):
        return Verdict(misses, True)
    usual = outside([shift.span for shift in shifts], len(means)) > 0
    biased = _biased_so_far(means[usual], features[usual], watched.scatter[usual], groups)
    return Verdict(misses, bool(biased[-1:].any()), tuple(shifts), scatter=scatter)
