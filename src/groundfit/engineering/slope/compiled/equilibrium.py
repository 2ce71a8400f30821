"""Finds the factor and the interslice ratio that balance both forces and moments."""

import math

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.morgenstern_price import morgenstern_price_imbalance, set_half_sine
from groundfit.engineering.slope.compiled.options import inner
from groundfit.engineering.slope.compiled.records import (
    ADMISSIBLE,
    HANGING,
    NO_EQUILIBRIUM,
    NOT_DRIVEN,
    REVERSED_SHEAR,
    SPENCER,
    Imbalance,
    Solution,
)
from groundfit.engineering.slope.compiled.spencer import spencer_imbalance

STEEPEST_RATIO = 6.0  # interslice forces at about 80 degrees
NEARLY_PLANE = math.radians(4)  # the mean angle between a surface and its chord
MOST_SKEW = math.radians(10)  # between the interslice forces of a nearly plane slide and its chord
OTHER_STARTS = (0.0, 0.25, 0.6, 1.2, 2.5, -0.2)


@inner
def _imbalance(slices: Array, count: int, method: int, share: float, ratio: float) -> Imbalance:
    if method == SPENCER:
        return spencer_imbalance(slices, count, share, ratio)
    return morgenstern_price_imbalance(slices, count, share, ratio)


@inner
def _newton(slices: Array, count: int, method: int, share: float, ratio: float, gross: float) -> Solution:
    """Damped, and stepping back from any slice's singularity. `gross` is the scale of the forces."""
    span = slices[count - 1].right - slices[0].left
    last_share, last_ratio = 0.0, 0.0
    for _ in range(20):
        left = _imbalance(slices, count, method, share, ratio)
        if left.least_divisor <= 0:
            share, ratio = (share + last_share) / 2, (ratio + last_ratio) / 2
            continue
        if abs(left.force) < 1e-9 * gross and abs(left.moment) < 1e-9 * gross * span:
            return Solution(1 / share, ratio, REVERSED_SHEAR if ratio < 0 else ADMISSIBLE)
        if left.force_by_share <= 0:
            break
        last_share, last_ratio = share, ratio

        # How the moment varies with the ratio while the forces are kept in balance.
        coupling = left.moment_by_share / left.force_by_share
        stiffness = left.moment_by_ratio - coupling * left.force_by_ratio
        ratio_step = -(left.moment - coupling * left.force) / stiffness
        if abs(left.force) > 0.1 * gross or not math.isfinite(ratio_step):  # too far off for that to be known
            ratio_step = 0.0
        limit = 0.3 * (1 + abs(ratio))
        ratio_step = min(max(ratio_step, -limit), limit)
        share_step = -(left.force + left.force_by_ratio * ratio_step) / left.force_by_share
        share += min(max(share_step, -0.7 * share), 2 * share)
        ratio += ratio_step
        if abs(ratio) > STEEPEST_RATIO or share > 1e3:
            break
        if abs(share_step) < 1e-4 * share and abs(ratio_step) < 1e-4 and ratio_step != 0:
            # More shear between slices in compression resists the turning. If it does the reverse, they hang.
            status = HANGING if stiffness > 0 else REVERSED_SHEAR if ratio < 0 else ADMISSIBLE
            return Solution(1 / share, ratio, status)
    return Solution(math.inf, 0.0, NO_EQUILIBRIUM)


@inner
def balance(slices: Array, count: int, method: int, persist: bool) -> Solution:
    """By Spencer's or Morgenstern and Price's method. With `persist`, other starts are tried if the first fails."""
    first, last = slices[0], slices[count - 1]
    driving, resisting, gross, strength = 0.0, 0.0, 0.0, 0.0
    planar = True
    for i in range(count):
        piece = slices[i]
        driving += piece.driving
        resisting += piece.resisting
        planar = planar and abs(piece.sine - first.sine) < 1e-6 and piece.friction == first.friction
        gross += abs(piece.driving)
        strength += piece.cohesion * piece.length + max(piece.normal, 0.2 * piece.weight) * piece.friction
    if driving <= -0.5 * gross or gross == 0:
        return Solution(math.inf, 0.0, NOT_DRIVEN)
    if strength == 0:
        return Solution(0.0, 0.0, ADMISSIBLE) if driving > 0 else Solution(math.inf, 0.0, NOT_DRIVEN)
    if method != SPENCER:
        set_half_sine(slices, count)
    if planar and driving > 0 and resisting > 0:  # a rigid wedge, whose factor needs no interslice forces
        return Solution(resisting / driving, first.sine / first.cosine, ADMISSIBLE)

    share = max(driving, 0.05 * gross) / strength
    usual = min(0.8 * (last.y - first.y) / (last.right - first.left), 2.0)
    found = Solution(math.inf, 0.0, NO_EQUILIBRIUM)
    for attempt in range(1 + len(OTHER_STARTS) if persist else 1):
        solution = _newton(slices, count, method, share, OTHER_STARTS[attempt - 1] if attempt else usual, gross)
        if solution.status == ADMISSIBLE:
            return solution
        if found.status == NO_EQUILIBRIUM or (
            solution.status != NO_EQUILIBRIUM and found.ratio < min(solution.ratio, 0)
        ):
            found = solution
    return found


@inner
def _chord_gradient(slices: Array, count: int) -> float:
    rise = 0.0
    for i in range(count):
        rise += slices[i].sine * slices[i].length
    return rise / (slices[count - 1].right - slices[0].left)


@inner
def is_nearly_plane(slices: Array, count: int) -> bool:
    gradient = _chord_gradient(slices, count)
    across, along = 0.0, 0.0
    for i in range(count):
        piece = slices[i]
        across += abs(piece.sine - gradient * piece.cosine) * piece.length
        along += (piece.cosine + gradient * piece.sine) * piece.length
    return across < NEARLY_PLANE * along


@inner
def needs_wedge(slices: Array, count: int, solution: Solution) -> bool:
    """Whether a nearly plane slide has no root, or only one so skewed that its smallest kink sways the factor."""
    is_skewed = solution.ratio > math.tan(MOST_SKEW) and (
        math.atan(solution.ratio) > math.atan(_chord_gradient(slices, count)) + MOST_SKEW
    )
    return (solution.status == NO_EQUILIBRIUM or solution.ratio < 0 or is_skewed) and is_nearly_plane(slices, count)


@inner
def balance_wedge(slices: Array, count: int, method: int) -> Solution:
    """Forces alone, with the interslice forces inclined as the chord is. The slices must have been through `balance`.

    On a plane, an earthquake or a flooded crack may leave a moment that no interslice forces can balance. The wedge
    slides all the same, and its factor hardly depends on those forces.
    """
    ratio, share = _chord_gradient(slices, count), 0.0
    driving, resisting = 0.0, 0.0
    for i in range(count):
        driving += slices[i].driving
        resisting += slices[i].resisting
    if resisting <= 0 < driving:  # water lifts it clear of its base
        return Solution(0.0, ratio, ADMISSIBLE)
    for _ in range(20):
        left = _imbalance(slices, count, method, share, ratio)
        if left.least_divisor <= 0 or left.force_by_share <= 0:
            break
        step = -left.force / left.force_by_share
        share += step
        if share <= 0:
            break
        if abs(step) < 1e-6 * share:
            return Solution(1 / share, ratio, ADMISSIBLE)
    return Solution(math.inf, 0.0, NO_EQUILIBRIUM)
