"""A uniform slope's factor of safety by Bishop's simplified method (1955). Units are m, kN/m3, kPa and degrees."""

import math
from dataclasses import dataclass

from groundfit.core.errors import InputError
from groundfit.engineering.quantities import Quantity, Range
from groundfit.engineering.slope.compiled.records import MARGIN, MOST_LOST_TO_TENSION
from groundfit.engineering.slope.uniform_kernel import Slope, circle, critical, is_admitted

QUANTITIES = (
    Quantity("unit_weight", "kN/m3", "γ|gamma|weight|bulk_unit_weight|容重|重度", Range(least=5, most=60)),
    Quantity("cohesion", "kPa", "c|[黏粘]聚力|内聚力", Range(least=0, most=1e6)),
    Quantity(
        "friction_angle",
        "°",
        "φ|phi|friction|(angle_of_)?internal_friction(_angle)?|内?摩擦角",
        Range(least=0, most=80),
    ),
    Quantity("slope_angle", "°", "β|beta|angle|边?坡角", Range(least=0.5, most=90), inclination=True),
    Quantity("height", "m", "h|slope_height|坡高|边坡高度?", Range(least=0.01, most=1e4)),
    Quantity("ru", "", "r_u|pore_(water_)?pressure_(ratio|coefficient)|孔隙水?压力(比|系数)", Range(least=0, below=1)),
)
BASE = Quantity(
    "base_depth",
    "m",
    "(depth_(to|of)_)?(the_)?(bedrock|firm_base|firm_layer|hard_stratum)(_depth)?|depth_to_(base|rock)|基岩(埋深|深度)",
    Range(least=0),
)


@dataclass(frozen=True)
class Circle:
    """The critical circle, in metres from the toe. With no cohesion the slip is the face itself, and has no centre."""

    factor_of_safety: float
    centre: tuple[float, float] | None
    radius: float
    ends: tuple[float, float]
    upper_bound: bool = False  # circles that look more critical were set aside, for tension on their bases


def bishop(
    unit_weight: float,
    cohesion: float,
    friction_angle: float,
    slope_angle: float | str,
    height: float,
    ru: float = 0,
    base_depth: float | None = None,
) -> Circle:
    """The critical circle of a uniform slope, in kN/m3, kPa, degrees and m.

    The pore pressure is `ru * unit_weight * depth`. `base_depth` is that of a firm layer below the toe. The angle may
    be a ratio that says which way it runs, such as `"1V:2H"`.

    >>> round(bishop(18, 18, 30, 45, 10, ru=0.2).factor_of_safety, 2)
    1.33
    """
    given = unit_weight, cohesion, friction_angle, slope_angle, height, ru
    weight, c, friction, angle, height, ru = (quantity.check(value) for quantity, value in zip(QUANTITIES, given))
    base = math.inf if base_depth is None else BASE.check(base_depth) / height
    run, tangent = run_of(angle), math.tan(math.radians(friction))
    if not c:
        surface = max((1 - ru / math.cos(math.radians(angle)) ** 2) * tangent * run, 0.0)
        return Circle(surface, None, math.inf, (0.0, run * height))
    slope = Slope(run, c / (weight * height), tangent, ru, base)
    least, *found = critical(slope)
    factor, checked = least, Slope(run, slope.cohesion, tangent, ru, base, MOST_LOST_TO_TENSION)
    if ru and not is_admitted(checked, *found):
        factor, *found = critical(checked)
        if not is_admitted(checked, *found):
            raise no_admissible_circle()
    x, y, radius, left, right = (height * length for length in circle(slope, *found))
    return Circle(factor, (x, y), radius, (left, right), least < (1 - MARGIN) * factor)


def no_admissible_circle() -> InputError:
    return InputError(
        "no_admissible_circle", "No circle has an admissible solution by Bishop's method.", "Check the pore pressure."
    )


def run_of(angle: float) -> float:
    """Of a face of unit height."""
    return 0.0 if angle == 90 else 1 / math.tan(math.radians(angle))
