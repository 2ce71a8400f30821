"""Learns a law from many sites: a Gaussian process with terms that all share, and terms of each site's own."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from groundfit.core.sample import Array
from groundfit.reference.adapting import weigh
from groundfit.reference.likelihood import Search, hyperprior, shared_basis, unpack
from groundfit.reference.sites import Tests, site_sizes
from groundfit.tables.site_map import FEWEST_SITES
from groundfit.validation.reference_law import Law, Scale
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Conditioned

_MOST_OF_A_SITE, _MOST_KNOTS = 500, 150  # these limit the work
_ROUNDS, _STEPS = 2, 15


def _affordable(tests: Tests) -> Tests:
    """A site costs the square of its number of tests, so only large ones are thinned."""
    while sum(len(rows) ** 2 for rows in tests.by_site) > _MOST_OF_A_SITE**2:
        tests = tests.thinned(int(0.9 * len(tests.results)))
    return tests


def _spread_out(features: Array, stretch: Array) -> Array:
    """Some of the rows. Each in turn is the farthest from those already taken."""
    taken: list[int] = []
    points, apart = features * stretch, np.full(len(features), np.inf)
    while len(taken) < _MOST_KNOTS and apart.max() > 0.02:
        taken.append(int(apart.argmax()))
        apart = np.minimum(apart, ((points - points[taken[-1]]) ** 2).sum(axis=1))
    return features[taken]


class Pool:
    """The sites' evidence on the shared mean, each apart, so that the law without any one of them costs little."""

    def __init__(self, tests: Tests, smooth: bool = True) -> None:
        """Without `smooth`, the shared mean is a quadratic."""
        self.sizes = site_sizes(tests)
        self.tests = replace(tests, results=tests.results / self.sizes)
        # One erratic source would make every site seem so. Each has its own factors, found in turn with the law.
        self._factors = np.ones((tests.sites.max() + 1, 2))
        start = self._tune(smooth, hyperprior(self.tests)[0])
        for _ in range(_ROUNDS):
            if len(tests.by_site) >= FEWEST_SITES:
                self._weigh_sites()
            start = self._tune(smooth, start)

    def _weigh_sites(self) -> None:
        law = self.law()
        for rows in self.tests.by_site:
            site = self.tests.take(rows).thinned(_MOST_OF_A_SITE)
            weighed = weigh(Conditioned(law, Scale(1, law.shift), site.features, site.results, site.mixes))
            self._factors[site.sites[0]] = weighed.signal, weighed.noise
        self._factors /= np.exp(np.log(self._factors[np.unique(self.tests.sites)]).mean(axis=0))

    def _tune(self, smooth: bool, start: Array) -> Array:
        tests = self.tests
        knots = _spread_out(tests.features, unpack(start).stretch) if smooth else tests.features[:0]
        search = Search(_affordable(tests), self._factors, knots)
        bounds = [(log - 6, log + 4) for log in search.prior_mean]
        minimize(search, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _STEPS, "ftol": 1e-6})

        found = unpack(search.best)
        basis, self._prior = shared_basis(found, knots)
        nothing = np.zeros(len(self._prior))
        curvature, group_noise, row_noise = map(float, found.variances[3:] + 1e-6)
        own = found.slopes**0.5, found.site_stretch, curvature, found.bends, group_noise, row_noise
        self._own = Law(search.shift, basis, nothing, nothing[:, None], *own)
        self._whitened = [self._whiten(tests.take(rows)) for rows in tests.by_site]
        stacked = np.vstack(self._whitened)
        self._moments = stacked.T @ stacked
        return search.best

    def _whiten(self, site: Tests) -> Array:
        """The site's terms, then its results, as if its rows were independent."""
        own = self._own.times(*self._factors[site.sites[0]])
        root = np.linalg.cholesky(own.covariance(site.features, site.features) + own.scatter(site.mixes))
        terms = own.basis.terms(site.features) @ self._prior
        return solve_triangular(root, np.column_stack([terms, Scale(1, own.shift).scaled(site.results)]), lower=True)

    def law(self, without: int | None = None) -> Law:
        """`without` is a position in `tests.by_site`."""
        moments = self._moments
        if without is not None:
            moments = moments - self._whitened[without].T @ self._whitened[without]
        identity = np.eye(len(moments) - 1)
        root = solve_triangular(np.linalg.cholesky(moments[:-1, :-1] + identity), identity, lower=True).T
        coefficients = self._prior @ root @ (root.T @ moments[:-1, -1])
        spread = np.column_stack([self._prior @ root, PRIOR.steepness_sd * coefficients])
        return replace(self._own, coefficients=coefficients, root=spread)

    def explained(self) -> float:
        """The share of the variance within sites that the shared mean accounts for."""
        law, tests = self.law(), self.tests
        scaled = Scale(1, law.shift).scaled(tests.results)
        total = tests.within_sites(scaled).var()
        left = max(tests.within_sites(scaled - law.mean(tests.features)).var(), law.group_noise + law.row_noise)
        return float(1 - left / total) if total else 0.0
