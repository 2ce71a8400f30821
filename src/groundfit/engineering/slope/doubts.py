"""What a checker should know about a critical slide."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.findings import Finding
from groundfit.engineering.slope.section import Section
from groundfit.engineering.slope.slide import METHOD_TITLES, WHY_INADMISSIBLE, Slide


def _ends(slide: Slide) -> list[float]:
    return sorted((slide.outline[[0, -1], 0].round(2) + 0.0).tolist())


def unsolved_circle(circle: Slide, method: int) -> Finding:
    ends = _ends(circle)
    return Finding(
        "lower_by_bishop",
        "Bishop's method gives only {factor:.3f} on a circle from x = {start:.10g} to {end:.10g}, for which {method} "
        "has no admissible solution: {cause}. That circle governs.",
        "On a steep face, a tension crack often reconciles the methods.",
        factor=circle.factor,
        start=ends[0],
        end=ends[1],
        method=METHOD_TITLES[method],
        cause=WHY_INADMISSIBLE[circle.by(method).solution.status],
    )


def rejected_slide(slide: Slide) -> Finding:
    return Finding(
        "upper_bound",
        "The true factor may be lower. A slide that looks more critical was set aside, because {cause}.",
        "Check the pore pressures near the face, or give the section a tension crack.",
        cause=WHY_INADMISSIBLE[slide.solution.status],
    )


def lower_if_not_circular(shape: Slide) -> Finding:
    return Finding(
        "lower_if_not_circular",
        "A slide that is not circular gives {factor:.3f}, which misses the target.",
        "See it with {option.method:spencer} and {option.surface:any}.",
        factor=shape.factor,
    )


def weak_bearing(section: Section, slide: Slide) -> Finding:
    left, right = np.sort(slide.outline[[0, -1], 0])
    carried = [load.x for load in section.loads if load.x[0] < right and load.x[1] > left]
    start, end = float(np.min(carried)), float(np.max(carried))
    return Finding(
        "weak_bearing",
        "The ground under the load from x = {start:.10g} to {end:.10g} has a factor of only {factor:.3f} against "
        "bearing failure. The slope's verdict does not cover this.",
        "Check the bearing capacity there, or spread the load.",
        start=start,
        end=end,
        factor=slide.factor,
    )


def lower_if_wider(factor: float) -> Finding:
    return Finding(
        "lower_if_wider",
        "If the ground and the layers go on level beyond the section's sides, the factor is only {factor:.3f}.",
        "Extend the section, or set limits if no slide can reach further.",
        factor=factor,
    )


def lower_if_raised(rise: float, factor: float) -> Finding:
    return Finding(
        "lower_if_raised",
        "The surface runs on or just under the top of a stronger layer, and takes that layer's strength. Only "
        "{rise:.2g} m higher, its factor is {factor:.3f}.",
        "If the slide is in the weaker layer, raise the surface into it.",
        rise=rise,
        factor=factor,
    )


def about_the_search(section: Section, slide: Slide) -> Iterator[Finding]:
    left, right = section.ground[[0, -1], 0]
    exit_x, entry_x = slide.outline[[0, -1], 0]
    near = 0.003 * abs(entry_x - exit_x)
    for x, span in ((exit_x, section.limits.exit), (entry_x, section.limits.entry)):
        if (
            min(x - left, right - x) < near
            and np.ptp(section.ground[np.abs(section.ground[:, 0] - x) < near, 1]) < near
        ):
            yield Finding(
                "at_the_edge",
                "The critical slide ends at the edge of the section, at x = {x:.10g}, so a larger one may be worse.",
                "Extend the section on that side.",
                x=round(x, 2) + 0.0,
            )
        elif span and span[1] > span[0] and min(x - span[0], span[1] - x) < near:
            yield Finding(
                "at_a_limit",
                "The critical slide ends on one of your limits, at x = {x:.10g}. Beyond it the factor may be lower.",
                x=round(x, 2) + 0.0,
                warning=False,
            )
    if slide.is_at_loaded_edge:
        yield Finding(
            "loaded_edge",
            "The critical slide is only {depth:.2g} m deep: the edge of the crest breaks away under the load.",
            "Set the load back from the edge. To find the deeper slide, set least_depth in the section's limits.",
            depth=slide.depth,
        )
    elif slide.depth < 0.03 * section.height and not (section.limits.least_depth or slide.is_bearing_failure):
        yield Finding(
            "shallow_slide",
            "The critical slide is only {depth:.2g} m deep: it is ravelling of the surface.",
            "To find the deeper slide, set least_depth in the section's limits.",
            depth=slide.depth,
        )


def about_tension(slide: Slide) -> Iterator[Finding]:
    slices = slide.slices
    pulled = slices["normal"] < -1e-6 * np.abs(slices["normal"]).max()
    share = slices["length"][pulled & (slices["friction"] > 0)].sum() / slices["length"].sum()
    if share > 0.1:
        yield Finding(
            "base_tension",
            "The effective normal force is negative on {share:.0%} of the base. That is kept, and lowers the "
            "strength there.",
            share=share,
            warning=False,
        )


def about_the_shape(slide: Slide, circle: Slide | None) -> Iterator[Finding]:
    if circle and not slide.is_circle and slide.solution.ratio < 0.01 and slide.factor < 0.95 * circle.factor:
        yield Finding(
            "no_interslice_shear",
            "The critical shape bends with almost no shear between its slices, so its factor errs on the low side.",
            "The true one is likely to lie between it and the circle's, {factor:.3f}.",
            factor=circle.factor,
        )
