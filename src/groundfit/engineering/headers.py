"""What a header in a table of cases says: a quantity's name, and its unit however that is written."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.schema import BRACKETS, Column, parse_header
from groundfit.engineering.quantities import Quantity
from groundfit.engineering.ratios import names_slope_ratio

_BEFORE_UNIT = re.compile(r"\s+in\s+|[\s,/_]+")
_WRITTEN_LIKE_A_UNIT = re.compile(r"/|\bper\b|[a-z]\^?[23]$|\b(sq|cu)\b", re.I)


def _with_bare_unit(column: Column) -> Column:
    """The column with a unit that follows its name without brackets, as in 'Height/ft', moved from key to unit."""
    header = unicodedata.normalize("NFKC", column.header).strip()
    if BRACKETS.search(header):
        return column
    for gap in _BEFORE_UNIT.finditer(header):
        name, ending = header[: gap.start()], header[gap.end() :]
        unit = units.recognise(ending) or units.recognise(ending.replace("_", "/"))
        # One letter is more often a symbol, as in 'Height h'.
        if name and unit and (len(ending) > 1 or ending in "m%°米度"):
            if _WRITTEN_LIKE_A_UNIT.search(name) or name.split()[-1].lower() in ("ton", "tons", "kip", "oz"):
                break  # only the tail of a longer unit, such as the ft2 of ton/ft2
            return replace(column, key=parse_header(name)[0], unit=unit)
    return replace(column, unit="") if "/" in header and column.unit != "%" else column


def _without_symbol(column: Column, quantities: Sequence[Quantity]) -> Column:
    """'Cohesion c' and 'Height (H)' name one quantity twice, so they take its key."""
    words = column.key.split("_")
    halves = [("_".join(words[:cut]), "_".join(words[cut:])) for cut in range(1, len(words))]
    for quantity in quantities:
        if any(all(re.fullmatch(quantity.pattern, half) for half in pair) for pair in halves):
            return replace(column, key=quantity.key)
    return column


def as_named(column: Column, quantities: Sequence[Quantity]) -> Column:
    """The column with only a name for its key, and with the unit that its header gives."""
    if any(re.fullmatch(quantity.pattern, column.key) for quantity in quantities):
        return column
    if names_slope_ratio(column) and (angle := next((q for q in quantities if q.inclination), None)):
        return replace(column, key=angle.key)
    return _without_symbol(_with_bare_unit(column), quantities)


def _says_more_than_name(column: Column, quantity: Quantity) -> bool:
    if re.fullmatch(quantity.pattern, column.key):
        return False
    header = unicodedata.normalize("NFKC", column.header)
    follows_name = re.match(f"({quantity.pattern})_", column.key)
    return bool(follows_name or BRACKETS.search(header) or _WRITTEN_LIKE_A_UNIT.search(header))


def unit_of(column: Column, quantity: Quantity, mapped_as: str = "") -> str:
    """The column's unit, or '' if it has none. Words that could be an unknown unit are refused.

    `mapped_as` is what the user called the column, which may add the unit: 'Cohesion peak (kPa)'.
    """
    unit = column.unit
    if mapped_as and mapped_as != column.header and BRACKETS.search(mapped_as):
        stated = parse_header(mapped_as)[1]
        if unit and stated and stated != unit:
            raise InputError(
                "unit_conflict",
                "'{header}' is in {unit}, but it is mapped as {stated}.",
                "Map it by its own header.",
                field="columns",
                header=column.header,
                unit=unit,
                stated=stated,
            )
        unit = unit or stated
    if not unit and quantity.unit and _says_more_than_name(column, quantity):
        raise InputError(
            "unknown_unit",
            "'{header}' names no unit that is known.",
            "If it is in {unit}, say so with {option.columns:{key}={header} ({unit})}. If not, convert it to {unit}.",
            header=column.header,
            unit=quantity.unit,
            key=quantity.key,
        )
    return unit
