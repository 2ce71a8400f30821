"""The figures of a grouting job."""

from collections.abc import Iterator
from functools import partial

from groundfit.engineering.grout.holes import Spacing
from groundfit.messages import phrase
from groundfit.report import figures
from groundfit.report.exhibits.exhibit import Exhibit, exhibits_of


@exhibits_of.register
def _spacing(spacing: Spacing) -> Iterator[Exhibit]:
    yield Exhibit(
        "hole_plan",
        partial(figures.hole_plan, spacing),
        phrase("Plans of the three layouts, for row {row}.", row=spacing.table.row[spacing.governing]),
    )
