"""Reads a job's cases, from a table or from options. Nothing that the user gave is silently ignored or assumed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError, naming, unknown
from groundfit.core.findings import Finding
from groundfit.core.lookup import locate, look_up
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.engineering.assumptions import Assumption, breach
from groundfit.engineering.case_names import identifies, is_total, naming_columns
from groundfit.engineering.case_notes import is_remark, repeat
from groundfit.engineering.headers import as_named, unit_of
from groundfit.engineering.quantities import Quantity, find
from groundfit.engineering.unused_columns import describes, refuse_unused
from groundfit.messages import Message, Option, count, listing, phrase, tr
from groundfit.tables.cells import CellValue, Kind, holds_numbers, read_cell, tidy
from groundfit.tables.table import Table, TableSource, open_table

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(eq=False)
class Case:
    row: int  # as in the spreadsheet
    name: str  # the user's own, or ''
    values: dict[str, float]  # in each quantity's unit; an optional one that is empty in this row is left out
    fault: Message | None = None  # why it is not analysed
    in_table: bool = True
    shares_name: bool = False  # with another row
    remarks: dict[Column, str] = field(default_factory=dict)  # its notes that the job could not interpret

    @property
    def label(self) -> str | Message:
        if not self.in_table:
            return phrase("This case")
        if self.name and self.shares_name:
            return phrase("{name} (row {row})", name=self.name, row=self.row)
        return self.name or phrase("Row {row}", row=self.row)


@dataclass(eq=False)
class Cases:
    """Every row of a table, sound or not. A job that cannot answer a case sets its `fault`."""

    source: str  # the table's name, or '' for one case given as options
    quantities: list[Quantity]  # those that a column or an option gave
    rows: list[Case]
    notes: list[Finding] = field(default_factory=list)
    carried: dict[str, list[str]] = field(default_factory=dict)  # the user's other columns, by header
    assumptions: Sequence[Assumption] = ()
    naming: Sequence[Column] = ()  # the columns that its names come from
    spare: dict[Column, list[str]] = field(default_factory=dict)  # the columns that are neither used nor ignored

    @property
    def sound(self) -> list[Case]:
        return [case for case in self.rows if case.fault is None]

    @property
    def findings(self) -> list[Finding]:
        """What was noted in reading, a warning for each case that is not analysed, and one on the others' notes."""
        faults = [
            Finding("not_analysed", "{case} is not analysed: {cause}", rows=[c.row], case=c.label, cause=c.fault)
            for c in self.rows
            if c.fault
        ]
        unread = repeat(((case.row, case.label, case.remarks) for case in self.sound), self.assumptions)
        return [*self.notes, *faults, *unread]

    def statements(self) -> list[Message]:
        """A sentence on the cases that are not analysed, if there are any."""
        failed = [case.label for case in self.rows if case.fault]
        if not failed:
            return []
        rows, names = count(len(failed), "more row"), listing(failed, 6)
        return [Message("rows_not_analysed", "{rows} could not be analysed: {names}.", rows=rows, names=names)]

    @cached_property
    def _named(self) -> bool:
        return any(case.name for case in self.rows)

    @cached_property
    def _given(self) -> set[str]:
        return {key for case in self.rows for key in case.values}

    def gives(self, key: str) -> bool:
        """Whether any row has a value for this quantity."""
        return key in self._given

    def identity(self, case: Case) -> dict[str, object]:
        """The first cells of a case's row in any table of results."""
        return {"row": case.row, "name": case.name} if self._named else {"row": case.row}

    def results(self, answers: Mapping[Case, Mapping[str, object]]) -> DataFrame:
        """A row for every case. One without an answer is left empty, and `not_analysed` gives the reason."""
        import pandas as pd

        frame = pd.DataFrame([{**self.identity(case), **answers.get(case, {})} for case in self.rows])
        if any(case.fault for case in self.rows):
            frame["not_analysed"] = [str(case.fault or "") for case in self.rows]
        return frame

    def inputs(self) -> DataFrame:
        """Every input as it was used, under a header with its unit, and then the user's other columns."""
        import pandas as pd

        used = [
            self.identity(case) | {q.label: case.values.get(q.key, math.nan) for q in self.quantities}
            for case in self.rows
        ]
        carried = pd.DataFrame(self.carried)
        frame = pd.concat([pd.DataFrame(used), carried], axis=1)
        frame.attrs["users_columns"] = list(carried.columns)
        return frame

    def require_any(self) -> None:
        """Stop, with the first reason, if no case is left to answer."""
        first = self.rows[0]
        if self.sound or first.fault is None:
            return
        error = InputError(first.fault.code, "{cause}", cause=first.fault)
        error.message = first.fault
        if self.source:
            error.places = [self.source, phrase("row {row}", row=first.row)]
        raise error


def read_cases(
    source: TableSource | None,
    wanted: Sequence[Quantity],
    *,
    optional: Collection[str] = (),
    given: Mapping[str, float | str | None] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    assumptions: Sequence[Assumption] = (),
) -> Cases:
    """A job's cases, in its own units.

    Args:
        source: A table, or None for the one case in `given`.
        wanted: Every quantity that the job can use. Any other column of measurements stops it.
        optional: The keys of those that it can do without.
        given: Options, each of which holds for every row. None means not given.
        columns: The user's header for a quantity.
        ignore: Columns that the user has said to leave out.
        assumptions: Those of the job. A row whose text says that one does not hold is not analysed.
    """
    by_key = {quantity.key: quantity for quantity in wanted}
    for key in given or {}:
        if key not in by_key:
            raise unknown("quantity called", key, by_key)
    supplied = {key: by_key[key].check(value) for key, value in (given or {}).items() if value is not None}
    required = [key for key in by_key if key not in optional and key not in supplied]
    if source is None:
        if required:
            raise InputError(
                "incomplete_case",
                "Give {names}, or a table of cases.",
                field=required[0],
                names=listing(map(Option, required)),
            )
        return Cases("", [q for q in wanted if q.key in supplied], [Case(1, "", supplied, in_table=False)])

    table = open_table(source)
    with naming(table.name):
        if not len(table.rows):
            raise InputError("no_cases", "It has no rows.")
        ignored = ignored_columns(table, ignore)
        found = _find_columns(table, wanted, columns or {}, ignored)
        _check_sources(table, found, supplied, [by_key[key] for key in required])
        others = [j for j in range(len(table.columns)) if j not in {position for position, _ in found.values()}]
        unused = [j for j in others if j not in ignored]
        refuse_unused(table, unused, [key for key in by_key if key not in found], assumptions)
        cases = named_cases(table, others, ignored, supplied, assumptions)
        cases.quantities = [q for q in wanted if q.key in found or q.key in supplied]
        cases.spare = {table.columns[j]: [tidy(cell) for cell in table.cells[j]] for j in unused}
        for key, (position, unit) in found.items():
            values = _read_column(table, position, unit, by_key[key], cases.notes)
            for case, value, cell in zip(cases.rows, values.tolist(), table.cells[position]):
                _take(case, by_key[key], value, cell, table.columns[position], key in optional)
    stop_outside(cases, table, unused, assumptions)
    cases.require_any()
    return cases


def ignored_columns(table: Table, ignore: Collection[str]) -> set[int]:
    """Each entry is a column, or several with commas between."""
    positions = set()
    for entry in [ignore] if isinstance(ignore, str) else ignore:
        names = [entry] if look_up(table.columns, entry, "ignore") is not None else entry.split(",")
        positions |= {locate(table.columns, name.strip(), "ignore") for name in names}
    return positions


def _find_columns(
    table: Table, wanted: Sequence[Quantity], mapping: Mapping[str, str], ignored: Collection[int]
) -> dict[str, tuple[int, str]]:
    """Each quantity's position and the unit that it is written in."""
    columns = [as_named(column, wanted) for column in table.columns]
    mapped = {key: locate(table.columns, name, "columns") for key, name in mapping.items()}
    # Columns that are spoken for lose their names, so that nothing else can claim them.
    taken = {*ignored, *mapped.values()}
    offered = [Column(f"#{j}", f"#{j}") if j in taken else column for j, column in enumerate(columns)]
    found = find(offered, wanted, {key: f"#{j}" for key, j in mapped.items()}, [q.key for q in wanted])
    return {
        q.key: (found[q.key], unit_of(columns[found[q.key]], q, mapping.get(q.key, "")))
        for q in wanted
        if q.key in found
    }


def _check_sources(
    table: Table, found: Mapping[str, tuple[int, str]], supplied: Collection[str], required: Sequence[Quantity]
) -> None:
    """Each quantity must come from one place: a column or an option."""
    for key in supplied:
        if key in found:
            raise InputError(
                "column_and_option",
                "Both {name} and the column '{header}' give the same quantity.",
                "Drop the option, or leave out the column with {option.ignore:{column_key}}.",
                field=key,
                name=Option(key),
                header=table.columns[found[key][0]].header,
                column_key=table.columns[found[key][0]].key,
            )
    if missing := [quantity for quantity in required if quantity.key not in found]:
        raise InputError(
            "missing_quantities",
            "No single column holds {missing}. The columns are {present}.",
            "Say which is which, as in {option.columns:{key}=YOUR_HEADER}, or give one value for all rows with {name}.",
            missing=listing(quantity.label for quantity in missing),
            present=listing((column.key for column in table.columns), 20),
            key=missing[0].key,
            name=Option(missing[0].key),
        )


def stop_outside(cases: Cases, table: Table, positions: Sequence[int], assumptions: Sequence[Assumption]) -> None:
    """Stop each case that one of these columns puts outside the assumptions, and keep the others' notes.

    That reason comes before any other.
    """
    worded = [j for j in positions if describes(table, j, assumptions) or not holds_numbers(table.cells[j])]
    names = {column for column in table.columns if column in cases.naming or identifies(column)}
    for row, case in enumerate(cases.rows if assumptions else ()):
        cells = [(table.columns[j], tidy(table.cells[j][row])) for j in worded]
        breaches = (breach(assumptions, column, cell, case.values) for column, cell in cells)
        case.fault = next(filter(None, breaches), case.fault)
        notes = ((column, cell) for column, cell in cells if column not in names)
        case.remarks = {column: cell for column, cell in notes if is_remark(assumptions, column, cell)}


def named_cases(
    table: Table,
    others: Sequence[int],
    ignored: Collection[int],
    supplied: Mapping[str, float],
    assumptions: Sequence[Assumption],
) -> Cases:
    """A case for each row, named by what tells it from the others. The other columns are carried along as text."""
    texts = {j: ["" if read_cell(cell).kind is Kind.GAP else tidy(cell) for cell in table.cells[j]] for j in others}
    offered = {table.columns[j]: texts[j] for j in others if j not in ignored and not describes(table, j, assumptions)}
    name_from = naming_columns(offered)
    carried = {}
    for j, cells in texts.items():
        header = table.columns[j].header
        if name_from != [table.columns[j]]:
            carried[tr("{header} (not used)", header=header) if j in ignored or header == "row" else header] = cells
    rows = []
    for position, row in enumerate(table.rows.tolist()):
        name = " / ".join(filter(None, (offered[column][position] for column in name_from)))
        fault = Message("total_row", "it is a row of totals.") if is_total(offered, name_from, position) else None
        rows.append(Case(row, name, dict(supplied), fault))
    uses = Counter(case.name for case in rows)
    for case in rows:
        case.shares_name = uses[case.name] > 1
    return Cases(table.name, [], rows, list(table.findings), carried, assumptions, name_from)


def _read_column(table: Table, position: int, unit: str, quantity: Quantity, notes: list[Finding]) -> Array:
    column = table.columns[position]
    with_unit = replace(
        table, columns=[replace(other, unit=unit) if other is column else other for other in table.columns]
    )
    read = with_unit.numbers(position, quantity.unit)
    # A row with an unreadable cell, or with a bound such as <5, is not analysed, and says so itself.
    values, read_in = np.where(read.bound == 0, read.values, np.nan), read.unit
    notes += [
        note
        for note in read.findings
        if (not note.rows or not np.isnan(values[np.isin(table.rows, note.rows)]).all())
        and (note.code != "ratio" or quantity.is_ratio)
    ]
    wanted = quantity.unit or "-"
    if not read_in or read_in == wanted:
        return values
    with naming(phrase("column '{header}'", header=column.header)):
        values = values * units.factor(read_in, wanted)
    # 0.15 m must be 150 mm exactly, or it may fall on the other side of a limit.
    values = np.array([float(f"{value:.12g}") for value in values])
    notes.append(
        Finding(
            "converted",
            "'{header}' is converted from {source} to {wanted}.",
            column=column.key,
            warning=False,
            header=column.header,
            source=read_in,
            wanted=quantity.unit or phrase("a fraction"),
        )
    )
    return values


def not_a_number(header: str, cell: str) -> Message:
    return Message(
        "not_a_number", "'{header}' holds '{cell}', which is no plain number.", header=header, cell=cell[:30]
    )


def in_column(column: Column, cause: Message) -> Message:
    return Message(cause.code, "Column '{header}': {cause}", header=column.header, cause=cause)


def _take(case: Case, quantity: Quantity, value: float, written: CellValue, column: Column, optional: bool) -> None:
    """Put a cell's value in its case, or else the first reason why the case cannot be analysed."""
    fault, cell, header = None, tidy(written), column.header
    try:
        angle = quantity.read_ratio(written, column)
    except InputError as error:
        case.fault = case.fault or in_column(column, error.message)
        return
    value = value if angle is None else angle
    if not math.isnan(value):
        case.values[quantity.key] = value
        try:
            quantity.check(value)
        except InputError as error:
            fault = error.message
    # A dash or n/a may stand for an optional quantity that does not apply. A question mark says that it does.
    elif read_cell(cell).kind is not Kind.GAP or cell.startswith(("#", "?", "？")):
        fault = not_a_number(header, cell)
    elif not optional:
        fault = Message("empty_cell", "'{header}' is empty.", header=header)
    case.fault = case.fault or fault
