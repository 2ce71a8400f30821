"""When each test was made, so that results which move with time can be found."""

import datetime
import re
from dataclasses import dataclass

import numpy as np

from groundfit.core.sample import Array
from groundfit.tables.cells import CellValue, tidy
from groundfit.tables.partitions import count_distinct, equal_rows
from groundfit.tables.settled import Role, Settled

_FEWEST_DATES = 6
# The form that reads the most cells is taken; if day and month could be either, the one that jumps about least.
_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y",
            "%b-%d-%Y", "%B-%d-%Y", "%Y-%m", "%m-%Y", "%b-%Y", "%B-%Y", "%b-%y")  # fmt: skip
_YEARLESS = ("%m月%d", "%d-%b", "%b-%d", "%d-%B", "%B-%d", "%m-%d", "%d-%m")
_DECADE, _LEAP_YEAR, _SEASON, _MONTH = 3653, 366, 92, 31  # days
_SERIAL = re.compile(r"[2-7]\d{4}(\.\d+)?")  # Excel's days, from 1954 to 2119
_UNPARTED = re.compile(r"(19|20)?(\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_YEAR_AND_MONTH = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])")


@dataclass(frozen=True, eq=False)
class Dates:
    header: str
    times: Array  # for each row, a number that rises with its date; NaN if it has none
    peers: Array  # a code shared by rows that should give like errors, were it not for their dates


def find_dates(settled: Settled, groups: Array, ages: Array, sites: Array | None) -> Dates | None:
    """The first column of dates or years that dates most rows, and has enough different ones to show a trend."""
    for j in settled.having(Role.DATE):
        times = read_times(list(settled.table.cells[j]), yearless=True)[settled.used]
        dated = ~np.isnan(times)
        if dated.mean() >= 0.7 and count_distinct(times[dated]) >= _FEWEST_DATES:
            header, repeats = settled.table.columns[j].header, equal_rows(np.column_stack([groups, ages]).astype(float))
            span = -_earliest(-times, repeats) - _earliest(times, repeats)
            if np.nanmedian(span) > 0.25 * np.ptp(times[dated]):  # a production log, in which the same mixes recur
                return Dates(header, times, repeats)
            # A mix is as old as its first test, however late its other specimens were broken.
            return Dates(header, _earliest(times, groups), np.zeros_like(groups) if sites is None else sites)
    return None


def _earliest(times: Array, codes: Array) -> Array:
    first = np.full(codes.max() + 1, np.nan)
    np.fmin.at(first, codes, times)
    return first[codes]


def from_serial(cell: CellValue) -> CellValue:
    """The date that Excel keeps as this number. Any other cell is left as it is."""
    if not _SERIAL.fullmatch(text := tidy(cell)):
        return cell
    return datetime.date(1899, 12, 30) + datetime.timedelta(int(float(text)))


def read_times(cells: list[CellValue], *, yearless: bool = False) -> Array:
    """Dates as days. A column of plain numbers, such as years, is in order as it is.

    With `yearless`, days and months alone are read too. They give an order, but a span may be out by a leap day.
    """
    texts = [_as_text(from_serial(cell)) for cell in cells]
    readings = [np.array([float(text) if re.fullmatch(r"\d{4,8}", text) else np.nan for text in texts])]
    for form in _FORMATS:
        days = {text: _day(text, form) for text in set(texts)}
        readings.append(np.array([days[text] for text in texts]))
        if not np.isnan(readings[-1]).any() and form == _FORMATS[0]:
            break
    best = min(readings, key=_roughness)
    if not yearless or not any(text.count("-") < 2 for text in texts):
        return best
    # 12.10 may have lost its last zero, so a decimal number is no date.
    texts = ["" if re.fullmatch(r"\d+\.\d+", tidy(cell)) else text for cell, text in zip(cells, texts)]
    rounds = []
    for form in _YEARLESS:
        days = {text: _day(f"2000-{text}", f"%Y-{form}") for text in set(texts)}
        rounds.append(_across_new_year(np.array([days[text] for text in texts])))
    likeliest = min(rounds, key=_roughness)
    if _roughness(best) <= _roughness(likeliest):
        return best
    if _has_one_order(likeliest):
        return likeliest
    # Dec-18 may also be a month and its year, if the years then lie close together.
    are_months = _roughness(best)[0] <= _roughness(likeliest)[0] and np.nanmax(best) - np.nanmin(best) < _DECADE
    return best if are_months else np.full(len(cells), np.nan)


def _roughness(times: Array) -> tuple[int, float]:
    return int(np.isnan(times).sum()), float(np.nansum(np.abs(np.diff(times))))


def _across_new_year(days: Array) -> Array:
    """Each step from row to row is taken the shorter way round the year."""
    dated = ~np.isnan(days)
    days[dated] = np.unwrap(days[dated], period=_LEAP_YEAR)
    return days


def _has_one_order(times: Array) -> bool:
    """Dates with no year have one if they are all of one season, or if the rows run forward or backward in time."""
    times = times[~np.isnan(times)]
    setback = min((np.maximum.accumulate(way) - way).max() for way in (times, -times))
    return bool(np.ptp(times) <= _SEASON or setback <= _MONTH)


def _as_text(cell: CellValue) -> str:
    """Without its time of day, and with dashes between its parts."""
    if isinstance(cell, datetime.date):
        return cell.strftime("%Y-%m-%d")
    text = re.sub(r"[ T]\d{1,2}:\d\d.*", "", tidy(cell))
    # As numbers, 20240410 and 20240508 would lie 98 days apart.
    if not _YEAR_AND_MONTH.fullmatch(text) and (parts := _UNPARTED.fullmatch(text)):
        return f"{parts[1] or 20}{parts[2]}-{parts[3]}-{parts[4]}"
    if parts := re.fullmatch(r"(\d+) ?月 ?(\d+) ?[日号]?", text):  # the month is known to come first
        return f"{parts[1]}月{parts[2]}"
    return re.sub(r"[\s/.,年月日-]+", "-", text).strip("-")


def _day(text: str, form: str) -> float:
    try:
        return datetime.datetime.strptime(text, form).toordinal()
    except ValueError:
        return np.nan
