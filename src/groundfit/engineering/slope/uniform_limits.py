"""How far a uniform slope is from its target, and from failure."""

import math
from collections.abc import Mapping

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.schema import round_down
from groundfit.engineering.slope.uniform_section import solve_both_ways, solve_uniform

_ANY_HEIGHT = 1e4  # m, the greatest that can be given


def _greatest(case: Mapping[str, float], key: str, least: float, most: float, target: float) -> float | None:
    """The greatest value whose own verdict is a pass. It is below the given value unless that passes too."""

    def meets(value: float) -> bool:
        try:
            return bool(solve_both_ways({**case, key: value}).meets(target))
        except InputError:
            return False

    given = case[key]
    if not meets(given):
        low = next((value for value in (given / 3, given / 10, least) if value >= least and meets(value)), None)
        if low is None:
            return None
        high = given
    elif meets(most):
        return most
    else:
        low, high = given, most
    while high - low > min(0.005, 1e-3 * low):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if meets(middle) else (low, middle)
    rounded = math.floor(round(10 * low, 9)) / 10 or round_down(low, 2)
    return given if rounded < given <= low else rounded


def steepest_angle(case: Mapping[str, float], target: float) -> float | None:
    return _greatest(case, "slope_angle", 0.5, 90, target)


def greatest_height(case: Mapping[str, float], target: float) -> float | None:
    """Infinite if any height meets the target."""
    height = _greatest(case, "height", 0.01, _ANY_HEIGHT, target)
    return math.inf if height == _ANY_HEIGHT else height


def failure_probability(case: Mapping[str, float]) -> float:
    """The chance that the factor is below 1, for independent log-normal cohesion and friction angle.

    Dividing c and tan(phi) by a factor of safety brings a slope exactly to failure, so each analysis gives one point
    of the failure curve.
    """
    from scipy.special import ndtr

    means = case["cohesion"], case["friction_angle"]
    deviations = case.get("cohesion_sd", 0.0), case.get("friction_sd", 0.0)
    spreads = [math.sqrt(math.log1p((sd / mean) ** 2)) if mean else 0.0 for mean, sd in zip(means, deviations)]
    scale, tangents, cohesions = case["unit_weight"] * case["height"], [], []
    for c, angle in [(scale, 0.0), *((scale * ratio, 45.0) for ratio in np.geomspace(1.6, 1e-4, 60)), (0.0, 45.0)]:
        try:
            factor = max(solve_uniform({**case, "cohesion": c, "friction_angle": angle}).factor, 1e-9)
        except InputError:
            continue
        tangents.append(math.tan(math.radians(angle)) / factor)
        cohesions.append(c / factor)
    z = np.linspace(-8, 8, 16_001)
    friction = np.minimum(means[1] * np.exp(spreads[1] * z - spreads[1] ** 2 / 2), 89)
    needed = np.interp(np.tan(np.radians(friction)), np.maximum.accumulate(tangents), cohesions)
    failing = (
        ndtr(np.log(needed / means[0] + 1e-300) / spreads[0] + spreads[0] / 2) if spreads[0] else needed > means[0]
    )
    return float(np.average(failing, weights=np.exp(-(z**2) / 2)))
