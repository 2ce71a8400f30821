"""The figures of a check."""

from collections.abc import Iterator
from functools import partial

from groundfit.analysis.check import Check
from groundfit.messages import phrase, tr
from groundfit.report.exhibits.exhibit import Exhibit, exhibits_of
from groundfit.report.figures.check import control_chart
from groundfit.report.figures.fit import parity_of


@exhibits_of.register
def _check(check: Check) -> Iterator[Exhibit]:
    if check.target.levels:
        return
    yield Exhibit(
        "control_chart",
        partial(control_chart, check),
        phrase(
            "Weak results plot downward. A steady slope of the cumulative sum is a bias, and a bend in it is a shift."
        ),
    )
    yield Exhibit(
        "parity",
        partial(parity_of, check.target, {tr("Later tests"): check.tests}),
        phrase("The saved model's predictions, with their intervals."),
    )
