"""The Predict page: one case, answered as it is typed, beside its curve."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from htmltools import Tag, TagChild, tags

from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.core.schema import percent
from groundfit.designs.derived import find_derived
from groundfit.messages import phrase, tr
from groundfit.model.model import Model
from groundfit.report.sheets import show_cell
from groundfit.service.projects.contents import Values
from groundfit.validation.reference_domain import rests_on_reference
from groundfit.web import widgets
from groundfit.web.charts import Chart
from groundfit.web.desk import Desk
from groundfit.web.forms.compounds import Each
from groundfit.web.forms.controls import ColumnChoice, Control
from groundfit.web.forms.form import Answers, Form, Group, mapping_in, number_in
from groundfit.web.forms.numbers import as_typed
from groundfit.web.page import Page
from groundfit.web.pages import shared

_POINTS = 41
_NEAREST = 5


@lru_cache(maxsize=4)
def _typical_test(model: Model) -> Array:
    """A real test near the middle, so that the page opens on a mix that can be made."""
    domain = model.domain
    middle = np.nanmedian(np.vstack([domain.tests, domain.low, domain.high]), axis=0).round(12)
    for position, column in enumerate(model.schema.inputs):
        if column.levels:
            middle[position] = np.floor(middle[position])
    test = domain.tests[domain.nearest_tests(middle[None], 1)[1][0, 0]]
    return np.where(np.isnan(test), middle, test)


def _inputs(model: Model) -> list[Control]:
    controls = []
    for position, (column, value) in enumerate(zip(model.schema.inputs, _typical_test(model))):
        if column.key not in find_derived(model):
            default = str(column.levels[int(value)]) if column.levels else as_typed(value)
            controls.append(replace(shared.input_control(model, position, tr("Unknown")), default=default))
    return [*shared.source_control(model), *controls]


def _form(desk: Desk, values: Values) -> Form:
    model = desk.model
    over = ColumnChoice("over", tr("Draw the curve against"), options=shared.sweepable(model))
    return Form(
        [Group("", [Each("case", "", entries=_inputs(model))]), Group(tr("What is shown"), [over, shared.level()])]
    )


def _row(model: Model, answers: Answers) -> Array:
    case = mapping_in(answers, "case")
    row = np.full(len(model.schema.inputs), np.nan)
    for position, column in enumerate(model.schema.inputs):
        if column.key in case:
            labels = [str(label) for label in column.levels]
            row[position] = labels.index(str(case[column.key])) if labels else number_in(case, column.key)
    return row


def _headline(model: Model, answer: dict[str, Array], level: float) -> Tag:
    target = model.schema.target
    if target.levels:
        value = show_cell(answer["prediction"][0])
        doubt = tr("Not ruled out at {level}", level=percent(level)), show_cell(answer["plausible"][0])
    elif np.isnan(answer["lower"][0]):
        value = target.show(answer["prediction"][0])
        doubt = tr("{level} interval", level=percent(level)), tr("Unknown")
    else:
        value = target.show(answer["prediction"][0])
        span = tr("{low} to {high}", low=target.show(answer["lower"][0]), high=target.show(answer["upper"][0]))
        doubt = tr("{level} interval", level=percent(level)), span
    return tags.div(
        tags.div(tags.p(target.header), tags.p(value, id="prediction", class_="big")),
        tags.div(tags.p(doubt[0]), tags.p(tags.b(doubt[1]), id="interval")),
        id="answer",
        class_="answer",
        role="status",
    )


def _cautions(model: Model, X: Array, answer: dict[str, Array], behind: bool) -> list[Tag]:
    """A model of another table vouches for nothing in this one."""
    inputs = model.schema.inputs
    if answer["in_domain"][0]:
        is_tested = not behind and not rests_on_reference(model.domain, X).any()
        said = [widgets.banner("good", tr("Inside the tested data."))] if is_tested else []
    else:
        outside = tr("Outside the tested data, so the error is unknown: {reason}.", reason=answer["reason"][0])
        said = [widgets.banner("warning", outside)]
    for column, value in zip(inputs, X[0]):
        if column.key in find_derived(model):
            shown = "–" if np.isnan(value) else column.show(value)
            said.append(tags.p(tr("{name} is computed from the others: {value}.", name=column.header, value=shown)))
    findings = [*model.site_findings(X), *model.cautions]
    return [*said, *(widgets.banner("warning" if finding.warning else "note", finding) for finding in findings)]


def _band(swept: dict[str, Array], curve: Array) -> tuple[Array, Array]:
    """It shrinks to the curve where there is no interval: for classes, and at a site that cannot be judged."""
    if "lower" not in swept:
        return curve, curve
    unknown = np.isnan(swept["lower"])
    return np.where(unknown, curve, swept["lower"]), np.where(unknown, curve, swept["upper"])


def _curve(model: Model, row: Array, key: str, level: float, answer: dict[str, Array]) -> TagChild:
    """The case, with one input swept over its tested range. For classes, the chance of the predicted one."""
    position = model.schema.keys.index(key)
    xs = np.linspace(model.domain.low[position], model.domain.high[position], _POINTS)
    X = np.tile(row, (_POINTS, 1))
    X[:, position] = xs
    swept = model.answer(model.domain.with_derived(X), level)
    target, name = model.schema.target, "prediction"
    title = target.header
    if target.levels:
        name = f"p_{answer['prediction'][0]}"
        title = tr("Probability of {label}", label=answer["prediction"][0])
    ys = swept[name]
    lower, upper = _band(swept, ys)
    here = (row[position], answer[name][0]) if np.isfinite(row[position]) else (xs[0], ys[0])
    heights = np.array([*lower, *upper, here[1]])
    if not np.isfinite(heights).all():
        return None

    chart = Chart([*xs, here[0]], heights.tolist(), model.schema.inputs[position].header, title)
    tested = swept["in_domain"] & ~rests_on_reference(model.domain, X).any(axis=1)
    changes = np.flatnonzero(np.diff(tested)) + 1
    for stretch in np.split(np.arange(_POINTS), changes):
        style = "" if tested[stretch[0]] else " untested"
        part = slice(stretch[0], stretch[-1] + 2)
        chart.band(xs[part].tolist(), lower[part].tolist(), upper[part].tolist(), f"band{style}")
        chart.line(xs[part].tolist(), ys[part].tolist(), f"curve{style}")
    if np.isfinite(row[position]):
        chart.dot(*here, "chosen", tr("This case"))
    note = tr("The other inputs stay as typed. The curve is dashed where it leaves the tested data.")
    return tags.div(chart.draw(), tags.p(note, class_="help"), id="curve")


def _chances(model: Model, answer: dict[str, Array]) -> TagChild:
    labels = model.schema.target.levels
    if not labels:
        return None
    titles = [tr("Probability of {label}", label=label) for label in labels]
    return widgets.table(tr("Probabilities"), titles, [[f"{answer[f'p_{label}'][0]:.0%}" for label in labels]])


def _live(desk: Desk, form: Form, values: Values) -> TagChild:
    answers = form.read(values)
    model, _ = desk.model.for_site({key: str(value) for key, value in mapping_in(answers, "case").items()})
    row = _row(model, answers)
    if np.isnan(row).all():
        raise InputError("no_inputs", "Type the inputs of a case.")
    X = model.domain.with_derived(row[None])
    level = model.level(number_in(answers, "level"))
    answer = model.answer(X, level)
    nearest = model.tests(model.domain.nearest_tests(X, _NEAREST)[1][0])
    titles = [tr("Row"), *(column.header for column in (model.schema.target, *model.schema.inputs))]
    rows = [(number, result, *inputs) for number, *inputs, result in nearest.itertuples()]
    return [
        _headline(model, answer, level),
        tags.div(*_cautions(model, X, answer, desk.model_is_behind), _chances(model, answer), id="cautions"),
        _curve(model, row, str(answers["over"]), level, answer) if "over" in answers else None,
        tags.h2(tr("The nearest tests")),
        widgets.table(tr("The nearest tests"), titles, rows, stressed=2),
    ]


PAGE = Page(
    "predict",
    phrase("Predict"),
    phrase("Change any input, and the answer follows."),
    _form,
    needs="model",
    live=_live,
)
