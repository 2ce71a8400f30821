"""A table of uniform slopes."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from groundfit.core.errors import InputError, naming
from groundfit.core.files import PathLike
from groundfit.core.findings import Finding
from groundfit.core.result import Answer
from groundfit.engineering.assumptions import state
from groundfit.engineering.cases import Case, Cases, ignored_columns, read_cases
from groundfit.engineering.quantities import Quantity
from groundfit.engineering.results import with_headers
from groundfit.engineering.slope.assumptions import OF_UNIFORM_SLOPES
from groundfit.engineering.slope.job import HEADERS, OPTIONAL, cautions, conventions, outcome_columns
from groundfit.engineering.slope.learnt import learnt_factors
from groundfit.engineering.slope.uniform import QUANTITIES
from groundfit.engineering.slope.uniform_section import EXTRAS, Outcome, check_case, solve_both_ways
from groundfit.engineering.slope.verdict import TARGET, check_target
from groundfit.messages import Message, count, listing, phrase
from groundfit.model.model import Model, as_model
from groundfit.tables.table import Table, TableSource, open_table

STATED = Quantity("factor_of_safety", "", "fs|fos|f_s|safety_factor|安全系数")
DISAGREEMENT = 0.25
_WANTED = (*QUANTITIES, *EXTRAS, STATED)
_LAYERS = re.compile(
    r"(\w+_)?(layers?|strat(um|a)|horizon)(_\w+)?|(geological|geotechnical|soil)_unit"
    r"|\w*([土地岩]层|层号|层名|层厚)\w*"
)
_SOILS = re.compile(r"(soil|material|lithology|formation|unit)(_type|_name)?|岩性|土类|岩土名称")


def _refuse_layers(table: Table, columns: Mapping[str, str], ignore: Collection[str]) -> None:
    """Each row would be taken for a whole slope of one soil, and the real slope would never be analysed."""
    spoken_for = ignored_columns(table, ignore)
    for j, column in enumerate(table.columns):
        known = column.header in columns.values() or any(quantity.fits(column) for quantity in _WANTED)
        if len(table.rows) > 1 and _LAYERS.fullmatch(column.key) and j not in spoken_for and not known:
            with naming(table.name):
                raise InputError(
                    "layers_as_rows",
                    "The column '{header}' suggests that these rows are the layers of one slope, which needs a "
                    "section.",
                    "Start one with {option.template}. If each row is a whole slope, add {option.ignore:{key}}.",
                    field="table",
                    header=column.header,
                    key=column.key,
                )


def _read(
    table: Table, columns: Mapping[str, str], ignore: Collection[str], given: Mapping[str, float | str | None]
) -> Cases:
    """A table must say how wet each slope is: by ru or by a water depth."""
    _refuse_layers(table, columns, ignore)
    optional = {*OPTIONAL, STATED.key}
    read = partial(read_cases, table, _WANTED, given=given, columns=columns, ignore=ignore)
    cases = read(optional=optional, assumptions=OF_UNIFORM_SLOPES)
    if not any(quantity.key in ("ru", "water_depth") for quantity in cases.quantities):  # which raises its own error
        return read(optional=optional - {"ru"})
    for case in cases.sound:
        if not case.values.keys() & {"ru", "water_depth"}:
            case.fault = Message(
                "no_pore_pressure", "It has neither ru nor a water depth.", "For a dry slope, give an ru of 0."
            )
    return cases


def _solve(cases: Cases) -> dict[Case, Outcome]:
    outcomes = {}
    for case in cases.sound:
        try:
            check_case(case.values)
            outcomes[case] = solve_both_ways(case.values)
        except InputError as error:
            case.fault = error.message
    cases.require_any()
    return outcomes


def _about_rows(table: Table, outcomes: Mapping[Case, Outcome], target: float) -> Iterator[Finding]:
    grouped: dict[Finding, list[int]] = {}
    for case, outcome in outcomes.items():
        for caution in cautions(case.values, outcome, target):
            grouped.setdefault(caution, []).append(case.row)
    for caution, rows in grouped.items():
        finding = Finding("about_rows", "In {rows}: {caution}", rows=rows, caution=caution)
        finding.code = caution.code
        yield finding
    soils = [column.header for column in table.columns if _SOILS.fullmatch(column.key)]
    if soils and len(outcomes) > 1 and len({case.values["slope_angle"] for case in outcomes}) == 1:
        yield Finding(
            "perhaps_layers",
            "Each row was analysed as a whole slope of one '{header}'.",
            "If they are the layers of one slope, these factors do not apply: analyse a section.",
            header=soils[0],
        )


def _compare_stated(answers: Mapping[Case, dict[str, object]], outcomes: Mapping[Case, Outcome]) -> Iterator[Finding]:
    for case, outcome in outcomes.items():
        stated = case.values.get(STATED.key, math.nan)
        apart = stated - outcome.factor if outcome.upper_bound else abs(stated - outcome.factor)
        answers[case] |= {"stated": stated, "disagrees": apart >= DISAGREEMENT * outcome.factor - 0.005}
    if rows := [case.row for case, answer in answers.items() if answer["disagrees"]]:
        yield Finding(
            "stated_factor",
            "The stated factor differs from Bishop's by {share:.0%} or more in {number} of {total} rows ({rows}).",
            "Check them before you train on them.",
            rows=rows,
            share=DISAGREEMENT,
            number=len(rows),
            total=len(answers),
        )


def _verdicts(answers: Mapping[Case, Mapping[str, object]], target: float) -> Iterator[Message]:
    meeting = sum(answer["meets_target"] is True for answer in answers.values())
    yield Message(
        "slopes_meeting",
        "{number} of {slopes} meet the target factor of {target:g} by Bishop's simplified method.",
        number=meeting,
        slopes=count(len(answers), "slope"),
        target=target,
    )
    if missing := [case.label for case, answer in answers.items() if answer["meets_target"] is False]:
        yield Message("slopes_missing", "Below the target: {names}.", names=listing(missing, 6))
    if unproven := [case.label for case, answer in answers.items() if answer["meets_target"] is None]:
        yield Message("slopes_unproven", "Not shown to meet the target: {names}.", names=listing(unproven, 6))


def audit(
    cases: TableSource,
    target: float = TARGET,
    model: Model | PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    ignore: Collection[str] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **given: float | str | None,
) -> Answer:
    """Bishop's factor for each row of a table, set against the table's own factor where it has one.

    Args:
        cases: A file or a DataFrame, with a column for each quantity of `assess`, in any unit that its header names.
        target: The factor of safety to meet.
        model: A fitted model of the factor, to set beside Bishop's.
        columns: Your header for any quantity that is not recognised.
        ignore: Columns of measurements that do not bear on the answer.
        **given: One value for all rows, such as `ru=0`, in m, kN/m3, kPa and degrees.

    >>> audit("slopes.xlsx", columns={"height": "H1"}, ru=0).table  # doctest: +SKIP
    """
    table, target = open_table(cases, sheet, encoding, decimal), check_target(target)
    read = _read(table, columns or {}, ignore, given)
    outcomes = _solve(read)
    inputs = {quantity.key: quantity.label for quantity in read.quantities if quantity is not STATED}
    answers = {case: outcome_columns("bishop", case.values, outcome, target) for case, outcome in outcomes.items()}
    lines = [*_verdicts(answers, target), *read.statements()]
    findings = [*read.findings, *_about_rows(table, outcomes, target), *conventions(inputs)]
    if STATED in read.quantities:
        findings += _compare_stated(answers, outcomes)
    if model is not None:
        factors = [outcome.factor for outcome in outcomes.values()]
        learnt, about_model = learnt_factors(as_model(model), [case.values for case in outcomes], factors, columns)
        for answer, more in zip(answers.values(), learnt):
            answer |= more
        findings += about_model
        apart = count(sum(bool(row["model_disagrees"]) for row in learnt), "row")
        lines.append(
            Message("model_differs", "The fitted model differs from Bishop's method by over 10% in {rows}.", rows=apart)
        )
    lines.append(state(OF_UNIFORM_SLOPES))
    rows = {case: {key: case.values.get(key, math.nan) for key in inputs} | answers.get(case, {}) for case in read.rows}
    frames = {"slopes": with_headers(read.results(rows), {**inputs, **HEADERS})}
    if read.carried:
        frames["inputs"] = read.inputs()
    return Answer(phrase("Slope cases"), lines, frames, findings)
