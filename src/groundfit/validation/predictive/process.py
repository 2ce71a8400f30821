"""The prior of a model with no reference: a Gaussian process on a power of the target, in NumPy alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.learn.predictors.encoding import Encoder
from groundfit.learn.predictors.kernel import matern
from groundfit.validation.predictive.preset import PRESET

_LEVEL_VARIANCE = 4.0  # so wide that only the tests set the level
_STEPS_AT = np.array([-1.2, -0.4, 0.4, 1.2])


@dataclass(frozen=True)
class BoxCox:
    """A power of the target, standardised. A target that can be negative is only standardised."""

    power: float
    shift: float  # keeps a result of zero within reach of a logarithm
    size: float
    top: float  # above this it is a straight line, or a wide interval's upper end would grow exponentially
    centre: float = 0.0
    spread: float = 1.0
    signed: bool = False

    def _raised(self, y: Array | float) -> Array:
        logs = np.log((y + self.shift) / self.size)
        return np.expm1(self.power * logs) / self.power if self.power else logs

    @property
    def _top_slope(self) -> float:
        return ((self.top + self.shift) / self.size) ** (self.power - 1) / self.size

    def scaled(self, y: Array) -> Array:
        if not self.signed:
            y = self._raised(np.clip(y, 0, self.top)) + self._top_slope * np.maximum(y - self.top, 0)
        return (y - self.centre) / self.spread

    def unscaled(self, scaled: Array) -> Array:
        raised = self.centre + self.spread * scaled
        if self.signed:
            return raised
        curved = np.minimum(raised, self._raised(self.top))
        logs = np.log1p(np.maximum(self.power * curved, 1e-15 - 1)) / self.power if self.power else curved
        return np.maximum(self.size * np.exp(logs) - self.shift, 0) + (raised - curved) / self._top_slope


@dataclass(frozen=True)
class Variances:
    """Of each term of the covariance, where the transformed results have a variance of 1."""

    linear: float
    products: float
    squares: float
    steps: float
    smooth: float
    site_level: float
    site_slopes: float
    site_growth: float  # of a site's own slope with age
    batch: float
    specimen: float


class Points(NamedTuple):
    """Cases as a prior sees them."""

    features: Array
    sites: Array  # each one's site; all new sites have the same negative number

    def take(self, rows: Array | slice) -> "Points":
        return Points(self.features[rows], self.sites[rows])


def at_one_site(features: Array) -> Points:
    return Points(features, np.zeros(len(features), int))


def bends(features: Array) -> Array:
    return features**2 - 1


def steps(features: Array) -> Array:
    """(steps, rows, features): a short ramp at each of a few places, less the slope that it has on average."""
    slopes = 0.75 * np.exp(-(_STEPS_AT**2) / 2)
    ramps = [np.clip(2 * (features - at), -1, 1) - slope * features for at, slope in zip(_STEPS_AT, slopes)]
    return np.array(ramps) * (2 / len(_STEPS_AT)) ** 0.5


def fixed_basis(features: Array) -> Array:
    """The terms whose variance is not tuned: the level, and a least slope in every feature."""
    slope_sd = (PRESET.least_slope_variance / features.shape[1]) ** 0.5
    return np.column_stack([np.full(len(features), _LEVEL_VARIANCE**0.5), slope_sd * features])


@dataclass(frozen=True, eq=False)
class Process:
    """Linear, quadratic, stepped and Matern terms, which share one relevance for each feature."""

    encoder: Encoder
    low: Array  # beyond these, a feature is taken as level; they lie well outside the tests
    high: Array
    scale: BoxCox
    relevance: Array  # sums to 1
    roughness: float
    variances: Variances
    age: int | None  # the position of the feature that holds the age
    freedom: float  # the degrees of freedom with which the tests show the noise

    @property
    def batch_variance(self) -> float:
        return self.variances.batch

    @property
    def specimen_variance(self) -> float:
        return self.variances.specimen

    def features(self, X: Array) -> Array:
        return np.clip(self.encoder.apply(X), self.low, self.high)

    def mean(self, points: Points) -> Array:
        return np.zeros(len(points.sites))

    def _basis(self, features: Array) -> Array:
        variances, root = self.variances, np.sqrt(self.relevance)
        terms = [variances.linear**0.5 * features, variances.squares**0.5 * bends(features)]
        terms += list(variances.steps**0.5 * steps(features))
        return np.hstack([fixed_basis(features), *(root * term for term in terms)])

    def _ages(self, points: Points) -> Array:
        return np.zeros(len(points.sites)) if self.age is None else points.features[:, self.age]

    def covariance(self, first: Points, second: Points) -> Array:
        variances, stretch = self.variances, np.sqrt(self.roughness * self.relevance)
        covariance = matern(first.features * stretch, second.features * stretch)
        covariance *= variances.smooth
        covariance += self._basis(first.features) @ self._basis(second.features).T
        linear = (first.features * self.relevance) @ second.features.T
        if variances.site_level:
            growth = variances.site_growth * np.outer(self._ages(first), self._ages(second))
            own = variances.site_level + variances.site_slopes * linear + growth
            covariance += own * (first.sites[:, None] == second.sites)
        linear *= variances.products**0.5
        covariance += np.square(linear, out=linear)
        return covariance

    def variance(self, points: Points) -> Array:
        variances, linear = self.variances, points.features**2 @ self.relevance
        shared = variances.smooth + (self._basis(points.features) ** 2).sum(axis=1) + variances.products * linear**2
        own = variances.site_level + variances.site_slopes * linear + variances.site_growth * self._ages(points) ** 2
        return shared + own
