"""Stops a job at a column that it cannot use, and that may bear on the answer."""

import re
from collections.abc import Sequence

from groundfit.core.errors import InputError
from groundfit.engineering.assumptions import Assumption
from groundfit.engineering.case_names import identifies
from groundfit.messages import listing
from groundfit.tables.cells import Kind, holds_numbers, read_cell
from groundfit.tables.table import Table

# Words for conditions that change an answer, even when the cells say only "yes" or "high".
_CONDITIONS = re.compile(r"water|seismic|quake|surcharge|load|crack|undercut|saturat|地下水|水位|地震|荷载")


def _looks_physical(table: Table, position: int) -> bool:
    column, cells = table.columns[position], table.cells[position]
    if all(read_cell(cell).kind is Kind.GAP for cell in cells):
        return False
    if identifies(column):
        return False
    return bool(column.unit or _CONDITIONS.search(column.key)) or holds_numbers(cells)


def describes(table: Table, position: int, assumptions: Sequence[Assumption]) -> bool:
    return any(assumption.is_subject_of(table.columns[position], table.cells[position]) for assumption in assumptions)


def refuse_unused(
    table: Table, positions: Sequence[int], unfilled: Sequence[str], assumptions: Sequence[Assumption]
) -> None:
    unused = [table.columns[j] for j in positions if _looks_physical(table, j) and not describes(table, j, assumptions)]
    if not unused:
        return
    headers = listing(repr(column.header) for column in unused)
    keys = ",".join(column.key for column in unused)
    if not unfilled:
        raise InputError(
            "unused_columns",
            "This job cannot allow for {headers}.",
            "If that does not bear on the answer, say so with {option.ignore:{keys}}.",
            headers=headers,
            keys=keys,
        )
    raise InputError(
        "unused_columns",
        "This job has no use for {headers}, which may bear on the answer.",
        "If it does not, say so with {option.ignore:{keys}}. If it is one of {unfilled}, name it with "
        "{option.columns:NAME=HEADER}.",
        headers=headers,
        keys=keys,
        unfilled=listing(unfilled, 20),
    )
