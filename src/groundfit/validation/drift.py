"""Results that move with the date: finding them, and scoring forward in time."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from groundfit.core.drift import Drift
from groundfit.core.sample import Array, Sample, derive_seed
from groundfit.learn.recipes import Recipe
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.tables.dates import Dates
from groundfit.tables.partitions import count_distinct
from groundfit.validation.crossval import train

_FALSE_ALARMS = 0.004  # for each of the two tests
_FEWEST_TESTS, _FEWEST_DATES = 12, 6
_WAVES = 4
_ORIGINS = (0.5, 0.6, 0.7, 0.8)  # the shares of the tests that each forward fit learns from


@dataclass(frozen=True, eq=False)
class Forward:
    """Predictions of later tests from earlier ones. A row appears once for each fit that came before it."""

    rows: Array
    predictions: Array  # (1, rows, 1)
    baseline: Array  # the same, for the average of the earlier tests


def _means(values: Array, codes: Array) -> Array:
    return np.bincount(codes, values) / np.bincount(codes)


def find_drift(sample: Sample, errors: Array, dates: Dates) -> Drift | None:
    """Tests the ranks of held-out errors for a trend with the date, and then for slow waves.

    Tests of one day may share a batch, so each date counts once. Only peers are compared, so that what differs
    between sites is not taken for drift.
    """
    dated = ~np.isnan(dates.times)
    _, date = np.unique(dates.times[dated], return_inverse=True)
    _, peer = np.unique(dates.peers[dated], return_inverse=True)
    days = date.max() + 1
    if days < _FEWEST_DATES or count_distinct(sample.groups[dated], date) < _FEWEST_TESTS:
        return None
    freedom = days * (1 - (peer.max() + 1) / count_distinct(peer, date))

    def by_date(values: Array) -> Array:
        return _means(values - _means(values, peer)[peer], date)

    _, tie, ties = np.unique(errors[dated], return_inverse=True, return_counts=True)
    ranks = by_date((ties.cumsum() - ties / 2)[tie])
    position = (date + 0.5) / days
    trend = by_date(position)
    if _p_value(ranks, trend[:, None], freedom) < _FALSE_ALARMS:
        return Drift(dates.header, int(np.sign(ranks @ trend)))
    waves = np.column_stack([by_date(np.cos(np.pi * k * position)) for k in range(1, _WAVES + 1)])
    return Drift(dates.header, 0) if _p_value(ranks, waves, freedom) < _FALSE_ALARMS else None


def _p_value(y: Array, features: Array, freedom: float) -> float:
    """Of the F test that centred features explain nothing."""
    from scipy.special import fdtrc

    slopes = features.shape[1]
    if freedom - slopes < 3 or np.abs(y).max() < 1e-9:
        return 1.0
    left = ((y - features @ np.linalg.lstsq(features, y)[0]) ** 2).sum()
    ratio = max(y @ y - left, 0) / slopes / max(left / (freedom - slopes), 1e-300)
    return float(fdtrc(slopes, freedom - slopes, ratio))


def _predict_later(recipe: Recipe, earlier: Sample, later: Array, seed: int) -> Array:
    return train(recipe, earlier, seed).predictor.predict(later)


def validate_forward(recipe: Recipe, sample: Sample, times: Array, seed: int, running: Running) -> Forward:
    """Each fit predicts every later test, so that it looks as far ahead as the final model must."""
    starts = times[~np.isnan(times)]
    cuts = np.quantile(starts, _ORIGINS, method="lower")
    cuts = np.unique(np.minimum(cuts, starts[starts < starts.max()].max()))
    pairs = [(np.flatnonzero(times <= cut), np.flatnonzero(times > cut)) for cut in cuts]
    tasks = [
        partial(_predict_later, recipe, sample.take(earlier), sample.X[later], derive_seed(seed, "forward", origin))
        for origin, (earlier, later) in enumerate(pairs)
    ]
    origins = np.concatenate([np.full(len(later), origin) for origin, (_, later) in enumerate(pairs)])
    averages = np.array([sample.y[earlier].mean() for earlier, _ in pairs])
    return Forward(
        rows=np.concatenate([later for _, later in pairs]),
        predictions=np.concatenate(run_tasks(tasks, running))[None],
        baseline=averages[origins][None, :, None],
    )
