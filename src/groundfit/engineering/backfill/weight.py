"""Warns of a mix that is heavier than the unit weight that set its strength."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from groundfit.core.findings import Finding
from groundfit.core.units import GRAVITY
from groundfit.engineering.backfill.batch import Batch
from groundfit.engineering.backfill.flow import line_of
from groundfit.engineering.backfill.problem import Designer
from groundfit.engineering.backfill.stope import UNIT_WEIGHT, pours_of
from groundfit.engineering.cases import Case

_TOLERATED = 1.05  # times the stated unit weight


def _heaviest(designer: Designer, stope: Case) -> float:
    """kN/m3, of the pours that have a mix."""
    designs = (designer.solve(pour.needs, line_of(stope)).values for pour in pours_of(stope))
    densities = [sum(designer.plant.masses(values).values()) for values in designs if values]
    return max(densities, default=0) * GRAVITY / 1000


def _weight_that_holds(designer: Designer, stope: Case) -> float:
    """A greater unit weight needs a stronger mix, which may be heavier again."""
    while (weight := _heaviest(designer, stope)) > _TOLERATED * stope.values[UNIT_WEIGHT.key]:
        stope = replace(stope, values=stope.values | {UNIT_WEIGHT.key: round(weight, 1)})
    return stope.values[UNIT_WEIGHT.key]


def too_heavy(designer: Designer, batches: Iterable[Batch]) -> Iterator[Finding]:
    for batch in batches:
        stope = batch.pour.stope
        if batch.unit_weight > _TOLERATED * stope.values[UNIT_WEIGHT.key]:
            yield Finding(
                "heavier",
                "{pour}: this mix weighs {actual:.1f} kN/m3, more than the {stated:g} that set the strength.",
                "Design it again with a unit weight of {advised:g} kN/m3.",
                field="unit_weight",
                rows=[stope.row],
                pour=batch.pour.label,
                actual=batch.unit_weight,
                stated=stope.values[UNIT_WEIGHT.key],
                advised=_weight_that_holds(designer, stope),
            )
