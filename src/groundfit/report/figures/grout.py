"""Plans of grout holes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.patches import Circle
from pandas import Series

from groundfit.core.schema import round_down
from groundfit.messages import tr
from groundfit.report.figures.style import (
    BLUE,
    PAGE,
    SKY,
    Chart,
    drawing,
    panels,
)

if TYPE_CHECKING:
    from groundfit.engineering.grout.holes import Spacing


class _Layout(NamedTuple):
    key: str
    title: str
    holes: list[tuple[float, float]]  # m


def _layouts(plan: Series) -> list[_Layout]:
    square, staggered, single = plan.square_spacing_m, plan.staggered_spacing_m, plan.single_row_spacing_m
    gap = plan.staggered_row_gap_m
    layouts = [
        _Layout(
            "Square",
            tr("Square, {spacing:.3g} m", spacing=square),
            [(i * square, j * square) for i in range(4) for j in range(3)],
        ),
        _Layout(
            "Staggered",
            tr("Staggered, {spacing:.3g} m\nrows {gap:.3g} m apart", spacing=staggered, gap=gap),
            [((i + j % 2 / 2) * staggered, j * gap) for j in range(3) for i in range(4 - j % 2)],
        ),
    ]
    if single > 0:
        title = tr("One row, {spacing:.3g} m\nwall {wall:.3g} m thick", spacing=single, wall=plan.wall_m)
        layouts.append(_Layout("One row", title, [(i * single, gap) for i in range(4)]))
    return layouts


@drawing
def hole_plan(spacing: Spacing) -> Chart:
    """Plans of the square, staggered and single-row layouts for the case with the closest spacing, in metres.

    Args:
        spacing: What `gf.grout.spacing` returned.

    Example:
        gf.figures.hole_plan(gf.grout.spacing(model, case, scale=2))
    """
    plan = spacing.table.filter(regex="_m$").iloc[spacing.governing].map(round_down)
    layouts = _layouts(plan)
    numbers = [{"layout": layout.key, "x_m": x, "y_m": y} for layout in layouts for x, y in layout.holes]
    figure, axes = panels(numbers, len(layouts), 3, PAGE, 2.7, sharex=True, sharey=True)
    for ax, (_, name, holes) in zip(axes, layouts):
        for hole in holes:
            ax.add_patch(Circle(hole, plan.radius_m, facecolor=SKY, edgecolor=BLUE, alpha=0.4, linewidth=0.6))
        ax.plot(*np.transpose(holes), "o", color="black", markersize=2.5)
        ax.set(aspect="equal", title=name, xlabel=tr("x (m)"))
    axes[0].set_ylabel(tr("y (m)"))
    figure.supxlabel(
        tr("Radius {radius:.3g} m (lower bound). {basis}", radius=plan.radius_m, basis=spacing.basis), fontsize=8
    )
    return figure
