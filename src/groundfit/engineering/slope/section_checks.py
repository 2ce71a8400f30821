"""Whether a section's parts fit together. What cannot be analysed is an error, and what is only odd is a finding."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from groundfit.core.errors import InputError, naming
from groundfit.core.findings import Finding
from groundfit.engineering.slope.lines import levels, strip_edges
from groundfit.engineering.slope.section import Layer, Section, Span, layer_tops
from groundfit.messages import phrase

GREATEST_HEIGHT = 3_000.0  # m
MOST_OUTCROP = 0.02  # of the height: tops that are read off a drawing may cross by this much


def _check_ground(section: Section) -> None:
    spans = sorted((layer.top[0][0], layer.top[-1][0]) for layer in section.layers)
    reach = spans[0][1]
    for start, end in spans:
        if start > reach:
            raise InputError(
                "gap_in_ground",
                "No layer has a top between x = {start:.10g} and x = {end:.10g}.",
                "Extend one across the gap.",
                start=reach,
                end=start,
            )
        reach = max(reach, end)
    highest = section.ground[:, 1].max()
    if section.base >= highest:
        raise InputError(
            "base_above_ground",
            "The base, at {base:.10g}, is not below the ground, which rises to {highest:.10g}.",
            "Give the elevation of firm ground, not its depth.",
            base=section.base,
            highest=highest,
        )
    if np.ptp(section.ground[:, 1]) > GREATEST_HEIGHT:
        raise InputError(
            "wrong_length_unit",
            "The ground rises by {height:g}, which looks like millimetres.",
            "Give every length in metres.",
            height=section.height,
        )
    if section.crack and section.crack.depth >= highest - section.base:
        raise InputError(
            "crack_too_deep",
            "The crack, {depth:g} deep, reaches the firm base.",
            "Give its depth in metres.",
            depth=section.crack.depth,
        )


def _check_layers(section: Section) -> None:
    for name, times in Counter(layer.name.casefold() for layer in section.layers).items():
        if name == "water":
            raise InputError(
                "layer_called_water",
                "A layer cannot be called '{name}'.",
                "Give ponded water as a water line above the ground.",
                name=name,
            )
        if times > 1:
            raise InputError("layer_named_twice", "Two layers are called '{name}'.", "Rename one.", name=name)
    if len(section.layers) == 1:
        return
    middles = layer_tops(section, strip_edges([layer.top for layer in section.layers])).mean(axis=2)
    for i, layer in enumerate(section.layers[:-1]):
        if not (middles[i] - np.fmax(middles[i + 1], -np.inf) > 1e-9 * section.height).any():
            raise InputError(
                "hidden_layer",
                "Layer '{name}' is nowhere in the section: the layers listed after it rise to or above its top.",
                "List the layers from the top down.",
                name=layer.name,
            )


def _check_outcrops(section: Section) -> None:
    """A lower layer that is drawn on through the face would fill in the toe, and so raise the factor."""
    edges = strip_edges([layer.top for layer in section.layers])
    tops = np.array([levels(layer.top, edges) for layer in section.layers])
    rises = (tops[1:] - np.fmax.accumulate(tops)[:-1]).max(axis=2)
    for layer, rise in zip(section.layers[1:], rises):
        if (rise > MOST_OUTCROP * section.height).any():
            strips = np.flatnonzero(rise > 1e-6 * section.height)
            raise InputError(
                "layer_above_ground",
                "The top of layer '{name}' crosses above every layer listed before it, by up to {rise:.3g} m between "
                "x = {start:.10g} and {end:.10g}. That would raise the ground there.",
                "Where a layer comes out on the face, let its top follow the ground. If it is the ground there, end "
                "the earlier tops where they meet it. List the layers from the top down.",
                name=layer.name,
                rise=rise[strips].max(),
                start=round(edges[strips[0]], 3),
                end=round(edges[strips[-1] + 1], 3),
            )


def _check_scatter(layer: Layer) -> None:
    for key, mean, deviation in (
        ("cohesion_sd", layer.cohesion, layer.cohesion_sd),
        ("friction_sd", layer.friction_angle, layer.friction_sd),
    ):
        if deviation and not mean:
            with naming(phrase("layer '{name}'", name=layer.name)):
                raise InputError(
                    "zero_cannot_scatter",
                    "A strength of 0 cannot scatter.",
                    "Give it a mean above 0, or drop {name}.",
                    name=key,
                )


def _outside(span: Span, width: Span) -> InputError:
    return InputError(
        "outside_section",
        "It runs from x = {start:.10g} to {end:.10g}, but the ground runs from {left:.10g} to {right:.10g}.",
        "Move it, or extend the ground.",
        start=span[0],
        end=span[1],
        left=width[0],
        right=width[1],
    )


def check_section(section: Section) -> None:
    _check_ground(section)
    _check_layers(section)
    _check_outcrops(section)
    for layer in section.layers:
        _check_scatter(layer)
    left, right = section.ground[[0, -1], 0]
    if section.water and (section.water[0][0] > left or section.water[-1][0] < right):
        raise InputError(
            "water_too_short",
            "The water line runs from x = {start:.10g} to {end:.10g}, but the ground runs from {left:.10g} to "
            "{right:.10g}.",
            "Extend the water line to both ends of the ground.",
            start=section.water[0][0],
            end=section.water[-1][0],
            left=left,
            right=right,
        )
    for number, load in enumerate(section.loads, 1):
        if load.x[1] <= left or load.x[0] >= right:
            with naming(phrase("load {number}", number=number)):
                raise _outside(load.x, (left, right))
    for key, span in (("limits.entry", section.limits.entry), ("limits.exit", section.limits.exit)):
        if span and (span[1] < left or span[0] > right):
            with naming(key):
                raise _outside(span, (left, right))


def _crossings(section: Section) -> Iterator[Finding]:
    if len(section.layers) == 1:
        return
    edges = strip_edges([layer.top for layer in section.layers])
    tops = np.array([levels(layer.top, edges) for layer in section.layers]).mean(axis=2)
    above = tops[None] - tops[:, None] > 1e-3 * section.height  # (earlier, later, strip)
    for earlier, later in zip(*np.nonzero(np.triu(above.any(axis=2)))):
        strips = np.flatnonzero(above[earlier, later])
        yield Finding(
            "crossed_layers",
            "The top of layer '{later}' crosses above that of '{earlier}' between x = {start:.10g} and "
            "{end:.10g}. There '{later}' is taken to replace it.",
            "If that is not meant, correct the points or the order of the layers.",
            later=section.layers[later].name,
            earlier=section.layers[earlier].name,
            start=round(edges[strips[0]], 3),
            end=round(edges[strips[-1] + 1], 3),
        )


def _faces_at_the_edge(section: Section) -> Iterator[Finding]:
    edges = section.ground[[0, -1], 0]
    ends = [(layer.top[end], layer.top[inner]) for layer in section.layers for end, inner in ((0, 1), (-1, -2))]
    for x in sorted({end[0] for end, inner in ends if end[0] == inner[0] and end[1] < inner[1] and end[0] in edges}):
        yield Finding(
            "face_at_the_edge",
            "The vertical line at x = {x:.10g} is taken as the side of the section, and not as a face that can slide.",
            "If it is a face, add some ground in front of it.",
            x=x,
        )


def _odd_values(section: Section, layer: Layer) -> Iterator[Finding]:
    if 0 < layer.friction_angle < 1.2:
        yield Finding(
            "like_radians",
            "Layer '{name}' has a friction angle of {value:g}, which looks like radians or a tangent.",
            "It was read as degrees. Correct it if that is wrong.",
            name=layer.name,
            value=layer.friction_angle,
        )
    if 0 < layer.cohesion < min(0.5, 2e-3 * layer.unit_weight * section.height):
        yield Finding(
            "like_megapascals",
            "Layer '{name}' has a cohesion of {value:g}, which looks like MPa.",
            "It was read as kPa. Correct it if that is wrong.",
            name=layer.name,
            value=layer.cohesion,
        )
    if layer.cohesion >= max(2_000, 5 * layer.unit_weight * section.height):
        yield Finding(
            "like_pascals",
            "Layer '{name}' has a cohesion of {value:g}, which is that of rock, or is in Pa.",
            "It was read as kPa. Correct it if that is wrong.",
            name=layer.name,
            value=layer.cohesion,
        )
    if layer.unit_weight < 5:
        yield Finding(
            "very_light", "Layer '{name}' weighs only {value:g} kN/m3.", name=layer.name, value=layer.unit_weight
        )
    if layer.saturated_unit_weight is not None and not section.water:
        yield Finding(
            "saturated_unused",
            "The saturated unit weight of layer '{name}' is not used, because there is no water line.",
            name=layer.name,
        )
    elif layer.saturated_unit_weight is not None and layer.saturated_unit_weight < layer.unit_weight:
        yield Finding(
            "saturated_lighter",
            "Layer '{name}' is lighter when saturated.",
            "Give its total saturated weight, not its buoyant weight.",
            name=layer.name,
        )
    if layer.ru is not None and section.water:
        yield Finding(
            "ru_replaces_water",
            "In layer '{name}' the pore pressure comes from ru = {value:g}, and not from the water line.",
            name=layer.name,
            value=layer.ru,
            warning=layer.ru == 0,
        )


def section_findings(section: Section) -> list[Finding]:
    """What is odd about a valid section: tops that cross, and values that look as if they were in another unit."""
    found = [*_crossings(section), *_faces_at_the_edge(section)]
    for layer in section.layers:
        found += _odd_values(section, layer)
    for number, load in enumerate(section.loads, 1):
        if max(load.pressure) >= 5_000:
            found.append(
                Finding(
                    "load_like_pascals",
                    "Load {number} is {value:g}, which looks like Pa.",
                    "It was read as kPa. Correct it if that is wrong.",
                    number=number,
                    value=max(load.pressure),
                )
            )
    lowest = section.ground[:, 1].min()
    if section.base > lowest + 1e-3 * section.height:
        found.append(
            Finding(
                "base_above_toe",
                "The firm base, at {base:.10g}, is above the lowest ground, at {lowest:.10g}. No slide there was "
                "tried.",
                "Check that the base is an elevation, and not a depth.",
                base=section.base,
                lowest=lowest,
            )
        )
    if section.water and max(y for _, y in section.water) <= section.base:
        found.append(
            Finding(
                "water_below_base",
                "The water line is nowhere above the firm base, so the section is dry.",
                "Check that it gives elevations, not depths.",
            )
        )
    return found
