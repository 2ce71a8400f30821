"""Ratios such as 1:2. One is a number only where a ratio is wanted, and a slope only if it says which side is which."""

import datetime
import math
import re
import unicodedata
from typing import NamedTuple

from groundfit.core.errors import InputError
from groundfit.core.schema import Column
from groundfit.tables.cells import Kind, read_cell
from groundfit.tables.names import Name, is_named

_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_SIDE = "v|vert(?:ical)?|h|horiz(?:ontal)?|rise|run|垂直|竖直?|水平|[高宽]"
_TERM = rf"({_SIDE})? ?{_NUMBER} ?({_SIDE})?"
_RATIO = re.compile(rf"{_TERM} ?(?:[:∶/比]|in|on|to) ?{_TERM}(.*)")
_ORDER = re.compile(rf"(?<![a-z])({_SIDE})\)? ?(?:[:∶/]|to|per|over) ?(?:[\d.]+|[mnx])? ?\(?({_SIDE})(?![a-z])")
_VERTICAL = re.compile("v.*|rise|垂直|竖直?|高")
_VERTICAL_FIRST = re.compile("坡[比率]|高宽比")  # by the Chinese codes, which write 1:m
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d(?:\.\d+)?)(?: am)?")
_SLOPE_RATIO = re.compile(
    r"((slope|side|face|batter)_)*(slope|batter|gradient|(?<=_)ratio|(?<=_)angle(?=_))(_ratio)?"
    r"(_1_?[mnx]|(_(\d*|[mnx])_?(v|h|vertical|horizontal|rise|run|to))+)?|v_h|h_v|(边|边坡|设计)?坡[比率](_\w+)?"
)
_ANGLE = re.compile(r"angle|角")


class Ratio(NamedTuple):
    first: float
    second: float
    vertical_first: bool | None = None  # None if it does not say

    def __str__(self) -> str:
        return f"{self.first:g}:{self.second:g}"


def _plain(text: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(text)).lower().split())


def _is_vertical_first(text: str) -> bool | None:
    """From words such as 'V:H' or '坡比'."""
    order = _ORDER.search(text)
    if order and bool(_VERTICAL.fullmatch(order[1])) != bool(_VERTICAL.fullmatch(order[2])):
        return bool(_VERTICAL.fullmatch(order[1]))
    return True if _VERTICAL_FIRST.search(text) else None


def _from_clock(hours: float, minutes: float, seconds: float) -> Ratio | None:
    """Excel keeps a typed 1:2 as hours and minutes, and 1:1.5 as minutes and seconds."""
    if hours and seconds:
        return None
    return Ratio(hours, minutes) if hours else Ratio(minutes, seconds)


def read_ratio(cell: object) -> Ratio | None:
    """The ratio in a cell or a typed text, if it holds one."""
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return _from_clock(*divmod(minutes, 60), seconds)
    if not isinstance(cell, str | datetime.time):
        return None
    text = _plain(cell)
    if clock := _CLOCK.fullmatch(text):
        return _from_clock(*map(float, clock.groups()))
    text = re.sub(rf"\(({_SIDE})\)", r"\1", text)  # as in 1(V):2(H)
    found = _RATIO.fullmatch(text.removeprefix("坡比").removeprefix("坡率").strip())
    if not found:
        return None
    before_first, first, after_first, before_second, second, after_second, rest = found.groups("")
    order = _is_vertical_first(f"{before_first or after_first}:{before_second or after_second} {text}")
    if rest and _is_vertical_first(rest) is None:
        return None
    return Ratio(float(first.replace(",", ".")), float(second.replace(",", ".")), order)


def may_be_ratio(column: Column) -> bool:
    """Whether 1:4 can mean 0.25 in a column of tests. In a column of percentages it would be a hundred times off."""
    return column.unit in ("", "-") and not is_named(column, Name.AGE) and not _ANGLE.search(column.key)


def refuse_ratio(cell: object, unit: str, field: str | None = None) -> None:
    """Stop at a ratio that is given for a quantity that is none. A fraction, such as 1/2 inch, is a number."""
    ratio = read_ratio(cell)
    if ratio is None or ("/" in _plain(cell) and unit not in ("%", "°")):
        return
    if unit in ("", "-"):
        raise InputError(
            "ratio_for_number",
            "{ratio} is a ratio, but one number is needed.",
            "Give that number.",
            field=field,
            ratio=ratio,
        )
    raise InputError(
        "ratio_for_number",
        "{ratio} is a ratio, but a number in {unit} is needed.",
        "Give that number.",
        field=field,
        ratio=ratio,
        unit=unit,
    )


def names_slope_ratio(column: Column) -> bool:
    """Whether a header such as 'Slope ratio', 'Slope (H:V)' or 坡比 gives a slope's inclination."""
    return column.key != "slope" and not column.unit and bool(_SLOPE_RATIO.fullmatch(column.key))


def _degrees(vertical: float, horizontal: float) -> float:
    return math.degrees(math.atan2(vertical, horizontal))


def angle_of(cell: object, column: Column | None = None, field: str | None = None) -> float | None:
    """The degrees from the horizontal of a slope that is given as a ratio. None if it is given otherwise."""
    header = _plain(column.header) if column else ""
    ratio = read_ratio(cell)
    if ratio is None and column and names_slope_ratio(column):
        ratio = _from_one_number(cell, column, field)
    if ratio is None:
        return None
    vertical_first = _is_vertical_first(header) if ratio.vertical_first is None else ratio.vertical_first
    as_written, reversed_ = _degrees(ratio.first, ratio.second), _degrees(ratio.second, ratio.first)
    if vertical_first is not None or ratio.first == ratio.second:
        return as_written if vertical_first else reversed_
    raise InputError(
        "ratio_which_way",
        "A slope of {first:g}:{second:g} is {as_written:.1f}° if the vertical comes first, and {reversed:.1f}° if the "
        "horizontal does.",
        "Write {first:g}V:{second:g}H or {first:g}H:{second:g}V, or give the angle in degrees.",
        field=field,
        first=ratio.first,
        second=ratio.second,
        as_written=as_written,
        reversed=reversed_,
    )


def _from_one_number(cell: object, column: Column, field: str | None) -> Ratio | None:
    """A 2 under 'H:V' is 2H:1V, and under '1:m' it is 1:2. Under a bare 'Slope ratio' it may be either, or degrees."""
    number, header = read_cell(str(cell)), _plain(column.header)
    if cell is None or number.kind is not Kind.NUMBER or number.unit == "°":
        return None
    value = number.comma_value if math.isnan(number.value) else number.value
    if not number.unit and re.search(r"1 ?[vh]? ?[:∶] ?[mnx]", header):
        return Ratio(1, value)
    if not number.unit and _ORDER.search(header):
        return Ratio(value, 1)
    raise InputError(
        "slope_as_one_number",
        "'{cell}' does not say how steep the slope is.",
        "Write both sides, as in 1V:2H, or put (°) in the header if it is in degrees.",
        field=field,
        cell=cell,
    )
