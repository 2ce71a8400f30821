"""The spacing of grout holes, from a model of spread."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from groundfit.core import units
from groundfit.core.errors import InputError, require_number
from groundfit.core.result import Answer
from groundfit.core.schema import Label, percent, round_down
from groundfit.engineering.assumptions import Assumption, state
from groundfit.engineering.grout.mixes import LIKE_THE_TESTS, regression_model
from groundfit.engineering.model_cases import read_model_cases
from groundfit.engineering.quantities import target_unit
from groundfit.engineering.results import Setting, settings_table, with_headers
from groundfit.messages import Message, phrase
from groundfit.model.model import ModelSource
from groundfit.tables.table import TableSource

_ASSUMPTIONS = (
    Assumption(
        phrase("the grout spreads equally in all directions"),
        outside=r"anisotropic|fault(ed| zone)|(hydro|hydraulic) ?fractur\w+|(fracture|compaction) grouting"
        r"|各向异性|断层|劈裂|压密",
    ),
    Assumption(
        phrase("the holes are parallel"),
        outside=r"fan(ned)?|radial|splayed|diverging|扇形|放射状|辐射",
        topic=r"(hole|drill(ing)?) (pattern|layout)|布孔(方式|形式)",
        inside=r"parallel|vertical|square|staggered|triangular|grid|rows?|平行|垂直|方形|矩形|梅花|三角|[单双多]排",
    ),
    LIKE_THE_TESTS,
)
_FORMULAS = Message(
    "spacing_formulas",
    "For a radius R, the spacing is √2 R on a square grid, √3 R on a staggered grid, and 2 √(R² − t²/4) in one row "
    "for a wall t thick.",
)
_HEADERS = {
    "expected_radius_m": phrase("Expected radius (m)"),
    "radius_m": phrase("Design radius (m)"),
    "square_spacing_m": phrase("Square spacing (m)"),
    "staggered_spacing_m": phrase("Staggered spacing (m)"),
    "staggered_row_gap_m": phrase("Staggered row gap (m)"),
    "single_row_spacing_m": phrase("Single row spacing (m)"),
    "wall_m": phrase("Wall (m)"),
}


def layouts(radius: float, wall: float = 0) -> dict[str, float]:
    """The widest spacings, in metres, that leave no gap.

    Args:
        radius: How far the grout spreads, m.
        wall: The least thickness of a single row, m. Its spacing is NaN if none can give that.

    Example:
        gf.grout.layouts(1.5, wall=1)["square_spacing_m"]
    """
    return {
        "square_spacing_m": math.sqrt(2) * radius,
        "staggered_spacing_m": math.sqrt(3) * radius,
        "staggered_row_gap_m": 1.5 * radius,
        "single_row_spacing_m": 2 * math.sqrt(radius**2 - wall**2 / 4) if wall < 2 * radius else math.nan,
    }


@dataclass(frozen=True, eq=False, repr=False)
class Spacing(Answer):
    """Hole spacings in metres, with a row of `table` for each case."""

    basis: Message  # how a field radius was had from the model, for the drawing
    governing: int = 0  # the position in `table` of the case that needs the closest spacing


def _field_scale(scale: float | None, field_radii: bool) -> tuple[float, Message]:
    """Field radius over modelled distance, and where that came from."""
    if field_radii == (scale is not None):
        raise InputError(
            "scale_needed",
            "Give exactly one of {option.field_radii} (the model was fitted on radii measured in the ground) and "
            "{option.scale} (field radius over modelled distance). Travel along a laboratory pipe is not a field "
            "radius.",
            field="scale",
        )
    if scale is None:
        return 1.0, Message("radii_measured", "Radii measured in the field.")
    factor = require_number(phrase("The scale factor"), scale, above=0, field="scale")
    return factor, Message(
        "radii_scaled", "Field radius = {factor:g} x the modelled distance (your scale factor).", factor=factor
    )


def _fault(radius: float, reason: str) -> Message | None:
    if reason:
        return Message(
            "outside_tests", "no spacing is given outside the tested data: {reason}.", field="cases", reason=reason
        )
    if radius <= 0:
        return Message("no_safe_spacing", "the spread's lower bound is 0, so no spacing is safe.", "Run more tests.")
    return None


def _statements(plan: Mapping[str, float], zone: str | Message | None, level: float, basis: Message) -> list[Message]:
    """Of the governing case, whose `zone` is named if there are others."""
    down = {name: round_down(length) for name, length in plan.items()}
    facts = {"radius": down["radius_m"], "confidence": percent(level), "basis": basis}
    if zone is None:
        reach = Message(
            "grout_radius",
            "The grout reaches at least {radius:.3g} m with {confidence} confidence. {basis}",
            field=None,
            **facts,
        )
    else:
        reach = Message(
            "grout_radius",
            "{zone} needs the closest spacing. There the grout reaches at least {radius:.3g} m with {confidence} "
            "confidence. {basis}",
            zone=zone,
            field=None,
            **facts,
        )
    grids = {
        "square": down["square_spacing_m"],
        "staggered": down["staggered_spacing_m"],
        "gap": down["staggered_row_gap_m"],
    }
    if down["single_row_spacing_m"] > 0:
        holes = Message(
            "hole_spacing",
            "Space holes at most {square:.3g} m apart on a square grid; {staggered:.3g} m on a staggered grid with "
            "rows {gap:.3g} m apart; {single:.3g} m in one row, for a wall {wall:.3g} m thick.",
            single=down["single_row_spacing_m"],
            wall=down["wall_m"],
            field=None,
            **grids,
        )
    else:
        holes = Message(
            "hole_spacing",
            "Space holes at most {square:.3g} m apart on a square grid; {staggered:.3g} m on a staggered grid with "
            "rows {gap:.3g} m apart; no single row gives that wall.",
            field=None,
            **grids,
        )
    return [reach, holes]


def spacing(
    model: ModelSource,
    cases: TableSource | None,
    *,
    scale: float | None = None,
    field_radii: bool = False,
    unit: str | None = None,
    wall: float | None = None,
    confidence: float = 0.9,
    case: Mapping[str, Label] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
) -> Spacing:
    """Hole spacings from the lower bound of the spread.

    Travel along a laboratory pipe is no field radius, so give either `scale` or `field_radii=True`.

    Args:
        model: A fitted model of the grout's spread, or its file.
        cases: The model's inputs, in its units: a dict for one case, or a table.
        scale: Field radius over modelled distance.
        field_radii: The model was fitted on radii measured in the ground.
        unit: Of the modelled distance, such as "cm", unless its header gives it.
        wall: A single row's least thickness, m. By default, one radius.
        confidence: That the grout reaches the radius, from 0.5 to below 1.
        case: Inputs that the table lacks, with one value for all of its rows.
        columns: Your header for each input that is not found by its name.
        ignore: Columns of the table that do not bear on the answer.

    Example:
        gf.grout.spacing(model, {"pressure": 0.3, "water_cement_ratio": 1}, scale=2).table
    """
    model = regression_model(model)
    factor, basis = _field_scale(scale, field_radii)
    metres = factor * units.factor(target_unit(model.schema.target, unit, "m", "unit"), "m")
    level = require_number(phrase("The confidence"), confidence, least=0.5, below=1, field="confidence")
    if wall is not None:
        require_number(phrase("The wall thickness"), wall, above=0, field="wall")
    zones, X, source = read_model_cases(cases, model, case or {}, columns or {}, ignore, _ASSUMPTIONS)

    answer = model.answer(X, source=source)
    lower, _ = model.to_decide_by(X, source, answer["prediction"]).bounds(level)
    plans = {}
    for zone, expected, radius, reason in zip(
        zones.rows, metres * answer["prediction"], metres * lower, answer["reason"]
    ):
        zone.fault = zone.fault or _fault(radius, reason)
        if zone.fault is None:
            thickness = wall or radius
            plans[zone] = {"expected_radius_m": expected, "radius_m": radius, **layouts(radius, thickness)}
            plans[zone]["wall_m"] = thickness
    zones.require_any()

    closest = min(plans, key=lambda zone: (plans[zone]["radius_m"], zone.name))
    lines = _statements(plans[closest], closest.label if len(zones.rows) > 1 else None, level, basis)
    lines += [*zones.statements(), _FORMULAS, state(_ASSUMPTIONS)]
    settings: list[Setting] = [(phrase("Confidence"), level, "-"), (phrase("Scale factor"), scale, "-")]
    frames = {
        "spacing": with_headers(zones.results(plans), _HEADERS),
        "inputs": zones.inputs(),
        "settings": settings_table([*settings, (phrase("Wall thickness"), wall, "m")]),
    }
    findings = [*zones.findings, *model.site_findings(X, source), *model.cautions]
    return Spacing(phrase("Grout hole spacing"), lines, frames, findings, basis, zones.rows.index(closest))
