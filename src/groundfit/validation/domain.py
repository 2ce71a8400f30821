"""Where a model has evidence: inside the tested ranges, near some test, and in combinations like those tested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column, show_number
from groundfit.learn.folds import splits
from groundfit.learn.predictors.encoding import Encoder, learn_encoder
from groundfit.learn.predictors.neighbours import nearest
from groundfit.messages import listing, tr
from groundfit.tables.audit import slipped_decimals
from groundfit.tables.site_map import FEWEST_SITES
from groundfit.validation.derived import Derived, find_derived
from groundfit.validation.subsets import Partition, Subset, find_blocks
from groundfit.validation.ties import Ties, find_ties

_MOST_EXAMINED = 10_000


@dataclass(frozen=True, eq=False)
class Placement:
    """Where new rows stand against the tests."""

    outside: Array  # (rows, inputs): beyond the tested range, unseen, or missing where no test was
    distance: Array
    neighbour: Array  # the position of the nearest test
    excess: Array  # 0 inside the domain. Outside, it grows with every rule's miss, which leads a search back in.

    @property
    def inside(self) -> Array:
        return self.excess == 0


@dataclass(frozen=True, eq=False)
class Domain:
    """What the tests say about combinations is learnt from `tests` when first needed, and is not saved."""

    low: Array
    high: Array
    had_gaps: Array
    encoder: Encoder
    tests: Array
    reach: float  # the greatest ordinary distance to a test
    # The model supplies these two.
    age: int | None = None  # the position of the input that holds a specimen's age
    site_inputs: tuple[int, ...] = ()  # the positions of those that describe a site

    @cached_property
    def _points(self) -> Array:
        return self.encoder.apply(self.tests)

    @cached_property
    def categorical(self) -> Array:
        return np.isin(np.arange(len(self.low)), self.encoder.source[self.encoder.level >= 0])

    @cached_property
    def _amounts(self) -> list[int]:
        """The numeric inputs other than the age."""
        return [j for j in range(len(self.low)) if not self.categorical[j] and j != self.age]

    @cached_property
    def spans(self) -> Array:
        return np.maximum(self.high - self.low, 1e-12)

    @cached_property
    def _examined(self) -> Array:
        """All the tests, unless they are very many."""
        if len(self.tests) <= _MOST_EXAMINED:
            return self.tests
        return self.tests[np.random.default_rng(0).choice(len(self.tests), _MOST_EXAMINED, replace=False)]

    @cached_property
    def derived(self) -> tuple[Derived, ...]:
        """The inputs that every test computes from others."""
        return find_derived(self._examined, self._amounts)

    @cached_property
    def ties(self) -> Ties:
        computed = {derived.position for derived in self.derived}
        numeric = [j for j in range(len(self.low)) if not self.categorical[j] and j not in computed]
        return find_ties(self._examined, numeric)

    @cached_property
    def _sites(self) -> Partition | None:
        return Partition(self.tests, self.site_inputs, self.categorical, self.age) if self.site_inputs else None

    @cached_property
    def _partitions(self) -> list[Partition]:
        categories = [(j,) for j in np.flatnonzero(self.categorical).tolist() if (j,) != self.site_inputs]
        partitions = [Partition(self.tests, named_by, self.categorical, self.age) for named_by in categories]
        if self._sites:
            return [*partitions, self._sites]
        if block := find_blocks(self._examined, self._amounts):
            partitions.append(Partition(self.tests, block, self.categorical, self.age))
        return partitions

    @cached_property
    def site_slack(self) -> Array:
        """How far a new site's properties may pass their ranges: by the widest gap between two tested sites.

        The sites that were held out to calibrate a new one lay outside the others' ranges in the same way.
        """
        slack = np.zeros(len(self.low))
        if self._sites and self._sites.count >= FEWEST_SITES:
            for j in self.site_inputs:
                values = np.unique(self.tests[:, j].clip(self.low[j], self.high[j]))
                gaps = np.diff(values[~np.isnan(values)])
                slack[j] = np.inf if self.categorical[j] else min(gaps.max(initial=0), self.spans[j] / 2)
        return slack

    def nearest_tests(self, X: Array, count: int) -> tuple[Array, Array]:
        return nearest(self._points, self.encoder.apply(X), count)

    def with_derived(self, X: Array) -> Array:
        """With each derived input computed wherever it is missing."""
        X = X.copy()
        for derived in reversed(self.derived):  # one may be computed from another that was found later
            missing = np.isnan(X[:, derived.position])
            X[missing, derived.position] = derived.compute(X[missing])
        return X

    def _at_new_site(self, X: Array) -> Array:
        return self._sites.locate(X) < 0 if self._sites else np.zeros(len(X), bool)

    def _beyond_subsets(self, X: Array) -> Iterator[tuple[Partition, Subset, Array, Array]]:
        """For each category and site that some rows fall in: those rows, and their excess in each input."""
        own_properties = np.outer(self._at_new_site(X), np.isin(np.arange(X.shape[1]), self.site_inputs))
        for partition in self._partitions:
            for rows, subset in partition.divide(X):
                yield partition, subset, rows, np.where(own_properties[rows], 0, subset.excess(X[rows], self.spans))

    def _beyond_reach(self, X: Array, distance: Array) -> Array:
        """A new site is far from every test by its nature, so there only the mix must be near one."""
        excess = np.maximum(distance - self.reach, 0)
        rows = np.flatnonzero(self._at_new_site(X) & (excess > 0))
        of_mix = ~np.isin(self.encoder.source, self.site_inputs)
        if len(rows) and of_mix.any():
            distance_of_mix = nearest(self._points[:, of_mix], self.encoder.apply(X[rows])[:, of_mix], 1)[0][:, 0]
            excess[rows] = np.maximum(distance_of_mix - self.reach, 0)
        return excess

    def place(self, X: Array) -> Placement:
        """The one rule of the domain, for predictions and designs alike."""
        slack = 1e-9 * np.maximum(np.abs(self.low), np.abs(self.high))  # a converted unit may miss an end by a bit
        slack += self.site_slack
        outside = (self.low - slack > X) | (self.high + slack < X) | (np.isnan(X) & ~self.had_gaps)
        beyond = np.fmax(np.maximum(self.low - X, X - self.high) / self.spans, 0)
        distances, neighbours = self.nearest_tests(X, 1)
        distance = distances[:, 0]

        excess = np.where(outside, beyond + 1e-6, 0).sum(axis=1)
        excess += self._beyond_reach(X, distance)
        excess += self.ties.excess(X).sum(axis=1)
        for derived in self.derived:
            excess += derived.disagreement(X)
        for _, _, rows, by_input in self._beyond_subsets(X):
            excess[rows] += by_input.sum(axis=1)
        return Placement(outside, distance, neighbours[:, 0], excess)

    def reasons(self, columns: Sequence[Column], X: Array, outside: Array) -> list[str]:
        """Why each of these rows is out of the domain, as text for a table's cell."""
        found = [
            [_why_outside(columns[j], row[j], self.low[j], self.high[j]) for j in np.flatnonzero(marks).tolist()]
            for row, marks in zip(X, outside)
        ]
        for derived in self.derived:
            for i in np.flatnonzero(derived.disagreement(X)).tolist():
                found[i].append(_why_contradictory(columns, derived, X[i]))
        explained = outside.copy()
        for partition, subset, rows, by_input in self._beyond_subsets(X):
            for i, j in zip(*np.nonzero((by_input > 0) & ~explained[rows])):
                found[rows[i]].append(why_unlike_subset(columns, partition, subset, X[rows[i]], j))
                explained[rows[i], j] = True
        # One wrong value breaks every tie that it is in, so only the tightest is named, and only for want of a cause.
        for i, broken in enumerate(self.ties.excess(X) > 0):
            if broken.any() and not found[i]:
                found[i].append(_why_parted(columns, self.ties, int(broken.argmax()), X[i]))
        far = tr("each input is in range, but this combination is far from every test")
        return ["; ".join(reasons) or far for reasons in found]


def _why_contradictory(columns: Sequence[Column], derived: Derived, row: Array) -> str:
    return tr(
        "{key} is {value}, but in every test it is {formula}, which here is {computed}",
        key=columns[derived.position].key,
        value=show_number(row[derived.position]),
        formula=derived.formula([column.key for column in columns]),
        computed=show_number(derived.compute(row[None])[0]),
    )


def why_unlike_subset(columns: Sequence[Column], partition: Partition, subset: Subset, row: Array, j: int) -> str:
    column, naming = columns[j], columns[partition.named_by[0]]
    whose = tr("this site")
    if len(partition.named_by) == 1 and naming.levels and row[partition.named_by[0]] >= 0:
        whose = f"{naming.key} = {naming.show(row[partition.named_by[0]])}"
    facts = {"key": column.key, "value": column.show(row[j]), "whose": whose}
    if column.levels:
        return tr("{key} is {value}, which was never tested with {whose}", **facts)
    low, high = np.nanmin(subset.tests[:, j]), np.nanmax(subset.tests[:, j])
    if low == high:
        return tr("{key} is {value} (with {whose}, only {tested} was tested)", tested=column.show(low), **facts)
    return tr("{key} is {value} (with {whose}, tested {low:.4g} to {high})", low=low, high=column.show(high), **facts)


def _why_parted(columns: Sequence[Column], ties: Ties, number: int, row: Array) -> str:
    tie = ties.found[number]
    positions = ties.inputs_of(tie)
    keys = listing((columns[j].key for j in sorted(positions)), len(positions))
    if tie.shares is None:
        return tr("{keys} always moved together, and parting them puts this case far from every test", keys=keys)
    return tr(
        "{keys} add up to one volume or total in every test, and here to {share:.0%} of it",
        keys=keys,
        share=tie.shares @ row[positions],
    )


def _why_outside(column: Column, value: float, low: float, high: float) -> str:
    if np.isnan(value):
        return tr("{key} is missing", key=column.key)
    if column.levels:
        return tr("{key} is a category that was never tested", key=column.key)
    shown = column.show(value)
    if low == high:
        return tr("{key} is {value} (only {tested} was tested)", key=column.key, value=shown, tested=column.show(low))
    return tr(
        "{key} is {value} (tested {low:.4g} to {high})", key=column.key, value=shown, low=low, high=column.show(high)
    )


def _all_levels_meet(first: Array, second: Array) -> bool:
    first_levels, second_levels = first.max() + 1, second.max() + 1
    pairs = np.unique(first * second_levels + second)
    return len(pairs) == first_levels * second_levels


def is_crossed(X: Array) -> bool:
    """Whether every level of each input meets every level of each other, as in factorials and orthogonal arrays."""
    codes = [np.unique(column, return_inverse=True)[1] for column in X.T]
    varied = [code for code in codes if code.max() > 0]
    return len(varied) > 1 and all(_all_levels_meet(first, second) for first, second in combinations(varied, 2))


def _trusted(values: Array, levels: int) -> Array:
    """A lone value that looks like a typing slip is no evidence for the whole range up to it."""
    if levels:
        return values
    return values[~np.isin(values, list(slipped_decimals(values)))]


def learn_domain(sample: Sample, folds: Array) -> Domain:
    """It reaches as far from the tests as held-out rows were from their training rows."""
    encoder = learn_encoder(sample.X, sample.levels, "range")
    points, distances = encoder.apply(sample.X), np.empty(folds.shape)
    for repeat, assigned in zip(distances, folds):
        for rows, held in splits(assigned):
            repeat[held] = nearest(points[rows], points[held], 1)[0][:, 0]
    trusted = [_trusted(values, levels) for values, levels in zip(sample.X.T, sample.levels)]
    low = np.array([np.nanmin(values) for values in trusted])
    high = np.array([np.nanmax(values) for values in trusted])
    reach = np.inf if is_crossed(sample.X) else max(np.quantile(distances, 0.98), 1.25 * np.median(distances))
    had_gaps = np.isnan(sample.X).any(axis=0)
    return Domain(low, high, had_gaps, encoder, sample.X, float(reach))
