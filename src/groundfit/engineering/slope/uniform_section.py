"""A uniform slope with whatever acts on it: an earthquake, a surcharge or a water table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from groundfit.core.errors import InputError
from groundfit.engineering.quantities import Quantity, Range
from groundfit.engineering.slope.compiled.records import BISHOP
from groundfit.engineering.slope.critical import find_critical, least_factor
from groundfit.engineering.slope.given import Arc
from groundfit.engineering.slope.lines import as_line, trimmed
from groundfit.engineering.slope.section import Layer, Load, Section
from groundfit.engineering.slope.uniform import BASE, QUANTITIES, Circle, bishop, no_admissible_circle, run_of
from groundfit.engineering.slope.verdict import meets
from groundfit.messages import Option

_DEVIATION = "sd|std|stdev|std_dev|standard_deviation|sigma|σ"
ACTIONS = (
    Quantity(
        "seismic",
        "",
        "k_?h|(horizontal_)?seismic_coefficient(_k_?h)?|(水平)?地震(力|加速度)?系数",
        Range(least=0, below=1),
    ),
    Quantity(
        "surcharge",
        "kPa",
        "q|(crest_)?surcharge(_load|_pressure)?|crest_load|(坡顶)?(超载|堆载|荷载)",
        Range(least=0, most=5_000),
    ),
    Quantity(
        "water_depth",
        "m",
        "(ground_?)?water_table_depth|ground_?water_depth|depth_(to|of)_(the_)?(ground_?)?water(_table)?|(地下)?水位?埋深",
        Range(least=0),
    ),
)
SCATTER = (
    Quantity(
        "cohesion_sd",
        "kPa",
        f"(c|cohesion)_({_DEVIATION})|({_DEVIATION})_(of_)?(c|cohesion)|[黏粘内]聚力标准差",
        Range(least=0),
    ),
    Quantity(
        "friction_sd",
        "°",
        f"(φ|phi|friction(_angle)?)_({_DEVIATION})|({_DEVIATION})_(of_)?(φ|phi|friction(_angle)?)|内?摩擦角标准差",
        Range(least=0),
    ),
)
EXTRAS = (BASE, *ACTIONS, *SCATTER)
_DEEPEST, _WIDEST = 3, 6  # in lengths of the face: the ground that stands for ground without end


def as_section(case: Mapping[str, float]) -> Section:
    """The toe is at the origin. The water table is everywhere the same depth below the ground."""
    height = case["height"]
    run = height * run_of(case["slope_angle"])
    length = math.hypot(run, height)
    left, right = -_WIDEST * length, run + _WIDEST * length
    ground = ((left, 0.0), (0.0, 0.0), (run, height), (right, height))
    water = None
    if "water_depth" in case:
        water = tuple((x, y - case["water_depth"]) for x, y in ground)
    surcharge = case.get("surcharge", 0.0)
    return Section(
        layers=(
            Layer(
                "soil", ground, case["unit_weight"], case["cohesion"], case["friction_angle"], ru=case.get("ru") or None
            ),
        ),
        base=-min(case.get("base_depth", math.inf), _DEEPEST * length),
        water=water,
        seismic=case.get("seismic", 0.0),
        loads=(Load((run, right), (surcharge, surcharge)),) if surcharge else (),
    )


@dataclass(frozen=True)
class Outcome:
    circle: Circle
    bottomless: bool = False  # deeper circles are ever worse, and no firm base stops them
    with_level_water: float = math.nan
    at_loaded_edge: bool = False

    @property
    def factor(self) -> float:
        return self.circle.factor_of_safety

    @property
    def upper_bound(self) -> bool:
        return self.circle.upper_bound or self.bottomless

    def meets(self, target: float) -> bool | None:
        return meets(self.factor, target, self.upper_bound or self.turns_on_water(target))

    def turns_on_water(self, target: float) -> bool:
        """Whether the target is met by one meaning of the water depth, and missed by the other."""
        return self.with_level_water < target <= self.factor


def check_case(case: Mapping[str, float]) -> None:
    if case.get("ru") and "water_depth" in case:
        raise InputError(
            "ru_and_water",
            "Both ru and a water depth give the pore pressure.",
            "Keep one, or set ru to 0.",
            field="water_depth",
        )
    for mean, deviation in (("cohesion", "cohesion_sd"), ("friction_angle", "friction_sd")):
        if case.get(deviation) and not case[mean]:
            raise InputError(
                "zero_cannot_scatter",
                "A strength of 0 cannot scatter.",
                "Give it a mean above 0, or drop {name}.",
                name=Option(deviation),
            )


def _with_level_water(case: Mapping[str, float]) -> float:
    """The factor if the water depth holds at the crest only: the table is level, and seeps out on the face."""
    section = as_section(case)
    level = case["height"] - case["water_depth"]
    left, right = section.ground[[0, -1], 0]
    water = as_line(trimmed(((left, level), (right, level)), section.ground))
    return least_factor(replace(section, water=water), BISHOP, "circle")


def solve_uniform(case: Mapping[str, float]) -> Outcome:
    """By Bishop's method. With nothing acting on it, the closed-form slices give the same answer far sooner."""
    if not (case.get("seismic") or case.get("surcharge") or "water_depth" in case):
        weight, cohesion, friction, angle, height, ru = (case.get(quantity.key, 0.0) for quantity in QUANTITIES)
        return Outcome(bishop(weight, cohesion, friction, angle, height, ru, case.get("base_depth")))

    section = as_section(case)
    critical = find_critical(section, BISHOP, "circle")
    slide = critical.slide
    if slide is None or not isinstance(slide.path, Arc):
        raise no_admissible_circle()
    arc = slide.path
    start, end = sorted((slide.direction * arc.x1, slide.direction * arc.x2))
    circle = Circle(
        slide.factor,
        (slide.direction * arc.centre_x, arc.centre_y),
        arc.radius,
        (start, end),
        critical.rejected() is not None,
    )
    at_the_bottom = slide.outline[:, 1].min() < 0.98 * section.base and case.get("base_depth") != -section.base
    at_the_edge = start < 0.98 * section.ground[0, 0] or end > 0.98 * section.ground[-1, 0]
    bottomless = bool(case.get("seismic") and (at_the_bottom or at_the_edge))
    return Outcome(circle, bottomless, at_loaded_edge=slide.is_at_loaded_edge)


def solve_both_ways(case: Mapping[str, float]) -> Outcome:
    """A water depth has two usual meanings, which can differ by a third in the factor."""
    outcome = solve_uniform(case)
    if "water_depth" not in case or outcome.upper_bound:
        return outcome
    return replace(outcome, with_level_water=_with_level_water(case))
