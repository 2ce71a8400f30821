"""A figure that is yet to be drawn, with its caption."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import singledispatch
from typing import TYPE_CHECKING, NamedTuple

from groundfit.messages import Message

if TYPE_CHECKING:
    from groundfit.report.figures.style import Chart


class Exhibit(NamedTuple):
    name: str
    draw: Callable[[], Chart]
    caption: Message | str


@singledispatch
def exhibits_of(result: object) -> Iterator[Exhibit]:
    """Each file of this folder registers its own kind of result. Any other kind has no figures."""
    yield from ()
