"""Validates one recipe for each question that its table raises: a new mix, a new site, and a later date."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from groundfit.core.drift import Drift
from groundfit.core.errors import InputError
from groundfit.core.question import Question
from groundfit.core.sample import Array, Sample
from groundfit.learn.metrics import Scores, score_with_errors, within_bounds
from groundfit.learn.recipes import Recipe, find_recipe
from groundfit.parallel.blas import one_thread
from groundfit.parallel.tasks import Running
from groundfit.tables.groups import Grouping
from groundfit.validation.calibration import ClassCalibration, calibrate_classes, group_votes
from groundfit.validation.crossval import OutOfFold, beats_baseline, cross_validate
from groundfit.validation.domain import Domain, learn_domain
from groundfit.validation.drift import Forward, find_drift, validate_forward
from groundfit.validation.new_sites import plan_site_folds, sites_stay_whole
from groundfit.validation.predictive.assessing import Evidence, by_mix, with_drift
from groundfit.validation.predictive.calibration import Calibration, HeldOutErrors
from groundfit.validation.predictive.process import Process
from groundfit.validation.predictive.tuning import tune_process


class Scored(NamedTuple):
    scores: Scores
    errors: Scores  # one standard error of each
    baseline: Scores


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Everything that had to be fitted. Scores and calibration follow from it at little cost."""

    model: OutOfFold
    baseline: OutOfFold
    site_model: OutOfFold | None = None
    site_baseline: OutOfFold | None = None
    drift: Drift | None = None
    forward: Forward | None = None


class Calibrated(NamedTuple):
    tested: Calibration | ClassCalibration
    new_site: Calibration | ClassCalibration | None  # None unless whole sites were held out
    process: Process | None = None  # for a number
    errors: HeldOutErrors | None = None  # of the first repeat, for a number


@dataclass(frozen=True, eq=False)
class Assessment:
    domain: Domain
    beats_baseline: bool
    tested: Scored  # for a new case at a tested site
    new_site: Scored | None  # None without sites, or with too few
    calibrated: Calibrated


def succeeded(outcome: OutOfFold | Exception) -> OutOfFold:
    if isinstance(outcome, MemoryError):
        raise InputError(
            "out_of_memory",
            "There is not enough memory for this model.",
            "Lower {option.jobs}, or use a smaller model.",
        )
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def hold_out(
    recipe: Recipe,
    sample: Sample,
    grouping: Grouping,
    folds: Array,
    seed: int,
    running: Running,
    done: OutOfFold | None = None,
) -> HeldOut:
    """Sites cost one more repeat in the same list of tasks. Forward fits are made only once drift is found.

    `done` holds the recipe's predictions on `folds`, if they have been made already.
    """
    site_folds = plan_site_folds(sample, grouping.site_map, seed)
    all_folds = folds if site_folds is None else np.vstack([folds, site_folds])
    recipes = {"model": recipe, "baseline": find_recipe("baseline")}
    earlier = {"model": done} if done else None
    outcomes = cross_validate(recipes, sample, all_folds, seed, running, finish=["model"], earlier=earlier)
    held = HeldOut(succeeded(outcomes["model"]), succeeded(outcomes["baseline"]))
    if site_folds is not None:
        model, site_model = held.model.split(len(folds))
        baseline, site_baseline = held.baseline.split(len(folds))
        held = HeldOut(model, baseline, site_model, site_baseline)

    if sample.classes or grouping.dates is None:
        return held
    errors = sample.y - within_bounds(sample, held.model.predictions).mean(axis=0)[:, 0]
    drift = find_drift(sample, errors, grouping.dates)
    if drift is None:
        return held
    forward = validate_forward(recipe, sample, grouping.dates.times, seed, replace(running, progress=None))
    return replace(held, drift=drift, forward=forward)


def _scored(sample: Sample, predictions: Array, baseline: Array) -> Scored:
    scores, errors = score_with_errors(sample, predictions)
    return Scored(scores, errors, score_with_errors(sample, baseline)[0])


def _calibrate_classes(sample: Sample, sites: Array | None, held: HeldOut) -> Calibrated:
    tested = calibrate_classes(sample, held.model.predictions)
    if sites is None or held.site_model is None:
        return Calibrated(tested, None)
    return Calibrated(tested, calibrate_classes(replace(sample, groups=sites), held.site_model.predictions, tested))


def _calibrate_numbers(
    sample: Sample, sites: Array | None, age: int | None, question: Question, held: HeldOut
) -> Calibrated:
    mixes = by_mix(sample, question, age)
    sample = mixes or sample
    evidence = Evidence(tune_process(sample, sites, age), sample, sites)
    if mixes:  # the model was never tried on a new mix, so only the process can be
        errors = evidence.held_out(mixes.groups[None], None, mixes.groups)
    else:
        errors = evidence.held_out(held.model.folds, held.model.predictions, sample.groups)
    tested, new_site = evidence.calibrate_tested_site(errors), None
    if held.forward:
        plain = errors.take(held.forward.rows)
        estimate = evidence.process.scale.scaled(held.forward.predictions.ravel())
        forward = plain._replace(estimate=estimate, votes=group_votes(sample.take(held.forward.rows), 1))
        tested = with_drift(tested, plain, forward)
    if held.site_model:
        new_site = evidence.calibrate_new_site(held.site_model.folds, held.site_model.predictions, tested)
    return Calibrated(tested, new_site, evidence.process, errors.take(np.arange(len(sample))))


def assess(sample: Sample, grouping: Grouping, age: int | None, held: HeldOut) -> Assessment:
    """Scores and calibration, from the held-out predictions. `age` is the position of the age among the inputs."""
    site_map = grouping.site_map
    sites = site_map.codes if site_map else None
    with one_thread():
        domain = learn_domain(sample, held.model.folds)
        tested = _scored(sample, held.model.predictions, held.baseline.predictions)
        if held.forward:
            ahead = _scored(sample.take(held.forward.rows), held.forward.predictions, held.forward.baseline)
            tested = max(tested, ahead, key=lambda scored: scored.scores["rmse"])
        if sample.classes:
            calibrated = _calibrate_classes(sample, sites, held)
        else:
            calibrated = _calibrate_numbers(sample, sites, age, grouping.question, held)

        new_site = None
        if site_map and held.site_model and held.site_baseline:
            by_site = replace(sample, groups=site_map.codes)
            new_site = _scored(by_site, held.site_model.predictions, held.site_baseline.predictions)
        elif site_map and sites_stay_whole(sample, site_map):
            new_site, calibrated = tested, calibrated._replace(new_site=calibrated.tested)
        has_skill = beats_baseline(sample, held.model, held.baseline)
    return Assessment(domain, has_skill, tested, new_site, calibrated)
