"""Shapley values for many rows at once.

A draw walks from a background row to the case, one input at a time, in a random order and in its reverse (Strumbelj
and Kononenko 2014). Most of the scatter between draws comes from the choice of background row, in a way that all cases
share. So it is regressed on terms whose mean over the background is known exactly, and taken out (control variates).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from groundfit.analysis.importance import Function
from groundfit.core.ordering import row_order, sort_sample
from groundfit.core.sample import Array, Sample

_PREDICTIONS = 240_000  # spent in all, unless the table is too large for the fewest draws
_FEWEST_DRAWS, _MOST_DRAWS = 8, 128
_BLOCK = 20_000  # predictions at a time, which bounds the memory for a wide table
_FINE, _COARSE = 24, 3  # the stretches of an input's own curve, and of its interactions
_PARTNERS = 12  # the leading inputs, with which any other may interact


class ShapleyValues(NamedTuple):
    values: Array  # (cases, inputs, outputs)
    errors: Array  # one standard error of each
    base: Array  # (outputs,): the mean prediction over the background
    predictions: Array  # (cases, outputs): the base plus the values


def _walk(function: Function, starts: Array, ends: Array, first: Array, last: Array, rng: np.random.Generator) -> Array:
    """Each input's gain on the way, as (rows, inputs, outputs). `first` and `last` are the two ends' predictions."""
    rows, width = starts.shape
    differs = (starts != ends) & ~(np.isnan(starts) & np.isnan(ends))
    turns = rng.permuted(np.tile(np.arange(width), (rows, 1)), axis=1)
    gains = []
    for order in (turns, width - 1 - turns):
        moves = np.take_along_axis(differs, order.argsort(axis=1), axis=1)
        made = moves.cumsum(axis=1)
        # Only a step that changes something, and does not arrive, needs a prediction.
        needed = np.argwhere(moves & (made < made[:, -1:]))
        path = np.repeat(last[:, None], width + 1, axis=1)  # after 0, 1, 2... moves
        path[:, 0] = first
        for start in range(0, len(needed), _BLOCK):
            row, step = needed[start : start + _BLOCK].T
            path[row, made[row, step]] = function(np.where(order[row] <= step[:, None], ends[row], starts[row]))
        move = np.maximum(np.take_along_axis(made, order, axis=1) - 1, 0)
        gains.append(np.take_along_axis(np.diff(path, axis=1), move[:, :, None], axis=1) * differs[:, :, None])
    return (gains[0] + gains[1]) / 2


def _ramps(values: Array, stretches: int) -> Array:
    """Centred terms whose sums are piecewise-linear curves of the values, with one that marks a gap."""
    gaps = np.isnan(values)
    knots = np.unique(values[~gaps])
    if len(knots) > stretches + 1:
        knots = np.unique(np.quantile(knots, np.linspace(0, 1, stretches + 1)))
    terms = np.nan_to_num(np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1))
    if gaps.any():
        terms = np.column_stack([terms, gaps])
    return terms - terms.mean(axis=0)


class _Control(NamedTuple):
    """What an input's gain is regressed on: its own change, alone and times the context midway along the walk."""

    fine: Array
    coarse: Array
    context: Array

    def terms(self, cases: Array, starts: Array) -> Array:
        change = self.coarse[cases] - self.coarse[starts]
        products = change[:, :, None] * (self.context[cases] + self.context[starts])[:, None]
        return np.hstack([self.fine[cases] - self.fine[starts], products.reshape(len(cases), -1)])

    def mean_terms(self, cases: Array, background: int) -> Array:
        """Exactly, over the first `background` rows as starts."""
        coarse, context = self.coarse[:background], self.context[:background]
        change = self.coarse[cases] - coarse.mean(axis=0)
        products = change[:, :, None] * (self.context[cases] + context.mean(axis=0))[:, None]
        products -= (coarse - coarse.mean(axis=0)).T @ context / background
        return np.hstack([self.fine[cases] - self.fine[:background].mean(axis=0), products.reshape(len(cases), -1)])


def _controls(X: Array, predicted: Array, gains: Array) -> Iterator[_Control]:
    coarse = [_ramps(values, _COARSE) for values in X.T]
    leading = np.argsort(-np.abs(gains).mean(axis=(0, 1, 3)), kind="stable")[:_PARTNERS]
    level = (predicted - predicted.mean(axis=0)) / (predicted.std() or 1)
    for j, values in enumerate(X.T):
        context = np.hstack([level, *(coarse[k] for k in leading if k != j)])
        yield _Control(_ramps(values, _FINE), coarse[j], context)


def _estimate(control: _Control, cases: Array, starts: Array, gains: Array, background: int) -> tuple[Array, Array]:
    """One input's values and their variances, from its gains as (draws, cases, outputs)."""
    means = control.mean_terms(cases, background)
    count = means.shape[1]
    gram, moments = np.eye(count) * 1e-3, np.zeros((count, gains.shape[2]))
    for start, gain in zip(starts, gains):
        terms = control.terms(cases, start)
        gram += terms.T @ terms
        moments += terms.T @ gain
    slopes = np.linalg.solve(gram, moments)
    rest = np.array([gain - control.terms(cases, start) @ slopes for start, gain in zip(starts, gains)])
    return means @ slopes + rest.mean(axis=0), rest.var(axis=0, ddof=1) / len(rest)


def shapley_values(
    function: Function, background: Array, rng: np.random.Generator, cases: Array | None = None
) -> ShapleyValues:
    """Interventional Shapley values of `cases`, by default the background's own rows, against all of the background."""
    size, width = background.shape
    X = background if cases is None else np.vstack([background, cases])
    rows = np.arange(size) if cases is None else np.arange(size, len(X))
    predicted = function(X)
    walks = _PREDICTIONS // (2 * width * len(rows))
    if cases is None:
        walks = int(np.clip(walks, _FEWEST_DRAWS // 2, _MOST_DRAWS // 2))
    else:
        walks = int(np.clip(walks, _FEWEST_DRAWS, 2 * _MOST_DRAWS))

    drawn_starts, drawn_gains = [], []
    for _ in range(walks):
        start = rng.permutation(size) if cases is None else rng.integers(size, size=len(rows))
        gain = _walk(function, X[start], X[rows], predicted[start], predicted[rows], rng)
        drawn_starts.append(start)
        drawn_gains.append(gain)
        if cases is None:  # walked backwards, it explains the row that it started from
            back = start.argsort()
            drawn_starts.append(back)
            drawn_gains.append(-gain[back])
    starts, gains = np.array(drawn_starts), np.array(drawn_gains)

    controls = enumerate(_controls(X, predicted, gains))
    estimates = [_estimate(control, rows, starts, gains[:, :, j], size) for j, control in controls]
    values, variances = (np.stack(part, axis=1) for part in zip(*estimates))

    # What the values miss of the prediction is sampling error, so the least sure of them make it up.
    base = predicted[:size].mean(axis=0)
    missing = predicted[rows] - base - values.sum(axis=1)
    doubt = variances + 1e-300
    values += missing[:, None] * (doubt / doubt.sum(axis=1, keepdims=True))
    return ShapleyValues(values, np.sqrt(variances), base, predicted[rows])


def shapley_of_sample(
    function: Function, sample: Sample, rng: np.random.Generator, cases: Array | None = None
) -> ShapleyValues:
    """As `shapley_values` with a sample as the background, and the same for any order of the rows and columns."""
    ordered = sort_sample(sample)
    if cases is None:
        rows = row_order(sample)
    else:
        cases = cases[:, ordered.columns]
        rows = np.lexsort(cases.T)
        cases = cases[rows]
    values, errors, base, predictions = shapley_values(ordered.adapt(function), ordered.sample.X, rng, cases)
    cells = np.ix_(rows.argsort(), ordered.places)
    return ShapleyValues(values[cells], errors[cells], base, predictions[rows.argsort()])
