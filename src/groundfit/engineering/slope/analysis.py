"""The analysis of a section."""

import math
from collections.abc import Mapping
from dataclasses import replace

from groundfit.core.errors import InputError, require_whole, unknown
from groundfit.core.findings import Finding
from groundfit.engineering.slope import doubts, reliability
from groundfit.engineering.slope.compiled.records import BISHOP, MARGIN
from groundfit.engineering.slope.critical import SurfaceChoice, find_bearing, find_critical, least_factor
from groundfit.engineering.slope.face import steepest_face
from groundfit.engineering.slope.given import read_surface
from groundfit.engineering.slope.result import Analysis
from groundfit.engineering.slope.section import Limits, Section
from groundfit.engineering.slope.section_checks import section_findings
from groundfit.engineering.slope.section_reading import SectionLike, read_section
from groundfit.engineering.slope.slide import METHODS, Slide, inadmissible
from groundfit.engineering.slope.thresholds import back_analysis, yield_coefficient
from groundfit.engineering.slope.verdict import TARGET, check_target
from groundfit.engineering.slope.widening import widened
from groundfit.messages import Option

MOST_DRAWS = 100_000
_HAIR = 1e-3  # of the height: how closely a surface is read off a drawing
_NEGLIGIBLE = 0.005  # of a factor: two searches of one slope may differ by this much


def read_choices(method: str, surface: str | Mapping[str, object] | None) -> tuple[int, SurfaceChoice]:
    if method not in METHODS:
        raise unknown("method", method, METHODS, "method")
    if surface is None:
        surface = "circle" if METHODS[method] == BISHOP else "any"
    choice: SurfaceChoice = "circle" if surface == "circle" else "any" if surface == "any" else read_surface(surface)
    if METHODS[method] == BISHOP and choice != "circle" and "circle" not in choice:
        raise InputError(
            "bishop_needs_circles",
            "Bishop's method holds only for circles.",
            "Use {option.method:spencer}, or {option.surface:circle}.",
        )
    return METHODS[method], choice


def _factor_if_raised(section: Section, slide: Slide, rise: float) -> float:
    points = [[x, y + rise] for x, y in slide.surface["points"]]
    try:
        return least_factor(section, slide.method, {"points": points})
    except InputError:  # it no longer cuts out a mass
        return math.inf


def _analysed(section: Section, method: int, choice: SurfaceChoice, target: float) -> Analysis:
    critical = find_critical(section, method, choice)
    slide = critical.slide
    if slide is None:
        if given := critical.given:
            raise inadmissible(given.method, given.solution.status)
        raise InputError(
            "no_slide",
            "No surface in this section has an admissible solution. Either nothing drives a slide, or the limits, "
            "the crack and the base leave no room for one.",
            "Check those, and that there is ground in front of any vertical face.",
        )
    findings = section_findings(section)
    rejected = critical.rejected()
    if critical.unsolved:
        findings.append(doubts.unsolved_circle(slide, method))
    if rejected:
        findings.append(doubts.rejected_slide(rejected))
    if critical.faces:
        findings += [*doubts.about_the_search(section, slide), *doubts.about_the_shape(slide, critical.circle)]
    elif section.limits != Limits():
        findings.append(
            Finding(
                "limits_unused", "The section's limits apply to searches, and not to a given surface.", warning=False
            )
        )
    findings += doubts.about_tension(slide)
    upper_bound = bool(rejected)
    if critical.shape and critical.shape.factor < target <= slide.factor:
        findings.append(doubts.lower_if_not_circular(critical.shape))
        upper_bound = True
    if any(finding.code == "at_the_edge" for finding in findings):
        wider = least_factor(widened(section), method, choice)
        if wider < (1 - _NEGLIGIBLE) * slide.factor:
            findings.append(doubts.lower_if_wider(wider))
            upper_bound = upper_bound or wider < target
    if not critical.faces and not slide.is_circle and len(section.layers) > 1:
        rise = _HAIR * section.height
        raised = _factor_if_raised(section, slide, rise)
        if raised < (1 - MARGIN) * slide.factor:
            findings.append(doubts.lower_if_raised(rise, raised))
            upper_bound = raised < target
    return Analysis(section, target, critical, slide, findings, upper_bound)


def _with_bearing(found: Analysis, choice: SurfaceChoice) -> Analysis:
    """Beside a slope's own failure, that of level ground under its loads."""
    if not (found.searched and found.section.loads) or found.slide.is_bearing_failure:
        return found
    bearing = find_bearing(found.section, found.critical.method, choice).slide
    if bearing and bearing.factor < found.target:
        found.findings.append(doubts.weak_bearing(found.section, bearing))
    return replace(found, bearing=bearing)


def _draws(section: Section, draws: int | None) -> int:
    scatters = bool(reliability.scattered(section))
    if draws is None:
        return reliability.DRAWS if scatters else 0
    if draws and not scatters:
        raise InputError(
            "nothing_scatters",
            "{option.draws} needs some scatter to draw from.",
            "Give a layer a cohesion_sd, friction_sd or unit_weight_sd.",
        )
    return require_whole(Option("draws"), draws, 10, MOST_DRAWS) if draws else 0


def analyse(
    section: SectionLike,
    method: str = "spencer",
    surface: str | Mapping[str, object] | None = None,
    *,
    target: float = TARGET,
    draws: int | None = None,
    sensitivity: bool = False,
    yield_seismic: bool = False,
    back_analyse: str | None = None,
    steepest: bool = False,
    seed: int = 0,
    progress: reliability.Progress | None = None,
) -> Analysis:
    """A section's factor of safety, by limit equilibrium. Units are m, kN/m3, kPa and degrees.

    Args:
        section: A TOML file, a workbook, the same content as a dict, or a `Section`.
        method: `bishop`, `spencer` or `morgenstern-price`.
        surface: `any` searches circles and every other shape. It is the default, except with Bishop's method.
            With `circle`, another shape governs only a layered section, and only if it is over 3% lower. Or give a
            surface, as `{"circle": [x, y, radius]}` or `{"points": [[x, y], ...]}`.
        target: The factor of safety to meet.
        draws: For the probability of failure. By default 1,000 if a layer has a standard deviation; 0 skips it.
        sensitivity: Find which parameter matters.
        yield_seismic: Find the seismic coefficient at which the factor is 1.
        back_analyse: The name of a layer. Find its strengths at which the factor is 1.
        steepest: Find the steepest cut of the critical face that meets the target.
        seed: Of the draws. The searches give the same answer every time.
        progress: Called with the number of draws done, and of all.

    >>> soil = {"top": [[0, 0], [10, 0], [30, 10], [50, 10]], "unit_weight": 20, "cohesion": 3, "friction_angle": 19.6}
    >>> round(analyse({"base": -5, "layer": [soil]}).factor_of_safety, 2)
    0.98
    """
    number, choice = read_choices(method, surface)
    section = read_section(section)
    draws, seed = _draws(section, draws), require_whole(Option("seed"), seed, 0)
    if steepest and not isinstance(choice, str):
        raise InputError(
            "steepest_needs_search",
            "{option.steepest} moves the ground, so it cannot keep a given surface.",
            "Use {option.surface:any}.",
        )
    target = check_target(target)
    found = _with_bearing(_analysed(section, number, choice, target), choice)

    def factor(changed: Section) -> float:
        return least_factor(changed, number, choice)

    def proven_factor(changed: Section) -> float:
        """An upper bound counts as a miss, so that a cut is advised only if its own analysis would pass it."""
        try:
            cut = _analysed(changed, number, choice, target)
        except InputError:  # nothing slides, so there is no verdict
            return 0.0
        return cut.factor_of_safety if cut.meets_target is not None else 0.95 * target

    def governing(changed: Section) -> Slide | None:
        return find_critical(changed, number, choice).slide

    if back_analyse is not None:
        found = replace(found, back_analysis=back_analysis(section, factor, back_analyse))
    if steepest:
        found = replace(found, steepest_face=steepest_face(section, found.slide, proven_factor, governing, target))
    if sensitivity:
        found = replace(found, sensitivity=reliability.sensitivity(section, factor))
    if yield_seismic:
        found = replace(found, yield_seismic=yield_coefficient(section, factor))
    if draws:
        chance = reliability.probability(section, found.critical, draws, seed, progress)
        found = replace(found, probability=chance)
        if chance.unsolved:
            found.findings.append(
                Finding(
                    "unsolved_draws",
                    "{number} of the draws have no admissible solution. They are counted as failures.",
                    number=chance.unsolved,
                )
            )
    return found
