"""What is said of a whole job, around the sentences on each pour."""

from collections.abc import Collection, Iterator, Mapping

from groundfit.core.findings import Finding
from groundfit.engineering.backfill import wording
from groundfit.engineering.backfill.batch import Batch
from groundfit.engineering.backfill.other_inputs import binder_column
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.problem import Designer, Solution
from groundfit.engineering.backfill.stope import LIQUEFACTION_FLOOR, Pour
from groundfit.engineering.cases import Cases
from groundfit.messages import Message, listing


def statements(
    plant: Plant, stopes: Cases, solutions: Mapping[Pour, Solution], batches: Mapping[Pour, Batch | None]
) -> list[Message]:
    if len(solutions) == 1 and len(stopes.rows) == 1:
        ((pour, solution),) = solutions.items()
        return wording.about_pour(plant, pour, solution, batches.get(pour))
    lines = [wording.in_brief(plant, pour, solution, batches.get(pour)) for pour, solution in solutions.items()]
    advice = (line for found in solutions.values() for line in found.design.lines)
    return [*lines, *stopes.statements(), *dict.fromkeys(line for line in advice if line.code == "design_advice")]


def closing_remarks(plant: Plant, batches: Collection[Batch]) -> Iterator[Message]:
    if any(batch.pumping for batch in batches):
        yield Message(
            "rate_the_line",
            "To rate the line's risk, give the table 'pipeline' to {command.pipeline}, with the factors that it lacks.",
        )
    binder = binder_column(plant.strength)
    counted = {*plant.mix.masses.values(), binder and binder.key}
    assumed = [f"{key} = {value}" for key, value in plant.fixed.items() if key not in counted]
    if assumed and batches:
        yield Message(
            "fill_assumes",
            "The strength also relies on {inputs}, which the batch sheet does not count.",
            inputs=listing(assumed, 30),
        )


def blank_field_factors(stopes: Cases) -> Iterator[Finding]:
    blank = [case.row for case in stopes.sound if "field_factor" not in case.values]
    if blank and any(quantity.key == "field_factor" for quantity in stopes.quantities):
        yield Finding(
            "no_field_factor",
            "The field factor is empty in {rows}, so the fill there is taken to reach the laboratory's strength.",
            field="field_factor",
            rows=blank,
        )


def cautions(designer: Designer, stopes: Cases) -> Iterator[Finding]:
    if designer.rheology:
        yield from designer.rheology.findings
    elif not designer.workability:
        yield Finding(
            "pumpability",
            "Pumpability is unchecked.",
            "Give {option.concentration}, {option.slump_model} or {option.yield_stress}.",
        )
    if any("min_strength" not in case.values for case in stopes.sound):
        yield Finding(
            "liquefaction_floor",
            "Where no least strength is given, the fill must reach {least:g} kPa in place, so that it does not "
            "liquefy. That is a rule of thumb.",
            "Give your own with {option.min_strength}.",
            warning=False,
            least=LIQUEFACTION_FLOOR,
        )
    if designer.plant.age is None:
        ages = {case.values["age"] for case in stopes.sound}
        yield Finding(
            "age_unknown",
            "The model's table gives no age, so the mix holds at whatever age its tests were made.",
            "Check that this was {ages}.",
            field="age",
            ages=listing(f"{age:g}" for age in sorted(ages)),
        )
