"""What some tests say of the law, given a prior: a tuned process, or a reference."""

from functools import cached_property
from typing import Protocol

import numpy as np

from groundfit.core.sample import Array
from groundfit.learn.predictors.base import in_blocks
from groundfit.parallel.threads import in_threads
from groundfit.validation.predictive.process import Points


class Scale(Protocol):
    def scaled(self, y: Array) -> Array: ...

    def unscaled(self, scaled: Array) -> Array: ...


class Prior(Protocol):
    """A Gaussian law, and the scatter about it, on a scale of the target."""

    @property
    def scale(self) -> Scale: ...

    @property
    def batch_variance(self) -> float: ...

    @property
    def specimen_variance(self) -> float: ...

    def mean(self, points: Points) -> Array: ...

    def covariance(self, first: Points, second: Points) -> Array: ...

    def variance(self, points: Points) -> Array: ...


def _lower_inverse(root: Array) -> Array:
    """Of a lower triangle, by halves: NumPy's general inverse takes several times as long."""
    if len(root) <= 64:
        return np.linalg.inv(root)
    half = len(root) // 2
    first, second = _lower_inverse(root[:half, :half]), _lower_inverse(root[half:, half:])
    return np.block([[first, np.zeros((half, len(second)))], [-second @ root[half:, :half] @ first, second]])


class Posterior:
    """Means and variances are of the law itself, on the prior's scale. A new test adds `noise_variance`."""

    def __init__(self, prior: Prior, tests: Points, results: Array, batches: Array) -> None:
        self.prior = prior
        self.tests = tests
        self.results = results
        self.batches = batches

    @property
    def noise_variance(self) -> float:
        return self.prior.batch_variance + self.prior.specimen_variance

    def take(self, rows: Array) -> "Posterior":
        """Given only some of the tests."""
        return Posterior(self.prior, self.tests.take(rows), self.results[rows], self.batches[rows])

    @cached_property
    def _whitener(self) -> Array:
        covariance = self.prior.covariance(self.tests, self.tests)
        covariance += self.prior.batch_variance * (self.batches[:, None] == self.batches)
        covariance += self.prior.specimen_variance * np.eye(len(self.batches))
        return _lower_inverse(np.linalg.cholesky(covariance)).T

    @cached_property
    def _evidence(self) -> Array:
        return (self.prior.scale.scaled(self.results) - self.prior.mean(self.tests)) @ self._whitener

    @property
    def weights(self) -> Array:
        """Of each test's covariance, in the posterior mean."""
        return self._whitener @ self._evidence

    def _shared(self, points: Points) -> Array:
        return self.prior.covariance(points, self.tests) @ self._whitener

    def marginal(self, points: Points) -> tuple[Array, Array]:
        """Each point's mean and variance."""
        evidence = self._evidence

        def block(rows: Array) -> Array:
            own = points.take(rows)
            shared = self._shared(own)
            variance = self.prior.variance(own) - np.einsum("rt,rt->r", shared, shared)
            return np.column_stack([self.prior.mean(own) + shared @ evidence, np.maximum(variance, 0)])

        found = in_threads(lambda rows: in_blocks(block, rows, len(evidence) // 4), np.arange(len(points.sites)))
        return found[:, 0], found[:, 1]

    def covariance(self, points: Points) -> Array:
        shared = self._shared(points)
        return self.prior.covariance(points, points) - shared @ shared.T
