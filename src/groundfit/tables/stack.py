"""Turns a sheet with a column for each age or specimen into a table with a row for each result."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError, naming
from groundfit.core.findings import Finding
from groundfit.core.lookup import Sought, locate, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema, name_columns, parse_header, show_number
from groundfit.messages import listing, name_rows, phrase
from groundfit.tables.cells import Cells
from groundfit.tables.columns import Columns, Contents
from groundfit.tables.elapsed import AGE_HEADER, with_elapsed_days
from groundfit.tables.names import Name, is_named, names_in, split_header
from groundfit.tables.series import Series, alike, grows_with_age, stem_of
from groundfit.tables.table import Table


@dataclass(frozen=True, eq=False)
class Stacked:
    """The sheet's columns keep their places. The age, if there is one, and the result follow them."""

    table: Table
    columns: Columns
    age: int | None
    target: int
    origins: Array  # for each row, the place of the column that its result came from
    finding: Finding


def _unit(columns: Columns, position: int) -> str:
    """In `UCS_7_d` the days are the age."""
    column = columns[position].column
    is_age = units.dimension(column.unit) == "time" and split_header(column.header).days is not None
    return "" if is_age else column.unit


def _as_written(stem: str, headers: Sequence[str]) -> str:
    """A plain name with the capitals that the sheet gives it."""
    text = unicodedata.normalize("NFKC", " ".join(headers))
    found = [re.search(re.escape(word), text, re.I) for word in stem.split("_")]
    return " ".join(match[0] for match in found if match)


def stacked_column(table: Table, columns: Columns, series: Series) -> Column:
    """The one result that a series holds: `UCS (MPa)` for `UCS 7d (MPa)` and `UCS 28d (MPa)`."""
    means = [j for j in series.summaries if any(alike(columns[j], columns[own]) for own in series.positions)]
    places = [*series.positions, *means]
    above = parse_header(table.group_header(places[0]))[1]
    stated = [_unit(columns, j) for j in places] + ([] if units.dimension(above) == "time" else [above])
    unit = next(filter(None, stated), "")
    headers = [table.columns[j].header for j in places] + [table.group_header(places[0])]
    stem = series.stem or next(filter(None, (stem_of(table.columns[j].header) for j in means)), "")
    cubes = "cube" in headers[0].lower()
    is_strength = units.dimension(unit) == "stress" or (not unit and (cubes or grows_with_age(series, columns)))
    name = _as_written(stem, headers) or ("Strength" if is_strength else "Result")
    return _new_column(table, series, f"{name} ({unit})" if unit else name)


def _new_column(table: Table, series: Series, header: str) -> Column:
    """Its key differs from that of any column outside the series."""
    replaced = {*series.positions, *series.summaries}
    return name_columns([*(column.header for j, column in enumerate(table.columns) if j not in replaced), header])[-1]


def _repeat(cells: Cells, rows: Array) -> Cells:
    return cells[rows] if isinstance(cells, np.ndarray) else [cells[i] for i in rows.tolist()]


def _repeated(table: Table, times: int, added: Mapping[Column, Array]) -> Table:
    rows = np.repeat(np.arange(len(table.rows)), times)
    cells = [*(_repeat(own, rows) for own in table.cells), *added.values()]
    return replace(table, columns=[*table.columns, *added], cells=cells, rows=table.rows[rows])


def _in_unit(contents: Contents, own: str, wanted: str) -> Array:
    with naming(phrase("column '{header}'", header=contents.column.header)):
        return contents.values * units.factor(own or wanted, wanted)


def _refuse_second_layout(table: Table, columns: Columns, series: Series, target: Column) -> None:
    """Rows that were added with their results in a column of their own would all be lost."""
    untested = np.isnan([columns[j].values for j in series.positions]).all(axis=0)
    for j, contents in columns.items():
        if j in (*series.positions, *series.summaries) or not contents.numeric:
            continue
        lost = untested & ~np.isnan(contents.values)
        if stem_of(contents.column.header) == stem_of(target.header) and lost.sum() > len(contents.known) / 2:
            raise InputError(
                "two_layouts",
                "The results of {rows} are under '{header}', but the other rows have theirs under {headers}.",
                "Move each result to one of those columns. Or remove these rows, fit the rest, and give the removed "
                "rows to {command.check} with {option.update}.",
                rows=name_rows(table.rows[lost].tolist()),
                header=contents.column.header,
                headers=listing((repr(table.columns[own].header) for own in series.positions), 6),
            )


def stack(table: Table, columns: Columns, series: Series) -> Stacked:
    target = stacked_column(table, columns, series)
    _refuse_second_layout(table, columns, series, target)
    members = [columns[j] for j in series.positions]
    rows = np.repeat(np.arange(len(table.rows)), len(members))
    result = Contents(
        target,
        np.column_stack([_in_unit(columns[j], _unit(columns, j), target.unit) for j in series.positions]).ravel(),
        [finding for member in members for finding in member.findings],
        np.column_stack([member.bound for member in members]).ravel(),
        np.column_stack([member.nothing for member in members]).ravel(),
    )
    added = [result]
    if len(series.ages) > 1:
        days = np.tile([member.days for member in series.members], len(table.rows)).astype(float)
        measured = np.zeros(len(days), np.int8)
        added.insert(0, Contents(_new_column(table, series, AGE_HEADER), days, [], measured, measured.astype(bool)))
    tall = _repeated(table, len(members), {contents.column: contents.values for contents in added})
    width = len(table.columns)
    every = {j: contents.take(rows) for j, contents in columns.items()} | dict(enumerate(added, width))
    age = width if len(added) > 1 else None
    origins = np.tile(series.positions, len(table.rows))
    return Stacked(tall, every, age, len(tall.columns) - 1, origins, _say_stacked(members, target, series))


def _say_stacked(members: list[Contents], target: Column, series: Series) -> Finding:
    headers = listing((repr(member.column.header) for member in members), 6)
    if len(series.ages) > 1:
        return Finding(
            "stacked",
            "{headers} are read as one result, '{target}', at ages of {ages} days: each cell becomes a row.",
            "To fit one age alone, name its column with {option.target}.",
            column=target.key,
            warning=False,
            headers=headers,
            target=target.header,
            ages=listing(map(show_number, series.ages), 12),
        )
    return Finding(
        "stacked",
        "{headers} are read as specimens of one result, '{target}': each cell becomes a row.",
        "To fit one column alone, name it with {option.target}.",
        column=target.key,
        warning=False,
        headers=headers,
        target=target.header,
    )


def with_ages(table: Table, schema: Schema, mapping: Mapping[str, str] | None = None) -> Table:
    """Cases to predict, with the age that the model needs.

    Where they have no column of ages, each case is repeated: at the ages in its own headers, or else at those in the
    headers of the model's sheet.
    """
    if schema.age is None:
        return table
    at = schema.keys.index(schema.age)
    age = schema.inputs[at]
    mapped = at in [locate(schema.inputs, ours, "columns") for ours in mapping or {}]
    found = resolve(table.columns, [Sought.like(column) for column in schema.inputs])
    if mapped or found[at] is not None or age.levels:
        return table
    spare = [column for j, column in enumerate(table.columns) if j not in found]
    named = [column for column in spare if is_named(column, Name.AGE)]
    if age.header == AGE_HEADER and (dated := with_elapsed_days(table)) is not table:
        return dated
    if schema.ages and len(named) == 1:  # the model's name for the age is ours, so the user cannot be held to it
        renamed = replace(named[0], key=age.key)
        return replace(table, columns=[renamed if column is named[0] else column for column in table.columns])
    days = sorted({own for column in spare if (own := result_age(column, schema.target))}) or list(schema.ages)
    if named or not days or age.unit not in ("", "d"):
        return table
    note = Finding(
        "every_age",
        "There is no column of ages, so each case is predicted at {ages} days.",
        "For other ages, add a column headed '{header}'.",
        warning=False,
        ages=listing(map(show_number, days), 12),
        header=age.header,
    )
    tall = _repeated(table, len(days), {age: np.tile(days, len(table.rows)).astype(float)})
    return replace(tall, findings=[*table.findings, note])


def result_age(column: Column, target: Column) -> float | None:
    """The age in days at which a column holds the target, if its header gives one."""
    stem = stem_of(column.header)
    same = stem in ("", stem_of(target.header)) or Name.STRENGTH in names_in(stem) & names_in(target.header)
    return split_header(column.header).days if same else None
