"""Numbers as people type them. A browser's own number box would drop the comma of 2,61."""

import math
import re

from groundfit.core.errors import InputError
from groundfit.engineering.ratios import refuse_ratio

_PLAIN = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_RATIO = re.compile(r"([0-9]+\.?[0-9]*) ?: ?([0-9]+\.?[0-9]*)")
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．。，：＋－−", "0123456789..,:+--")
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


def as_typed(number: float) -> str:
    return f"{number:.12g}"


def reinterpreted(typed: str, number: object) -> str:
    """The number as it was understood, where that is not how it was written."""
    return f"{number:.6g}" if isinstance(number, float) and not _PLAIN.fullmatch(typed.strip()) else ""
