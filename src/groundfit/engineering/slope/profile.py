"""Lays a section out as flat arrays, turned so that the slide under study moves to the left."""

import math
from dataclasses import replace

import numpy as np

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.records import BAND, LEVEL, SLICE, SOIL, STRIP, Profile
from groundfit.engineering.slope.lines import MOST_POINTS, Line, levels, strip_edges
from groundfit.engineering.slope.section import CohesionGain, Crack, Limits, Load, Section, Span, layer_tops

LEFT, RIGHT = 1, -1  # the way that a slide moves, as the sign that turns the profile's x into the section's
MOST_SLICES = 100
CLEARANCE = 5e-5  # of the height: how far a slide along a seam stays above the next layer


def _mirrored_line(line: Line) -> Line:
    return tuple((-x, y) for x, y in reversed(line))


def _mirrored_span(span: Span) -> Span:
    return -span[1], -span[0]


def mirrored(section: Section) -> Section:
    limits = section.limits
    return replace(
        section,
        layers=tuple(replace(layer, top=_mirrored_line(layer.top)) for layer in section.layers),
        water=section.water and _mirrored_line(section.water),
        loads=tuple(Load(_mirrored_span(load.x), load.pressure[::-1]) for load in section.loads),
        limits=Limits(
            limits.entry and _mirrored_span(limits.entry),
            limits.exit and _mirrored_span(limits.exit),
            limits.least_depth,
        ),
    )


def directions(section: Section) -> list[int]:
    """The ways that a slope could slide: downhill, or either way in an earthquake on level ground."""
    rises = np.diff(section.ground[:, 1])
    downhill = [way for way in (LEFT, RIGHT) if (way * rises > 0).any()]
    return [LEFT, RIGHT] if section.seismic and not downhill else downhill


def soils_of(section: Section) -> Array:
    rows = []
    for layer in section.layers:
        gain = layer.cohesion_gain or CohesionGain(0.0, 0.0)
        saturated = layer.saturated_unit_weight or layer.unit_weight
        friction = math.tan(math.radians(layer.friction_angle))
        ru = -1.0 if layer.ru is None else layer.ru
        rows.append((layer.unit_weight, saturated, layer.cohesion, friction, ru, gain.per_metre, gain.below))
    return np.array(rows, SOIL)


def _bands(tops: Array, water: Array, widths: Array, tolerance: float) -> tuple[Array, list[int]]:
    """Every strip's bands, and the position at which each strip's begin."""
    rows: list[tuple[float, float, int, bool]] = []
    starts = [0]
    for layers, table, width in zip(tops.transpose(1, 0, 2).tolist(), water.tolist(), widths.tolist()):
        water_level = sum(table) / 2
        middles = [-math.inf if math.isnan(left) else (left + right) / 2 for left, right in layers] + [-math.inf]
        for soil, (left, right) in enumerate(layers):
            top, bottom = middles[soil], middles[soil + 1]
            if not top - bottom > tolerance:
                continue
            rows.append((left, (right - left) / width, soil, water_level >= top - tolerance))
            if bottom + tolerance < water_level < top - tolerance:
                rows.append((table[0], (table[1] - table[0]) / width, soil, True))
        starts.append(len(rows))
    return np.array(rows, BAND), starts


def _strips(section: Section, edges: Array, ground: Array, water: Array, starts: list[int]) -> Array:
    widths = np.diff(edges)
    load = np.zeros_like(ground)
    for strip_load in section.loads:
        load += np.nan_to_num(levels(tuple(zip(strip_load.x, strip_load.pressure)), edges))
    strips = np.zeros(len(widths), STRIP)
    strips["left"], strips["right"] = edges[:-1], edges[1:]
    strips["first"], strips["stop"] = starts[:-1], starts[1:]
    for level, gradient, line in (
        ("ground", "gradient", ground),
        ("water", "water_gradient", water),
        ("load", "load_gradient", load),
    ):
        strips[level], strips[gradient] = line[:, 0], (line[:, 1] - line[:, 0]) / widths
    strips["face_water"] = water[:, 0]
    strips["face_water"][1:] = np.where(ground[1:, 0] > ground[:-1, 1], water[:-1, 1], water[1:, 0])
    return strips


def _clearance(tops: Array, height: float) -> float:
    """Small enough to keep a slide inside the thinnest layer."""
    thicknesses = np.nan_to_num(tops[:-1] - tops[1:]).max(axis=(1, 2))
    return float(np.min(thicknesses / 4, where=thicknesses > 0, initial=CLEARANCE * height))


def station_range(path: Array, span: Span | None) -> Span:
    """The stations of the ground between two x, with the whole of any vertical face at either."""
    stations, x = path[:, 0], path[:, 1]
    if span is None:
        return 0.0, float(stations[-1])
    return float(np.interp(-span[0], -x[::-1], stations[::-1])), float(np.interp(span[1], x, stations))


def build_profile(section: Section, direction: int) -> Profile:
    height = section.height
    if direction == RIGHT:
        section = mirrored(section)
    corners = section.ground
    left, right = corners[0, 0], corners[-1, 0]
    tolerance = 1e-9 * (right - left)
    lines = [layer.top for layer in section.layers]
    if section.water:
        lines.append(section.water)
    edges = strip_edges(lines, [x for load in section.loads for x in load.x])
    edges = edges[(edges >= left - tolerance) & (edges <= right + tolerance)]

    tops = layer_tops(section, edges)
    ground = tops[0].copy()
    dry = min(section.base, corners[:, 1].min()) - height
    water = np.fmax(levels(section.water, edges), -1e30) if section.water else np.full_like(ground, dry)
    bands, starts = _bands(tops, water, np.diff(edges), tolerance)
    floors = np.fmax(np.minimum(tops + _clearance(tops, height), ground - tolerance), section.base)
    floors[0] = section.base
    stations = np.append(0.0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T)))
    path = np.column_stack([stations, corners])

    crack = section.crack or Crack(0.0)
    scale = float(corners[:, 1].max() - section.base) if section.is_level else height  # a slight fall is no scale
    most_corners = 4 * len(edges) + MOST_POINTS
    return Profile(
        strips=_strips(section, edges, ground, water, starts),
        bands=bands,
        soils=soils_of(section),
        path=path,
        ground=ground,
        floors=floors,
        seismic=float(section.seismic),
        water_unit_weight=float(section.water_unit_weight),
        crack_depth=float(crack.depth),
        crack_water=float(crack.water),
        exits=station_range(path, section.limits.exit),
        entries=station_range(path, section.limits.entry),
        least_depth=float(section.limits.least_depth or 0.0),
        least_span=0.01 * height,
        level_relief=LEVEL * scale if section.loads else 0.0,
        bearing_width=0.0,
        tolerance=float(tolerance),
        slices=np.empty(most_corners + MOST_SLICES + 2 * (len(tops) + 1) * (most_corners + len(edges)), SLICE),
        cuts=np.empty(2 * len(tops) + 1),
        points=np.empty((most_corners, 2)),
        angles=np.empty(most_corners),
    )
