"""A slope's section to scale, its slide, and the studies of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.sample import Array
from groundfit.messages import tr
from groundfit.report.figures.style import BLUE, GREY, PAGE, RED, SKY, Chart, chart, drawing, label, legend_below

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from groundfit.engineering.slope.job import Assessment
    from groundfit.engineering.slope.reliability import Probability
    from groundfit.engineering.slope.result import Analysis
    from groundfit.engineering.slope.section import Section
    from groundfit.engineering.slope.section_reading import SectionLike

_SOILS = "#EADFC8", "#B5A06B", "#D5E0C3", "#D9B99B", "#C5C9D3", "#F3E6A1", "#A9BFA3", "#D8C3D3"


def _soil_label(section: Section, index: int) -> str:
    layer = section.layers[index]
    text = f"{label(layer.name, 24, 1)}: γ {layer.unit_weight:g} kN/m³"
    text += f", c {layer.cohesion:g} kPa, φ {layer.friction_angle:g}°"
    if layer.cohesion_gain:
        text += f", +{layer.cohesion_gain.per_metre:g} kPa/m"
    text = text if layer.ru is None else f"{text}, ru {layer.ru:g}"
    return text.lstrip("_")  # the legend would hide it


def _draw_soils(ax: Axes, section: Section, bottom: float) -> None:
    from groundfit.engineering.slope.lines import strip_edges
    from groundfit.engineering.slope.section import layer_tops

    edges = strip_edges([layer.top for layer in section.layers])
    x = np.repeat(edges, 2)[1:-1]
    tops = layer_tops(section, edges).reshape(len(section.layers), -1)
    for index, top in enumerate(tops):  # each is painted over by the next
        colour = _SOILS[index % len(_SOILS)]
        ax.fill_between(
            x, top, bottom, facecolor=colour, edgecolor=GREY, linewidth=0.3, label=_soil_label(section, index)
        )
    if section.base > bottom:
        firm = np.minimum(tops[0], section.base)
        ax.fill_between(
            x, firm, bottom, facecolor="#DDDDDD", hatch="///", edgecolor=GREY, linewidth=0, label=tr("Firm base")
        )
    ax.plot(*section.ground.T, color="black", linewidth=1)


def _draw_water(ax: Axes, section: Section) -> None:
    from groundfit.engineering.slope.lines import levels, strip_edges

    if not section.water:
        return
    edges = strip_edges([section.water, section.ground])
    x = np.repeat(edges, 2)[1:-1]
    water, ground = (levels(line, edges).ravel() for line in (section.water, section.ground))
    ax.fill_between(x, ground, np.maximum(water, ground), facecolor=SKY, alpha=0.45, linewidth=0)
    ax.plot(x, water, "--", color=BLUE, linewidth=1, label=tr("Water line"))


def _draw_loads(ax: Axes, section: Section, left: float, right: float) -> None:
    greatest = max((max(load.pressure) for load in section.loads), default=0) or 1
    for load in section.loads:
        x = np.linspace(max(load.x[0], left), min(load.x[1], right), 60)
        ground = np.interp(x, *section.ground.T)
        top = ground + 0.025 * (right - left) * np.interp(x, load.x, load.pressure) / greatest
        ax.fill_between(x, ground, top, facecolor="none", hatch="||||", edgecolor=GREY, linewidth=0.6)
        text = "–".join(dict.fromkeys(f"{pressure:g}" for pressure in load.pressure))
        ax.annotate(f"{text} kPa", (x.mean(), top.max()), (0, 2), textcoords="offset points", ha="center", fontsize=7)


def _section_chart(
    section: Section, numbers: dict[str, Array], window: tuple[float, float, float] | None = None
) -> tuple[Chart, Axes]:
    """To scale. `window` is the left, right and bottom of the part to show."""
    ground = section.ground
    left, right, bottom = window or (
        ground[0, 0],
        ground[-1, 0],
        min(section.base, ground[:, 1].min()) - 0.03 * np.ptp(ground[:, 0]),
    )
    top = max(ground[:, 1].max(), *(y for _, y in section.water or ground)) + 0.07 * (right - left)
    legend_rows = (len(section.layers) + 6) // 2
    height = min(0.9 * PAGE * (top - bottom) / (right - left), 5) + 0.7 + 0.16 * legend_rows
    figure, ax = chart(numbers, PAGE, height)
    _draw_soils(ax, section, bottom)
    _draw_water(ax, section)
    _draw_loads(ax, section, left, right)
    if section.seismic:
        ax.set_title(tr("Seismic coefficient {value:g}", value=section.seismic), loc="right")
    for span, name, style in (
        (section.limits.entry, tr("Limits of entry"), "v"),
        (section.limits.exit, tr("Limits of exit"), "^"),
    ):
        if span:
            ax.plot(span, np.interp(span, *ground.T), style, color="black", markersize=5, label=name)
    ax.set(aspect="equal", xlim=(left, right), ylim=(bottom, top), xlabel="x (m)", ylabel=tr("Elevation (m)"))
    ax.ticklabel_format(useOffset=False, style="plain")  # survey coordinates are read whole
    return figure, ax


def _draw_slide(ax: Axes, section: Section, outline: Array, name: str) -> None:
    """`outline` runs from the exit to the entry, where any crack rises to the ground."""
    sides = np.interp(outline[:, 0], *section.ground.T)
    ax.vlines(outline[1:-1, 0], outline[1:-1, 1], sides[1:-1], color=RED, linewidth=0.3, alpha=0.6)
    ax.plot(*outline.T, color=RED, linewidth=1.8, label=name)
    if np.ptp(outline, axis=0).max() < 0.02 * np.ptp(ax.get_xlim()):  # too small to see at this scale
        ax.plot(*outline.mean(axis=0), "o", markersize=12, markerfacecolor="none", color=RED)
    if section.crack and section.crack.depth:
        x, y = outline[-1]
        name = tr(
            "Crack {depth:g} m deep, with {water:g} m of water", depth=section.crack.depth, water=section.crack.water
        )
        ax.plot([x, x], [y, sides[-1]], color="black", linewidth=1.8, label=name)


def _title(ax: Axes, factor: float, upper_bound: bool) -> None:
    if upper_bound:
        ax.set_title(tr("Factor of safety at most {factor:.3f}", factor=factor), loc="left")
    else:
        ax.set_title(tr("Factor of safety {factor:.3f}", factor=factor), loc="left")


@drawing
def section(source: SectionLike) -> Chart:
    """A section to scale, with its layers, water and loads. It takes what `gf.slope.read_section` does."""
    from groundfit.engineering.slope.section_reading import read_section

    read = read_section(source)
    figure, _ = _section_chart(read, {"x_m": read.ground[:, 0], "ground_m": read.ground[:, 1]})
    legend_below(figure, 2)
    return figure


@drawing
def slip_surface(analysis: Analysis) -> Chart:
    """The section with its slide and slices, and the other surfaces that were found."""
    slide = analysis.slide
    figure, ax = _section_chart(analysis.section, {"x_m": slide.outline[:, 0], "y_m": slide.outline[:, 1]})
    _draw_slide(ax, analysis.section, slide.outline, tr("Slip surface, {factor:.3f}", factor=slide.factor))
    if (circle := analysis.critical.circle) and circle is not slide:
        name = tr("Critical circle, {factor:.3f}", factor=circle.factor)
        ax.plot(*circle.outline.T, "-.", color="black", linewidth=0.8, label=name)
    if bearing := analysis.bearing:
        name = tr("Bearing failure, {factor:.3f}", factor=bearing.factor)
        ax.plot(*bearing.outline.T, ":", color="black", linewidth=1, label=name)
    _title(ax, slide.factor, analysis.upper_bound)
    legend_below(figure, 2)
    return figure


@drawing
def slip_circle(slope: Assessment) -> Chart:
    """A uniform slope with its critical circle."""
    from groundfit.engineering.slope.uniform_section import as_section

    uniform, circle, height = as_section(slope.case), slope.circle, slope.case["height"]
    x, y = np.linspace(*circle.ends, 41), np.linspace(0, height, 41)
    if circle.centre:
        y = circle.centre[1] - np.sqrt(np.maximum(circle.radius**2 - (x - circle.centre[0]) ** 2, 0))
    left, right = min(x[0], 0) - height, max(x[-1], uniform.layers[0].top[2][0]) + height
    bottom = min(y.min(), 0, -min(slope.case.get("base_depth", 0), 2 * height)) - 0.25 * height
    figure, ax = _section_chart(uniform, {"x_m": x, "y_m": y}, (left, right, bottom))
    name = tr("Critical slip, along the face")
    if circle.centre:
        name = tr(
            "Critical circle, radius {radius:.3g} m about ({x:.3g}, {y:.3g})",
            radius=circle.radius,
            x=circle.centre[0],
            y=circle.centre[1],
        )
    _draw_slide(ax, uniform, np.column_stack([x, y]), name)
    _title(ax, circle.factor_of_safety, "at_most" in slope.table)
    ax.set(xlabel=tr("Distance from the toe (m)"), ylabel=tr("Height (m)"))
    legend_below(figure, 2)
    return figure


@drawing
def base_stresses(analysis: Analysis) -> Chart:
    slices = analysis.slices
    names = {
        "effective_normal_kpa": tr("Effective normal stress"),
        "shear_strength_kpa": tr("Shear strength"),
        "pore_pressure_kpa": tr("Pore pressure"),
    }
    figure, ax = chart(slices[["x_m", *names]])
    for (column, name), colour, style in zip(names.items(), (GREY, RED, BLUE), ("-", "-.", "--")):
        ax.plot(slices["x_m"], slices[column], style, color=colour, label=name)
    ax.axhline(0, color="black", linewidth=0.5)
    ax.set(xlabel="x (m)", ylabel=tr("Stress on the base (kPa)"))
    legend_below(figure, 2)
    return figure


@drawing
def factor_histogram(chance: Probability) -> Chart:
    factors = chance.factors[np.isfinite(chance.factors)]
    figure, ax = chart({"factor_of_safety": factors})
    ax.hist(factors, 30, color=SKY, edgecolor="white", linewidth=0.3)
    ax.axvline(1, color=RED)
    ax.set(xlabel=tr("Factor of safety"), ylabel=tr("Draws"))
    return figure


@drawing
def tornado(analysis: Analysis) -> Chart:
    swings = analysis.tables()["sensitivity"].head(12)
    figure, ax = chart(swings, 5.4, 1.1 + 0.2 * len(swings))
    middle, rows = analysis.factor_of_safety, np.arange(len(swings))
    ax.barh(rows, swings["factor_at_low"] - middle, 0.7, middle, color=RED, label=tr("Lowered"))
    ax.barh(rows, swings["factor_at_high"] - middle, 0.45, middle, color=BLUE, label=tr("Raised"))
    ax.axvline(middle, color="black", linewidth=0.6)
    ax.set_yticks(
        rows,
        [
            f"{label(name, 36, 1)}: {low:.3g} … {high:.3g}"
            for name, low, high in swings.iloc[:, :3].itertuples(index=False)
        ],
    )
    ax.invert_yaxis()
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel=tr("Factor of safety"))
    legend_below(figure, 2)
    return figure
