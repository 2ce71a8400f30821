"""Chooses the columns that name a table's cases."""

import re
from collections.abc import Mapping, Sequence

from groundfit.core import units
from groundfit.core.schema import Column
from groundfit.tables.cells import holds_numbers

# Columns that say which case a row is, or where or when, even if they hold numbers.
_NAMES = re.compile(
    r"(\w+_)?(id|no|nr|num|number|name|ref|code|label)|case|section|stope|zone|slope|pipeline|line|mine|site|hole"
    r"|borehole|panel|block|domain|sector|\w*(编号|序号|名称)|剖面|断面|采场号?|矿房号?|孔号|管线|边坡|矿山|分区|[采盘矿]区"
)
_PLACES = re.compile(r"row|column_1|index|chainage|station|easting|northing|(mine_)?level|year|date|中段|桩号|日期")
_AREAS = re.compile(
    r"(zone|mine|site|panel|block|domain|sector|area|project)(_\w+)?|(矿山|分区|[采盘矿]区|项目|工程)\w*"
)
_REMARKS = re.compile(r"(\w+_)?(notes?|remarks?|comments?)|备注|说明")
_TOTAL = re.compile(r"((sub|grand) ?)?totals?:?|sum|合计|总计|小计", re.I)

Texts = Mapping[Column, Sequence[str]]  # each column's cells


def identifies(column: Column) -> bool:
    """Whether its header says that it tells which case a row is, or where or when."""
    return bool(_PLACES.fullmatch(units.split_key(column.key)[0]) or (_NAMES.fullmatch(column.key) and not column.unit))


def _is_own_name(column: Column) -> bool:
    return bool(_NAMES.fullmatch(column.key)) and not _AREAS.fullmatch(column.key)


def _preference(column: Column, cells: Sequence[str]) -> tuple[bool, ...]:
    """Headers that say 'name' come first, and a case's own name comes before that of its zone."""
    is_serial = holds_numbers(cells) and sorted(cells) == sorted(str(row + 1) for row in range(len(cells)))
    return not _NAMES.fullmatch(column.key), is_serial, not _is_own_name(column), holds_numbers(cells)


def naming_columns(texts: Texts) -> list[Column]:
    """The best column that tells the cases apart, or several if no one does."""

    def distinct(columns: Sequence[Column]) -> int:
        return len(set(zip(*(texts[column] for column in columns))))

    filled = [column for column, cells in texts.items() if any(cells) and not _REMARKS.fullmatch(column.key)]
    offered = [column for column in filled if _NAMES.fullmatch(column.key) or not holds_numbers(texts[column])]
    offered.sort(key=lambda column: (*_preference(column, texts[column]), -distinct([column]), column.key))
    chosen: list[Column] = []
    for column in offered:
        if distinct([*chosen, column]) > distinct(chosen):
            chosen.append(column)
    for column in list(chosen):
        rest = [other for other in chosen if other is not column]
        is_telling = _is_own_name(column) and distinct([column]) > 1
        if not is_telling and distinct(rest) == distinct(chosen):
            chosen = rest
    return chosen


def is_total(texts: Texts, naming: Sequence[Column], position: int) -> bool:
    """Whether a row holds totals. The word may stand under the zone, as well as under the name."""
    columns = [column for column in texts if column in naming or identifies(column)]
    return any(_TOTAL.fullmatch(texts[column][position]) for column in columns)
