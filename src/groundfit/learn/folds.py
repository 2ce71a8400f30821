"""The one maker of folds, for outer validation, tuning and blending alike."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.ordering import group_numbers, row_order, sort_rows
from groundfit.core.sample import Array, Sample


def assign_folds(sample: Sample, count: int, seed: int) -> Array:
    """A fold number for each row. Groups stay whole, and classes are spread as evenly as the groups allow."""
    group = group_numbers(sample)
    groups = group.max() + 1
    count = min(count, groups)
    content = np.zeros((groups, sample.classes or 1))
    np.add.at(content, (group, sample.codes if sample.classes else np.zeros_like(group)), 1)
    sizes = content.sum(axis=1)
    order = np.random.default_rng(seed).permutation(groups)
    # Only groups large enough to unbalance a fold go first; sorting all by size would make repeats alike.
    order = order[np.argsort(sizes[order] < len(sample) / count / 2, kind="stable")]
    shares = content / np.maximum(content.sum(axis=0), 1) ** 2
    held, filled = np.zeros((count, content.shape[1])), np.zeros(count)
    fold = np.empty(groups, np.intp)
    for position, member in enumerate(order):
        chosen = position if position < count else (held @ shares[member] + 1e-12 * filled).argmin()
        fold[member] = chosen
        held[chosen] += content[member]
        filled[chosen] += sizes[member]
    return fold[group]


def splits(folds: Array) -> Iterator[tuple[Array, Array]]:
    """The training rows and the held-out rows of each fold."""
    for fold in range(folds.max() + 1):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def hold_out(sample: Sample, share: float, seed: int) -> tuple[Array, Array]:
    """One split, with whole groups and even classes, that holds out about `share` of the rows."""
    group = group_numbers(sample)
    sizes = np.bincount(group)
    rng = np.random.default_rng(seed)
    strata = np.zeros(len(sizes), np.intp)
    if sample.classes:
        np.maximum.at(strata, group, sample.codes)
    position = np.empty(len(sizes))
    for stratum in np.unique(strata):
        members = rng.permutation(np.flatnonzero(strata == stratum))
        position[members] = (np.arange(len(members)) + rng.random()) / len(members)
    order = np.argsort(position)
    taken = np.abs(np.cumsum(sizes[order])[:-1] - share * len(sample)).argmin() + 1
    held = np.isin(group, order[:taken])
    return np.flatnonzero(~held), np.flatnonzero(held)


def thin_rows(sample: Sample, rows: int, seed: int) -> Array:
    """The positions of about `rows` rows at the most, in whole groups where the groups are small."""
    if len(sample) <= rows:
        return np.arange(len(sample))
    order = row_order(sample)
    if sample.group_count * rows < 50 * len(sample):
        return order[np.sort(np.random.default_rng(seed).permutation(len(sample))[:rows])]
    return order[hold_out(sample.take(order), rows / len(sample), seed)[1]]


def thin(sample: Sample, rows: int, seed: int) -> Sample:
    if len(sample) <= rows:
        return sample
    sample = sort_rows(sample)
    return sample.take(thin_rows(sample, rows, seed))


def neighbourhoods(sample: Sample, most: int) -> list[Array]:
    """The rows, in equal blocks of at most `most` that lie close together. A cut parts one group at the most."""
    _, group, sizes = np.unique(sample.groups, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), sample.X.shape[1]))
    np.add.at(totals, group, sample.X)
    places = (totals / sizes[:, None])[group]

    def divide(rows: Array, blocks: int) -> list[Array]:
        if blocks == 1:
            return [rows]
        centred = places[rows] - places[rows].mean(axis=0)
        longest = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        ordered = rows[np.lexsort((group[rows], (centred @ longest).round(9)))]
        first = blocks // 2
        cut = len(rows) * first // blocks
        return divide(ordered[:cut], first) + divide(ordered[cut:], blocks - first)

    return divide(np.arange(len(sample)), -(-len(sample) // most))
