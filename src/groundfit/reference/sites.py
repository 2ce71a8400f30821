"""The tests of several sites, as a law sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundfit.core.sample import Array


@dataclass(frozen=True, eq=False)
class Tests:
    features: Array
    results: Array
    mixes: Array
    sites: Array

    def take(self, rows: Array) -> "Tests":
        return Tests(self.features[rows], self.results[rows], self.mixes[rows], self.sites[rows])

    @cached_property
    def by_site(self) -> list[Array]:
        return [np.flatnonzero(self.sites == site) for site in np.unique(self.sites)]

    def within_sites(self, values: Array) -> Array:
        """Less each site's mean."""
        centred = values.astype(float)
        for rows in self.by_site:
            centred[rows] -= centred[rows].mean(axis=0)
        return centred

    def thinned(self, most: int) -> "Tests":
        """Whole mixes, drawn at random. Large sites give up theirs first."""
        if len(self.results) <= most:
            return self
        rng, turn = np.random.default_rng(0), np.empty(len(self.results))
        for rows in self.by_site:
            _, mix = np.unique(self.mixes[rows], return_inverse=True)
            turn[rows] = np.maximum(rng.permutation(mix.max() + 1)[mix], 3) + rng.random()
        return self.take(np.sort(np.argsort(turn, kind="stable")[:most]))


def site_sizes(tests: Tests) -> Array:
    """For each row, its site's result at a usual mix, by a rough law with a factor for each site."""
    means = tests.results - tests.within_sites(tests.results)
    means = np.maximum(means, 1e-6 * tests.results.mean())
    terms = np.hstack([tests.features, tests.features**2])
    centred, logs = tests.within_sites(terms), tests.within_sites(np.log(tests.results + 0.05 * means))
    shape = np.exp(terms @ np.linalg.solve(centred.T @ centred + 3 * np.eye(terms.shape[1]), centred.T @ logs))
    shape /= np.median(shape)
    return means / (shape - tests.within_sites(shape))
