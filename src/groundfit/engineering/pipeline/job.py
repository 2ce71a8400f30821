"""A backfill pipeline's risk level, from 1 (most dangerous) to 4, by a model and by the paper's criteria together."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.result import Answer
from groundfit.core.sample import Array
from groundfit.engineering.assumptions import state
from groundfit.engineering.cases import Case, Cases, read_cases
from groundfit.engineering.pipeline.advice import (
    FLOW_RISES,
    LEAST_RATIO,
    MOST_DILUTION,
    MOST_WIDENING,
    better_values,
    fewest_changes,
)
from groundfit.engineering.pipeline.criteria import ASSUMPTIONS, FACTORS, KEYS, criteria, grade
from groundfit.engineering.pipeline.rating import Rater, grades_of, median_grade, risk_model, settles
from groundfit.engineering.quantities import Quantity, Range
from groundfit.engineering.results import with_headers
from groundfit.messages import Message, count, listing, phrase, tr
from groundfit.messages.translation import gettext
from groundfit.model.model import Model, ModelSource
from groundfit.tables.table import TableSource

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, object]
_STATED = Quantity("risk_level", "", "(actual|true|stated)_(risk_)?level|(风险|失效风险)等级", Range(least=1, most=4))
_HEADERS = {
    "level": phrase("Level (1 is the most dangerous)"),
    "now": phrase("Now (in the factor's unit)"),
    "flow_rise_pct": phrase("Rise in flow (%)"),
    "for_example": phrase("For example (in the factor's unit)"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Answer):
    """`table` has each pipeline's level. `tables()` also has the grades and the fewest changes that raise it."""


def _ratings(rater: Rater, values: Array, rated: Array, grades: Array) -> Iterator[Row]:
    answer = rater.model.answer(rater.inputs(values))
    for i, (level, by_criteria, slow) in enumerate(zip(rated, median_grade(grades), settles(grades))):
        by_model = int(answer["prediction"][i])
        reasons = []
        if slow:
            reasons.append(tr("the flow is at or below the critical velocity, so the solids settle"))
        if not answer["in_domain"][i]:
            reasons.append(tr("outside the model's data: {reason}", reason=answer["reason"][i]))
        if by_model != by_criteria:
            reasons.append(
                tr(
                    "the model says {by_model} and the criteria {by_criteria}",
                    by_model=by_model,
                    by_criteria=by_criteria,
                )
            )
        chances = {name: column[i] for name, column in answer.items() if name.startswith("p_")}
        levels = {"level": int(level), "model_level": by_model, "criteria_level": int(by_criteria)}
        yield {**levels, **chances, "in_domain": answer["in_domain"][i], "reason": "; ".join(reasons)}


def _name(factor: object) -> str:
    """A factor's key, as the table of changes shows it."""
    return gettext(str(factor), "changes.factor")


def _change(factor: Quantity, now: float, new: float) -> Row:
    band = next(band for band in criteria()[factor.key] if band.holds(new))
    # A factor that only follows another stays in its band, and then the band is no aim.
    aim = band.describe() if band.level != grade(factor.key, now) else f"{new:g}"
    return {
        "factor": factor.key,
        "unit": factor.unit or "-",
        "now": now,
        "grade": grade(factor.key, now),
        "change_to": f"{aim} {factor.unit}".rstrip(),
        "for_example": new,
        "new_grade": band.level,
    }


def _changes(values: Array, changed: Array, flow_rise: float, new_level: int) -> list[Row]:
    moves = zip(FACTORS, values.tolist(), changed.tolist())
    outcome = {"flow_rise_pct": round(100 * flow_rise), "new_level": new_level}
    return [_change(factor, now, new) | outcome for factor, now, new in moves if new != now]


def _worst_factors(case: Case, grades: Array) -> list[Row]:
    worst = compress(FACTORS, grades == 1)
    return [_change(factor, case.values[factor.key], better_values(factor.key, 1)[0]) for factor in worst]


def _verdicts(ratings: Mapping[Case, Row]) -> Iterator[Message]:
    """Of a table. The most dangerous lines come first."""
    by_level = {level: [line for line in ratings if ratings[line]["level"] == level] for level in (1, 2, 3, 4)}
    by_level = {level: lines for level, lines in by_level.items() if lines}
    worst = min(by_level)
    yield Message(
        "worst_level",
        "The worst risk level is {level}, on a scale from 1 (most dangerous) to 4: {names}.",
        level=worst,
        names=listing((line.label for line in by_level[worst]), 6),
    )
    tally = (phrase("{number} at level {level}", number=len(lines), level=level) for level, lines in by_level.items())
    yield Message(
        "risk_levels",
        "Of {pipelines}: {tally} (1 is the most dangerous). Where the model and the criteria differ, the more "
        "cautious stands.",
        pipelines=count(len(ratings), "pipeline"),
        tally=listing(tally),
    )


def _verdict(rating: Row) -> Message:
    if rating["reason"]:
        return Message(
            "risk_level",
            "The risk level is {level}, on a scale from 1 (most dangerous) to 4. It is the more cautious reading, "
            "because: {reason}.",
            level=rating["level"],
            reason=rating["reason"],
        )
    return Message(
        "risk_level",
        "The risk level is {level}, on a scale from 1 (most dangerous) to 4. The model and the criteria agree.",
        level=rating["level"],
    )


def _advice(changes: list[Row], worst: list[Row], alone: bool) -> Iterator[Message]:
    if changes and alone:
        moves = (f"{_name(row['factor'])} {row['now']:.4g} → {row['for_example']:g} {row['unit']}" for row in changes)
        yield Message(
            "fewest_changes",
            "The fewest changes that raise it, to level {level}: {changes}.",
            level=changes[0]["new_level"],
            changes=listing(move.removesuffix(" -") for move in moves),
        )
    if changes and alone and changes[0]["flow_rise_pct"]:
        yield Message("more_flow", "That needs {rise}% more flow.", rise=changes[0]["flow_rise_pct"])
    if changes:
        yield Message(
            "changes_together",
            "A pipeline's changes were rated together, at their example values. The velocity ratio follows the flow, "
            "the diameter and the slurry's density, by Durand's law for the critical velocity.",
        )
    if any(row["factor"] == "volume_fraction" for row in changes):
        yield Message("thinner_is_weaker", "A thinner fill is weaker, so check its strength with {command.backfill}.")
    if worst and alone:
        factors = listing(_name(row["factor"]) for row in worst)
        yield Message("worst_factors", "At the worst grade, whatever the level: {factors}.", factors=factors)


def _basis(model: Model) -> Message:
    return Message(
        "risk_basis",
        "The criteria level is the median of the eight grades, rounded towards danger. The model, from {cases} cases, "
        "was right for {accuracy:.0%} of held-out ones; outside its data, its probabilities mean little.",
        cases=len(model.rows),
        accuracy=model.provenance.scores["accuracy"],
    )


def _cautions(lines: list[Case], grades: Array, levels: Array, unchanged: Array) -> Iterator[Finding]:
    if named := list(compress(lines, np.isnan(grades).any(axis=1))):
        yield Finding(
            "no_band",
            "{case}: the criteria have no band for a stowing gradient below 1.",
            rows=[line.row for line in named],
            case=listing([line.label for line in named], 6),
        )
    for line in compress(lines, unchanged & settles(grades)):
        yield Finding(
            "too_slow",
            "{case}: the solids settle, and a velocity ratio of {ratio:g} would need {rise}% more flow.",
            "If the plant cannot give that, it needs a narrower pipe.",
            rows=[line.row],
            case=line.label,
            ratio=LEAST_RATIO,
            rise=math.ceil(100 * LEAST_RATIO / line.values["velocity_ratio"] - 100 - 1e-9),
        )
    for level in (1, 2, 3):
        if named := list(compress(lines, unchanged & (levels == level))):
            yield Finding(
                "no_change_helps",
                "{case}: no change at the plant raises it above level {level}. Those tried were a smoother pipe, one "
                "up to {wider:.0%} wider, up to {flow:.0%} more flow, and up to {points} points less solids.",
                rows=[line.row for line in named],
                case=listing([line.label for line in named], 6),
                level=level,
                wider=MOST_WIDENING,
                flow=max(FLOW_RISES),
                points=MOST_DILUTION,
            )


def _grades(cases: Cases, grades: Array) -> DataFrame:
    import pandas as pd

    known = [[None if math.isnan(one) else int(one) for one in row] for row in grades.tolist()]
    rows = [cases.identity(case) | dict(zip(KEYS, own)) for case, own in zip(cases.sound, known)]
    headers = {key: phrase("{factor} (grade)", factor=_name(key).replace("_", " ")) for key in KEYS}
    return with_headers(pd.DataFrame(rows), headers)


def assess(
    cases: TableSource | None = None,
    model: ModelSource | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    **case: float | None,
) -> Risk:
    """Rate backfill pipelines from 1 (most dangerous) to 4, and say what to change.

    Args:
        cases: A table of pipelines, with the eight factors.
        model: A model of your own cases, or its file. By default, one of the 59 bundled cases.
        columns: Your header for each factor that is not found by its name.
        ignore: Columns of the table that do not bear on the answer.
        **case: One pipeline, or the factors that the table lacks: volume_fraction (%), slurry_density (t/m3),
            pipe_diameter (mm), deviation_rate (%), roughness (µm), stowing_gradient, velocity_ratio and
            particle_size (mm).

    Example:
        gf.pipeline.assess("pipeline_risk_field.csv").table
    """
    import pandas as pd

    lines = read_cases(
        cases,
        (*FACTORS, _STATED),
        optional=[_STATED.key],
        given=case,
        columns=columns,
        ignore=ignore,
        assumptions=ASSUMPTIONS,
    )
    own_names = {key: name for key, name in (columns or {}).items() if key in KEYS}
    rater = Rater(risk_model(model), None if model is None else own_names)
    values = np.array([[line.values[key] for key in KEYS] for line in lines.sound])
    levels, grades = rater.levels(values), grades_of(values)
    ratings = dict(zip(lines.sound, _ratings(rater, values, levels, grades)))

    changes, worst = [], []
    changed, flow_rises = fewest_changes(rater, values, levels)
    new_levels = rater.levels(changed).tolist()
    for row, line in enumerate(lines.sound):
        needed = _changes(values[row], changed[row], flow_rises[row], new_levels[row])
        changes += [lines.identity(line) | change for change in needed]
        worst += [lines.identity(line) | change for change in _worst_factors(line, grades[row])]
        if _STATED.key in line.values:
            ratings[line]["stated_level"] = line.values[_STATED.key]
    frames = {
        "risk": with_headers(lines.results(ratings), _HEADERS),
        "grades": _grades(lines, grades),
        "changes": with_headers(pd.DataFrame(changes), _HEADERS),
        "worst_factors": with_headers(pd.DataFrame(worst), _HEADERS),
        "inputs": lines.inputs(),
    }
    alone = len(lines.rows) == 1
    statements = [
        *([_verdict(*ratings.values())] if alone else _verdicts(ratings)),
        *lines.statements(),
        *_advice(changes, worst, alone),
        _basis(rater.model),
        state(ASSUMPTIONS),
    ]
    cautions = _cautions(lines.sound, grades, levels, (changed == values).all(axis=1))
    findings = [*lines.findings, *rater.model.cautions, *cautions]
    return Risk(phrase("Pipeline risk"), statements, frames, findings)
