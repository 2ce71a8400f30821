"""How wrong a model with a reference will be: each of the reference's sites is treated in turn as the user's."""

from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.reference.adapting import adapt
from groundfit.reference.sites import Tests
from groundfit.reference.tuning import Pool
from groundfit.tables.site_map import FEWEST_SITES
from groundfit.validation.predictive.calibration import Calibration
from groundfit.validation.predictive.distribution import Distribution, distribute
from groundfit.validation.predictive.process import at_one_site
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import NORMAL_90, Conditioned

_MOST_SITES, _TRIALS = 40, 240
_MOST_ROWS = 150  # given, and predicted, in one trial


class Errors(NamedTuple):
    """At mixes that a fit never saw. The first three are shares of the mean result of the tests that it did see."""

    rmse: float
    mae: float
    baseline: float  # the RMSE of always answering that mean
    widening: float  # the factor on the deviations with which 90% intervals would have covered 90%
    relative_error: float  # how far one site's `rmse` may be from this, as a share of it
    sites: int  # that were held out to show this


class Trial(NamedTuple):
    """Tests that a fit never saw. The mean, the variance and the estimate are on the law's scale."""

    site: Conditioned
    unseen: Tests
    mean: Array
    variance: Array
    estimate: Array  # the mean, once any directions are held

    @property
    def measured(self) -> Array:
        return self.unseen.results

    @property
    def predicted(self) -> Array:
        return self.site.scale.unscaled(self.estimate)

    @property
    def deviations(self) -> Array:
        """Each error, in the standard deviations that the fit claimed."""
        return (self.site.scale.scaled(self.measured) - self.mean) / np.sqrt(self.variance + self.site.noise)

    def distribution(self, calibration: Calibration) -> Distribution:
        points, moments = at_one_site(self.unseen.features), (self.mean, self.variance)
        return distribute(self.site.posterior, points, moments, self.predicted, calibration, calibration)


def try_out(site: Conditioned, unseen: Tests) -> Trial:
    mean, variance = site.marginal(unseen.features)
    return Trial(site, unseen, mean, variance, mean)


def _sizes(trials: list[Trial]) -> Array:
    measured = np.concatenate([trial.measured for trial in trials])
    errors = measured - np.concatenate([trial.predicted for trial in trials])
    means = np.concatenate([np.full(len(trial.measured), trial.site.results.mean()) for trial in trials])
    sizes = [np.sqrt(np.mean(errors**2)), np.abs(errors).mean(), np.sqrt(np.mean((measured - means) ** 2))]
    return np.array(sizes) / max(means.mean(), 1e-12)


def _widening(by_site: list[list[Trial]]) -> float:
    """Each site has one vote. The level is raised as conformal prediction would, but by half: a site has many tests."""
    deviations = [np.abs(np.concatenate([trial.deviations for trial in trials])) for trials in by_site]
    votes = np.concatenate([np.full(len(own), 1 / len(own)) for own in deviations])
    level = min(0.9 * (1 + 0.5 / len(by_site)), 0.97)
    needed = float(np.quantile(np.concatenate(deviations), level, weights=votes, method="inverted_cdf")) / NORMAL_90
    # Narrowing to suit these sites would take away the room for a curve that none of them has.
    return max(needed, 1.0)


def rehearse(pool: Pool, mixes: int, rows: int, seed: int) -> Errors | None:
    """With as many mixes and rows as the user has, where the sites allow. None if no site can be held out."""
    rng, sites = np.random.default_rng(seed), [pool.tests.take(own) for own in pool.tests.by_site]
    counts = np.array([len(np.unique(site.mixes)) for site in sites])
    able = np.flatnonzero(counts > mixes)
    if len(able) < FEWEST_SITES:
        able = np.flatnonzero(counts > 1)
    if len(sites) < 2 or not len(able):
        return None

    by_site = []
    for position in rng.permutation(able)[:_MOST_SITES]:
        law, site, trials = pool.law(without=position), sites[position], []
        for _ in range(min(_TRIALS // min(len(able), _MOST_SITES), 20)):
            chosen = np.isin(site.mixes, rng.permutation(np.unique(site.mixes))[: min(mixes, counts[position] - 1)])
            given = rng.permutation(np.flatnonzero(chosen))[: min(rows, _MOST_ROWS)]
            held = rng.permutation(np.flatnonzero(~chosen))[:_MOST_ROWS]
            if site.results[given].any():
                fitted = adapt(law, site.features[given], site.results[given], site.mixes[given]).site
                trials.append(try_out(fitted, site.take(held)))
        if trials:
            by_site.append(trials)
    if not by_site:
        return None
    sizes = np.array([_sizes(trials) for trials in by_site])
    rmse, mae, baseline = map(float, sizes.mean(axis=0))
    relative_error = PRIOR.unrehearsed_relative_error
    if len(by_site) >= FEWEST_SITES:
        relative_error = float(np.abs(sizes[:, 0] - rmse).mean() / max(rmse, 1e-12))
    return Errors(rmse, mae, baseline, _widening(by_site), relative_error, len(by_site))


def own_errors(trials: list[Trial], mixes: int) -> Errors:
    """From the user's tests, each predicted by a fit without its mix. Few errors have no steady 90% quantile."""
    rmse, mae, baseline = map(float, _sizes(trials))
    deviations = np.concatenate([trial.deviations for trial in trials])
    # Each fit has already narrowed its deviations to suit a smooth site, so small errors must not count twice.
    widening = max(float(np.sqrt(np.mean(deviations**2))), 1.0)
    return Errors(rmse, mae, baseline, widening, (2 * mixes) ** -0.5, 0)


def blend(first: Errors, second: Errors, share: float) -> Errors:
    """`share` is the weight of the second."""
    squares = (1 - share) * np.square(first[:4]) + share * np.square(second[:4])
    rmse, mae, baseline, widening = map(float, np.sqrt(squares))
    relative_error = float(np.hypot((1 - share) * first.relative_error, share * second.relative_error))
    return Errors(rmse, mae, baseline, widening, relative_error, first.sites)
