"""The distribution of a new test of each of some cases."""

from dataclasses import dataclass, replace

import numpy as np

from groundfit.core.sample import Array
from groundfit.validation.predictive.calibration import CHANCES, NORMAL_SCORES, Calibration
from groundfit.validation.predictive.posterior import Posterior, Scale
from groundfit.validation.predictive.process import Points


@dataclass(frozen=True, eq=False)
class Distribution:
    """Results and limits are in the target's unit. The centre and the variances are on the posterior's scale."""

    posterior: Posterior
    points: Points
    estimate: Array  # the model's own prediction
    centre: Array
    law_variance: Array  # what more tests at this mix would remove
    disagreement: Array  # signed; its square is the part of that variance where the model and the process differ
    inflation: Array  # the calibration's factor on the posterior's variances
    drift_variance: float
    shapes: tuple[Array, Array]  # at a tested site, and at a new one

    def __len__(self) -> int:
        return len(self.centre)

    def take(self, rows: Array) -> "Distribution":
        by_case = ("estimate", "centre", "law_variance", "disagreement", "inflation")
        own = {name: getattr(self, name)[rows] for name in by_case}
        return replace(self, points=self.points.take(rows), **own)

    @property
    def scale(self) -> Scale:
        return self.posterior.prior.scale

    @property
    def new_site(self) -> Array:
        return self.points.sites < 0

    @property
    def batch_variance(self) -> Array:
        """Shared by the specimens of one batch, at all their ages."""
        return self.inflation * self.posterior.prior.batch_variance + self.drift_variance

    @property
    def specimen_variance(self) -> Array:
        return self.inflation * self.posterior.prior.specimen_variance

    @property
    def noise_variance(self) -> Array:
        return self.batch_variance + self.specimen_variance

    @property
    def sd(self) -> Array:
        return np.sqrt(self.law_variance + self.noise_variance)

    def law_covariance(self) -> Array:
        """Between the cases."""
        root = np.sqrt(self.inflation)
        covariance = np.outer(root, root) * self.posterior.covariance(self.points)
        covariance += np.outer(self.disagreement, self.disagreement)
        # A caller may have put another variance in, and then only the correlations are kept.
        stretch = np.sqrt(self.law_variance / np.maximum(covariance.diagonal(), 1e-300))
        return np.outer(stretch, stretch) * covariance

    def quantile(self, share: Array | float) -> Array:
        """The result that this share of new tests stay below."""
        tested, new = (np.interp(share, CHANCES, shape) for shape in self.shapes)
        return self.scale.unscaled(self.centre + self.sd * np.where(self.new_site, new, tested))

    def _look_up(self, results: Array | float, table: Array) -> Array:
        errors = (self.scale.scaled(np.asarray(results, float)) - self.centre) / self.sd
        tested, new = (np.interp(errors, shape, table) for shape in self.shapes)
        return np.where(self.new_site, new, tested)

    def chance(self, least: Array | float) -> Array:
        """That a new test reaches `least`."""
        return 1 - self._look_up(least, CHANCES)

    def score(self, results: Array) -> Array:
        """How unusual each result is, as a standard normal score of at most 6 in size."""
        return self._look_up(results, NORMAL_SCORES)

    def interval(self, level: float) -> tuple[Array, Array]:
        """Two-sided. It reaches as far as the model's prediction, even if the tests make that unlikely."""
        lower, upper = self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)
        return np.minimum(lower, self.estimate), np.maximum(upper, self.estimate)

    def bounds(self, level: float, allowance: Array | float = 0.0) -> tuple[Array, Array]:
        """A result that a new test exceeds with the chance `level`, and one that it stays below with that chance.

        `allowance` moves each outward, on the posterior's scale.
        """
        lower = replace(self, centre=self.centre - allowance).quantile(1 - level)
        upper = replace(self, centre=self.centre + allowance).quantile(level)
        return lower, upper

    def draw_laws(self, count: int, rng: np.random.Generator) -> Array:
        """(count, cases): centres that the law may truly have, each drawn over all the cases together."""
        covariance = self.law_covariance()
        covariance.flat[:: len(self) + 1] += 1e-6 * covariance.diagonal().max() + 1e-8
        return self.centre + rng.standard_normal((count, len(self))) @ np.linalg.cholesky(covariance).T


def distribute(
    posterior: Posterior,
    points: Points,
    moments: tuple[Array, Array],
    estimate: Array,
    tested: Calibration,
    new_site: Calibration,
) -> Distribution:
    """`moments` are the posterior's mean and variance at the points, and `estimate` is the model's prediction."""
    mean, variance = moments
    own = posterior.prior.scale.scaled(estimate)

    def calibrated(calibration: Calibration) -> Array:
        centre = calibration.centre(own, mean)
        inflation = calibration.inflation(centre)
        disagreement = np.sqrt(inflation) * calibration.disagreement(own, mean)
        return np.array([centre, inflation * variance + disagreement**2, disagreement, inflation])

    centre, law_variance, disagreement, inflation = np.where(points.sites < 0, calibrated(new_site), calibrated(tested))
    shapes = tested.shape, new_site.shape
    return Distribution(
        posterior, points, estimate, centre, law_variance, disagreement, inflation, tested.drift_variance, shapes
    )
