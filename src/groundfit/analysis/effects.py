"""How the target follows the inputs: effect curves and surfaces."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from groundfit.analysis.importance import Function, steps, sweep
from groundfit.core.ordering import sort_rows
from groundfit.core.sample import Array, Sample
from groundfit.model.model import Model

_CURVE_POINTS, _CURVE_ROWS = 25, 60
_INDIVIDUAL_CURVES, _PAIR_ROWS = 200, 40
_GRID = 45  # points along each side of a surface


def effect_curve(model: Model, column: int) -> tuple[Array, Array]:
    """Values of one input, and the prediction at each averaged over the tests (partial dependence)."""
    sample = model.sample
    if sample.levels[column]:
        values = steps(sample, column, _CURVE_POINTS)
    else:
        values = np.linspace(model.domain.low[column], model.domain.high[column], _CURVE_POINTS)
    return values, sweep(model.estimate, _some_rows(sample, _CURVE_ROWS), column, values).mean(axis=1)


def surface(model: Model, first: int, second: int) -> tuple[Array, Array, Array, Array]:
    """Two inputs' values, the predictions on their grid, and which are in the domain. A central test sets the rest."""
    domain = model.domain
    medians = np.nanmedian(domain.tests, axis=0, keepdims=True).round(12)
    _, nearest = domain.nearest_tests(medians, 1)
    across = np.linspace(domain.low[first], domain.high[first], _GRID)
    up = np.linspace(domain.low[second], domain.high[second], _GRID)
    X = np.tile(domain.tests[nearest[0, 0]], (_GRID * _GRID, 1))
    X[:, first] = np.tile(across, _GRID)
    X[:, second] = np.repeat(up, _GRID)
    return across, up, model.estimate(X).reshape(_GRID, _GRID, -1), domain.place(X).inside.reshape(_GRID, _GRID)


class Dependence(NamedTuple):
    """One input's individual curves. Their mean is the partial dependence."""

    values: Array
    curves: Array  # (values, rows, outputs)


class Interaction(NamedTuple):
    first: int
    second: int
    strength: float  # the root mean square of what the pair does beyond its two separate effects


def _some_rows(sample: Sample, count: int) -> Array:
    return sort_rows(sample).X[np.random.default_rng(0).permutation(len(sample))[:count]]


def dependence(function: Function, sample: Sample, column: int) -> Dependence:
    values = steps(sample, column, _CURVE_POINTS)
    return Dependence(values, sweep(function, _some_rows(sample, _INDIVIDUAL_CURVES), column, values))


def _joint(function: Function, X: Array, first: int, second: int, across: Array, up: Array) -> Array:
    """The mean prediction as (up, across, outputs)."""
    altered = np.tile(X, (len(up), 1, 1))
    altered[:, :, second] = up[:, None]
    predicted = sweep(function, altered.reshape(-1, X.shape[1]), first, across)
    return predicted.reshape(len(across), len(up), len(X), -1).mean(axis=2).swapaxes(0, 1)


def pair_dependence(function: Function, sample: Sample, first: int, second: int) -> tuple[Array, Array, Array]:
    """Two inputs' values, and the partial dependence on their grid."""
    across, up = steps(sample, first, _CURVE_POINTS), steps(sample, second, _CURVE_POINTS)
    return across, up, _joint(function, _some_rows(sample, _PAIR_ROWS), first, second, across, up)


def interactions(function: Function, sample: Sample, columns: Sequence[int]) -> list[Interaction]:
    """Every pair of these inputs, strongest first, each input taken at eight quantiles of its tests."""
    X, shares = _some_rows(sample, _PAIR_ROWS), (np.arange(8) + 0.5) / 8
    typical = {j: np.nanquantile(sample.X[:, j], shares, method="inverted_cdf") for j in columns}
    found = []
    for first, second in combinations(columns, 2):
        joint = _joint(function, X, first, second, typical[first], typical[second])
        beyond = joint - joint.mean(axis=0) - joint.mean(axis=1, keepdims=True) + joint.mean(axis=(0, 1))
        found.append(Interaction(first, second, float(np.sqrt((beyond**2).mean()))))
    return sorted(found, key=lambda pair: -pair.strength)


def leading_inputs(sample: Sample, importance: Array) -> list[int]:
    """The positions of the six most important inputs that vary."""
    varied = [j for j, values in enumerate(sample.X.T) if len(np.unique(values[~np.isnan(values)])) > 1]
    return sorted(varied, key=lambda j: -importance[j])[:6]
