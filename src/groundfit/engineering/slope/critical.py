"""The one slide that governs a section, over both directions and every kind of surface."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from groundfit.core.sample import Array
from groundfit.engineering.slope.circle_search import SLICES, CircleSearch, Grid, circle_grid, refined, search_circles
from groundfit.engineering.slope.compiled.circles import trial_arc
from groundfit.engineering.slope.compiled.records import BASE_TENSION, BISHOP, MARGIN, SPENCER, Profile, Rules
from groundfit.engineering.slope.given import Arc, Surface
from groundfit.engineering.slope.layer_slides import slides_on_tops
from groundfit.engineering.slope.loaded_ground import bearing_profile, loaded_crests
from groundfit.engineering.slope.profile import LEFT, RIGHT, build_profile, directions
from groundfit.engineering.slope.section import Section
from groundfit.engineering.slope.shape_search import Shape, points_of, search_shapes, search_shapes_near
from groundfit.engineering.slope.slide import Slide, given_slide, solve

SurfaceChoice = Literal["circle", "any"] | Surface
_ALLOWANCE = 0.8  # for a search that was not exact


def method_for_shapes(method: int) -> int:
    """Bishop's method holds only for circles."""
    return SPENCER if method == BISHOP else method


class Face(NamedTuple):
    """What the searches found in one direction."""

    profile: Profile
    direction: int
    grid: Grid
    circles: CircleSearch
    shapes: list[Shape]  # the best first, then its rivals
    on_tops: list[Slide]

    def circle(self, trial: Array, method: int) -> Slide:
        return solve(self.profile, self.direction, method, Arc(*trial_arc(self.profile, trial)))

    def polyline(self, shape: Shape, method: int) -> Slide:
        return solve(self.profile, self.direction, method_for_shapes(method), points_of(self.profile, shape.corners))

    def polylines(self, method: int) -> list[Slide]:
        """Rivals are solved too, in case the best shape is not admissible with the final slices."""
        slides = [self.polyline(shape, method) for shape in self.shapes] + self.on_tops
        return [slide for slide in slides if slide.solution.ratio >= 0]  # as in the search of shapes

    @property
    def least(self) -> float:
        others = [shape.factor for shape in self.shapes] + [slide.factor for slide in self.on_tops]
        return min(self.circles.found.least, self.circles.screened.least, *others)

    def least_possible(self, soils: Array) -> float:
        """A bound on the factor for other soils: it falls no faster than the strength that falls most."""
        own = self.profile.soils
        if not math.isfinite(self.least) or (soils["unit_weight"] != own["unit_weight"]).any():
            return 0.0
        shares = [new / old for key in ("cohesion", "friction") for new, old in zip(soils[key], own[key]) if old]
        return _ALLOWANCE * self.least * min([1.0, *shares])

    def with_shapes(self, method: int) -> "Face":
        method = method_for_shapes(method)
        shapes = search_shapes(self.profile, self.grid, self.circles, method)
        # A search by Morgenstern and Price's method alone can miss a small block that a crack cuts off.
        if method != SPENCER and (starts := search_shapes(self.profile, self.grid, self.circles, SPENCER)):
            shapes += search_shapes_near(self.profile, starts, self.circles, method)
            shapes.sort(key=lambda shape: shape.factor)
        return self._replace(shapes=shapes, on_tops=list(slides_on_tops(self.profile, self.direction, method)))

    def with_soils(self, soils: Array, method: int) -> "Face":
        """Circles are searched afresh. Other shapes start from them, and from every mechanism found before."""
        profile = self.profile._replace(soils=soils)
        circles = search_circles(profile, self.grid, method)
        method = method_for_shapes(method)
        shapes = search_shapes_near(profile, self.shapes, circles, method) if self.shapes else []
        on_tops = [solve(profile, self.direction, method, slide.path) for slide in self.on_tops]
        return Face(profile, self.direction, self.grid, circles, shapes, on_tops)


def face_with_circles(profile: Profile, direction: int, method: int) -> Face:
    grid = circle_grid(profile)
    return Face(profile, direction, grid, search_circles(profile, grid, method), [], [])


def _lowest(slides: Iterable[Slide | None]) -> Slide | None:
    return min((slide for slide in slides if slide and slide.admissible), key=lambda slide: slide.factor, default=None)


@dataclass(frozen=True, eq=False)
class Critical:
    """`slide` governs. `circle`, `shape` and `unsolved` are the candidates for it."""

    method: int
    faces: list[Face]
    prefers_circles: bool = False
    given: Slide | None = None  # in place of any search

    @cached_property
    def circle(self) -> Slide | None:
        return _lowest(
            face.circle(trial, self.method) for face in self.faces for trial in face.circles.found.trials[:1]
        )

    @cached_property
    def shape(self) -> Slide | None:
        return _lowest(slide for face in self.faces for slide in face.polylines(self.method))

    @cached_property
    def _solved(self) -> Slide | None:
        circle, shape = self.circle, self.shape
        if self.prefers_circles and circle and shape:
            alike = min(circle.factor, circle.by(shape.method).factor)  # so that only the shapes are compared
            return shape if shape.factor < (1 - MARGIN) * alike else circle
        return _lowest([circle, shape, self.given])

    @cached_property
    def unsolved(self) -> Slide | None:
        """By Bishop's method, a circle that is clearly lower still, and that the method asked for cannot solve."""
        factor = self._solved.factor if self._solved else math.inf
        found = []
        for face in self.faces:
            if self.method != BISHOP and face.circles.screened.least < (1 - MARGIN) * factor:
                best = refined(face.profile, Rules(BISHOP, SLICES), face.circles.screened.trials[:1], 0.01, 0.0005)
                found += [face.circle(trial, BISHOP) for trial in best.trials]
        return _lowest(slide for slide in found if slide.factor < factor and not slide.by(self.method).admissible)

    @property
    def slide(self) -> Slide | None:
        return self.unsolved or self._solved

    @property
    def factor(self) -> float:
        """Infinite if no surface is admissible."""
        return self.slide.factor if self.slide else math.inf

    def rejected(self) -> Slide | None:
        """A slide that would be clearly lower than the governing one, if its solution were admissible."""
        clearly_lower = (1 - MARGIN) * self.factor
        for face in self.faces:
            for slide in face.on_tops:
                if slide.solution.status == BASE_TENSION and slide.solution.factor < clearly_lower:
                    return slide
            for shape in face.shapes:
                if shape.factor < clearly_lower and not (slide := face.polyline(shape, self.method)).admissible:
                    return slide
            unchecked = refined(
                face.profile, Rules(self.method, SLICES, checked=False), face.circles.found.trials[:1], 0.02, 0.005
            )
            if unchecked.least < clearly_lower:
                slide = face.circle(unchecked.trials[0], self.method)
                if not slide.admissible:
                    return slide
        return None

    def with_soils(self, soils: Array) -> float:
        """The factor for other strengths and weights. A direction is skipped where it cannot govern."""
        if given := self.given:
            return solve(given.profile._replace(soils=soils), given.direction, self.method, given.path).factor
        faces: list[Face] = []
        for face in sorted(self.faces, key=lambda face: face.least):
            if not faces or face.least_possible(soils) <= min(searched.least for searched in faces):
                faces.append(face.with_soils(soils, self.method))
        return replace(self, faces=faces).factor


def _tries_shapes(section: Section, surface: SurfaceChoice) -> bool:
    """Layers are never left to circles alone, which a slide along a weak one escapes."""
    return surface == "any" or len(section.layers) > 1


def find_bearing(section: Section, method: int, surface: SurfaceChoice) -> Critical:
    """The worst failure of level ground under a load."""
    faces = [face_with_circles(bearing_profile(section, way), way, method) for way in (LEFT, RIGHT)]
    weaker, stronger = sorted(faces, key=lambda face: face.least)
    if _tries_shapes(section, surface):
        weaker = weaker.with_shapes(method)
    return Critical(method, [weaker, stronger], surface == "circle")


def find_critical(section: Section, method: int, surface: SurfaceChoice) -> Critical:
    if not isinstance(surface, str):
        return Critical(method, [], given=given_slide(section, method, surface))
    faces = []
    for direction in directions(section):
        whole = build_profile(section, direction)
        for profile in (whole, *loaded_crests(whole)):
            face = face_with_circles(profile, direction, method)
            faces.append(face.with_shapes(method) if _tries_shapes(section, surface) else face)
    critical = Critical(method, faces, surface == "circle")
    if section.loads and (section.is_level or critical.slide is None):  # there is no slope, so the loads are what fail
        return replace(critical, faces=faces + find_bearing(section, method, surface).faces)
    return critical


def least_factor(section: Section, method: int, surface: SurfaceChoice) -> float:
    """That of the governing slide. Infinite if no surface is admissible."""
    return find_critical(section, method, surface).factor
