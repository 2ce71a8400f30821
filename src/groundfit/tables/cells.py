"""What one cell holds, and whether a column of them holds numbers."""

import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np

from groundfit.core import units
from groundfit.core.sample import Array

CellValue = str | float | datetime.date | datetime.time | datetime.timedelta | None
Cells = Sequence[CellValue] | Array  # a column of them

BELOW, ABOVE = -1, 1  # where the truth lies, seen from a bound
_FEW_GRADES = 8

_DASH = re.compile(r"[-‐‒–—―─/\\]*")
_NO_VALUE = re.compile(r"NA|na|NaT|(?i:n/a|n\.a\.?|nan|null|<na>|[-–—/\\?.]+|#[a-z/0!?_]+[!?]|#n/?[av]|#+|err:\d+)")
_NOTHING = re.compile(r"none|not (used|added)|without|[无無]|不[掺加]|未[掺加]|未添加|没有", re.I)
_UNKNOWN = re.compile(
    r"na|unknown|missing|pending|tb[cd]|not (tested|measured|determined)|未[测知做]|未测[定试]|缺[测失]|待测|未到龄期",
    re.I,
)
_LIMIT = (
    r"(l\.?o\.?[dqr]\.?|[mrp]?[dq]\.?l\.?|rl|(the )?(detection|reporting)( limit)?|min|max"
    r"|(方法)?(检[出测]|定量)下?限|量程)"
)
_BELOW = r"<=?|=<|[≤≦⩽]|less than|below|小于等于|[小低少]于|不[大高]于|不足"
_ABOVE = r">=?|=>|[≥≧⩾]|(?:more|greater) than|above|over|大于等于|[大高]于|不[小低]于|超过"
_BOUND = re.compile(rf"(?:(?P<below>{_BELOW})|{_ABOVE})\s*(?P<limit>.+)", re.I)
_BOUND_AFTER = re.compile(r"(?P<limit>\d.*?)\s*(?:(?P<below>及?以下|or less)|及?以上|or more)", re.I)
_TOO_LITTLE = re.compile(r"b\.?d\.?l\.?|bl[dq]|bql|not detected|non-?detect|traces?|未检出|未檢出|[痕微]量", re.I)
_TOO_MUCH = re.compile(r"over[- ]?range|超出?量程", re.I)

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_POWER = re.compile(
    rf"(?:(.*\d)\s*[×xX*·]\s*)?10(?:([⁻⁺]?[{_SUPERSCRIPTS}]+|⁻[0-9]+)|\^\(?([-−+]?\d+)\)?)(?![\d.])(.*)"
)
_FOOTNOTE = re.compile(rf"(.*[\d%])\s*(?:[{_SUPERSCRIPTS}ᵃᵇᶜᵈᵉᶠ⁽⁾①-⑳*＊†‡※]+\)?|\[\d+\])")
_WITH_SCATTER = re.compile(r"(\d[\d.,]*)\s*[(（]\s*±?\s*\d[\d.,]*\s*%?[)）]")
_FALSE_DIGIT = re.compile(rf"(?<![^\W\d_])(?<![-⁻])[{_SUPERSCRIPTS}]|[₀-₉①-⒛]")  # but for a unit's power, as in m³
_DIGITS = r"\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+"
_NUMBER = re.compile(rf"([-+]?)[$€£¥]?\s?({_DIGITS})(e[-+]?\d+)?(?:\s*±\s*[\d.,]+)?\s*([^\d\s.,][^,]*)?", re.I)
_BARE_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_RATIO = re.compile(r"(\d+(?:[.,]\d+)?)\s*([:∶/])\s*(\d+(?:[.,]\d+)?)")
_BAND = re.compile(r"[\d.,]+\s*%?\s*([-–—~～至]|to)\s*[\d.,]+\D*")
_GRADE = re.compile(r"[\d.]+[A-LN-Z]")  # 8M is a molarity
_QUALIFIED = re.compile(r"\d.*([^\W\d]|#).*")
_THOUSANDS = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_INVISIBLE = re.compile("[\u200b-\u200f\ufeff\0-\x08\x0e-\x1b]|^'(?=[-+=@])")  # a spreadsheet hides that apostrophe too
_OTHER_MARK = {".": ",", ",": "."}


class Percent(float):
    """A workbook's number in a percent format, as it is shown: 72 for a stored 0.72."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"{self:.15g}%"


class Kind(Enum):
    GAP = 0
    NUMBER = 1
    TEXT = 2
    DATE = 3
    BOUND = 4


class Sense(Enum):
    """What a cell means if it stands among numbers."""

    PLAIN = 0
    NIL = 1
    NOTHING = 2
    UNKNOWN = 3
    ND = 4  # 'not detected' or 'not determined'
    FOOTNOTED = 5
    POWER = 6  # 10², which may also be 10 with a footnote
    BRACKETED = 7  # negative, as in accounts
    RATIO = 8
    WITH_SCATTER = 9  # 12.3 (0.4), as papers give a mean and its deviation


class Cell(NamedTuple):
    kind: Kind
    value: float = math.nan  # as read with a decimal point
    comma_value: float = math.nan  # as read with a decimal comma
    unit: str = ""  # or ':' for a pair that may be a ratio or a time of day
    sense: Sense = Sense.PLAIN
    bound: int = 0

    @property
    def is_word(self) -> bool:
        """Text that does not stand in for a number. '<75 µm' names a size fraction."""
        if self.kind is Kind.BOUND:
            return units.dimension(self.unit) == "length"
        return self.kind is Kind.TEXT and self.sense is Sense.PLAIN


def tidy(cell: CellValue) -> str:
    """A cell as text, without the invisible characters and stray spaces that typing leaves."""
    if type(cell) is not Percent and isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else " ".join(_INVISIBLE.sub("", str(cell)).split())


def _with_mark(digits: str, mark: str) -> float:
    whole, _, fraction = digits.partition(mark)
    other = _OTHER_MARK[mark]
    if other in whole and _THOUSANDS[other].fullmatch(whole):
        whole = whole.replace(other, "")
    return float(f"{whole}.{fraction}") if (whole + fraction).isdecimal() else math.nan


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("。", ".").lstrip("'")


def _read_stand_in(text: str) -> Cell | None:
    """A sign or a word that is written where there is no number."""
    if _DASH.fullmatch(text):
        return Cell(Kind.GAP, sense=Sense.NOTHING)
    if _NO_VALUE.fullmatch(text):
        return Cell(Kind.GAP, sense=Sense.UNKNOWN)
    if text.lower() in ("n.d", "n.d."):
        return Cell(Kind.GAP, sense=Sense.ND)
    # The rest are labels in a column of labels: Na is sodium.
    if text.lower() == "nd":
        return Cell(Kind.TEXT, sense=Sense.ND)
    if text.lower() == "nil":
        return Cell(Kind.TEXT, 0.0, 0.0, sense=Sense.NIL)
    if _NOTHING.fullmatch(text):
        return Cell(Kind.TEXT, sense=Sense.NOTHING)
    if _UNKNOWN.fullmatch(text):
        return Cell(Kind.TEXT, sense=Sense.UNKNOWN)
    if _TOO_LITTLE.fullmatch(text):
        return Cell(Kind.BOUND, bound=BELOW)
    if _TOO_MUCH.fullmatch(text):
        return Cell(Kind.BOUND, bound=ABOVE)
    return None


def _read_number(text: str) -> Cell:
    text = re.sub(r'^="(.*)"$', r"\1", text)
    sense = Sense.BRACKETED if text.startswith("(") else Sense.PLAIN
    text = re.sub(r"^\(([\d.,]+)\)$|^–([\d.,]+)$|^([\d.,]+)-$", r"-\1\2\3", text)
    if ratio := _RATIO.fullmatch(text):
        top, bottom = (float(part.replace(",", ".")) for part in (ratio[1], ratio[3]))
        plain = 1 in (top, bottom) and not re.match(r"0\d", ratio[3])
        if bottom and (plain or ratio[2] != "/"):
            return Cell(
                Kind.NUMBER, top / bottom, top / bottom, "" if plain else ":", Sense.RATIO if ratio[2] != "/" else sense
            )
    if number := _NUMBER.fullmatch(text):
        sign, digits, exponent, suffix = number.groups("")
        unitless = suffix in ("", "$", "€", "£", "¥", "M")  # 8M is a molarity, not metres
        unit = "" if unitless else units.recognise(suffix)
        if unitless or unit not in ("", "-"):
            digits = re.sub("[ '’]", "", digits)
            point, comma = (_with_mark(digits, mark) for mark in ".,")
            if not (math.isnan(point) and math.isnan(comma)):
                scale = float(f"{sign}1{exponent}")
                return Cell(Kind.NUMBER, point * scale, comma * scale, unit, sense)
    return Cell(Kind.TEXT)


def _read_marked_number(text: str) -> Cell:
    """Raised and circled digits are settled first, since normalising makes plain digits of them."""
    sense = None
    if power := _POWER.fullmatch(text):
        mantissa, raised, after_caret, rest = power.groups("")
        text = f"{mantissa or 1}e{_normalised(raised or after_caret)}{rest}"
        sense = Sense.POWER if raised.isdigit() and not mantissa else None
    elif footnote := _FOOTNOTE.fullmatch(text):
        text, sense = footnote[1], Sense.FOOTNOTED
    elif mean := _WITH_SCATTER.fullmatch(text):
        text, sense = mean[1], Sense.WITH_SCATTER
    if _FALSE_DIGIT.search(text):
        return Cell(Kind.TEXT)
    cell = _read_number(_normalised(text))
    return cell._replace(sense=sense) if sense and cell.kind is Kind.NUMBER else cell


def _read_bound(limit: str, side: int) -> Cell:
    if re.fullmatch(_LIMIT, limit, re.I):
        return Cell(Kind.BOUND, bound=side)
    cell = _read_marked_number(re.sub(rf"^{_LIMIT}\s*[(（]?(?P<value>[^)）]+)[)）]?$", r"\g<value>", limit, flags=re.I))
    return cell._replace(kind=Kind.BOUND, bound=side) if cell.kind is Kind.NUMBER else Cell(Kind.TEXT)


def _read_text(raw: str) -> Cell:
    if _BARE_NUMBER.fullmatch(raw):
        return Cell(Kind.NUMBER, _with_sign(raw, "."), _with_sign(raw, ","))
    text = tidy(raw)
    if stand_in := _read_stand_in(_normalised(text)):
        return stand_in
    text = text.replace("＜", "<").replace("＞", ">").replace("＝", "=").replace("﹤", "<").replace("﹥", ">")
    if bound := _BOUND.fullmatch(text) or _BOUND_AFTER.fullmatch(text):
        return _read_bound(bound["limit"], BELOW if bound["below"] else ABOVE)
    return _read_marked_number(text)


def _with_sign(digits: str, mark: str) -> float:
    return -_with_mark(digits[1:], mark) if digits[0] == "-" else _with_mark(digits, mark)


@lru_cache(maxsize=2**16, typed=True)
def read_cell(cell: CellValue) -> Cell:
    if isinstance(cell, str):
        return _read_text(cell) if len(cell) < 200 else Cell(Kind.TEXT)
    if isinstance(cell, bool | np.bool_):
        return Cell(Kind.TEXT)
    if cell is None or (isinstance(cell, Real) and math.isnan(cell)):
        return Cell(Kind.GAP, sense=Sense.NOTHING)
    if isinstance(cell, Real):
        return Cell(Kind.NUMBER, float(cell), float(cell), "%" if isinstance(cell, Percent) else "")
    if isinstance(cell, datetime.time) and cell.minute and not cell.second:  # Excel turns a typed 1:4 into 01:04
        ratio = cell.hour / cell.minute
        return Cell(Kind.NUMBER, ratio, ratio, "" if cell.hour == 1 else ":", Sense.RATIO)
    if isinstance(cell, datetime.time) and not cell.hour and cell.minute and cell.microsecond:  # 1:1.5 is 00:01:01.5
        ratio = cell.minute / (cell.second + cell.microsecond / 1e6)
        return Cell(Kind.NUMBER, ratio, ratio, "" if cell.minute == 1 else ":", Sense.RATIO)
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return Cell(Kind.DATE)
    return read_cell(str(cell))


def _are_grades(numbers: list[CellValue], words: list[CellValue]) -> bool:
    """Whether a few recurring values are told apart by what follows the number, as 42.5 is from 42.5R."""
    distinct = {*numbers, *words}
    if len(distinct) > _FEW_GRADES:
        return False
    written = {tidy(cell) for cell in distinct}
    lettered = {text for text in written if _GRADE.fullmatch(text)}
    if any(text[:-1] in written for text in lettered):
        return True
    if len(distinct) > (len(numbers) + len(words)) / 2:
        return False
    if lettered and lettered != written:
        return True
    return sum(isinstance(cell, str) and bool(_QUALIFIED.fullmatch(tidy(cell))) for cell in words) > 1


def holds_numbers(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        return True
    sampled = list(cells[:: max(1, len(cells) // 400)])
    if all(isinstance(cell, float) and not math.isnan(cell) for cell in sampled):
        return bool(sampled)
    read = [(cell, read_cell(cell)) for cell in sampled]
    numbers = [cell for cell, seen in read if seen.kind is Kind.NUMBER]
    bounds = [cell for cell, seen in read if seen.kind is Kind.BOUND]
    words = [cell for cell, seen in read if seen.kind is Kind.DATE or (seen.kind is Kind.TEXT and seen.is_word)]
    if not numbers and not words and len(sampled) < len(cells):
        telling = [cell for cell in cells if read_cell(cell).kind is Kind.NUMBER or read_cell(cell).is_word]
        if 0 < len(telling) < len(cells):
            return holds_numbers(telling)
    if not numbers:  # '<5' beside '>5' are two classes, and 'trace' is one beside 'some'
        limits = [read_cell(cell) for cell in bounds]
        return not words and len({limit.bound for limit in limits}) == 1 and any(limit.value > 0 for limit in limits)
    if any(_BAND.fullmatch(tidy(cell)) for cell in words):  # '<5', '5-10' and '>10' are all classes
        words += bounds
    else:
        numbers += bounds
    if _are_grades(numbers, words):
        return False
    return len(numbers) > len(words) or len(set(numbers)) > max(4, 2 * len(set(words)))


def mark_in_use(cells: Cells) -> str | None:
    """The decimal mark that the unambiguous cells show, if any do."""
    read = [read_cell(cell) for cell in cells[:: max(1, len(cells) // 400)] if isinstance(cell, str)]
    balance = sum(math.isnan(cell.comma_value) - math.isnan(cell.value) for cell in read)
    return None if balance == 0 else "." if balance > 0 else ","
