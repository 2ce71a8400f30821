"""The Design page's form: the inputs with their prices, the limits as rows, and the aim."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from groundfit.core.schema import Column, Label
from groundfit.designs.derived import find_derived
from groundfit.designs.problem import probability_name
from groundfit.designs.template import starting_problem
from groundfit.engineering.ratios import may_be_ratio
from groundfit.messages import listing, tr
from groundfit.model.model import Model
from groundfit.service.projects.contents import Values
from groundfit.web import widgets
from groundfit.web.desk import Desk
from groundfit.web.forms.compounds import Grid, Line, Rows
from groundfit.web.forms.controls import (
    Choice,
    ColumnChoice,
    Control,
    Lines,
    Number,
    NumberOrRatio,
    Several,
    Tick,
    Whole,
)
from groundfit.web.forms.form import Form, Group
from groundfit.web.forms.numbers import as_typed
from groundfit.web.forms.state import text_of
from groundfit.web.pages import shared


def models_of(desk: Desk, values: Values) -> list[Model]:
    return [desk.model, *map(desk.load_model, _further_models(desk).read(values) or [])]


def _further_models(desk: Desk) -> Several:
    """At first, those that were fitted together with the one in use."""
    kept, in_use = desk.contents.models, desk.contents.model or ""
    others = {path: label for path, label in desk.model_labels.items() if path != in_use}
    together = tuple(path for path in others if kept[path].run and kept[path].run == kept[in_use].run)
    return Several("more_models", tr("Further models"), options=others, ticked=together, wide=True)


def inputs_of(models: Sequence[Model]) -> dict[str, Column]:
    return {column.key: column for model in models for column in model.schema.inputs}


def derived_of(models: Sequence[Model]) -> dict[str, str]:
    return {key: formula for model in models for key, formula in find_derived(model).items()}


def predictions_of(models: Sequence[Model]) -> dict[str, str]:
    """The label of each quantity that is predicted, by its name in a problem."""
    labels = {}
    for target in (model.schema.target for model in models):
        for label in target.levels:
            labels[probability_name(label)] = tr("Probability of {label}", label=label)
        if not target.levels:
            labels[target.key] = f"{target.header} {shared.unit_apart(target)}".strip()
    return labels


@lru_cache(maxsize=6)
def _usual_values(model: Model) -> dict[str, Label]:
    """Of what is seldom a designer's to choose: the age and the site."""
    return starting_problem(model, find_derived(model)).fixed


def _line(model: Model, position: int, filling: bool) -> Line:
    column = model.schema.inputs[position]
    key, header = column.key, column.header
    fixed = _usual_values(model).get(key, "")
    fix_label = tr("{name}: fix at", name=header)
    if column.levels:
        choice = shared.input_control(model, position, tr("Any"))
        return Line(header, "", [replace(choice, name=f"fixed.{key}", label=fix_label, default=str(fixed))])

    ratio = may_be_ratio(column)
    cells: list[Control | str] = [
        Number(
            f"fixed.{key}",
            fix_label,
            default=fixed if isinstance(fixed, str) else as_typed(fixed),
            hint=" ",
            ratio=ratio,
        ),
        Number(f"variables.{key}.min", tr("{name}: least", name=header), ratio=ratio),
        Number(f"variables.{key}.max", tr("{name}: most", name=header), ratio=ratio),
        Number(f"variables.{key}.step", tr("{name}: step", name=header)),
        "" if key == model.schema.age else Number(f"prices.{key}", tr("{name}: price", name=header)),
    ]
    if filling:
        cells.append("" if key == model.schema.age else Number(f"densities.{key}", tr("{name}: density", name=header)))
    return Line(f"{header} {shared.unit_apart(column)}".strip(), shared.tested_range(model, position), cells)


def _grid(models: Sequence[Model], filling: bool) -> Grid:
    derived = derived_of(models)
    lines: dict[str, Line] = {}
    for model in models:
        for position, column in enumerate(model.schema.inputs):
            if column.key in derived:
                lines.setdefault(column.key, Line(column.header, "", [f"= {derived[column.key]}"]))
            else:
                lines.setdefault(column.key, _line(model, position, filling))
    for source in shared.source_control(models[0]):
        usual = str(_usual_values(models[0]).get(source.name, ""))
        lines[source.name] = Line(source.label, "", [replace(source, name=f"fixed.{source.name}", default=usual)])
    headings = [tr("Fix at"), tr("Least"), tr("Most"), tr("Step"), tr("Price")]
    if filling:
        headings.append(tr("Density, kg/m3"))
    advice = tr("An input varies over its tested range unless you fix or bound it. Cost is price times quantity.")
    return Grid("variables", tr("Inputs"), headings=headings, lines=list(lines.values()), help=advice)


def limit_rows(models: Sequence[Model]) -> Rows:
    numeric = shared.headers(column for column in inputs_of(models).values() if not column.levels)
    columns: list[Control] = [
        Choice("quantity", tr("Quantity"), options=predictions_of(models) | numeric),
        Choice("sense", tr("Must be"), options={">=": tr("at least"), "<=": tr("at most")}),
        NumberOrRatio("value", tr("Value"), required=True),
    ]
    ages = [inputs_of(models)[model.schema.age] for model in models if model.schema.age]
    if ages:
        columns.append(Number("age", tr("At age"), ages[0].unit, hint=tr("As fixed")))
    return Rows("limits", tr("Limits"), columns=columns, widths={"quantity": "38%"})


def form(desk: Desk, values: Values) -> Form:
    models = models_of(desk, values)
    aims = {
        "cost": tr("Lowest cost"),
        "trade": tr("A trade-off"),
        "most": tr("Highest result"),
        "least": tr("Lowest result"),
        "own": tr("My own, below"),
    }
    aim = Choice("aim", tr("Aim"), options=aims)
    result = ColumnChoice("result", tr("Result"), options=predictions_of(models))
    filling = Tick("fills", tr("The mix fills 1 m3"), help=tr("Then give the density of each ingredient in kg/m3."))
    names = tr("The names are {names}.", names=listing([*inputs_of(models), *predictions_of(models)], 40))
    expert = [
        Lines("constraints", tr("Other limits, one on each line"), hint="water/cement <= 0.6", help=names),
        Lines(
            "problem",
            tr("More of the problem file (TOML)"),
            hint='[minimize]\nco2 = "0.9*cement"',
            help=tr("Objectives, weights, derived values and constants, as in a problem file."),
        ),
    ]
    further = [
        Tick("extrapolate", tr("Allow designs outside the tested data (extrapolate)")),
        Whole("count", tr("Tests to suggest"), default="5"),
        shared.seed(),
        *shared.figures(desk),
    ]
    opener = widgets.upload_button(tr("Open a problem file"), "fill_form")
    has_result = aim.typed(values) in ("trade", "most", "least") and len(result.options) > 1
    groups = [
        Group("", [_further_models(desk)], shown=len(desk.contents.models) > 1),
        Group("", [limit_rows(models), aim, *([result] if has_result else []), shared.confidence()]),
        Group("", [_grid(models, bool(text_of(values, "fills"))), filling], extra=opener),
        Group(tr("Expressions"), expert, folded=True),
        shared.more(*further),
    ]
    aliases = {"fixed": "variables", "level": "confidence", "minimize": "aim", "maximize": "aim", "choice": "aim"}
    return Form(groups, aliases | dict.fromkeys(("derived", "weights", "method"), "problem"))
