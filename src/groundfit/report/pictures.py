"""Turns a result's exhibits into pictures, on every core."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pandas import DataFrame

from groundfit.core.result import Result
from groundfit.messages import Voice, current_voice, speaking, tr
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.report.exhibits import exhibits
from groundfit.report.exhibits.exhibit import Exhibit
from groundfit.report.figures.fonts import say_missing
from groundfit.report.kinds import fitted_table, rests_on_simulated_data
from groundfit.report.styling import Style, current_style, using

_MOST_SHARED_ROWS = 10_000  # beyond this, sending a model to a worker takes longer than drawing it


class Picture(NamedTuple):
    name: str
    caption: str
    width: float  # inches
    numbers: DataFrame
    files: dict[str, bytes]  # by format
    missing: frozenset[str]  # the characters that no font has
    relabelled: set[str]


def _render(exhibit: Exhibit, formats: Sequence[str], voice: Voice, style: Style, simulated: bool) -> Picture:
    with speaking(voice), using(style):  # a worker thread or process does not inherit them
        figure = exhibit.draw()
        if simulated:  # on the figure itself, which may travel without its caption
            figure.stamp(tr("Simulated data"))
        files = {kind: figure.render(kind) for kind in formats}
        caption, width = str(exhibit.caption), figure.get_figwidth()
        return Picture(exhibit.name, caption, width, figure.numbers, files, figure.fonts.missing, style.used)


def draw_pictures(
    result: Result, formats: Sequence[str], jobs: int | None, more: Sequence[Exhibit] = ()
) -> list[Picture]:
    table = fitted_table(result)
    if table is not None and len(table) > _MOST_SHARED_ROWS:
        jobs = 1
    style = current_style()
    manner = formats, current_voice(), style, rests_on_simulated_data(result)
    tasks = [partial(_render, exhibit, *manner) for exhibit in (*exhibits(result), *more)]
    pictures = run_tasks(tasks, Running(jobs))
    style.used.update(*(picture.relabelled for picture in pictures))
    missing = frozenset[str]().union(*(picture.missing for picture in pictures))
    if missing and set(formats) != {"svg"}:  # a browser finds its own fonts
        say_missing(missing)
    return pictures
