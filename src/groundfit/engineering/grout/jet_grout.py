"""The jet-grout mixes that meet a strength at each age."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from groundfit.core.errors import InputError, require_number
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Label, percent, round_down
from groundfit.designs.bind import pose
from groundfit.designs.evaluator import Evaluator
from groundfit.designs.expressions import Query
from groundfit.designs.search import every_point
from groundfit.designs.solve import describe, require_listable
from groundfit.engineering.assumptions import Assumption, state
from groundfit.engineering.grout.mixes import cautions, regression_model, tested_levels
from groundfit.engineering.models import at_site, fixed_settings, input_columns, others_fixed, require_tested
from groundfit.engineering.results import Decision, Setting, prediction_headers, settings_table, with_headers
from groundfit.messages import Message, count, listing, phrase
from groundfit.model.model import Model, ModelSource

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_METHOD = Message(
    "jet_method", "A mix's reserve is the least ratio of a strength's lower bound to what is needed. It passes at 1."
)
_LIKE_THE_SPECIMENS = Assumption(phrase("the column is mixed and cured as the tested specimens were"))


@dataclass(frozen=True, eq=False, repr=False)
class JetMixes(Decision):
    """`table` has each mix that passes, the one with most in reserve first. Of one chosen mix, it has that one."""


class _Demand(NamedTuple):
    age: float
    least: float
    query: Query


def _demands(model: Model, strengths: Mapping[float, float]) -> tuple[Column, list[_Demand]]:
    schema = model.schema
    if not schema.age:
        raise InputError(
            "age_needed",
            "The model has no age that varies.",
            "Name the column of ages when you run {command.fit}, or use {command.design} for one age.",
            field="model",
        )
    if not strengths:
        raise InputError("strength_needed", "Give a strength at one age or more, as in {option.strengths:28=5}.")
    demands = []
    for age, least in strengths.items():
        require_tested(model, schema.age, age, "strengths")
        least = require_number(phrase("A strength"), least, above=0, field="strengths")
        demands.append(_Demand(float(age), least, Query(schema.target.key, ((schema.age, float(age)),))))
    return schema.inputs[schema.keys.index(schema.age)], demands


def _rate(model: Model, problem: Mapping[str, object], demands: Sequence[_Demand]) -> DataFrame:
    """Every mix, with the most in reserve first. The reserve is the least ratio of a lower bound to its demand."""
    space, _ = pose(model, problem)
    require_listable(space)
    mixes = describe(Evaluator(space), every_point(space))
    ratios: Array = np.array([mixes[f"{demand.query.name}_lower"] / demand.least for demand in demands])
    return mixes.assign(reserve=ratios.min(axis=0)).sort_values("reserve", ascending=False, kind="stable")


def _name(mix: Series, keys: Sequence[str]) -> object:
    return listing((f"{key} = {mix[key]}" for key in keys), len(keys))


def _at_each_age(model: Model, age: Column, mix: Series, demands: Sequence[_Demand], level: float) -> Iterator[Message]:
    target = model.schema.target
    for demand in demands:
        yield Message(
            "jet_strength",
            "At an age of {age} it needs {least}. It is predicted at {estimate}, and exceeds {lower} with {confidence} "
            "confidence.",
            age=age.show(demand.age),
            least=target.show(demand.least),
            estimate=target.show(mix[demand.query.name]),
            lower=target.show(round_down(mix[f"{demand.query.name}_lower"], 4)),
            confidence=percent(level),
        )


def _verdict(tested: DataFrame, keys: Sequence[str], chosen: bool, level: float) -> Message:
    if not len(tested):
        return Message(
            "jet_untested",
            "No answer can be given: no mix of this kind was tested at every one of these ages.",
            "Test it at those ages, or ask for others.",
        )
    best, passed = tested.iloc[0], int((tested.reserve >= 1).sum())
    facts = {"mix": _name(best, keys), "confidence": percent(level), "reserve": round_down(best.reserve)}
    if chosen and passed:
        return Message(
            "jet_mix_passes",
            "The mix meets each strength with {confidence} confidence, with a reserve of {reserve:g}.",
            "Confirm it by a trial column.",
            field=None,
            **facts,
        )
    if chosen:
        return Message(
            "jet_mix_fails", "The mix does not meet every strength with {confidence} confidence.", field=None, **facts
        )
    if not passed:
        return Message(
            "no_design",
            "No tested mix meets every strength with {confidence} confidence. The nearest is {mix}.",
            field=None,
            **facts,
        )
    return Message(
        "jet_mixes",
        "Each strength is met with {confidence} confidence by {number} of {mixes}. The one with most in reserve is "
        "{mix}.",
        "Confirm your choice by a trial column.",
        number=passed,
        mixes=count(len(tested), "mix"),
        field=None,
        **facts,
    )


def _left_out(model: Model, untested: DataFrame, tested: DataFrame) -> Iterator[Finding]:
    if not len(untested) or not len(tested):
        return
    kinds = [column.key for column in model.schema.inputs if column.levels and column.key in untested]
    absent = [label for key in kinds for label in sorted(set(untested[key]) - set(tested[key]), key=str)]
    mixes = count(len(untested), "mix")
    if absent:
        yield Finding(
            "mixes_untested",
            "Not rated, for want of tests like them at these ages: {mixes}, with all those of {kinds}.",
            mixes=mixes,
            kinds=listing(absent),
        )
    else:
        yield Finding("mixes_untested", "Not rated, for want of tests like them at these ages: {mixes}.", mixes=mixes)


def jet(
    model: ModelSource,
    strengths: Mapping[float, float],
    *,
    fixed: Mapping[str, Label] | None = None,
    confidence: float = 0.9,
) -> JetMixes:
    """The tested grout types and ratios that meet a strength at each age.

    Args:
        model: A fitted model of strength with an age among its inputs, or its file.
        strengths: The least strength at each age, both in the model's units.
        fixed: Values for the model's other inputs. The rest take each tested value. Give all to check one mix.
        confidence: That each strength is met.

    Example:
        gf.grout.jet(model, {7: 2.0, 28: 5.0}).table
    """
    (model,), rest = at_site([regression_model(model)], fixed)
    target = model.schema.target
    level = require_number(phrase("The confidence"), confidence, least=0.5, below=1, field="confidence")
    age, demands = _demands(model, strengths)
    held = others_fixed([model], [age.key], rest)
    free = tested_levels(model, {age.key, *held})
    variables: dict[str, object] = dict(free) or {key: {"values": [value]} for key, value in held.items()}
    calls = {f"{target.key}({age.key}={demand.age})": demand.least for demand in demands}
    problem = {
        "confidence": level,
        "constraints": [f"{call} >= {least}" for call, least in calls.items()],
        "fixed": {key: value for key, value in held.items() if key not in variables},
        "variables": variables | {age.key: {"values": [demands[-1].age]}},
        "maximize": {"reserve": next(iter(calls))},
    }
    mixes = _rate(model, problem, demands).drop(columns=age.key)
    tested = mixes[mixes.in_domain].reset_index(drop=True)
    feasible = bool((tested.reserve >= 1).any())
    lines = [_verdict(tested, list(variables), not free, level)]
    if len(tested):
        lines += _at_each_age(model, age, tested.iloc[0], demands, level)
    lines += [_METHOD, state([_LIKE_THE_SPECIMENS])]

    headers: dict[str, Message | str] = {key: column.header for key, column in input_columns([model]).items()}
    headers["reserve"] = phrase("Reserve: lower bound over need (-)")
    settings: list[Setting] = [(phrase("Confidence"), level, "-"), *fixed_settings([model], {**(fixed or {}), **held})]
    for demand in demands:
        headers |= prediction_headers(demand.query.name, target, age.show(demand.age))
        settings.append((phrase("Strength at an age of {age}", age=age.show(demand.age)), demand.least, target.unit))
    shown = tested[tested.reserve >= 1] if free else tested
    frames = {"mixes": with_headers(shown.copy(), headers), "settings": settings_table(settings)}
    findings = [*_left_out(model, mixes[~mixes.in_domain], tested), *cautions(model, problem)]
    return JetMixes(phrase("Jet-grout mixes"), lines, frames, findings, feasible)
