"""Tables as CSV and as workbooks. A user's text stays text: nothing in it can become a formula or a link."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.files import PathLike, write_atomically
from groundfit.core.schema import show_number
from groundfit.messages import tr
from groundfit.messages.translation import gettext

if TYPE_CHECKING:
    from pandas import DataFrame
    from xlsxwriter import Workbook
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"\s*[-+][\d.,]*(e[-+]?\d+)?\s*", re.I)
_EXCEL_ROWS = 1_048_575
_INPUT_TABLES = ("inputs", "settings", "layers", "lines", "loads")


def heading(name: object) -> str:
    """A table's name, as the reader sees it. With no translation, it is unchanged."""
    return gettext(str(name), "table")


def column_headings(table: str, frame: DataFrame) -> list[str]:
    """A table's columns, as the reader sees them. It may carry headers with units, in place of their names.

    A name is translated only in the table where it is ours, and never if the table marks it as a user's.
    """
    headers = {name: name for name in frame.attrs.get("users_columns", ())} | frame.attrs.get("headers", {})
    return [str(headers[name]) if name in headers else gettext(str(name), table) for name in frame.columns]


def column_titles(table: str, frame: DataFrame) -> list[str]:
    """The headings for a page, where a name has spaces for its underscores."""
    headers = frame.attrs.get("headers", {})
    headings = zip(frame.columns, column_headings(table, frame))
    return [text if name in headers else text.replace("_", " ") for name, text in headings]


def in_words(table: str, frame: DataFrame) -> DataFrame:
    """For a page or a terminal: cells that hold our own keys, such as a material's, in the reader's language."""
    frame = frame.copy()
    for j, (name, cells) in enumerate(frame.items()):
        if cells.dtype.kind == "O" and name not in frame.attrs.get("users_columns", ()):
            words = [gettext(cell, f"{table}.{name}") if isinstance(cell, str) else cell for cell in cells]
            frame.isetitem(j, np.fromiter(words, object))
    return frame


def table_title(name: str) -> str:
    """A table's name as a title: 'Batch sheet'."""
    return heading(name).replace("_", " ").capitalize()


def plain(cell: object) -> float | str:
    """A cell as a number, a truth value or text."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    missing = cell is None or type(cell).__name__ in ("NAType", "NaTType")  # by name, so as not to load pandas
    if missing or (isinstance(cell, float) and not math.isfinite(cell)):
        return ""
    if isinstance(cell, tuple):
        return ", ".join(map(str, cell))
    return cell if isinstance(cell, int | float) else str(cell)


def show_cell(cell: object) -> str:
    cell = plain(cell)
    if isinstance(cell, bool):
        return tr("yes") if cell else tr("no")
    return show_number(cell) if isinstance(cell, float) else str(cell)


def _looks_typed(number: float) -> bool:
    """Whether it ends within ten figures, as a typed number does and a computed one almost never does."""
    return math.isclose(number, float(f"{number:.10g}"), rel_tol=1e-15)


def show_column(table: str, cells: Sequence[object]) -> list[str]:
    """Computed numbers are rounded. Inputs keep every figure, so that a reader can repeat the result from them."""
    values = [plain(cell) for cell in cells]
    if table in _INPUT_TABLES or all(_looks_typed(value) for value in values if isinstance(value, float)):
        return [f"{value:.12g}" if isinstance(value, float) else show_cell(value) for value in values]
    return [show_cell(value) for value in values]


def _inert(cell: object) -> float | str:
    cell = plain(cell)
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def to_csv(frame: DataFrame) -> str:
    frame = frame.copy()
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind in "fib":
            continue
        cells = frame.iloc[:, j].tolist()
        if not set(map(type, cells)) <= {int, float}:
            frame.isetitem(j, np.array([_inert(cell) for cell in cells], object))
    return frame.to_csv(index=False, header=[str(_inert(name)) for name in frame.columns], lineterminator="\n")


@contextmanager
def new_workbook(content: io.BytesIO) -> Iterator[Workbook]:
    import xlsxwriter

    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        yield book


def put(sheet: Worksheet, row: int, column: int, cell: object, style: Format | None = None) -> None:
    cell = plain(cell)
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif not isinstance(cell, str):
        sheet.write_number(row, column, cell, style)
    elif cell:
        sheet.write_string(row, column, cell, style)


def _fill_sheet(sheet: Worksheet, frame: DataFrame, bold: Format) -> None:
    sheet.freeze_panes(1, 0)
    for j, (header, column) in enumerate(frame.items()):
        cells = column.tolist()
        widest = max(len(str(header)), 8, *(len(show_cell(cell)) for cell in cells[:50]))
        sheet.set_column(j, j, min(widest + 2, 120))
        put(sheet, 0, j, str(header), bold)
        for i, cell in enumerate(cells, 1):
            put(sheet, i, j, cell)


def to_workbook(frames: Mapping[str, DataFrame]) -> bytes:
    content = io.BytesIO()
    with new_workbook(content) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for name, frame in frames.items():
            if len(frame) > _EXCEL_ROWS:
                raise InputError(
                    "too_long_for_excel",
                    "Excel holds {most:,} rows, and this table has {number:,}.",
                    "Write it as .csv.",
                    field="out",
                    most=_EXCEL_ROWS,
                    number=len(frame),
                )
            _fill_sheet(book.add_worksheet(name[:31]), frame, bold)
    return content.getvalue()


def check_free(path: PathLike | None, force: bool) -> None:
    if path and Path(path).exists() and not force:
        raise InputError(
            "file_exists",
            "{path} already exists.",
            "Choose another name, or replace it with {option.force}.",
            field="out",
            path=path,
        )


def write_table(path: PathLike, name: str, frame: DataFrame) -> None:
    """As a workbook if the name ends in .xlsx, else as CSV, with the mark that tells Excel it is UTF-8."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods"):
        raise InputError(
            "unwritable_format",
            "{path}: tables are written as .csv or .xlsx.",
            "Choose one of those.",
            field="out",
            path=path,
        )
    write_atomically(path, to_workbook({name: frame}) if suffix == ".xlsx" else to_csv(frame).encode("utf-8-sig"))
