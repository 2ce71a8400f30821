"""A model against later tests."""

from statistics import NormalDist

import numpy as np
from matplotlib.ticker import MaxNLocator

from groundfit.analysis.check import Check
from groundfit.analysis.check_shifts import show_date
from groundfit.core.schema import percent
from groundfit.messages import tr
from groundfit.report.figures.style import BLUE, GREY, PAGE, RED, SKY, Chart, drawing, legend_below, panels

_MOST_TICKS = 6


@drawing
def control_chart(check: Check) -> Chart:
    """Each later test's error in date order, and the cumulative sum of the batches' errors. Weak results plot downward.

    Errors are in units of the deviation that the model claimed for each test.

    Example:
        gf.figures.control_chart(gf.check("ucs.groundfit", "this month.xlsx"))
    """
    tests = check.tests
    figure, (top, bottom) = panels(tests, 2, 1, PAGE, 2.1, sharex=True, height_ratios=(3, 2))
    scores, inside = -tests.deviations, tests.in_interval
    limit = NormalDist().inv_cdf((1 + check.level) / 2)
    size = 3.5 if len(tests) <= 150 else 2

    interval = tr("{level} interval", level=percent(check.level))
    top.axhspan(-limit, limit, color=SKY, alpha=0.2, linewidth=0, label=interval)
    top.plot(tests.batch[inside], scores[inside], "o", color=BLUE, markersize=size, label=tr("Inside its interval"))
    top.plot(tests.batch[~inside], scores[~inside], "x", color=RED, markersize=1.5 * size, label=tr("Outside it"))
    top.yaxis.set_major_locator(MaxNLocator(7, integer=True))
    top.set_ylabel(tr("Measured less predicted\n(claimed deviations)"))

    batches = tests.drop_duplicates("batch")
    bottom.plot(batches.batch, batches.cumulative_sum, ".-" if len(batches) <= 50 else "-", color="black")
    bottom.set_ylabel(tr("Cumulative sum"))
    for ax in (top, bottom):
        ax.axhline(0, color=GREY, linewidth=0.6)
        for number, (first, last) in enumerate(zip(check.shifts.first_batch, check.shifts.last_batch)):
            name = tr("Shift") if ax is top and not number else None
            ax.axvspan(first - 0.5, last + 0.5, color=RED, alpha=0.15, linewidth=0, label=name)

    marked = batches.iloc[np.unique(np.linspace(0, len(batches) - 1, _MOST_TICKS).round().astype(int))]
    bottom.set_xticks(marked.batch, [show_date(name) for name in (marked.date if check.dated else marked.row)])
    bottom.set_xlabel(tr("Batches, in date order") if check.dated else tr("Spreadsheet row"))
    figure.align_ylabels()
    legend_below(figure, 4)
    return figure
