"""Trial surfaces of any shape, and a pattern search that moves their corners.

A shape is an array of (x, y) corners, except that each end holds its station in place of x.
A block is (exit station, entry station, exit angle, entry angle): two planes, joined by a run along a floor.
"""

import math

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.admissibility import thrust_is_inside
from groundfit.engineering.slope.compiled.bearing import is_sought
from groundfit.engineering.slope.compiled.equilibrium import is_nearly_plane
from groundfit.engineering.slope.compiled.geometry import ground_point, strip_at
from groundfit.engineering.slope.compiled.options import entry_point, inner
from groundfit.engineering.slope.compiled.records import ADMISSIBLE, Profile, Rules
from groundfit.engineering.slope.compiled.solve import solve_polyline

# Slices cannot tell that a mass is unable to move, so shapes that would lock are left out.
STEEPEST_RISE = math.tan(math.radians(80))
STEEPEST_FALL = math.tan(math.radians(55))
SHARPEST_BEND = math.cos(math.radians(75))
# How far a surface may turn at one corner, besides the friction angle, and how much more in a run of its own depth.
TURN_ACROSS_LAYERS, TURN_IN_ONE_SOIL, TURN_PER_DEPTH = math.radians(50), math.radians(25), math.radians(35)
MOST_FLATTENING = math.tan(math.radians(20))  # going uphill, below the steepest part so far


@inner
def _can_slide(profile: Profile, corners: int) -> bool:
    points = profile.points
    span = math.sqrt((points[corners - 1, 0] - points[0, 0]) ** 2 + (points[corners - 1, 1] - points[0, 1]) ** 2)
    if span < profile.least_span:
        return False
    steepest, previous = -STEEPEST_FALL, 0.0
    for corner in range(corners):
        if points[corner, 1] < profile.floors[0, 0, 0] - profile.tolerance:
            return False
        if not corner:
            continue
        run = points[corner, 0] - points[corner - 1, 0]
        gradient = (points[corner, 1] - points[corner - 1, 1]) / run
        if run <= profile.tolerance or not -STEEPEST_FALL <= gradient <= STEEPEST_RISE:
            return False
        if gradient < steepest and steepest - gradient > MOST_FLATTENING * (1 + steepest * gradient):
            return False
        if corner > 1 and 1 + gradient * previous < SHARPEST_BEND * math.sqrt((1 + gradient**2) * (1 + previous**2)):
            return False
        steepest, previous = max(steepest, gradient), gradient
    return True


@inner
def _depth(profile: Profile, count: int) -> float:
    depth = 0.0
    for i in range(count):
        piece = profile.slices[i]
        strip = profile.strips[piece.strip]
        middle = strip.ground + strip.gradient * (piece.x - strip.left) - piece.y
        taper = (strip.gradient * piece.cosine - piece.sine) * piece.length / 2
        depth = max(depth, middle + abs(taper))
    return depth


@inner
def _is_notched(profile: Profile, corners: int, count: int, depth: float) -> bool:
    """Whether it turns so far in so short a way that it is a V.

    Its two wedges must shear against each other. Slices overlook that, and in clay give a factor a fifth too low.
    """
    points, angles = profile.points, profile.angles
    friction, layered = 0.0, False
    for i in range(count):
        friction = max(friction, profile.slices[i].friction)
        layered = layered or profile.slices[i].soil != profile.slices[0].soil
    at_one_corner = math.atan(friction) + (TURN_ACROSS_LAYERS if layered else TURN_IN_ONE_SOIL)
    for after in range(corners - 1):
        angles[after] = math.atan((points[after + 1, 1] - points[after, 1]) / (points[after + 1, 0] - points[after, 0]))
        for before in range(after - 1, -1, -1):
            allowed = at_one_corner + TURN_PER_DEPTH * (points[after, 0] - points[before + 1, 0]) / depth
            if angles[after] - angles[before] > allowed:
                return True
            if angles[after] - allowed < -1:  # no segment falls that steeply
                break
    return False


@inner
def _factor(profile: Profile, rules: Rules, corners: int) -> float:
    if corners < 2 or not _can_slide(profile, corners):
        return math.inf
    solution, count = solve_polyline(profile, rules, corners, False)
    if solution.status != ADMISSIBLE:
        return math.inf
    if not is_sought(profile.slices, count, profile.strips, profile.level_relief, profile.bearing_width):
        return math.inf
    depth = _depth(profile, count)
    if depth < max(profile.least_depth, 0.1 * profile.least_span) or _is_notched(profile, corners, count, depth):
        return math.inf
    if is_nearly_plane(profile.slices, count):  # its thrust runs along the base, so rounding would decide the next test
        return solution.factor
    return solution.factor if thrust_is_inside(profile.slices, count, rules.method, solution.ratio) else math.inf


@entry_point
def place_block(profile: Profile, floor: int, block: Array) -> int:
    """Writes the highest of the two planes and the floor to `profile.points`, and returns the number of corners."""
    strips, points, line = profile.strips, profile.points, profile.floors[floor]
    x1, y1 = ground_point(profile.path, block[0])
    x2, y2 = ground_point(profile.path, block[1])
    y2 -= profile.crack_depth
    if x2 <= x1:
        return 0
    front, back = math.tan(block[2]), math.tan(block[3])
    meet = (y2 - y1 + front * x1 - back * x2) / (front - back)
    if not (front < back and x1 < meet < x2):
        return 0

    points[0, 0], points[0, 1] = x1, y1
    corners, was_on_floor = 1, False
    clear_of_exit = x1 + 0.1 * profile.least_span  # a floor kinks where it crosses a thin seam's outcrop
    for s in range(strip_at(strips, x1), len(strips)):
        if strips[s].left >= x2:
            break
        rise = (line[s, 1] - line[s, 0]) / (strips[s].right - strips[s].left)
        for plane in range(2):
            left = max(strips[s].left, meet if plane else x1)
            right = min(strips[s].right, x2 if plane else meet)
            if right <= left:
                continue
            gradient = back if plane else front
            y = y2 + back * (left - x2) if plane else y1 + front * (left - x1)
            start = y - line[s, 0] - rise * (left - strips[s].left)  # how far the plane is above the floor
            end = start + (gradient - rise) * (right - left)
            bends = was_on_floor if left != meet else not was_on_floor
            if bends and left > clear_of_exit and left - points[corners - 1, 0] > 10 * profile.tolerance:
                points[corners, 0], points[corners, 1] = left, y - min(start, 0.0)
                corners += 1
            if start * end < 0:
                run = (right - left) * start / (start - end)
                apart = min(left + run - points[corners - 1, 0], x2 - left - run)
                if left + run > clear_of_exit and apart > 10 * profile.tolerance:
                    points[corners, 0], points[corners, 1] = left + run, y + gradient * run
                    corners += 1
            was_on_floor = end < 0
    points[corners, 0], points[corners, 1] = x2, y2
    return corners + 1


@entry_point
def block_factors(profile: Profile, rules: Rules, floor: int, blocks: Array, factors: Array) -> None:
    for b in range(len(blocks)):
        factors[b] = _factor(profile, rules, place_block(profile, floor, blocks[b]))


@entry_point
def place_shape(profile: Profile, shape: Array) -> int:
    """Writes a shape's corners to `profile.points`, and returns their number."""
    points, last = profile.points, len(shape) - 1
    for corner in range(1, last):
        points[corner, 0], points[corner, 1] = shape[corner, 0], max(shape[corner, 1], profile.floors[0, 0, 0])
    points[0, 0], points[0, 1] = ground_point(profile.path, min(max(shape[0, 0], profile.exits[0]), profile.exits[1]))
    x, y = ground_point(profile.path, min(max(shape[last, 0], profile.entries[0]), profile.entries[1]))
    points[last, 0], points[last, 1] = x, y - profile.crack_depth
    return len(shape)


@inner
def _shift(shape: Array, start: int, stop: int, by_x: float, by_y: float) -> None:
    for corner in range(start, stop):
        shape[corner, 0] += by_x
        shape[corner, 1] += by_y


@inner
def _try_shift(
    profile: Profile, rules: Rules, shape: Array, lowest: float, start: int, stop: int, by_x: float, by_y: float
) -> float:
    """Shifts a run of corners one way or else the other, if that lowers the factor. Returns the lower factor."""
    for sign in (1.0, -1.0):
        _shift(shape, start, stop, sign * by_x, sign * by_y)
        factor = _factor(profile, rules, place_shape(profile, shape))
        if factor < lowest * (1 - 1e-7):
            return factor
        _shift(shape, start, stop, -sign * by_x, -sign * by_y)
    return lowest


@inner
def _sweep(profile: Profile, rules: Rules, shape: Array, lowest: float, reach: float) -> float:
    """Tries each corner in turn. Moves along a neighbouring segment keep a surface inside a thin, inclined seam."""
    points, corners = profile.points, len(shape)
    for corner in range(corners):
        if corner in (0, corners - 1):
            lowest = _try_shift(profile, rules, shape, lowest, corner, corner + 1, reach, 0.0)
            continue
        lowest = _try_shift(profile, rules, shape, lowest, corner, corner + 1, 0.0, reach / 2)
        place_shape(profile, shape)
        before = math.atan2(points[corner, 1] - points[corner - 1, 1], points[corner, 0] - points[corner - 1, 0])
        after = math.atan2(points[corner + 1, 1] - points[corner, 1], points[corner + 1, 0] - points[corner, 0])
        if abs(after - before) < 0.05:
            continue
        for angle, start, stop in ((before, corner, corners), (after, 0, corner + 1)):
            by_x, by_y = reach * math.cos(angle), reach * math.sin(angle)
            lowest = _try_shift(profile, rules, shape, lowest, corner, corner + 1, by_x, by_y)
            if abs(after - before) > 0.25:  # a sharp bend carries its whole wedge with it
                lowest = _try_shift(profile, rules, shape, lowest, start, stop, by_x, by_y)
    return lowest


@entry_point
def refine_shape(
    profile: Profile, rules: Rules, shape: Array, previous: Array, first: float, last: float, sweeps: int
) -> float:
    """Moves a shape downhill, by steps from `first` down to `last` metres. `previous` is room for a copy of it."""
    lowest = _factor(profile, rules, place_shape(profile, shape))
    reach = first
    for _ in range(sweeps):
        if reach <= last:
            break
        for corner in range(len(shape)):
            previous[corner, 0], previous[corner, 1] = shape[corner, 0], shape[corner, 1]
        before = lowest
        lowest = _sweep(profile, rules, shape, lowest, reach)
        if not lowest < before * (1 - 5e-5):
            reach /= 2
            continue
        for _ in range(10):  # repeat the sweep's whole move for as long as the factor falls
            for corner in range(len(shape)):
                for axis in range(2):
                    now = shape[corner, axis]
                    shape[corner, axis], previous[corner, axis] = 2 * now - previous[corner, axis], now
            factor = _factor(profile, rules, place_shape(profile, shape))
            if factor >= lowest:
                for corner in range(len(shape)):
                    shape[corner, 0], shape[corner, 1] = previous[corner, 0], previous[corner, 1]
                break
            lowest = factor
    return lowest
