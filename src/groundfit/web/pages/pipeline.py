"""The Pipeline page."""

from functools import partial

from groundfit.messages import phrase, tr
from groundfit.service.projects.contents import Values
from groundfit.service.requests.pipeline import Pipeline
from groundfit.web.desk import Desk
from groundfit.web.forms.controls import Control, Number
from groundfit.web.forms.form import Form
from groundfit.web.page import Page, Task
from groundfit.web.pages import shared


def _case() -> list[Control]:
    return shared.all_required(
        [
            Number("volume_fraction", tr("Solids by volume"), "%"),
            Number("slurry_density", tr("Slurry density"), "t/m3"),
            Number("pipe_diameter", tr("Inside diameter"), "mm"),
            Number("roughness", tr("Pipe roughness"), "µm"),
            Number("deviation_rate", tr("Deviation rate"), "%", help=tr("The borehole's skew over its depth.")),
            Number("stowing_gradient", tr("Stowing gradient"), help=tr("The line's length over its fall.")),
            Number("velocity_ratio", tr("Velocity ratio"), help=tr("Flow over critical velocity."), ratio=True),
            Number("particle_size", tr("Particle size"), "mm", help=tr("The weighted mean.")),
        ]
    )


def _form(desk: Desk, values: Values) -> Form:
    model = shared.other_model(desk, "model", tr("A model of your own cases"), tr("By default, the paper's 59."))
    cases = shared.one_or_many(desk, values, "pipeline", tr("One pipeline"), _case())
    return Form([*cases, shared.more(model, *shared.figures(desk))])


PAGE = Page(
    "pipeline",
    phrase("Pipeline risk"),
    phrase("Rate a backfill pipeline from 1 (most dangerous) to 4, and see what to change."),
    _form,
    (Task("pipeline", phrase("Calculate"), partial(shared.job_draft, Pipeline)),),
    template=lambda desk: shared.template_of(_case()),
)
