"""A table of computed cases for one section, to train a model on."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming, require_number, require_whole
from groundfit.engineering.slope.analysis import MOST_DRAWS, read_choices
from groundfit.engineering.slope.critical import least_factor
from groundfit.engineering.slope.parameters import Parameter, find_parameter, parameters_of
from groundfit.engineering.slope.reliability import Progress, latin_hypercube
from groundfit.engineering.slope.section import Section
from groundfit.engineering.slope.section_reading import SectionLike, read_section
from groundfit.messages import Option, listing

if TYPE_CHECKING:
    from pandas import DataFrame


def _range(section: Section, parameter: Parameter, span: object) -> tuple[float, float]:
    if not isinstance(span, list | tuple) or len(span) != 2:
        raise InputError(
            "not_a_range",
            "The range of {name} must be two numbers: its least and its greatest.",
            field="ranges",
            name=parameter.name,
        )
    with naming(Option("ranges")):
        low = require_number(parameter.name, span[0], field="ranges")
        high = require_number(parameter.name, span[1], above=low, field="ranges")
        for value in (low, high):
            read_section(parameter.set(section, value).to_dict())
    return low, high


def sample(
    section: SectionLike,
    count: int,
    ranges: Mapping[str, object],
    method: str = "spencer",
    surface: str | Mapping[str, object] | None = None,
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> DataFrame:
    """`count` cases spread evenly over the ranges (a Latin hypercube), each searched afresh.

    A range is named `LAYER.cohesion` (kPa), `LAYER.friction_angle` (degrees), `LAYER.unit_weight` (kN/m3), `LAYER.ru`,
    `seismic`, `water_rise` (m) or `load_factor`. The last column is the factor, which is empty where there is none.

    >>> cases = sample("cut.toml", 300, {"clay.cohesion": (10, 40), "seismic": (0, 0.2)})  # doctest: +SKIP
    >>> gf.fit(cases, "issa-bp")  # doctest: +SKIP
    """
    import pandas as pd

    number, choice = read_choices(method, surface)
    section = read_section(section)
    count = require_whole(Option("sample"), count, 1, MOST_DRAWS)
    if not ranges:
        raise InputError(
            "no_ranges",
            "Say what to vary, as in {option.ranges:seismic=0,0.2}.",
            "Choose from: {names}.",
            names=listing((parameter.name for parameter in parameters_of(section)), 20),
        )
    parameters = [find_parameter(section, name, "ranges") for name in ranges]
    if len(set(parameters)) < len(parameters):
        raise InputError("range_twice", "{option.ranges} gives one parameter two ranges.", "Keep one.")
    low, high = np.transpose([_range(section, *pair) for pair in zip(parameters, ranges.values())])
    values = low + (high - low) * latin_hypercube(count, len(parameters), require_whole(Option("seed"), seed, 0))
    factors = np.empty(count)
    for i, case in enumerate(values.tolist()):
        changed = section
        for parameter, value in zip(parameters, case):
            changed = parameter.set(changed, value)
        factors[i] = least_factor(changed, number, choice)
        if progress:
            progress(i + 1, count)
    cases = pd.DataFrame(values, columns=[parameter.header for parameter in parameters])
    return cases.assign(factor_of_safety=np.where(np.isfinite(factors), factors, np.nan))
