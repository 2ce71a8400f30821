"""The steepest face that meets a target. A face is only ever cut, so the layers stay where they are."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.engineering.slope.lines import Line, as_line, highest, main_corners, trimmed
from groundfit.engineering.slope.profile import RIGHT, directions, mirrored
from groundfit.engineering.slope.reliability import Factor
from groundfit.engineering.slope.section import Limits, Load, Section, Span
from groundfit.engineering.slope.slide import Slide
from groundfit.engineering.slope.thresholds import crossing

FLATTEST, STEEPEST = 5.0, 89.0


@dataclass(frozen=True)
class SteepestFace:
    """Angles are overall, from the toe to the crest."""

    toe: tuple[float, float]
    crest: tuple[float, float]
    present_angle: float
    angle: float | None  # None if even the flattest misses the target
    section: Section | None  # cut to that angle
    other: "OtherFace | None" = None  # with it, the angle mends this face but not the whole section


@dataclass(frozen=True)
class OtherFace:
    """A face that still misses the target once the critical one is cut. Each x is in the section as it was given."""

    toe: float
    crest: float
    factor: float


def _toe_and_crest(slide: Slide, height: float) -> tuple[Array, Array]:
    """The ends of the steep ground between the low point before the slide's entry and the high point after its exit."""
    ground, slices = slide.profile.path[:, 1:], slide.slices
    roughness = 0.01 * height
    ground = ground[main_corners(ground, 30, 3 * roughness)]
    first = max(int(np.searchsorted(ground[:, 0], slices["left"][0])) - 1, 0)
    last = min(int(np.searchsorted(ground[:, 0], slices["right"][-1], "right")), len(ground) - 1)
    while first and ground[first - 1, 1] <= ground[first, 1] + roughness:
        first -= 1
    while last + 1 < len(ground) and ground[last + 1, 1] >= ground[last, 1] - roughness:
        last += 1
    steps = np.diff(ground[first : last + 1], axis=0)
    angles = np.degrees(np.arctan2(steps[:, 1], steps[:, 0]))
    if angles.max() <= 0 or slide.is_bearing_failure:
        raise InputError(
            "no_face", "The critical slide is not on a face, so there is none to cut.", "Drop {option.steepest}."
        )
    steep = first + np.flatnonzero(angles >= min(0.5 * angles.max(), 15))
    return ground[steep[0]], ground[steep[-1] + 1]


def _widened(line: Line, at: float, by: float) -> Array:
    """With a level piece put in at an x."""
    points = np.array(line)
    if not points[0, 0] < at <= points[-1, 0]:
        return points + np.array([by if points[0, 0] >= at else 0, 0])
    after = int(np.searchsorted(points[:, 0], at))
    level = np.interp(at, *points[after - 1 : after + 1].T)
    return np.vstack([points[:after], (at, level), (at + by, level), points[after:] + np.array([by, 0])])


def cut_face(section: Section, toe: Array, crest: Array, angle: float) -> Section:
    """A face that rises to the right, flattened about its toe or steepened about its crest.

    Loads and limits move with the ground. To make room for a flatter face, the top of the slope is widened.
    """
    ground = section.ground
    run, rise = crest - toe
    extra = rise / math.tan(math.radians(angle)) - run
    shifts = (0.0, extra) if extra > 0 else (-extra, 0.0)
    along = np.interp(ground[:, 0], (toe[0], crest[0]), (0, 1))
    if extra > 0:  # by height, so that benches keep their width and a vertical step leans back too
        on_face = (ground[:, 0] >= toe[0]) & (ground[:, 0] <= crest[0])
        along = np.maximum.accumulate(np.where(on_face, (ground[:, 1] - toe[1]) / rise, along))
    moves = np.interp(along, (0, 1), shifts)
    new_ground = np.column_stack([ground[:, 0] + moves, ground[:, 1]])
    if extra < 0:
        new_ground = np.vstack([ground[0], new_ground])
    behind = ground[ground[:, 0] >= crest[0]]
    summit = behind[behind[:, 1] >= behind[:, 1].max() - 0.03 * rise][-1, 0]

    def cut(line: Line, ceiling: Array) -> Line:
        return as_line(trimmed(_widened(line, summit, extra) if extra > 0 else line, ceiling))

    def moved(span: Span) -> Span:
        start, end = np.add(span, np.interp(span, ground[:, 0], moves)).tolist()
        return start, end

    water = section.water
    if water:  # seepage comes out on the new face, and a pond keeps its level
        pond = np.interp(toe[0], *np.transpose(water))
        water = cut(water, highest([new_ground, ((new_ground[0, 0], pond), (new_ground[-1, 0], pond))]))
    limits = section.limits
    return replace(
        section,
        layers=tuple(replace(layer, top=cut(layer.top, new_ground)) for layer in section.layers),
        water=water,
        loads=tuple(Load(moved(load.x), load.pressure) for load in section.loads),
        limits=replace(limits, entry=limits.entry and moved(limits.entry), exit=limits.exit and moved(limits.exit)),
    )


def _limited_to_face(section: Section, toe: Array, crest: Array) -> Section:
    """Only slides that take in some of this face, which rises to the right."""
    left, right = section.ground[[0, -1], 0].tolist()
    entry, exits = section.limits.entry or (left, right), section.limits.exit or (left, right)
    limits = Limits(
        (min(max(entry[0], float(toe[0])), entry[1]), entry[1]),
        (exits[0], max(min(exits[1], float(crest[0])), exits[0])),
        section.limits.least_depth,
    )
    return replace(section, limits=limits)


def _steepest_angle(factor_at: Callable[[float], float], present: float, meets: bool, target: float) -> float | None:
    if not meets:
        found = crossing(factor_at, min(FLATTEST, present), present, target, 0.05)
    elif factor_at(STEEPEST) >= target:
        found = max(STEEPEST, present)
    else:
        found = crossing(factor_at, present, STEEPEST, target, 0.05) or present
    return _rounded_down(factor_at, found, target)


def _rounded_down(factor_at: Callable[[float], float], angle: float | None, target: float) -> float | None:
    """The angle is given to a tenth of a degree, and it is that rounded angle which must meet the target."""
    tenths = range(math.floor(10 * (angle or 0)), 0, -1)
    return next((tenth / 10 for tenth in tenths[:10] if factor_at(tenth / 10) >= target), None)


def _other_face(slide: Slide, direction: int, toe: Array, crest: Array, angle: float) -> OtherFace | None:
    """The face of a slide in the cut section, unless that is the face which was cut."""
    cut_crest = toe[0] + (crest[1] - toe[1]) / math.tan(math.radians(angle))
    try:
        ends = _toe_and_crest(slide, crest[1] - toe[1])
    except InputError:  # it is on no face
        return None
    x = slide.direction * direction * np.array([end[0] for end in ends])  # turned as the cut face is
    if slide.direction == direction and x.min() < cut_crest and x.max() > toe[0]:
        return None
    if x.mean() > toe[0]:  # the cut moved it
        x -= cut_crest - crest[0]
    return OtherFace(direction * float(x[0]), direction * float(x[1]), slide.factor)


def steepest_face(
    section: Section, slide: Slide, factor: Factor, governing: Callable[[Section], Slide | None], target: float
) -> SteepestFace:
    """Of the face that the critical slide is on. The whole section must then meet the target, if that can be."""
    toe, crest = _toe_and_crest(slide, section.height)
    present = math.degrees(math.atan2(crest[1] - toe[1], crest[0] - toe[0]))
    ends = [(slide.direction * float(x), float(y)) for x, y in (toe, crest)]

    def turned(own: Section) -> Section:
        return mirrored(own) if slide.direction == RIGHT else own

    def cut(angle: float) -> Section:
        return turned(cut_face(turned(section), toe, crest, angle))

    def own_factor(angle: float) -> float:
        return factor(turned(cut_face(_limited_to_face(turned(section), toe, crest), toe, crest, angle)))

    @cache
    def whole_factor(angle: float) -> float:
        return factor(cut(angle))

    meets = factor(section) >= target
    angle = _steepest_angle(whole_factor, present, meets, target)
    if angle and not meets and len(directions(section)) > 1:
        # Another face that only just passes may dip below the target by the search's noise, and mislead the bisection.
        own = _steepest_angle(own_factor, present, False, target)
        if own and own > angle + 1:
            angle = _rounded_down(whole_factor, own, target) or angle
    if angle:
        return SteepestFace(ends[0], ends[1], present, angle, cut(angle))
    if (angle := _steepest_angle(own_factor, present, False, target)) and (left := governing(cut(angle))):
        if whole_factor(angle) >= target:  # only a flatter cut brings in some other slide
            return SteepestFace(ends[0], ends[1], present, angle, cut(angle))
        if other := _other_face(left, slide.direction, toe, crest, angle):
            return SteepestFace(ends[0], ends[1], present, angle, cut(angle), other)
    return SteepestFace(ends[0], ends[1], present, None, None)
