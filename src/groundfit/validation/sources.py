"""The domain of each source, where the column that names it is no input and so the model cannot see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.validation.domain import Domain, Placement, why_unlike_subset
from groundfit.validation.subsets import Partition, Subset


@dataclass(frozen=True, eq=False)
class Sources:
    """Each method takes the code of the source that each case names, which is negative or NaN if it names none."""

    column: Column
    codes: Array  # each test's source
    domain: Domain

    @cached_property
    def _partition(self) -> Partition:
        tests = np.column_stack([self.domain.tests, self.codes])
        return Partition(tests, [tests.shape[1] - 1], np.append(self.domain.categorical, True), self.domain.age)

    def _beyond(self, X: Array, named: Array) -> Iterator[tuple[Subset, Array, Array, Array]]:
        """For each source that is named: its rows, those cases with the source added, and their excess by input."""
        if not (named >= 0).any():
            return
        cases = np.column_stack([X, np.where(named >= 0, named, -np.inf)])
        for rows, subset in self._partition.divide(cases):
            excess = subset.excess(cases[rows], np.append(self.domain.spans, 1))
            excess[:, list(self.domain.site_inputs)] = 0  # another material from this source is just a new site
            yield subset, rows, cases[rows], excess

    def place(self, placed: Placement, X: Array, named: Array) -> Placement:
        """With a value that the named source never had counted as outside."""
        excess = placed.excess.copy()
        for _, rows, _, by_input in self._beyond(X, named):
            excess[rows] += by_input.sum(axis=1)
        return replace(placed, excess=excess)

    def reasons(self, inputs: Sequence[Column], X: Array, named: Array) -> list[str]:
        """Why each case is unlike the tests of its source; empty if it is not."""
        found: list[list[str]] = [[] for _ in X]
        for subset, rows, cases, by_input in self._beyond(X, named):
            for i, j in zip(*np.nonzero(by_input)):
                found[rows[i]].append(why_unlike_subset([*inputs, self.column], self._partition, subset, cases[i], j))
        return ["; ".join(reasons) for reasons in found]
