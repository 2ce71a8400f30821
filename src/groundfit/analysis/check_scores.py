"""What `check` takes from a model's uncertainty. No other part of it reads that."""

from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.learn.metrics import Scores, within_bounds
from groundfit.model.model import Model


class Claims(NamedTuple):
    scores: Scores
    groups: int  # the independent tests from which the model's uncertainty was estimated


def claims_of(model: Model, new_site: Array) -> Claims:
    provenance = model.provenance
    scores = provenance.site_scores if provenance.site_scores and new_site.mean() > 0.5 else provenance.scores
    return Claims(scores, model.calibration.groups)


def errors_of(sample: Sample, predicted: Array) -> Array:
    """Predicted less measured. A bound that the prediction respects counts as no error."""
    return within_bounds(sample, predicted[:, None])[:, 0] - sample.y


def normal_scores(model: Model, X: Array, y: Array, source: Array | None) -> Array:
    """Each result's normal score in the model's predictive distribution. A weak result is negative."""
    distribution = model.distribution(X, source)
    scores = distribution.score(y)
    plain = (y - distribution.estimate) / (claims_of(model, distribution.new_site).scores["rmse"] + 1e-300)
    # Outside the tested data the distribution is wide. So that this cannot hide a large error, a result there is
    # judged against at most twice the model's RMSE.
    scores = np.where(~model.place(X, source).inside & (np.abs(plain / 2) > np.abs(scores)), plain / 2, scores)
    # With too few sites to judge a new one, the RMSE is all that the model claims.
    return np.where(distribution.new_site & (model.site_calibration is None), plain, scores)
