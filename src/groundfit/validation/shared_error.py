"""The part of a model's error that batches of the same mix, or of like mixes, have in common.

A sound model is still a little wrong at each mix, and repeating that mix does not average this out. So the batches'
scores are taken as `features @ weights + noise`, where the weights are independent and standard normal.
"""

import numpy as np

from groundfit.core.sample import Array

_REACH = 0.5  # of the tested range: the distance at which the correlation of two mixes' errors falls to 1/e
_COMMON, _COMMON_AT_NEW_SITE = 0.1, 0.7  # the share of the variance that all mixes have in common
_UNEXPLAINED, _MOST_FEATURES = 0.1, 200


def shared_features(places: Array, new_site: Array, batches: Array) -> Array:
    """A row for each batch. `places` are the results' inputs as shares of their tested ranges, in date order.

    This is an incomplete Cholesky factor of the errors' correlation. A batch's row depends on earlier batches only.
    """
    features = np.zeros((_MOST_FEATURES, len(places)))
    unexplained, used = np.ones(len(places)), 0
    while used < _MOST_FEATURES and unexplained.max() > _UNEXPLAINED:
        first = int(np.argmax(unexplained > _UNEXPLAINED))
        correlation = np.exp(-np.linalg.norm(places[first:] - places[first], axis=1) / _REACH)
        explained = features[:used, first] @ features[:used, first:]
        features[used, first:] = (correlation - explained) / np.sqrt(unexplained[first])
        unexplained -= features[used] ** 2
        used += 1

    common = np.where(new_site, _COMMON_AT_NEW_SITE, _COMMON)
    by_result = np.vstack([np.sqrt(common), np.sqrt(1 - common) * features[:used]])
    return np.column_stack([np.bincount(batches, feature) for feature in by_result]) / np.bincount(batches)[:, None]
