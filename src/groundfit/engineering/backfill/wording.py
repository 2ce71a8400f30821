"""A backfill design in sentences."""

import math
from collections.abc import Iterator, Mapping

from groundfit.core.findings import Finding
from groundfit.core.schema import percent, round_down, show_number
from groundfit.engineering.backfill.batch import Batch, Pumping
from groundfit.engineering.backfill.flow import STRONGEST_PUMP
from groundfit.engineering.backfill.materials import material_name
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.problem import Solution, strength_query
from groundfit.engineering.backfill.stope import Pour, least_strength
from groundfit.messages import Listing, Message, listing, phrase

# The design's own statements that are put here in the plant's terms.
_RESTATED = ("design_inputs", "design_prediction", "design_binding")
_NEARLY_ALL = 0.95  # of the pressure that the pump and the drop can give
_TO_SPARE = 1.02  # so that a search finds room under the pressure that is advised


def strengths(plant: Plant, pour: Pour, values: Mapping[str, float], confidence: float) -> Iterator[Message]:
    yield from _about_plug(plant, pour)
    yield _need(plant, pour)
    for need in pour.needs:
        name = strength_query(plant, need, pour.needs[-1].age).name
        yield Message(
            "fill_gives",
            "At an age of {age}, a specimen must reach {needed:.4g} {unit}. This mix is predicted at {estimate:.3g} "
            "{unit}, and exceeds {lower:.4g} {unit} with {confidence} confidence.",
            age=plant.show_age(need.age),
            needed=plant.from_kpa(need.laboratory),
            estimate=values[name],
            lower=round_down(values[f"{name}_lower"], 4),
            unit=plant.unit,
            confidence=percent(confidence),
        )


def _about_plug(plant: Plant, pour: Pour) -> Iterator[Message]:
    height, early = pour.stope.values.get("plug_height"), pour.needs[0]
    if pour.part == "plug":
        yield Message(
            "plug_needs",
            "The plug is the lowest {height:.4g} m of the stope. It needs {strength:.0f} kPa in place at an age of "
            "{age}, and later the strength of the exposed face.",
            height=height,
            strength=early.in_place,
            age=plant.show_age(early.age),
        )
    elif pour.part == "main":
        yield Message("above_plug", "This mix is only for the fill above the plug of {height:.4g} m.", height=height)


def _floor(pour: Pour) -> Message:
    if "min_strength" in pour.stope.values:
        return phrase("your least strength of {least:g} kPa", least=least_strength(pour.stope))
    return phrase("the floor of {least:g} kPa against liquefaction", least=least_strength(pour.stope))


def _need(plant: Plant, pour: Pour) -> Message:
    face, values = pour.needs[-1], pour.stope.values
    standing = phrase(
        "an exposed face {height:.4g} m high and {length:.4g} m long, at {weight:.4g} kN/m3 and a safety factor of "
        "{factor:g}",
        height=values["height"],
        length=values["length"],
        weight=values["unit_weight"],
        factor=values["safety_factor"],
    )
    if face.in_place > pour.for_the_face:
        basis = phrase(
            "{floor}; {face}, needs only {strength:.0f} kPa",
            floor=_floor(pour),
            face=standing,
            strength=pour.for_the_face,
        )
    else:
        basis = phrase("for {face}; that is no less than {floor}", face=standing, floor=_floor(pour))
    return Message(
        "fill_strength",
        "The fill needs {in_place:.0f} kPa in place ({basis}). At a field factor of {field_factor:g}, that is "
        "{needed:.4g} {unit} in the laboratory, at an age of {age}.",
        in_place=face.in_place,
        basis=basis,
        field_factor=values.get("field_factor", 1),
        needed=plant.from_kpa(face.laboratory),
        unit=plant.unit,
        age=plant.show_age(face.age),
    )


def _use(batch: Batch) -> Message:
    masses = (f"{material_name(material, batch.binder)} {mass:.0f} kg" for material, mass in batch.dry.items())
    return Message(
        "fill_mix",
        "In each m3, use {masses}: {concentration:.1f}% solids, with the {name} at {binder:.1%} of the dry tailings.",
        name=material_name("cement", batch.binder),
        masses=listing(masses),
        concentration=batch.concentration,
        binder=batch.dry["cement"] / batch.dry["tailings"],
    )


def _as_delivered(batch: Batch) -> Iterator[Message]:
    if batch.moisture:
        weighed = batch.as_delivered(batch.moisture)
        yield Message(
            "fill_as_delivered",
            "At {moisture:g}% moisture, that means weighing {tailings:.0f} kg of tailings and adding only {water:.0f} "
            "kg of water.",
            moisture=batch.moisture.percent,
            tailings=weighed["tailings"],
            water=abs(weighed["water"]),
        )


def about_flow(flow: Pumping) -> Message:
    facts = {"velocity": flow.line.velocity, "loss": flow.loss, "head": flow.head}
    if flow.loss < _NEARLY_ALL * flow.head:
        return Message(
            "spare_head",
            "The line will not run full, because {spare:.2f} MPa of head is spare: at {velocity:.2f} m/s the line "
            "loses {loss:.2f} MPa, and the drop gives {head:.2f}. The paste will fall freely in part of it, which "
            "wears the pipe.",
            "A narrower pipe, more flow or a choke would use up that head.",
            spare=flow.spare_head,
            field=None,
            **facts,
        )
    if flow.loss <= flow.head:
        return Message(
            "flows_by_gravity",
            "It flows by gravity: at {velocity:.2f} m/s the line loses {loss:.2f} MPa, and the drop gives {head:.2f}.",
            field=None,
            **facts,
        )
    return Message(
        "needs_pump",
        "The pump must give {needed:.2f} MPa: at {velocity:.2f} m/s the line loses {loss:.2f} MPa, and the drop gives "
        "{head:.2f}.",
        needed=flow.loss - flow.head,
        field=None,
        **facts,
    )


def _without_formulas(line: Message, solution: Solution) -> Message:
    """The design speaks of the formulas and bounds of its problem, which this job wrote and the user never saw."""
    if line.code == "beyond_own_tests":
        return Message(
            "beyond_own_tests",
            "The search kept within your own tests: {ranges}. Beyond them the reference supports a mix, with {values}.",
            "Test a mix there and fit again, or use {option.beyond_tests}.",
            ranges=line.parameters["ranges"],
            values=line.parameters["values"],
        )
    bounds = line.parameters.get("bounds")
    if not isinstance(bounds, Listing) or set(bounds.items).isdisjoint(solution.flow_limits):
        return line
    names = listing(dict.fromkeys(solution.named(str(bound)) for bound in bounds.items), separator="; ")
    return Message("own_bound", "A mix would meet it but for {limits}.", limits=names)


def why_no_mix(solution: Solution) -> Iterator[Message]:
    limit = solution.named(solution.design.blocking_limit or "")
    yield Message("no_design", "No mix meets every limit. What blocks it is {limit}.", limit=limit)
    if solution.design.blocking not in solution.flow_limits:
        yield from (_without_formulas(line, solution) for line in solution.design.lines[1:])
    if flow := solution.easiest:
        yield Message(
            "pump_needed",
            "The thinnest mix that meets the other limits loses {loss:.2f} MPa along the line, and the drop gives "
            "{head:.2f}.",
            "It needs a wider pipe, less flow, or {option.pump_pressure:{needed:g}}.",
            loss=flow.loss,
            head=flow.head,
            needed=min(math.ceil(10 * (_TO_SPARE * flow.loss - flow.head)) / 10, STRONGEST_PUMP),
        )


def _money(amount: float) -> str:
    """To the cent, unless the prices are in so large a unit that this would hide it."""
    return f"{amount:,.2f}" if amount >= 0.1 else show_number(amount, 2)


def _with_unit(plant: Plant, line: Message, saving: float | None) -> Message:
    """The design compares itself with a tested mix by its objective's name, which gives no unit."""
    if saving is None or line.code not in ("design_saving", "design_loss"):
        return line
    row, value = line.parameters["row"], line.parameters["value"]
    if line.parameters["name"] == "cost":
        takes = phrase("costs {cost} for each m3, in the currency of your prices", cost=_money(float(str(value))))
        amount = phrase("{cost} for each m3", cost=_money(abs(saving)))
    else:
        binder = plant.name_of("cement")
        takes = phrase("takes {mass:.0f} kg/m3 of {binder}", mass=float(str(value)), binder=binder)
        amount = phrase("{mass} kg/m3", mass=show_number(abs(saving), 3))
    if saving >= 0:
        return Message(
            "design_saving",
            "The best tested mix that passed (row {row}) {takes}. This design saves {amount}.",
            row=row,
            takes=takes,
            amount=amount,
        )
    return Message(
        "design_loss",
        "The best tested mix that passed (row {row}) {takes}. This design adds {amount}, since "
        "that mix passed as tested but may not do so reliably.",
        row=row,
        takes=takes,
        amount=amount,
    )


def about_pour(plant: Plant, pour: Pour, solution: Solution, batch: Batch | None) -> list[Message]:
    """In full, for a stope that is designed alone."""
    if batch is None:
        return [*why_no_mix(solution), _need(plant, pour)]
    lines: list[Message] = [_use(batch), *_as_delivered(batch), *batch.strengths]
    limits = [solution.named(limit) for limit in solution.design.binding_limits]
    if flow := batch.pumping:
        lines.append(about_flow(flow))
        # A thicker paste alone saves no cement, so the search does not count this limit among those that bind.
        if flow.loss > _NEARLY_ALL * (flow.head + flow.line.pump / 1e6):
            limits.append(flow.line.drive)
    if binding := list(dict.fromkeys(limits)):
        lines.append(Message("design_binding", "What holds it back: {limits}.", limits=listing(binding, 20, "; ")))
    rest = (
        _with_unit(plant, line, solution.design.saving) for line in solution.design.lines if line.code not in _RESTATED
    )
    return [*lines, *rest]


def in_brief(plant: Plant, pour: Pour, solution: Solution, batch: Batch | None) -> Message:
    """For one pour among several."""
    needs = [
        phrase("{strength:.0f} kPa at an age of {age}", strength=need.in_place, age=plant.show_age(need.age))
        for need in pour.needs
    ]
    if pour.needs[-1].in_place > pour.for_the_face:
        needs[-1] = phrase("{need} ({floor})", need=needs[-1], floor=_floor(pour))
    if batch:
        sentences = [_use(batch), *_as_delivered(batch), *([about_flow(batch.pumping)] if batch.pumping else [])]
    else:
        sentences = list(why_no_mix(solution))
    answer = listing(sentences, separator=" ")
    return Message(
        "fill_pour", "{pour} needs {needs} in place. {answer}", pour=pour.label, needs=listing(needs), answer=answer
    )


def for_the_plant(finding: Finding) -> Finding:
    """Without advice on a problem file, which this job writes itself."""
    if finding.code != "broken_pattern":
        return finding
    return Finding(
        "broken_pattern",
        "In every test {keys} move together, and this design parts them more than any test did.",
        "Cast a confirmation batch before use.",
        keys=finding.parameters["keys"],
    )
