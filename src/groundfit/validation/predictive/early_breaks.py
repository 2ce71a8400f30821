"""The distribution of a batch's later strength, given its early breaks.

Errors at two ages of one batch go together, as far as they share the law, the site and the batch. A few batches are
also faulty: all their strengths are those of an ordinary batch times one unknown factor.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.validation.predictive.calibration import CHANCES
from groundfit.validation.predictive.distribution import Distribution
from groundfit.validation.predictive.preset import PRESET

_LOG_FACTORS = np.linspace(-4, 4, 401)
_NEGLIGIBLE = 1e-6  # a factor's chance
_LEAST_BREAK = 0.02  # of the prediction: a specimen that crumbled has no logarithm
_RESULTS = 400  # at which the distribution is tabulated


class Forecast(NamedTuple):
    results: Array  # ascending
    shares: Array  # of specimens below each
    surprise: float  # how many standard deviations the breaks lie above what was expected

    def shares_below(self, results: Array) -> Array:
        return np.interp(results, self.results, self.shares)

    def quantile(self, share: float) -> float:
        return float(np.interp(share, self.shares, self.results))

    def chance(self, least: float) -> float:
        return 1 - float(self.shares_below(np.array(least)))


def _gains(covariance: Array) -> Array:
    """The regression of the last error on the others. No gain is negative, so no stronger break lowers a forecast."""
    used = np.ones(len(covariance) - 1, bool)
    while True:
        gains = np.zeros(len(used))
        gains[used] = np.linalg.solve(covariance[:-1, :-1][np.ix_(used, used)], covariance[:-1, -1][used])
        if (gains >= 0).all():
            return gains
        used[gains.argmin()] = False


def _factor_priors() -> Array:
    faulty = np.exp(-np.abs(_LOG_FACTORS) / PRESET.fault_size)
    return PRESET.faulty_batches * faulty / faulty.sum() + (1 - PRESET.faulty_batches) * (_LOG_FACTORS == 0)


def _conditioned(batch: Distribution, breaks: Array, specimens: Array) -> Forecast:
    scale, batch_sd = batch.scale, np.sqrt(batch.batch_variance)
    covariance = batch.law_covariance() + np.outer(batch_sd, batch_sd)
    covariance += np.diag(batch.specimen_variance / np.append(specimens, 1))
    gains = _gains(covariance)
    # The gains are themselves estimated from the tested batches, which costs what it does in any regression.
    tested = len(np.unique(batch.posterior.batches)) + PRESET.level_groups
    sd = np.sqrt((covariance[-1, -1] - gains @ covariance[:-1, -1]) * (1 + 2 / tested))

    # The factor is judged by one weighted mean of the breaks, so that no break can count against the others.
    weights = gains if gains.any() else np.ones(len(gains))
    weights = weights / np.sqrt(weights @ covariance[:-1, :-1] @ weights)

    # A row for each factor: the breaks of the ordinary batch that would explain these.
    factors = np.exp(_LOG_FACTORS)
    ordinary = np.maximum(breaks, _LEAST_BREAK * scale.unscaled(batch.centre[:-1]) + 1e-300) / factors[:, None]
    errors = scale.scaled(ordinary) - batch.centre[:-1]
    jacobians = np.maximum((scale.scaled(1.001 * ordinary) - scale.scaled(ordinary)) @ weights, 1e-300)
    log_chances = np.log(_factor_priors() * jacobians) - (errors @ weights) ** 2 / 2
    chances = np.exp(log_chances - np.logaddexp.reduce(log_chances))
    kept = chances > _NEGLIGIBLE
    factors, centres = factors[kept, None], batch.centre[-1] + errors[kept] @ gains[:, None]

    shape = sd * batch.shapes[int(batch.new_site[-1])]
    ends = factors * scale.unscaled(centres + np.interp([1e-4, 1 - 1e-4], CHANCES, shape))
    results = np.linspace(ends.min() ** 0.25, ends.max() ** 0.25, _RESULTS) ** 4
    shares = chances[kept] @ np.interp(scale.scaled(results / factors) - centres, shape, CHANCES)
    return Forecast(results, shares, float(errors[len(errors) // 2] @ weights))


def _at_face_value(batch: Distribution, breaks: list[Array]) -> Forecast:
    counts, means = np.array([len(own) for own in breaks]), np.array([_robust_mean(own) for own in breaks])
    found = _conditioned(batch, means, counts)
    if len(breaks) == 1:
        return found
    # A batch can lose its strength, so sound earlier breaks may lift the forecast of the latest one only so far.
    latest = _conditioned(batch.take(np.array([-2, -1])), means[-1:], counts[-1:])
    lifted = latest._replace(results=PRESET.most_lift * latest.results)
    results = np.union1d(found.results, lifted.results)
    shares = np.maximum(found.shares_below(results), lifted.shares_below(results))
    return Forecast(results, shares, min(found.surprise, latest.surprise))


def _robust_mean(specimens: Array) -> float:
    """Of two specimens, the lower is the middle one."""
    middle = np.sort(specimens)[(len(specimens) - 1) // 2]
    return float(specimens.clip(middle / PRESET.widest_specimens, middle * PRESET.widest_specimens).mean())


def without_disputes(batch: Distribution) -> Distribution:
    """With the process's own mean at each early age where the model is far from it.

    A poor model's doubt there would otherwise excuse any break, even one that crumbled.
    """
    share = (batch.disagreement / batch.sd) ** 2
    # A model that errs one way early and the other way late would cancel the break's weight, so less counts there.
    disputed = share > np.where(batch.disagreement * batch.disagreement[-1] < 0, 0.1, 0.5)
    disputed[-1] = False
    if not disputed.any():
        return batch
    return replace(
        batch,
        centre=np.where(disputed, batch.posterior.marginal(batch.points)[0], batch.centre),
        law_variance=np.maximum(batch.law_variance - disputed * batch.disagreement**2, 0),
        disagreement=np.where(disputed, 0, batch.disagreement),
    )


def highest_usual(batch: Distribution) -> Array:
    """The result above which a break of each case may be a slip."""
    return batch.scale.unscaled(batch.centre + PRESET.unusual_break * batch.sd)


def given_breaks(batch: Distribution, breaks: list[Array]) -> Forecast:
    """`batch` holds the mix at each early age, and then at the later one. `breaks` holds the specimens of each."""
    found, highest = _at_face_value(batch, breaks), highest_usual(batch)
    high = sum(int((own > most).sum()) for own, most in zip(breaks, highest))
    if not high:
        return found
    # One high break must not pass a batch by itself.
    capped = _at_face_value(batch, [np.minimum(own, most) for own, most in zip(breaks, highest)])
    results, false = np.union1d(found.results, capped.results), PRESET.false_high_breaks**high
    shares = false * capped.shares_below(results) + (1 - false) * found.shares_below(results)
    return Forecast(results, shares, found.surprise)
