"""The Backfill page."""

from dataclasses import replace
from functools import partial

from htmltools import TagChild

from groundfit.core.errors import InputError
from groundfit.engineering.backfill.mix import Mix, recorded_mix
from groundfit.engineering.backfill.other_inputs import binders_of, other_inputs, recipe_inputs
from groundfit.engineering.backfill.stope import LIQUEFACTION_FLOOR
from groundfit.messages import phrase, tr
from groundfit.report.folder import WORKBOOK
from groundfit.service.projects.contents import Run, Values
from groundfit.service.requests.backfill import Backfill
from groundfit.web import results, widgets
from groundfit.web.desk import Desk
from groundfit.web.forms.compounds import Each, Span
from groundfit.web.forms.controls import Choice, Control, File, Number, Text, Tick
from groundfit.web.forms.form import Form, Group
from groundfit.web.forms.numbers import read_number
from groundfit.web.forms.state import text_of
from groundfit.web.page import Page, Task
from groundfit.web.pages import shared


class _BinderRatio(Text):
    """Only the job knows whether 1:6 is 0.167, 16.7 or 6 in the tests' column, so it gets a ratio as it was typed."""

    def read(self, values: Values) -> float | str | None:
        typed = self.typed(values).strip()
        return typed if set(typed) & set(":：/%") else read_number(typed, self.name)


def _stope() -> list[Control]:
    return [
        Number("height", tr("Exposed height"), "m", required=True),
        Number("length", tr("Exposed length"), "m", required=True),
        Number("width", tr("Width"), "m", help=tr("For the stope's totals.")),
        Number("volume", tr("Or its volume"), "m3", help=tr("If it is no box.")),
        Number("unit_weight", tr("Fill's unit weight"), "kN/m3", required=True),
    ]


def _strength(desk: Desk) -> list[Control]:
    age_unit, ages = shared.tested_ages(desk.model)
    floor = f"{LIQUEFACTION_FLOOR:g}"
    return [
        Number("safety_factor", tr("Safety factor"), required=True, help=tr("On Mitchell's required strength.")),
        Number("age", tr("Design age"), age_unit, required=True, help=ages),
        Number("field_factor", tr("Field factor"), hint="1", help=tr("Field over laboratory strength.")),
        Number("min_strength", tr("Least strength"), "kPa", hint=floor, help=tr("In place, against liquefaction.")),
    ]


def _plug(desk: Desk) -> list[Control]:
    return [
        Number("plug_height", tr("Plug's height"), "m"),
        Number("plug_strength", tr("Plug's strength"), "kPa"),
        Number("plug_age", tr("Plug's age"), shared.tested_ages(desk.model)[0]),
    ]


def _line() -> list[Control]:
    return [
        Number("pipe_diameter", tr("Inside diameter"), "mm"),
        Number("pipe_length", tr("Line's length"), "m", help=tr("With its bends and fittings.")),
        Number("pipe_drop", tr("Line's drop"), "m", help=tr("From the plant to the stope.")),
        Number("flow", tr("Flow"), "m3/h"),
        Number("pump_pressure", tr("Pump's pressure"), "MPa", hint=tr("By gravity")),
    ]


def _paste(desk: Desk) -> list[Control]:
    sources = shared.optional(desk.files("cases", "tests") | desk.model_labels)
    advice = tr("A fitted model, or a table of yield stress against concentration.")
    return [
        File("yield_stress", tr("Yield stress"), options=sources, help=advice),
        Text("yield_unit", tr("Unit of yield stress"), hint=tr("As its header says")),
        Number("viscosity", tr("Plastic viscosity"), "Pa·s"),
        Number("min_yield_stress", tr("Least yield stress"), "Pa", default="100"),
    ]


def _batching() -> list[Control]:
    bases = {"": "", "wet": tr("Wet mass"), "dry": tr("Dry mass")}
    return [
        Number("moisture", tr("Tailings' moisture"), "%"),
        Choice("moisture_basis", tr("Moisture is over"), options=bases),
        Number("batch_volume", tr("Mixer's load"), "m3"),
    ]


def _ingredients() -> dict[str, str]:
    return {"cement": tr("Cement"), "tailings": tr("Tailings"), "water": tr("Water")}


def _mix_columns() -> dict[str, str]:
    return _ingredients() | {"binder_ratio": tr("Binder ratio"), "concentration": tr("Solids concentration")}


def _mix(desk: Desk, values: Values) -> Mix | None:
    """How the model's table records a mix. If that is unclear, the job says so when it is run."""
    named = {key: text_of(values, f"columns.{key}") for key in _mix_columns()}
    try:
        return recorded_mix(desk.model, {key: column for key, column in named.items() if column})
    except InputError:
        return None


def _per_material(name: str, label: str, unit: str, mix: Mix | None) -> Each:
    further = {key: key for key in mix.masses if key not in _ingredients()} if mix else {}
    binders = binders_of(mix) if mix else {}
    titles = _ingredients() | further | binders
    return Each(name, label, unit, entries=[Number(key, title) for key, title in titles.items()])


def _masses_in_use(mix: Mix | None, unit: str) -> list[Control]:
    """Each is named for its material, unless another column of the tests has that name."""
    taken = set(mix.model.schema.keys) - set(mix.masses.values()) if mix else set()
    names = {key: mix.masses[key] if mix and key in taken else key for key in _ingredients()}
    return [Number(names[key], title, unit) for key, title in _ingredients().items()]


def _current(mix: Mix | None, age: str) -> Each:
    label = tr("The mix in use")
    if not mix:
        return Each("current", label, entries=_masses_in_use(mix, "kg/m3"))
    model, others = mix.model, other_inputs(mix, age)
    needed = {column.key for column in recipe_inputs(mix, others)}
    own = shared.input_controls([model], [age, *(column.key for column in mix.columns)])
    own = [control if control.name in needed else _as_designed(control) for control in own]
    if not mix.by_ratio:
        return Each("current", label, entries=[*_masses_in_use(mix, mix.columns[0].unit or "kg/m3"), *own])
    ratio, solids = (shared.input_control(model, position) for position in mix.chosen)
    as_typed = _BinderRatio(ratio.name, ratio.label, ratio.unit, help=ratio.help, hint=tr("Or as 1:6"))
    entries = [as_typed, solids, *_masses_in_use(mix, "kg/m3"), *own]
    return Each("current", label, entries=entries, help=tr("As the tests record it, or in kg/m3."))


def _as_designed(control: Control) -> Control:
    if isinstance(control, Choice):
        return replace(control, options={**control.options, "": tr("As the design")})
    return replace(control, hint=tr("As the design"))


def _saving(mix: Mix | None, age: str) -> list[Control]:
    return [
        _current(mix, age),
        Number("annual_volume", tr("Fill in a year"), "m3"),
        _per_material("emissions", tr("Emissions"), tr("kg CO2e per kg"), mix),
    ]


def _columns(desk: Desk, values: Values) -> Control:
    """Of the model's tests, and of the table of stopes."""
    of_tests = shared.column_names(_mix_columns() | {"model_age": tr("The tests' age")}, desk.model.schema.inputs)
    table = shared.cases_table(desk, values, "table")
    if not table:
        return of_tests
    wanted = {control.name: control.label for control in (*_stope(), *_strength(desk), *_plug(desk), *_line())}
    return replace(of_tests, entries=[*of_tests.entries, *shared.column_names(wanted, table.columns).entries])


def _form(desk: Desk, values: Values) -> Form:
    model, mix = desk.model, _mix(desk, values)
    others = [text_of(values, name) for name in ("slump_model", "yield_stress")]
    models = [model, *(desk.load_model(path) for path in others if path in desk.contents.models)]
    age = text_of(values, "columns.model_age") or model.schema.age or ""
    designed = [age, *(column.key for column in mix.columns)] if mix else model.schema.keys
    fixed = Each("fixed", tr("Other inputs"), entries=shared.input_controls(models, designed))
    units = {"": tr("As its header says"), "kPa": "kPa", "MPa": "MPa"}
    bases = {"": "", "tailings": tr("Binder over tailings"), "solids": tr("Binder over all solids")}
    strength = [*_strength(desk), Choice("strength_unit", tr("Unit of the tests"), options=units), shared.confidence()]
    materials = [
        replace(_per_material("prices", tr("Prices"), tr("per kg"), mix), help=tr("With none, cement is minimised.")),
        _per_material("densities", tr("Particle densities"), "kg/m3", mix),
    ]
    workability = [
        Span("concentration", tr("Pumpable concentration"), tr("% solids by mass")),
        shared.other_model(desk, "slump_model", tr("Model of slump")),
        Span("slump", tr("Slump to meet"), help=tr("In that model's unit.")),
    ]
    beyond = Tick("beyond_tests", tr("With a reference, also search beyond your own tests"))
    basis = Choice("binder_basis", tr("The table's ratio is"), options=bases, wide=True)
    return Form(
        [
            *shared.one_or_many(desk, values, "backfill", tr("The stope"), _stope(), mapped=False),
            Group(tr("The strength"), shared.unless_in_table(strength, values)),
            Group(tr("The mix"), [basis], shown=not mix or mix.by_ratio),
            Group("", [fixed], extra=shared.commonest_button(model, fixed)),
            Group(tr("Workability"), workability),
            Group(tr("Prices and densities"), materials, folded=True),
            Group(tr("A plug, poured first"), _plug(desk), folded=True),
            Group(tr("Pumping"), [*_paste(desk), *_line()], folded=True),
            Group(tr("The batch sheet"), _batching(), folded=True),
            Group(tr("What it saves"), _saving(mix, age), folded=True),
            shared.more(_columns(desk, values), beyond, *shared.figures(desk)),
        ]
    )


def _show(desk: Desk, run: Run) -> TagChild:
    onward = None
    if "pipe_diameter" in run.request.fields and desk.answer(run).feasible:
        rate = widgets.button(tr("Rate the pipeline"), "rate_pipeline", value=f"{run.folder}/{WORKBOOK}")
        onward = widgets.banner("note", tr("This mix and line can be rated for risk."), rate)
    return [onward, results.show_report(desk, run)]


PAGE = Page(
    "backfill",
    phrase("Backfill"),
    phrase("From a stope's geometry to the strength, the mix and a batch sheet."),
    _form,
    (Task("backfill", phrase("Calculate"), partial(shared.model_draft, Backfill), _show),),
    needs="model",
    template=lambda desk: shared.template_of(_stope()),
)
