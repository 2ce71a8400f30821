"""Reads tests that came after a model, in that model's own columns and units."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from groundfit.core.errors import InputError, naming
from groundfit.core.findings import Finding
from groundfit.core.lookup import Sought, look_up, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema
from groundfit.tables.assign import Stated, Survey
from groundfit.tables.cells import Kind, read_cell, tidy
from groundfit.tables.dates import read_times
from groundfit.tables.match import match
from groundfit.tables.names import Name, is_named
from groundfit.tables.partitions import count_distinct, equal_rows, in_order
from groundfit.tables.site_map import SiteMap
from groundfit.tables.stack import result_age, stack, with_ages
from groundfit.tables.table import Table

_NOTHING_STATED = Stated(None, [], None, None, False, [], [], [], None)
_DATES = (Name.DATE, Name.CAST_ON, Name.TESTED_ON, Name.YEAR)
_LABELS = (*_DATES, Name.SOURCE, Name.MIX, Name.SPECIMEN, Name.SERIAL, Name.NOTE, Name.PREDICTED)
_FACTORS = (Name.AGE, Name.BINDER, Name.INGREDIENT, Name.ADDITIVE, Name.AGGREGATE, Name.CONDITION, Name.SUPPLY)

Words = list[tuple[int, str]]  # each with its row


@dataclass(frozen=True, eq=False)
class LaterTests:
    table: Table  # with a row for each result, even if the sheet had a column for each age
    mapping: dict[str, str]  # for its inputs
    y: Array  # NaN where there is no result yet
    censored: Array
    findings: list[Finding]
    result: Column  # the table's own column of results
    inputs: list[Column | None]  # its column for each of the model's inputs
    unused: list[Column]  # those that are neither, and do more than name or date a test
    words: Words  # what stands in place of a number among the results, as 'did not set'


def find_inputs(table: Table, schema: Schema, mapping: Mapping[str, str]) -> list[int | None]:
    """The position of each of the model's inputs. Names in `mapping` that fit no input are for others to judge."""
    stated = {}
    for ours, theirs in mapping.items():
        j, position = look_up(schema.inputs, ours, "columns"), look_up(table.columns, theirs, "columns")
        if j is not None and position is not None:
            stated[j] = position
    return resolve(table.columns, [Sought.like(column) for column in schema.inputs], stated)


def unused_columns(table: Table, schema: Schema, mapping: Mapping[str, str], sites: SiteMap | None) -> list[Column]:
    """Those that hold something, and are no input, not the result, and no name or date."""
    taken = {*find_inputs(table, schema, mapping), _position(table, schema, mapping)}
    taken |= {look_up(table.columns, theirs, "columns") for theirs in mapping.values()}
    return [
        column
        for j, column in enumerate(table.columns)
        if j not in taken
        and not is_named(column, *_LABELS)
        and not (sites and sites.is_source(column.header))
        and any(tidy(cell) not in ("", "nan") for cell in table.cells[j])
    ]


def is_factor(column: Column) -> bool:
    """Whether its header names something that goes into a mix, or is done to it."""
    return is_named(column, *_FACTORS) and not is_named(column, Name.RESULT, Name.OUTCOME, Name.SPECIMEN_MEASURE)


def _position(table: Table, schema: Schema, mapping: Mapping[str, str]) -> int | None:
    """Of the column of results."""
    if schema.target.key in mapping:
        return look_up(table.columns, mapping[schema.target.key], "columns")
    return resolve(table.columns, [Sought.like(column) for column in (*schema.inputs, schema.target)])[-1]


class _Unfolded(NamedTuple):
    table: Table
    censored: Array | None = None  # which results are bounds, where the new table's cells no longer show it
    stacked: tuple[Column, ...] = ()  # the sheet's own columns of results
    findings: tuple[Finding, ...] = ()  # about their cells


def _unfold_ages(table: Table, schema: Schema, mapping: dict[str, str]) -> _Unfolded:
    """A sheet with the ages in its headers gets a row for each result, and `mapping` its new columns."""
    aged = [j for j, column in enumerate(table.columns) if result_age(column, schema.target)]
    survey = Survey(table, _NOTHING_STATED)
    series = [one for one in survey.evidence.series if set(one.positions) & set(aged) or not one.ages]
    series = [one for one in series if one.is_result or one.ages]
    if series:
        stacked = stack(table, survey.columns, series[0])
        # By key, since the sheet's own columns stay beside the new ones.
        mapping[schema.target.key] = stacked.table.columns[stacked.target].key
        if stacked.age is not None and schema.age:
            mapping[schema.age] = stacked.table.columns[stacked.age].key
        members = tuple(table.columns[j] for j in (*series[0].positions, *series[0].summaries))
        results = stacked.columns[stacked.target]
        return _Unfolded(stacked.table, results.bound, members, tuple(results.findings))
    if len(aged) == 1:
        mapping[schema.target.key] = table.columns[aged[0]].key
    return _Unfolded(table)


def _by_key(schema: Schema, columns: Mapping[str, str] | None) -> dict[str, str]:
    """With the target under its key, however it was named."""
    target = schema.target
    return {
        target.key if look_up([target], ours) is not None else ours: theirs for ours, theirs in (columns or {}).items()
    }


def holds_results(table: Table, schema: Schema, columns: Mapping[str, str] | None) -> bool:
    """In one column, or in one for each age."""
    if schema.age and any(result_age(column, schema.target) for column in table.columns):
        return True
    return _position(table, schema, _by_key(schema, columns)) is not None


def read_later(table: Table, schema: Schema, columns: Mapping[str, str] | None, sites: SiteMap | None) -> LaterTests:
    """`columns` maps the model's inputs, and its target, to other headers."""
    target, mapping = schema.target, _by_key(schema, columns)
    with naming(table.name):
        unfolds = schema.age and _position(table, schema, mapping) is None
        table, censored, stacked, notes = _unfold_ages(table, schema, mapping) if unfolds else _Unfolded(table)
        position = _position(table, schema, mapping)
    theirs = mapping.pop(target.key, None if position is None else table.columns[position].key)
    aged = with_ages(table, schema, mapping) if theirs else table
    if len(aged.rows) == len(table.rows):  # a result has one age: it cannot be repeated at each of the model's
        table = aged
    results = match(table, [target], {target.key: theirs} if theirs else None)
    assert position is not None
    if censored is None or len(censored) != len(table.rows):
        censored = np.zeros(len(table.rows), np.int8) if target.levels else table.numbers(position).bound
    result = table.columns[position]
    inputs = [None if j is None else table.columns[j] for j in find_inputs(table, schema, mapping)]
    unused = [column for column in unused_columns(table, schema, mapping, sites) if column not in (result, *stacked)]
    # A column with more words than numbers is not stacked with the other ages.
    of_results = [result, *stacked, *(column for column in unused if unfolds and result_age(column, target))]
    words = [] if target.levels else _words_in(table, of_results)
    return LaterTests(
        table, mapping, results.X[:, 0], censored, [*notes, *results.findings], result, inputs, unused, words
    )


def _words_in(table: Table, columns: list[Column]) -> Words:
    """Without those that only say that there was no test."""
    words = []
    for column in dict.fromkeys(columns):
        cells = dict(zip(table.rows.tolist(), table.cells[table.columns.index(column)]))
        for row, cell in cells.items():
            if read_cell(cell).is_word or read_cell(cell).kind is Kind.DATE:
                words.append((row, tidy(cell)))
    return words


def _spare(table: Table, schema: Schema, *names: Name) -> list[int]:
    """The columns with such a name that the model does not take."""
    taken = resolve(table.columns, [Sought.like(column) for column in schema.inputs])
    return [j for j, column in enumerate(table.columns) if j not in taken and is_named(column, *names)]


def _part_repeats(mixes: Array, ages: Array) -> Array:
    """A mix that comes back at an age that it already had is a new batch. Replicates stand next to one another."""
    batches = np.empty(len(mixes), int)
    current: dict[int, tuple[int, set[int]]] = {}  # each mix's batch, by its first row, and the ages in it
    above = None
    for row, (mix, age) in enumerate(zip(mixes.tolist(), ages.tolist())):
        if mix not in current or (age in current[mix][1] and above != (mix, age)):
            current[mix] = row, set()
        batches[row], seen = current[mix]
        seen.add(age)
        above = mix, age
    return batches


def find_batches(table: Table, schema: Schema, X: Array) -> tuple[Array, list[int]]:
    """Each row's batch, numbered in order of first appearance, and the columns that name the batches.

    A batch has one mix. A column of names or dates parts batches of the same mix, unless it would part every batch's
    ages, as a specimen's number or the date of its test does.
    """
    aged = np.array([key == schema.age for key in schema.keys])
    batches = equal_rows(X[:, ~aged])

    def has_several_ages(codes: Array) -> bool:
        return count_distinct(codes, *X[:, aged].T) > count_distinct(codes)

    marks = _spare(table, schema, Name.MIX)
    naming_columns = []
    for j in dict.fromkeys([*marks, *_spare(table, schema, Name.SOURCE, Name.DATE, Name.SERIAL)]):
        parted = equal_rows(np.column_stack([batches, table.labels(j)[0]]))
        if j in marks or has_several_ages(parted):
            parts = True
        else:
            parts = not has_several_ages(batches) and not is_named(table.columns[j], Name.SPECIMEN)
        if parts:
            batches = parted
            naming_columns.append(j)
    if count_distinct(table.rows) < len(table.rows) and not marks:  # a row of a wide sheet is a batch
        batches = equal_rows(table.rows[:, None].astype(float))
    elif not naming_columns:
        batches = _part_repeats(batches, equal_rows(X[:, aged]))
    return in_order(batches), sorted(naming_columns)


def find_times(table: Table, schema: Schema) -> tuple[int, Array] | None:
    """The first column of dates that dates most rows, and a number for each row that rises with its date.

    A batch is as old as its casting, so that date comes first, and the date of its test last.
    """

    def precedence(j: int) -> tuple[bool, bool, bool]:
        column = table.columns[j]
        return not is_named(column, Name.CAST_ON), not is_named(column, Name.DATE), is_named(column, Name.TESTED_ON)

    unread = []
    for j in sorted(_spare(table, schema, *_DATES), key=precedence):
        times = read_times(list(table.cells[j]), yearless=True)
        written = np.array([read_cell(cell).kind is not Kind.GAP for cell in table.cells[j]])
        dated = ~np.isnan(times)
        if 2 * dated.sum() > len(times) and count_distinct(times[dated]) > 1:
            return j, times
        different = {tidy(cell) for cell in compress(table.cells[j], written)}
        if is_named(table.columns[j], Name.DATE) and len(different) > 1:
            unread.append((j, times, written))
    for j, times, written in unread:
        if not np.isnan(times[written]).any():  # only the first row of each day is dated, or all are of one day
            return j, times
    if unread:
        j, times, written = unread[0]
        at = int((written & np.isnan(times)).argmax())
        raise InputError(
            "unreadable_dates",
            "The dates in '{header}' cannot be put in order: row {row} has '{cell}'.",
            "Write each with its year, as in 2026-12-18. Or remove the column, and put the oldest test in the top row.",
            header=table.columns[j].header,
            row=table.rows[at],
            cell=tidy(table.cells[j][at]),
        )
    return None
