"""What a reference says of a site before any test there: a mean that all sites share, and how far one strays from it.

A law works on standardised features, and on a logarithm of results that have been divided by their site's size. So it
holds the shape of a response, and only a site's own tests give the level.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from groundfit.core.sample import Array
from groundfit.learn.predictors.base import squared_distances
from groundfit.validation.reference_preset import PRIOR

LEVEL_DEVIATION = 1.0  # so wide that it says nothing


def gaussian(first: Array, second: Array) -> Array:
    return np.exp(-squared_distances(first, second))


def bump(first: Array, second: Array, stretch: float) -> Array:
    """As `gaussian`, along one feature."""
    return np.exp(-((stretch * np.subtract.outer(first, second)) ** 2))


@dataclass(frozen=True)
class Scale:
    """A shifted logarithm, which is 0 at `size`. The greater the shift, the nearer it is to a straight line."""

    size: float
    shift: float

    def scaled(self, y: Array) -> Array:
        return (1 + self.shift) * np.log((np.maximum(y, 0) / self.size + self.shift) / (1 + self.shift))

    def unscaled(self, scaled: Array) -> Array:
        growth = np.exp(np.minimum(scaled / (1 + self.shift), 30))
        return self.size * np.maximum((1 + self.shift) * growth - self.shift, 0)

    def predict(self, X: Array) -> Array:
        return self.unscaled(X)


@dataclass(frozen=True, eq=False)
class Basis:
    """The terms of the shared mean: a constant, the features, products of pairs, and a bump at each of some points."""

    pairs: Array  # (2, products)
    stretch: Array  # one for each feature that the reference has; those come first
    points: Array  # already stretched

    @property
    def width(self) -> int:
        return len(self.stretch)

    def terms(self, features: Array) -> Array:
        known = features[:, : self.width]
        products = known[:, self.pairs[0]] * known[:, self.pairs[1]]
        return np.hstack([np.ones((len(known), 1)), known, products, gaussian(known * self.stretch, self.points)])


@dataclass(frozen=True, eq=False)
class Law:
    shift: float  # as in `Scale`
    basis: Basis
    coefficients: Array  # of the shared mean
    root: Array  # a square root of their covariance at a new site
    # A site's own terms.
    slopes: Array  # the deviation of its slope in each feature
    stretch: Array
    curvature: float
    bends: Array  # the variance of its curve along each feature alone
    group_noise: float  # shared by the specimens of one mix
    row_noise: float
    # Curves that the reference's sites need not show. A row holds a feature's position, a stretch and a variance.
    curves: Array = field(default_factory=lambda: np.zeros((0, 3)))

    @property
    def along_one_feature(self) -> list[tuple[int, float, float]]:
        """The bends and the curves, each as a row of `curves`."""
        bends = [(j, 1.0, variance) for j, variance in enumerate(self.bends)]
        return [(int(j), stretch, variance) for j, stretch, variance in (*bends, *self.curves) if variance]

    @property
    def bump_variance(self) -> float:
        """Of `bumps`, at any mix."""
        return self.curvature + float(self.bends.sum() + self.curves[:, 2].sum())

    def mean(self, features: Array) -> Array:
        return self.basis.terms(features) @ self.coefficients

    def loadings(self, features: Array) -> Array:
        """The covariance, less its bumps, is the product of these."""
        level = np.full((len(features), 1), LEVEL_DEVIATION)
        return np.hstack([self.basis.terms(features) @ self.root, self.slopes * features, level])

    def bumps(self, first: Array, second: Array) -> Array:
        covariance = self.curvature * gaussian(first * self.stretch, second * self.stretch)
        for j, stretch, variance in self.along_one_feature:
            covariance += variance * bump(first[:, j], second[:, j], stretch)
        return covariance

    def covariance(self, first: Array, second: Array) -> Array:
        return self.loadings(first) @ self.loadings(second).T + self.bumps(first, second)

    def scatter(self, mixes: Array) -> Array:
        """The covariance of tests about their site's true response."""
        return self.group_noise * (mixes[:, None] == mixes) + self.row_noise * np.eye(len(mixes))

    def with_width(self, width: int) -> "Law":
        """With further features, which only the user's table has."""
        extra = (0, width - len(self.slopes))
        slopes = np.pad(self.slopes, extra, constant_values=PRIOR.unknown_slope_sd)
        stretch = np.pad(self.stretch, extra, constant_values=PRIOR.unknown_stretch)
        return replace(self, slopes=slopes, stretch=stretch, bends=np.pad(self.bends, extra))

    def times(self, signal: float, noise: float) -> "Law":
        """With the variances that the reference gave the response, and the noise variances, multiplied."""
        return replace(
            self,
            root=signal**0.5 * self.root,
            slopes=signal**0.5 * self.slopes,
            curvature=signal * self.curvature,
            bends=signal * self.bends,
            group_noise=noise * self.group_noise,
            row_noise=noise * self.row_noise,
        )


def unaided_law(width: int, shift: float = 0.3) -> Law:
    """What would be supposed with no reference: a smooth response of any shape."""
    blank = Basis(np.zeros((2, 0), int), np.zeros(0), np.zeros((0, 0)))
    slopes, stretch = (np.full(width, size / width**0.5) for size in (PRIOR.unaided_slope_sd, PRIOR.unaided_stretch))
    curvature, noise = PRIOR.unaided_curvature, PRIOR.unaided_noise_variance
    return Law(shift, blank, np.zeros(1), np.zeros((1, 0)), slopes, stretch, curvature, np.zeros(width), noise, noise)
