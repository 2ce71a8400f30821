"""Slides that follow a layer's top from an outcrop, however thin or steep the layer is."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.bearing import is_sought
from groundfit.engineering.slope.compiled.records import Profile
from groundfit.engineering.slope.given import trim_polyline
from groundfit.engineering.slope.lines import main_corners
from groundfit.engineering.slope.profile import CLEARANCE, LEFT
from groundfit.engineering.slope.slide import Slide, solve

_BENDS_AT = (0.25, 0.5, 0.75, 0.98)  # of each straight part of a floor
_TURNS = np.radians([2, 6, 12, 25, 40, 55])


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


def _station(profile: Profile, point: Array) -> float:
    distances = np.hypot(*(profile.path[:, 1:] - point).T)
    detours = distances[:-1] + distances[1:] - np.diff(profile.path[:, 0])  # 0 on the segment that holds the point
    corner = detours.argmin()
    return float(profile.path[corner, 0] + distances[corner])


def _entries(profile: Profile, bends: Array, angles: Array) -> Array:
    """The station at which a plane that rises from each bend meets the ground or the crack. NaN if it does not."""
    stations, x, y = profile.path.T
    cover = y - profile.crack_depth - bends[:, 1:] - np.tan(angles)[:, None] * (x - bends[:, :1])
    emerged = (cover < 0) & (x > bends[:, :1])
    after, rows = emerged.argmax(axis=1), np.arange(len(bends))
    inside, outside = cover[rows, after - 1], cover[rows, after]
    share = inside / np.where(emerged.any(axis=1) & (inside > 0), inside - outside, np.nan)
    return stations[after - 1] + share * (stations[after] - stations[after - 1])


def blocks_from_outcrops(profile: Profile, floor: int, front: float) -> Iterator[Array]:
    """Blocks that leave the ground exactly on a floor, follow it for some way, and then break out more steeply."""
    for points in _buried_stretches(profile, profile.floors[floor]):
        start = _station(profile, points[0])
        if not profile.exits[0] <= start <= profile.exits[1]:
            continue
        corners = points[main_corners(points, 8, profile.least_span)]
        steps = np.diff(corners, axis=0)
        segment, share, turn = np.reshape(np.meshgrid(np.arange(len(steps)), _BENDS_AT, _TURNS), (3, -1))
        segment = segment.astype(int)
        angles = np.clip(np.arctan2(steps[segment, 1], steps[segment, 0]) + turn, *np.radians([10, 79.9]))
        entries = _entries(profile, corners[segment] + share[:, None] * steps[segment], angles)
        blocks = np.column_stack(np.broadcast_arrays(start, entries, front, angles))
        yield blocks[(entries >= profile.entries[0]) & (entries <= profile.entries[1])]


def _is_wanted(profile: Profile, slide: Slide) -> bool:
    for x, stations in zip(slide.direction * slide.outline[[0, -1], 0], (profile.exits, profile.entries)):
        low, high = np.interp(stations, profile.path[:, 0], profile.path[:, 1])
        if not low - profile.tolerance <= x <= high + profile.tolerance:
            return False
    sought = is_sought(slide.slices, len(slide.slices), profile.strips, profile.level_relief, profile.bearing_width)
    return sought and slide.depth >= profile.least_depth


def _just_below(profile: Profile, points: Array) -> Array:
    """The same stretch on the other side of the layer's top, with the same ends."""
    x = np.union1d(points[:, 0], points[0, 0] + np.ptp(points[:, 0]) * np.array([0.002, 0.998]))
    y = np.interp(x, *points.T)
    y[1:-1] -= 2 * CLEARANCE * np.ptp(profile.path[:, 2])
    return np.column_stack([x, y])


def slides_on_tops(profile: Profile, direction: int, method: int) -> Iterator[Slide]:
    """Each top is followed just above and just below, because either soil may be the weaker."""
    for floor in profile.floors:
        stretches = list(_buried_stretches(profile, floor))
        for points in (*stretches, *(_just_below(profile, stretch) for stretch in stretches)):
            try:
                path = trim_polyline(profile, {"points": points.tolist()}, LEFT)
            except InputError:  # it does not come out of the ground again
                continue
            slide = solve(profile, direction, method, path)
            if len(slide.slices) and _is_wanted(profile, slide):
                yield slide
