"""The backfill job."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated

import groundfit as gf
from groundfit.core.result import Result
from groundfit.report.folder import model_files
from groundfit.service.inputs import Cases, Columns, Confidence, Fixed, Ignored, Opening
from groundfit.service.outputs import ToFolder
from groundfit.service.request import About, Listener

Span = tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class Backfill(Opening, ToFolder):
    """From a stope's geometry to the required strength, the leanest mix and a batch sheet."""

    command = "backfill"

    model: Annotated[
        Path,
        About(
            "A model of strength; or the folder of a fit, which may also hold slump and yield stress.", positional=True
        ),
    ]
    table: Cases = None
    safety_factor: Annotated[float | None, About("On Mitchell's required strength. Required.")] = None
    age: Annotated[float | None, About("The design age, as the model's table counts it. Required.")] = None
    height: Annotated[float | None, About("Of the exposed face, m")] = None
    length: Annotated[float | None, About("Of the exposed face, m")] = None
    width: Annotated[float | None, About("Of the stope, m, for its totals")] = None
    volume: Annotated[float | None, About("Of the stope, m3, if it is no box")] = None
    unit_weight: Annotated[float | None, About("Of the fill, kN/m3")] = None
    strength_unit: Annotated[str | None, About("kPa or MPa. Required unless the target's header gives it.")] = None
    binder_basis: Annotated[
        str | None, About("For a table of ratios: binder over 'tailings' or over all 'solids'.")
    ] = None
    field_factor: Annotated[float | None, About("Field strength over laboratory strength. By default 1.")] = None
    min_strength: Annotated[float | None, About("The floor against liquefaction, kPa in place. By default 100.")] = None
    plug_height: Annotated[float | None, About("Of a plug that is poured first, m")] = None
    plug_strength: Annotated[float | None, About("That the plug needs in place, kPa")] = None
    plug_age: Annotated[float | None, About("At which the plug needs that strength.")] = None
    concentration: Annotated[Span, About("The pumpable range, % solids by mass.", metavar="LOW HIGH")] = None
    slump_model: Annotated[Path | None, About("A fitted model of slump, or its folder.")] = None
    slump: Annotated[Span, About("The range to meet, in that model's unit.", metavar="LOW HIGH")] = None
    yield_stress: Annotated[Path | None, About("A fitted model of it, or a table of it against concentration.")] = None
    yield_unit: Annotated[str | None, About("Such as Pa, unless that model's header gives it.")] = None
    viscosity: Annotated[float | None, About("The paste's plastic viscosity, Pa s")] = None
    min_yield_stress: Annotated[float, About("Pa. Thinner fill is taken to settle.")] = 100.0
    pipe_diameter: Annotated[float | None, About("Inside, mm")] = None
    pipe_length: Annotated[float | None, About("m, with the equivalent length of bends and fittings")] = None
    pipe_drop: Annotated[float | None, About("From the plant down to the stope, m")] = None
    flow: Annotated[float | None, About("Of paste, m3/h")] = None
    pump_pressure: Annotated[float | None, About("MPa. Without it, the paste must flow by gravity.")] = None
    moisture: Annotated[float | None, About("Of the tailings as delivered, %")] = None
    moisture_basis: Annotated[str | None, About("Water over their 'wet' or their 'dry' mass.")] = None
    batch_volume: Annotated[float | None, About("One load of the mixer, m3")] = None
    current: Annotated[
        dict[str, int | float | str],
        About(
            "The mix in use, as the tests record it, with its own binder; for ratios, also in kg/m3.",
            metavar="NAME=VALUE",
        ),
    ] = field(default_factory=dict)
    annual_volume: Annotated[float | None, About("m3 of fill in a year, for the saving against the mix in use.")] = None
    prices: Annotated[
        dict[str, float], About("Per kg of a material. With none, cement is minimised.", "price", "NAME=VALUE")
    ] = field(default_factory=dict)
    densities: Annotated[dict[str, float], About("Of their particles, kg/m3.", "density", "NAME=VALUE")] = field(
        default_factory=dict
    )
    emissions: Annotated[dict[str, float], About("kg CO2e per kg of a material.", "emission", "NAME=VALUE")] = field(
        default_factory=dict
    )
    fixed: Fixed = field(default_factory=dict)
    confidence: Confidence = 0.9
    beyond_tests: Annotated[bool, About("With a reference, also search beyond your own tests.")] = False
    columns: Columns = field(default_factory=dict)
    ignore: Ignored = ()

    def answer(self, listener: Listener) -> Result:
        shared = {"model", "table", *(other.name for base in (Opening, ToFolder) for other in fields(base))}
        keywords = {own.name: getattr(self, own.name) for own in fields(self) if own.name not in shared}
        keywords["slump_model"] = model_files(self.slump_model) if self.slump_model else None
        return gf.backfill.design_fill(
            model_files(self.model), self.open(self.table) if self.table else None, **keywords
        )
