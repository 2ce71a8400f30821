"""One surface, solved: its factor and its slices."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.engineering.slope.circle_search import SLICES
from groundfit.engineering.slope.compiled import records
from groundfit.engineering.slope.compiled.records import Profile, Rules, Solution
from groundfit.engineering.slope.compiled.solve import solve_arc, solve_polyline
from groundfit.engineering.slope.given import Arc, Surface, trim_circle, trim_polyline
from groundfit.engineering.slope.profile import LEFT, RIGHT, build_profile
from groundfit.engineering.slope.section import Section
from groundfit.engineering.slope.verdict import BY_BISHOP
from groundfit.messages import phrase

METHODS = {"bishop": records.BISHOP, "spencer": records.SPENCER, "morgenstern-price": records.MORGENSTERN_PRICE}
METHOD_TITLES = {
    records.BISHOP: BY_BISHOP,
    records.SPENCER: phrase("Spencer's method"),
    records.MORGENSTERN_PRICE: phrase("the Morgenstern-Price method"),
}
WHY_INADMISSIBLE = {
    records.OUT_OF_BOUNDS: phrase("it leaves the soil"),
    records.NOT_DRIVEN: phrase("nothing drives it"),
    records.NO_EQUILIBRIUM: phrase("no forces between the slices bring it to equilibrium"),
    records.LOCKED_TOE: phrase("it rises so steeply at the toe that m-alpha is below 0.2"),
    records.BASE_TENSION: phrase("much of its base would be in tension"),
    records.REVERSED_SHEAR: phrase("the shear between its slices would drive it, and not resist it"),
    records.HANGING: phrase("its slices would hang from one another"),
}


@dataclass(frozen=True, eq=False)
class Slide:
    """`path` and `slices` are in the profile's coordinates; the properties are in the section's."""

    profile: Profile
    direction: int
    method: int
    path: Arc | Array
    solution: Solution
    slices: Array

    @property
    def admissible(self) -> bool:
        return self.solution.status == records.ADMISSIBLE

    @property
    def factor(self) -> float:
        """Infinite where the solution is not admissible."""
        return self.solution.factor if self.admissible else math.inf

    @property
    def is_circle(self) -> bool:
        return isinstance(self.path, Arc)

    @property
    def is_bearing_failure(self) -> bool:
        return bool(self.profile.bearing_width)

    @property
    def is_at_loaded_edge(self) -> bool:
        """Whether it is a small piece of the crest that breaks away under a load."""
        scale = np.ptp(self.profile.path[:, 2])
        is_loaded = self.profile.strips["load"][self.slices["strip"]].any()
        return bool(is_loaded and np.ptp(self.outline, axis=0).max() < 0.1 * scale and not self.is_bearing_failure)

    @cached_property
    def outline(self) -> Array:
        """The (x, y) of the surface at each side of a slice, from the exit to the entry."""
        slices = self.slices
        rise = slices["sine"] * slices["length"] / 2
        x = np.append(slices["left"], slices["right"][-1])
        return np.column_stack([self.direction * x, np.append(slices["y"] - rise, slices["y"][-1] + rise[-1])])

    @property
    def depth(self) -> float:
        """Its greatest, measured vertically."""
        strips = self.profile.strips[self.slices["strip"]]
        return float(
            (strips["ground"] + strips["gradient"] * (self.slices["x"] - strips["left"]) - self.slices["y"]).max()
        )

    @cached_property
    def surface(self) -> Surface:
        """As it can be given back to `analyse`."""
        if not isinstance(self.path, Arc):
            points = self.path.copy()
            hair = 1e-8 * np.ptp(points[:, 0])  # out of the ground, so that other programs see both ends cross it
            for end, inner, upward in ((0, 1, (-hair, hair)), (-1, -2, (0, hair))):
                outward = self.path[end] - self.path[inner]
                x, y = points[end] + hair * outward / abs(outward[0])
                # Along its own line if that leaves the ground, since a lift could take it out of a thin seam.
                is_out = y > np.interp(x, *self.profile.path[:, 1:].T)
                points[end] = (x, y) if is_out else points[end] + upward
            return {"points": (points * (self.direction, 1))[:: self.direction].tolist()}
        arc = self.path
        surface: Surface = {"circle": [self.direction * arc.centre_x, arc.centre_y, arc.radius]}
        try:
            plain = np.allclose(trim_circle(self.profile, surface, self.direction), arc, 0, 1e-4 * (arc.x2 - arc.x1))
        except InputError:
            plain = False
        if not plain:
            surface["ends"] = sorted([self.direction * arc.x1, self.direction * arc.x2])
        return surface

    def by(self, method: int) -> "Slide":
        """The same surface by another method."""
        return solve(self.profile, self.direction, method, self.path)


def solve(profile: Profile, direction: int, method: int, path: Arc | Array) -> Slide:
    rules = Rules(method, SLICES)
    if isinstance(path, Arc):
        solution, count = solve_arc(profile, rules, *path)
    else:
        profile.points[: len(path)] = path
        solution, count = solve_polyline(profile, rules, len(path), True)
    return Slide(profile, direction, method, path, solution, profile.slices[:count].copy())


def given_slide(section: Section, method: int, surface: Surface) -> Slide:
    """It slides towards its lower end, or if its ends are nearly level, the way that it is driven harder."""
    trim = trim_circle if "circle" in surface else trim_polyline
    slides: list[Slide] = []
    errors: list[InputError] = []
    for direction in (LEFT, RIGHT):
        profile = build_profile(section, direction)
        try:
            slides.append(solve(profile, direction, method, trim(profile, surface, direction)))
        except InputError as error:
            errors.append(error)
    slides = [slide for slide in slides if len(slide.slices)]
    downhill = []
    for slide in slides:
        run, rise = slide.outline[-1] - slide.outline[0]
        if rise + slide.profile.crack_depth > -0.1 * abs(run):
            downhill.append(slide)
    if errors and not downhill:
        raise max(errors, key=lambda error: error.code != "surface_misses")
    if not slides:
        raise inadmissible(method, records.OUT_OF_BOUNDS)
    return max(downhill or slides, key=_turning)


def _turning(slide: Slide) -> float:
    return float((slide.slices["driving"] / np.maximum(slide.slices["cosine"], 0.2)).sum())


def inadmissible(method: int, status: int) -> InputError:
    return InputError(
        "inadmissible",
        "This surface has no admissible solution by {method}: {cause}.",
        "Try another {option.method}, or search with {option.surface:circle}.",
        field="surface",
        method=METHOD_TITLES[method],
        cause=WHY_INADMISSIBLE[status],
    )
