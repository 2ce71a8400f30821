"""Tells a bearing failure, which a load drives into level ground, from a failure of the slope."""

import math

from groundfit.engineering.slope.compiled.options import entry_point
from groundfit.engineering.slope.compiled.records import LEVEL, Profile


@entry_point
def is_sought(profile: Profile, count: int) -> bool:
    """Whether the slide in `profile.slices` is of the kind that this profile is searched for."""
    if not profile.level_relief:
        return True
    first, last = profile.slices[0], profile.slices[count - 1]
    lowest = first.y - first.sine * first.length / 2  # the exit, which may be at the foot of a vertical face
    highest, loaded_width = -math.inf, 0.0
    for i in range(count):
        piece = profile.slices[i]
        strip = profile.strips[piece.strip]
        for x in (piece.left, piece.right):
            ground = strip.ground + strip.gradient * (x - strip.left)
            lowest, highest = min(lowest, ground), max(highest, ground)
        if strip.load > 0 or strip.load_gradient > 0:
            loaded_width += piece.right - piece.left
    is_level = highest - lowest < min(LEVEL * (last.right - first.left), profile.level_relief)
    if profile.bearing_width:
        return is_level and loaded_width >= profile.bearing_width
    return not (is_level and loaded_width > 0)
