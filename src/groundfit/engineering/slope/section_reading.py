"""From a TOML file, a workbook or a dict to a validated `Section`."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming, require_number, unknown
from groundfit.core.files import PathLike, read_toml
from groundfit.engineering.slope.lines import MOST_POINTS, Line
from groundfit.engineering.slope.section import (
    WATER_UNIT_WEIGHT,
    CohesionGain,
    Crack,
    Layer,
    Limits,
    Load,
    Section,
    Span,
)
from groundfit.engineering.slope.section_checks import check_section
from groundfit.engineering.slope.section_tables import content_of_tables, content_of_workbook, holds_section
from groundfit.messages import listing, phrase

if TYPE_CHECKING:
    from pandas import DataFrame

SectionLike = Section | Mapping[str, object] | PathLike
MOST_LAYERS, MOST_LOADS = 40, 100
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_KEYS = ("title", "base", "water", "water_unit_weight", "seismic", "crack", "limits", "layer", "load")


def _entries(value: object, keys: Collection[str], required: Collection[str] = ()) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise InputError("not_a_table_of_keys", "This must be a table of keys: {keys}.", keys=listing(keys))
    for key in value:
        if key not in keys:
            raise unknown("key", key, keys)
    given = {key: item for key, item in value.items() if item is not None}
    if missing := [key for key in required if key not in given]:
        raise InputError("missing_key", "There is no value for {keys}.", "Give each a value.", keys=listing(missing))
    return given


def _items(value: object) -> Sequence[object]:
    if isinstance(value, np.ndarray):
        return list(value)
    return value if isinstance(value, list | tuple) else [value]


def _optional(given: Mapping[str, object], key: str) -> float | None:
    return require_number(key, given[key], least=0) if key in given else None


def _pair(name: str, value: object) -> Span:
    items = _items(value)
    if len(items) != 2:
        raise InputError("not_two_numbers", "{name} must be two numbers, such as [10, 25].", name=name)
    return require_number(name, items[0], least=-1e8, most=1e8), require_number(name, items[1], least=-1e8, most=1e8)


def read_line(name: str, value: object) -> Line:
    """Its points may be listed from either end."""
    items = _items(value)
    if not 2 <= len(items) <= MOST_POINTS:
        raise InputError(
            "not_a_line",
            "{name} must be a list of 2 to {most:,} points, such as [[0, 10], [20, 10], [40, 25]].",
            name=name,
            most=MOST_POINTS,
        )
    points = [_pair(f"{name}[{number}]", point) for number, point in enumerate(items, 1)]
    if points[0][0] == points[-1][0]:
        raise InputError(
            "line_has_no_width",
            "{name} starts and ends at the same x.",
            "Give it from left to right, and do not close it.",
            name=name,
        )
    way = 1 if points[0][0] < points[-1][0] else -1
    for before, after in pairwise(points):
        if way * (after[0] - before[0]) < 0:
            raise InputError(
                "line_turns_back",
                "{name} turns back from x = {before:.10g} to x = {after:.10g}.",
                "List its points in order of x. A face may be vertical, but cannot overhang.",
                name=name,
                before=before[0],
                after=after[0],
            )
    return tuple(points[::way])


def _unit_weight(name: str, value: object) -> float:
    weight = require_number(name, value, above=0)
    for unit, low, high in (("MN/m3", 0.009, 0.035), ("t/m3", 0.9, 3.5), ("lb/ft3", 60, 250), ("kg/m3", 250, np.inf)):
        if low < weight <= high:
            raise InputError(
                "wrong_unit",
                "{name} is {value:g}, which looks like {unit}.",
                "Give it in kN/m3: about 19 for soil, and 9.81 for water.",
                name=name,
                value=weight,
                unit=unit,
            )
    return weight


def _layer(number: int, value: object) -> Layer:
    named = isinstance(value, Mapping) and value.get("name") not in (None, "")
    name = str(value["name"]).strip() if isinstance(value, Mapping) and named else f"layer {number}"
    with naming(phrase("layer '{name}'", name=name) if named else name):
        keys = [field.name for field in fields(Layer)]
        given = _entries(value, keys, ("top", "unit_weight", "cohesion", "friction_angle"))
        saturated, gain = given.get("saturated_unit_weight"), None
        if "cohesion_gain" in given:
            with naming("cohesion_gain"):
                parts = _entries(given["cohesion_gain"], ("per_metre", "below"), ("per_metre", "below"))
                gain = CohesionGain(
                    require_number("per_metre", parts["per_metre"], least=0), require_number("below", parts["below"])
                )
        return Layer(
            name=name,
            top=read_line("top", given["top"]),
            unit_weight=_unit_weight("unit_weight", given["unit_weight"]),
            cohesion=require_number("cohesion (kPa)", given["cohesion"], least=0, most=1e6),
            friction_angle=require_number("friction_angle (°)", given["friction_angle"], least=0, most=80),
            saturated_unit_weight=None if saturated is None else _unit_weight("saturated_unit_weight", saturated),
            ru=require_number("ru", given["ru"], least=0, below=1) if "ru" in given else None,
            cohesion_gain=gain,
            cohesion_sd=_optional(given, "cohesion_sd"),
            friction_sd=_optional(given, "friction_sd"),
            unit_weight_sd=_optional(given, "unit_weight_sd"),
        )


def _load(number: int, value: object) -> Load:
    with naming(phrase("load {number}", number=number)):
        given = _entries(value, ("x", "pressure"), ("x", "pressure"))
        ends = _items(given["pressure"])
        pressure = _pair("pressure", [ends[0], ends[0]] if len(ends) == 1 else ends)
        require_number("pressure (kPa)", min(pressure), least=0)
        x = _pair("x", given["x"])
        if x[0] == x[1]:
            raise InputError("load_has_no_width", "It has no width.", "Spread a line load over its footing's width.")
        return Load(x, pressure) if x[0] < x[1] else Load(x[::-1], pressure[::-1])


def _crack(value: object) -> Crack:
    with naming("crack"):
        given = _entries(value, ("depth", "water"), ("depth",))
        depth = require_number("depth (m)", given["depth"], least=0)
        return Crack(depth, require_number("water (m)", given.get("water", 0), least=0, most=depth))


def _limits(value: object) -> Limits:
    with naming("limits"):
        given = _entries(value, ("entry", "exit", "least_depth"))
        pairs = {key: _pair(key, given[key]) for key in ("entry", "exit") if key in given}
        spans = {key: (min(pair), max(pair)) for key, pair in pairs.items()}
        return Limits(spans.get("entry"), spans.get("exit"), _optional(given, "least_depth"))


def _from_content(content: object) -> Section:
    given = _entries(content, _KEYS, ("base", "layer"))
    layers, loads = _items(given["layer"]), _items(given.get("load", []))
    if not 1 <= len(layers) <= MOST_LAYERS or len(loads) > MOST_LOADS:
        raise InputError(
            "section_size",
            "A section has 1 to {layers} layers, and up to {loads} loads.",
            layers=MOST_LAYERS,
            loads=MOST_LOADS,
        )
    section = Section(
        layers=tuple(_layer(number, layer) for number, layer in enumerate(layers, 1)),
        base=require_number("base", given["base"], least=-1e8, most=1e8),
        water=read_line("water", given["water"]) if "water" in given else None,
        water_unit_weight=_unit_weight("water_unit_weight", given.get("water_unit_weight", WATER_UNIT_WEIGHT)),
        seismic=require_number("seismic (g)", given.get("seismic", 0), least=0, below=1),
        crack=_crack(given["crack"]) if "crack" in given else None,
        loads=tuple(_load(number, load) for number, load in enumerate(loads, 1)),
        limits=_limits(given.get("limits", {})),
        title=str(given["title"]) if "title" in given else None,
    )
    if sum(len(layer.top) for layer in section.layers) > 2 * MOST_POINTS:
        raise InputError(
            "too_many_points",
            "The layers have over {most:,} points in all.",
            "Simplify their lines.",
            most=2 * MOST_POINTS,
        )
    check_section(section)
    return section


def read_section(source: SectionLike) -> Section:
    """A validated section, from a TOML file, a workbook or the same content as a dict.

    Units are m, kN/m3, kPa and degrees. A mistake raises `InputError`, which names the layer or the x at fault.

    >>> soil = {"top": [[0, 0], [10, 0], [30, 10], [50, 10]], "unit_weight": 20, "cohesion": 3, "friction_angle": 20}
    >>> read_section({"base": -5, "layer": [soil]}).height
    10.0
    """
    if isinstance(source, Section):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_content(source)
    content = None if Path(source).suffix.lower() in WORKBOOKS else read_toml(source)
    with naming(str(source)):
        return _from_content(content_of_workbook(source) if content is None else content)


def section_from_tables(tables: Mapping[str, DataFrame]) -> Section:
    """A validated section from tables like those of `section_to_tables`. Cells may be text, and headers carry units."""
    return _from_content(content_of_tables({name: frame.reset_index(drop=True) for name, frame in tables.items()}))


def is_section_file(path: PathLike) -> bool:
    """As opposed to a table of uniform slopes."""
    if Path(path).suffix.lower() not in WORKBOOKS:
        return Path(path).suffix.lower() == ".toml"
    with naming(str(path)):
        return holds_section(path)


def template() -> str:
    """A section to start from, as TOML with notes."""
    return Path(__file__).with_name("template.toml").read_text("utf-8")
