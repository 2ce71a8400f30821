"""The critical surface of any shape.

A swarm looks for the worst block that slides on each layer's top, which finds a seam however thin. The best blocks
and circles are then given more and more corners, and each corner is moved until the factor stops falling.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.engineering.slope.circle_search import SLICES, CircleSearch, Grid
from groundfit.engineering.slope.compiled.circles import trial_arc
from groundfit.engineering.slope.compiled.polylines import block_factors, place_block, place_shape, refine_shape
from groundfit.engineering.slope.compiled.records import Profile, Rules
from groundfit.engineering.slope.layer_slides import blocks_from_outcrops
from groundfit.learn.optimisers.driver import METHODS, minimize

OPTIMISER = "pso"
_SWARM, _SWARM_EVALUATIONS = 24, 500
_SEARCH_SLICES = 20
_EXIT_ANGLES, _ENTRY_ANGLES = np.radians([-55, 45]), np.radians([10, 80])
# Each round keeps this many shapes, if within this share of the best, and cuts them into about this many segments.
_ROUNDS = ((10, 0.5, 4), (5, 0.12, 8), (2, 0.03, 16))


class Shape(NamedTuple):
    factor: float
    corners: Array  # as `compiled.polylines` defines them


def points_of(profile: Profile, corners: Array) -> Array:
    return profile.points[: place_shape(profile, corners)].copy()


def _with_stations(points: Array, ends: Array) -> Array:
    corners = points.copy()
    corners[0, 0], corners[-1, 0] = ends[0], ends[1]
    return corners


def _from_circle(profile: Profile, trial: Array, segments: int) -> Array:
    centre_x, centre_y, radius, x1, x2 = trial_arc(profile, trial)
    first, last = np.arcsin(np.clip(np.subtract((x1, x2), centre_x) / radius, -1, 1))
    angles = np.linspace(first, last, segments + 1)
    return _with_stations(
        np.column_stack([centre_x + radius * np.sin(angles), centre_y - radius * np.cos(angles)]), trial
    )


def factors_of_blocks(profile: Profile, rules: Rules, floor: int, blocks: Array) -> Array:
    factors = np.empty(len(blocks))
    block_factors(profile, rules, floor, blocks, factors)
    return factors


def from_block(profile: Profile, floor: int, block: Array) -> Array:
    return _with_stations(profile.points[: place_block(profile, floor, block)], block)


def _first_blocks(profile: Profile, grid: Grid, floor: int) -> Array:
    """The circles' grid of ends shows where to look, at every scale.

    A block also starts exactly at each outcrop and follows the floor from there, since a thin seam leaves no room for
    a front plane.
    """
    ends = grid.trials[grid.possible][:, 0, :2]
    angles = np.radians([(-35, 55), (-10, 45), (-30, 30), (10, 65)])
    anywhere = np.column_stack([np.repeat(ends, len(angles), axis=0), np.tile(angles, (len(ends), 1))])
    return np.vstack([anywhere, *blocks_from_outcrops(profile, floor, _EXIT_ANGLES[0])])


def worst_blocks(profile: Profile, grid: Grid, rules: Rules, floor: int, optimiser: str = OPTIMISER) -> Iterator[Shape]:
    """The worst blocks on one floor, by a swarm around each of the best first tries."""
    blocks = _first_blocks(profile, grid, floor)
    factors = factors_of_blocks(profile, rules._replace(slices=8), floor, blocks)
    for _ in range(2):
        if not np.isfinite(factors).any():
            return
        start = blocks[factors.argmin()]
        reach = 0.4 * (start[1] - start[0])
        exits = np.clip([start[0] - reach, start[0] + reach], *profile.exits)
        if start[2] == _EXIT_ANGLES[0]:  # it starts at an outcrop, which the swarm would not find again
            exits = start[0] + np.array([0, profile.tolerance])
        entries = np.clip([start[1] - reach, start[1] + reach], *profile.entries)
        bounds = np.array([exits, entries, _EXIT_ANGLES, _ENTRY_ANGLES])
        iterations = METHODS[optimiser].iterations_for(_SWARM_EVALUATIONS, _SWARM)
        swarm = minimize(partial(factors_of_blocks, profile, rules, floor), bounds, optimiser, _SWARM, iterations)
        yield Shape(
            min(swarm.fun, factors.min()), from_block(profile, floor, swarm.x if swarm.fun < factors.min() else start)
        )
        factors[(np.abs(blocks[:, :2] - start[:2]) <= reach).all(axis=1)] = np.inf


def _subdivided(profile: Profile, corners: Array, segments: int) -> Array:
    points = points_of(profile, corners)
    lengths = np.hypot(*np.diff(points, axis=0).T)
    parts = np.maximum(np.round(lengths * segments / lengths.sum()), 1).astype(int)
    pieces = [np.linspace(start, end, n, endpoint=False) for start, end, n in zip(points, points[1:], parts)]
    ends = np.array([np.clip(corners[0, 0], *profile.exits), np.clip(corners[-1, 0], *profile.entries)])
    return _with_stations(np.vstack([*pieces, points[-1]]), ends)


def refined_shape(profile: Profile, rules: Rules, corners: Array, first: float, last: float, sweeps: int) -> Shape:
    """The first and last steps are shares of the shape's own length."""
    corners = corners.copy()
    size = abs(corners[-1, 0] - corners[0, 0])
    sweeps = math.ceil(sweeps * min(1, 30 / len(corners)))  # a surveyed floor gives a shape hundreds of corners
    return Shape(
        refine_shape(profile, rules, corners, np.empty_like(corners), first * size, last * size, sweeps), corners
    )


def _as_it_is(profile: Profile, rules: Rules, corners: Array) -> Shape:
    return refined_shape(profile, rules, corners, 0.0, 0.0, 0)


def _leading(shapes: list[Shape], most: int, within: float) -> list[Shape]:
    ranked = sorted((shape for shape in shapes if math.isfinite(shape.factor)), key=lambda shape: shape.factor)
    chosen: list[Shape] = []
    for shape in ranked:
        ends = shape.corners[[0, -1], 0]
        repeats = (
            np.abs(other.corners[[0, -1], 0] - ends).sum() < 0.02 * (ends[1] - ends[0])
            and shape.factor < 1.002 * other.factor
            for other in chosen
        )
        if len(chosen) < most and shape.factor <= ranked[0].factor * (1 + within) and not any(repeats):
            chosen.append(shape)
    return chosen


def _starts_from_circles(profile: Profile, circles: CircleSearch, most: int) -> list[Array]:
    trials = np.vstack([circles.found.leading(1, 0), circles.screened.leading(most, 0.4)])
    return [_from_circle(profile, trial, 6) for trial in trials]


def _started(profile: Profile, rules: Rules, corners: Array) -> Shape:
    """After a few moves. A start that is not admissible is made shallower until it is."""
    for _ in range(4):
        shape = refined_shape(profile, rules, corners, 0.03, 0.01, 4)
        if math.isfinite(shape.factor):
            break
        points = points_of(profile, corners)
        chord = np.interp(points[1:-1, 0], *points[[0, -1]].T)
        corners = corners.copy()
        corners[1:-1, 1] += 0.25 * (chord - corners[1:-1, 1])
    return shape


def _mended(
    profile: Profile, method: int, finalists: list[Shape], finished: list[Shape], earlier: list[Shape]
) -> list[Shape]:
    """Another try from earlier shapes, if the best was barely admissible and finer slices have ruled it out."""
    if not finalists or min(shape.factor for shape in finished) < 1.005 * finalists[0].factor:
        return []
    return [refined_shape(profile, Rules(method, SLICES), shape.corners, 0.04, 0.0005, 50) for shape in earlier]


def polish(profile: Profile, method: int, starts: list[Array]) -> list[Shape]:
    """The critical shape, then the rival mechanisms that could govern if the strengths were different."""
    rules = Rules(method, _SEARCH_SLICES)
    shapes = [_started(profile, rules, corners) for corners in starts]
    rounds, best_start = [], _leading(shapes, 1, 0)
    for most, within, segments in _ROUNDS:
        finer = [_subdivided(profile, shape.corners, segments) for shape in _leading(shapes, most, within)]
        shapes = [refined_shape(profile, rules, corners, 0.15 / segments, 0.006 / segments, 50) for corners in finer]
        rounds.append(shapes)
    finalists = _leading(shapes, 2, 0.005)
    finished = [refined_shape(profile, Rules(method, SLICES), shape.corners, 0.004, 0.0001, 30) for shape in finalists]
    earlier = [shape for shapes in rounds for shape in _leading(shapes, 2, 0.1)]
    finished += _mended(profile, method, finalists, finished, earlier)
    # More corners can make a shape inadmissible, and the search must not end above where it began.
    finished += [_as_it_is(profile, Rules(method, SLICES), shape.corners) for shape in best_start]
    return _leading(finished, 1, 0) + _leading(rounds[0], 5, 1.0)


def search_shapes(profile: Profile, grid: Grid, circles: CircleSearch, method: int) -> list[Shape]:
    """The critical shape, then its rivals. The worst block on each layer is always one, as that layer may be weaker."""
    rules = Rules(method, _SEARCH_SLICES)
    blocks = [list(worst_blocks(profile, grid, rules, floor)) for floor in range(len(profile.floors))]
    starts = _starts_from_circles(profile, circles, 4) + [block.corners for own in blocks for block in own]
    return polish(profile, method, starts) + [block for own in blocks[1:] for block in _leading(own, 1, 0)]


def search_shapes_near(profile: Profile, known: list[Shape], circles: CircleSearch, method: int) -> list[Shape]:
    """The critical shape, if any, from those found for other strengths. It costs a tenth of a full search."""
    rules = Rules(method, _SEARCH_SLICES)
    starts = [shape.corners for shape in known[1:]] + _starts_from_circles(profile, circles, 0)
    rivals = [_started(profile, rules, corners) for corners in starts]
    finer = [_subdivided(profile, shape.corners, 8) for shape in _leading(rivals, 1, 0)]
    shapes = [refined_shape(profile, rules, corners, 0.015, 0.002, 12) for corners in finer]
    shapes.append(refined_shape(profile, rules, known[0].corners, 0.005, 0.001, 3))
    finalists = _leading(shapes, 1, 0)
    finished = [_as_it_is(profile, Rules(method, SLICES), shape.corners) for shape in finalists]
    return _leading(finished + _mended(profile, method, finalists, finished, shapes), 1, 0)
