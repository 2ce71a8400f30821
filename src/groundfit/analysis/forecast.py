"""`forecast`: each batch's later strength, from its early breaks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from groundfit.analysis.check_units import check_result_unit
from groundfit.core import units
from groundfit.core.errors import InputError, naming, require_number
from groundfit.core.findings import Finding, Findings
from groundfit.core.sample import Array
from groundfit.core.schema import Schema
from groundfit.messages import Option, count, name_rows, tr
from groundfit.model.cases import FAR_BELOW, limit_far_below, match_cases, not_used
from groundfit.model.model import Model, ModelSource, as_model
from groundfit.tables.later import LaterTests, find_batches, read_later
from groundfit.tables.partitions import first_rows
from groundfit.tables.table import TableSource, open_table
from groundfit.validation.levels import USUAL_LEVEL
from groundfit.validation.predictive.distribution import Distribution
from groundfit.validation.predictive.early_breaks import Forecast, given_breaks, highest_usual, without_disputes
from groundfit.validation.predictive.preset import PRESET

if TYPE_CHECKING:
    from pandas import DataFrame

_FAR = 3  # a break so many times stronger or weaker than its mix should give is more likely a slip than a batch


def _age_position(model: Model) -> int:
    schema = model.schema
    if schema.target.levels or schema.age is None or model.results.min() < 0:
        raise InputError(
            "no_strength_by_age",
            "A forecast needs a model of a strength with an age among its inputs.",
            "Run {command.fit} on the tests at all their ages, and name the column of ages there.",
            field="model",
        )
    return schema.keys.index(schema.age)


class _Batch(NamedTuple):
    age: float  # of its last break
    is_far: bool  # whether any break is far from what its mix should give
    is_high: bool  # whether any is higher than scatter explains
    forecast: Forecast


def _batch(cases: Distribution, early: Array, late: int, ages: Array, breaks: Array) -> _Batch:
    """`early` and `late` are positions in `cases`. Each early one has its entry in `ages` and `breaks`."""
    distinct, first, age = np.unique(ages, return_index=True, return_inverse=True)
    own = without_disputes(cases.take(np.append(early[first], late)))
    expected = own.estimate[age]
    is_far = (breaks > _FAR * expected) | (_FAR * breaks < expected)
    is_high = breaks > highest_usual(own)[age]
    forecast = given_breaks(own, [breaks[age == k] for k in range(len(distinct))])
    return _Batch(distinct[-1], bool(is_far.any()), bool(is_high.any()), forecast)


def _early_rows(tests: LaterTests, ages: Array, youngest: float, late_age: float, findings: list[Finding]) -> Array:
    """A result at the age asked, or after it, would give the answer away.

    The model does not know how strength grows before its `youngest` tests, so it cannot judge a break there.
    """
    broken = ~np.isnan(tests.y) & ~(ages >= late_age)
    unusable = broken & (~(ages > 0) | (tests.censored != 0))
    if unusable.any():
        findings.append(
            Finding(
                "unusable_breaks",
                "Not used in the forecast, having no age or only a bound for a result: {rows}.",
                rows=np.unique(tests.table.rows[unusable]),
            )
        )
    too_young = broken & ~unusable & (ages < youngest * (1 - 1e-9))
    if too_young.any():
        findings.append(
            Finding(
                "too_young",
                "Not used in the forecast, being younger than any test behind the model (an age of {age:g}): {rows}.",
                "To use such breaks, add tests at that age and fit again.",
                rows=np.unique(tests.table.rows[too_young]),
                age=youngest,
            )
        )
    late = ~np.isnan(tests.y) & (ages >= late_age)
    if late.any():
        findings.append(
            Finding(
                "late_results",
                "Results at an age of {age:g} or more are not used in the forecast: {rows}.",
                rows=np.unique(tests.table.rows[late]),
                warning=False,
                age=late_age,
            )
        )
    return broken & ~unusable & ~too_young


def _unanswered(tests: LaterTests, ages: Array, late_age: float, codes: Array, early: Array) -> Array:
    """A mask of the batches whose latest word cannot be used. What their mix gives would pass for their forecast."""
    latest = np.full(codes.max() + 1, -np.inf)
    np.maximum.at(latest, codes[early], ages[early])
    left_out = ~np.isnan(tests.y) & ~(ages >= late_age)
    left_out[early] = False
    counts = left_out & (np.nan_to_num(ages) >= latest[codes])
    return np.isin(np.arange(len(latest)), codes[counts])


def _withhold(answer: dict[str, Array], unanswered: Array) -> None:
    for name in {"prediction", "lower", "upper", "chance"} & answer.keys():
        answer[name][unanswered] = np.nan
    answer["in_domain"][unanswered] = False
    answer["reason"][unanswered] = tr("no forecast: its latest break is a bound, has no age, or is too young")


def _refuse_negative_breaks(tests: LaterTests) -> None:
    if (tests.y < 0).any():
        raise InputError(
            "negative_break",
            "A strength cannot be negative ({rows}).",
            "Correct the result. For a specimen that crumbled, type 0.",
            rows=name_rows(np.unique(tests.table.rows[tests.y < 0]).tolist()),
        )


def _check_limit(at_least: float, model: Model, tests: LaterTests) -> None:
    """The limit is in the model's unit. One that suits only the table's unit was surely meant in that."""
    ours, theirs = model.schema.target.unit, tests.result.unit
    if not ours or not theirs or ours == theirs:
        return
    converted, usual = at_least * units.factor(theirs, ours), model.results.mean()
    is_plausible = model.results.min() / _FAR <= at_least <= model.results.max() * _FAR
    if not is_plausible and abs(np.log(converted / usual)) < abs(np.log(at_least / usual)):
        raise InputError(
            "limit_unit",
            "{option.at_least} is in the model's unit, {ours}, and the table is in {theirs}.",
            "For {given:g} {theirs}, give {option.at_least:{converted:g}}.",
            field="at_least",
            ours=ours,
            theirs=theirs,
            given=at_least,
            converted=converted,
        )


def _what_is_forecast(schema: Schema, age: str, at_least: float | None) -> Finding:
    if at_least is None:
        return Finding(
            "forecast_of",
            "The forecasts are of {target} at an age of {age}.",
            warning=False,
            target=schema.target.header,
            age=age,
        )
    return Finding(
        "forecast_of",
        "The forecasts are of {target} at an age of {age}, and the chance is that of reaching {limit}.",
        warning=False,
        target=schema.target.header,
        age=age,
        limit=schema.target.show(at_least),
    )


def _level(asked: float | None, model: Model, findings: list[Finding]) -> float:
    level = model.level(asked)
    if asked is None and level < USUAL_LEVEL:
        findings.append(
            Finding(
                "level",
                "The level is {level:g}: {groups} independent tests support no more.",
                level=level,
                groups=model.calibration.groups,
            )
        )
    return level


def _correct(
    answer: dict[str, Array], plain: Distribution, batches: Mapping[int, _Batch], level: float, at_least: float | None
) -> None:
    """Moves each batch that has early breaks to its forecast. One that had no interval gets none, and no chance."""
    unclaimed, chance = np.isnan(answer["lower"]), plain.chance(at_least or 0)
    answer["prediction"] = plain.estimate.copy()
    for place, batch in batches.items():
        for name, share in (("lower", (1 - level) / 2), ("prediction", 0.5), ("upper", (1 + level) / 2)):
            answer[name][place] = batch.forecast.quantile(share)
        chance[place] = batch.forecast.chance(at_least or 0)
    answer["lower"][unclaimed] = answer["upper"][unclaimed] = chance[unclaimed] = np.nan
    if at_least is not None:
        answer["chance"] = chance
    answer["from_mix_alone"] = plain.estimate


def _unusual_breaks(batches: Mapping[int, _Batch], rows: Array) -> Iterator[Finding]:
    if low := [rows[place] for place, batch in batches.items() if batch.forecast.surprise < -PRESET.unusual_break]:
        yield Finding(
            "low_break",
            "An early break is lower than scatter explains ({rows}). The batch may be at fault, so its forecast "
            "follows that break down.",
            "Break another specimen, and check the batch's record.",
            rows=low,
        )
    if high := [rows[place] for place, batch in batches.items() if batch.is_high]:
        yield Finding(
            "high_break",
            "An early break is higher than scatter explains ({rows}). It may be a typing slip, so the forecast relies "
            "on it only as far as other specimens confirm it.",
            "Check the record, or break another specimen.",
            rows=high,
        )


def _cautions(batches: Mapping[int, _Batch], rows: Array, inside: Array, unanswered: Array) -> list[Finding]:
    findings = []
    if unanswered.any():
        findings.append(
            Finding(
                "no_forecast",
                "There is no forecast for {number} whose latest break could not be used ({rows}).",
                "Break another specimen. For a bound such as <0.2, enter 0.2 to see the best that the batch may do.",
                rows=rows[unanswered],
                number=count(int(unanswered.sum()), "batch"),
            )
        )
    if unbroken := [row for place, row in enumerate(rows) if place not in batches and not unanswered[place]]:
        findings.append(
            Finding(
                "no_early_break",
                "{number} with no early break ({rows}): the prediction there is from the mix alone.",
                rows=unbroken,
                number=count(len(unbroken), "batch"),
            )
        )
    if far := [rows[place] for place, batch in batches.items() if inside[place] and batch.is_far]:
        findings.append(
            Finding(
                "far_break",
                "An early break differs from what its mix should give by a factor of over {factor} ({rows}).",
                "Check the specimen, and that the header gives the result's unit.",
                rows=far,
                factor=_FAR,
            )
        )
    outside = ~inside & ~unanswered
    if outside.any():
        findings.append(
            Finding(
                "out_of_domain",
                "{number} outside the tested data ({rows}): the error there is unknown.",
                rows=rows[outside],
                number=count(int(outside.sum()), "batch"),
            )
        )
    return findings


def forecast(
    model: ModelSource,
    table: TableSource,
    age: float = 28,
    *,
    at_least: float | None = None,
    level: float | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """Forecast each batch's strength at a later age, from its mix and its early breaks.

    Parameters
    ----------
    model
        A model of a strength with an age among its inputs, or its file.
    table
        The early results: the model's inputs and its target, with a row for each break or a column for each age.
        Rows with the same mix are one batch, unless a column of batch names or dates parts them.
    age
        The age to forecast, in the model's unit. Results at this age or later are never used.
    at_least
        A strength in the unit of the model's target. It adds `chance`, that of a specimen reaching it.
    level, columns, sheet, encoding, decimal
        As for `Model.predict`.

    Returns
    -------
    DataFrame
        A row for each batch, in order: its first `row`, its name, the columns of `predict`, `from_mix_alone` (the plain
        prediction), `early_age` (of its last break), `forecast_age` and `unit`. A batch gets NaN if its latest break is
        only a bound, or is younger than the model's tests. `attrs` holds the `level` and the `findings`.

    Examples
    --------
    >>> gf.forecast("ucs.groundfit", "seven days.xlsx", age=28, at_least=1.5)  # doctest: +SKIP
    """
    import pandas as pd

    model = as_model(model)
    at = _age_position(model)
    age = require_number(Option("age"), age, above=0)
    if at_least is not None:
        at_least = require_number(Option("at_least"), at_least, above=0)
    tests = read_later(open_table(table, sheet, encoding, decimal), model.schema, columns, model.site_map)
    matched = match_cases(tests.table, model.schema, model.domain, model.for_site(tests.mapping)[1])
    findings = [*tests.table.findings, *tests.findings, *matched.findings]
    findings += not_used(tests.unused, model.provenance.ignored)
    with naming(tests.table.name):
        check_result_unit(model, tests, matched.X, trust_stated=True)
    if at_least is not None:
        _check_limit(at_least, model, tests)

    codes, naming_columns = find_batches(tests.table, model.schema, matched.X)
    _refuse_negative_breaks(tests)
    ages = matched.X[:, at]
    early = np.flatnonzero(_early_rows(tests, ages, model.domain.low[at], age, findings))
    unanswered = _unanswered(tests, ages, age, codes, early)
    early = early[~unanswered[codes[early]]]

    first = first_rows(codes)
    if not naming_columns and len(first) < len(np.unique(tests.table.rows)):
        findings.append(
            Finding(
                "batches_by_mix",
                "Rows with the same mix are taken as one batch, which makes {batches}.",
                "To part them, add a column headed 'Batch'.",
                warning=False,
                batches=count(len(first), "batch"),
            )
        )
    later = matched.X[first]
    later[:, at] = age
    sources = model.sources_in(tests.table, tests.mapping)
    later_sources = None if sources is None else sources[first]
    both_sources = None if sources is None else np.append(sources[first], sources)
    cases = model.distribution(np.vstack([later, matched.X]), both_sources)
    batches = {}
    for place, members in pd.Series(early).groupby(codes[early]):
        own = members.to_numpy()
        batches[place] = _batch(cases, len(first) + own, place, ages[own], tests.y[own])
    level = _level(level, model, findings)
    plain = cases.take(np.arange(len(first)))
    answer = model.answer(later, level, later_sources, plain)
    _correct(answer, plain, batches, level, at_least)
    _withhold(answer, unanswered)
    answer["early_age"] = np.array([batches[k].age if k in batches else np.nan for k in range(len(first))])
    answer["forecast_age"] = later[:, at]
    answer["unit"] = np.full(len(first), model.schema.target.unit, object)

    rows = tests.table.rows[first]
    names = tests.table.to_frame().iloc[first, naming_columns].reset_index(drop=True)
    frame = pd.concat([pd.DataFrame({"row": rows}), names, pd.DataFrame(answer)], axis=1)
    findings += model.site_findings(later, later_sources, plain)
    findings += [*_cautions(batches, rows, answer["in_domain"], unanswered), *model.cautions]
    if at_least is not None and at_least < model.results.min() / FAR_BELOW:
        findings.append(limit_far_below(f"{at_least:g}", model.schema.target, model.results.min()))
    findings += _unusual_breaks(batches, rows)
    findings.append(_what_is_forecast(model.schema, model.schema.inputs[at].show(age), at_least))
    frame.attrs = {"level": level, "findings": Findings(findings)}
    return frame
