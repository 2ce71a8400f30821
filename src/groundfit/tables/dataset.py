"""A table with its roles settled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.question import Question
from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column, Schema
from groundfit.tables.settled import Role, Verdict

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from groundfit.tables.groups import Grouping


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of tests, ready to fit. `gf.read` makes one.

    `inputs` and `target` give it back as pandas objects, in the units of its headers. `schema` describes the columns,
    and `findings` lists what was chosen or noticed in reading. Rows with the same number in `groups` are one case,
    and are held out together.

    >>> data = gf.read("tests.xlsx")
    >>> data.inputs.describe()
    """

    name: str
    schema: Schema
    X: Array
    y: Array
    groups: Array
    rows: Array  # each row's number in its spreadsheet
    findings: tuple[Finding, ...]
    question: Question  # what a score on these groups answers, such as 'a new mix'
    grouping: Grouping
    censored: Array | None = None  # as in `Sample`
    roles: tuple[tuple[Column, Verdict], ...] = ()  # for every column of the table
    others: tuple[Dataset, ...] = ()  # the same table for each further target, if several were named
    origins: tuple[Column, ...] = ()  # the sheet's column of each result, if it has one for each age or specimen

    @property
    def ignored(self) -> tuple[str, ...]:
        """The keys of the columns that the user left out."""
        return tuple(column.key for column, verdict in self.roles if verdict.role is Role.IGNORED)

    @property
    def task(self) -> str:
        return self.schema.task

    @property
    def sites(self) -> Array | None:
        """Each row's site, numbered from 0, or None if the tests are from one site."""
        return self.grouping.site_map.codes if self.grouping.site_map else None

    @property
    def sample(self) -> Sample:
        return to_sample(self.schema, self.X, self.y, self.groups, self.censored)

    @property
    def inputs(self) -> DataFrame:
        """A DataFrame with one column for each input, named by its key."""
        return to_frame(self.schema.inputs, self.X)

    @property
    def target(self) -> Series:
        """The results, with classes as their labels."""
        return to_frame([self.schema.target], self.y[:, None]).iloc[:, 0]

    @property
    def every_finding(self) -> tuple[Finding, ...]:
        """With those for any further targets, each once."""
        further = {str(finding): finding for other in self.others for finding in other.findings}
        told = {str(finding) for finding in self.findings} if further else set()
        return (*self.findings, *(finding for text, finding in further.items() if text not in told))

    def alone(self) -> Dataset:
        """Itself, for work that takes one target."""
        if self.others:
            raise InputError(
                "several_targets",
                "Only {command.fit} takes several targets.",
                "Name one with {option.target}.",
            )
        return self

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self)} rows, {len(self.schema.inputs)} inputs, {self.schema.target.header}>"


def decode(column: Column, values: Array) -> Array:
    """Numbers as they are, and categories as their labels."""
    if not column.levels:
        return values
    gaps = np.isnan(values) | (values < 0)
    if not gaps.any() and not any(isinstance(level, str) for level in column.levels):
        return np.array(column.levels)[values.astype(int)]
    return np.array([*column.levels, None], object)[np.where(gaps, -1, values).astype(int)]


def to_frame(columns: Sequence[Column], X: Array) -> DataFrame:
    import pandas as pd

    return pd.DataFrame({column.key: decode(column, values) for column, values in zip(columns, X.T)})


def to_sample(schema: Schema, X: Array, y: Array, groups: Array, censored: Array | None = None) -> Sample:
    classes = schema.target.levels
    ordered = len(classes) > 2 and not any(isinstance(label, str) for label in classes)
    levels = tuple(len(column.levels) for column in schema.inputs)
    return Sample(X, y, groups, levels, len(classes), ordered, censored)
