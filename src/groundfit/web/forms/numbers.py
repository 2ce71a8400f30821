"""Numbers as people type them. A browser's own number box would drop the comma of 2,61."""

import math
import re

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.schema import Column
from groundfit.engineering.ratios import may_be_ratio, refuse_ratio
from groundfit.tables.names import Name, is_named

_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_RATIO = re.compile(r"([0-9]+\.?[0-9]*) ?: ?([0-9]+\.?[0-9]*)")
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．。，：＋－−", "0123456789..,:+--")
_SEMICOLON = re.compile("[;；、]")
_COMMA_BETWEEN_DIGITS = re.compile("[0-9],[0-9]")
_COMMA_OUTSIDE_BRACKETS = re.compile("[,，](?![^(（]*[)）])")
_LARGEST = 1e60


def half_width(typed: str) -> str:
    return typed.translate(_HALF_WIDTH).strip()


def read_number(typed: str, field: str, unit: str = "", *, ratio: bool = False) -> float | None:
    """None if nothing was typed. A decimal comma and full-width digits are understood, and 1:4 if it is a `ratio`."""
    text = half_width(typed)
    if not text:
        return None
    if not ratio:
        refuse_ratio(text, unit, field)
    if _EITHER_WAY.fullmatch(text):
        raise InputError(
            "ambiguous_number",
            "Does {text} mean {decimal} or {whole}?",
            "Type the one that you mean.",
            field=field,
            text=text,
            decimal=text.replace(",", "."),
            whole=text.replace(",", ""),
        )
    number = math.nan
    if _PLAIN.fullmatch(text.replace(",", ".")):
        number = float(text.replace(",", "."))
    elif (sides := _RATIO.fullmatch(text)) and float(sides[2]):
        number = float(sides[1]) / float(sides[2])
    if not abs(number) <= _LARGEST:
        raise InputError(
            "not_a_number", "'{text}' is not a number.", "Type digits only, with no unit.", field=field, text=text[:30]
        )
    return number


def refuse_list(typed: str, field: str) -> None:
    """For a box of ages, in which 7,28 is more likely two of them than a decimal."""
    text = half_width(typed)
    if _COMMA_BETWEEN_DIGITS.search(text):
        raise InputError(
            "one_age_only_here",
            "This takes one age, and {text} could be several.",
            "Type one age, with a decimal point if it needs one.",
            field=field,
            text=text[:30],
        )


def read_for(column: Column, typed: str, field: str) -> float | None:
    """A value of this column, which may be a ratio or an age."""
    if is_named(column, Name.AGE):
        refuse_list(typed, field)
    return read_number(typed, field, column.unit, ratio=may_be_ratio(column))


def read_list(typed: str, field: str) -> list[str]:
    """Items with semicolons between. Without any, commas part them, unless one could be a decimal mark."""
    if _SEMICOLON.search(typed):
        return [item.strip() for item in _SEMICOLON.split(typed) if item.strip()]
    if _COMMA_BETWEEN_DIGITS.search(half_width(typed)):
        raise InputError(
            "ambiguous_list",
            "In {text}, a comma could part two values or mark a decimal.",
            "Put semicolons between values, as in 7; 28, and write a decimal with a point, as in 7.28.",
            field=field,
            text=typed.strip()[:30],
        )
    items: list[str] = []
    for item in filter(None, map(str.strip, _COMMA_OUTSIDE_BRACKETS.split(typed))):
        if items and len(item) > 1 and units.recognise(item):  # as in 'UCS, MPa'
            items[-1] += f", {item}"
        else:
            items.append(item)
    return items


def as_typed(number: float) -> str:
    return f"{number:.12g}"


def reinterpreted(typed: str, number: object) -> str:
    """The number as it was understood, where that is not how it was written."""
    return f"{number:.6g}" if isinstance(number, float) and not _PLAIN.fullmatch(typed.strip()) else ""
