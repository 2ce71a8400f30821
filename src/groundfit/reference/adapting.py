"""Fits a law to one site's tests: its size, how far it strays, how much it scatters, and whether the law applies."""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from groundfit.core.sample import Array
from groundfit.validation.reference_law import Law, Scale, bump, unaided_law
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Conditioned

_LOGS = np.linspace(-4, 4, 13)  # of the factors on a law's variances
_SIGNAL, _NOISE = np.exp(list(product(_LOGS, repeat=2))).T  # every pair of those factors
_MOST_KNOTS = 12  # that stand for a curve while it is weighed
_NO_CURVES = np.zeros((0, 3))


class Adapted(NamedTuple):
    site: Conditioned
    borrows: bool  # False if the tests are far likelier without the reference


class Weighed(NamedTuple):
    """What one site's tests say of a law's variances."""

    signal: float  # the factor on the variance of the response
    noise: float  # the factor on the noise variance
    curves: Array  # as in `Law`; each one's variance is multiplied by its posterior probability
    log_evidence: float


@cache
def _log_prior(log_sd: float) -> Array:
    freedom = PRIOR.factor_freedom
    density = -(freedom + 1) / 2 * np.log1p((_LOGS / log_sd) ** 2 / freedom)
    return density - logsumexp(density)


def _curve_root(values: Array, stretch: float, variance: float) -> Array:
    """A square root of a curve's covariance at these values of its feature, with few columns (Nystrom's method)."""
    knots = np.unique(values)
    if len(knots) > _MOST_KNOTS:
        knots = np.linspace(knots[0], knots[-1], _MOST_KNOTS)
    sizes, vectors = np.linalg.eigh(bump(knots, knots, stretch))
    kept = sizes > 1e-4
    return bump(values, knots, stretch) @ vectors[:, kept] * np.sqrt(variance / sizes[kept])


def _log_gain(root: Array, errors: Array, variances: Array) -> Array:
    """By how much a further covariance makes independent errors likelier, for each row of their variances."""
    rank = root.shape[1]
    products = (root[:, :, None] * root[:, None]).reshape(len(root), -1)
    precision = (1 / variances @ products).reshape(-1, rank, rank) + np.eye(rank)
    pull = errors / variances @ root
    explained = (pull * np.linalg.solve(precision, pull[..., None])[..., 0]).sum(axis=1)
    return (explained - np.linalg.slogdet(precision)[1]) / 2


def weigh(site: Conditioned, log_sds: tuple[float, float] | None = None, curves: Array = _NO_CURVES) -> Weighed:
    """Averages over a grid of both factors, and over the site having any one of `curves`, or none.

    `log_sds` are the prior standard deviations of the factors' logarithms, if they are not the usual ones.
    """
    law = site.law
    whitener = np.linalg.inv(np.linalg.cholesky(law.scatter(site.mixes)))
    values, vectors = np.linalg.eigh(whitener @ law.covariance(site.features, site.features) @ whitener.T)
    turn = vectors.T @ whitener  # it makes the errors independent, whatever the factors
    errors = turn @ (site.scale.scaled(site.results) - law.mean(site.features))

    variances = np.outer(_SIGNAL, np.maximum(values, 0)) + _NOISE[:, None]
    plain = np.log(whitener.diagonal()).sum() - (errors**2 / variances + np.log(variances)).sum(axis=1) / 2
    plain += np.log(_SIGNAL) / 2  # the level is unknown whatever the factor, so it must not count against one
    plain += np.add.outer(*map(_log_prior, log_sds or (PRIOR.signal_log_sd, PRIOR.noise_log_sd))).ravel()

    odds = PRIOR.curve_odds * site.features.shape[1] if len(curves) else 0  # of any curve
    plain -= np.log1p(odds)
    log_density = [plain]
    for feature, stretch, variance in curves:
        root = turn @ _curve_root(site.features[:, int(feature)], stretch, variance)
        log_density.append(plain + _log_gain(root, errors, variances) + np.log(odds / len(curves)))
    log_evidence = float(logsumexp(log_density))
    probabilities = np.exp(np.array(log_density) - log_evidence)

    signal, noise = map(float, np.exp(np.log([_SIGNAL, _NOISE]) @ probabilities.sum(axis=0)))
    averaged = np.column_stack([curves[:, :2], curves[:, 2] * probabilities[1:].sum(axis=1)])
    return Weighed(signal, noise, averaged, log_evidence)


def _possible_curves(width: int) -> Array:
    """An optimum, a threshold or a fall with age, which no site of the reference need show."""
    return np.array(list(product(range(width), PRIOR.curve_stretches, [PRIOR.curve_variance])))


def _with_variances(site: Conditioned, weighed: Weighed) -> Conditioned:
    law = site.law.times(weighed.signal, weighed.noise)
    return replace(site, law=replace(law, curves=weighed.curves))


def adapt(law: Law, features: Array, results: Array, mixes: Array, may_borrow: bool = True) -> Adapted:
    mean_result, width = max(float(results.mean()), 1e-12), features.shape[1]
    unaided = Conditioned(unaided_law(width, law.shift), Scale(mean_result, law.shift), features, results, mixes)
    without = weigh(unaided, (PRIOR.unaided_log_sd, PRIOR.unaided_log_sd))
    if not may_borrow:
        return Adapted(_with_variances(unaided, without), False)

    usual = max(float(Scale(1, law.shift).unscaled(law.mean(features)).mean()), 0.05)
    aided = Conditioned(law, Scale(mean_result / usual, law.shift), features, results, mixes)
    with_it = weigh(aided, curves=_possible_curves(width))
    # The two scales differ, so each density is taken back to the results' own.
    log_odds = with_it.log_evidence - without.log_evidence + np.log(PRIOR.odds_of_helping)
    log_odds += np.log((results + law.shift * unaided.scale.size) / (results + law.shift * aided.scale.size)).sum()
    if log_odds > 0:
        return Adapted(_with_variances(aided, with_it), True)
    return Adapted(_with_variances(unaided, without), False)
