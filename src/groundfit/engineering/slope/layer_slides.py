"""Slides that follow a layer's top from one outcrop to the next, however thin or steep the layer is."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.bearing import is_sought
from groundfit.engineering.slope.compiled.records import Profile
from groundfit.engineering.slope.given import trim_polyline
from groundfit.engineering.slope.profile import LEFT
from groundfit.engineering.slope.slide import Slide, solve


def _buried_stretches(profile: Profile, floor: Array) -> Iterator[Array]:
    """The points of each unbroken stretch of a floor that starts at an outcrop."""
    strips, ground, rounding = profile.strips, profile.ground, 100 * profile.tolerance
    buried = (ground - floor).max(axis=1) > rounding
    cover = np.minimum(ground[:, 0], np.append(np.inf, ground[:-1, 1])) - floor[:, 0]  # at each strip's left edge
    carries_on = buried & (cover > rounding) & (np.abs(floor[:, 0] - np.roll(floor[:, 1], 1)) < rounding)
    for first in np.flatnonzero(buried & (cover <= rounding)):
        stop = first + 1
        while stop < len(strips) and carries_on[stop]:
            stop += 1
        x = np.append(strips["left"][first], strips["right"][first:stop])
        yield np.column_stack([x, np.append(floor[first, 0], floor[first:stop, 1])])


def outcrops(profile: Profile, floor: int) -> Array:
    """The stations at which a slide along a floor would leave the ground, within the limits."""
    corners = profile.path[:, 1:]
    stations = []
    for points in _buried_stretches(profile, profile.floors[floor]):
        distances = np.hypot(*(corners - points[0]).T)
        detours = distances[:-1] + distances[1:] - np.diff(profile.path[:, 0])  # 0 on the segment that holds it
        corner = detours.argmin()
        stations.append(profile.path[corner, 0] + distances[corner])
    return np.array([station for station in stations if profile.exits[0] <= station <= profile.exits[1]])


def _is_within_limits(profile: Profile, slide: Slide) -> bool:
    for x, stations in zip(slide.direction * slide.outline[[0, -1], 0], (profile.exits, profile.entries)):
        low, high = np.interp(stations, profile.path[:, 0], profile.path[:, 1])
        if not low - profile.tolerance <= x <= high + profile.tolerance:
            return False
    return slide.depth >= profile.least_depth


def slides_on_tops(profile: Profile, direction: int, method: int) -> Iterator[Slide]:
    """Each top is followed just above and just below, because either soil may be the weaker."""
    for floor in (*profile.floors, *profile.roofs):
        for points in _buried_stretches(profile, floor):
            try:
                path = trim_polyline(profile, {"points": points.tolist()}, LEFT)
            except InputError:  # it does not come out of the ground again
                continue
            slide = solve(profile, direction, method, path)
            if len(slide.slices) and is_sought(profile, len(slide.slices)) and _is_within_limits(profile, slide):
                yield slide
