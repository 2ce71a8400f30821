"""A design in plain sentences, with its cautions and what it saves."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import percent, show_number
from groundfit.designs.evaluator import Evaluator
from groundfit.designs.rounding import SHOWN_FIGURES
from groundfit.designs.space import DesignSpace
from groundfit.messages import Listing, Message, count, listing
from groundfit.model.cases import FAR_BELOW, limit_far_below

if TYPE_CHECKING:
    from pandas import DataFrame

_UNIT_PRICES = re.compile(r"1\.0\*\w+( \+ 1\.0\*\w+)+")


def _doubtful_units(space: DesignSpace) -> Iterator[Finding]:
    """A least strength in MPa, set on a model in kPa, is met by any mix."""
    for limit in space.limits:
        if limit.names or len(limit.queries) != 1:
            continue
        (query,) = limit.queries
        model = space.predicted[query.quantity][0]
        at_zero, far_below = limit.margin({query.name: np.array([0, model.results.min() / FAR_BELOW])})
        if at_zero < 0 < far_below and not model.schema.target.levels:
            yield limit_far_below(limit.text, model.schema.target, model.results.min())


def cautions(space: DesignSpace) -> list[Finding]:
    findings = [caution for model in space.models for caution in model.cautions]
    findings += _doubtful_units(space)
    if any(_UNIT_PRICES.fullmatch(cost) for cost in space.problem.minimize.values()):
        findings.append(
            Finding(
                "unit_prices",
                "Every price is still the 1.0 of the template, so this is not the cheapest mix, and no saving is real.",
                "Give your own prices, or minimise only what costs most.",
                field="minimize",
            )
        )
    if space.problem.confidence == "mean":
        findings.append(
            Finding(
                "mean",
                "Limits are on the mean prediction, so half or more of real specimens may miss them.",
                field="confidence",
            )
        )
    return findings


def site_findings(space: DesignSpace, point: Array) -> list[Finding]:
    values = space.values(point)
    by_model = {space.predicted[query.quantity][0]: space.inputs(values, query) for query in space.queries}
    return [finding for model, X in by_model.items() for finding in model.site_findings(X)]


def domain_findings(space: DesignSpace, point: Array) -> list[Finding]:
    """What to say of a design that is outside the domain, or at the edge of a tie that the problem did not state."""
    findings = []
    if reason := space.why_outside(point):
        findings.append(
            Finding(
                "out_of_domain",
                "The design is outside the tested data, so its confidence is not assured: {reason}.",
                reason=reason,
            )
        )
    values, chosen = space.values(point), {variable.key for variable in space.variables}
    strained = set()
    for query in space.queries:
        model = space.predicted[query.quantity][0]
        for positions in model.domain.ties.strained(space.inputs(values, query)):
            strained.add(tuple(model.schema.keys[j] for j in positions))
    for keys in sorted(strained):
        stated = any(set(keys) <= equality.names for equality in space.equalities)
        if stated or not chosen.intersection(keys):
            continue
        findings.append(
            Finding(
                "broken_pattern",
                "In every test {keys} move together, and this design parts them more than any test did.",
                "If a law ties them, such as filling 1 m3, add it under constraints or [derived].",
                field="constraints",
                keys=listing(keys, len(keys)),
            )
        )
    return findings


def _chosen_values(front: DataFrame, chosen: int, names: Iterable[str], figures: int) -> Listing:
    pairs = []
    for name in names:
        value = front[name][chosen]
        pairs.append(f"{name} = {value if isinstance(value, str) else show_number(value, figures)}")
    return listing(pairs, len(pairs))


def in_words(evaluator: Evaluator, front: DataFrame, chosen: int, figures: int) -> Iterator[Message]:
    space = evaluator.space
    yield Message(
        "design_inputs",
        "Use {inputs}. That gives {objectives}.",
        inputs=_chosen_values(front, chosen, (variable.key for variable in space.variables), figures),
        objectives=_chosen_values(front, chosen, space.objectives, SHOWN_FIGURES),
    )
    if chosen:
        yield Message(
            "design_rank",
            "It is ranked {rank} by TOPSIS among {number} designs, none of which is better in every objective.",
            rank=chosen + 1,
            number=len(front),
        )
    elif len(front) > 1:
        yield Message(
            "design_rank",
            "It is ranked first by TOPSIS among {number} designs, none of which is better in every objective.",
            number=len(front),
        )
    for query in space.queries:
        name, target = query.name, space.predicted[query.quantity][0].schema.target
        if evaluator.level and f"{name}_lower" in front:
            estimate, lower, upper = (target.show(front[name + side][chosen]) for side in ("", "_lower", "_upper"))
            yield Message(
                "design_prediction",
                "{name} is predicted at {estimate}. A new test is above {lower} with {level} confidence, "
                "and below {upper} with the same.",
                name=name,
                estimate=estimate,
                lower=lower,
                upper=upper,
                level=percent(evaluator.level),
            )
        else:
            yield Message(
                "design_prediction",
                "{name} is predicted at {estimate}.",
                name=name,
                estimate=show_number(front[name][chosen], 3),
            )


def all_at_once(evaluator: Evaluator, chance: float | None) -> Iterator[Message]:
    number = sum(bool(evaluator.uncertain(limit)) for limit in evaluator.space.limits)
    if chance is not None and number > 1:
        yield Message(
            "design_chance_of_all",
            "The confidence is for each limit on its own. The chance of meeting them all is at least {chance}.",
            chance=percent(chance),
        )


def what_binds(binding: Sequence[str | Message]) -> Message:
    if not binding:
        return Message("design_binding", "What holds it back: no limit.")
    return Message("design_binding", "What holds it back: {limits}.", limits=listing(binding, len(binding), "; "))


def saving_over_tests(
    space: DesignSpace, front: DataFrame, chosen: int, tested: DataFrame
) -> tuple[float | None, Message]:
    name, sign = next(iter(space.objectives)), space.signs[0]
    passed = tested[tested.passes & tested[name].notna()] if len(tested) else tested
    if not len(passed):
        return None, Message(
            "no_tested_rival", "No tested mix at these fixed values is known to pass, so there is none to compare with."
        )
    rival = (sign * passed[name]).idxmin()
    theirs = tested[name][rival]
    saving = float(sign * (theirs - front[name][chosen]))
    difference = show_number(abs(saving), 3)
    if theirs:
        difference += f" ({abs(saving / theirs):.1%})"
    facts = {"row": tested.row[rival], "name": name, "value": show_number(theirs, 5), "difference": difference}
    if saving >= 0:
        return saving, Message(
            "design_saving",
            "The best tested mix that passed (row {row}) has {name} = {value}: a saving of {difference}.",
            **facts,
        )
    if len(front) > 1:
        return saving, Message(
            "design_loss",
            "The best tested mix that passed (row {row}) has {name} = {value}: this design is worse by {difference}.",
            **facts,
        )
    return saving, Message(
        "design_loss",
        "The best tested mix that passed (row {row}) has {name} = {value}: this design is worse by {difference}, "
        "since that mix passed as tested but may not do so reliably.",
        **facts,
    )


def advice(evaluator: Evaluator) -> Message:
    if own := [model.sample.group_count for model in evaluator.space.models if model.borrowed]:
        return Message(
            "design_advice",
            "Your {mixes} and a reference stand behind this. The confidence holds on average over sites, not for each "
            "one, so cast a confirmation batch before use.",
            mixes=count(min(own), "mix"),
        )
    return Message(
        "design_advice",
        "{number} independent tests stand behind this. The confidence holds on average over test programmes, not for "
        "each one, so cast a confirmation batch before use.",
        number=min(model.calibration.groups for model in evaluator.space.models),
    )
