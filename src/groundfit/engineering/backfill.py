"""From a stope's geometry to the cheapest fill that stands, and its batch sheet."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from groundfit import units
from groundfit.designs.derived import find_derived
from groundfit.designs.solve import Design, design
from groundfit.engineering.quantities import Quantity, find, others_fixed, read_cases, target_unit
from groundfit.errors import InputError, listing, require_number
from groundfit.findings import Finding
from groundfit.model import Model, as_model
from groundfit.result import Answer
from groundfit.tables.table import naming, open_table


class Materials(NamedTuple):
    water: float
    tailings: float
    cement: float


PAPER_PRICES = Materials(0.00024, 0.02, 0.0475)  # $/kg, He et al. 2022
PAPER_DENSITIES = Materials(1000, 2500, 3150)  # kg/m3
MASSES = (
    Quantity("water", "kg/m3", "水"),
    Quantity("tailings", "kg/m3", "tailing|尾砂"),
    Quantity("cement", "kg/m3", "binder|水泥"),
)
RATIOS = (
    Quantity(
        "binder_ratio", "", "ctr|c_t|(cement|binder)_(to_)?(tailings?|sand)(_ratio)?|(cement|binder)_content|灰砂比"
    ),
    Quantity("concentration", "", "mc|cw|(mass|solids?|slurry)_(concentration|content)|(质量|料浆)?浓度"),
)
STOPE = (
    Quantity("height", "m", "h|stope_height", (("above", 0), ("most", 1000))),
    Quantity("length", "m", "l|(exposed|stope)_length", (("above", 0), ("most", 1000))),
    Quantity("unit_weight", "kN/m3", "γ|fill_unit_weight", (("least", 5), ("most", 60))),
    Quantity("width", "m", "w|stope_width", (("above", 0), ("most", 1000))),
)


def required_strength(unit_weight: float, height: float, length: float, safety_factor: float) -> float:
    """The UCS in kPa for one exposed face `length` long (Mitchell 1982). It does not cover undercut fill."""
    height, length, unit_weight = (q.check(value) for q, value in zip(STOPE, (height, length, unit_weight)))
    return require_number("The safety factor", safety_factor, least=1) * unit_weight * height / (1 + height / length)


def linear_form(coefficients: Materials, names: list[str], operator: str) -> str:
    return " + ".join(f"{name}{operator}{float(value)!r}" for name, value in zip(names, coefficients))


def _recorded_mix(
    model: Model, basis: str | None, densities: Materials, mapping: Mapping[str, str] | None
) -> tuple[dict[str, Any], list[str]]:
    """The part of a problem that yields kg/m3 and the solids fraction, however the laboratory recorded mixes."""
    inputs, every = model.schema.inputs, (*MASSES, *RATIOS)
    found = find(inputs, every, mapping, [quantity.key for quantity in every])
    if all(quantity.key in found for quantity in MASSES):
        columns = [inputs[found[quantity.key]] for quantity in MASSES]
        if wrong := [column.header for column in columns if column.unit not in ("", "kg/m3", "kg")]:
            raise InputError(f"{listing(wrong)} must be in kg/m3.")
        water, tailings, cement = names = [column.key for column in columns]
        derived = {"solids_fraction": f"({tailings} + {cement})/({water} + {tailings} + {cement})"}
        volume = f"{linear_form(densities, names, '/')} == 1"
        return {"variables": {name: {"step": 1} for name in names}, "derived": derived, "constraints": [volume]}, names
    if not all(quantity.key in found for quantity in RATIOS):
        raise InputError(
            f"a mix needs water, tailings and cement in kg/m3, or binder_ratio and concentration. Its inputs are "
            f"{listing(model.schema.keys, 20)}. Say which is which, as in --map binder_ratio=YOUR_HEADER."
        )
    if basis not in ("tailings", "solids"):
        raise InputError(
            "state --binder-basis: 'tailings' if the ratio is binder over dry tailings (1:4 is 0.25), or 'solids' "
            "if over all solids (1:4 is 0.20)."
        )
    (ratio, most), (solids, thickest) = ((inputs[found[q.key]], model.domain.high[found[q.key]]) for q in RATIOS)
    if most > 1 and ratio.unit != "%":
        raise InputError(
            f"'{ratio.header}' reaches {most:g}, which could be a percentage or the 4 of 1:4. Fit it as a fraction, "
            "or with (%) in its header."
        )
    per_ratio, per_solids = 100 if ratio.unit == "%" and most > 1 else 1, 100 if thickest > 1 else 1
    share = f"({ratio.key}/{per_ratio})"
    derived = {
        "solids_fraction": f"{solids.key}/{per_solids}",
        "binder_of_solids": f"{share}/(1 + {share})" if basis == "tailings" else share,
        "solids_kg": (
            f"1/((1/solids_fraction - 1)/{densities.water} + (1 - binder_of_solids)/{densities.tailings} + "
            f"binder_of_solids/{densities.cement})"
        ),
        "water_kg": "solids_kg*(1/solids_fraction - 1)",
        "tailings_kg": "solids_kg*(1 - binder_of_solids)",
        "cement_kg": "solids_kg*binder_of_solids",
    }
    variables = {ratio.key: {"step": 0.001 * per_ratio}, solids.key: {"step": 0.001 * per_solids}}
    return {"variables": variables, "derived": derived, "constraints": []}, ["water_kg", "tailings_kg", "cement_kg"]


@dataclass(frozen=True, eq=False, repr=False)
class Fill(Answer):
    designs: tuple[Design, ...]  # one for each stope

    @property
    def feasible(self) -> bool:
        return all(found.feasible for found in self.designs)

    def to_dict(self) -> dict[str, Any]:
        return {"feasible": self.feasible, **super().to_dict()}


def _materials(
    what: str, given: Mapping[str, float] | None, usual: Materials, findings: list[Finding], **rule: float
) -> Materials:
    if strangers := set(given or {}) - set(Materials._fields):
        raise InputError(f"{listing(strangers)} has no {what}: name water, tailings or cement.")
    if assumed := [f"{name} {value:g}" for name, value in usual._asdict().items() if name not in (given or {})]:
        findings.append(
            Finding(
                "paper_default", f"The {what} is the backfill paper's default for {listing(assumed)}. Give your own."
            )
        )
    return usual._replace(
        **{name: require_number(f"The {what} of {name}", value, **rule) for name, value in (given or {}).items()}
    )


def design_fill(
    model: Any,
    stopes: Any,
    *,
    safety_factor: float,
    age: float,
    strength_unit: str | None = None,
    binder_basis: str | None = None,
    field_factor: float = 1.0,
    min_strength: float = 0.0,
    concentration: tuple[float, float] | None = None,
    slump_model: Any = None,
    slump: tuple[float, float] | None = None,
    prices: Mapping[str, float] | None = None,
    densities: Mapping[str, float] | None = None,
    fixed: Mapping[str, Any] | None = None,
    confidence: float = 0.9,
    columns: Mapping[str, str] | None = None,
) -> Fill:
    """The cheapest mix for each stope: a dict or table of height, length, unit_weight and, for totals, width.

    `field_factor` is field over laboratory strength, `min_strength` is in kPa, and `concentration` in % solids by mass.
    """
    import pandas as pd

    model, table, findings = as_model(model), open_table(stopes), list[Finding]()
    geometry = {key: name for key, name in (columns or {}).items() if key in [quantity.key for quantity in STOPE]}
    sizes, notes = read_cases(table, STOPE, geometry, ["width"])
    target, models = model.schema.target, [model, *([] if slump_model is None else [as_model(slump_model)])]
    unit = target_unit(target, strength_unit, "MPa", "--strength-unit")
    field_factor, floor = (
        require_number("The field factor", field_factor, above=0, most=3),
        require_number("The minimum strength", min_strength, least=0),
    )
    cost, density = (
        _materials("price per kg", prices, PAPER_PRICES, findings, least=0),
        _materials("density in kg/m3", densities, PAPER_DENSITIES, findings, least=500, most=8000),
    )
    with naming("the model"):
        problem, masses = _recorded_mix(
            model, binder_basis, density, {k: v for k, v in (columns or {}).items() if k not in geometry}
        )
        if not model.schema.age:
            raise InputError(
                "it has no age, so the design age cannot be checked. Add a curing-days column to the table, even if "
                "constant, and fit again."
            )
    fixed = others_fixed(model.schema.inputs, model.domain.tests, list(problem["variables"]), fixed) | {
        model.schema.age: require_number("The design age", age, above=0)
    }
    if missing := [
        key for key in model.schema.keys if key not in {*fixed, *problem["variables"], *find_derived(model)}
    ]:
        raise InputError(f"The model also needs {listing(missing)}. Give each, as in --set {missing[0]}=VALUE.")
    if concentration:
        low, high = (require_number("A concentration in %", value, above=1, below=100) / 100 for value in concentration)
        problem["constraints"].append(f"{low} <= solids_fraction <= {high}")
    if (slump is None) != (slump_model is None):
        raise InputError("A slump model and a slump range go together. Give both.")
    if slump:
        problem["constraints"].append(f"{float(slump[0])} <= {models[1].schema.target.key} <= {float(slump[1])}")
    if not concentration and not slump:
        findings.append(
            Finding("pumpability", "Pumpability is unchecked. Give a pumpable concentration range, or a slump model.")
        )
    rows, batches, designs, lines = [], [], [], []
    for i, row in enumerate(table.rows.tolist()):
        with naming("the stope" if len(table.rows) == 1 else f"{table.name}, row {row}"):
            height, length, weight = (sizes[quantity.key][i] for quantity in STOPE[:3])
            in_place = max(required_strength(weight, height, length, safety_factor), floor)
            volume = height * length * STOPE[3].check(sizes["width"][i]) if "width" in sizes else np.nan
        needed = float(in_place / field_factor * units.factor("kPa", unit))
        limits = [*problem["constraints"], f"{target.key} >= {needed:.9g}"]
        found = design(
            models,
            problem
            | {
                "confidence": confidence,
                "fixed": fixed,
                "constraints": limits,
                "minimize": {"cost": linear_form(cost, masses, "*")},
            },
        )
        designs.append(found)
        rows.append(
            {
                "row": row,
                "required_kpa": in_place,
                "laboratory_kpa": in_place / field_factor,
                "feasible": found.feasible,
                **(dict(found.best) if found.feasible else {}),
            }
        )
        lines.append(
            f"{f'Row {row}: ' * (len(table.rows) > 1)}The fill needs {in_place:.0f} kPa in place (one exposed face, "
            "safety factor "
            f"{safety_factor:g}), which is {needed:.4g} {unit} in the laboratory at a field factor of {field_factor:g}."
        )
        lines += found.lines if len(table.rows) == 1 else found.lines[:1]
        for material, name, price in zip(Materials._fields, masses, cost) if found.feasible else ():
            mass = found.best[name]
            totals = (
                {"tonnes_per_stope": mass * volume / 1000, "cost_per_stope": mass * price * volume}
                if "width" in sizes
                else {}
            )
            batches.append({"row": row, "material": material, "kg_per_m3": mass, "cost_per_m3": mass * price, **totals})
        if found.feasible and (actual := 9.81e-3 * sum(found.best[name] for name in masses)) > 1.05 * weight:
            findings.append(
                Finding(
                    "heavier",
                    f"This mix weighs {actual:.1f} kN/m3, more than the {weight:g} that set the strength. Run again "
                    "with that.",
                    rows=(row,),
                )
            )
    findings += dict.fromkeys([*notes, *(finding for found in designs for finding in found.findings)])
    return Fill(
        "Backfill design",
        lines,
        {"batch_sheet": pd.DataFrame(batches), "mixes": pd.DataFrame(rows)},
        findings,
        tuple(designs),
    )
