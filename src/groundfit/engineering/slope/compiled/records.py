"""The flat arrays that the kernels share. Forces are in kN for each metre of slope."""

from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array

BISHOP, SPENCER, MORGENSTERN_PRICE = range(3)

# What became of a trial surface.
ADMISSIBLE, OUT_OF_BOUNDS, NOT_DRIVEN, NO_EQUILIBRIUM, LOCKED_TOE, BASE_TENSION, HANGING, REVERSED_SHEAR = range(8)
MARGIN = 0.03  # a surface that was set aside matters if it would lower the factor by more than this share
LEVEL = 0.1  # ground is level if it is flatter than this, and rises by less than this share of the slope's height
MOST_LOST_TO_TENSION = 0.5  # friction under a negative normal force, as a share of the strength that remains


def _record(numbers: str, indices: str = "") -> np.dtype:
    return np.dtype([(name, "f8") for name in numbers.split()] + [(name, "i8") for name in indices.split()])


# A vertical strip of the section, in which every line is straight. Levels and loads are those at its left edge.
# `face_water` is the level of the water against a vertical step at that edge. Its bands are `first` up to `stop`.
STRIP = _record("left right ground gradient water water_gradient face_water load load_gradient", "first stop")

# One soil in one strip, wholly above or below the water line. A strip's bands run from the top down.
BAND = _record("top gradient", "soil wet")

# `friction` is tan(phi). `ru` is negative where the water line applies. Cohesion grows by `gain` below `datum`.
SOIL = _record("unit_weight saturated_unit_weight cohesion friction ru gain datum")

SLICE = _record(
    "left right x y "  # its sides, and the middle of its base
    "sag "  # how far an arc hangs below that middle
    "length sine cosine "  # of its base, which rises to the right where the sine is positive
    "weight load "  # of its soil, and of the water and surcharge on top
    "push couple "  # the horizontal force out of the slope, and its moment about the middle of the base
    "pore_pressure cohesion friction "
    "driving resisting "  # along the base, with no interslice force and the full strength
    "shape "  # the interslice function at its right side
    "normal thrust",  # once solved: the effective force on the base, and the horizontal force on the right side
    "strip soil",
)


class Profile(NamedTuple):
    """A section as the kernels see it, with room to work in.

    It is passed by value, so measure before adding to it: one more array made the search of shapes 60% slower.
    """

    strips: Array
    bands: Array
    soils: Array
    path: Array  # (station, x, y) of each corner of the ground; a station is a distance along it
    ground: Array  # (strip, left or right edge)
    floors: Array  # (floor, strip, edge): lines that a slide may run along. The first is the firm base.
    seismic: float
    water_unit_weight: float
    crack_depth: float
    crack_water: float
    exits: tuple[float, float]  # the stations between which a slide may leave the ground
    entries: tuple[float, float]
    least_depth: float
    least_span: float
    level_relief: float  # the most that level ground rises over a slide; 0 where no bearing failure is set apart
    bearing_width: float  # if not 0, only bearing failures are sought, which carry at least this width of load
    tolerance: float  # lengths below this are rounding
    slices: Array
    cuts: Array
    points: Array
    angles: Array


class Solution(NamedTuple):
    factor: float
    ratio: float  # lambda: interslice shear over normal force, where the interslice function is 1
    status: int


class Rules(NamedTuple):
    """How trial surfaces are judged."""

    method: int
    slices: int  # about this many, and more where the section changes
    checked: bool = True  # False lets inadmissible solutions through, only to learn whether any would govern


class Imbalance(NamedTuple):
    """The force and moment left over, and their derivatives by the mobilised share 1/F and by lambda."""

    force: float
    force_by_share: float
    force_by_ratio: float
    moment: float
    moment_by_share: float
    moment_by_ratio: float
    least_divisor: float  # not positive once a slice has passed through its singularity
