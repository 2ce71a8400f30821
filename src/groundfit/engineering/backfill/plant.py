"""What holds for every stope: the models, the mix's materials, and the inputs that the user has fixed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError, naming, require_number, unknown
from groundfit.core.findings import Finding
from groundfit.core.lookup import look_up
from groundfit.core.schema import Column, Label, name_columns
from groundfit.designs.derived import find_derived
from groundfit.engineering.backfill.materials import for_binder, material_densities, material_name
from groundfit.engineering.backfill.mix import SPECIFIC_GRAVITY, Mix, Mixing, mix_inputs, recorded_mix
from groundfit.engineering.backfill.other_inputs import binder_named, binders_of, other_inputs, recipe_inputs, values_of
from groundfit.engineering.models import at_site, others_fixed
from groundfit.engineering.quantities import Quantity, find, target_unit
from groundfit.messages import Message, listing, phrase
from groundfit.model.model import Model

_AGE = Quantity("age", "", r"(curing|cure)(_\w+)?|days|t|龄期|养护\w*")


@dataclass(frozen=True, eq=False)
class Plant:
    models: list[Model]  # of strength first
    mix: Mix
    mixing: Mixing
    links: dict[str, str]  # formulas for the other models' names for the mix
    age: Column | None
    unit: str  # of strength
    basis: str | None
    densities: dict[str, float]
    fixed: dict[str, Label]
    gravity: float | None  # of the tailings
    given_densities: Mapping[str, float]  # as the user named them

    @property
    def strength(self) -> Model:
        return self.models[0]

    @property
    def other_inputs(self) -> list[Column]:
        return other_inputs(self.mix, self.age.key if self.age else None)

    @property
    def others(self) -> dict[Column, Label]:
        """The value of each of `other_inputs`. A site that is not named has none."""
        return values_of(self.strength, self.other_inputs, self.fixed)

    @property
    def conditions(self) -> dict[Column, Label]:
        """Those of `others` that are not weighed into the batch."""
        return {column: value for column, value in self.others.items() if column.key not in self.mix.masses.values()}

    @property
    def recipe_inputs(self) -> list[Column]:
        """Those of `others` that a plant chooses, as against those of its tailings or its site."""
        return [column for column in recipe_inputs(self.mix, self.other_inputs) if column in self.others]

    @property
    def binder(self) -> str | None:
        """Which binder its cement is, if the tests name several."""
        return binder_named(self.strength, self.fixed)

    def name_of(self, material: str) -> Message | str:
        return material_name(material, self.binder)

    def with_inputs(self, own: Mapping[str, Label]) -> Plant:
        """For the strength of another mix, which has its own values of some of `other_inputs`."""
        models, rest = at_site([self.strength], own)
        fixed, given = self.fixed | rest, dict(self.given_densities)
        gravity = _gravity(self.strength, fixed, self.gravity, "current")
        if gravity != self.gravity:
            given.pop("tailings", None)  # that was for the design's tailings
        densities = _densities(models[0], self.mix, fixed, given, gravity, [])
        mixing = _mixing(self.mix, densities, self.basis, gravity)
        return replace(self, models=models, mixing=mixing, densities=densities, fixed=fixed, gravity=gravity)

    def from_kpa(self, strength: float) -> float:
        return strength * units.factor("kPa", self.unit)

    def show_age(self, age: float) -> str:
        return self.age.show(age) if self.age else f"{age:g}"

    def masses(self, values: Mapping[str, Label]) -> dict[str, float]:
        """The kg of each material in 1 m3, from a design's values."""
        known = {**self.fixed, **values}
        to_kg, scale = self.mix.to_kg, self.mixing.scale
        return {material: float(known[name]) * to_kg[material] * scale for material, name in self.mix.masses.items()}


class Moisture(NamedTuple):
    """The water in the tailings as they are delivered."""

    percent: float
    basis: str  # over their 'wet' or their 'dry' mass

    @property
    def per_dry_mass(self) -> float:
        return self.percent / (100 - self.percent) if self.basis == "wet" else self.percent / 100


def read_moisture(percent: float | None, basis: str | None) -> Moisture | None:
    if percent is None and basis is None:
        return None
    if percent is None or basis is None:
        raise InputError(
            "moisture_basis_needed",
            "{option.moisture} goes with its basis, which is never guessed.",
            "State {option.moisture_basis:wet} for water over the tailings' total mass, as a filter plant reports it, "
            "or {option.moisture_basis:dry} for water over their dry mass.",
            field="moisture" if percent is None else "moisture_basis",
        )
    if basis not in ("wet", "dry"):
        raise unknown("moisture basis", basis, ["wet", "dry"], "moisture_basis")
    if percent != 0:  # a value under 1 is far more likely a fraction than a percentage
        require_number(phrase("The moisture in %"), percent, least=1, below=100, field="moisture")
    return Moisture(percent, basis)


def _age_column(model: Model, header: str | None) -> Column | None:
    """A column that holds one age throughout is an input like any other, and not the schema's age."""
    inputs = model.schema.inputs
    if model.schema.age and not header:
        return inputs[model.schema.keys.index(model.schema.age)]
    constant = [column for column, low, high in zip(inputs, model.domain.low, model.domain.high) if low == high]
    candidates = list(inputs) if header else constant
    found = find(candidates, [_AGE], {"age": header} if header else None, ["age"])
    return candidates[found["age"]] if found else None


def _other_inputs_wanted(model: Model, missing: list[int]) -> Message:
    usual = model.tests(np.arange(len(model.rows))).iloc[:, missing].value_counts(dropna=False).index[0]
    example = [
        phrase("{option.fixed:{key}={value}}", key=model.schema.keys[j], value=value)
        for j, value in zip(missing, usual)
    ]
    return Message(
        "inputs_needed",
        "The model of {target} also depends on {inputs}. Say what your fill has, for example {example}.",
        field="fixed",
        target=model.schema.target.header,
        inputs=listing((model.schema.inputs[j].header for j in missing), len(missing)),
        example=listing(example, len(example), " "),
    )


def _unstated(
    models: Sequence[Model], mix: Mix, settled: set[str], unit: str | None, basis: str | None
) -> Iterator[Message]:
    target = models[0].schema.target
    if not unit and not target.unit:
        yield Message(
            "unit_needed", "State {option.strength_unit}, the unit of '{header}' (kPa or MPa).", header=target.header
        )
    by_ratio = mix.by_ratio or any("binder_ratio" in mix_inputs(model) for model in models[1:])
    if by_ratio and basis not in ("tailings", "solids"):
        yield Message(
            "basis_needed",
            "State {option.binder_basis:tailings} if the ratio is binder over dry tailings (1:4 is 0.25), or "
            "{option.binder_basis:solids} if over all solids (1:4 is 0.20).",
        )
    for model in models:
        missing = [j for j, key in enumerate(model.schema.keys) if key not in {*settled, *find_derived(model)}]
        if missing:
            yield _other_inputs_wanted(model, missing)


def _take_specific_gravity(models: Sequence[Model], given: dict[str, Label]) -> Label | None:
    """A specific gravity may be stated although no model has it as an input."""
    inputs = [column for model in models for column in model.schema.inputs]
    for name, column in zip(list(given), name_columns(given)):
        if SPECIFIC_GRAVITY.fits(column) and look_up(inputs, name) is None:
            return given.pop(name)
    return None


def _mixing(mix: Mix, densities: dict[str, float], basis: str | None, gravity: float | None) -> Mixing:
    if mix.by_ratio:
        return mix.from_ratios(densities, basis)
    tests = mix.model.domain.tests
    alike = np.ones(len(tests), bool)
    for column, values in zip(mix.model.schema.inputs, tests.T):
        if gravity and SPECIFIC_GRAVITY.fits(column):
            apart = np.abs(values - gravity)
            alike = apart <= np.nanmin(apart) + 0.02
    return mix.from_masses(densities, alike, measured=gravity is not None)


def _gravity(model: Model, fixed: Mapping[str, Label], stated: Label | None, field: str) -> float | None:
    gravity = next((fixed[c.key] for c in model.schema.inputs if SPECIFIC_GRAVITY.fits(c)), stated)
    if gravity is None:
        return None
    return require_number(phrase("The specific gravity"), gravity, least=1.2, most=8, field=field)


def _densities(
    model: Model,
    mix: Mix,
    fixed: Mapping[str, Label],
    given: Mapping[str, float],
    gravity: float | None,
    findings: list[Finding],
) -> dict[str, float]:
    own = for_binder(given, binder_named(model, fixed), binders_of(mix))
    return material_densities(mix.masses, own, gravity and round(1000 * gravity, 6), findings)


def set_up(
    models: Sequence[Model],
    given: Mapping[str, Label] | None,
    columns: Mapping[str, str],
    unit: str | None,
    basis: str | None,
    densities: Mapping[str, float],
    findings: list[Finding],
) -> Plant:
    """Everything that is never guessed is asked for at once."""
    models, rest = at_site(models, given)
    gravity = _take_specific_gravity(models, rest)
    with naming(phrase("the model")):
        mix = recorded_mix(models[0], {key: header for key, header in columns.items() if key != "age"})
        age = _age_column(models[0], columns.get("age"))
    links = {key: formula for other in models[1:] for key, formula in mix.links(other, basis, findings).items()}
    own = {*(column.key for column in mix.columns), *links}
    if age:
        own.add(age.key)
    fixed = others_fixed(models, own, rest)
    if wanted := list(_unstated(models, mix, {*own, *fixed}, unit, basis)):
        raise InputError(
            "never_guessed",
            "{wanted}",
            field=wanted[0].field,
            wanted=listing(wanted, separator=" "),
        )

    gravity = _gravity(models[0], fixed, gravity, "fixed")
    particles = _densities(models[0], mix, fixed, densities, gravity, findings)
    mixing = _mixing(mix, particles, basis, gravity)
    findings += mixing.findings
    unit = target_unit(models[0].schema.target, unit, "MPa", "strength_unit")
    return Plant(models, mix, mixing, links, age, unit, basis, particles, fixed, gravity, densities)
