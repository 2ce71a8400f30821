"""The least grouting pressure that reaches a distance."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming, require_number
from groundfit.core.findings import Finding
from groundfit.core.schema import Column, Label, percent
from groundfit.designs.solve import design, passing
from groundfit.designs.variables import multiples_within
from groundfit.engineering.assumptions import state
from groundfit.engineering.grout.mixes import LIKE_THE_TESTS, cautions, regression_model, tested_levels
from groundfit.engineering.models import at_site, fixed_settings, input_columns, others_fixed
from groundfit.engineering.quantities import Quantity, find
from groundfit.engineering.results import Decision, prediction_headers, settings_table, with_headers
from groundfit.messages import Message, count, listing, phrase
from groundfit.model.model import Model, ModelSource
from groundfit.validation.reference_domain import design_range

if TYPE_CHECKING:
    from pandas import DataFrame

PRESSURE = Quantity("pressure", "", "p|(grout|grouting|injection)_pressure|(注浆)?压力")
_MOST_STEPS = 58
_METHOD = Message(
    "pressure_method",
    "A mix's pressure is the least at which the lower bound of the model's distance reaches the one that you need.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Pressures(Decision):
    """If `feasible`, `table` has each mix that reaches the distance, at its least pressure."""


def _pressures(low: float, high: float) -> list[float]:
    """Round values over the whole tested range, so that the least one does not depend on the allowable pressure."""
    if low == high:
        return [low]
    decade = 10 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    step = next(size * decade for size in (1, 2, 5, 10) if (high - low) / (size * decade) <= _MOST_STEPS)
    first, last = multiples_within(low, high, step)
    between = (np.arange(first, last + 1) * step).round(12).clip(low, high)
    return np.unique([low, *between, high]).tolist()


def _spread_of_needs(
    table: DataFrame, pressure: Column, mixes: Mapping[str, Mapping[str, list[float]]], model: Model
) -> Message:
    """The least pressure is that of the easiest mix, and some of a mix's inputs may be the ground's."""
    columns = input_columns([model])
    tried = math.prod(len(span.get("values", columns[key].levels)) for key, span in mixes.items())
    return Message(
        "pressures_differ",
        "The distance is reached by {number} of {mixes}, and the hardest of those needs {pressure}.",
        "If the ground decides one of {keys}, give its value with {option.fixed}.",
        number=len(table),
        mixes=count(tried, "mix"),
        pressure=pressure.show(table[pressure.key].max()),
        keys=listing(mixes),
    )


def reach(
    model: ModelSource,
    distance: float,
    max_pressure: float,
    *,
    fixed: Mapping[str, Label] | None = None,
    confidence: float = 0.9,
    columns: Mapping[str, str] | None = None,
) -> Pressures:
    """The least pressure at which each tested mix reaches a distance.

    Args:
        model: A fitted model of the grout's spread, or its file.
        distance: To be reached, in the model's unit.
        max_pressure: The maximum allowable, in the model's unit.
        fixed: Values for the model's other inputs. The rest take each tested value.
        confidence: That the distance is reached.
        columns: `{"pressure": "YOUR_HEADER"}`, if the pressure is not found by its name.

    Example:
        gf.grout.reach(model, 90, 0.4, fixed={"aggregate_size": 6.5}).table
    """
    (model,), rest = at_site([regression_model(model)], fixed)
    schema, title = model.schema, phrase("Grouting pressure")
    distance = require_number(phrase("The distance"), distance, above=0, field="distance")
    with naming(phrase("the model")):
        position = find(schema.inputs, [PRESSURE], columns)["pressure"]
    pressure = schema.inputs[position]
    most = require_number(phrase("The maximum allowable pressure"), max_pressure, above=0, field="max_pressure")
    least, highest = (float(ends[position]) for ends in design_range(model.domain))
    if most < least:
        raise InputError(
            "pressure_untested",
            "The maximum allowable pressure is below the least that was tested, {least}.",
            field="max_pressure",
            least=pressure.show(least),
        )
    held = others_fixed([model], [pressure.key], rest)
    mixes = tested_levels(model, {pressure.key, *held})
    most_tested = min(most, highest)
    steps = [step for step in _pressures(least, highest) if step <= most]
    problem = {
        "confidence": confidence,
        "constraints": [f"{schema.target.key} >= {distance}"],
        "fixed": held,
        "variables": {pressure.key: {"values": steps}, **mixes},
        "minimize": {pressure.key: pressure.key},
    }
    settings = settings_table(
        [
            (phrase("Distance"), distance, schema.target.unit),
            (phrase("Maximum allowable pressure"), most, pressure.unit),
            (phrase("Confidence"), confidence, "-"),
            *fixed_settings([model], {**(fixed or {}), **held}),
        ]
    )
    basis = [_METHOD, state([LIKE_THE_TESTS])]
    notes = []
    if most > most_tested:
        notes.append(
            Finding(
                "pressure_capped",
                "No pressure above {tested} is tried, since none was tested, although you allow {most}.",
                field="max_pressure",
                warning=False,
                tested=pressure.show(most_tested),
                most=pressure.show(most),
            )
        )
    table = passing(model, problem)
    if not len(table):
        blocked = design(model, problem)
        return Pressures(
            title,
            [*blocked.lines, *basis],
            {"mixes": table, "settings": settings},
            [*notes, *blocked.findings],
            blocked.feasible,
        )
    table = (table.drop_duplicates(list(mixes)) if mixes else table.head(1)).reset_index(drop=True)

    facts = {
        "distance": schema.target.show(distance),
        "confidence": percent(confidence),
        "pressure": pressure.show(table[pressure.key][0]),
    }
    if mixes:
        mix = listing((f"{key} = {table[key][0]}" for key in mixes), len(mixes))
        answer = Message(
            "least_pressure",
            "The least pressure that reaches {distance} with {confidence} confidence is {pressure}, with {mix}.",
            mix=mix,
            **facts,
        )
    else:
        answer = Message(
            "least_pressure",
            "The least pressure that reaches {distance} with {confidence} confidence is {pressure}.",
            **facts,
        )
    scope = Message(
        "pressure_table",
        "The table gives each mix that reaches it at or under {most}. The distance is as it was measured in the tests.",
        most=pressure.show(most_tested),
    )
    headers = {column.key: column.header for column in schema.inputs}
    table = with_headers(table, {**headers, **prediction_headers(schema.target.key, schema.target)})
    notes += cautions(model, problem)
    others = [_spread_of_needs(table, pressure, mixes, model)] if mixes else []
    return Pressures(title, [answer, *others, scope, *basis], {"mixes": table, "settings": settings}, notes, True)
