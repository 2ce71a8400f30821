"""Two searches that a load calls for, at its own scale and not the slope's: of level ground, and of a crest's edge."""

from collections.abc import Iterator

import numpy as np

from groundfit.engineering.slope.compiled.records import LEVEL, Profile
from groundfit.engineering.slope.profile import build_profile
from groundfit.engineering.slope.section import Section, Span

BEARING_WIDTH = 1.0  # m of a load that a bearing failure carries. Less is a sliver, which any load on sand can move.
_NEAR = 5  # in least spans: a load further than this behind a crest is within reach of the search of the whole slope


def bearing_profile(section: Section, direction: int) -> Profile:
    narrowest = min(load.x[1] - load.x[0] for load in section.loads)
    width = min(BEARING_WIDTH, 0.9 * narrowest)
    profile = build_profile(section, direction)
    return profile._replace(bearing_width=width, least_span=min(profile.least_span, width))


def _crests(profile: Profile) -> list[int]:
    """The corners of the ground at which a face flattens."""
    run, rise = np.diff(profile.path[:, 1:], axis=0).T
    angles = np.arctan2(rise, run)
    is_face = (angles > 0) & (angles >= min(np.arctan(LEVEL), angles.max()))
    return (1 + np.flatnonzero(is_face[:-1] & (angles[1:] < angles[:-1] / 2))).tolist()


def _within(limits: Span, start: float, end: float) -> Span:
    return float(max(start, limits[0])), float(min(end, limits[1]))


def loaded_crests(profile: Profile) -> Iterator[Profile]:
    """The profile narrowed to each crest that has a load at its edge.

    The size of a slide there depends on the load, so a search at the scale of a high slope would miss it.
    """
    strips, path = profile.strips, profile.path
    pressures = np.maximum(
        strips["load"], strips["load"] + strips["load_gradient"] * (strips["right"] - strips["left"])
    )
    loaded = np.flatnonzero(pressures > 0)
    for corner in _crests(profile) if len(loaded) else ():
        station, x, _ = path[corner]
        behind = loaded[strips["right"][loaded] > x + profile.tolerance]
        if not len(behind):
            continue
        strip = strips[behind[0]]
        setback = max(strip["left"] - x, 0.0)
        soil = profile.soils[profile.bands[strip["first"]]["soil"]]
        as_height = pressures[behind[0]] / soil["unit_weight"]  # of soil that weighs as much as the load
        least_span = min(profile.least_span, 0.01 * as_height)
        reach = 5 * setback + 20 * least_span
        exits, entries = (
            _within(profile.exits, station - reach, station),
            _within(profile.entries, station, station + reach),
        )
        if setback < _NEAR * profile.least_span and exits[0] < exits[1] and entries[0] < entries[1]:
            yield profile._replace(exits=exits, entries=entries, least_span=float(least_span), level_relief=0.0)
