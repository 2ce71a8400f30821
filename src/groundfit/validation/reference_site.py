"""The saved parts of a model that was fitted with a reference, and its posterior, in NumPy alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundfit.core.sample import Array
from groundfit.core.schema import Schema
from groundfit.learn.predictors.encoding import Encoder
from groundfit.validation.predictive.calibration import NORMAL_SCORES, Calibration, student_shape
from groundfit.validation.predictive.posterior import Posterior
from groundfit.validation.predictive.preset import PRESET
from groundfit.validation.predictive.process import Points, at_one_site
from groundfit.validation.reference_law import Law, Scale
from groundfit.validation.reference_preset import PRIOR

NORMAL_90 = 1.645  # standard deviations to either end of a 90% interval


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
    """A law with some tests of one site. The law is the prior of that site's predictive distribution."""

    law: Law
    scale: Scale
    features: Array
    results: Array
    mixes: Array

    @property
    def batch_variance(self) -> float:
        return self.law.group_noise

    @property
    def specimen_variance(self) -> float:
        return self.law.row_noise

    @property
    def noise(self) -> float:
        return self.posterior.noise_variance

    def mean(self, points: Points) -> Array:
        return self.law.mean(points.features)

    def covariance(self, first: Points, second: Points) -> Array:
        return self.law.covariance(first.features, second.features)

    def variance(self, points: Points) -> Array:
        return self.law.bump_variance + (self.law.loadings(points.features) ** 2).sum(axis=1)

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior(self, at_one_site(self.features), self.results, self.mixes)

    def marginal(self, features: Array) -> tuple[Array, Array]:
        """The posterior mean and variance of the true response."""
        return self.posterior.marginal(at_one_site(features))


@dataclass(frozen=True, eq=False)
class SitePosterior:
    """What the reference and the user's tests together say of the user's site."""

    ratios: Ratios
    encoder: Encoder
    site: Conditioned
    widening: float  # multiplies every deviation, so that held-out errors fall within their 90% intervals

    def features(self, X: Array) -> Array:
        return self.encoder.apply(self.ratios.predict(X))

    def calibration(self, groups: int) -> Calibration:
        """Its shape is normal within a 90% interval, and Student's beyond."""
        student = student_shape(PRIOR.error_freedom)
        student *= NORMAL_90 / np.interp(NORMAL_90, NORMAL_SCORES, student)
        shape = np.where(np.abs(NORMAL_SCORES) > NORMAL_90, student, NORMAL_SCORES)
        return Calibration(PRESET.process_weight.mean, self.widening, 0.0, shape, groups)
