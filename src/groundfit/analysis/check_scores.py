"""What `check` takes from a model's uncertainty. No other part of it reads that."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.learn.metrics import Scores
from groundfit.model.model import Model


class Claims(NamedTuple):
    scores: Scores
    groups: int  # the independent tests from which the model's uncertainty was estimated


def claims_of(model: Model, new_site: Array) -> Claims:
    provenance = model.provenance
    scores = provenance.site_scores if provenance.site_scores and new_site.mean() > 0.5 else provenance.scores
    return Claims(scores, model.calibration.groups)


def normal_scores(model: Model, X: Array, y: Array, source: Array | None) -> Array:
    """How many claimed standard deviations each result lies above its prediction."""
    level = model.level(None)
    answer = model.answer(X, level, source)
    predicted = answer["prediction"]
    # An interval is cut off at zero, and then only its upper side shows its width.
    below = (y < predicted) & (answer["lower"] != 0)
    reach = np.where(below, predicted - answer["lower"], answer["upper"] - predicted)
    claimed = claims_of(model, answer["new_site"]).scores["rmse"]
    deviation = np.where(np.isnan(reach), claimed, reach / NormalDist().inv_cdf((1 + level) / 2))
    # Far from the tests an interval is very wide, and would excuse even a gross miss.
    deviation = np.where(answer["in_domain"], deviation, np.minimum(deviation, 2 * claimed))
    return (y - predicted) / np.maximum(deviation, 1e-9 * np.abs(model.results).max())
