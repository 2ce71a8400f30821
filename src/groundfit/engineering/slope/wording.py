"""The slope job's answers, in sentences."""

import math
from collections.abc import Iterator

import numpy as np

from groundfit.engineering.slope.critical import Critical
from groundfit.engineering.slope.face import FLATTEST, STEEPEST, SteepestFace
from groundfit.engineering.slope.reliability import Probability, Swing
from groundfit.engineering.slope.slide import METHOD_TITLES, Slide
from groundfit.engineering.slope.thresholds import BackAnalysis
from groundfit.messages import Message, listing


def _decimals(slide: Slide) -> int:
    """Centimetres, or less for a slide so small that they would hide it."""
    size = np.ptp(slide.outline, axis=0).max()
    return max(2, 1 - math.floor(math.log10(size)))


def _ends(slide: Slide) -> dict[str, str]:
    points = [f"({x:.12g}, {y:.12g})" for x, y in slide.outline[[0, -1]].round(_decimals(slide)) + 0.0]
    return {"exit": points[0], "entry": points[1]}


def about_slide(slide: Slide) -> Message:
    facts = {**_ends(slide), "depth": slide.depth}
    if not slide.is_circle:
        return Message(
            "slide_on_polyline",
            "The slide runs from {entry} to {exit}, is not circular, and is {depth:.3g} m deep.",
            field=None,
            **facts,
        )
    x, y, radius = (f"{length:.{_decimals(slide)}f}" for length in slide.surface["circle"])
    return Message(
        "slide_on_circle",
        "The slide runs from {entry} to {exit} and is {depth:.3g} m deep, on a circle of radius {radius} m about "
        "({x}, {y}).",
        x=x,
        y=y,
        radius=radius,
        field=None,
        **facts,
    )


def about_rivals(critical: Critical) -> Iterator[Message]:
    """The other surfaces that were found, which do not govern."""
    circle, shape = critical.circle, critical.shape
    if critical.given:
        yield Message("given_surface", "This is the surface that you gave. Another may have a lower factor.")
    elif circle and shape and circle.method == shape.method:
        yield Message(
            "both_searches",
            "The critical circle gives {circle:.3f}, and the search of other shapes {shape:.3f}.",
            circle=circle.factor,
            shape=shape.factor,
        )
    elif circle and shape:
        yield Message(
            "both_methods",
            "The critical circle gives {circle:.3f} by Bishop's simplified method. That holds only for circles, so "
            "other shapes were searched by Spencer's method, which gives {shape:.3f}.",
            circle=circle.factor,
            shape=shape.factor,
        )
    elif circle and critical.unsolved:
        yield Message(
            "other_method",
            "The lowest circle that {method} can solve gives {factor:.3f}.",
            method=METHOD_TITLES[circle.method],
            factor=circle.factor,
        )


def about_bearing(slide: Slide) -> Message:
    return Message(
        "bearing",
        "Apart from the slope, the factor against bearing failure under a load is {factor:.3f}, on a slide from "
        "{entry} to {exit}.",
        factor=slide.factor,
        field=None,
        **_ends(slide),
    )


def about_loads() -> Message:
    return Message(
        "methods_bearing",
        "A slide under a load on level ground was taken as a bearing failure, and not as a failure of the slope. Its "
        "factor divides the soil's strength, and is not the ratio of bearing capacity to pressure.",
    )


def about_probability(chance: Probability) -> Iterator[Message]:
    low, high = chance.interval
    if chance.failure_probability:
        yield Message(
            "section_probability",
            "The probability of failure is {share:.1%} ({low:.1%} to {high:.1%}), from {draws:,} draws.",
            share=chance.failure_probability,
            low=low,
            high=high,
            draws=len(chance.factors),
        )
    else:
        yield Message(
            "no_draw_fails",
            "None of {draws:,} draws fails, so the probability of failure is below {high:.2%}.",
            draws=len(chance.factors),
            high=high,
        )
    yield Message(
        "factor_scatter",
        "Their factors have a mean of {mean:.3f} and a standard deviation of {deviation:.3f}. This covers scatter in "
        "{names} only.",
        mean=chance.mean,
        deviation=chance.deviation,
        names=listing(parameter.name for parameter in chance.parameters),
    )


def about_sensitivity(swing: Swing) -> Message:
    return Message(
        "matters_most",
        "{name} matters most: from {low:.3g} to {high:.3g}, it takes the factor from {first:.3f} to {second:.3f}.",
        name=swing.parameter.header,
        low=swing.low,
        high=swing.high,
        first=swing.factor_at_low,
        second=swing.factor_at_high,
    )


def about_yield(coefficient: float) -> Message:
    if not coefficient:
        return Message("yields_at_rest", "It fails with no earthquake, so its yield coefficient is 0.")
    if math.isinf(coefficient):
        return Message("never_yields", "It does not yield at a seismic coefficient of 1.")
    return Message(
        "yield_coefficient", "It yields at a seismic coefficient of {coefficient:.3f}.", coefficient=coefficient
    )


def about_back_analysis(found: BackAnalysis) -> Iterator[Message]:
    if found.cohesion is not None:
        yield Message(
            "back_cohesion",
            "With its friction angle as given, '{layer}' fails at a cohesion of {value:.3g} kPa.",
            layer=found.layer,
            value=found.cohesion,
        )
    if found.friction_angle is not None:
        yield Message(
            "back_friction",
            "With its cohesion as given, '{layer}' fails at a friction angle of {value:.1f}°.",
            layer=found.layer,
            value=found.friction_angle,
        )
    if found.pairs:
        yield Message(
            "back_pairs",
            "These strengths of '{layer}' each give a factor of 1: {pairs}.",
            layer=found.layer,
            pairs=listing((f"{cohesion:.3g} kPa, {angle:.1f}°" for cohesion, angle in found.pairs), separator="; "),
        )
    if not found.explains:
        yield Message(
            "back_nothing",
            "No strength of '{layer}' gives a factor of 1, so that layer alone does not explain a slide.",
            layer=found.layer,
        )


def about_face(face: SteepestFace) -> Message:
    facts = {"toe": round(face.toe[0], 3) + 0.0, "crest": round(face.crest[0], 3) + 0.0, "present": face.present_angle}
    if face.angle is None and face.present_angle <= FLATTEST:
        return Message(
            "face_already_flat",
            "The face from x = {toe:.10g} to {crest:.10g} stands at only {present:.1f}°, so no flatter cut was tried.",
            field=None,
            **facts,
        )
    if face.angle is None:
        return Message(
            "no_face_meets",
            "The face from x = {toe:.10g} to {crest:.10g} stands at {present:.1f}°. Even cut to {angle:g}°, the "
            "section misses the target.",
            angle=FLATTEST,
            field=None,
            **facts,
        )
    if other := face.other:
        return Message(
            "other_face_misses",
            "The face from x = {toe:.10g} to {crest:.10g} stands at {present:.1f}°. The steepest cut at which it meets "
            "the target is {angle:g}° overall. The section then still misses the target: the face from x = "
            "{other_toe:.10g} to {other_crest:.10g} has a factor of {factor:.3f}, and needs cutting too.",
            angle=face.angle,
            other_toe=round(other.toe, 3) + 0.0,
            other_crest=round(other.crest, 3) + 0.0,
            factor=other.factor,
            field=None,
            **facts,
        )
    if face.angle >= STEEPEST:
        return Message(
            "any_face_meets",
            "The face from x = {toe:.10g} to {crest:.10g} stands at {present:.1f}°. It meets the target at any angle.",
            field=None,
            **facts,
        )
    return Message(
        "steepest_face",
        "The face from x = {toe:.10g} to {crest:.10g} stands at {present:.1f}°. The steepest cut that meets the "
        "target is {angle:g}° overall.",
        angle=face.angle,
        field=None,
        **facts,
    )


def about_method(slide: Slide, critical: Critical) -> Iterator[Message]:
    yield Message(
        "methods_slices",
        "Limit equilibrium in two dimensions by {method}, with {slices} slices and Mohr-Coulomb strength. The "
        "Morgenstern-Price method uses a half sine. Pore pressure is the vertical head below the water line, or ru "
        "times the weight of the soil above. An earthquake acts horizontally at each slice's centre of mass.",
        method=METHOD_TITLES[slide.method],
        slices=len(slide.slices),
    )
    if critical.faces:
        yield Message(
            "methods_circles",
            "Circles were searched by a grid of entries, exits and depths, and then a pattern search from each local "
            "minimum.",
        )
    if any(face.shapes for face in critical.faces):
        yield Message(
            "methods_shapes",
            "Other shapes began as the best circles, and as blocks on each layer found by a particle swarm; their "
            "corners were then moved until the factor stopped falling.",
        )
    if any(face.on_tops for face in critical.faces):
        yield Message("methods_tops", "A slide along each layer's top, from outcrop to outcrop, was also tried.")
    yield Message(
        "methods_admissible",
        "A solution was set aside if it did not converge, if m-alpha was below 0.2 where the base resists, or if "
        "much of the base was in tension.",
    )
