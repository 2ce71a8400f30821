"""The predictive distribution of a model from a file of format 1 or 2, learnt from the tests that the file holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.sample import derive_seed
from groundfit.learn.folds import assign_folds
from groundfit.parallel.blas import one_thread
from groundfit.validation.new_sites import plan_site_folds
from groundfit.validation.predictive.assessing import Evidence, by_mix, with_drift
from groundfit.validation.predictive.tuning import tune_process
from groundfit.validation.reference_domain import ReferenceDomain

if TYPE_CHECKING:
    from groundfit.model.model import Model


def with_distribution(model: Model) -> Model:
    """Where the file lacks the model's held-out predictions, those of the process are used."""
    sample, provenance, domain = model.sample, model.provenance, model.domain
    if model.borrowed:
        groups = len(domain.wider.tests) if isinstance(domain, ReferenceDomain) else sample.group_count
        return replace(model, calibration=model.borrowed.calibration(groups))

    mixes = by_mix(sample, provenance.question, domain.age)
    sample = mixes or sample
    with one_thread():
        evidence = Evidence(tune_process(sample, model.sites, domain.age), sample, model.sites)
        folds = assign_folds(sample, provenance.folds, derive_seed(provenance.seed, "outer", 0))
        errors = evidence.held_out(folds[None], None if mixes else model.held_out, sample.groups)
        calibration = evidence.calibrate_tested_site(errors)
        if provenance.drift and model.held_out is not None:  # the score is then the one forward in time
            worse = provenance.scores["rmse"] / np.sqrt(np.mean((model.held_out - sample.y) ** 2))
            forward = errors._replace(estimate=errors.result + worse * (errors.estimate - errors.result))
            calibration = with_drift(calibration, errors, forward)
        site_calibration = calibration if provenance.site_scores else None
        site_folds = plan_site_folds(sample, model.site_map, provenance.seed)
        if site_folds is not None:
            site_calibration = evidence.calibrate_new_site(site_folds[None], None, calibration)
    return replace(model, process=evidence.process, calibration=calibration, site_calibration=site_calibration)
