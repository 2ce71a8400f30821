"""How a model's held-out errors correct the posterior: its centre, its size and the shape of its tails.

Each group has one vote, however many rows and repeats it has. With few groups the posterior stands as it is.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.validation.predictive.preset import PRESET

NORMAL_SCORES = np.linspace(-6, 6, 121)
CHANCES = np.array([NormalDist().cdf(score) for score in NORMAL_SCORES])
_SIZE_SLOPES = np.linspace(-0.6, 0.6, 49)
_FARTHEST_SIZE = 2.5  # standard deviations of the results, past which the scatter is taken as level


@dataclass(frozen=True, eq=False)
class Calibration:
    process_weight: float  # the posterior mean's share of the centre; the model's estimate has the rest
    size: float  # multiplies the posterior's standard deviations
    size_slope: float  # how the logarithm of that factor grows with the centre
    shape: Array  # the error at each of NORMAL_SCORES, in standard deviations
    groups: int  # the independent tests behind it
    drift_variance: float = 0.0  # of the level in the time ahead

    def centre(self, estimate: Array, mean: Array) -> Array:
        return estimate + self.process_weight * (mean - estimate)

    def disagreement(self, estimate: Array, mean: Array) -> Array:
        """The signed standard deviation that comes of not knowing whether the model or the process is right."""
        return (self.process_weight * (1 - self.process_weight)) ** 0.5 * (mean - estimate)

    def inflation(self, centre: Array) -> Array:
        """The factor on the posterior's variances."""
        return self.size**2 * np.exp(2 * self.size_slope * centre.clip(-_FARTHEST_SIZE, _FARTHEST_SIZE))


class HeldOutErrors(NamedTuple):
    """For each held-out test, on the prior's scale."""

    result: Array
    estimate: Array  # by the model
    mean: Array  # by the posterior
    variance: Array  # of a new test, by the posterior
    votes: Array
    censored: Array  # as in `Sample`

    def take(self, rows: Array) -> "HeldOutErrors":
        return HeldOutErrors(*(values[rows] for values in self))

    def standardised(self, calibration: Calibration) -> tuple[Array, Array]:
        """The errors in the calibration's standard deviations, and those deviations."""
        centre = calibration.centre(self.estimate, self.mean)
        variance = self.variance + calibration.disagreement(self.estimate, self.mean) ** 2
        sd = np.sqrt(variance * calibration.inflation(centre))
        return (self.result - centre) / sd, sd


def student_shape(freedom: float) -> Array:
    from scipy.special import stdtrit

    return stdtrit(freedom, CHANCES)


def _credence(errors: HeldOutErrors) -> float:
    """1, unless the model errs far less than the process holds possible, as one of a computed result can."""
    mean_square = np.average((errors.result - errors.estimate) ** 2 / errors.variance, weights=errors.votes)
    return float(np.clip(mean_square / PRESET.least_credible_error**2, 1e-18, 1))


def _process_weight(errors: HeldOutErrors) -> float:
    """Stacking (Breiman 1996), under a prior."""
    apart, weights = errors.mean - errors.estimate, errors.votes / errors.variance
    prior_precision = _credence(errors) / PRESET.process_weight.sd**2
    pull = weights @ (apart * (errors.result - errors.estimate)) + prior_precision * PRESET.process_weight.mean
    return float(np.clip(pull / (weights @ apart**2 + prior_precision), 0, 1))


def _size_slope(scores: Array, centre: Array, votes: Array) -> float:
    """By Laplace's likelihood, which one wild error cannot rule."""
    logs = np.outer(_SIZE_SLOPES, centre.clip(-_FARTHEST_SIZE, _FARTHEST_SIZE))
    misfit = votes.sum() * np.log(np.exp(-logs) @ (votes * np.abs(scores)) + 1e-300) + logs @ votes
    return float(_SIZE_SLOPES[(misfit + (_SIZE_SLOPES / PRESET.size_slope_sd) ** 2 / 2).argmin()])


def redistribute(scores: Array, votes: Array, censored: Array) -> Array:
    """Shares each bound's vote among the scores that it could hide: Turnbull's (1976) self-consistent estimate."""
    order = scores.argsort(kind="stable")
    own, side = votes[order], censored[order]
    mass = own
    for _ in range(200):
        mass_below = mass.cumsum()
        mass_above = mass[::-1].cumsum()[::-1]
        from_at_most = (own * (side < 0) / mass_below)[::-1].cumsum()[::-1]
        from_at_least = (own * (side > 0) / mass_above).cumsum()
        mass = np.maximum(own * (side == 0) + mass * (from_at_most + from_at_least), 1e-30)  # so that no tail is empty
    return mass[order.argsort()]


def _shape(scores: Array, votes: Array, freedom: float) -> Array:
    """Student's t, and the errors' own quantiles wherever enough of them lie beyond."""
    order, groups = scores.argsort(kind="stable"), votes.sum()
    # A new error falls into each of the groups + 1 gaps with the same chance.
    places = (votes[order].cumsum() - votes[order] / 2 + 0.5) / (groups + 1)
    in_tail = groups * np.minimum(CHANCES, 1 - CHANCES)
    trust = in_tail / (in_tail + PRESET.prior_tail_groups) * groups / (groups + PRESET.prior_groups)
    shape = trust * np.interp(CHANCES, places, scores[order]) + (1 - trust) * student_shape(freedom)
    return np.sort(shape)


def calibrate(errors: HeldOutErrors, freedom: float, groups: int, prior_groups: float) -> Calibration:
    """`freedom` is that with which the tests show the size of these errors. The posterior has `prior_groups` votes."""
    found, votes = Calibration(0.0, 1.0, 0.0, NORMAL_SCORES, groups), errors.votes
    if errors.censored.any():  # the process left the bounds out, and they hide how the scatter grows
        scores = errors.standardised(found)[0]
        votes = redistribute(scores, votes, errors.censored)
    else:
        found = replace(found, process_weight=_process_weight(errors))
        centre = found.centre(errors.estimate, errors.mean)
        found = replace(found, size_slope=_size_slope(errors.standardised(found)[0], centre, votes))
        scores = errors.standardised(found)[0]
    prior_groups *= _credence(errors)
    size = float(np.sqrt((votes @ scores**2 + prior_groups) / (votes.sum() + prior_groups)))
    return replace(found, size=size, shape=_shape(scores / size, votes, 1 / (1 / freedom + 1 / PRESET.tail_freedom)))
