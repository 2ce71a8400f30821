"""How much each original input matters. Each measure returns values and their standard errors."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.ordering import sort_rows, sort_sample
from groundfit.core.sample import Array, Sample
from groundfit.learn.families.family import Fit
from groundfit.learn.metrics import resample_groups
from groundfit.learn.predictors.base import Predictor
from groundfit.learn.predictors.encoding import Encoder
from groundfit.learn.predictors.network import Network
from groundfit.learn.recipes import Recipe
from groundfit.learn.settings import Settings

Function = Callable[[Array], Array]
Measured = tuple[Array, Array]
Part = TypeVar("Part")


def _walk(value: object) -> Iterator[object]:
    yield value
    if is_dataclass(value):
        for field in fields(value):
            yield from _walk(getattr(value, field.name))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _walk(item)


def find_part(predictor: Predictor, kind: type[Part]) -> Part | None:
    """The first part of this kind inside a predictor, or None."""
    return next((part for part in _walk(predictor) if isinstance(part, kind)), None)


def require_part(predictor: Predictor, kind: type[Part]) -> Part:
    """The first part of this kind, in a predictor that is known to have one."""
    part = find_part(predictor, kind)
    if part is None:
        raise LookupError(kind.__name__)
    return part


def shares(values: Array) -> Array:
    positive = np.maximum(values, 0)
    total = positive.sum(axis=-1, keepdims=True)
    return positive / np.where(total > 0, total, 1)


def mean_and_error(draws: Array) -> Measured:
    return draws.mean(axis=0), draws.std(axis=0, ddof=1) / np.sqrt(len(draws))


def connection_weights(predictor: Predictor) -> Array:
    """The slurry paper's measure: the signed sum over paths comes first, so paths can cancel."""
    network = find_part(predictor, Network)
    if network is None:
        raise InputError(
            "needs_network", "Connection weights need a network (a bp model).", "Use {option.method:permutation}."
        )
    encoder = require_part(predictor, Encoder)
    paths = reduce(np.matmul, (matrix for matrix, _ in reversed(network.layers)))
    by_feature = np.where(encoder.scale != 0, np.abs(paths).sum(axis=0), 0)  # a constant feature has no effect
    return shares(np.bincount(encoder.source, by_feature))


def impurity(fit: Fit) -> Array:
    if "impurity" not in fit.notes:
        raise InputError(
            "needs_trees",
            "Impurity importance needs a tree, forest or boosting model.",
            "Use {option.method:permutation}.",
        )
    return np.array(fit.notes["impurity"])


# These are read off a fit, so their errors come from `refit_errors`.
PAPER_MEASURES: dict[str, Callable[[Fit], Array]] = {
    "connection": lambda fit: connection_weights(fit.predictor),
    "impurity": impurity,
}


def refit_errors(recipe: Recipe, chosen: Settings, sample: Sample, measure: Callable[[Fit], Array]) -> Array:
    """The scatter of a measure over refits on resampled groups, with the settings that the fit chose."""
    family = recipe.family
    used = {**family.defaults, **recipe.settings, **chosen}
    settings = {name: used[name] for name in family.defaults}
    ordered = sort_sample(sample)
    sample, draws = ordered.sample, []
    for seed, weights in enumerate(resample_groups(sample)[:8]):
        copies = np.round(weights / weights[weights > 0].min()).astype(int)
        rows = np.repeat(np.arange(len(sample)), copies)
        if np.ptp(sample.y[rows]):
            draws.append(measure(family.fit(sample.take(rows), settings, seed)))
    return np.std(draws, axis=0, ddof=1)[ordered.places]


def steps(sample: Sample, column: int, count: int) -> Array:
    """Evenly spaced values across an input's range, or each of its categories."""
    if sample.levels[column]:
        return np.arange(sample.levels[column], dtype=float)
    values = sample.X[:, column]
    return np.linspace(np.nanmin(values), np.nanmax(values), count)


def sweep(function: Function, X: Array, column: int, values: Array) -> Array:
    """Predictions as (values, rows, outputs), with one input set to each value in every row."""
    altered = np.tile(X, (len(values), 1, 1))
    altered[:, :, column] = values[:, None]
    return function(altered.reshape(-1, X.shape[1])).reshape(len(values), len(X), -1)


def sensitivity(function: Function, sample: Sample, rng: np.random.Generator) -> Measured:
    """The jet-grout paper's measure: how far the average prediction moves over seven values of each input."""
    X = sort_rows(sample).X[rng.permutation(len(sample))[:500]]
    bootstrap = rng.multinomial(len(X), np.full(len(X), 1 / len(X)), 50)
    weights = np.vstack([np.ones(len(X)), bootstrap]) / len(X)  # the rows as they are, then each resample
    scores = []
    for column in range(X.shape[1]):
        predicted = sweep(function, X, column, steps(sample, column, 7))
        averages = np.einsum("br,vrk->bvk", weights, predicted)  # (resamples, values, outputs)
        deviations = np.abs(averages - np.median(averages, axis=1, keepdims=True))
        scores.append(deviations.mean(axis=1).sum(axis=1))
    resampled = shares(np.array(scores).T)
    return resampled[0], resampled[1:].std(axis=0)


def shapley(function: Function, case: Array, background: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Values as (inputs, outputs), their errors, and the base: the mean prediction that they add to.

    Each draw walks from a tested row to the case one input at a time, so its steps add up exactly.
    """
    width = len(case)
    starts = background[rng.permutation(len(background))[:500]]
    starts = np.tile(starts, (max(1, 400 // len(starts)), 1))
    turns = rng.permuted(np.tile(np.arange(width), (len(starts), 1)), axis=1)  # when each input takes the case's value

    # Antithetic pairs: each start is walked in one order and in its reverse.
    starts = np.repeat(starts, 2, axis=0)
    turns = np.stack([turns, width - 1 - turns], axis=1).reshape(-1, width)

    switched = turns[:, None, :] < np.arange(width + 1)[:, None]
    walks = np.where(switched, case, starts[:, None, :])  # (walks, steps, inputs)
    predicted = function(walks.reshape(-1, width)).reshape(len(starts), width + 1, -1)
    gains = np.take_along_axis(np.diff(predicted, axis=1), turns[:, :, None], axis=1)
    pair_means = gains.reshape(-1, 2, *gains.shape[1:]).mean(axis=1)
    values, errors = mean_and_error(pair_means)
    return values, errors, predicted[:, 0].mean(axis=0)
