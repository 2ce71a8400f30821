"""The inputs that hold for every stope, as rows for the table of settings."""

from collections.abc import Iterator

from groundfit.engineering.backfill.current import CurrentMix
from groundfit.engineering.backfill.materials import Rates
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.problem import Designer, Span
from groundfit.engineering.results import Setting
from groundfit.messages import Message, phrase


def _of_materials(plant: Plant, rates: Rates) -> Iterator[Setting]:
    for material, density in plant.densities.items():
        yield phrase("Density of {material}", material=plant.name_of(material)), density, "kg/m3"
    for material, price in rates.prices.items():
        yield phrase("Price of {material}", material=plant.name_of(material)), price, str(phrase("currency/kg"))
    for material, factor in rates.emissions.items():
        yield phrase("Emissions of {material}", material=plant.name_of(material)), factor, "kg CO2e/kg"


def of_design(designer: Designer, rates: Rates) -> Iterator[Setting]:
    plant = designer.plant
    for model in plant.models:
        yield phrase("Tests behind the model of {target}", target=model.schema.target.header), len(model.rows), ""
    yield phrase("Unit of strength"), plant.unit, ""
    yield phrase("Confidence"), designer.confidence, "-"
    yield phrase("Binder basis"), plant.basis, ""
    yield from _of_materials(plant, rates)
    if designer.moisture:
        yield phrase("Moisture, {basis} basis", basis=designer.moisture.basis), designer.moisture.percent, "%"
    if designer.rheology:
        yield phrase("Least yield stress"), designer.min_yield_stress, "Pa"


def of_current(current: CurrentMix, own_rates: Rates, plant: Plant, rates: Rates) -> Iterator[Setting]:
    """Its masses, and whatever else it does not share with the design."""
    own = current.plant
    rows: list[Setting] = [(own.name_of(material), mass, "kg/m3") for material, mass in current.masses.items()]
    rows += [(c.header, value, c.unit) for c, value in own.conditions.items() if c.header not in current.shared]
    designs = list(_of_materials(plant, rates))
    rows += [row for row in _of_materials(own, own_rates) if row not in designs]
    for name, value, unit in rows:
        yield phrase("Mix in use: {material}", material=name), value, unit


def of_span(name: Message, span: Span, unit: str) -> list[Setting]:
    return [(name, str(phrase("{low:g} to {high:g}", low=span[0], high=span[1])), unit)] if span else []
