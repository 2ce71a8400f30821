"""Holds the mix in use to the limits on pumping that the design has to meet."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from groundfit.engineering.backfill.current import CurrentMix
from groundfit.engineering.backfill.flow import Line, line_of
from groundfit.engineering.backfill.problem import YIELD_TESTED, Designer
from groundfit.engineering.backfill.stope import Pour
from groundfit.messages import Listing, Message, listing


def _on_line(designer: Designer, current: CurrentMix, line: Line | None, names: Listing) -> Iterator[Message]:
    missed, flow = designer.misses(current.stated, current.age, line)
    if YIELD_TESTED in missed:
        yield Message(
            "current_flow_unknown",
            "The yield stress was not tested at {concentration:.4g}% solids, so it is not known whether the mix in "
            "use flows down the line.",
            concentration=current.concentration,
        )
        missed = [limit for limit in missed if limit in designer.workability.values()]
    if flow and flow.line.drive in missed:
        missed.remove(flow.line.drive)
        yield Message(
            "current_will_not_flow",
            "{names}: the mix in use will not flow down the line. It would lose {loss:.2f} MPa, and the drop and any "
            "pump give only {given:.2f}.",
            names=names,
            loss=flow.loss,
            given=flow.head + flow.line.pump / 1e6,
        )
    if missed:
        yield Message(
            "current_misses",
            "{names}: the mix in use does not meet these limits of the design: {limits}.",
            names=names,
            limits=listing(dict.fromkeys(missed), separator="; "),
        )


def about_current_flow(designer: Designer, current: CurrentMix, pours: Iterable[Pour]) -> list[Message]:
    """Nothing is said if it meets them all."""
    if not designer.workability and not designer.rheology:
        return []
    models = [current.plant.strength, *designer.plant.models[1:]]
    own = replace(designer, plant=replace(current.plant, models=models))
    served: dict[Line | None, list[Message | str]] = {}
    for pour in pours:
        served.setdefault(line_of(pour.stope), []).append(pour.label)
    said = (
        message for line, names in served.items() for message in _on_line(own, current, line, listing(names, 6, "; "))
    )
    return list(dict.fromkeys(said))
