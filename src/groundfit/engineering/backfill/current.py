"""The mix in use, as the user gives it: its masses, its own binder and other inputs, and its chance of passing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from groundfit.core.errors import InputError, at_fault, require_number, unknown
from groundfit.core.findings import Finding
from groundfit.core.lookup import look_up
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Label
from groundfit.designs.backfill_masses import headed_basis, whole_of_concentration
from groundfit.designs.bind import pose
from groundfit.designs.expressions import Query
from groundfit.designs.search import every_point
from groundfit.designs.space import DesignSpace
from groundfit.engineering.backfill.materials import binder_key
from groundfit.engineering.backfill.mix import CLOSE, MASSES, RATIOS, SCALABLE, solids_percent
from groundfit.engineering.backfill.other_inputs import binder_column, binders_of
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.stope import Need
from groundfit.engineering.models import chance_of_reaching, require_single
from groundfit.engineering.quantities import Quantity
from groundfit.engineering.ratios import may_be_ratio
from groundfit.messages import Listing, Option, listing, phrase
from groundfit.tables.cells import Kind, Sense, read_cell
from groundfit.tables.labels import code_of, label_identity

_ROUNDING = 0.6  # kg/m3: a little over what a mass loses when it is printed in whole kilograms
_OTHER_SCALE = 10  # a binder content this many times below the leanest test is a fraction where a percentage is meant
Chance = tuple[float, bool]  # as `chance_of_reaching` gives it


@dataclass(frozen=True, eq=False)
class CurrentMix:
    plant: Plant  # with this mix's own binder and other inputs
    stated: dict[str, float]  # the inputs that a design chooses, as the model takes them
    shared: dict[str, Label]  # the inputs that it is taken to have in common with the design
    age: float  # any of the stopes' ages, to pose it at
    weighed: Mapping[str, float] | None = None  # the kg/m3 that were given, where `stated` holds ratios made from them

    @cached_property
    def _space(self) -> DesignSpace:
        plant = self.plant
        fixed = plant.fixed | ({plant.age.key: self.age} if plant.age else {})
        problem = {
            "fixed": {key: value for key, value in fixed.items() if key in plant.strength.schema.keys},
            "variables": {key: {"values": [value]} for key, value in self.stated.items()},
            "derived": {key: formula for key, formula in plant.mixing.derived.items() if key not in self.stated},
            "minimize": {"binder_kg_m3": plant.mix.kg("cement")},
        }
        return pose(plant.strength, problem, extrapolate=True)[0]

    @cached_property
    def _values(self) -> dict[str, Array]:
        return self._space.values(every_point(self._space))

    @cached_property
    def masses(self) -> dict[str, float]:
        """kg/m3"""
        return self.plant.masses({name: self._values[name][0] for name in self.plant.mix.masses.values()})

    @property
    def concentration(self) -> float:
        return solids_percent(self.masses)

    def _case(self, need: Need) -> Array:
        where = ((self.plant.age.key, need.age),) if self.plant.age else ()
        return self._space.inputs(self._values, Query(self.plant.strength.schema.target.key, where))[0]

    def why_untested(self, need: Need) -> str:
        return str(self.plant.strength.answer(self._case(need)[None])["reason"][0])

    def chance(self, needs: Sequence[Need]) -> Chance | None:
        """Of its least likely need. None outside the tests."""
        if any(map(self.why_untested, needs)):
            return None
        model = self.plant.strength
        return min(chance_of_reaching(model, self._case(need), self.plant.from_kpa(need.laboratory)) for need in needs)

    def or_design(self, plant: Plant, designs: Iterable[Mapping[str, float]]) -> CurrentMix:
        """The design itself, if this is one of them typed back. The rounding of its masses is no saving."""
        ours, theirs = self.plant.conditions, plant.conditions
        if any(label_identity(ours.get(column)) != label_identity(theirs.get(column)) for column in {*ours, *theirs}):
            return self
        given = self.weighed or self.masses
        for values in designs:
            if all(abs(mass - given[name]) <= _ROUNDING for name, mass in plant.masses(values).items()):
                return self.as_design(plant, values)
        return self

    def as_design(self, plant: Plant, values: Mapping[str, float]) -> CurrentMix:
        """A design, as if it were the mix in use."""
        return replace(self, plant=plant, stated={key: values[key] for key in self.stated})


def _name_of_mass(plant: Plant, name: str, names: Iterable[str]) -> str | None:
    """For tests of ratios: the material whose kg/m3 this name gives. 'cement' alone may be the tests' own column."""
    is_weighed = not {"water", "water_kg", "tailings", "tailings_kg"}.isdisjoint(map(str.lower, names))
    for material, own in plant.mix.masses.items():
        if name == own or (name.lower() == material and is_weighed):
            return material
    return None


def _given_twice(key: str) -> InputError:
    return InputError("given_twice", "{name} gives {key} two values.", "Keep one.", name=Option("current"), key=key)


def _spelt_out(plant: Plant, current: Mapping[str, Label]) -> Iterator[tuple[str, Label]]:
    """The batch sheet calls the cement by its binder's name. A mass under that name says both how much and which."""
    binders, kind = binders_of(plant.mix), binder_column(plant.strength)
    for name, value in current.items():
        if kind and binder_key(name) in binders and look_up(plant.strength.schema.inputs, name) is None:
            yield plant.mix.masses["cement"], value
            yield kind.key, binders[binder_key(name)]
        else:
            yield name, value


def _sort(plant: Plant, current: Mapping[str, Label]) -> tuple[dict[str, Label], dict[Column, Label]]:
    """The kg/m3 that are given in place of the tests' ratios, and the values of the tests' own columns."""
    mix, columns = plant.mix, [*plant.mix.columns, *plant.other_inputs]
    usual = dict(zip((quantity.key for quantity in (RATIOS if mix.by_ratio else MASSES)), mix.columns))
    in_kg: dict[str, Label] = {}
    recorded: dict[Column, Label] = {}
    for name, value in _spelt_out(plant, current):
        position = look_up(columns, name, "current")
        column = usual.get(name) if position is None else columns[position]
        material = _name_of_mass(plant, name, current) if mix.by_ratio and not (column and column.levels) else None
        if material in in_kg:
            raise _given_twice(str(material))
        if material:
            in_kg[material] = value
        elif column is None:
            known = [*(own.key for own in columns), *(quantity.key for quantity in MASSES), *binders_of(mix).values()]
            raise unknown(phrase("input of the mix in use called"), name, list(dict.fromkeys(known)), "current")
        elif column in recorded and not (column.levels and label_identity(recorded[column]) == label_identity(value)):
            raise _given_twice(column.key)
        else:
            recorded[column] = value
    return in_kg, recorded


def _require_whole_mix(plant: Plant, in_kg: Mapping[str, Label], recorded: Mapping[Column, Label]) -> None:
    given = [column in recorded for column in plant.mix.columns]
    if (all(given) and not in_kg) or (len(in_kg) == len(MASSES) and not any(given)):
        return
    if in_kg and not any(given):
        raise InputError(
            "current_incomplete",
            "A mix in use that is given in kg/m3 needs its cement, its dry tailings and all its water.",
            "Add {pairs}.",
            field="current",
            pairs=_pairs(quantity for quantity in MASSES if quantity.key not in in_kg),
        )
    raise InputError(
        "current_incomplete",
        "The mix in use must be given as the tests record it.",
        "Give {pairs}.",
        field="current",
        pairs=_pairs(plant.mix.columns),
    )


def _pairs(columns: Iterable[Column | Quantity]) -> Listing:
    return listing((phrase("{option.current:{key}=VALUE}", key=column.key) for column in columns), separator=" ")


def _require_own_recipe(plant: Plant, recorded: Mapping[Column, Label]) -> None:
    """A change of binder or additive is a usual reason for the comparison, so it is never taken to be unchanged."""
    if missing := [column for column in plant.recipe_inputs if column not in recorded]:
        raise InputError(
            "current_recipe_needed",
            "The design has {inputs}, and the mix in use may differ.",
            "Say what it has, with {pairs}.",
            field="current",
            inputs=listing(f"{column.header} = {plant.others[column]}" for column in missing),
            pairs=_pairs(missing),
        )


def _share(name: str, value: Label, whole: int) -> float:
    """A number on the column's own scale, or one that is marked as a percentage."""
    cell = read_cell(value)
    if cell.kind is Kind.NUMBER and cell.unit == "%":
        value = cell.value * whole / 100
    return require_number(name, value, above=0, field="current")


def _binder_ratio(plant: Plant, value: Label) -> float:
    """As the tests record it. In 1:6, 6:1 or 1/6 the binder is the lesser part."""
    ratio, cell = plant.mix.ratio, read_cell(value)
    column = ratio.column
    if cell.kind is Kind.NUMBER and cell.value > 0 and (cell.sense is Sense.RATIO or "/" in str(value)):
        binder, rest = sorted((cell.value, 1))
        # A 1:6 mix has six parts of tailings, unless the tests' own header writes the ratio so.
        over_all = plant.basis == "solids" and not ratio.inverse and headed_basis(column) != "tailings"
        return ratio.written(binder, binder + rest if over_all else rest)
    number = _share(column.key, value, ratio.whole)
    if ratio.inverse:
        number = 1 / number if cell.unit == "%" else number
        return require_number(column.key, number, above=1, field="current")
    leanest = plant.strength.domain.low[plant.mix.chosen[0]]
    if ratio.whole == 100 and number < min(1, leanest / _OTHER_SCALE) and cell.unit != "%":
        raise InputError(
            "current_not_percent",
            "'{header}' is in %, and {value:g}% is far less binder than any test had.",
            "If that is a fraction, give {option.current:{key}={percent:g}}.",
            header=column.header,
            value=number,
            key=column.key,
            percent=100 * number,
        )
    return require_number(column.key, number, below=ratio.whole, field="current")


def _from_ratios(plant: Plant, recorded: Mapping[Column, Label]) -> dict[str, float]:
    ratio, solids = plant.mix.columns
    whole = whole_of_concentration(plant.strength, plant.mix.chosen[1])
    concentration = _share(solids.key, recorded[solids], whole)
    require_number(solids.key, concentration, above=0.2 * whole, below=whole, field="current")
    return {ratio.key: _binder_ratio(plant, recorded[ratio]), solids.key: concentration}


def _volume(plant: Plant, kg: Mapping[str, float], unit: str, findings: list[Finding]) -> float:
    """The m3 that these masses are for. Far from 1, they are in another unit or lack a material."""
    filled = sum(mass / plant.densities[material] for material, mass in kg.items())
    if abs(filled - 1) > SCALABLE:
        raise InputError(
            "current_volume",
            "Read as {unit}, the masses of the mix in use fill {filled:.0%} of that volume.",
            "Give {option.current} in {unit}, with dry tailings and all the water, and check {option.densities}.",
            unit=unit,
            filled=filled,
        )
    # They may be copied from the batch sheet, which fills 1 m3, or from tests that fill another volume.
    from_tests = abs(filled - 1 / plant.mixing.scale)
    if abs(filled - 1) <= min(CLOSE, from_tests):
        return 1
    findings.append(
        Finding(
            "current_volume",
            "At these densities the masses of the mix in use fill {filled:.3f} m3. The saving keeps their proportions "
            "and is for 1 m3.",
            "Check {option.current} and {option.densities}.",
            warning=from_tests > CLOSE,
            filled=filled,
        )
    )
    return filled


def _as_ratios(plant: Plant, kg: Mapping[str, float], findings: list[Finding]) -> dict[str, float]:
    _volume(plant, kg, "kg/m3", findings)
    solids = kg["tailings"] + kg["cement"]
    ratio = plant.mix.ratio.written(kg["cement"], kg["tailings"] if plant.basis == "tailings" else solids)
    concentration = solids_percent(kg) / 100 * whole_of_concentration(plant.strength, plant.mix.chosen[1])
    return dict(zip((column.key for column in plant.mix.columns), (ratio, concentration)))


def _from_masses(plant: Plant, recorded: Mapping[Column, Label], findings: list[Finding]) -> dict[str, float]:
    """Every material, in the volume that the tests fill."""
    mix = plant.mix
    given = plant.fixed | {column.key: value for column, value in recorded.items()}
    typed = {}
    for material, key in mix.masses.items():
        above = 0 if material == "tailings" else None  # the binder is given as a share of them
        typed[key] = require_number(key, given[key], above=above, least=0, field="current")
    kg = {material: typed[key] * mix.to_kg[material] for material, key in mix.masses.items()}
    volume = _volume(plant, kg, mix.columns[0].unit or "kg/m3", findings)
    return {key: mass / volume / plant.mixing.scale for key, mass in typed.items()}


def _own_value(column: Column, value: Label) -> Label:
    if not column.levels:
        cell = read_cell(value)
        is_ratio = cell.sense is Sense.RATIO and may_be_ratio(column)
        return require_number(column.key, cell.value if is_ratio else value, field="current")
    with at_fault("current"):
        return column.levels[code_of(value, column.levels, column.key)]


def read_current(plant: Plant, current: Mapping[str, Label], age: float, findings: list[Finding]) -> CurrentMix:
    """`plant` is the design's."""
    require_single(current, "current")
    in_kg, recorded = _sort(plant, current)
    _require_whole_mix(plant, in_kg, recorded)
    _require_own_recipe(plant, recorded)
    own = {column: _own_value(column, value) for column, value in recorded.items() if column in plant.other_inputs}
    shared = {column.header: value for column, value in plant.others.items() if column not in own}
    plant = plant.with_inputs({column.key: value for column, value in own.items()})
    if in_kg:
        kg = {material: require_number(material, mass, above=0, field="current") for material, mass in in_kg.items()}
        return CurrentMix(plant, _as_ratios(plant, kg, findings), shared, age, kg)
    if plant.mix.by_ratio:
        return CurrentMix(plant, _from_ratios(plant, recorded), shared, age)
    further = _from_masses(plant, recorded, findings)
    stated = {column.key: further.pop(column.key) for column in plant.mix.columns}
    return CurrentMix(replace(plant, fixed=plant.fixed | further), stated, shared, age)
