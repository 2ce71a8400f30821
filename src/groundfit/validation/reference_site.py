"""The saved parts of a model that was fitted with a reference, and its posterior, in NumPy alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundfit.core.sample import Array
from groundfit.core.schema import Schema
from groundfit.learn.predictors.base import in_blocks
from groundfit.learn.predictors.encoding import Encoder
from groundfit.validation.reference_law import Law, Scale

_INTERPOLATION = 0.02  # on the law's scale: by so much a lattice may miss the mean that it follows


@dataclass(frozen=True, eq=False)
class ReferenceTests:
    schema: Schema
    X: Array
    y: Array
    mixes: Array
    sites: Array
    site_inputs: tuple[int, ...]  # the inputs that describe a site


@dataclass(frozen=True, eq=False)
class Reference:
    """Kept whole in a model, so that a refit can use it again."""

    name: str
    tests: ReferenceTests | None  # None for the law that is built in


@dataclass(frozen=True, eq=False)
class Ratios:
    """From a model's inputs to the quantities that a law is written in: each is one linear form over another.

    That covers an input as it stands, one in another unit, a gap for one that is missing, and cement over tailings.
    """

    top: Array  # (inputs + 1, quantities); the last row is a constant
    bottom: Array

    def predict(self, X: Array) -> Array:
        gaps = np.isnan(X) @ ((self.top != 0) | (self.bottom != 0))[:-1]
        known = np.column_stack([np.nan_to_num(X), np.ones(len(X))])
        below = known @ self.bottom
        return np.divide(known @ self.top, below, out=np.full(below.shape, np.nan), where=~gaps & (below != 0))


@dataclass(frozen=True, eq=False)
class Conditioned:
    """A law given some tests of one site."""

    law: Law
    scale: Scale
    features: Array
    results: Array
    mixes: Array

    @cached_property
    def _loadings(self) -> Array:
        return self.law.loadings(self.features)

    @cached_property
    def _whitener(self) -> Array:
        covariance = self.law.covariance(self.features, self.features) + self.law.scatter(self.mixes)
        return np.linalg.inv(np.linalg.cholesky(covariance)).T

    @cached_property
    def _evidence(self) -> Array:
        return (self.scale.scaled(self.results) - self.law.mean(self.features)) @ self._whitener

    @property
    def weights(self) -> Array:
        """Of each test's covariance, in the posterior mean."""
        return self._whitener @ self._evidence

    @property
    def noise(self) -> float:
        return self.law.group_noise + self.law.row_noise

    def _shared(self, features: Array, loadings: Array) -> Array:
        return (loadings @ self._loadings.T + self.law.bumps(features, self.features)) @ self._whitener

    def marginal(self, features: Array) -> tuple[Array, Array]:
        """The mean and the variance of the true response."""
        loadings = self.law.loadings(features)
        shared = self._shared(features, loadings)
        prior = self.law.bump_variance + (loadings**2).sum(axis=1)
        variance = prior - (shared**2).sum(axis=1)
        return self.law.mean(features) + shared @ self._evidence, np.maximum(variance, 0)

    def joint(self, features: Array) -> tuple[Array, Array]:
        """The mean and the covariance of the true response."""
        shared = self._shared(features, self.law.loadings(features))
        covariance = self.law.covariance(features, features) - shared @ shared.T
        return self.law.mean(features) + shared @ self._evidence, covariance


def ends_around(scale: Scale, estimate: Array, mean: Array, margin: Array) -> tuple[Array, Array]:
    """A direction may hold an estimate away from the posterior mean, where the tests point. The ends allow for both."""
    moved = mean - estimate
    moved *= (np.abs(moved) / _INTERPOLATION - 1).clip(0, 1)  # none of a move so small, and all of one twice as large
    low, high = estimate + np.minimum(moved, 0), estimate + np.maximum(moved, 0)
    return scale.unscaled(low - margin), scale.unscaled(high + margin)


@dataclass(frozen=True, eq=False)
class SitePosterior:
    """What the reference and the user's tests together say of the user's site. It answers as a `Posterior` does."""

    ratios: Ratios
    encoder: Encoder
    site: Conditioned
    widening: float  # multiplies every deviation, so that held-out errors fall within their intervals

    @property
    def process(self) -> "SitePosterior":
        return self

    @property
    def noise(self) -> float:
        return self.widening**2 * self.site.noise

    def scaled(self, y: Array) -> Array:
        return self.site.scale.scaled(y)

    def unscaled(self, scaled: Array) -> Array:
        return self.site.scale.unscaled(scaled)

    def features(self, X: Array) -> Array:
        return self.encoder.apply(self.ratios.predict(X))

    def marginal(self, X: Array) -> tuple[Array, Array]:
        """Each row's mean and standard deviation."""
        cells = len(self.site.law.coefficients) + len(self.site.results)
        mean, variance = in_blocks(lambda rows: np.column_stack(self.site.marginal(rows)), self.features(X), cells).T
        return mean, self.widening * np.sqrt(variance)

    def joint(self, X: Array) -> tuple[Array, Array]:
        """The rows' mean, and a square root of their covariance."""
        mean, covariance = self.site.joint(self.features(X))
        covariance.flat[:: len(X) + 1] += 1e-6 * covariance.diagonal().max() + 1e-8
        return mean, self.widening * np.linalg.cholesky(covariance)

    def ends(self, X: Array, estimate: Array, deviations: float) -> tuple[Array, Array]:
        """So many deviations of one new test, on each side of the estimate."""
        mean, posterior_sd = self.marginal(X)
        return ends_around(
            self.site.scale, self.scaled(estimate), mean, deviations * np.sqrt(posterior_sd**2 + self.noise)
        )
