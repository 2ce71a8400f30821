"""An ods sheet's appearance, searched for in its XML."""

import html
import re
from collections.abc import Iterator
from itertools import product

from groundfit.tables.formats.appearance import Appearance, Place, raised_number

_TELLING = (b'"percentage"', b"table:visibility", b"-spanned", b"<text:span", b"%<")
_RAISED_STYLE = re.compile(
    rb'<style:style [^>]*?style:name="([^"]*)"[^>]*>\s*<style:text-properties [^>]*text-position="(?:super|\+?[1-9])'
)
_PARAGRAPH = re.compile(rb"<text:p\b[^>]*>(.*?)</text:p>", re.S)
_RUN = re.compile(rb'(?:<text:span [^>]*?style-name="([^"]*)"[^>]*>|<[^>]*>|^)([^<]*)')


def _count(tag: bytes, attribute: bytes) -> int:
    found = re.search(attribute + rb'="(\d+)"', tag) if attribute in tag else None
    return int(found[1]) if found else 1


def _runs(tags: list[bytes], repeated: bytes, end: int) -> Iterator[tuple[range, bytes]]:
    """The rows or columns that each tag stands for, up to `end`: empty ones are repeated to the sheet's edge."""
    start = 0
    for tag in tags:
        stop = start + _count(tag.partition(b">")[0], repeated)
        yield range(start, min(stop, end)), tag
        start = stop


def _hidden(tag: bytes) -> bool:
    return bool(re.match(rb'[^>]*table:visibility="(collapse|filter)"', tag))


def _runs_of_text(cell: bytes, raised: set[bytes]) -> list[tuple[str, bool]]:
    """The parts of what a cell shows, and whether each is raised. A comment's text comes before the cell's own."""
    paragraph = _PARAGRAPH.search(cell.rpartition(b"</office:annotation>")[2])
    runs = _RUN.findall(paragraph[1]) if paragraph else []
    return [(html.unescape(text.decode()), style in raised) for style, text in runs]


def _is_percent(cell: bytes, shown: str) -> bool:
    """Under a format with conditions a cell's type may mislead, so the text that it shows decides."""
    typed = b'value-type="percentage"' in cell
    stored = re.search(rb'office:value="([-+.\deE]+)"', cell)
    digits = re.search(r"\d+([.,]\d+)?", shown)
    if not (stored and digits):
        return typed
    size, seen = abs(float(stored[1])), float(digits[0].replace(",", "."))
    return "%" in shown and (typed or abs(seen - 100 * size) < abs(seen - size))


def ods_appearance(content: bytes, name: str, height: int, width: int) -> Appearance:
    percents: list[tuple[Place, str]] = []
    raised = set(_RAISED_STYLE.findall(content))
    shown = Appearance(percents)
    sheets = {
        html.unescape(named[1].decode()): xml
        for xml in content.split(b"<table:table ")[1:]
        if (named := re.match(rb'[^>]*?table:name="([^"]*)"', xml))
    }
    head, *rows = re.split(rb"<table:table-row(?=[ >/])", sheets.get(name, b""))
    for columns, tag in _runs(re.findall(rb"<table:table-column[ /][^>]*", head), b"columns-repeated", width):
        if _hidden(tag):
            shown.hidden_columns.update(columns)
    for lines, row in _runs(rows, b"rows-repeated", height):
        if not any(sign in row for sign in _TELLING):
            continue
        if _hidden(row):
            shown.hidden_rows.update(lines)
        cells = re.split(rb"<table:(?:covered-)?table-cell", row)[1:]
        for columns, tag in _runs(cells, b"columns-repeated", width):
            runs = _runs_of_text(tag, raised)
            if _is_percent(tag, "".join(text for text, _ in runs)):
                percents += [(place, "0%") for place in product(lines, columns)]
            elif any(is_raised for _, is_raised in runs) and (number := raised_number(runs)):
                shown.texts |= dict.fromkeys(product(lines, columns), number)
            if b"-spanned" in tag and lines and columns:
                down, across = _count(tag, b"rows-spanned"), _count(tag, b"columns-spanned")
                shown.merged.append(((lines[0], columns[0]), (lines[0] + down - 1, columns[0] + across - 1)))
    return shown
