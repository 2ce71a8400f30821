"""A DataFrame as a terminal shows it."""

import io
import sys
from shutil import get_terminal_size
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from groundfit.messages import current_voice, tr
from groundfit.report.sheets import column_headings, in_words, show_column, table_title

if TYPE_CHECKING:
    from pandas import DataFrame

_PIPE_WIDTH, _GAP = 120, 2


class _Shown(NamedTuple):
    cells: list[str]  # the header first
    numeric: bool

    @property
    def width(self) -> int:
        return max(map(cell_len, self.cells)) + _GAP


def _blocks(columns: list[_Shown], width: int) -> list[list[_Shown]]:
    """Rich would squeeze a wide table until its numbers were cut. Each block repeats the first column instead."""
    blocks = [[columns[0]]]
    for column in columns[1:]:
        if len(blocks[-1]) > 1 and sum(shown.width for shown in (*blocks[-1], column)) > width + _GAP:
            blocks.append([columns[0]])
        blocks[-1].append(column)
    return blocks


def _render(block: list[_Shown]) -> str:
    table = Table.grid(*(Column(justify="right" if shown.numeric else "left") for shown in block), padding=(0, _GAP))
    for row in zip(*(shown.cells for shown in block)):
        table.add_row(*map(Text, row))  # as Text, a user's brackets are no markup
    text = io.StringIO()
    Console(file=text, width=sum(shown.width for shown in block), color_system=None, legacy_windows=False).print(table)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())


def format_table(name: str, frame: "DataFrame", most: int, *, as_saved: bool = False) -> str:
    """In English the headings are the columns' names, as in JSON. `as_saved` keeps those in any language."""
    headings = frame.columns if as_saved or current_voice().language == "en" else column_headings(name, frame)
    width = get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    shown = in_words(name, frame.head(most))
    columns = [
        _Shown([str(heading), *show_column(name, values.tolist())], values.dtype.kind in "fi")
        for heading, (_, values) in zip(headings, shown.items())
    ]
    if len(frame) == 1 and sum(column.width for column in columns) > width:  # one long row reads better on its side
        columns = [_Shown(list(side), False) for side in zip(*(column.cells for column in columns))]
    text = f"\n{table_title(name)}\n" + "\n".join(map(_render, _blocks(columns, width)))
    if len(frame) > most:
        text += tr(
            "... and {number:,} more rows; {option.json} or {option.out} gives them all.", number=len(frame) - most
        )
        text += "\n"
    return text
