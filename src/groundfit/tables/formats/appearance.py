"""How a sheet is shown, which the workbook reader does not tell: percent formats, hidden rows and the like."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from groundfit.core.findings import Finding
from groundfit.tables.cells import Percent
from groundfit.tables.formats.grid import UNCALCULATED, Grid
from groundfit.tables.formats.number_format import shows_percent
from groundfit.tables.number_column import LARGEST

Place = tuple[int, int]  # a row and a column, from 0
_RAISED = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
_NUMBER_WITH_RAISED = re.compile(r"(\W*|[^\W\d]+\s+|[小大]于)\d(.*\d)?\s*[⁰¹²³⁴-⁹⁻⁺]")


def raised_number(runs: Iterable[tuple[str, bool]]) -> str | None:
    """A cell's text from its parts and whether each is raised, or None unless it is a number with raised digits.

    Read as plain text, 10 with a raised 3 would be 103.
    """
    text = "".join(part.translate(_RAISED) if raised else part for part, raised in runs)
    return text if _NUMBER_WITH_RAISED.match(text) else None


@dataclass
class Appearance:
    percents: Iterable[tuple[Place, str]] = ()  # each with its number format, which has a % in it
    uncalculated: list[Place] = field(default_factory=list)
    zero_formulas: list[Place] = field(default_factory=list)  # where no formula gives anything else
    texts: dict[Place, str] = field(default_factory=dict)  # numbers with raised digits
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def apply(self, grid: Grid) -> None:
        rows = grid.rows
        height, width = len(rows), len(rows[0]) if rows else 0
        for (i, j), number_format in self.percents:
            stored = rows[i][j] if i < height and j < width else None
            if isinstance(stored, (float, int)) and abs(stored) < LARGEST and shows_percent(number_format, stored):
                rows[i][j] = Percent(round(stored * 1e14) / 1e12)  # 100 * 0.57 is not quite 57
        for (i, j), text in self.texts.items():
            rows[i][j] = text
        for i, j in self.uncalculated:
            rows.extend([] for _ in range(len(rows), i + 1))
            rows[i].extend([""] * (j + 1 - len(rows[i])))
            rows[i][j] = UNCALCULATED
        for (top, left), (bottom, right) in self.merged:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left] for _ in row[left : right + 1]]
            grid.merged_rows.update(range(top + 1, min(bottom + 1, height)))
        grid.hidden_rows, grid.hidden_columns = self.hidden_rows, self.hidden_columns
        if self.uncalculated:
            grid.findings.append(
                Finding(
                    "not_calculated",
                    "The formulas in {rows} were never calculated, and are taken as empty.",
                    "Open the workbook in Excel, recalculate it (F9) and save it.",
                    rows=sorted({i + 1 for i, _ in self.uncalculated}),
                )
            )
        if self.zero_formulas:
            grid.findings.append(
                Finding(
                    "formulas_all_zero",
                    "Every formula in the sheet gives 0 ({rows}), as formulas do that were never calculated.",
                    "If they should not, recalculate the workbook (Ctrl+Alt+F9 in Excel) and save it.",
                    rows=sorted({i + 1 for i, _ in self.zero_formulas}),
                )
            )
