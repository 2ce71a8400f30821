"""Random laboratories, stopes and options for the backfill job's relations. All of it is simulated."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import groundfit as gf
from groundfit.model.model import Model

BINDERS = {"OPC": 1.0, "Slag blend": 1.3}  # each one's strength against OPC's
DENSITIES = {"water": 1000, "cement": 3150, "slag": 2900}
# The header of the binder's column, and its value for a share of the tailings.
RATIOS = {
    "fraction": ("Cement tailings ratio", lambda share: share),
    "percent": ("Cement (%)", lambda share: 100 * share),
    "inverse": ("Tailings cement ratio", lambda share: 1 / share),
    "chinese": ("灰砂比", lambda share: share),
}
# Each unit of mass, in kg/m3.
MASSES = {"kg/m3": 1.0, "lb/yd3": 0.593276421, "t/m3": 1000.0}
YIELDS = pd.DataFrame(
    {"Cw (%)": [68, 72, 76, 80], "Yield stress (Pa)": [60, 130, 330, 900], "Viscosity (Pa s)": [0.2, 0.3, 0.5, 1]}
)


def masses_of(share, solids, gravity, slag=0):
    """The kg/m3 of a mix, from its binder over its tailings and its solids over its mass."""
    parts = {"water": (1 + share) * (1 / solids - 1), "tailings": 1, "cement": share}
    densities = DENSITIES | {"tailings": 1000 * gravity}
    volume = sum(part / densities[name] for name, part in parts.items()) / (1 - slag / DENSITIES["slag"])
    return {name: part / volume for name, part in parts.items()}


@dataclass(frozen=True)
class Laboratory:
    model: Model
    form: str  # a key of RATIOS or of MASSES
    gravity: float
    has_binders: bool
    has_slag: bool

    def recorded(self, share, solids, slag=0):
        """A mix under the model's own keys."""
        keys = self.model.schema.keys
        if self.form in RATIOS:
            return {keys[0]: RATIOS[self.form][1](share), keys[1]: 100 * solids}
        kg = masses_of(share, solids, self.gravity, slag)
        return {name: mass / MASSES[self.form] for name, mass in kg.items()}


@cache
def laboratory(seed):
    rng = np.random.default_rng([seed, 0])
    form = [*RATIOS, *MASSES, "kg/m3"][seed % 8 * 3 % 8]
    gravity, has_binders = round(rng.uniform(2.6, 3.2), 2), rng.random() < 0.5
    has_slag = form in MASSES and rng.random() < 0.4
    short = rng.choice([1, 1, 0.99, 0.96, 1.04])  # the m3 that the recorded masses fill
    unit, to_unit = ("kPa", 1000) if rng.random() < 0.3 else ("MPa", 1)
    rows = []
    shares, concentrations = [0.05, 0.08, 0.125, 0.2, 0.25], [0.70, 0.72, 0.75, 0.78]
    for binder, share, solids in product(list(BINDERS)[: 1 + has_binders], shares, concentrations):
        slag = rng.choice([0, 10, 20]) if has_slag else 0
        if form in RATIOS:
            mix = {RATIOS[form][0]: RATIOS[form][1](share), "Concentration (%)": 100 * solids}
        else:
            kg = masses_of(share, solids, gravity, slag) | ({"slag": slag} if has_slag else {})
            mix = {f"{name} ({form})": float(f"{short * mass / MASSES[form]:.5g}") for name, mass in kg.items()}
        mix |= {"Binder type": binder} if has_binders else {}
        for age in (3, 7, 28):
            law = 12 * BINDERS[binder] * (share + slag / 2000) ** 1.3 * np.exp(9 * (solids - 0.72)) * (age / 28) ** 0.5
            rows.append(mix | {"Age (d)": age, f"UCS ({unit})": to_unit * law * rng.lognormal(0, 0.07)})
    table = pd.DataFrame(rows)
    data = gf.read(table, "ucs", keep=["slag"] if has_slag else [])
    model = gf.fit(data, rng.choice(["gp", "gp", "gp", "rf", "linear"]), jobs=1, folds=5, repeats=1).model
    return Laboratory(model, form, gravity, has_binders, has_slag)


def draw_stopes(rng):
    count = rng.integers(1, 4)
    stopes = {
        "Stope": [f"S-{number}" for number in rng.permutation(90)[:count]],
        "Height (m)": rng.integers(8, 70, count).astype(float),
        "Length (m)": rng.integers(5, 45, count).astype(float),
    }
    if rng.random() < 0.7:
        stopes["Width (m)"] = rng.integers(5, 25, count).astype(float)
    if rng.random() < 0.4:
        stopes["Plug height (m)"] = rng.integers(2, 7, count).astype(float)
        stopes["Plug strength (kPa)"] = rng.choice([100.0, 200, 400, 900], count)
        stopes["Plug age (d)"] = rng.choice([3.0, 7], count)
    return pd.DataFrame(stopes)


def draw_options(rng, lab):
    fixed = {"specific_gravity": lab.gravity}
    options = {"age": 28, "unit_weight": rng.uniform(18, 22), "safety_factor": rng.uniform(1, 2), "fixed": fixed}
    options["confidence"] = rng.choice([0.7, 0.8, 0.9])
    current = lab.recorded(rng.uniform(0.07, 0.24), rng.uniform(0.71, 0.77), 10 * lab.has_slag)
    if lab.form in RATIOS:
        options["binder_basis"] = str(rng.choice(["tailings", "solids"]))
    if lab.has_binders:
        fixed["binder_type"], current["binder_type"] = map(str, rng.choice(list(BINDERS), 2))
    if lab.has_slag:
        fixed["slag"] = current["slag"] = 10 / MASSES[lab.form]
        options["densities"] = {"slag": DENSITIES["slag"]}
    line = {"pipe_diameter": rng.choice([125, 150, 200]), "pipe_length": 1000, "pipe_drop": rng.uniform(50, 700)}
    maybe = [
        {"field_factor": rng.uniform(0.6, 1)},
        {"min_strength": rng.choice([0, 150, 400])},
        {"concentration": (70, rng.integers(72, 79))},
        line | {"yield_stress": YIELDS, "flow": rng.uniform(40, 120), "pump_pressure": rng.choice([0, 0, 4])},
        {"prices": {"cement": rng.uniform(0.05, 0.2), "tailings": rng.choice([0, 0.002])}},
        {"moisture": rng.uniform(8, 26), "moisture_basis": str(rng.choice(["wet", "dry"]))},
        {"batch_volume": 3},
    ]
    for more in maybe:
        options |= more if rng.random() < 0.4 else {}
    if rng.random() < 0.7:
        options |= {"current": current, "annual_volume": 150_000}
    return options


@cache
def draw(seed):
    """A laboratory, stopes, options and the answer to them. No test may change these in place."""
    rng, lab = np.random.default_rng([seed, 1]), laboratory(seed)
    stopes, options = draw_stopes(rng), draw_options(rng, lab)
    return lab, stopes, options, gf.backfill.design_fill(lab.model, stopes, **options)
