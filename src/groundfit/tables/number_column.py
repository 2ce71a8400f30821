"""A column's numbers, with its bounds, its gaps, and a finding for every cell that was not read as it stands."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict, cast

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.messages import Message, count, listing, phrase
from groundfit.tables.cells import ABOVE, BELOW, Cell, Cells, CellValue, Kind, Percent, Sense, read_cell, tidy

EITHER = "?"  # a decimal mark that is not known, and may not be assumed to be the point
LARGEST = 1e60  # fourth powers of anything smaller still fit in a float
_RATIO_HEADER = re.compile(r"(?<![a-z])ratio|比|\w\s?[:/]\s?\w", re.I)
_CONCENTRATION = re.compile(r"pp[mb]\b|[mµμun]g\s?/\s?(k?g|l)\b", re.I)
_CODES = (-99, -99.9, -99.99, -999, -999.25, -999.9, -999.99, -9999, -99999)
_SMALL_CODES = (-1, -9)
_SIGNED = re.compile(
    r"temp|elev|level|coord|offset|change|diff|delta|log|skew|coded|pore|suction|sigma|σ|liquidity|温|[标高][高程]|水位|坐标|差|液性"
)


@dataclass(frozen=True, eq=False)
class NumberColumn:
    values: Array  # NaN for a gap, and the limit for a bound
    unit: str
    findings: list[Finding]
    bound: Array  # -1 where the truth is at most the value, 1 where it is at least the value, and else 0
    nothing: Array  # gaps written as 'there is none': a blank, a dash, None
    unknown: Array  # all other gaps


@dataclass
class Reading:
    """A column's values, and the positions of the cells that were not read as they stand, by what was done."""

    values: Array
    unit: str
    nothing: list[int] = field(default_factory=list)
    below: list[int] = field(default_factory=list)
    above: list[int] = field(default_factory=list)
    unstated: list[int] = field(default_factory=list)  # bounds that give no limit
    unreadable: list[int] = field(default_factory=list)
    codes: list[int] = field(default_factory=list)
    nil: list[int] = field(default_factory=list)
    converted: list[int] = field(default_factory=list)
    grouped: list[int] = field(default_factory=list)
    ratios: list[int] = field(default_factory=list)
    footnoted: list[int] = field(default_factory=list)
    bracketed: list[int] = field(default_factory=list)
    with_scatter: list[int] = field(default_factory=list)

    def finish(self, column: Column, cells: Cells, rows: Array) -> NumberColumn:
        bound, nothing = np.zeros(len(cells), np.int8), np.zeros(len(cells), bool)
        bound[self.below], bound[self.above] = BELOW, ABOVE
        nothing[self.nothing] = True
        gaps = np.isnan(self.values)
        bound[gaps] = 0
        findings = list(_about_cells(self, column, cells, rows))
        return NumberColumn(self.values, self.unit, findings, bound, nothing, gaps & ~nothing)


def _read_plain(cells: Cells, unit: str, mark: str | None) -> Reading | None:
    """The common case, with no look at any one cell."""
    typed = isinstance(cells, np.ndarray) and cells.dtype.kind == "f"
    types = {float} if typed else set(map(type, cells))
    if types <= {float, int}:
        values = np.array(cells, float)
        return Reading(values, unit, nothing=np.flatnonzero(np.isnan(values)).tolist())
    if types == {Percent} and unit in ("", "%"):
        return Reading(np.array(cells, float), "%")
    if types == {str} and mark in (".", None) and "_" not in "".join(cast("Sequence[str]", cells)):
        try:
            return Reading(np.fromiter(map(float, cast("Sequence[str]", cells)), float, len(cells)), unit)
        except ValueError:
            pass
    return None


def read_numbers(
    cells: Cells, rows: Array, header: str, unit: str, mark: str | None, tested: Array | None = None
) -> Reading:
    """A column's numbers in `unit`, or if that is '' in the unit that most of its cells carry.

    For cases to predict, `tested` are the model's own values, in `unit`.
    """
    numbers = _read_plain(cells, unit, mark) or _read_each(cells, rows, header, unit, mark)
    if numbers.unstated:
        _supply_limits(numbers, tested)
    if (large := np.abs(numbers.values) > LARGEST).any():
        at = int(large.argmax())
        raise InputError(
            "number_too_large",
            "Row {row}, column '{header}': {cell} is beyond the limit of {limit:g}.",
            "Correct it, clear it, or use a larger unit.",
            row=rows[at],
            header=header,
            cell=cells[at],
            limit=LARGEST,
        )
    return numbers


def _usual_unit(read: list[Cell], cells: Cells, rows: Array, header: str) -> str:
    """The unit that most cells carry, unless the cells without one could be in another."""
    carried = Counter(cell.unit for cell in read if units.dimension(cell.unit))
    if not carried:
        return ""
    unit = carried.most_common(1)[0][0]
    bare = [at for at, cell in enumerate(read) if cell.kind is Kind.NUMBER and not cell.unit and cell.value]
    may_be_fractions = unit == "%" and any(0 < read[at].value < 1 for at in bare)
    if bare and (len(carried) > 1 or may_be_fractions):
        raise InputError(
            "cell_without_unit",
            "Row {row}, column '{header}': {cell} has no unit, while other cells are in {units}.",
            "Put the unit of the plain numbers in the header, as in '{header} ({unit})'.",
            row=rows[bare[0]],
            header=header,
            cell=cells[bare[0]],
            units=listing(carried),
            unit=unit,
        )
    return unit


def _settle_doubts(read: list[Cell], header: str) -> list[Cell]:
    """The cells, with those that have two meanings given the one that the rest of the column bears out."""
    senses = {cell.sense for cell in read}
    if Sense.ND in senses and (_CONCENTRATION.search(header) or any(cell.bound == BELOW for cell in read)):
        read = [Cell(Kind.BOUND, bound=BELOW) if cell.sense is Sense.ND else cell for cell in read]
    if Sense.POWER in senses:
        powers = [cell.value for cell in read if cell.sense is Sense.POWER]
        others = [cell.value for cell in read if cell.sense is not Sense.POWER and cell.value > 0]
        if len(others) > 2 * len(powers) and min(others) <= 20 and max(others) < min(powers) / 2:
            read = [
                Cell(cell.kind, 10.0, 10.0, cell.unit, Sense.FOOTNOTED, cell.bound)
                if cell.sense is Sense.POWER
                else cell
                for cell in read
            ]
    return read


def _supply_limits(numbers: Reading, tested: Array | None) -> None:
    """'<LOD' takes the column's largest stated limit, or else its least measured amount, which the limit is under."""
    measured = np.delete(numbers.values, numbers.below + numbers.above) if tested is None else tested
    measured = measured[measured > 0]
    for side, loosest, nearest in ((numbers.below, np.max, np.min), (numbers.above, np.min, np.max)):
        limits = numbers.values[side]
        stated = limits[~np.isnan(limits)]
        unstated = sorted(set(side) & set(numbers.unstated))
        if len(stated):
            numbers.values[unstated] = loosest(stated)
        elif len(measured):
            numbers.values[unstated] = nearest(measured)
        else:
            numbers.unreadable += unstated
    numbers.unstated = [at for at in numbers.unstated if not math.isnan(numbers.values[at])]


def _is_proportion(cell: Cell, typed: CellValue, unit: str) -> bool:
    """1:6 is no amount in any unit. Nor is 1/6 a percentage or an angle, though 1/2 may well be half an inch."""
    is_fraction = cell.kind is Kind.NUMBER and not cell.unit and isinstance(typed, str) and "/" in typed
    return cell.sense is Sense.RATIO or (is_fraction and (unit == "%" or units.dimension(unit) == "angle"))


def _read_each(cells: Cells, rows: Array, header: str, unit: str, mark: str | None) -> Reading:
    read = _settle_doubts([read_cell(cell) for cell in cells], header)
    unit = unit or _usual_unit(read, cells, rows, header)
    if unit not in ("", "-"):
        read = [Cell(Kind.TEXT) if _is_proportion(cell, typed, unit) else cell for cell, typed in zip(read, cells)]
    numbers = Reading(np.full(len(cells), np.nan), unit)
    with_point, with_comma = np.array([cell.value for cell in read]), np.array([cell.comma_value for cell in read])
    values = with_comma if mark == "," else with_point
    plain = Sense.PLAIN
    settled = np.array([cell.sense is plain and not cell.bound and cell.unit in ("", unit) for cell in read], bool)
    with np.errstate(invalid="ignore"):
        settled &= ~np.isnan(values) & ~(np.abs(with_point - with_comma) > 0)
    numbers.values[settled] = values[settled]
    for at in np.flatnonzero(~settled).tolist():
        cell = read[at]
        if cell.sense is Sense.NOTHING:
            numbers.nothing.append(at)
            continue
        if cell.kind is Kind.GAP:
            continue
        if cell.bound:
            (numbers.below if cell.bound == BELOW else numbers.above).append(at)
            if math.isnan(cell.value) and math.isnan(cell.comma_value):
                numbers.unstated.append(at)
                continue
        value = values[at]
        two_readings = abs(cell.value - cell.comma_value) > 0
        if two_readings and abs(value) >= 1000:
            numbers.grouped.append(at)
        if two_readings and (mark == EITHER or (mark is None and "," in str(cells[at]))):
            raise InputError(
                "ambiguous_decimal",
                "Row {row}, column '{header}': {cell} could be {with_comma:g} or {with_point:g}.",
                "Say which mark is the decimal one with {option.decimal:point} or {option.decimal:comma}.",
                row=rows[at],
                header=header,
                cell=cells[at],
                with_comma=cell.comma_value,
                with_point=cell.value,
            )
        if cell.sense is Sense.NIL:
            numbers.nil.append(at)
        elif cell.unit == ":" and not _RATIO_HEADER.search(header):
            value = math.nan
        elif cell.sense is Sense.RATIO:
            numbers.ratios.append(at)
        elif units.dimension(cell.unit) and cell.unit != unit:
            if units.dimension(cell.unit) == units.dimension(unit):
                value *= units.factor(cell.unit, unit)
                numbers.converted.append(at)
            else:
                value = math.nan
        if math.isnan(value):
            numbers.unreadable.append(at)
        elif cell.sense is Sense.FOOTNOTED:
            numbers.footnoted.append(at)
        elif cell.sense is Sense.BRACKETED:
            numbers.bracketed.append(at)
        elif cell.sense is Sense.WITH_SCATTER:
            numbers.with_scatter.append(at)
        numbers.values[at] = value
    return numbers


def _are_amounts(others: Array, column: Column, unit: str) -> bool:
    """Whether -1 has no place among a column's other values, as it has among coded levels or temperatures."""
    if len(others) < 2 or _SIGNED.search(column.key) or units.dimension(unit) in ("celsius", "fahrenheit", "angle"):
        return False
    if unit not in ("", "-"):
        return True
    whole = not (others % 1).any()
    stepped = whole and (others[-1] <= 5 or (others[0] == 0 and others[1] == 1))
    return not stepped and others[-1] != 1


def clear_codes(numbers: Reading, column: Column, small_too: bool) -> None:
    """Makes gaps of -99 and its like, if the column has no other negative number; of -1 and -9 too if `small_too`."""
    values = numbers.values
    negative = values < 0
    if not negative.any():
        return
    found = np.unique(values[negative])
    small = found[~np.isin(found, _CODES)]
    if len(small):
        lone = small_too and len(small) == 1 and small[0] in _SMALL_CODES
        if not (lone and _are_amounts(np.unique(values[values >= 0]), column, numbers.unit)):
            return
    numbers.codes = np.flatnonzero(negative).tolist()
    values[negative] = np.nan


class _CellFacts(TypedDict):
    """What every finding about some cells of a column says."""

    column: str
    rows: Array
    header: str
    cells: Message


def _about_cells(read: Reading, column: Column, cells: Cells, rows: Array) -> Iterator[Finding]:
    def facts(at: list[int]) -> _CellFacts:
        examples = listing(dict.fromkeys(repr(tidy(cells[i])[:30]) for i in at), 3)
        own_rows = np.unique(rows[at])  # a case that is predicted at several ages is repeated
        which = phrase("{number} ({examples})", number=count(len(own_rows), "cell"), examples=examples)
        return _CellFacts(column=column.key, rows=own_rows, header=column.header, cells=which)

    if read.unreadable:
        yield Finding(
            "unreadable",
            "'{header}', {rows}: {cells} taken as empty, being no readable number.",
            **facts(read.unreadable),
        )
    if read.codes:
        yield Finding(
            "no_value_code",
            "'{header}', {rows}: {cells} taken as a code for no value.",
            **facts(read.codes),
        )
    if read.grouped:
        yield Finding(
            "thousands",
            "'{header}', {rows}: {cells} read as thousands, going by the other columns.",
            **facts(read.grouped),
        )
    if read.nil:
        yield Finding(
            "nil",
            "'{header}', {rows}: {cells} read as 0.",
            warning=False,
            **facts(read.nil),
        )
    if read.converted:
        yield Finding(
            "converted",
            "'{header}', {rows}: {cells} converted to {unit}.",
            warning=False,
            unit=read.unit,
            **facts(read.converted),
        )
    if read.ratios:
        yield Finding(
            "ratio",
            "'{header}', {rows}: {cells} read as the first number over the second.",
            warning=False,
            **facts(read.ratios),
        )
    stated = sorted({*read.below, *read.above} - {*read.unstated, *read.unreadable})
    if stated:
        yield Finding(
            "bounds",
            "'{header}', {rows}: {cells} read as bounds, at the limit given.",
            warning=False,
            **facts(stated),
        )
    if read.unstated:
        yield Finding(
            "bounds_without_limit",
            "'{header}', {rows}: {cells} read as bounds, at the nearest limit or tested value.",
            "Write the limit itself, as in <0.01.",
            **facts(read.unstated),
        )
    if read.footnoted:
        yield Finding(
            "footnote_marks",
            "'{header}', {rows}: {cells} read without the footnote mark.",
            "Check what the footnote says.",
            **facts(read.footnoted),
        )
    if read.with_scatter:
        yield Finding(
            "number_in_brackets",
            "'{header}', {rows}: {cells} read without the number in brackets.",
            "If that is more than a deviation, give it a column of its own.",
            **facts(read.with_scatter),
        )
    if read.bracketed:
        yield Finding(
            "bracketed",
            "'{header}', {rows}: {cells} read as negative.",
            "If they are not, remove the brackets.",
            **facts(read.bracketed),
        )
