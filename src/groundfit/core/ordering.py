"""An order of rows, columns and groups that follows from their values alone.

Every random draw is made in this order, so that sorting a sheet, or moving or renaming a column, changes no result.
A change of unit keeps the order too.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array, Sample

_DIGITS = 9  # hides the rounding from a change of unit, and from the order of a sum


def _place_in_range(values: Array) -> Array:
    """From 0 for the least value of each column to 1 for the greatest. A gap is 2."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.nan_to_num((values - low) / np.where(high > low, high - low, 1), nan=2)


def column_order(sample: Sample) -> Array:
    """By each input's own values. The target only parts inputs that are alike, as in a factorial design."""
    inputs, target = _place_in_range(sample.X), _place_in_range(sample.y)
    with_target = [(target**power @ inputs / len(sample)).round(_DIGITS) for power in (2, 1)]
    return np.lexsort([*with_target, inputs.mean(axis=0).round(_DIGITS), sample.levels])


def _row_ranks(sample: Sample) -> Array:
    """Equal rows share a rank."""
    bounds = [] if sample.censored is None else [sample.censored]
    keys = np.vstack([*bounds, sample.y, sample.X.T[column_order(sample)[::-1]]])
    keys[np.isnan(keys)] = np.inf
    order = np.lexsort(keys)
    in_order = keys[:, order]
    ranks = np.zeros(len(sample), np.intp)
    ranks[order[1:]] = (in_order[:, 1:] != in_order[:, :-1]).any(axis=0).cumsum()
    return ranks


def _number_groups(groups: Array, ranks: Array) -> Array:
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    lowest = np.full(len(sizes), len(ranks))
    np.minimum.at(lowest, group, ranks)
    return np.lexsort([np.bincount(group, ranks), sizes, lowest]).argsort()[group]


def group_numbers(sample: Sample) -> Array:
    """Each row's group, numbered from 0 by what the groups hold."""
    return _number_groups(sample.groups, _row_ranks(sample))


def row_order(sample: Sample) -> Array:
    """The positions of the rows, group by group."""
    ranks = _row_ranks(sample)
    return np.lexsort([ranks, _number_groups(sample.groups, ranks)])


def sort_rows(sample: Sample) -> Sample:
    rows = sample.take(row_order(sample))
    return replace(rows, groups=np.append(0, np.cumsum(rows.groups[1:] != rows.groups[:-1])))


class Sorted(NamedTuple):
    """A sample with its rows and columns in order, and the way back."""

    sample: Sample
    columns: Array  # the original position of each sorted column

    @property
    def places(self) -> Array:
        """The sorted position of each original column."""
        return self.columns.argsort()

    def adapt(self, function: Callable[[Array], Array]) -> Callable[[Array], Array]:
        """A function of the original columns, as one of the sorted columns."""
        places = self.places
        return lambda X: function(X.take(places, axis=1))


def sort_sample(sample: Sample) -> Sorted:
    columns = column_order(sample)
    places = columns.argsort()
    moved = [replace(direction, position=int(places[direction.position])) for direction in sample.directions]
    ordered = replace(
        sort_rows(sample),
        levels=tuple(sample.levels[j] for j in columns),
        directions=tuple(sorted(moved, key=lambda direction: direction.position)),
    )
    return Sorted(replace(ordered, X=ordered.X.take(columns, axis=1)), columns)
