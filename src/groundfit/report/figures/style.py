"""One style for every figure: journal column widths, and colours that colour-blind readers can tell apart."""

import io
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLUMN, PAGE = 3.5, 7.2  # inches
BLUE, RED, SKY, GREY = "#0072B2", "#D55E00", "#56B4E9", "#555555"
COLOURS = BLUE, RED, "#009E73", "#CC79A7", "#E69F00", SKY, GREY
_MARKERS, _DASHES = "os^Dv<>PX*ph", ("-", "--", "-.", ":")
_CHINESE_FONTS = "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "SimHei", "PingFang SC", "Arial Unicode MS"
_lock = threading.RLock()  # matplotlib's settings are global


@cache
def _settings() -> Any:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *[name for name in _CHINESE_FONTS if name in installed][:1], "sans-serif"],
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.titley": 1.0,  # left to itself, every axes measures its ticks again to place a title
        "legend.fontsize": 7,
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "text.parse_math": False,  # a header's $ is money
        "svg.fonttype": "none",  # the browser draws the text, in any script
        "svg.hashsalt": "groundfit",
        "pdf.fonttype": 42,
        "savefig.dpi": 300,
    }


@contextmanager
def styled() -> Iterator[None]:
    with _lock, matplotlib.rc_context(_settings()):
        yield


class Chart(Figure):
    """A figure that keeps its style wherever it is drawn, with the `numbers` that it shows."""

    numbers: pd.DataFrame

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def render(self, kind: str) -> bytes:
        with warnings.catch_warnings():
            if kind == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing")
            # Laid out once, here: saving would draw the whole figure an extra time only to measure it.
            if engine := self.get_layout_engine():
                with styled():
                    engine.execute(self)
                    self.set_layout_engine(None)
            self.savefig(
                content := io.BytesIO(),
                format=kind,
                metadata={"Date": None, "Creator": None} if kind == "svg" else None,
            )
        return content.getvalue()

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


def drawing(function: Callable[..., Chart]) -> Callable[..., Chart]:
    @wraps(function)
    def draw(*args: Any, **options: Any) -> Chart:
        with styled():
            return function(*args, **options)

    return draw


def chart(numbers: Any, width: float = COLUMN, height: float = 2.7, **axes: Any) -> tuple[Chart, Any]:
    figure, ax = panels(numbers, 1, width=width, height=height, subplot_kw=axes)
    return figure, ax[0]


def panels(
    numbers: Any, count: int, across: int = 4, width: float = PAGE, height: float = 1.7, **options: Any
) -> tuple[Chart, Any]:
    across = min(across, count)
    down = -(-count // across)
    figure = Chart(figsize=(width, height * down), layout="constrained")
    figure.numbers = pd.DataFrame(numbers)
    axes = figure.subplots(down, across, squeeze=False, **options).ravel()
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def label(text: object, width: int = 34, lines: int = 2) -> str:
    """A name that fits. Mathematical letters become the plain ones that fonts have."""
    plain = "".join(unicodedata.normalize("NFKC", c) if ord(c) > 0xFFFF else c for c in str(text))
    wide = any(unicodedata.east_asian_width(c) == "W" for c in plain)
    width = width * 2 // 3 if wide else width
    parts = textwrap.wrap(plain.replace("_", " ") if len(plain) > width else plain, width)
    if len(parts) > lines:  # long names often differ only at the end, so the middle gives way
        rest, head = " ".join(parts[lines - 1 :]), width // 3 if lines == 1 else 0
        parts[lines - 1 :] = [rest if len(rest) <= width else f"{rest[:head]}…{rest[head + 1 - width :]}"]
    return "\n".join(parts)


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def line(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def some(count: int, most: int) -> np.ndarray:
    """The positions of all rows, or of a fixed sample where all would only make a blot."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def legend_below(figure: Chart, across: int = 3) -> None:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=across, columnspacing=1.2
    )
