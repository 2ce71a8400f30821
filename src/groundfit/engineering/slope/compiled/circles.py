"""Trial circles, and a pattern search among them.

A trial is (exit station, entry station, depth, floor). Depth runs from 0, the shallowest arc allowed between those
ends, to 1, where it touches the floor. So a circle that rides on a strong layer stays on it as its ends move.
"""

import math

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.bearing import is_sought
from groundfit.engineering.slope.compiled.geometry import bulge_clearing, bulge_touching, ground_point
from groundfit.engineering.slope.compiled.options import entry_point, inner
from groundfit.engineering.slope.compiled.records import ADMISSIBLE, Profile, Rules
from groundfit.engineering.slope.compiled.solve import solve_arc

LEAST_BULGE = 0.004


@entry_point
def trial_arc(profile: Profile, trial: Array) -> tuple[float, float, float, float, float]:
    """The centre's x and y, the radius and the x of each end. The radius is 0 where there is no such circle."""
    x1, y1 = ground_point(profile.path, trial[0])
    x2, y2 = ground_point(profile.path, trial[1])
    y2 -= profile.crack_depth
    chord = math.sqrt((x2 - x1) ** 2 + (y2 - y1) ** 2)
    if (
        chord < profile.least_span
        or x2 - x1 < 0.02 * chord
        or min(y1, y2) < profile.floors[0, 0, 0] - profile.tolerance
    ):
        return 0.0, 0.0, 0.0, x1, x2

    shallowest = max(LEAST_BULGE, bulge_clearing(profile.path, x1, y1, x2, y2))
    if profile.least_depth > profile.crack_depth:
        deep_enough = bulge_touching(profile.strips, profile.ground, profile.least_depth, x1, y1, x2, y2)
        shallowest = max(shallowest, deep_enough)
    deepest = 0.999 * (x2 - x1) / (chord + abs(y2 - y1))  # beyond this the higher end would overhang
    deepest = min(deepest, bulge_touching(profile.strips, profile.floors[0], profile.tolerance, x1, y1, x2, y2))
    if trial[3]:
        deepest = min(deepest, bulge_touching(profile.strips, profile.floors[int(trial[3])], 0.0, x1, y1, x2, y2))
    if deepest < shallowest:
        return 0.0, 0.0, 0.0, x1, x2

    bulge = shallowest + trial[2] * (deepest - shallowest)
    offset = (1 - bulge * bulge) / (4 * bulge)  # of the centre from the chord, in chords
    radius = chord * (1 + bulge * bulge) / (4 * bulge)
    return (x1 + x2) / 2 - offset * (y2 - y1), (y1 + y2) / 2 + offset * (x2 - x1), radius, x1, x2


@inner
def _factor(profile: Profile, rules: Rules, arc: tuple[float, float, float, float, float]) -> float:
    centre_x, centre_y, radius, x1, x2 = arc
    if not radius:
        return math.inf
    solution, count = solve_arc(profile, rules, centre_x, centre_y, radius, x1, x2)
    if count < 2 or not is_sought(profile.slices, count, profile.strips, profile.level_relief, profile.bearing_width):
        return math.inf
    return solution.factor if solution.status == ADMISSIBLE or not rules.checked else math.inf


@entry_point
def circle_factors(profile: Profile, rules: Rules, trials: Array, factors: Array) -> None:
    previous, factor = (0.0, 0.0, 0.0, 0.0, 0.0), math.inf
    for t in range(len(trials)):
        arc = trial_arc(profile, trials[t])
        if arc != previous:  # floors that are out of reach all give the same circle
            previous, factor = arc, _factor(profile, rules, arc)
        factors[t] = factor


@inner
def _move(profile: Profile, trial: Array, by_exit: float, by_entry: float, by_depth: float) -> None:
    trial[0] = min(max(trial[0] + by_exit, profile.exits[0]), profile.exits[1])
    trial[1] = min(max(trial[1] + by_entry, profile.entries[0]), profile.entries[1])
    trial[2] = min(max(trial[2] + by_depth, 0.0), 1.0)


@inner
def _try_move(
    profile: Profile, rules: Rules, trial: Array, lowest: float, by_exit: float, by_entry: float, by_depth: float
) -> float:
    """Keeps the move if it lowers the factor, and returns the lower factor."""
    before = trial[0], trial[1], trial[2]
    _move(profile, trial, by_exit, by_entry, by_depth)
    if (trial[0], trial[1], trial[2]) != before:
        factor = _factor(profile, rules, trial_arc(profile, trial))
        if factor < lowest * (1 - 1e-7):
            return factor
    trial[0], trial[1], trial[2] = before
    return lowest


@inner
def _to_corner(path: Array, station: float, step: float) -> float:
    """The step, cut short at any corner of the ground: critical circles often end exactly on one."""
    for corner in range(len(path)):
        distance = path[corner, 0] - station
        if 0.05 < distance / step < 1:
            step = distance
    return step


@entry_point
def refine_circles(profile: Profile, rules: Rules, trials: Array, factors: Array, first: float, last: float) -> None:
    """Moves each trial downhill (Hooke and Jeeves 1961), by steps from `first` down to `last` of its own size."""
    for t in range(len(trials)):
        trial, step = trials[t], first
        lowest = _factor(profile, rules, trial_arc(profile, trial))
        for _ in range(150):
            if step <= last:
                break
            before, start = lowest, (trial[0], trial[1], trial[2])
            reach = step * (trial[1] - trial[0])
            for axis in range(3):
                for sign in (1.0, -1.0):
                    by_exit = _to_corner(profile.path, trial[0], sign * reach) if axis == 0 else 0.0
                    by_entry = sign * reach if axis == 1 else 0.0
                    by_depth = sign * 2 * step if axis == 2 else 0.0
                    factor = _try_move(profile, rules, trial, lowest, by_exit, by_entry, by_depth)
                    if factor < lowest:
                        lowest = factor
                        break
            if not lowest < before * (1 - 1e-5):
                step /= 2.5
                continue
            by_exit, by_entry, by_depth = trial[0] - start[0], trial[1] - start[1], trial[2] - start[2]
            for _ in range(30):  # carry on along the valley for as long as it falls
                factor = _try_move(profile, rules, trial, lowest, by_exit, by_entry, by_depth)
                if factor >= lowest:
                    break
                lowest = factor
        factors[t] = lowest
