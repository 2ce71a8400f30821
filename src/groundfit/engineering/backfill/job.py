"""From a stope's geometry to the leanest fill that stands and flows, and its batch sheet."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from groundfit.core import units
from groundfit.core.errors import InputError, require_number
from groundfit.core.findings import Finding
from groundfit.core.schema import Label
from groundfit.designs.solve import Design
from groundfit.engineering.backfill import remarks, settings, stope, tables, wording
from groundfit.engineering.backfill.batch import Batch, NoMix
from groundfit.engineering.backfill.current import read_current
from groundfit.engineering.backfill.current_flow import about_current_flow
from groundfit.engineering.backfill.flow import LINE, PUMP, line_of
from groundfit.engineering.backfill.materials import Rates, binder_prices, for_binder, material_emissions
from groundfit.engineering.backfill.method import ASSUMPTIONS, about_method
from groundfit.engineering.backfill.mix import MASSES, RATIOS
from groundfit.engineering.backfill.other_inputs import binders_of
from groundfit.engineering.backfill.plant import Plant, read_moisture, set_up
from groundfit.engineering.backfill.problem import Designer, Solution, Span, workability_limits
from groundfit.engineering.backfill.rheology import Rheology, read_rheology
from groundfit.engineering.backfill.savings import (
    about_current,
    about_savings,
    compare,
    doubts,
    one_rate_for_two_binders,
)
from groundfit.engineering.backfill.sources import (
    load_models,
    slump_model_of,
    strength_model_among,
    unused_models,
    yield_model_among,
)
from groundfit.engineering.backfill.stope import Pour, pours_of
from groundfit.engineering.backfill.table_inputs import with_table_inputs
from groundfit.engineering.backfill.thickness import about_thickness
from groundfit.engineering.backfill.weight import too_heavy
from groundfit.engineering.cases import Case, Cases, read_cases
from groundfit.engineering.models import fixed_settings
from groundfit.engineering.quantities import Quantity
from groundfit.engineering.results import Decision, settings_table
from groundfit.messages import Option, listing, phrase
from groundfit.model.model import Model, ModelSource
from groundfit.tables.table import TableSource

STOPE = (*stope.REQUIRED, *stope.OPTIONAL, *LINE, PUMP)
LEAST_PASTE = 100.0  # Pa
_OF_THE_MODEL = {"model_age": "age"} | {quantity.key: quantity.key for quantity in (*MASSES, *RATIOS)}
# Faults of one stope. Any other would stop every stope alike.
_OF_ONE_STOPE = ("incomplete_group", "out_of_range", "untested_value", "age_needed", "line_needed", "not_kilopascals")


@dataclass(frozen=True, eq=False, repr=False)
class Fill(Decision):
    """A mix for each pour. `table` is the batch sheet, in kg/m3 and, given a width or a volume, in tonnes."""

    designs: tuple[Design, ...]  # one for each pour
    batches: tuple[Batch, ...]  # one for each pour that has a mix
    batch_volume: float | None  # m3 in one load of the mixer
    gaps: tuple[NoMix, ...]  # the pours that have no mix, and the stopes that are not analysed
    stope_findings: tuple[Finding, ...]  # those of `findings` whose rows are stopes, and not tests

    def warnings_for(self, stope: Case) -> list[Finding]:
        of_others = [finding for finding in self.stope_findings if finding.rows and stope.row not in finding.rows]
        return [finding for finding in self.findings if finding.warning and finding not in of_others]


def _quantities(model: Model) -> list[Quantity]:
    """Ages are in the model's unit, or in days if it gives none."""
    ages = [column.unit for column in model.schema.inputs if column.key == model.schema.age]
    unit = ages[0] if ages and units.dimension(ages[0]) == "time" else "d"
    return [replace(quantity, unit=unit) if quantity.key in ("age", "plug_age") else quantity for quantity in STOPE]


def _rheology(
    stopes: Cases, source: ModelSource | TableSource | None, viscosity: float | None, unit: str | None, least: float
) -> Rheology | None:
    if source is not None:
        require_number(phrase("The least yield stress"), least, least=0, field="min_yield_stress")
        return read_rheology(source, viscosity, unit)
    given = [quantity.key for quantity in stopes.quantities if quantity in (*LINE, PUMP)]
    given += [name for name, value in (("viscosity", viscosity), ("yield_unit", unit)) if value is not None]
    if given:
        raise InputError(
            "yield_stress_needed",
            "{names} can be used only with the paste's yield stress.",
            "Give a table or a model of it with {option.yield_stress}.",
            field="yield_stress",
            names=listing(map(Option, given)),
        )
    return None


def _solve(stopes: Cases, designer: Designer) -> dict[Pour, Solution]:
    solutions: dict[Pour, Solution] = {}
    for case in stopes.sound:
        try:
            line = line_of(case)
            if designer.rheology and not line:
                raise InputError(
                    "line_needed",
                    "The yield stress can be used only with the line that carries the paste.",
                    "Give {names}.",
                    field=LINE[0].key,
                    names=listing(Option(quantity.key) for quantity in LINE),
                )
            solutions |= {pour: designer.solve(pour.needs, line) for pour in pours_of(case)}
        except InputError as error:
            if error.code not in _OF_ONE_STOPE:
                raise
            case.fault = error.message
    stopes.require_any()
    return solutions


def _batch(designer: Designer, pour: Pour, values: Mapping[str, float]) -> Batch:
    plant, pumping = designer.plant, designer.pumping(line_of(pour.stope), values)
    strengths = tuple(wording.strengths(plant, pour, values, designer.confidence))
    return Batch(
        pour, plant.masses(values), plant.binder, plant.densities["water"], designer.moisture, strengths, pumping
    )


def _rates(
    plant: Plant, prices: Mapping[str, float], emissions: Mapping[str, float] | None, findings: list[Finding]
) -> Rates:
    """For the plant's own binder. With `emissions` of None, no CO2e is counted."""
    materials, binder, binders = plant.mix.masses, plant.binder, binders_of(plant.mix)
    per_kg = binder_prices(materials, prices, binder, binders, findings)
    if emissions is None:
        return Rates(per_kg, {})
    return Rates(per_kg, material_emissions(materials, for_binder(emissions, binder, binders), findings))


def _gaps(stopes: Cases, solutions: Mapping[Pour, Solution]) -> list[NoMix]:
    blocked = [
        NoMix(pour.stope, pour, next(wording.why_no_mix(found)))
        for pour, found in solutions.items()
        if not found.values
    ]
    stopped = [NoMix(case, None, case.fault) for case in stopes.rows if case.fault and case.fault.code != "total_row"]
    return [*blocked, *stopped]


def design_fill(
    model: ModelSource | Sequence[ModelSource],
    stopes: TableSource | None = None,
    *,
    strength_unit: str | None = None,
    binder_basis: str | None = None,
    concentration: Span = None,
    slump_model: ModelSource | Sequence[ModelSource] | None = None,
    slump: Span = None,
    yield_stress: ModelSource | TableSource | None = None,
    yield_unit: str | None = None,
    viscosity: float | None = None,
    min_yield_stress: float = LEAST_PASTE,
    moisture: float | None = None,
    moisture_basis: str | None = None,
    batch_volume: float | None = None,
    current: Mapping[str, Label] | None = None,
    annual_volume: float | None = None,
    prices: Mapping[str, float] | None = None,
    densities: Mapping[str, float] | None = None,
    emissions: Mapping[str, float] | None = None,
    fixed: Mapping[str, Label] | None = None,
    confidence: float = 0.9,
    beyond_tests: bool = False,
    columns: Mapping[str, str] | None = None,
    ignore: Collection[str] = (),
    **case: float | None,
) -> Fill:
    """The mix with least cement, or given prices the cheapest, that lets each stope's fill stand.

    Args:
        model: A fitted model of strength, or its file. A fit of several targets also gives its slump and yield stress.
        stopes: A dict or a table of the quantities under `case`.
        strength_unit: "kPa" or "MPa", unless the target's header gives it.
        binder_basis: For a table of ratios: binder over "tailings", or over all "solids".
        concentration: The pumpable range, % solids by mass.
        slump_model: A fitted model of slump, or its file.
        slump: The range to meet, in that model's unit.
        yield_stress: A fitted model of it, or a table of it against concentration. It needs the line, under `case`.
        yield_unit: Such as "Pa", unless that model's header gives it.
        viscosity: The plastic viscosity in Pa·s, unless that table gives it.
        min_yield_stress: Pa. Thinner fill is taken to settle.
        moisture: Of the tailings as delivered, %.
        moisture_basis: Water over their "wet" or their "dry" mass.
        batch_volume: One load of the mixer, m3.
        current: The mix in use, as the tests record it or, for tests of ratios, as kg/m3 of water, tailings and cement.
            It needs its own binder and additives, if the tests vary them, and may have any other input of its own.
        annual_volume: m3 of fill in a year, for the saving against `current`.
        prices: Per kg of each material. Here and below, each of the tests' binders may be given by its name.
        densities: Of each material's particles, kg/m3. The tailings' is by default from their specific gravity.
        emissions: kg CO2e per kg of each material.
        fixed: Values for the model's other inputs. A stope whose row gives another is not designed.
        confidence: That each limit is met.
        beyond_tests: For a model with a reference: also search the mixes beyond your own tests that it supports.
        columns: Your header for each quantity that is not found by its name.
        ignore: Columns of the table that do not bear on the answer.
        **case: For every stope. Required: height and length of the exposed face (m), unit_weight (kN/m3),
            safety_factor, and age (as the model's table counts it). Optional: width (m) or volume (m3); field_factor
            (field over laboratory strength); min_strength (kPa in place; by default 100, against liquefaction);
            plug_height (m), plug_strength (kPa in place) and plug_age; pipe_diameter (mm), pipe_length and pipe_drop
            (m), flow (m3/h), and pump_pressure (MPa), without which the paste must flow by gravity.

    Example:
        stope = {"height": 60, "length": 40, "width": 10, "unit_weight": 21}
        gf.backfill.design_fill(model, stope, safety_factor=2, age=28, field_factor=0.7).table
    """
    columns = columns or {}
    given = load_models(model)
    strength = strength_model_among(given)
    cases = read_cases(
        stopes,
        _quantities(strength),
        optional=[quantity.key for quantity in STOPE if quantity not in stope.REQUIRED],
        given=case,
        columns={key: header for key, header in columns.items() if key not in _OF_THE_MODEL},
        ignore=ignore,
        assumptions=ASSUMPTIONS,
    )
    for name, volume in (("annual_volume", annual_volume), ("batch_volume", batch_volume)):
        if volume is not None:
            require_number(Option(name), volume, above=0)
    if annual_volume and not current:
        raise InputError(
            "current_needed", "{option.annual_volume} gives a saving only against {option.current}, the mix in use."
        )
    require_number(phrase("The confidence"), confidence, least=0.5, below=1, field="confidence")
    if beyond_tests and not strength.borrowed:
        raise InputError(
            "reference_needed",
            "{option.beyond_tests} needs a model that was fitted with a reference.",
            "Leave it out, or fit again with a reference.",
        )
    if yield_stress is None and any(quantity in LINE for quantity in cases.quantities):
        yield_stress = yield_model_among(given)
    rheology = _rheology(cases, yield_stress, viscosity, yield_unit, min_yield_stress)
    slumps = slump_model_of(slump_model, given if slump else [])
    models = [found for found in (strength, slumps, rheology and rheology.model) if found]
    of_model = {_OF_THE_MODEL[key]: header for key, header in columns.items() if key in _OF_THE_MODEL}

    notes = list(unused_models(given, models))
    fixed = with_table_inputs(cases, models, fixed or {})
    plant = set_up(models, fixed, of_model, strength_unit, binder_basis, densities or {}, notes)
    prices, emissions = prices or {}, emissions or {}
    rates = _rates(plant, prices, emissions if emissions or current else None, notes)
    workability, wetness = workability_limits(concentration, slump, slumps), read_moisture(moisture, moisture_basis)
    designer = Designer(plant, rates.prices, confidence, workability, wetness, rheology, min_yield_stress, beyond_tests)
    in_use = read_current(plant, current, cases.sound[0].values["age"], notes) if current else None
    own_rates = _rates(in_use.plant, prices, emissions, notes) if in_use else rates

    solutions = _solve(cases, designer)
    batches = {
        pour: _batch(designer, pour, found.values) if found.values else None for pour, found in solutions.items()
    }
    made, gaps = tuple(filter(None, batches.values())), _gaps(cases, solutions)
    in_use = in_use and in_use.or_design(plant, (found.values for found in solutions.values() if found.values))
    lines = [*remarks.statements(plant, cases, solutions, batches), *about_thickness(designer, made, in_use)]
    frames = {"batch_sheet": tables.batch_sheet(cases, made, gaps, rates)}
    frames["mixes"] = tables.mixes(cases, plant, solutions)
    if rheology:
        frames |= {"pumping": tables.pumping(cases, made), "pipeline": tables.pipelines(made)}
    if in_use:
        designed = {pour: found.values for pour, found in solutions.items() if found.values}
        comparison = compare(plant, batches, designed, gaps, in_use, rates, own_rates)
        lines += [*about_current(comparison), *about_current_flow(designer, in_use, solutions)]
        lines.append(about_savings(comparison, annual_volume))
        counted = prices if rates.prices and own_rates.prices else {}
        lines += [] if gaps else one_rate_for_two_binders(plant, in_use.plant, counted, emissions)
        notes += doubts(comparison)
        frames["savings"] = tables.saved(cases, comparison, annual_volume)
    lines += [*about_method(has_line=bool(rheology)), *remarks.closing_remarks(plant, made)]

    frames["inputs"] = cases.inputs()
    frames["settings"] = settings_table(
        [
            *settings.of_design(designer, rates),
            *(settings.of_current(in_use, own_rates, plant, rates) if in_use else ()),
            *settings.of_span(phrase("Concentration"), concentration, "%"),
            *settings.of_span(phrase("Slump"), slump, slumps.schema.target.unit if slumps else ""),
            (phrase("Fill in a year"), annual_volume, "m3"),
            (phrase("One batch"), batch_volume, "m3"),
            *fixed_settings(plant.models, fixed | plant.fixed),
        ]
    )
    designs = tuple(solution.design for solution in solutions.values())
    general = [*notes, *remarks.cautions(designer, cases)]
    general += (wording.for_the_plant(finding) for found in designs for finding in found.findings)
    of_stopes = [
        *cases.findings,
        *remarks.blank_field_factors(cases),
        *too_heavy(designer, made),
    ]
    findings = list(dict.fromkeys([*of_stopes, *general]))
    feasible = len(made) == len(solutions)
    return Fill(
        phrase("Backfill design"),
        lines,
        frames,
        findings,
        feasible,
        designs,
        made,
        batch_volume,
        tuple(gaps),
        tuple(of_stopes),
    )
