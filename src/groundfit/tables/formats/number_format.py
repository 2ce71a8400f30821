"""Whether a spreadsheet's number format shows a value as a percentage."""

import operator
import re
from functools import lru_cache

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![<>=])[^\]]*\]')
_CONDITION = re.compile(r"\[([<>=]{1,2})\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[tuple[str, float, bool]]:
    """Each section's comparison, its limit, and whether it shows a percentage. A quoted % is only text."""
    sections = _LITERALS.sub("", number_format).split(";")[:3]
    stated = [_CONDITION.search(section) for section in sections]
    # Unless they say otherwise, the sections are for positive numbers, negative ones and zero. The last takes the rest.
    usual = [[""], [">=", ""], [">", "<", ""]][len(sections) - 1]
    return [
        (found[1], float(found[2]), "%" in section) if found else (comparison, 0.0, "%" in section)
        for section, found, comparison in zip(sections, stated, usual)
    ]


def shows_percent(number_format: str, value: float) -> bool:
    """Whether this value is shown a hundred times larger."""
    for comparison, limit, percent in _sections(number_format):
        if comparison not in _COMPARISONS or _COMPARISONS[comparison](value, limit):
            return percent
    return False
