"""The report: one HTML page that needs nothing else."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from jinja2 import Environment
from pandas import DataFrame

from groundfit.core.result import Result
from groundfit.messages import current_voice, tr
from groundfit.report.folder import WORKBOOK
from groundfit.report.methods import methods
from groundfit.report.pictures import Picture
from groundfit.report.sheets import column_titles, in_words, show_column, table_title

if TYPE_CHECKING:
    from groundfit.report.paper.parts import Paper

_MOST_ROWS = 40


class ShownTable(NamedTuple):
    caption: str
    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    note: str


class _Figure(NamedTuple):
    name: str
    number: str
    caption: str
    svg: str
    size: str


@runtime_checkable
class _Signed(Protocol):
    """A result that a checker signs, after reading its appendices in full."""

    def appendices(self) -> dict[str, DataFrame]: ...


def _table(name: str, caption: str, frame: DataFrame, most: int = _MOST_ROWS) -> ShownTable:
    frame = frame.drop(columns=frame.attrs.get("not_on_a_page", []))
    more = len(frame) - most
    columns = [show_column(name, cells.tolist()) for _, cells in in_words(name, frame.head(most)).items()]
    return ShownTable(
        caption=caption,
        headers=column_titles(name, frame),
        numeric=[dtype.kind in "fi" for dtype in frame.dtypes],
        rows=[list(row) for row in zip(*columns)],
        note=tr("{number} more rows are in {workbook}.", number=more, workbook=WORKBOOK) if more > 0 else "",
    )


def shown_tables(result: Result, paper: "Paper | None") -> list[ShownTable]:
    """A paper's tables, the result's own, and any appendices. Only the result's own are cut short."""
    tables = [_table(name, str(caption), frame, len(frame)) for name, caption, frame in paper.tables] if paper else []
    tables += [_table(name, table_title(name), frame) for name, frame in result.tables().items() if len(frame)]
    for name, frame in _appendices(result).items():
        if len(frame):
            tables.append(_table(name, table_title(name), frame.dropna(axis=1, how="all"), len(frame)))
    return tables


def _appendices(result: Result) -> dict[str, DataFrame]:
    return result.appendices() if isinstance(result, _Signed) else {}


def _size(picture: Picture) -> str:
    if picture.width > 5.8:
        return "wide"
    return "middle" if picture.width > 4 else "half"


def paired(pictures: Sequence[Picture]) -> list[Picture]:
    """Bring each half-width figure's partner forward, so that it leaves no gap beside it."""
    waiting, ordered = list(pictures), []
    while waiting:
        ordered.append(waiting.pop(0))
        sizes = [_size(picture) for picture in waiting]
        if _size(ordered[-1]) == "half" and "half" in sizes:
            ordered.append(waiting.pop(sizes.index("half")))
    return ordered


def _figure(number: int, picture: Picture) -> _Figure:
    svg = picture.files["svg"].decode()
    inline = svg[svg.index("<svg") :]
    return _Figure(picture.name, tr("Figure {number}.", number=number), picture.caption, inline, _size(picture))


def render_page(result: Result, pictures: Sequence[Picture], paper: "Paper | None" = None) -> bytes:
    template = Environment(autoescape=True).from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    ordered = pictures if paper else paired(pictures)  # a paper keeps like figures together, numbered as in Word
    return template.render(
        language=current_voice().language,
        headings={
            "warnings": tr("What needs a look"),
            "figures": tr("Figures"),
            "notes": tr("Choices that were made"),
            "methods": tr("Methods"),
            "references": tr("References"),
        },
        title=str(result.title),
        lines=result.summary(),
        warnings=[finding for finding in result.findings if finding.warning],
        notes=[finding for finding in result.findings if not finding.warning],
        exhibits=[_figure(number, picture) for number, picture in enumerate(ordered, 1)],
        tables=shown_tables(result, paper),
        signatures=[tr("Prepared by"), tr("Checked by"), tr("Date")] if _appendices(result) else [],
        methods=str(paper.methods if paper else methods(result)),
        references=paper.references if paper else [],
    ).encode()
