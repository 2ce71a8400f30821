"""The scores, the calibration and the domain of a model that was fitted with a reference."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundfit.core.direction import Direction
from groundfit.core.sample import Array, Sample
from groundfit.learn.metrics import Scores
from groundfit.learn.predictors.encoding import learn_encoder
from groundfit.reference.adapting import adapt
from groundfit.reference.link import Link
from groundfit.reference.predictor import Held, hold
from groundfit.reference.rehearsal import Errors, Trial, blend, own_errors, try_out
from groundfit.reference.sites import Tests
from groundfit.tables.partitions import equal_rows
from groundfit.tables.site_map import FEWEST_SITES
from groundfit.validation.domain import Domain, learn_domain
from groundfit.validation.reference_domain import ReferenceDomain
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Conditioned

_MOST_SUPPORT = 1500


def hold_out(link: Link, own: Tests, folds: Array, directions: Sequence[Direction]) -> list[Trial]:
    """A trial for each fold, of the fit with its directions; none if there is one mix."""
    trials = []
    for fold in range(folds.max() + 1 if folds.any() else 0):
        given, unseen = own.take(folds != fold), own.take(folds == fold)
        site = adapt(link.law, given.features, given.results, given.mixes, link.helps).site
        estimate = hold(link, site, directions).response.predict(unseen.features)[:, 0]
        trials.append(try_out(site, unseen)._replace(estimate=estimate))
    return trials


def _other_mixes(link: Link, site: Conditioned, borrows: bool) -> Array:
    """The features of some mixes of the domain."""
    if borrows:
        return link.features(np.clip(link.support[:: 1 + len(link.support) // 300], link.low, link.high))
    low, high = site.features.min(axis=0), site.features.max(axis=0)
    return np.random.default_rng(0).uniform(low, high, (100, len(low)))


def _with_directions(free: Errors, site: Conditioned, held: Held, features: Array) -> Errors:
    """The reference's sites show the error of a free fit. How far the directions move this one adds to that.

    One mix shows no such move in its own tests, and a wide domain may hide one that is at the tests. So the greater
    counts.
    """

    def moves(features: Array) -> Array:
        mean = site.scale.unscaled(site.marginal(features)[0])
        estimate = site.scale.unscaled(held.response.predict(features)[:, 0])
        return np.abs(estimate - mean) / max(mean.mean(), 1e-12)

    moved = max(moves(site.features), moves(features), key=np.mean)
    rmse = np.sqrt(free.rmse**2 + np.mean(moved**2))
    return free._replace(rmse=float(rmse), mae=float(np.hypot(free.mae, moved.mean())))


def _supposed(site: Conditioned, features: Array) -> Errors:
    """What the law itself expects there, with a margin. It stands in for a rehearsal."""
    mean, variance = site.marginal(features)
    deviation = PRIOR.unrehearsed_widening * np.sqrt(variance + site.noise)
    predicted, usual = site.scale.unscaled(mean), site.results.mean()
    errors = (site.scale.unscaled(mean + deviation) - site.scale.unscaled(mean - deviation)) / (2 * usual)
    rmse = float(np.sqrt(np.mean(errors**2)))
    baseline = float(np.sqrt(rmse**2 + np.mean((predicted / usual - 1) ** 2)))
    return Errors(
        rmse, 0.8 * float(errors.mean()), baseline, PRIOR.unrehearsed_widening, PRIOR.unrehearsed_relative_error, 0
    )


def expected_errors(
    link: Link, site: Conditioned, held: Held, borrows: bool, trials: list[Trial]
) -> tuple[Errors, float]:
    """At the user's site, and the weight in them of the user's own held-out errors."""
    rehearsed = link.errors if borrows else None
    features = _other_mixes(link, site, borrows)
    expected = _supposed(site, features)
    if rehearsed:
        expected = blend(expected, rehearsed, min(rehearsed.sites / FEWEST_SITES, 1))._replace(sites=rehearsed.sites)
    expected = _with_directions(expected, site, held, features)
    mixes = len(np.unique(site.mixes))
    if mixes < 3:  # a fit to one mix says nothing of a fit to two
        return expected, 0.0
    share = mixes / (mixes + (PRIOR.prior_weight if rehearsed else PRIOR.unrehearsed_prior_weight))
    return blend(expected, own_errors(trials, mixes), share), share


def _own_baseline(trials: list[Trial]) -> float:
    """The RMSE of answering each of the user's tests with the mean of their other mixes. One mix has none."""
    if not trials:
        return float("nan")
    misses = np.concatenate([trial.measured - trial.site.results.mean() for trial in trials])
    return float(np.sqrt(np.mean(misses**2)))


def to_scores(errors: Errors, usual: float, trials: list[Trial]) -> tuple[Scores, Scores, Scores]:
    """The scores, their standard errors and the baseline's, for tests whose mean is `usual`.

    A score that does not carry from one site to another is NaN.
    """
    unknown = dict.fromkeys(("rmse", "mae", "mape", "r2", "r", "mse", "bias"), float("nan"))
    rmse, mae, baseline = usual * errors.rmse, usual * errors.mae, _own_baseline(trials)
    share = errors.relative_error
    return (
        unknown | {"rmse": rmse, "mae": mae, "mse": rmse**2, "r2": 1 - (rmse / baseline) ** 2 if baseline else 0.0},
        unknown | {"rmse": share * rmse, "mae": share * mae, "mse": 2 * share * rmse**2},
        unknown | {"rmse": baseline, "mse": baseline**2, "r2": 0.0},
    )


def site_domain(link: Link, sample: Sample, age: int | None, borrows: bool) -> Domain:
    X = sample.X
    low, high, had_gaps = np.nanmin(X, axis=0), np.nanmax(X, axis=0), np.isnan(X).any(axis=0)
    if not borrows:
        return Domain(low, high, had_gaps, learn_encoder(X, sample.levels, "range"), X, np.inf, age)
    both = np.vstack([X, link.support[:: 1 + len(link.support) // _MOST_SUPPORT]])
    # A law spans the ages between its tests, so only the mix need be near the support.
    placed = both.copy()
    placed[:, [*link.ranged, *([] if age is None else [age])]] = 0
    mixes = equal_rows(placed)
    wider = Domain(link.low, link.high, had_gaps, learn_encoder(placed, sample.levels, "range"), both, np.inf, age)
    if mixes.any():
        learnt = learn_domain(Sample(placed, np.zeros(len(both)), mixes, sample.levels), mixes[None] % 5)
        wider = replace(wider, reach=learnt.reach)
    encoder = learn_encoder(both, sample.levels, "range")
    return ReferenceDomain(link.low, link.high, had_gaps, encoder, X, wider.reach, age, wider=wider)
