"""AGS4, the format of site investigation data. Each group stands for a sheet."""

import re
from dataclasses import dataclass, field
from typing import NoReturn

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.files import decode
from groundfit.core.findings import Finding
from groundfit.core.schema import Column, name_columns
from groundfit.messages import listing
from groundfit.tables.cells import CellValue, tidy
from groundfit.tables.formats.ags_values import mark_refusals, read_assumed
from groundfit.tables.formats.grid import ReadOptions, Stated, check_size, choose_sheet
from groundfit.tables.formats.text import split_text

_NOT_TESTS = ("PROJ", "TRAN", "ABBR", "DICT", "FILE", "TYPE", "UNIT", "LOCA", "SAMP")
_LABELLING_TYPES = ("ID", "DT", "RL")
_LABELLING = re.compile(r".*_(id|ref|rem|desc|prep|meth|lab|cred|dev|tesn|stat|fset)")
# What each test yields, the main result first. The dictionary lists conditions and results in no set order.
_RESULTS = {
    "ISPT": "NVAL N60 MAIN SEAT NPEN REP INC1 INC2 INC3 INC4 INC5 INC6 PEN1 PEN2 PEN3 PEN4 PEN5 PEN6",
    "IVAN": "IVAN IVAR",
    "ICBR": "ICBR",
    "IPRM": "IPRM",
    "SCPT": "RES FRES PWP1 PWP2 PWP3 FRR QT FT QE QNET BQ NQT NFR",
    "RUCS": "UCS E ESEC ETAN EAVG MU MUS MUT MUAV MODE DURN",
    "RPLT": "PLSI PLS",
    "RTEN": "TENS MODE DURN",
    "TRIT": "CU DEVF STRN MODE",
    "LUCT": "UCS STRA MODE",
    "LVAN": "VNPK VNRM",
    "SHBT": "PEAK RES PDIS RDIS PDIN RDIN",
    "CBRT": "TOP BASE SWEL",
    "CMPG": "MAXD MCOP",
    "LLPL": "PI",
    "LNMC": "MC",
    "PTST": "K",
}


@dataclass
class _Group:
    described: dict[str, list[str]] = field(default_factory=dict)  # its HEADING, UNIT and TYPE rows
    data: dict[int, list[str]] = field(default_factory=dict)  # by row number


def refuse_ags3(content: bytes, options: ReadOptions) -> NoReturn:
    raise InputError(
        "ags3_file",
        "This is an AGS3 file, and only AGS4 is read.",
        "Export it as AGS4, or save the group that you need as CSV.",
    )


def _check_width(number: int, cells: list[str], width: int) -> list[str]:
    """A spreadsheet pads every row to the widest group."""
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            "ags_row_length",
            "Row {row} has {cells} values where its group has {width} headings.",
            "Correct the row, or export the file again.",
            row=number,
            cells=len(cells),
            width=width,
        )
    return cells[:width]


def _read_groups(rows: list[list[CellValue]]) -> dict[str, _Group]:
    groups: dict[str, _Group] = {}
    group = None
    for number, row in enumerate(rows, 1):
        cells = [tidy(cell) for cell in row]
        if not any(cells):
            continue
        kind, values = cells[0].upper(), cells[1:]
        if kind == "GROUP" and values and values[0] not in groups:
            group = groups[values[0]] = _Group()
        elif group and kind in ("HEADING", "UNIT", "TYPE") and kind not in group.described:
            group.described[kind] = values
        elif group and kind == "DATA" and "HEADING" in group.described:
            group.data[number] = values
        else:
            raise InputError(
                "ags_row_kind",
                "Row {row}, which begins '{start}', is out of place in an AGS4 file.",
                "Each group stands once: a GROUP row, then HEADING, UNIT and TYPE rows, then its DATA rows.",
                row=number,
                start=",".join(cells[:2])[:40],
            )
    return {name: group for name, group in groups.items() if group.data}


def _choose_group(names: list[str], wanted: str | int | None) -> tuple[str, list[Finding]]:
    if not names:
        raise InputError("ags_empty", "No group has any DATA rows.", "Export the file again with its data.")
    if wanted is not None:
        return choose_sheet(dict.fromkeys(names, 1), wanted)
    tests = [name for name in names if name not in _NOT_TESTS] or names
    if len(tests) > 1:
        raise InputError(
            "several_ags_groups",
            "The file holds several groups ({names}).",
            "Choose one, as in {option.sheet:{first}}.",
            names=listing(tests, 40),
            first=tests[0],
        )
    return tests[0], []


def _columns(headings: list[str], written_units: list[str]) -> list[Column]:
    """The key is the heading, whether or not the unit is a known one."""
    return [
        Column(
            column.key,
            f"{column.header} ({written})" if written else column.header,
            units.recognise(written),
        )
        for column, written in zip(name_columns(headings), written_units)
    ]


def read_ags4(content: bytes, options: ReadOptions) -> Stated:
    groups = _read_groups(split_text(decode(content, options.encoding), limited=False).rows)
    name, findings = _choose_group(list(groups), options.sheet)
    group = groups[name]
    headings = group.described["HEADING"]
    while headings and not headings[-1]:
        headings.pop()
    check_size(len(group.data), len(headings))
    padding = [""] * len(headings)
    columns = _columns(headings, group.described.get("UNIT", []) + padding)
    types = group.described.get("TYPE", []) + padding
    labelling = frozenset(
        column.key
        for column, kind in zip(columns, types)
        if kind in _LABELLING_TYPES or _LABELLING.fullmatch(column.key)
    )
    numbers, fields = list(group.data), [column.key.upper() for column in columns]
    rows = [dict(zip(fields, _check_width(number, cells, len(headings)))) for number, cells in group.data.items()]
    findings += mark_refusals(rows, numbers)
    for heading in fields:
        if heading.lower() not in labelling:
            findings += read_assumed(rows, numbers, heading)
    keys = {column.key for column in columns}
    results = (f"{name}_{ending}".lower() for ending in _RESULTS.get(name, "").split())
    return Stated(
        columns,
        [[row[heading] for row in rows] for heading in fields],
        numbers,
        list(groups),
        findings,
        first_column=1,
        results=tuple(key for key in results if key in keys),
        site="loca_id" if "LOCA_ID" in headings else None,
        labelling=labelling,
    )
