"""From a model's tests and its held-out predictions to its posterior and its calibrations."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from groundfit.core.question import Question
from groundfit.core.sample import Array, Sample
from groundfit.learn.folds import thin_rows
from groundfit.tables.partitions import equal_rows
from groundfit.validation.calibration import group_votes
from groundfit.validation.predictive.calibration import Calibration, HeldOutErrors, calibrate
from groundfit.validation.predictive.posterior import Posterior
from groundfit.validation.predictive.preset import PRESET
from groundfit.validation.predictive.process import Points, Process, at_one_site

_MOST_ROWS = 600  # a prediction costs the square of these; beyond them, held-out errors make up for the rest
_FEWEST_MEASURED = 5


def measured_rows(sample: Sample) -> Array:
    """The tests that a process learns from. It takes bounds such as `<0.5` as results only if few others are left."""
    measured = np.arange(len(sample)) if sample.censored is None else np.flatnonzero(sample.censored == 0)
    return measured if len(measured) >= _FEWEST_MEASURED else np.arange(len(sample))


def by_mix(sample: Sample, question: Question, age: int | None) -> Sample | None:
    """With its mixes as its groups, if they were too few to hold out and each age was a group instead.

    The ages of one mix share its batch, and a case to predict is a new batch. None if the groups are right already.
    """
    if question.kind != "new_age" or age is None or sample.X.shape[1] == 1:
        return None
    mixes = equal_rows(np.delete(sample.X, age, axis=1))
    return replace(sample, groups=mixes) if mixes.any() else None


class Evidence:
    """A model's tests, as a process sees them."""

    def __init__(self, process: Process, sample: Sample, sites: Array | None) -> None:
        self.process = process
        self.sample = sample
        features = process.features(sample.X)
        self.points = at_one_site(features) if sites is None else Points(features, sites)
        measured = measured_rows(sample)
        self.rows = measured[thin_rows(sample.take(measured), _MOST_ROWS, 0)]

    @cached_property
    def posterior(self) -> Posterior:
        rows = self.rows
        return Posterior(self.process, self.points.take(rows), self.sample.y[rows], self.sample.groups[rows])

    def held_out(self, folds: Array, predictions: Array | None, groups: Array) -> HeldOutErrors:
        """`folds` and the model's `predictions` have a row for each repeat. Without those, the posterior's stand in."""
        sample, scale = self.sample, self.process.scale
        mean, variance = np.empty((2, *folds.shape))
        for repeat, assigned in enumerate(folds):
            for fold in range(assigned.max() + 1):
                held = np.flatnonzero(assigned == fold)
                given = self.posterior.take(np.flatnonzero(assigned[self.rows] != fold))
                mean[repeat, held], variance[repeat, held] = given.marginal(self.points.take(held))
        return HeldOutErrors(
            result=np.tile(scale.scaled(sample.y), len(folds)),
            estimate=(mean if predictions is None else scale.scaled(predictions)).ravel(),
            mean=mean.ravel(),
            variance=variance.ravel() + self.posterior.noise_variance,
            votes=group_votes(replace(sample, groups=groups), len(folds)),
            censored=np.tile(np.zeros(len(sample)) if sample.censored is None else sample.censored, len(folds)),
        )

    def calibrate_tested_site(self, errors: HeldOutErrors) -> Calibration:
        return calibrate(errors, self.process.freedom, self.sample.group_count, PRESET.prior_groups)

    def calibrate_new_site(self, folds: Array, predictions: Array | None, tested: Calibration) -> Calibration:
        """From one repeat in which whole sites were held out. Each site has one vote."""
        sites, groups = self.points.sites, self.sample.group_count
        errors = self.held_out(folds, predictions, sites)
        # The process was tuned on these very sites, so its mean would look better than it is at a new one.
        errors = errors._replace(mean=errors.estimate)
        scores = (errors.result - errors.estimate) / np.sqrt(errors.variance)
        site_means = np.bincount(sites, errors.votes * scores)
        between = float(site_means @ site_means / (errors.votes @ scores**2 + 1e-300))
        # Satterthwaite's, for a variance that is part between sites and part within them.
        freedom = 1 / (between**2 / (len(site_means) - 1) + (1 - between) ** 2 / (groups - 1))
        found = calibrate(errors, min(freedom, PRESET.site_freedom), groups, PRESET.prior_sites)
        weight = PRESET.process_weight.mean if predictions is None else 0.0
        # A few sites may agree by luck, but specimens scatter no less at a new one.
        return replace(found, process_weight=weight, size=max(found.size, tested.size))


def with_drift(calibration: Calibration, plain: HeldOutErrors, forward: HeldOutErrors) -> Calibration:
    """What the errors forward in time have beyond the plain ones is a level that a whole batch shares."""
    _, sd = plain.standardised(calibration)
    excess = np.average((forward.result - forward.estimate) ** 2 - sd**2, weights=forward.votes)
    return replace(calibration, drift_variance=max(float(excess), 0))
