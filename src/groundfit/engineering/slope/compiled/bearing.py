"""Tells a bearing failure, which a load drives into level ground, from a failure of the slope."""

import math

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.options import entry_point
from groundfit.engineering.slope.compiled.records import LEVEL


@entry_point
def is_sought(slices: Array, count: int, strips: Array, level_relief: float, bearing_width: float) -> bool:
    """Whether a slide is of the kind that is searched for. The arguments are those of its profile."""
    if not level_relief:
        return True
    first, last = slices[0], slices[count - 1]
    lowest = first.y - first.sine * first.length / 2  # the exit, which may be at the foot of a vertical face
    highest, loaded_width = -math.inf, 0.0
    for i in range(count):
        piece = slices[i]
        strip = strips[piece.strip]
        for x in (piece.left, piece.right):
            ground = strip.ground + strip.gradient * (x - strip.left)
            lowest, highest = min(lowest, ground), max(highest, ground)
        if strip.load > 0 or strip.load_gradient > 0:
            loaded_width += piece.right - piece.left
    is_level = highest - lowest < min(LEVEL * (last.right - first.left), level_relief)
    if bearing_width:
        return is_level and loaded_width >= bearing_width
    return not (is_level and loaded_width > 0)
