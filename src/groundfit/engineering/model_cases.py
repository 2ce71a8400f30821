"""Reads cases whose quantities are a model's own inputs, under the same rule as `cases.py`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from groundfit.core.errors import InputError, naming
from groundfit.core.lookup import Sought, locate, look_up, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Label, name_columns
from groundfit.engineering.assumptions import Assumption
from groundfit.engineering.cases import (
    Cases,
    ignored_columns,
    in_column,
    named_cases,
    not_a_number,
    stop_outside,
)
from groundfit.engineering.headers import as_named, unit_of
from groundfit.engineering.models import require_single
from groundfit.engineering.quantities import Quantity
from groundfit.engineering.ratios import may_be_ratio, refuse_ratio
from groundfit.engineering.unused_columns import refuse_unused
from groundfit.messages import Message, listing, phrase
from groundfit.model.cases import match_cases
from groundfit.model.model import Model
from groundfit.tables.cells import Kind, read_cell, tidy
from groundfit.tables.dataset import decode
from groundfit.tables.table import Table, TableSource, open_table


def _with_options(source: TableSource | None, case: Mapping[str, Label]) -> Table:
    """The table, with a column for each value that is given for all of its rows."""
    require_single(case, "case")
    if source is None:
        if not case:
            raise InputError("incomplete_case", "Give each input with {option.case:NAME=VALUE}, or a table of cases.")
        return replace(open_table(dict(case)), name="")
    table = open_table(source)
    for name in case:
        if (position := look_up(table.columns, name, "case")) is not None:
            raise InputError(
                "column_and_option",
                "Both {option.case} and the column '{header}' give the same quantity.",
                "Drop the one or the other.",
                header=table.columns[position].header,
            )
    added = [[value if isinstance(value, str) else float(value)] * len(table.rows) for value in case.values()]
    return replace(table, columns=[*table.columns, *name_columns(case)], cells=[*table.cells, *added])


def _positions(table: Table, model: Model, mapping: Mapping[str, str]) -> dict[int, Column]:
    """The input that each column gives. One that the tests derive from others needs no column."""
    inputs = model.schema.inputs
    stated = {
        locate(inputs, ours, "columns"): locate(table.columns, theirs, "columns") for ours, theirs in mapping.items()
    }
    found = resolve(table.columns, [Sought.like(column) for column in inputs], stated)
    if None in found:  # a unit with no brackets, as in 'Pressure bar', is still part of the key
        quantities = [Quantity(column.key) for column in inputs]
        named = [as_named(column, quantities) for column in table.columns]
        known = {i: position for i, position in enumerate(found) if position is not None}
        found = resolve(named, [Sought.like(column) for column in inputs], known)
    derived = {relation.position for relation in model.domain.derived}
    if missing := [column for j, column in enumerate(inputs) if found[j] is None and j not in derived]:
        raise InputError(
            "missing_columns",
            "Nothing gives the model's {missing}.",
            "Give it as in {option.case:{key}=VALUE}, or name its column as in {option.columns:{key}=YOUR_HEADER}.",
            missing=listing(repr(column.header) for column in missing),
            key=missing[0].key,
        )
    return {position: column for column, position in zip(inputs, found) if position is not None}


def _with_unit(column: Column, wanted: Column, mapped_as: str) -> Column:
    """The column with the unit that its header gives in any form. An unknown one is refused."""
    if column.header in (wanted.header, wanted.key) or wanted.levels:
        return column
    quantity = Quantity(wanted.key, wanted.unit)
    return replace(column, unit=unit_of(as_named(column, [quantity]), quantity, mapped_as))


def _stop_unclear(cases: Cases, table: Table, positions: Mapping[int, Column]) -> None:
    """A prediction takes '<5' for 5 and 1:4 for 0.25, but a decision may rest on neither."""
    for j, wanted in positions.items():
        column = table.columns[j]
        for case, cell in zip(cases.rows, [] if wanted.levels else table.cells[j]):
            if read_cell(cell).kind is Kind.BOUND:
                case.fault = not_a_number(column.header, tidy(cell))
            try:
                if not may_be_ratio(wanted):
                    refuse_ratio(cell, column.unit or wanted.unit)
            except InputError as error:
                case.fault = in_column(column, error.message)


def read_model_cases(
    source: TableSource | None,
    model: Model,
    case: Mapping[str, Label],
    mapping: Mapping[str, str],
    ignore: Collection[str],
    assumptions: Sequence[Assumption] = (),
) -> tuple[Cases, Array, Array | None]:
    """The cases, their rows as the model takes them, and their sources. `case` holds for every row."""
    table, inputs = _with_options(source, case), model.schema.inputs
    with naming(table.name or phrase("the case")):
        positions = _positions(table, model, mapping)
        columns = list(table.columns)
        for j, wanted in positions.items():
            columns[j] = _with_unit(columns[j], wanted, mapping.get(wanted.key, ""))
        found = {wanted.key: columns[j].key for j, wanted in positions.items()}
        matched = match_cases(replace(table, columns=columns), model.schema, model.domain, found)

        ignored = ignored_columns(table, ignore)
        others = [j for j in range(len(columns)) if j not in positions]
        measured = look_up(columns, model.schema.target.header)  # a result beside its inputs changes nothing
        unused = [j for j in others if j not in {*ignored, measured}]
        refuse_unused(table, unused, [], assumptions)
    cases = named_cases(table, others, ignored, {}, assumptions)
    cases.notes += matched.findings
    used = {column.header: list(decode(column, values)) for column, values in zip(inputs, matched.X.T)}
    cases.carried = used | cases.carried
    for row, values in zip(cases.rows, matched.X):
        if gaps := [column.header for column, value in zip(inputs, values) if np.isnan(value)]:
            row.fault = Message("empty_cell", "'{header}' is empty, or holds no plain number.", header=gaps[0])
    _stop_unclear(cases, table, positions)
    sites = model.site_map
    stop_outside(cases, table, [j for j in unused if not (sites and sites.is_source(columns[j].header))], assumptions)
    return cases, matched.X, model.sources_in(table)
