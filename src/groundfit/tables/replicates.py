"""Finds, by their values, the inputs that differ between the specimens of one mix: a number, a letter, a density."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from groundfit.core.ordering import sort_rows
from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column
from groundfit.tables.names import Name, is_named
from groundfit.tables.partitions import constant_within, count_distinct, equal_rows, varies

_FEWEST_MIXES = 6
_MOST_SPECIMENS = 12  # of one mix at one age
_PROBES = 40  # rows whose closest fellows are looked at
_CANDIDATES = 8
_USUAL = 0.25  # the share of those rows that must show a difference, for it to be tried


@dataclass(frozen=True, eq=False)
class Specimens:
    """The rows of a table, as the evidence on which of its inputs describe a mix."""

    columns: Sequence[Column]
    X: Array
    y: Array
    ages: Array  # a code for each row's age; all 0 if there is none

    def per_specimen(self, describing: Sequence[int]) -> list[int]:
        """Those of these inputs without which the rows fall into small blocks that behave as replicates."""
        kept = [j for j in describing if varies(self.X[:, j])]
        found: list[int] = []
        while loose := self._next_loose(kept):
            found += loose
            kept = [j for j in kept if j not in loose]
        return sorted(found)

    def _next_loose(self, kept: list[int]) -> list[int]:
        if len(kept) < 2:
            return []
        cases = count_distinct(self.X[:, kept])
        for loose in self._usual_differences(kept):
            blocks = equal_rows(self.X[:, [j for j in kept if j not in loose]])
            few_enough = _FEWEST_MIXES <= blocks.max() + 1 <= 0.75 * cases
            if few_enough and self._look_cast(blocks, loose) and all(self.is_incidental(j, blocks) for j in loose):
                return loose
        return []

    def _look_cast(self, blocks: Array, loose: list[int]) -> bool:
        """Specimens are cast in sets of one size, mostly. Rows that agree by chance come in sets of every size."""
        sizes = np.unique(blocks * (self.ages.max() + 1) + self.ages, return_counts=True)[1]
        if np.quantile(sizes, 0.9) > _MOST_SPECIMENS:
            return False
        in_company = (np.bincount(blocks) > 1).mean()
        if all(_is_slight(self.X[:, j], blocks) or _counts_specimens(self.X[:, j], blocks) for j in loose):
            return bool(in_company >= 0.55)
        return bool(in_company >= 0.8 and np.bincount(sizes).max() >= 0.6 * len(sizes))

    def _usual_differences(self, kept: list[int]) -> list[list[int]]:
        """The sets of inputs in which a row most often differs from the rows most like it."""
        rows = sort_rows(Sample(self.X[:, kept], self.y, np.arange(len(self.y)), (0,) * len(kept)))
        values = np.nan_to_num(rows.X, nan=np.inf)
        seen: Counter[tuple[bool, ...]] = Counter()
        probes = np.random.default_rng(0).permutation(len(values))[:_PROBES]
        for probe in probes:
            differs = values != values[probe]
            differences = differs.sum(axis=1)
            fewest = differences[differences > 0].min()
            if fewest < len(kept):
                closest = differs[differences == fewest][:50]
                seen.update(dict.fromkeys(map(tuple, closest.tolist()), 1))
        usual = [pattern for pattern, times in seen.most_common(_CANDIDATES) if times >= _USUAL * len(probes)]
        return [list(compress(kept, pattern)) for pattern in usual]

    def is_incidental(self, j: int, blocks: Array) -> bool:
        """Whether an input merely labels or measures the specimens in each block, and was not set by the tester."""
        column, values = self.columns[j], self.X[:, j]
        if constant_within(blocks, values):
            return True
        if is_named(column, Name.INGREDIENT):
            return False
        if column.levels or (not column.unit and _counts_specimens(values, blocks)):
            codes = equal_rows(values[:, None])
            share, p_value = self._effect(codes[:, None] == np.arange(1, min(codes.max() + 1, 30)), blocks)
            return p_value > 0.001 and share < 0.1
        if _has_set_levels(values, blocks):
            return False
        values = np.where(np.isnan(values), np.nanmedian(values), values)
        share, _ = self._effect(values[:, None], blocks)
        return bool(share < (0.15 if _is_slight(values, blocks) else 0.05))

    def _effect(self, features: Array, blocks: Array) -> tuple[float, float]:
        """The share of the results' variance that features explain beyond block and age, and its p-value."""
        from scipy.special import fdtrc

        y = np.log(self.y) if self.y.min() > 0 else self.y
        by_age = self.ages[:, None] == np.arange(min(self.ages.max() + 1, 30))
        within = _less_means(y[:, None], blocks)[:, 0]
        before, fewer = _unexplained(within, _less_means(by_age, blocks))
        after, more = _unexplained(within, _less_means(np.hstack([by_age, features]), blocks))
        spare = len(y) - count_distinct(blocks) - more
        gain = before - after
        if more == fewer or spare < 1 or gain <= 1e-12 * len(y) * y.var():
            return 0.0, 1.0
        ratio = gain / (more - fewer) / max(after / spare, 1e-300)
        return gain / (len(y) * y.var()), float(fdtrc(more - fewer, spare, ratio))


def _less_means(values: Array, blocks: Array) -> Array:
    sums = np.zeros((blocks.max() + 1, values.shape[1]))
    np.add.at(sums, blocks, values)
    return values - sums[blocks] / np.bincount(blocks)[blocks, None]


def _is_slight(values: Array, blocks: Array) -> bool:
    """Whether the values in a block differ by less than anyone would set them to."""
    known = ~np.isnan(values)
    blocks = np.unique(blocks[known], return_inverse=True)[1]
    deviations = _less_means(values[known, None], blocks)
    freedom = max(len(blocks) - blocks.max() - 1, 1)
    return bool(np.sqrt((deviations**2).sum() / freedom) < 0.02 * np.abs(values[known]).mean())


def _unexplained(y: Array, features: Array) -> tuple[float, int]:
    """The residual sum of squares of a linear fit, and the number of its free slopes."""
    slopes, _, rank, _ = np.linalg.lstsq(features, y, rcond=1e-9)
    return float(((y - features @ slopes) ** 2).sum()), int(rank)


def _values_by_block(values: Array, blocks: Array) -> list[tuple[float, ...]]:
    """The distinct values in each block that has several."""
    known = ~np.isnan(values)
    pairs = np.unique(np.column_stack([blocks[known], values[known]]), axis=0)
    parts = np.split(pairs[:, 1], np.flatnonzero(np.diff(pairs[:, 0])) + 1)
    return [tuple(part.tolist()) for part in parts if len(part) > 1]


def _counts_specimens(values: Array, blocks: Array) -> bool:
    """Whole numbers that count from 0 or 1 in most blocks."""
    if (values % 1 > 0).any() or not np.isin(values, (0, 1)).any():
        return False
    runs = [run[0] in (0, 1) and bool((np.diff(run) == 1).all()) for run in _values_by_block(values, blocks)]
    return sum(runs) > 0.6 * len(runs)


def _has_set_levels(values: Array, blocks: Array) -> bool:
    """A factor's levels recur from block to block. Measured values do not."""
    if np.nanmax(values) - np.nanmin(values) < 0.02 * np.nanmean(np.abs(values)):  # a size, read to its last digit
        return False
    sets = _values_by_block(values, blocks)
    return len(set(sets)) <= 0.5 * len(sets)
