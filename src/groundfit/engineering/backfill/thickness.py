"""With no limit on pumping, the leanest mix is the thickest that was tested. This gives the price of a thinner one."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from groundfit.engineering.backfill.batch import Batch
from groundfit.engineering.backfill.current import CurrentMix
from groundfit.engineering.backfill.problem import Designer, workability_limits
from groundfit.messages import Message, phrase

_ALIKE = 0.5  # points of concentration, within which a plant cannot tell two mixes apart


def about_thickness(designer: Designer, batches: Collection[Batch], current: CurrentMix | None) -> Iterator[Message]:
    """For the thickest pour, against the mix in use, which is known to flow, or else the middle of the tests."""
    if designer.workability or designer.rheology or not batches:
        return
    plant, tested = designer.plant, designer.plant.mix.tested_concentrations()
    batch = max(batches, key=lambda batch: (round(batch.concentration, 1), batch.dry["cement"]))
    usual = round(current.concentration if current else float(np.median(tested)), 1)
    if batch.concentration <= usual + _ALIKE:
        return
    yield Message(
        "thickness_unchecked",
        "No limit on pumping is given, so the design saves binder by being thick: up to {concentration:.1f}% solids. "
        "It may not flow down your line, and adding water would weaken it.",
        concentration=batch.concentration,
    )
    span = math.floor(min(tested.min(), usual)), usual
    thinner = replace(designer, workability=workability_limits(span, None, None)).solve(batch.pour.needs, None)
    facts = {
        "pour": batch.pour.label,
        "usual": usual,
        "source": phrase("as in the mix in use") if current else phrase("the middle of the tests"),
    }
    if not thinner.values:
        yield Message("no_thinner_mix", "{pour} has no mix at up to {usual:g}% solids ({source}).", field=None, **facts)
        return
    yield Message(
        "thinner_mix",
        "{pour} needs {cement:.0f} kg/m3 of {binder} at up to {usual:g}% solids ({source}), in place of {now:.0f}.",
        "To design for that, set {option.concentration} from {low:g} to {usual:g}.",
        cement=plant.masses(thinner.values)["cement"],
        binder=plant.name_of("cement"),
        now=batch.dry["cement"],
        low=span[0],
        field=None,
        **facts,
    )
