"""The page for uniform slopes."""

from functools import partial

from groundfit.messages import phrase, tr
from groundfit.service.projects.contents import Values
from groundfit.service.requests.slope import Slope
from groundfit.web.desk import Desk
from groundfit.web.forms.controls import Control, Inclination, Number
from groundfit.web.forms.form import Form, Group
from groundfit.web.page import Page, Task
from groundfit.web.pages import shared


def _case() -> list[Control]:
    return [
        Number("height", tr("Height"), "m", required=True),
        Inclination("slope_angle", tr("Slope angle"), "°", required=True),
        Number("unit_weight", tr("Unit weight"), "kN/m3", required=True),
        Number("cohesion", tr("Cohesion"), "kPa", required=True),
        Number("friction_angle", tr("Friction angle"), "°", required=True),
        Number("ru", tr("Pore pressure ratio")),
        Number("water_depth", tr("Or depth to water"), "m"),
        Number("seismic", tr("Seismic coefficient")),
        Number("surcharge", tr("Surcharge"), "kPa"),
        Number("base_depth", tr("Toe to firm base"), "m", hint=tr("None")),
        Number("cohesion_sd", tr("Scatter of cohesion"), "kPa", help=tr("A standard deviation.")),
        Number("friction_sd", tr("Scatter of friction"), "°", help=tr("A standard deviation.")),
    ]


def target_factor() -> Control:
    return Number("target_factor", tr("Factor of safety to meet"), default="1.3")


def _form(desk: Desk, values: Values) -> Form:
    model = shared.other_model(desk, "model", tr("A fitted model to set beside it"))
    cases = shared.one_or_many(desk, values, "slope", tr("One slope"), _case())
    return Form([Group("", [target_factor()]), *cases, shared.more(model, *shared.figures(desk))])


PAGE = Page(
    "slope",
    phrase("Uniform slope"),
    phrase("The factor of safety of a slope in one soil, or of a table of them."),
    _form,
    (Task("slope", phrase("Calculate"), partial(shared.job_draft, Slope)),),
    template=lambda desk: shared.template_of(_case()),
)
