"""Where in a grid the table is: its header, its rows of data, and the rows that only look like data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundfit import units
from groundfit.errors import InputError
from groundfit.findings import Finding, name_rows
from groundfit.schema import fold_label
from groundfit.tables.cells import Kind, holds_numbers, mark_in_use, read_cell, tidy
from groundfit.tables.grid import Grid

_HEAD, _FOOT = 60, 12  # how far from each end titles and summaries are looked for
_TOTAL = re.compile(
    r"(grand |sub-?|overall )?(totals?|sum|mean|average|avg|std|st\.? ?dev|standard deviation)\.?( value)?:?"
    r"|平均值?|均值|[合总小]计|标准差"
)
# These could be categories, so they count only at the foot.
_STATISTIC = re.compile(r"(min|max)(imum)?\.?( value)?:?|(median|count|range|variance|sd|cov|cv):?|最[大小]值|中位数")


@dataclass
class Layout:
    headers: list[str]
    columns: list[Sequence[Any]]
    rows: list[int]  # as the spreadsheet numbers them
    findings: list[Finding]


def _blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


class _Sheet:
    """A grid squared off, with its columns of numbers known."""

    def __init__(self, grid: Grid) -> None:
        self.width = max(map(len, grid.rows), default=0)
        self.rows = [row if len(row) == self.width else row + [""] * (self.width - len(row)) for row in grid.rows]
        self.filled = [i for i, row in enumerate(self.rows) if not all(map(_blank, row))]
        if not self.filled:
            raise InputError("it is empty. Give a table with a header and one row for each test.")
        usual = Counter(len(grid.rows[i]) for i in self.filled).most_common(1)[0][0]
        tabular = [i for i in self.filled if len(grid.rows[i]) > usual / 2]
        # The upper rows are left out of the vote: in a short table, titles and headers would outnumber the data.
        lower = [self.rows[i] for i in tabular[min(len(tabular) // 2, _HEAD) :: max(1, len(tabular) // 300)]]
        self.numeric = [j for j, cells in enumerate(zip(*lower)) if holds_numbers(cells)]
        self.numeric = self.numeric or [
            j for j, cells in enumerate(zip(*lower)) if any(read_cell(cell).kind is Kind.NUMBER for cell in cells)
        ]

    def numbers(self, i: int) -> int:
        return sum(read_cell(self.rows[i][j]).kind is Kind.NUMBER for j in self.numeric)

    def words(self, i: int) -> int:
        """How many different words stand where numbers belong."""
        cells = (self.rows[i][j] for j in self.numeric)
        return len({cell for cell in cells if read_cell(cell).kind is Kind.TEXT and read_cell(cell).unit != "nil"})

    def distinct(self, i: int) -> int:
        return len({cell for cell in self.rows[i] if not _blank(cell)})

    def text(self, i: int) -> list[str]:
        return [tidy(cell) for cell in self.rows[i]]


def _find_header(sheet: _Sheet) -> tuple[list[int], int]:
    """The rows that may hold the header, and the first row of data."""
    top, half = sheet.filled[:_HEAD], len(sheet.numeric) / 2
    if not sheet.numeric:
        named = max(top, key=sheet.distinct)
        return [named], named + 1
    last_number = max(i for i in top if sheet.numbers(i)) if any(map(sheet.numbers, top)) else top[-1]
    wordiest = max([i for i in top if i < last_number] or top[:1], key=lambda i: (sheet.words(i), sheet.distinct(i)))
    after = [i for i in sheet.filled if i > wordiest] if sheet.words(wordiest) > half else sheet.filled
    start = next((i for i in after if sheet.numbers(i) > sheet.words(i) and sheet.distinct(i) > 1), None)
    start = next((i for i in after if sheet.numbers(i)), len(sheet.rows)) if start is None else start
    block: list[int] = []
    for i in reversed([i for i in sheet.filled if i < start]):
        if block and i < block[0] - 1 and any(sheet.words(j) > half and not _is_units(sheet.text(j)) for j in block):
            break
        block.insert(0, i)
    if any(sheet.distinct(i) > max(half, sheet.width > 1) for i in block):
        return block, start
    # A header may be mostly numbers, as ages are; a table without one has no words among its numbers.
    return ([start], start + 1) if start < len(sheet.rows) and sheet.words(start) else ([], start)


def _is_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return sum(bool(units.recognise(cell.strip("()[]（）"))) for cell in filled) > len(filled) / 2


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether a name in the upper row stands over several in the lower, as 'Mix' does over 'Cement' and 'Water'."""
    return not _is_units(lower) and any(
        upper[j] and upper[j + 1] in ("", upper[j]) and "" != lower[j] != lower[j + 1] != ""
        for j in range(len(upper) - 1)
    )


def _join_header(sheet: _Sheet, block: list[int]) -> list[str]:
    if not block:
        return [""] * sheet.width
    named = [i for i in block if i == block[0] or not _is_units(sheet.text(i))]
    # Notes such as 'Operator:' can be as wide as a narrow table's header.
    main = max(named, key=lambda i: (sheet.distinct(i) - 2 * sum(c.endswith(":") for c in sheet.text(i)), -i))
    while main != block[-1] and _spans(sheet.text(main), sheet.text(below := block[block.index(main) + 1])):
        main = below
    headers = sheet.text(main)
    for i in block[block.index(main) + 1 :]:
        if sheet.distinct(i) < 2 and sheet.text(i)[0] and not _is_units(sheet.text(i)):
            continue  # a section's title
        for j, part in enumerate(sheet.text(i)):
            if part != headers[j] and read_cell(part).kind is not Kind.GAP and part.lower() not in ("unit", "units"):
                bracketed = (_is_units(sheet.text(i)) or units.recognise(part)) and part[0] not in "([（"
                headers[j] = f"{headers[j]} ({part})".strip() if bracketed else f"{headers[j]} {part}".strip()
    # A row of group names is used only where a column's own name does not say what it is.
    for i in reversed(block[: block.index(main)]):
        names, group = sheet.text(i), ""
        if sheet.distinct(i) < 2 and names[0]:
            continue
        repeats = Counter(headers)
        for j, own in enumerate(headers):
            group = names[j] or group
            if not own:
                headers[j] = names[j]
            elif group != own and (repeats[own] > 1 or read_cell(own).kind is Kind.NUMBER):
                headers[j] = f"{group} {own}".strip()
            elif group != own and units.recognise(own.strip("()[]")) and own[0] in "([":
                headers[j] = f"{group} {own}"
    return headers


def _labelled(row: list[Any], pattern: re.Pattern[str]) -> bool:
    first = next((cell for cell in row if not _blank(cell)), "")
    return isinstance(first, str) and not first[:1].isdigit() and bool(pattern.fullmatch(fold_label(first[:40])))


def _statistic_rows(sheet: _Sheet, body: list[int]) -> list[int]:
    """Unlabelled rows at the foot whose every number is a statistic of the rows above."""
    if len(body) < 6 or not sheet.numeric:
        return []
    foot = [[sheet.rows[i][j] for j in sheet.numeric] for i in body[-_FOOT:]]
    # Two columns are screened first, so that an ordinary long table is not read twice.
    for screen in (sheet.numeric[-1:], sheet.numeric):
        cells = [[sheet.rows[i][j] for i in body] for j in screen]
        values = np.array([_loosely(column) for column in cells]).T
        sizes = [k for k in range(min(len(foot), len(body) - 5), 0, -1) if _summarises(values[:-k], values[-k:])]
        if not sizes:
            return []
    for size in sizes:
        above, claims = values[:-size], values[-size:]
        known = ~np.isnan(claims)
        novel = known & np.array([~np.isin(claim, column) for claim, column in zip(claims.T, above.T)]).T
        finer = (claims % 1 > 0) & ~(above % 1 > 0).any(axis=0)
        # Without a blank row above it, a corner or the centre of a test programme looks much the same.
        computed = (novel.sum(axis=1) > max(2, len(screen) / 2)) | ((novel.sum(axis=1) > 1) & finer.any(axis=1))
        if known.any(axis=1).all() and (body[-size] > body[-size - 1] + 1 or computed.any()):
            return body[-size:]
    return []


def _loosely(cells: list[Any]) -> np.ndarray:
    comma = mark_in_use(cells) == ","
    try:
        if not comma:
            return np.array(cells, float)
    except (ValueError, TypeError):
        pass
    return np.array([read_cell(cell).comma_value if comma else read_cell(cell).value for cell in cells])


def _summarises(above: np.ndarray, foot: np.ndarray) -> bool:
    for column, claims in zip(above.T, foot.T):
        column, claims = column[np.abs(column) < 1e100], claims[np.isfinite(claims), None]
        if len(column) < 2:
            continue
        statistics = [column.min(), column.max(), column.mean(), column.sum(), np.median(column), len(column)]
        statistics += [column.std(), column.std(ddof=1), column.var(ddof=1)]
        printed = np.array([[0.5 * 10.0 ** -len(f"{claim:.10g}".partition(".")[2])] for claim in claims[:, 0]])
        slack = np.maximum(2e-3 * np.abs(claims), np.minimum(printed.reshape(-1, 1), 0.05 * np.abs(claims)))
        if not (np.abs(claims - statistics) <= slack * 1.001).any(axis=1).all():
            return False
    return True


def _sift(sheet: _Sheet, block: list[int], start: int) -> tuple[list[int], list[Finding]]:
    """The rows of data, and a finding for each kind of row that is left out."""
    headers = {tuple(map(fold_label, sheet.rows[i])) for i in block}
    body: list[int] = []
    dropped: dict[str, list[int]] = {"repeated header": [], "note": [], "summary": []}
    second_header = None
    ends = sheet.numeric[:1] + sheet.numeric[-1:]
    for i in sheet.filled[np.searchsorted(sheet.filled, start) :]:
        row = sheet.rows[i]
        plain = len(set(ends)) > 1 and all(type(row[j]) is float or str(row[j])[:1].isdigit() for j in ends)
        if _labelled(row, _TOTAL):
            dropped["summary"].append(i)
        elif not plain and tuple(map(fold_label, row)) in headers:
            dropped["repeated header"].append(i)
        elif not plain and not sheet.numbers(i) and _is_note(sheet, i):
            dropped["note"].append(i)
            second_header = i if sheet.words(i) > max(1, len(sheet.numeric) - 1) else second_header
        elif second_header is not None and not _labelled(row, _STATISTIC):
            raise InputError(
                f"row {second_header + 1} looks like the header of a second table. Keep one table in each sheet."
            )
        else:
            body.append(i)
    labelled = 0
    while labelled < len(body) and _labelled(sheet.rows[body[-1 - labelled]], _STATISTIC):
        labelled += 1
    foot = body[len(body) - labelled :] if labelled <= _FOOT and labelled < len(body) else []
    foot = _statistic_rows(sheet, body[: len(body) - len(foot)]) + foot
    dropped["summary"] = sorted(dropped["summary"] + foot)
    findings = []
    for what, indices in dropped.items():
        if rows := tuple(i + 1 for i in indices):
            message = f"Left out {name_rows(rows)} ({len(rows)} in all): a {what}, not a test."
            findings.append(Finding(f"{what.replace(' ', '_')}_rows", message, rows=rows, warning=False))
    return body[: len(body) - len(foot)], findings


def _is_note(sheet: _Sheet, i: int) -> bool:
    return bool(sheet.numeric) and (sheet.words(i) > 1 or (sheet.distinct(i) == 1 and sheet.width > 1))


def find_layout(grid: Grid) -> Layout:
    sheet = _Sheet(grid)
    block, start = _find_header(sheet)
    headers = _join_header(sheet, block)
    body, findings = _sift(sheet, block, start)
    if not body:
        raise InputError("it has no rows of data. Give a table with a header and one row for each test.")
    if grid.delimited:
        usual = max(len(grid.rows[i]) for i in block) if block else len(grid.rows[body[0]])
        for i in body:
            if len(grid.rows[i]) > usual and any(read_cell(cell).kind is Kind.NUMBER for cell in grid.rows[i][usual:]):
                raise InputError(
                    f"row {i + 1} has {len(grid.rows[i])} cells where the table has {usual}, so its values may have "
                    "slipped sideways. Name every column, and put quotes round any cell that holds the separator."
                )
        if short := tuple(i + 1 for i in body if any(headers[len(grid.rows[i]) :])):
            message = f"Too few cells in {name_rows(short)}: the last ones are taken as empty. Check that none slipped."
            findings.append(Finding("short_rows", message, rows=short))
    if not block:
        findings.append(Finding("no_header", "There is no header, so the columns are named column_1, column_2..."))
    columns: list[Sequence[Any]] = list(zip(*(sheet.rows[i] for i in body)))
    # Without a name, a column of a headed table must be well filled to be more than a note in the margin.
    least = len(body) / 2 if block else 0
    kept = [j for j, cells in enumerate(columns) if headers[j] or sum(not _blank(cell) for cell in cells) > least]
    if margin := tuple(
        sorted({i + 1 for j in set(range(sheet.width)) - set(kept) for i in body if not _blank(sheet.rows[i][j])})
    ):
        message = f"Cells under no header in {name_rows(margin)} are taken as notes and not read."
        findings.append(Finding("margin_notes", message, rows=margin))
    return Layout([headers[j] for j in kept], [columns[j] for j in kept], [i + 1 for i in body], findings)
