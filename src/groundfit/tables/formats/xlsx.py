"""An xlsx sheet's extent and appearance. Its XML is searched, as parsing it again would cost more than all the rest."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache, cached_property
from xml.etree import ElementTree

from groundfit.tables.formats.appearance import Appearance, Place, raised_number
from groundfit.tables.formats.grid import MOST_CELLS, check_size

_HEAD = 2**18  # bytes of a sheet that hold its first rows
_LEAST_CELL = len("<c><v>1</v></c>")
_BUILT_IN_PERCENTS = ("9", "10")
_PLACE = rb'(?=[^>]*?\br="([A-Z]+)(\d+)")'
_FILLED_CELL = re.compile(b"<c " + _PLACE + rb"[^>/]*>")
_TRUE = rb'"(?:1|true)"'
_FORMULA = re.compile(rb"<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>|<v ?/>|(?=</c>))")


@cache
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1


def _place(letters: bytes, digits: bytes) -> Place:
    return int(digits) - 1, _column(letters)


def _without_prefix(xml: bytes) -> bytes:
    root = re.search(rb"<(\w+:)worksheet", xml[:1000])
    return xml.replace(b"<" + root[1], b"<").replace(b"</" + root[1], b"</") if root else xml


def check_extent(xml: bytes) -> None:
    """One stray cell far from the table would make the workbook reader allocate everything between."""
    far = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml))
    start = xml.rfind(b"<c ", 0, xml.rfind(b"</c>") + 1)
    last = re.match(b"<c " + _PLACE, xml[max(start, 0) :][:200])
    check_size(int(last[2]) if last else 1, max(map(_column, far), default=0) + 1)


def _formulas_giving(xml: bytes, value: bytes) -> Iterator[Place]:
    for formula in _FORMULA.finditer(xml):
        if (formula[1] or b"") == value:
            tag = xml[xml.rfind(b"<c", 0, formula.start()) : formula.start()]
            gives_text = b't="str"' in tag and b"<v" in formula[0]
            cell = re.match(b"<c " + _PLACE, tag)
            if cell and not gives_text:
                yield _place(cell[1], cell[2])


def _cells_styled(xml: bytes, formats: dict[bytes, str]) -> Iterator[tuple[Place, str]]:
    """The cells of these styles, each with its number format. The style is sought first, as most cells have none."""
    for style in re.finditer(rb' s="(' + b"|".join(formats) + rb')"', xml):
        if cell := _FILLED_CELL.match(xml, xml.rfind(b"<", 0, style.start())):
            yield _place(cell[1], cell[2]), formats[style[1]]


def _raised_text(item: ElementTree.Element) -> str | None:
    return raised_number(
        (run.findtext("{*}t", ""), run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None)
        for run in item.iterfind("{*}r")
    )


def _raised_inline(xml: bytes) -> Iterator[tuple[Place, str]]:
    """Some programs write a cell's text in the sheet itself."""
    if b"superscript" in xml:
        for letters, digits, item in re.findall(b"<c " + _PLACE + rb"[^>]*>\s*(<is>.*?</is>)", xml, re.S):
            if b"superscript" in item and (text := _raised_text(ElementTree.fromstring(item))):
                yield _place(letters, digits), text


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.book = self._tree("xl/workbook.xml")
        links = self._tree("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        self.parts = {
            sheet.get("name"): posixpath.normpath(targets[link]).lstrip("/")
            for sheet in self.book.iterfind("{*}sheets/{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id") and link in targets
        }

    def _member(self, part: str) -> zipfile.ZipInfo | None:
        return next((m for m in self.archive.infolist() if m.filename.replace("\\", "/").lower() == part.lower()), None)

    def _read(self, part: str, size: int = -1) -> bytes:
        member = self._member(part)
        if member is None:
            return b""
        with self.archive.open(member) as file:
            return file.read(size)

    def _tree(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._read(part) or "<absent/>")

    def size(self, name: str) -> int:
        member = self._member(self.parts[name])
        return member.file_size if member else 0

    def xml(self, name: str, size: int = -1) -> bytes:
        return _without_prefix(self._read(self.parts[name], size))

    def count_numbers(self, name: str, rows: int) -> int:
        """Those in a sheet's first rows, without loading it."""
        head = b"".join(self.xml(name, _HEAD).split(b"</row>")[:rows])
        return len(re.findall(rb'<c\b(?![^>]*\bt="[^n])[^>/]*>\s*<[vf]', head))

    def check_stated_size(self, name: str) -> None:
        """The stated extent takes in empty formatted cells, so it counts only where the XML could fill it."""
        stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', self.xml(name, 4096))
        if stated and self.size(name) > MOST_CELLS * _LEAST_CELL:
            check_size(int(stated[2]), _column(stated[1]) + 1)

    @cached_property
    def _percent_styles(self) -> dict[bytes, str]:
        styles = self._tree("xl/styles.xml")
        codes = dict.fromkeys(_BUILT_IN_PERCENTS, "0%")
        codes |= {f.get("numFmtId", ""): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
        used = [codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
        return {str(index).encode(): code for index, code in enumerate(used) if "%" in code}

    def _raised_shared(self, xml: bytes) -> dict[Place, str]:
        strings = self._read("xl/sharedStrings.xml")
        if b"superscript" not in strings:
            return {}
        items = enumerate(ElementTree.fromstring(strings))
        texts = {str(index).encode(): text for index, item in items if (text := _raised_text(item))}
        cells = re.findall(rb'<c (?=[^>]*\bt="s")' + _PLACE + rb"[^>]*>\s*<v>(\d+)<", xml) if texts else []
        return {_place(letters, digits): texts[index] for letters, digits, index in cells if index in texts}

    def _check_formulas(self, xml: bytes, shown: Appearance) -> None:
        """Programs that write formulas leave the value out, or write 0 and ask Excel to calculate on opening."""
        values = set(_FORMULA.findall(xml))
        if b"" in values:
            shown.uncalculated += _formulas_giving(xml, b"")
        if values - {b""} == {b"0"}:
            asked = any(c.get("fullCalcOnLoad") in ("1", "true") for c in self.book.iterfind("{*}calcPr"))
            zeros = shown.uncalculated if asked else shown.zero_formulas
            zeros += _formulas_giving(xml, b"0")

    def appearance(self, xml: bytes) -> Appearance | None:
        """None if the sheet does not say where its cells are."""
        if re.search(rb"<c[ >](?![^>]*\br=)", xml[:20_000].rpartition(b">")[0]):
            return None
        shown = Appearance(texts=self._raised_shared(xml) | dict(_raised_inline(xml)))
        self._check_formulas(xml, shown)
        if styles := self._percent_styles:
            shown.percents = _cells_styled(xml, styles)
        if b"hidden=" in xml or b'ht="0"' in xml:
            rows = re.findall(rb"<row (?=[^>]*\b(?:hidden=" + _TRUE + rb'|ht="0"))[^>]*?\br="(\d+)"', xml)
            shown.hidden_rows = {int(row) - 1 for row in rows}
        hidden = rb"<col (?=[^>]*\bhidden=" + _TRUE + rb')(?=[^>]*\bmin="(\d+)")[^>]*\bmax="(\d{1,5})"'
        for first, last in re.findall(hidden, xml[: xml.find(b"<sheetData")]):
            shown.hidden_columns.update(range(int(first) - 1, int(last)))
        return shown
