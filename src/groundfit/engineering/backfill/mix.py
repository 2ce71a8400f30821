"""A backfill mix as kg/m3 of each material, however the laboratory recorded it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.designs.backfill_masses import (
    ANY_RATIO,
    CONCENTRATION,
    BinderRatio,
    MixBasis,
    amounts_only,
    mass_formulas,
    ratio_in_model,
    whole_of_concentration,
)
from groundfit.engineering.quantities import Quantity, find
from groundfit.messages import listing
from groundfit.model.model import Model

MASSES = (
    Quantity("water", "kg/m3", "水"),
    Quantity("tailings", "kg/m3", "tailing|尾砂"),
    Quantity("cement", "kg/m3", "binder|水泥(用量)?|胶凝材料"),
)
RATIOS = (Quantity("binder_ratio", "", ANY_RATIO), Quantity("concentration", "", CONCENTRATION))
SPECIFIC_GRAVITY = Quantity("specific_gravity", "", "gs|sg|tailings_(specific_gravity|sg|gs)|(尾砂)?比重")
_MATERIAL = re.compile(
    r"(\w+_)?(slag|ggbf?s|fly_?ash|lime|gypsum|sand|aggregate|waste_rock|silica_fume|admixture|superplastici[sz]er|矿渣|粉煤灰)"
)
# How far from 1 m3 the tested masses may be: to pass as they stand, and to be scaled to it.
CLOSE, SCALABLE = 0.02, 0.10


def mix_inputs(model: Model, mapping: Mapping[str, str] | None = None) -> dict[str, int]:
    """The position of each of a model's inputs that describes the mix."""
    inputs, every = amounts_only(model.schema.inputs), (*MASSES, *RATIOS)
    found = find(inputs, every, mapping, [quantity.key for quantity in every])
    if "cement" in found and inputs[found["cement"]].unit == "%":
        found.setdefault("binder_ratio", found.pop("cement"))
    if "binder_ratio" in found and units.dimension(inputs[found["binder_ratio"]].unit) == "density":
        found.setdefault("cement", found.pop("binder_ratio"))  # as in 'Cement content (kg/m3)'
    return found


def is_additive(column: Column) -> bool:
    """Whether an input gives the amount of a further material, as a mass or as a share."""
    return _is_mass(column) or bool(_MATERIAL.match(column.key))


def solids_percent(masses: Mapping[str, float]) -> float:
    """By mass."""
    return 100 * (1 - masses["water"] / sum(masses.values()))


@dataclass(frozen=True)
class Mixing:
    """The part of a design problem that describes the mix. It always derives `solids_fraction`."""

    variables: dict[str, dict[str, float]]
    derived: dict[str, str]
    scale: float = 1  # from the masses as the tests record them to those that fill 1 m3
    findings: list[Finding] = field(default_factory=list)


def _is_mass(column: Column) -> bool:
    if column.unit:
        is_mass = column.unit == "kg" or units.dimension(column.unit) == "density"
        return is_mass and not re.search("density|weight|密度", column.key)
    return not column.levels and bool(_MATERIAL.fullmatch(column.key))


@dataclass(frozen=True)
class Mix:
    model: Model
    chosen: tuple[int, ...]  # the inputs that the design sets: three masses, or a ratio and a concentration
    masses: dict[str, str]  # each material, and the name of its mass in a problem
    to_kg: dict[str, float]  # from the unit of each of those to kg/m3

    @property
    def columns(self) -> list[Column]:
        return [self.model.schema.inputs[j] for j in self.chosen]

    @property
    def by_ratio(self) -> bool:
        return len(self.chosen) == len(RATIOS)

    @cached_property
    def ratio(self) -> BinderRatio:
        """For a mix that is `by_ratio`."""
        return ratio_in_model(self.model, *self.chosen)

    def kg(self, material: str) -> str:
        """A formula for the material's kg/m3."""
        name, factor = self.masses[material], self.to_kg[material]
        return name if factor == 1 else f"({name}*{factor!r})"

    def tested_concentrations(self) -> Array:
        """% solids by mass, in each test that records it."""
        tests = self.model.domain.tests
        if self.by_ratio:
            percent = 100 * tests[:, self.chosen[1]] / whole_of_concentration(self.model, self.chosen[1])
        else:
            positions = [self.model.schema.keys.index(name) for name in self.masses.values()]
            kg = tests[:, positions] * [self.to_kg[material] for material in self.masses]
            percent = np.array([solids_percent(dict(zip(self.masses, test))) for test in kg])
        return percent[np.isfinite(percent)]

    def from_ratios(self, densities: Mapping[str, float], basis: str | None) -> Mixing:
        ratio, solids = self.columns
        stated = {f"{material}_density": densities[material] for material in self.masses}
        mix = MixBasis.model_validate(
            {"binder_basis": basis, "binder_ratio": ratio.key, "concentration": solids.key, **stated}
        )
        variables = {
            ratio.key: {"step": self.ratio.step},
            solids.key: {"step": whole_of_concentration(self.model, self.chosen[1]) / 1000},
        }
        formulas, findings = mass_formulas(self.model, mix)
        return Mixing(variables, formulas, findings=findings)

    def from_masses(self, densities: Mapping[str, float], alike: Array, measured: bool) -> Mixing:
        """The tailings fill what the rest leave. `alike` marks the tests of these tailings, and `measured` says that
        their density is from their specific gravity."""
        filled, findings = self._volume_of_tests(densities, alike, measured)
        others = [material for material in self.masses if material != "tailings"]
        taken = " + ".join(f"{self.kg(material)}/{densities[material]!r}" for material in others)
        solids = " + ".join(self.kg(material) for material in self.masses if material != "water")
        derived = {
            self.masses["tailings"]: f"({filled!r} - ({taken}))*{densities['tailings'] / self.to_kg['tailings']!r}",
            "solids_fraction": f"({solids})/({self.kg('water')} + {solids})",
        }
        steps = {material: 1 if self.to_kg[material] <= 1 else 0.001 for material in ("water", "cement")}
        variables = {self.masses[material]: {"step": step} for material, step in steps.items()}
        return Mixing(variables, derived, 1 / filled, findings)

    def _volume_of_tests(
        self, densities: Mapping[str, float], alike: Array, measured: bool
    ) -> tuple[float, list[Finding]]:
        """The m3 that the tested masses fill. A design that filled another volume would be an extrapolation."""
        tests = dict(zip(self.model.schema.keys, np.nan_to_num(self.model.domain.tests[alike]).T))
        kg = {material: tests[name] * self.to_kg[material] for material, name in self.masses.items()}
        volumes = sum(mass / densities[material] for material, mass in kg.items())
        filled = float(np.median(volumes))
        if abs(filled - 1) <= CLOSE:
            return 1.0, []
        if measured and abs(filled - 1) <= SCALABLE:
            scaled = Finding(
                "masses_scaled",
                "At the tailings' density of {density:g} kg/m3, the tested masses fill {filled:.3f} m3. The batch "
                "sheet keeps their proportions and fills 1 m3.",
                field="densities",
                density=densities["tailings"],
                filled=filled,
            )
            return filled, [scaled]
        room = 1 - volumes + kg["tailings"] / densities["tailings"]
        implied = float(np.median(kg["tailings"]) / np.median(room))
        if not 500 <= implied <= 8000:
            raise InputError(
                "not_one_cubic_metre",
                "The tested masses fill about {filled:.3g} m3, so they are not in kg/m3.",
                "Convert them, or record a binder ratio and a concentration, and fit again.",
                field="model",
                filled=filled,
            )
        raise InputError(
            "volume_untested",
            "At these densities the tested mixes fill about {filled:.3g} m3, not 1.",
            "They would fill 1 m3 with {option.densities:tailings={implied:.0f}}. Give that if it is right; if not, "
            "check the table for a missing material.",
            filled=filled,
            implied=round(implied, -1),
        )

    def links(self, other: Model, basis: str | None, findings: list[Finding]) -> dict[str, str]:
        """Formulas for the inputs by which another model, such as of slump, describes the same mix."""
        inputs, formulas = other.schema.inputs, {}
        found = mix_inputs(other)
        for quantity, j in found.items():
            if inputs[j].key in self.model.schema.keys or inputs[j].key in self.masses.values():
                continue
            if quantity == "concentration":
                formula = f"solids_fraction*{whole_of_concentration(other, j)}"
            elif quantity == "binder_ratio":
                over = self.kg("tailings") if basis == "tailings" else f"({self.kg('tailings')} + {self.kg('cement')})"
                ratio = ratio_in_model(other, j, found.get("concentration"))
                findings += ratio.notes(basis)
                formula = ratio.written_formula(self.kg("cement"), over)
            else:
                formula = f"{self.kg(quantity)}/{_to_kg(inputs[j])!r}"
            formulas[inputs[j].key] = formula
        return formulas


def _to_kg(column: Column) -> float:
    if column.unit in ("", "kg"):
        return 1
    if units.dimension(column.unit) != "density":
        raise InputError(
            "not_masses",
            "'{header}' is no mass in a cubic metre of fill.",
            "If it is a share of the solids, map it as in {option.columns:binder_ratio={key}}.",
            header=column.header,
            key=column.key,
        )
    return units.factor(column.unit, "kg/m3")


def _refuse_water_content(model: Model, position: int) -> None:
    """Laboratories also write Cw and MC for water content, which a thicker and so stronger fill has less of."""
    tests = model.domain.tests[:: max(1, len(model.rows) // 100)]
    thin, thick = tests.copy(), tests.copy()
    thin[:, position], thick[:, position] = np.nanquantile(tests[:, position], [0.2, 0.8])
    if model.estimate(thick).mean() < 0.9 * model.estimate(thin).mean():
        column = model.schema.inputs[position]
        raise InputError(
            "concentration_doubted",
            "strength falls as '{header}' rises, so it may be a water content and not the solids concentration.",
            "If it is solids over total mass, say so with {option.columns:concentration={key}}. If not, convert it and "
            "fit again.",
            header=column.header,
            key=column.key,
        )


def recorded_mix(model: Model, mapping: Mapping[str, str]) -> Mix:
    inputs, found = model.schema.inputs, mix_inputs(model, mapping)
    if all(quantity.key in found for quantity in MASSES):
        chosen = tuple(found[quantity.key] for quantity in MASSES)
        columns = {quantity.key: inputs[j] for quantity, j in zip(MASSES, chosen)}
        columns |= {column.key: column for j, column in enumerate(inputs) if j not in chosen and _is_mass(column)}
        names = {material: column.key for material, column in columns.items()}
        return Mix(model, chosen, names, {material: _to_kg(column) for material, column in columns.items()})
    if all(quantity.key in found for quantity in RATIOS):
        if "concentration" not in mapping:
            _refuse_water_content(model, found["concentration"])
        chosen = tuple(found[quantity.key] for quantity in RATIOS)
        return Mix(model, chosen, {q.key: f"{q.key}_kg" for q in MASSES}, {q.key: 1 for q in MASSES})
    nearer = MASSES if sum(quantity.key in found for quantity in MASSES) > 1 else RATIOS
    raise InputError(
        "mix_not_found",
        "a mix needs water, tailings and cement in kg/m3, or binder_ratio and concentration. Its inputs are {inputs}.",
        "Say which is which, as in {option.columns:{key}=YOUR_HEADER}.",
        inputs=listing(model.schema.keys, 20),
        key=next(quantity.key for quantity in nearer if quantity.key not in found),
    )
