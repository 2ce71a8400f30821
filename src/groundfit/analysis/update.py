"""Refits a model with later tests added to the ones that it holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.fit import Study, fit_on_folds
from groundfit.analysis.reference_fit import fit_with_reference
from groundfit.analysis.slips import set_aside, slips_of
from groundfit.core.errors import InputError
from groundfit.core.lookup import Sought, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.core.slip import Slip
from groundfit.learn.recipes import Recipe, find_recipe
from groundfit.model.model import Model
from groundfit.model.provenance import Provenance
from groundfit.parallel.tasks import Progress, Running
from groundfit.tables.dataset import Dataset, decode
from groundfit.tables.labels import label_identity
from groundfit.tables.later import LaterTests
from groundfit.tables.read import read
from groundfit.tables.table import Table
from groundfit.validation.crossval import plan_folds

if TYPE_CHECKING:
    from groundfit.tables.cells import Cells, CellValue

_MIX, _GROUP = Column("mix_id", "Mix ID"), Column("held_out_with", "Held out with")


def _labels(tests: LaterTests, column: Column) -> list[CellValue]:
    """A column of the later tests as they wrote it, since the model has no code for a new category."""
    table = tests.table
    stated = Sought(tests.mapping[column.key], tests.mapping[column.key]) if column.key in tests.mapping else None
    (position,) = resolve(table.columns, [stated or Sought.like(column)])
    return [None] * len(table.rows) if position is None else list(table.cells[position])


def _results(model: Model, tests: LaterTests) -> Cells:
    target = model.schema.target
    values = np.concatenate([model.results, tests.y])
    earlier = np.zeros(len(model.results), int) if model.censored is None else model.censored
    signs = np.concatenate([earlier, tests.censored])
    if target.levels or not signs.any():
        return decode(target, values).tolist()
    return [{-1: f"<{value}", 0: value, 1: f">{value}"}[sign] for value, sign in zip(values.tolist(), signs.tolist())]


def _row_offset(model: Model, tests: LaterTests) -> int:
    """What is added to a later test's row, so that it follows all of the model's, even those that were set aside."""
    last = max([model.rows.max(), *(slip.row for slip in model.provenance.slips if not slip.table)])
    return int(last - tests.table.rows.min() + 1)


def _joined(model: Model, tests: LaterTests, X: Array, batches: Array) -> Dataset:
    """Read afresh as one table, so that groups, sites and the domain take in the new rows as a first fit would."""
    schema, site_map = model.schema, model.site_map
    cells: dict[Column, Cells] = {}
    for column, earlier, later in zip(schema.inputs, model.domain.tests.T, X.T):
        plain = replace(column, levels=())
        cells[plain] = (
            [*decode(column, earlier), *_labels(tests, column)] if column.levels else np.append(earlier, later)
        )

    sites = [schema.keys[j] for j in site_map.inputs] if site_map else []
    if site_map and site_map.source:
        source = site_map.source
        named = ["new" if label_identity(label) is None else label for label in _labels(tests, source)]
        cells[replace(source, levels=())] = [*decode(source, site_map.marks[:, -1]), *named]
        sites = [source.key]
    question = model.provenance.question
    if question.sites:  # its groups are whole sites, and the later tests count as one more
        cells[_GROUP] = np.append(model.groups, np.full(len(X), -1.0))
    else:
        cells[_MIX] = [*(f"earlier {group}" for group in model.groups), *(f"later {batch}" for batch in batches)]
    cells[replace(schema.target, levels=())] = _results(model, tests)

    rows = np.append(model.rows, tests.table.rows + _row_offset(model, tests))
    data = read(
        Table(tests.table.name, list(cells), list(cells.values()), rows, gaps_are_unknown=True),
        schema.target.key,
        task=schema.task,
        group=_GROUP.key if question.sites else None,
        site=sites or "none",
        age=schema.age or "none",
        keep=schema.keys,
        category=[column.key for column in schema.inputs if column.levels],
    )
    inputs = [replace(new, blank_is_zero=old.blank_is_zero) for new, old in zip(data.schema.inputs, schema.inputs)]
    same_schema = replace(data.schema, inputs=tuple(inputs), ages=schema.ages)
    return replace(data, schema=same_schema, question=question if question.sites else data.question)


def _own_column(tests: LaterTests, row: int, typed: float) -> Column:
    """The later sheet's column of a result, which may be one of several ages or specimens."""
    table = tests.table
    at = np.flatnonzero((table.rows == row) & (tests.y == typed))[0]
    spare = [j for j, column in enumerate(table.columns) if column not in (*tests.inputs, *tests.unused)]
    holding = (j for j in spare if table.holds_numbers(j) and table.numbers(j).values[at] == typed)
    return next((table.columns[j] for j in holding), tests.result)


def _new_slips(model: Model, tests: LaterTests, data: Dataset) -> dict[int, Slip]:
    """Each under its own table's row and column. One that the user chose to keep is not judged again."""
    kept = {slip.typed for slip in model.provenance.slips if slip.kept}
    slips = {}
    for position, slip in slips_of(data).items():
        if position >= len(model.rows):
            row = slip.row - _row_offset(model, tests)
            slips[position] = replace(slip, row=row, column=_own_column(tests, row, slip.typed), table=tests.table.name)
        elif slip.typed not in kept:
            slips[position] = slip
    return slips


def recipe_of(provenance: Provenance) -> Recipe:
    """Only what differs from the defaults counts as given, since a hybrid does not search a setting that is given."""
    defaults = find_recipe(provenance.model).settings
    given = {name: value for name, value in provenance.settings.items() if value != defaults.get(name)}
    return replace(find_recipe(provenance.model, given), directions=provenance.directions)


def refit(
    model: Model, tests: LaterTests, X: Array, batches: Array, jobs: int | None, progress: Progress | None
) -> Study:
    """With the same settings, directions, reference and seed. The later tests are numbered after its own."""
    provenance = model.provenance
    if provenance.drift:
        raise InputError(
            "update_needs_dates",
            "This model allows for results that move with time, and it does not hold its tests' dates.",
            "Add the new rows to your table, and run {command.fit} on it.",
            field="update",
        )
    data = _joined(model, tests, X, batches)
    slips = _new_slips(model, tests, data)
    data = set_aside(data, slips)
    recipe, running, seed = recipe_of(provenance), Running(jobs, progress), provenance.seed
    if model.reference:
        study = fit_with_reference(data, recipe, model.reference, seed, running)
    else:
        study = fit_on_folds(data, recipe, plan_folds(data.sample, seed), seed, running)
    carried = replace(study.model.provenance, ignored=provenance.ignored, slips=(*provenance.slips, *slips.values()))
    return replace(study, model=replace(study.model, provenance=carried))
