"""One uniform slope, with its verdict."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from groundfit.core.files import PathLike
from groundfit.core.findings import Finding
from groundfit.core.result import Answer
from groundfit.engineering.assumptions import state
from groundfit.engineering.cases import read_cases
from groundfit.engineering.results import with_headers
from groundfit.engineering.slope.assumptions import OF_UNIFORM_SLOPES
from groundfit.engineering.slope.learnt import learnt_factors
from groundfit.engineering.slope.uniform import QUANTITIES, Circle
from groundfit.engineering.slope.uniform_limits import failure_probability, greatest_height, steepest_angle
from groundfit.engineering.slope.uniform_section import (
    EXTRAS,
    Outcome,
    check_case,
    solve_both_ways,
)
from groundfit.engineering.slope.verdict import BY_BISHOP, TARGET, check_target, verdict
from groundfit.messages import Message, phrase
from groundfit.model.model import Model, as_model

OPTIONAL = ("ru", *(quantity.key for quantity in EXTRAS))
_FLATTEST_RUN = 5  # a slope angle up to this may be the n of a slope of 1:n
HEADERS = {
    "factor_of_safety": phrase("Factor of safety (-)"),
    "bishop": phrase("Factor of safety by Bishop (-)"),
    "at_most": phrase("Factor at most (-)"),
    "with_level_water": phrase("Factor with a level water table (-)"),
    "target": phrase("Target factor (-)"),
    "steepest_angle_deg": phrase("Steepest angle (°)"),
    "greatest_height_m": phrase("Greatest height (m)"),
    "any_height": phrase("Any height meets the target"),
    "failure_probability": phrase("Probability of failure (-)"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Answer):
    case: Mapping[str, float]
    circle: Circle

    def to_dict(self) -> dict[str, object]:
        return {**self.table.to_dict("records")[0], **super().to_dict()}


def outcome_columns(name: str, case: Mapping[str, float], outcome: Outcome, target: float) -> dict[str, object]:
    """A bound is never given as the factor."""
    columns: dict[str, object] = {name: math.nan if outcome.upper_bound else outcome.factor}
    columns["meets_target"] = outcome.meets(target)
    if outcome.upper_bound:
        columns["at_most"] = outcome.factor
    elif case.get("cohesion_sd") or case.get("friction_sd"):
        columns["failure_probability"] = failure_probability(case)
    if "water_depth" in case and not outcome.upper_bound:
        columns["with_level_water"] = outcome.with_level_water
    return columns


def cautions(case: Mapping[str, float], outcome: Outcome, target: float) -> Iterator[Finding]:
    angle = case["slope_angle"]
    if angle <= _FLATTEST_RUN and angle == round(angle, 2):  # one that came from a ratio is not round
        yield Finding(
            "angle_or_ratio",
            "The slope angle was read as {angle:g}°, which is almost level.",
            "If you meant a slope of 1:{angle:g}, write 1V:{angle:g}H.",
            angle=angle,
        )
    if outcome.turns_on_water(target):
        yield Finding(
            "level_water_misses",
            "The target is met only if the water is as deep under the toe as under the crest. With a level water "
            "table at that depth below the crest, it is missed.",
            "Find the water level at the toe, and analyse a section.",
        )
    if outcome.at_loaded_edge:
        yield Finding(
            "loaded_edge",
            "The critical slide is small: the edge of the crest breaks away under the surcharge, at any height.",
            "If the load stands back from the edge, analyse a section.",
        )
    if outcome.bottomless:
        yield Finding(
            "bottomless",
            "There is only an upper bound: in this earthquake the factor goes on falling as the slide deepens.",
            "Give the depth of firm ground with {option.base_depth}.",
        )
    if outcome.circle.upper_bound:
        yield Finding(
            "steep_and_wet",
            "There is only an upper bound: the face is so steep and wet that much of the worst circles would be in "
            "tension.",
            "Check the pore pressure, or analyse a section with a tension crack.",
        )
    elif case["slope_angle"] > 60 and case.get("ru"):
        yield Finding(
            "steep_and_wet", "On steep slopes with pore pressure, Bishop's method gives low and unreliable factors."
        )


def conventions(given: Mapping[str, object]) -> Iterator[Finding]:
    if "water_depth" in given:
        yield Finding(
            "water_convention",
            "The water table is taken to follow the ground, at the same depth under the crest, the face and the toe.",
            "If that depth holds at the crest only, and the water is level, read with_level_water.",
            warning=False,
        )
    if "base_depth" in given:
        yield Finding("base_convention", "The depth of the firm base is taken from the toe.", warning=False)
    if "surcharge" in given:
        yield Finding(
            "surcharge_convention", "The surcharge is taken to cover the whole crest, up to its edge.", warning=False
        )


def _verdict(outcome: Outcome, target: float) -> Message:
    if not outcome.turns_on_water(target):
        return verdict(outcome.factor, target, BY_BISHOP, outcome.upper_bound)
    return Message(
        "slope_turns_on_water",
        "The factor of safety is {factor:.3f} by Bishop's simplified method if the water follows the ground, and "
        "{level:.3f} if it is level. That does not show that it meets the target of {target:g}.",
        factor=outcome.factor,
        level=outcome.with_level_water,
        target=target,
    )


def _about_angle(angle: float | None) -> Message:
    if not angle:
        return Message("no_angle", "At this height, no angle meets it.")
    return Message("steepest_angle", "At this height, the steepest angle that meets it is {angle:g}°.", angle=angle)


def _about_height(height: float | None) -> Message:
    if not height:
        return Message("no_height", "At this angle, no height meets it.")
    if height == math.inf:
        return Message("any_height", "At this angle, any height meets it.")
    return Message(
        "greatest_height", "At this angle, the greatest height that meets it is {height:g} m.", height=height
    )


def _about_model(row: Mapping[str, object]) -> Iterator[Finding]:
    if row["model_disagrees"]:
        yield Finding(
            "disagreement", "The model and Bishop's method disagree by over 10%.", "Use the lower until you know why."
        )
    if not row["in_domain"]:
        yield Finding("out_of_domain", "This slope is outside the model's data.")


def assess(
    target: float = TARGET,
    cohesion_sd: float | None = None,
    friction_sd: float | None = None,
    model: Model | PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    **case: float | str | None,
) -> Assessment:
    """One uniform slope: its verdict, what would meet the target, and its chance of failure.

    Args:
        target: The factor of safety to meet.
        cohesion_sd: The standard deviation of the cohesion, kPa.
        friction_sd: That of the friction angle, degrees.
        model: A fitted model of the factor, to set beside Bishop's. `columns` names its inputs, if need be.
        **case: What `bishop` takes; and `seismic` (the horizontal coefficient), `surcharge` (kPa on the crest) and
            `water_depth` (m below the ground; `with_level_water` is the factor if it is m below the crest).

    >>> slope = assess(1.5, unit_weight=18, cohesion=18, friction_angle=30, slope_angle=45, height=10, seismic=0.1)
    >>> bool(slope.table.meets_target[0])
    False
    """
    import pandas as pd

    target = check_target(target)
    given = {**case, "cohesion_sd": cohesion_sd or None, "friction_sd": friction_sd or None}
    cases = read_cases(None, (*QUANTITIES, *EXTRAS), optional=OPTIONAL, given=given)
    values = {"ru": 0.0} | cases.rows[0].values
    check_case(values)
    outcome = solve_both_ways(values)
    angle, height = steepest_angle(values, target), greatest_height(values, target)
    row = {"factor_of_safety": None, "target": target} | outcome_columns("factor_of_safety", values, outcome, target)
    row |= {"steepest_angle_deg": angle, "greatest_height_m": height, "any_height": height == math.inf}
    lines = [
        _verdict(outcome, target),
        _about_angle(angle),
        _about_height(height),
    ]
    if not cases.rows[0].values.keys() & {"ru", "water_depth"}:
        lines.insert(
            1, Message("taken_as_dry", "It is taken as dry. If not, give {option.ru} or {option.water_depth}.")
        )
    findings = [*cautions(values, outcome, target), *conventions(values)]
    if isinstance(chance := row.get("failure_probability"), float):
        shown = phrase("below 0.0001%") if chance < 1e-6 else f"{100 * chance:.3g}%"
        lines.append(
            Message(
                "failure_probability",
                "The probability of failure from scatter in strength alone is {chance}.",
                chance=shown,
            )
        )
    if model is not None:
        (learnt,), about_model = learnt_factors(as_model(model), [values], [outcome.factor], columns)
        row |= learnt
        findings += [*about_model, *_about_model(learnt)]
        lines.append(
            Message(
                "learnt_factor",
                "The fitted model gives {factor:.3f} ({lower:.2f} to {upper:.2f}).",
                factor=learnt["learnt"],
                lower=learnt["learnt_lower"],
                upper=learnt["learnt_upper"],
            )
        )
    lines.append(state(OF_UNIFORM_SLOPES))
    lines.append(Message("uniform_limits", "For layers, benches or a tension crack, analyse a section."))
    frames = {"slope": with_headers(pd.DataFrame([row]), HEADERS), "inputs": cases.inputs().drop(columns="row")}
    return Assessment(phrase("Slope stability"), lines, frames, findings, values, outcome.circle)
