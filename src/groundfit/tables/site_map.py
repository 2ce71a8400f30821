"""The sites of a table's tests, and how to tell whether a new case is at one of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from groundfit.core.lookup import Sought, locate, look_up, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Label
from groundfit.tables.labels import UNSEEN, recode
from groundfit.tables.partitions import equal_rows, first_rows
from groundfit.tables.table import Table

FEWEST_SITES = 5  # with fewer, the spread between sites is too uncertain to put a bound on


@dataclass(frozen=True, eq=False)
class SiteMap:
    """A site is a set of tests that share a material, a source or a laboratory."""

    codes: Array  # each test's site, from 0 in order of first appearance
    headers: tuple[str, ...]  # of the columns that the sites were found from
    inputs: tuple[int, ...]  # the inputs that describe a site
    marks: Array  # (tests, inputs + 1): their values in each test, then the code of its source
    source: Column | None = None  # names the site, if that column is no input
    named: float = UNSEEN  # the source of a case that names none

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def _distinct(self) -> Array:
        """The position of one test for each set of marks."""
        return first_rows(equal_rows(self.marks))

    def is_new(self, X: Array, source: Array | None = None) -> Array:
        return self.site_of(X, source) < 0

    def site_of(self, X: Array, source: Array | None = None) -> Array:
        """Each case's site; -1 if it differs from every test in its source, or in an input that describes a site."""
        sources = np.full(len(X), self.named) if source is None else source
        cases = np.column_stack([X[:, list(self.inputs)], sources if self.source else np.zeros(len(X))])
        kinds = equal_rows(cases)
        distinct = cases[first_rows(kinds)]
        sites = np.full(len(distinct), -1)
        for mark, site in zip(self.marks[self._distinct], self.codes[self._distinct]):
            # The tolerance allows for a converted unit.
            same = (np.abs(distinct - mark) <= 1e-6 * np.abs(mark)) | (np.isnan(distinct) & np.isnan(mark))
            sites[same.all(axis=1)] = site
        return sites[kinds]

    def sources_in(self, table: Table, mapping: Mapping[str, str]) -> Array | None:
        """The code of the source that each row names, if the table has that column. `mapping` may give its header."""
        if self.source is None:
            return None
        stated = [theirs for ours, theirs in mapping.items() if self.is_source(ours)]
        if stated:
            position: int | None = locate(table.columns, stated[0], "columns")
        else:
            (position,) = resolve(table.columns, [Sought.like(self.source)])
        if position is None:
            return None
        codes, levels, _ = table.labels(position)
        return recode(codes, levels, self.source.levels, gap=self.named)

    def is_source(self, name: str) -> bool:
        """Whether a user means the source's column by this name."""
        return self.source is not None and look_up([self.source], name) is not None

    def at(self, label: Label) -> "SiteMap":
        """With this as the source of every case that names none."""
        assert self.source
        return replace(self, named=float(recode(np.zeros(1), [label], self.source.levels)[0]))
