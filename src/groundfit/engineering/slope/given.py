"""A surface that the user gives, trimmed to the mass that slides on it."""

import json
import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np

from groundfit.core.errors import InputError, naming, require_number
from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.records import Profile
from groundfit.engineering.slope.lines import distinct, levels, strip_edges
from groundfit.engineering.slope.section_reading import read_line

_ROUNDING = 2e-4  # of a surface's size: one that passes this close under the toe ends there
_SHORTFALL = 0.02  # of a polyline's span: how far its ends are carried on to meet the ground


class Surface(TypedDict, total=False):
    """A circle or a polyline, in the section's own coordinates."""

    circle: list[float]  # x and y of the centre, and the radius
    ends: list[float]  # with a circle that cuts out more than one mass, the x between which the slide lies
    points: list[list[float]]


class Arc(NamedTuple):
    """In a profile's coordinates."""

    centre_x: float
    centre_y: float
    radius: float
    x1: float
    x2: float

    def elevation(self, x: Array) -> Array:
        return self.centre_y - np.sqrt(np.maximum(self.radius**2 - (x - self.centre_x) ** 2, 0))


def _numbers(name: str, values: object, count: int) -> list[float]:
    if not isinstance(values, list | tuple | np.ndarray) or len(values) != count:
        raise InputError("wrong_count", "{name} must be {number} numbers.", field="surface", name=name, number=count)
    return [require_number(name, value, field="surface") for value in values]


def read_surface(value: object) -> Surface:
    """From a dict, or the same as JSON."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (json.JSONDecodeError, RecursionError):
            value = None
    if isinstance(value, Mapping) and set(value) == {"points"}:
        with naming("surface"):
            return {"points": [list(point) for point in read_line("points", value["points"])]}
    if isinstance(value, Mapping) and set(value) - {"ends"} == {"circle"}:
        surface: Surface = {"circle": _numbers("circle", value["circle"], 3)}
        require_number("circle[3]", surface["circle"][2], above=0, field="surface")
        if "ends" in value:
            surface["ends"] = sorted(_numbers("ends", value["ends"], 2))
        return surface
    raise InputError(
        "unknown_surface",
        "{option.surface} must be circle, any, or a surface such as {circle} or {points}.",
        circle='{"circle": [x, y, radius]}',
        points='{"points": [[x, y], ...]}',
    )


def _misses_the_ground() -> InputError:
    return InputError(
        "surface_misses",
        "The surface does not cut a mass out of the section: it must enter and leave the ground within its width.",
        "Check its coordinates, or extend the ground.",
        field="surface",
    )


def _slide_between(
    profile: Profile, edges: Array, elevation: Callable[[Array], Array], size: float
) -> tuple[float, float]:
    """The x of the exit and of the entry or crack. `edges` include every crossing of the ground and of the crack line.

    Where the surface cuts out several masses, the slide is the one that reaches highest.
    """
    ground, y = levels(profile.path[:, 1:], edges), elevation(edges)
    cover = np.minimum(np.append(ground[0, 0], ground[:, 1]), np.append(ground[:, 0], ground[-1, 1]))
    steps = profile.path[1:, 1][np.diff(profile.path[:, 1]) <= profile.tolerance]
    for end in (0, -1):  # a surface that stops on a vertical face
        for x in steps[np.abs(steps - edges[end]) <= _ROUNDING * size]:
            cover[end] = profile.path[np.abs(profile.path[:, 1] - x) <= profile.tolerance, 2].min()
    depth = ground.mean(axis=1) - elevation((edges[:-1] + edges[1:]) / 2)
    daylight = cover - y <= _ROUNDING * size
    closed = daylight.copy()
    closed[-1] |= cover[-1] - y[-1] <= profile.crack_depth + _ROUNDING * size
    stops = np.flatnonzero(closed)
    masses = [(i, j) for i, j in pairwise(stops) if (depth[i:j] > profile.tolerance).all()]
    if not masses:
        raise _misses_the_ground()
    first, last = max(masses, key=lambda mass: (round(y[list(mass)].max(), 6), edges[mass[1]] - edges[mass[0]]))
    below_crack = np.flatnonzero(depth[first:last] > profile.crack_depth)
    if not len(below_crack):
        raise InputError(
            "surface_above_crack",
            "The surface is nowhere as deep as the tension crack.",
            "Deepen it, or make the crack shallower.",
            field="surface",
        )
    return float(edges[first]), float(edges[first + below_crack[-1] + 1])


def _crossings(line: Array, centre_x: float, centre_y: float, radius: float) -> Array:
    start, step = line[:-1] - (centre_x, centre_y), np.diff(line, axis=0)
    a, b, c = (step**2).sum(axis=1), (start * step).sum(axis=1), (start**2).sum(axis=1) - radius**2
    root = np.sqrt(np.where(b * b >= a * c, b * b - a * c, np.nan))
    along = np.array([-b - root, -b + root]) / a
    return (line[:-1, 0] + along * step[:, 0])[(along >= 0) & (along <= 1)]


def _check_above_base(profile: Profile, lowest: float, size: float) -> None:
    base = profile.floors[0, 0, 0]
    if lowest < base - _ROUNDING * size:
        raise InputError(
            "surface_below_base",
            "The surface goes down to {lowest:.10g}, below the firm base at {base:.10g}.",
            "Raise it, or lower the base.",
            field="surface",
            lowest=round(lowest, 3),
            base=base,
        )


def trim_circle(profile: Profile, surface: Surface, direction: int) -> Arc:
    x, y, radius = surface["circle"]
    x *= direction
    ground = profile.path[:, 1:]
    low, high = sorted(direction * end for end in surface.get("ends", (-math.inf, math.inf)))
    left, right = max(x - radius, ground[0, 0], low), min(x + radius, ground[-1, 0], high)
    if left >= right:
        raise _misses_the_ground()
    arc = Arc(x, y, radius, left, right)
    crossings = [_crossings(ground - (0, drop), x, y, radius) for drop in (0, profile.crack_depth)]
    edges = distinct(np.clip(np.concatenate([ground[:, 0], *crossings]), left, right))
    if right == x + radius and np.interp(right, *ground.T) > y + profile.crack_depth + _ROUNDING * radius:
        raise InputError(
            "surface_overhangs",
            "The circle's centre is below the ground at x = {x:.10g}, so the slide would overhang.",
            "Raise the centre, or give the section a tension crack.",
            field="surface",
            x=round(direction * right, 3),
        )
    x1, x2 = _slide_between(profile, edges, arc.elevation, radius)
    _check_above_base(profile, float(arc.elevation(np.clip(x, x1, x2))), min(radius, x2 - x1))
    return Arc(x, y, radius, x1, x2)


def trim_polyline(profile: Profile, surface: Surface, direction: int) -> Array:
    points = (np.array(surface["points"]) * (direction, 1))[::direction]
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    if profile.crack_depth and points[-1, 0] == points[-2, 0]:  # the crack itself
        points = points[:-1]
    if not (np.diff(points[:, 0]) > 0).all():
        raise InputError(
            "surface_vertical",
            "The surface has a vertical part.",
            "Incline it, or give the section a tension crack.",
            field="surface",
        )
    size = points[-1, 0] - points[0, 0]
    for end, inner in ((0, 1), (-1, -2)):
        outward = points[end] - points[inner]
        points[end] += outward * _SHORTFALL * size / np.hypot(*outward)
    ground = profile.path[:, 1:]
    left, right = max(points[0, 0], ground[0, 0]), min(points[-1, 0], ground[-1, 0])
    if left >= right:
        raise _misses_the_ground()
    given_ends = [direction * surface["points"][end][0] for end in (0, -1)]
    edges = distinct(np.clip(strip_edges([points, ground, ground - (0, profile.crack_depth)], given_ends), left, right))
    x1, x2 = _slide_between(profile, edges, lambda x: np.interp(x, *points.T), size * 1e-3)
    inside = points[(points[:, 0] > x1 + 1e-6 * size) & (points[:, 0] < x2 - 1e-6 * size), 0]
    xs = np.concatenate([[x1], inside, [x2]])
    trimmed = np.column_stack([xs, np.interp(xs, *points.T)])
    _check_above_base(profile, trimmed[:, 1].min(), size)
    return trimmed
