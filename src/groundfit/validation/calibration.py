"""Class probabilities and sets, calibrated on grouped out-of-fold predictions (conformal prediction).

Each group has one vote however many rows and repeats it has, so G groups support levels up to G / (G + 1).
"""

from dataclasses import dataclass

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.learn.predictors.base import softmax
from groundfit.validation.levels import check_level, groups_needed


@dataclass(frozen=True, eq=False)
class Quantiles:
    scores: Array  # ascending
    shares: Array  # the share of the votes at or below each score
    groups: int

    def at(self, level: float) -> float:
        """The conformal quantile: a new score is at most this, with a chance of `level` or more."""
        share = check_level(level, self.groups) * (self.groups + 1) / self.groups
        return float(self.scores[min(int(self.shares.searchsorted(share - 1e-9)), len(self.scores) - 1)])

    def supports(self, level: float) -> bool:
        return self.groups >= groups_needed(level)


def group_votes(sample: Sample, repeats: int) -> Array:
    _, group, sizes = np.unique(sample.groups, return_inverse=True, return_counts=True)
    return np.tile(1 / sizes[group], repeats) / repeats


def _quantiles(scores: Array, votes: Array, groups: int) -> Quantiles:
    order = scores.argsort(kind="stable")
    return Quantiles(scores[order], votes[order].cumsum() / votes.sum(), groups)


@dataclass(frozen=True, eq=False)
class ClassCalibration:
    """Temperature scaling: sharpens or softens probabilities without changing their order."""

    sharpness: float  # the inverse of the temperature
    doubt: float  # added to each class first: a few dozen tests cannot show that anything is impossible
    surprises: Quantiles  # nonconformity scores: minus the probability that was given to the true class
    by_class: tuple[Quantiles, ...] = ()  # the same for each class alone (Mondrian); version 1 files have none

    @property
    def groups(self) -> int:
        return self.surprises.groups

    def probabilities(self, raw: Array) -> Array:
        return _temper(raw, self.sharpness, self.doubt)

    def plausible(self, probabilities: Array, level: float) -> Array:
        """Each class is kept in `level` of its own cases. One too rare to show that is never ruled out."""
        limits = [own.at(level) if own.supports(level) else np.inf for own in self.by_class]
        likely_enough = -probabilities <= (np.array(limits) if limits else self.surprises.at(level))
        likeliest = probabilities == probabilities.max(axis=1, keepdims=True)
        return likely_enough | likeliest


def _temper(raw: Array, sharpness: float, doubt: float) -> Array:
    return softmax(sharpness * np.log(raw + doubt))


def _fit_sharpness(raw: Array, codes: Array, votes: Array, doubt: float) -> float:
    def negative_log_posterior(sharpness: float) -> float:
        negative_log_prior = np.log(sharpness) ** 2 / 0.5
        log_likelihood = votes @ np.log(_temper(raw, sharpness, doubt)[np.arange(len(raw)), codes])
        return negative_log_prior - log_likelihood

    return float(min(np.geomspace(0.05, 5, 61), key=negative_log_posterior))


def calibrate_classes(sample: Sample, predictions: Array, like: ClassCalibration | None = None) -> ClassCalibration:
    """With `like`, the probabilities are tempered as there, and only the sets are calibrated."""
    repeats = len(predictions)
    raw, codes = predictions.reshape(-1, sample.classes), np.tile(sample.codes, repeats)
    votes = group_votes(sample, repeats)
    doubt = like.doubt if like else max(0.5 / sample.group_count, 0.005)
    sharpness = like.sharpness if like else _fit_sharpness(raw, codes, votes, doubt)
    surprises = -_temper(raw, sharpness, doubt)[np.arange(len(raw)), codes]
    by_class = []
    for code in range(sample.classes):
        members = sample.take(sample.codes == code)
        if len(members):
            by_class.append(_quantiles(surprises[codes == code], group_votes(members, repeats), members.group_count))
        else:
            by_class.append(Quantiles(np.zeros(1), np.ones(1), 0))
    return ClassCalibration(sharpness, doubt, _quantiles(surprises, votes, sample.group_count), tuple(by_class))
