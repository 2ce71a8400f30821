"""Partitions of rows, as a code for each: by equal values, or by values that differ only in rounding."""

import numpy as np

from groundfit.core.ordering import column_order
from groundfit.core.sample import Array, Sample

# Rounding moves a value by little against both its column's range and itself. Coarsest first.
_TOLERANCES = (0.02, 0.005, 0.001)
_MOST_PAIRS = 8  # per case: more than this is a dense table, not cases recorded twice


def equal_rows(X: Array) -> Array:
    """A number for each distinct row, with gaps equal to one another."""
    if not X.shape[1]:
        return np.zeros(len(X), np.intp)
    if X.shape[1] == 1:
        return np.unique(X[:, 0], return_inverse=True)[1]
    packed = np.ascontiguousarray(np.where(np.isnan(X), np.inf, X + 0.0))
    return np.unique(packed.view(f"V{packed.shape[1] * 8}").ravel(), return_inverse=True)[1]


def equal_across(first: Array, second: Array) -> list[Array]:
    """As `equal_rows`, over two tables. Single precision hides the rounding from a change of unit."""
    both = np.vstack([first, second]).astype(np.float32).astype(float)
    return np.split(equal_rows(both), [len(first)])


def in_order(codes: Array) -> Array:
    """The same partition, numbered from 0 in order of first appearance."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def count_distinct(*columns: Array) -> int:
    """How many different rows these columns make."""
    if len(columns) == 1 and columns[0].ndim == 1:
        return len(np.unique(columns[0]))
    return int(equal_rows(np.column_stack(columns).astype(float)).max()) + 1


def first_rows(codes: Array) -> Array:
    """The position of the first row with each code."""
    return np.unique(codes, return_index=True)[1]


def varies(values: Array) -> bool:
    """A gap counts as a value of its own."""
    filled = np.where(np.isnan(values), np.inf, values)
    return bool((filled != filled[0]).any())


def constant_within(blocks: Array, values: Array) -> bool:
    """`blocks` are codes from 0. A gap counts as a value of its own."""
    one_of_each = np.empty(blocks.max() + 1, values.dtype)
    one_of_each[blocks] = values
    return np.array_equal(one_of_each[blocks], values, equal_nan=True)


def _connect(count: int, first: Array, second: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]


def merge_groups(first: Array, second: Array) -> Array:
    """The finest groups that keep together all that either grouping does."""
    offset = first.max() + 1
    return _connect(offset + second.max() + 1, first, second + offset)[first]


def _twins(cases: Array, categorical: Array, tolerance: float) -> Array | None:
    """Pairs of cases that agree in every input to within rounding; None if there are too many to be that."""
    from scipy.spatial import KDTree

    spread = np.where(categorical, 1, np.fmax.reduce(cases) - np.fmin.reduce(cases))
    spread[~(spread > 0)] = 1
    scaled = np.nan_to_num((cases - np.fmin.reduce(cases)) / spread, nan=-1)
    tree = KDTree(scaled)
    probe = scaled[:: max(1, len(cases) // 500)]
    if tree.query_ball_point(probe, tolerance, p=np.inf, return_length=True).mean() > 2 * _MOST_PAIRS:
        return None
    # Pairing a whole tree with itself grows much faster than its rows, so those with no neighbour are set aside first.
    near = np.flatnonzero(np.isfinite(tree.query(scaled, [2], p=np.inf, distance_upper_bound=tolerance)[0]))
    pairs = near[KDTree(scaled[near]).query_pairs(tolerance, p=np.inf, output_type="ndarray")]
    a, b = np.nan_to_num(cases[pairs[:, 0]]), np.nan_to_num(cases[pairs[:, 1]])
    allowed = np.maximum(5 * tolerance * np.maximum(np.abs(a), np.abs(b)), tolerance / 4 * spread)
    return pairs[(np.abs(a - b) <= allowed).all(axis=1)]


def fill_from_namesakes(X: Array) -> Array:
    """A row with a gap takes the values of the one complete case that it otherwise equals."""
    gaps = np.isnan(X)
    if not gaps.any():
        return X
    X, complete = X.copy(), np.unique(X[~gaps.any(axis=1)], axis=0)
    patterns, times = np.unique(gaps[gaps.any(axis=1)], axis=0, return_counts=True)
    for pattern in patterns[np.argsort(-times)[:50]]:
        if len(complete) and pattern.mean() <= 0.5:
            rows = np.flatnonzero((gaps == pattern).all(axis=1))
            known, sought = np.split(equal_rows(np.vstack([complete, X[rows]])[:, ~pattern]), [len(complete)])
            owner = np.zeros(len(known) + len(sought), int)
            single = np.bincount(known, minlength=len(known) + len(sought))[sought] == 1
            owner[known] = np.arange(len(known))
            X[rows[single]] = complete[owner[sought[single]]]
    return X


def _shuffle_columns(cases: Array) -> Array:
    """The distinct cases once each column is shuffled, in the same way for any order of the rows and columns."""
    columns = column_order(Sample(cases, np.zeros(len(cases)), np.arange(len(cases)), (0,) * cases.shape[1]))
    shuffled = np.empty_like(cases)
    shuffled[:, columns] = np.random.default_rng(0).permuted(np.sort(cases[:, columns], axis=0), axis=0)
    return shuffled[first_rows(equal_rows(shuffled))]


def same_case(X: Array, categorical: Array) -> Array:
    """Join replicates, and cases recorded twice with other rounding.

    In a dense table, rows lie close by chance. So a tolerance is used only if it joins far fewer rows once each
    column is shuffled, if widening it adds few pairs (chance pairs would multiply), and if it makes no long chain.
    """
    X = fill_from_namesakes(X)
    replicate = equal_rows(X)
    cases = X[first_rows(replicate)]
    if len(cases) < 3:
        return replicate
    shuffled = _shuffle_columns(cases)
    for tolerance in _TOLERANCES:
        pairs = _twins(cases, categorical, tolerance)
        if pairs is None:
            continue
        if not len(pairs):
            break
        by_chance = _twins(shuffled, categorical, tolerance)
        wider = _twins(cases, categorical, 2.5 * tolerance)
        if by_chance is None or wider is None:
            continue
        joined = _connect(len(cases), *pairs.T)
        chained = np.bincount(joined).max() > max(6, min(len(cases) / 20, 30))
        if len(by_chance) <= len(pairs) / 4 and len(wider) < 2.2 * len(pairs) and not chained:
            return joined[replicate]
    return replicate
