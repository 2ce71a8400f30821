"""The tables of a backfill design."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from groundfit.engineering.backfill.batch import Batch, NoMix
from groundfit.engineering.backfill.materials import Rates
from groundfit.engineering.backfill.plant import Plant
from groundfit.engineering.backfill.problem import Solution, strength_query
from groundfit.engineering.backfill.savings import Comparison
from groundfit.engineering.backfill.stope import Pour
from groundfit.engineering.cases import Cases
from groundfit.engineering.models import input_columns
from groundfit.engineering.results import prediction_headers, with_headers
from groundfit.messages import Message, phrase

if TYPE_CHECKING:
    from pandas import DataFrame

Row = dict[str, object]
_HEADERS = {
    "binder_name": phrase("Binder"),
    "no_mix": phrase("Why there is no mix"),
    "kg_per_m3": phrase("Dry basis (kg/m3)"),
    "as_delivered_kg_per_m3": phrase("As delivered (kg/m3)"),
    "cost_per_m3": phrase("Cost (currency/m3)"),
    "cost": phrase("Cost (currency/m3)"),
    "co2_kg_per_m3": phrase("CO2e (kg/m3)"),
    "tonnes_per_stope": phrase("In the pour, dry basis (t)"),
    "cost_per_stope": phrase("Cost of the pour (currency)"),
    "volume_m3": phrase("Volume (m3)"),
    "required_kpa": phrase("Needed in place (kPa)"),
    "laboratory_kpa": phrase("Needed in the laboratory (kPa)"),
    "binder_kg_m3": phrase("Least cement (kg/m3)"),
    "water_kg": phrase("Water (kg/m3)"),
    "tailings_kg": phrase("Tailings (kg/m3)"),
    "cement_kg": phrase("Cement (kg/m3)"),
    "solids_kg": phrase("Solids (kg/m3)"),
    "solids_fraction": phrase("Solids over total mass (-)"),
    "binder_share": phrase("Cement over solids (-)"),
    "velocity_m_s": phrase("Velocity (m/s)"),
    "yield_stress_pa": phrase("Design yield stress (Pa)"),
    "viscosity_pa_s": phrase("Viscosity (Pa·s)"),
    "gradient_kpa_m": phrase("Friction loss (kPa/m)"),
    "loss_mpa": phrase("Loss along the line (MPa)"),
    "head_mpa": phrase("Gained from the drop (MPa)"),
    "pump_mpa": phrase("Needed from a pump (MPa)"),
    "spare_head_mpa": phrase("Spare head (MPa)"),
    "current_chance": phrase("Chance that the mix in use passes (-)"),
    "design_chance": phrase("Chance that the design passes, by the same measure (-)"),
    "cement_kg_per_m3": phrase("Cement saved (kg/m3)"),
    "money_per_m3": phrase("Money saved (currency/m3)"),
    "co2_saved_kg_per_m3": phrase("CO2e saved (kg/m3)"),
    "m3_per_year": phrase("Fill (m3/year)"),
    "cement_t_per_year": phrase("Cement saved (t/year)"),
    "money_per_year": phrase("Money saved (currency/year)"),
    "co2_t_per_year": phrase("CO2e saved (t/year)"),
}

# Never translated, since the pipeline job reads them back.
_FOR_PIPELINE = {
    "volume_fraction_pct": "Volume fraction (%)",
    "slurry_density_t_m3": "Slurry density (t/m3)",
    "pipe_diameter_mm": "Pipe diameter (mm)",
    "stowing_gradient": "Stowing gradient",
}


def _frame(rows: Sequence[Row], headers: Mapping[str, Message | str] | None = None) -> DataFrame:
    """Without the columns that no row fills."""
    import pandas as pd

    return with_headers(pd.DataFrame(rows).dropna(axis=1, how="all"), {**(headers or {}), **_HEADERS})


def _identity(stopes: Cases, pour: Pour) -> Row:
    return stopes.identity(pour.stope) | {"pour": pour.part if stopes.gives("plug_height") else None}


def _weights(batch: Batch, rates: Rates) -> Iterator[Row]:
    volume, delivered = batch.pour.volume, batch.as_delivered(batch.moisture)
    for material, mass in batch.dry.items():
        cost = mass * rates.prices[material] if rates.prices else None
        yield {
            "material": material,
            "binder_name": batch.binder if material == "cement" else None,
            "kg_per_m3": mass,
            "as_delivered_kg_per_m3": delivered[material] if batch.moisture else None,
            "cost_per_m3": cost,
            "co2_kg_per_m3": mass * rates.emissions[material] if material in rates.emissions else None,
            "tonnes_per_stope": volume and mass * volume / 1000,
            "cost_per_stope": volume and cost and cost * volume,
        }


def batch_sheet(stopes: Cases, batches: Sequence[Batch], gaps: Sequence[NoMix], rates: Rates) -> DataFrame:
    """A row for each material of each pour, and one for each part that has no mix. It is empty if none has one."""
    rows = [_identity(stopes, batch.pour) | row for batch in batches for row in _weights(batch, rates)]
    for gap in gaps if batches else ():
        identity = _identity(stopes, gap.pour) if gap.pour else stopes.identity(gap.stope)
        rows.append(identity | {"no_mix": str(gap.reason)})
    frame = _frame(rows)
    return frame.sort_values("row", kind="stable", ignore_index=True) if rows else frame


def mixes(stopes: Cases, plant: Plant, solutions: Mapping[Pour, Solution]) -> DataFrame:
    """A row for each pour, and one for each stope that is not analysed."""
    headers: dict[str, Message | str] = {key: column.header for key, column in input_columns(plant.models).items()}
    strength = plant.strength.schema.target
    if not strength.unit:
        strength = replace(strength, header=f"{strength.header} ({plant.unit})")
    for target in (strength, *(model.schema.target for model in plant.models[1:])):
        headers |= prediction_headers(target.key, target)
    rows: dict[int, list[Row]] = {stope.row: [] for stope in stopes.rows}
    for pour, solution in solutions.items():
        face = pour.needs[-1]
        for need in pour.needs[:-1]:
            query = strength_query(plant, need, face.age)
            if query.where:
                headers |= prediction_headers(query.name, strength, plant.show_age(need.age))
        needs = {"volume_m3": pour.volume, "required_kpa": face.in_place, "laboratory_kpa": face.laboratory}
        values = {name: value for name, value in solution.values.items() if not name.startswith("paste_")}
        # The model takes the masses as the tests record them, but the plant must see only those that fill 1 m3.
        known = plant.fixed | values
        values |= {name: float(known[name]) * plant.mixing.scale for name in plant.mix.masses.values() if values}
        rows[pour.stope.row].append(_identity(stopes, pour) | needs | {"feasible": solution.design.feasible} | values)
    for stope in stopes.rows:
        if stope.fault:
            rows[stope.row].append(stopes.identity(stope) | {"not_analysed": str(stope.fault)})
    frame = _frame([row for own in rows.values() for row in own], headers)
    if "not_analysed" in frame:
        frame["not_analysed"] = frame.pop("not_analysed").fillna("")
    return frame


def pumping(stopes: Cases, batches: Sequence[Batch]) -> DataFrame:
    rows = []
    for batch in batches:
        if flow := batch.pumping:
            figures = {
                "velocity_m_s": flow.line.velocity,
                "yield_stress_pa": flow.yield_stress,
                "viscosity_pa_s": flow.viscosity,
                "gradient_kpa_m": flow.gradient,
                "loss_mpa": flow.loss,
                "head_mpa": flow.head,
                "pump_mpa": max(flow.loss - flow.head, 0.0),
                "spare_head_mpa": flow.spare_head,
            }
            rows.append(_identity(stopes, batch.pour) | figures)
    return _frame(rows)


def pipelines(batches: Sequence[Batch]) -> DataFrame:
    """The factors that a mix and its line settle, under the names that the pipeline job reads."""
    rows: list[Row] = []
    for batch in batches:
        if batch.pumping:
            line = batch.pumping.line
            rows.append(
                {
                    "name": str(batch.pour.label),
                    "volume_fraction_pct": batch.volume_fraction,
                    "slurry_density_t_m3": batch.density / 1000,
                    "pipe_diameter_mm": 1000 * line.diameter,
                    "stowing_gradient": line.length / line.drop if line.drop > 0 else None,
                }
            )
    return _frame(rows, _FOR_PIPELINE)


def saved(stopes: Cases, comparison: Comparison, annual_volume: float | None) -> DataFrame:
    rows, shares = [], comparison.shares
    for position, saving in enumerate(comparison.savings):
        row = _identity(stopes, saving.pour) | {"current_chance": saving.chance[0] if saving.chance else None}
        row["design_chance"] = saving.design_chance[0] if saving.design_chance else None
        if saving.amounts:
            cement, money, co2 = saving.amounts
            row |= {"cement_kg_per_m3": cement, "money_per_m3": money, "co2_saved_kg_per_m3": co2}
            if annual_volume and shares:
                volume = shares[position] * annual_volume
                row |= {
                    "m3_per_year": volume,
                    "cement_t_per_year": cement * volume / 1000,
                    "money_per_year": money and money * volume,
                    "co2_t_per_year": co2 * volume / 1000,
                }
        rows.append(row)
    return _frame(rows)
