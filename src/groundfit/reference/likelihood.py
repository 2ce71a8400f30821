"""The posterior density of a law's hyperparameters, given all the sites of a reference.

The shared mean has few terms, and no two sites share anything else. So the covariance is a low-rank matrix plus a block
for each site, and the cost grows only in proportion to the number of sites.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from groundfit.core.sample import Array
from groundfit.reference.sites import Tests
from groundfit.validation.reference_law import LEVEL_DEVIATION, Basis, Scale, gaussian
from groundfit.validation.reference_preset import PRIOR

_MOST_PAIRED = 12  # features; with more, the shared mean has no products


class Hyperparameters(NamedTuple):
    stretch: Array  # of the shared smooth term
    site_stretch: Array
    slopes: Array  # the variances of a site's slopes
    bends: Array
    variances: Array  # in the order of `ReferencePrior.variance_shares`


def hyperprior(tests: Tests) -> tuple[Array, Array]:
    """The mean and the standard deviation of each hyperparameter's logarithm."""
    width = tests.features.shape[1]
    variance = max(float(tests.within_sites(Scale(1, PRIOR.shifts[1]).scaled(tests.results)).var()), 1e-4)
    by_feature = [*np.divide(PRIOR.stretches, width**0.5), *np.multiply(PRIOR.feature_shares, variance / width)]
    medians = np.append(np.repeat(by_feature, width), np.multiply(PRIOR.variance_shares, variance))
    return np.log(medians), np.append(np.repeat(PRIOR.feature_log_sds, width), PRIOR.variance_log_sds)


def unpack(logs: Array) -> Hyperparameters:
    width = (len(logs) - len(PRIOR.variance_shares)) // 4
    return Hyperparameters(*np.split(np.exp(logs), width * np.arange(1, 5)))


def shared_basis(found: Hyperparameters, knots: Array) -> tuple[Basis, Array]:
    """The terms of the shared mean, and a square root of their coefficients' prior covariance.

    Bumps at the knots stand for the smooth term, by Nystrom's method.
    """
    width, (linear, quadratic, smooth) = len(found.stretch), found.variances[:3]
    basis = Basis(
        np.array(np.triu_indices(width if width <= _MOST_PAIRED else 0)), found.stretch, knots * found.stretch
    )
    products, identity = basis.pairs.shape[1], np.eye(len(knots))
    plain = np.repeat([1, linear / width, quadratic / max(products, 1)], [1, width, products])
    root = np.diag(np.sqrt(np.append(plain, np.zeros(len(knots)))))
    if len(knots):
        lower = np.linalg.cholesky(gaussian(basis.points, basis.points) + 1e-5 * identity)
        root[len(plain) :, len(plain) :] = smooth**0.5 * solve_triangular(lower, identity, lower=True).T
    return basis, root


def _by_stretch(weighted: Array, first: Array, second: Array) -> Array:
    """The derivative of a weighted sum of Gaussian bumps by the logarithm of each stretch."""
    squares = weighted.sum(axis=1) @ first**2 + weighted.sum(axis=0) @ second**2
    return 4 * (first * (weighted @ second)).sum(axis=0) - 2 * squares


class Search:
    """The negative log posterior of the hyperparameters' logarithms, with its gradient. It keeps the best point."""

    def __init__(self, tests: Tests, factors: Array, knots: Array) -> None:
        """`factors` has a row for each site: on its variance of the response, and on its noise variance."""
        self.tests, self.knots = tests, knots
        # A cell is a pair of tests at one site.
        first = np.concatenate([np.repeat(rows, len(rows)) for rows in tests.by_site])
        second = np.concatenate([np.tile(rows, len(rows)) for rows in tests.by_site])
        self.block_ends = np.cumsum([len(rows) ** 2 for rows in tests.by_site])[:-1]
        self.signal, noise = factors[tests.sites[first]].T
        self.squares = (tests.features[first] - tests.features[second]) ** 2
        same_row = first == second
        # What multiplies each of the variances of slopes, of bends, of mixes and of specimens.
        slopes = self.signal[:, None] * tests.features[first] * tests.features[second]
        bends = self.signal[:, None] * np.exp(-self.squares)
        same_mix = tests.mixes[first] == tests.mixes[second]
        self.parts = np.column_stack([slopes, bends, noise * same_mix, noise * same_row])
        self.constant = LEVEL_DEVIATION**2 + 1e-6 * same_row

        self.targets = np.column_stack([Scale(1, shift).scaled(tests.results) for shift in PRIOR.shifts])
        self.jacobians = np.array([np.log((tests.results + shift) / (1 + shift)).sum() for shift in PRIOR.shifts])
        self.prior_mean, self.prior_sd = hyperprior(tests)
        self.lowest, self.best, self.shift = np.inf, self.prior_mean, PRIOR.shifts[1]

    def __call__(self, logs: Array) -> tuple[float, Array]:
        found, by_site = unpack(logs), self.tests.by_site
        basis, root = shared_basis(found, self.knots)
        plain_terms = basis.terms(self.tests.features)
        terms = plain_terms @ root
        smooth = found.variances[3] * self.signal * np.exp(-self.squares @ found.site_stretch**2)
        sizes = np.concatenate([found.slopes, found.bends, found.variances[4:]])
        cells = np.split(smooth + self.parts @ sizes + self.constant, self.block_ends)
        blocks = [own.reshape(len(rows), -1) for own, rows in zip(cells, by_site)]
        inverses = [np.linalg.inv(block) for block in blocks]

        # The whole covariance is inverted by Woodbury's identity.
        solved_terms, solved = np.empty_like(terms), np.empty_like(self.targets)
        for rows, inverse in zip(by_site, inverses):
            solved_terms[rows], solved[rows] = inverse @ terms[rows], inverse @ self.targets[rows]
        precision = terms.T @ solved_terms + np.eye(terms.shape[1])
        gain = solved_terms @ np.linalg.inv(precision)
        solved -= gain @ (terms.T @ solved)
        by_shift = (self.targets * solved).sum(axis=0) / 2 + self.jacobians
        z_scores = (logs - self.prior_mean) / self.prior_sd
        log_determinant = sum(np.linalg.slogdet(matrix)[1] for matrix in (*blocks, precision))
        value = by_shift.min() + log_determinant / 2 + z_scores @ z_scores / 2
        if value < self.lowest:
            self.lowest, self.best, self.shift = value, logs.copy(), PRIOR.shifts[by_shift.argmin()]

        # Rasmussen and Williams, equation 5.9: each derivative is the sum of `pull` times the covariance's.
        weights = solved[:, by_shift.argmin()]
        pulls = [
            inverse - gain[rows] @ solved_terms[rows].T - np.outer(weights[rows], weights[rows])
            for rows, inverse in zip(by_site, inverses)
        ]
        pull = np.concatenate([own.ravel() for own in pulls]) / 2
        by_terms = gain - np.outer(weights, weights @ terms)
        by_sizes = sizes * (pull @ self.parts)

        ends = np.cumsum([1, basis.width, basis.pairs.shape[1]])
        by_shared = [part.sum() / 2 for part in np.split((by_terms * terms).sum(axis=0), ends)[1:]]
        bumps = slice(ends[-1], None)
        by_bumps = by_terms[:, bumps] @ root[bumps, bumps].T
        by_knots = root[bumps, bumps] @ (terms[:, bumps].T @ by_bumps) / (-2 * found.variances[2])
        by_stretch = _by_stretch(by_bumps * plain_terms[:, bumps], self.tests.features * found.stretch, basis.points)
        by_stretch += _by_stretch(by_knots * gaussian(basis.points, basis.points), basis.points, basis.points)
        by_site_stretch = -2 * found.site_stretch**2 * ((pull * smooth) @ self.squares)
        gradient = np.concatenate(
            [by_stretch, by_site_stretch, by_sizes[:-2], by_shared, [pull @ smooth], by_sizes[-2:]]
        )
        return value, gradient + z_scores / self.prior_sd
