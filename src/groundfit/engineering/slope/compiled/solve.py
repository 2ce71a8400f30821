"""One surface, from its shape to its factor."""

import math

from groundfit.engineering.slope.compiled.admissibility import check_forces
from groundfit.engineering.slope.compiled.bishop import bishop
from groundfit.engineering.slope.compiled.equilibrium import balance, balance_wedge, is_nearly_plane, needs_wedge
from groundfit.engineering.slope.compiled.forces import load_slices
from groundfit.engineering.slope.compiled.options import entry_point
from groundfit.engineering.slope.compiled.records import (
    ADMISSIBLE,
    BASE_TENSION,
    BISHOP,
    HANGING,
    OUT_OF_BOUNDS,
    REVERSED_SHEAR,
    Profile,
    Rules,
    Solution,
)
from groundfit.engineering.slope.compiled.slicing import slice_arc, slice_polyline

MOST_REVERSED = -0.3  # the least interslice ratio on a circle or a given polyline


@entry_point
def solve_arc(
    profile: Profile, rules: Rules, centre_x: float, centre_y: float, radius: float, x1: float, x2: float
) -> tuple[Solution, int]:
    """The solution, and the number of slices that it leaves in `profile.slices`."""
    count = slice_arc(profile, centre_x, centre_y, radius, x1, x2, rules.slices)
    if count < 2:
        return Solution(math.inf, 0.0, OUT_OF_BOUNDS), count
    load_slices(profile, count)
    if rules.method == BISHOP:
        solution = bishop(profile.slices, count, centre_y)
    else:
        solution = balance(profile.slices, count, rules.method, True)
    # A circle's factor hardly depends on the interslice forces, so slices that hang do not spoil it.
    if solution.status == ADMISSIBLE or (
        solution.status in (HANGING, REVERSED_SHEAR) and solution.ratio > MOST_REVERSED
    ):
        solution = Solution(
            solution.factor, solution.ratio, check_forces(profile.slices, count, rules.method, solution)
        )
    return solution, count


@entry_point
def solve_polyline(profile: Profile, rules: Rules, corners: int, given: bool) -> tuple[Solution, int]:
    """The same for the first `corners` of `profile.points`.

    A search would exploit roots at which the interslice shear is reversed, so only a `given` surface may have a little.
    """
    count = slice_polyline(profile, corners, rules.slices)
    if count < 2:
        return Solution(math.inf, 0.0, OUT_OF_BOUNDS), count
    load_slices(profile, count)
    solution = balance(profile.slices, count, rules.method, False)
    if given and solution.ratio <= 0:  # otherwise it keeps the root that a search would have found
        solution = balance(profile.slices, count, rules.method, True)
    if needs_wedge(profile.slices, count, solution):
        solution = balance_wedge(profile.slices, count, rules.method)
    tolerated = solution.status in (HANGING, REVERSED_SHEAR) and solution.ratio > (MOST_REVERSED if given else 0)
    if solution.status == ADMISSIBLE or tolerated:
        solution = Solution(
            solution.factor, solution.ratio, check_forces(profile.slices, count, rules.method, solution)
        )
    if solution.status == BASE_TENSION and is_nearly_plane(profile.slices, count):
        # A wedge that water lifts off a seam is the less safe for it, and must not be set aside.
        solution = Solution(solution.factor, solution.ratio, ADMISSIBLE)
    return solution, count
