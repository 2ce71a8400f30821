"""Do designs pass as often as they promise, and at what cost?

python -m benchmarks.designs_audit [FIRST_SEED [TABLES [MODEL]]]

Every table is simulated, and drawn anew from its seed. The seeds run through every family of law, every band of
scatter and every band of mixes once in 216. The method was developed on seeds under 20,000.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import groundfit as gf
from benchmarks import laws
from benchmarks.common import show
from benchmarks.designs_recipes import PROGRAMMES, RECIPES
from groundfit.parallel.tasks import Running, run_tasks

CONFIDENCE = 0.9
FILLER_DENSITY = 2650
FAMILIES = [*laws.FAMILIES, *RECIPES]
SCATTERS = ((0.03, 0.07), (0.07, 0.15), (0.15, 0.25))
MIXES = ((6, 12), (13, 24), (25, 60), (61, 300))
LAYOUTS = {"single": ([28], 1), "ages": ([7, 14, 28], 1), "replicates": ([28], 3), "both": ([7, 28], 2)}


@dataclass
class Trade:
    """A law in real units, with the range and the price of each input."""

    law: Callable
    names: list[str]
    low: np.ndarray
    high: np.ndarray
    prices: np.ndarray
    constant: float = 0  # of the cost
    target: str = "ucs"


def _abstract_trade(family, mixes, rng):
    inputs = int(min(rng.choice([2, 3, 3, 4, 4, 5, 6, 8, 10, 12]), max(mixes // 3, 2)))
    high = rng.uniform(400, 1000, inputs) / inputs
    low = high / rng.uniform(1.5, 4, inputs)
    law = laws.draw_law(family, inputs, rng)
    prices = rng.lognormal(0, 0.6, inputs) / high
    prices[0] *= 2  # the binder
    names = [f"part_{letter}" for letter in "abcdefghijkl"[:inputs]]
    return Trade(lambda amounts: law((amounts - low) / (high - low)), names, low, high, prices)


def _recipe(family, rng):
    draw_law, target, constant, inputs = RECIPES[family]
    law, (low, high, prices) = draw_law(rng), np.array(list(inputs.values())).T
    prices = (prices * rng.uniform(0.75, 1.3, len(inputs))).round(4)
    return Trade(lambda amounts: law(dict(zip(inputs, amounts.T))), list(inputs), low, high, prices, constant, target)


class Programme:
    """A law, and a table of tests of it. With `closed`, a filler makes every mix up to one cubic metre."""

    def __init__(self, seed):
        self.seed = seed
        rng = np.random.default_rng([seed, 0])
        self.family = FAMILIES[seed % len(FAMILIES)]
        turn = seed // len(FAMILIES)
        mixes = round(np.exp(rng.uniform(*np.log(MIXES[turn % len(MIXES)]))))
        size = rng.uniform(*SCATTERS[turn // len(MIXES) % len(SCATTERS)])
        if self.family in RECIPES:
            self.trade, self.kind = _recipe(self.family, rng), str(rng.choice(list(PROGRAMMES)))
            inputs = len(self.trade.names)
            units = PROGRAMMES[self.kind]((max(mixes, inputs + 4), inputs), rng)
        else:
            self.trade = _abstract_trade(self.family, mixes, rng)
            self.kind = str(rng.choice(["random", "latin", "orthogonal"][: 2 if mixes > 81 else 3]))
            units = laws.draw_programme(self.kind, mixes, len(self.trade.names), rng)
        self.mixes = (self.trade.low + units * (self.trade.high - self.trade.low)).round(3)
        self.layout = str(rng.choice([*LAYOUTS, "single"])) if len(units) <= 80 else "single"
        self.closed = self.family not in RECIPES and rng.random() < 0.25
        self.densities = rng.choice([1000, 2200, 2900, 3150], units.shape[1])
        usual = float(np.median(self.trade.law(self.mixes)))
        self.scatter = laws.Scatter(str(rng.choice(list(laws.SCATTERS))), size, usual)
        self.table = self._tested(rng)

    def filler(self, amounts):
        return FILLER_DENSITY * (1 - amounts @ (1 / self.densities))

    def _tested(self, rng):
        """The specimens of one mix share up to 60% of their variance, as those of one batch do."""
        ages, replicates = LAYOUTS[self.layout]
        mix = np.arange(len(self.mixes)).repeat(len(ages) * replicates)
        days = np.tile(np.repeat(ages, replicates), len(self.mixes))
        table = pd.DataFrame(self.mixes[mix], columns=self.trade.names)
        if self.closed:
            table["filler"] = self.filler(self.mixes[mix]).round(1)
        if len(ages) > 1:
            table["curing_days"] = days
        shared = rng.uniform(0, 0.6)
        normal = shared**0.5 * rng.normal(size=len(self.mixes))[mix] + (1 - shared) ** 0.5 * rng.normal(size=len(mix))
        strength = self.trade.law(self.mixes[mix]) * laws.maturity(days)
        return table.assign(**{self.trade.target: self.scatter.at_normal_score(strength, normal)})

    def read(self):
        return gf.read(self.table, self.trade.target)

    def limits(self):
        """A strength that most of the tested mixes truly reach, and one that few do."""
        shares = np.random.default_rng([self.seed, 1]).uniform([0.3, 0.55], [0.5, 0.75])
        return np.quantile(self.trade.law(self.mixes), shares)

    def problem(self, limit):
        trade = self.trade
        cost = " + ".join([str(trade.constant), *(f"({p})*{name}" for p, name in zip(trade.prices, trade.names))])
        limits, variables = [f"{trade.target} >= {limit}"], {name: {} for name in trade.names}
        if self.closed:
            volumes = (f"{name}/{density}" for name, density in zip(trade.names, self.densities))
            limits.append(f"{' + '.join(volumes)} + filler/{FILLER_DENSITY} == 1")
            variables["filler"] = {}
        return {
            "confidence": CONFIDENCE,
            "constraints": limits,
            "fixed": {"curing_days": 28} if "curing_days" in self.table else {},
            "variables": variables,
            "minimize": {"cost": cost},
        }

    def passing(self, amounts, limit):
        return self.scatter.chance_above(self.trade.law(amounts), limit)

    def ideal_cost(self, limit):
        """Of the cheapest mix within the tested ranges that truly passes at the confidence; NaN if there is none."""
        trade, table = self.trade, self.table
        dearest = trade.constant + np.abs(trade.prices) @ trade.high

        def penalised(columns):
            amounts = columns.T
            short = np.maximum(limit - self.scatter.exceeded(trade.law(amounts), CONFIDENCE), 0)
            if self.closed:
                filler = self.filler(amounts)
                short += np.abs(filler - filler.clip(table.filler.min(), table.filler.max()))
            return np.where(short > 0, dearest + short, trade.constant + amounts @ trade.prices)

        bounds = list(zip(self.mixes.min(axis=0), self.mixes.max(axis=0)))
        options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0.002, "rng": 0}
        found = differential_evolution(penalised, bounds, **options).fun
        return found if found <= dearest else np.nan

    def describe(self):
        return {
            "seed": self.seed,
            "family": self.family,
            "inputs": len(self.trade.names),
            "mixes": len(self.mixes),
            "programme": self.kind,
            "layout": self.layout,
            "scatter": self.scatter.size,
            "tails": self.scatter.kind,
            "equality": self.closed,
        }


def _designs_from(seed, family):
    programme, rows = Programme(seed), []
    model = gf.fit(programme.read(), family, jobs=1).model
    for limit in programme.limits():
        ideal = programme.ideal_cost(limit)
        try:
            best = gf.design(model, programme.problem(limit)).best
        except gf.InputError:  # too few mixes for this confidence
            best = None
        row = programme.describe() | {"answered": np.nan if np.isnan(ideal) else float(best is not None)}
        if best is not None:
            amounts = best[programme.trade.names].to_numpy(float)[None]
            row |= {"passing": programme.passing(amounts, limit)[0], "to_ideal": best.cost / ideal}
        rows.append(row)
    return rows


def in_bands(found):
    return found.assign(
        all="all",
        inputs=pd.cut(found.inputs, [1, 3, 6, 12]),
        mixes=pd.cut(found.mixes, [0, *(most for _, most in MIXES)]),
        scatter=pd.cut(found.scatter, [0, *(most for _, most in SCATTERS)]),
    )


def summarise(found, kinds):
    for kind in kinds:
        summary = found.groupby(kind, observed=True).agg(
            tables=("seed", "nunique"),
            passing=("passing", "mean"),
            under_70=("passing", lambda passing: (passing.dropna() < 0.7).mean()),
            to_ideal=("to_ideal", "mean"),
            median_to_ideal=("to_ideal", "median"),
            answered=("answered", "mean"),
        )
        show(summary.reset_index())
    print(f"Standard error of the share that passes: {found.groupby('seed').passing.mean().sem():.3f}")


def designs(first=21_600, tables=648, family="auto"):
    tasks = [partial(_designs_from, seed, family) for seed in range(int(first), int(first) + int(tables))]
    found = pd.DataFrame([row for rows in run_tasks(tasks, Running()) for row in rows])
    kinds = ["all", "scatter", "mixes", ["scatter", "mixes"], "layout", "family", "inputs", "programme", "tails"]
    summarise(in_bands(found), [*kinds, "equality"])


if __name__ == "__main__":
    designs(*sys.argv[1:])
