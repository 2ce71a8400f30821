"""Several results of one table, fitted on the same folds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.fit import Study, fit_on_folds
from groundfit.core.errors import naming
from groundfit.core.findings import Finding
from groundfit.core.lookup import locate
from groundfit.core.ordering import group_numbers
from groundfit.core.sample import Array
from groundfit.learn.recipes import Recipe
from groundfit.messages import Message, listing
from groundfit.parallel.tasks import Progress, Running
from groundfit.tables.dataset import Dataset
from groundfit.tables.partitions import first_rows, merge_groups
from groundfit.validation.crossval import plan_folds

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Studies(Study):
    """A study for each target. `studies["slump"]` is one of them, and `design` takes them all at once.

    `model`, `scores` and the like are those of the first target.

    >>> studies = gf.fit(gf.read("tests.xlsx", ["ucs", "slump"]))
    >>> gf.design(studies, "mix.toml")
    """

    each: tuple[Study, ...] = ()

    @classmethod
    def of(cls, studies: Sequence[Study]) -> Studies:
        return cls(**{field.name: getattr(studies[0], field.name) for field in fields(Study)}, each=tuple(studies))

    def __len__(self) -> int:
        return len(self.each)

    def __iter__(self) -> Iterator[Study]:
        return iter(self.each)

    def __getitem__(self, target: int | str) -> Study:
        if isinstance(target, str):
            target = locate([study.data.schema.target for study in self], target, "target")
        return self.each[target]

    def with_learning_curve(
        self, jobs: int | None = None, progress: Progress | None = None, scheduler: str | None = None
    ) -> Studies:
        return Studies.of([study.with_learning_curve(jobs, progress, scheduler) for study in self])

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple({str(finding): finding for study in self for finding in study.findings}.values())

    @property
    def title(self) -> str:
        return f"{', '.join(study.data.schema.target.header for study in self)}: {self.recipe.name}"

    def statements(self) -> list[Message]:
        targets = listing((study.data.schema.target.header for study in self), len(self))
        statements = [Message("same_folds", "{targets} each have a model, on the same folds.", targets=targets)]
        for study in self:
            target = study.data.schema.target.header
            statements.append(Message("one_target", "For {target}:", target=target))
            statements += study.statements()
        return statements

    def tables(self) -> dict[str, DataFrame]:
        return self._joined([study.tables() for study in self])

    def sheets(self) -> dict[str, DataFrame]:
        return self._joined([study.sheets() for study in self])

    def _joined(self, tables: list[dict[str, DataFrame]]) -> dict[str, DataFrame]:
        """Tables of one name, one under another, with a first column that says whose each row is."""
        import pandas as pd

        joined = {}
        for name in dict.fromkeys(name for own in tables for name in own):
            parts = {study.data.schema.target.key: own[name] for study, own in zip(self, tables) if name in own}
            joined[name] = pd.concat(parts, names=["target"]).reset_index(level=0).reset_index(drop=True)
        return joined

    def to_dict(self) -> dict[str, object]:
        return {
            "targets": {study.data.schema.target.key: study.to_dict() for study in self},
            "summary": self.summary(),
            "findings": [finding.to_dict() for finding in self.findings],
        }


Sequence.register(Studies)


def _common_groups(tables: Sequence[Dataset]) -> list[Array]:
    """Each table's groups under one numbering, joined wherever they share a row of the sheet."""
    if all(np.array_equal(data.rows, tables[0].rows) for data in tables):
        shared = np.tile(np.arange(len(tables[0])), len(tables))  # keeps a mix's ages apart where they must be
    else:
        shared = np.concatenate([data.rows for data in tables])
    ends = np.cumsum([len(data) for data in tables])
    own = np.concatenate([data.groups + end - len(data) for data, end in zip(tables, ends)])
    return np.split(merge_groups(own, shared), ends[:-1])


def common_folds(tables: Sequence[Dataset], seed: int, folds: int | None, repeats: int | None) -> list[Array]:
    """A mix is in the same fold for every target. The scarcest target is dealt first, so no fold lacks it."""
    groups = _common_groups(tables)
    order = sorted(range(len(tables)), key=lambda k: len(np.unique(groups[k])))
    plans = []
    for k in order:  # each is planned, so that each is checked
        with naming(tables[k].schema.target.header):
            plans.append(plan_folds(replace(tables[k].sample, groups=groups[k]), seed, folds, repeats))
    fold_of = np.full((len(plans[0]), max(own.max() for own in groups) + 1), -1)
    fold_of[:, groups[order[0]]] = plans[0]
    rng = np.random.default_rng(seed)
    for k in order[1:]:
        numbers = group_numbers(replace(tables[k].sample, groups=groups[k]))
        present = groups[k][first_rows(numbers)]
        for repeat in fold_of:
            dealt = repeat[present] >= 0
            sizes = np.bincount(repeat[present[dealt]], minlength=plans[0].max() + 1)
            for group in rng.permutation(present[~dealt]):
                repeat[group] = sizes.argmin()
                sizes[repeat[group]] += 1
    return [fold_of[:, own] for own in groups]


def fit_several(
    tables: Sequence[Dataset],
    recipes: Sequence[Recipe],
    seed: int,
    folds: int | None,
    repeats: int | None,
    running: Running,
) -> Studies:
    """`tables` and `recipes` have an entry for each target."""
    with naming(tables[0].name):
        for table, recipe in zip(tables, recipes):
            recipe.check_size(table.sample)
        assigned = common_folds(tables, seed, folds, repeats)
    jobs = zip(tables, recipes, assigned)
    return Studies.of([fit_on_folds(table, recipe, own, seed, running) for table, recipe, own in jobs])
