"""A uniform slope's factor of safety by Bishop's simplified method (1955). Units are m, kN/m3, kPa and degrees."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundfit.engineering.quantities import Quantity, model_inputs, read_cases
from groundfit.errors import InputError, require_number
from groundfit.findings import Finding, count, name_rows
from groundfit.kernels.bishop import Slope, circle, critical
from groundfit.model import as_model
from groundfit.result import Answer
from groundfit.sample import Array
from groundfit.tables.table import open_table

QUANTITIES = (
    Quantity("unit_weight", "kN/m3", "γ|gamma|weight|bulk_unit_weight|容重|重度", (("least", 5), ("most", 60))),
    Quantity("cohesion", "kPa", "c|[黏粘]聚力|内聚力", (("least", 0), ("most", 1e6))),
    Quantity(
        "friction_angle",
        "°",
        "φ|phi|friction|(angle_of_)?internal_friction(_angle)?|内?摩擦角",
        (("least", 0), ("most", 80)),
    ),
    Quantity("slope_angle", "°", "β|beta|angle|边?坡角", (("least", 0.5), ("most", 90))),
    Quantity("height", "m", "h|slope_height|坡高|边坡高度?", (("least", 0.01), ("most", 1e4))),
    Quantity(
        "ru", "", "r_u|pore_(water_)?pressure_(ratio|coefficient)|孔隙水?压力(比|系数)", (("least", 0), ("below", 1))
    ),
)
BASE = Quantity("base_depth", "m", "", (("least", 0),))
STATED = Quantity("factor_of_safety", "", "fs|fos|f_s|safety_factor|安全系数")
DISAGREEMENT = 0.25


@dataclass(frozen=True)
class Circle:
    """The critical circle, in metres from the toe. With no cohesion the slip is the face itself, and has no centre."""

    factor_of_safety: float
    centre: tuple[float, float] | None
    radius: float
    ends: tuple[float, float]


def bishop(
    unit_weight: float,
    cohesion: float,
    friction_angle: float,
    slope_angle: float,
    height: float,
    ru: float = 0,
    base_depth: float | None = None,
) -> Circle:
    """The pore pressure is `ru * unit_weight * depth`. `base_depth` is that of a firm layer below the toe."""
    given = unit_weight, cohesion, friction_angle, slope_angle, height, ru
    weight, c, friction, angle, height, ru = (quantity.check(value) for quantity, value in zip(QUANTITIES, given))
    base = math.inf if base_depth is None else BASE.check(base_depth) / height
    run, tangent = 0.0 if angle == 90 else 1 / math.tan(math.radians(angle)), math.tan(math.radians(friction))
    surface = max((1 - ru / math.cos(math.radians(angle)) ** 2) * tangent * run, 0.0)
    if not c:
        return Circle(surface, None, math.inf, (0.0, run * height))
    slope = Slope(run, c / (weight * height), tangent, ru, base)
    factor, *found = critical(slope)
    x, y, radius, left, right = (height * length for length in circle(slope, *found))
    return Circle(factor, (x, y), radius, (left, right))


def _greatest(factor: Callable[[float], float], low: float, high: float, target: float) -> float | None:
    """The greatest value whose factor meets the target, given that the factor falls as the value rises."""
    if factor(high) >= target or factor(low) < target:
        return high if factor(high) >= target else None
    for _ in range(22):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if factor(middle) >= target else (low, middle)
    return math.floor(low * 10) / 10 or low


def steepest_angle(case: Mapping[str, Any], target: float) -> float | None:
    return _greatest(lambda angle: bishop(**{**case, "slope_angle": angle}).factor_of_safety, 0.5, 90, target)


def greatest_height(case: Mapping[str, Any], target: float) -> float | None:
    """10,000 m stands for any height."""
    return _greatest(lambda height: bishop(**{**case, "height": height}).factor_of_safety, 0.01, 1e4, target)


def failure_probability(case: Mapping[str, Any], cohesion_sd: float, friction_sd: float) -> float:
    """The chance that the factor is below 1, for independent log-normal cohesion and friction angle.

    Dividing c and tan(phi) by a factor of safety brings a slope exactly to failure, so each analysis gives one point
    of the failure curve.
    """
    from scipy.special import ndtr

    means = case["cohesion"], case["friction_angle"]
    spreads = []
    for name, mean, deviation in zip(("cohesion", "friction angle"), means, (cohesion_sd, friction_sd)):
        if require_number(f"The standard deviation of the {name}", deviation, least=0) and not mean:
            raise InputError(f"A {name} of 0 cannot scatter. Give it a mean above 0, or no standard deviation.")
        spreads.append(math.sqrt(math.log1p((deviation / mean) ** 2)) if mean else 0.0)
    scale, tangents, cohesions = case["unit_weight"] * case["height"], [], []
    for c, angle in [(scale, 0.0), *((scale * ratio, 45.0) for ratio in np.geomspace(1.6, 1e-4, 60)), (0.0, 45.0)]:
        factor = max(bishop(**{**case, "cohesion": c, "friction_angle": angle}).factor_of_safety, 1e-9)
        tangents.append(math.tan(math.radians(angle)) / factor)
        cohesions.append(c / factor)
    z = np.linspace(-8, 8, 16_001)
    friction = np.minimum(means[1] * np.exp(spreads[1] * z - spreads[1] ** 2 / 2), 89)
    needed = np.interp(np.tan(np.radians(friction)), np.maximum.accumulate(tangents), cohesions)
    failing = (
        ndtr(np.log(needed / means[0] + 1e-300) / spreads[0] + spreads[0] / 2) if spreads[0] else needed > means[0]
    )
    return float(np.average(failing, weights=np.exp(-(z**2) / 2)))


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Answer):
    case: Mapping[str, Any]
    circle: Circle

    def to_dict(self) -> dict[str, Any]:
        return {**self.table.to_dict("records")[0], **super().to_dict()}


def _learnt(
    model: Any, cases: Mapping[str, Array], computed: Array, mapping: Mapping[str, str] | None
) -> dict[str, Array]:
    model = as_model(model)
    if model.schema.target.levels:
        raise InputError("The model predicts classes. Give one whose target is the factor of safety.")
    answer = model.answer(model_inputs(model.schema.inputs, QUANTITIES, cases, mapping))
    columns = {"learnt": answer["prediction"], "learnt_lower": answer["lower"], "learnt_upper": answer["upper"]}
    apart = np.abs(answer["prediction"] - computed) > 0.1 * computed
    return columns | {"in_domain": answer["in_domain"], "model_disagrees": apart}


def assess(
    target: float = 1.3,
    cohesion_sd: float = 0,
    friction_sd: float = 0,
    model: Any = None,
    columns: Mapping[str, str] | None = None,
    **case: Any,
) -> Assessment:
    """One slope, given as `bishop` takes it: its verdict, what would meet the target, and its chance of failure."""
    import pandas as pd

    case, target = {"ru": 0.0, **case}, require_number("The target factor", target, above=0)
    found = bishop(**case)
    factor, angle, height = found.factor_of_safety, steepest_angle(case, target), greatest_height(case, target)
    row: dict[str, Any] = {"factor_of_safety": factor, "target": target, "meets_target": factor >= target}
    row |= {"steepest_angle_deg": angle, "greatest_height_m": height}
    verdict = (
        "meets"
        if factor >= target
        else "does not meet"
        if factor >= 1
        else "is below 1, so the slope fails. It does not meet"
    )
    lines = [
        f"The factor of safety is {factor:.3f} by Bishop's simplified method, which {verdict} the target of "
        f"{target:g}.",
        f"At this height, the steepest angle that meets it is {angle:g}°."
        if angle
        else "At this height, no angle meets it.",
        "At this angle, "
        + (
            "no height meets it."
            if not height
            else "any height meets it."
            if height >= 1e4
            else f"the greatest height that meets it is {height:.5g} m."
        ),
    ]
    findings = []
    if cohesion_sd or friction_sd:
        row["failure_probability"] = chance = failure_probability(case, cohesion_sd, friction_sd)
        lines.append(
            "The probability of failure from scatter in strength alone is "
            f"{'below 0.0001%' if chance < 1e-6 else f'{100 * chance:.3g}%'}."
        )
    if model is not None:
        learnt = _learnt(
            model, {q.key: np.array([float(case[q.key])]) for q in QUANTITIES}, np.array([factor]), columns
        )
        row |= {name: values[0] for name, values in learnt.items()}
        lines.append(
            f"The fitted model gives {row['learnt']:.3f} ({row['learnt_lower']:.2f} to {row['learnt_upper']:.2f})."
        )
        if row["model_disagrees"]:
            findings.append(
                Finding(
                    "disagreement",
                    "The model and Bishop's method disagree by over 10%. Use the lower until you know why.",
                )
            )
        if not row["in_domain"]:
            findings.append(Finding("out_of_domain", "This slope is outside the model's data."))
    if case["slope_angle"] > 60 and case["ru"] > 0:
        findings.append(
            Finding(
                "steep_and_wet", "On steep slopes with pore pressure, Bishop's method gives low and unreliable factors."
            )
        )
    lines.append("This holds for one uniform soil and a circular slip, with no tension crack, surcharge or earthquake.")
    return Assessment("Slope stability", lines, {"slope": pd.DataFrame([row])}, findings, case, found)


def audit(
    cases: Any, target: float = 1.3, model: Any = None, columns: Mapping[str, str] | None = None, **reading: Any
) -> Answer:
    """Bishop's factor for each row of a table, set against the table's own factor where it has one."""
    import pandas as pd

    table, target = open_table(cases, **reading), require_number("The target factor", target, above=0)
    values, findings = read_cases(table, (*QUANTITIES, BASE, STATED), columns, ["base_depth", "factor_of_safety"])
    stated, factors, refused = (
        values.pop("factor_of_safety", None),
        np.full(len(table.rows), np.nan),
        dict[str, list[int]](),
    )
    for i, row in enumerate(table.rows.tolist()):
        try:
            factors[i] = bishop(
                **{k: v[i] for k, v in values.items() if k != "base_depth" or not np.isnan(v[i])}
            ).factor_of_safety
        except InputError as error:
            refused.setdefault(str(error).partition(", not")[0], []).append(row)
    reasons = [f"In {name_rows(rows)} ({len(rows)} in all), {rule}." for rule, rows in refused.items()]
    if np.isnan(factors).all():
        raise InputError(f"{table.name}: {reasons[0]}")
    findings += [
        Finding("impossible", f"{why} They have no factor.", rows=tuple(rows))
        for why, rows in zip(reasons, refused.values())
    ]
    frame = pd.DataFrame({"row": table.rows, **values, "bishop": factors, "meets_target": factors >= target})
    lines = [
        f"{frame.meets_target.sum()} of {count(frame.bishop.count(), 'slope')} meet the target factor of {target:g} by "
        "Bishop's simplified method."
    ]
    lines += [f"{count(frame.bishop.isna().sum(), 'more row')} could not be analysed."] * bool(refused)
    if stated is not None:
        frame = frame.assign(stated=stated, disagrees=np.abs(stated - factors) >= DISAGREEMENT * factors - 0.005)
        if rows := tuple(frame.row[frame.disagrees].tolist()):
            message = (
                f"The stated factor differs from Bishop's by {DISAGREEMENT:.0%} or more in {len(rows)} of "
                f"{len(frame)} rows ({name_rows(rows)})."
            )
            findings.append(Finding("stated_factor", f"{message} Check them before you train on them.", rows=rows))
    if model is not None:
        own = {key: name for key, name in (columns or {}).items() if key not in ("base_depth", "factor_of_safety")}
        frame = frame.assign(**_learnt(model, values, factors, own))
        lines.append(
            f"The fitted model differs from Bishop's method by over 10% in {count(frame.model_disagrees.sum(), 'row')}."
        )
    return Answer("Slope cases", lines, {"slopes": frame}, findings)
