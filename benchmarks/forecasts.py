"""python -m benchmarks.forecasts [real|sites] [FIRST_SEED]

`real`: each third of a real table's groups is forecast by a model of the other two.
`sites`: simulated batches are forecast at tested sites and at new ones, whose growth with age differs.
Seeds under 83 were used in development.
"""

import sys

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.common import data_folder, show

TABLES = ("backfill_ucs", "concrete_strength", "soil_cement_factorial")
DIVISIONS, PROGRAMMES = 5, 30
AGES = (((7,), 28), ((3, 7), 28), ((28,), 90))


def by_mix(table, age, ages):
    """The mixes tested at all these ages, with the mean at each."""
    inputs = [name for name in table.columns[:-1] if name != age]
    means = table.groupby([*inputs, age])[table.columns[-1]].mean().unstack()
    return means.reindex(columns=ages).dropna()


def one_coefficient(model, training, tested, early, late):
    """The plain prediction, times a fitted power of the early result over its own prediction."""
    age, target = model.schema.age, training.columns[-1]
    held_out = training.assign(**{target: np.log(model.results.clip(1e-3) / model.held_out.clip(1e-3))})
    errors = by_mix(held_out, age, [early, late])
    power = errors[early] @ errors[late] / (errors[early] @ errors[early])
    mixes = tested.index.to_frame(index=False)
    first, second = (model.predict(mixes.assign(**{age: days})).prediction.to_numpy() for days in (early, late))
    return second * (tested[early].to_numpy() / np.maximum(first, 1e-3)) ** power


def one_split(model, training, testing, early, late):
    age, target = model.schema.age, training.columns[-1]
    known, tested = (by_mix(table, age, [*early, late]) for table in (training, testing))
    if len(known) < 9 or not len(tested):
        return None
    breaks = tested[list(early)].assign(batch=range(len(tested))).set_index("batch", append=True)
    found = gf.forecast(model, breaks.stack().rename(target).reset_index(), late)
    line = np.polyval(np.polyfit(known[early[-1]], known[late], 1), tested[early[-1]])
    simple = one_coefficient(model, training, tested, early[-1], late)
    return found.assign(truth=tested[late].to_numpy(), line=line, simple=simple)


def real(first=83, divisions=DIVISIONS):
    rows = []
    for name in TABLES:
        table = pd.read_csv(data_folder() / "bench" / f"{name}.csv").drop(columns="fold")
        groups = table.pop("group")
        seeds = range(first, first + divisions)
        thirds = [np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % 3 for seed in seeds]
        splits = [(table[third != k], table[third == k]) for third in thirds for k in range(3)]
        models = [gf.fit(training, repeats=1, keep_slips=True).model for training, _ in splits]
        for early, late in AGES:
            parts = [one_split(model, *split, early, late) for model, split in zip(models, splits)]
            if all(part is None for part in parts):
                continue
            found = pd.concat(parts)
            error = (
                found[["prediction", "from_mix_alone", "line", "simple"]].sub(found.truth, axis=0).pow(2).mean() ** 0.5
            )
            rows.append(
                {
                    "table": name,
                    "ages": f"{early} to {late}",
                    "forecasts": len(found),
                    "over plain": error.prediction / error.from_mix_alone,
                    "over a line": error.prediction / error.line,
                    "over one coefficient": error.prediction / error.simple,
                    "coverage": found.truth.between(found.lower, found.upper).mean(),
                }
            )
    show(rows)


def _simulated_sites(count, mixes, growth_spread, scatter, rng):
    """Each site has its own grading, level and growth with age. Each mix is one batch, tested at 7 and 28 days."""
    site = np.arange(count).repeat(mixes)
    grading, level, growth = rng.uniform(20, 90, count), rng.lognormal(0, 0.25, count), rng.normal(0, 1, count)
    ratio, solids = rng.uniform(0.07, 0.25, len(site)), rng.uniform(68, 78, len(site))
    late = 20 * ratio**1.3 * np.exp(0.07 * (solids - 73)) * (level * (grading / 50) ** 0.2)[site]
    late *= rng.lognormal(0, scatter, len(site))
    early = 0.55 * late * np.exp(growth_spread * growth[site])
    mixes = pd.DataFrame({"Mine": [f"M{grading[k]:.6f}" for k in site], "ratio": ratio, "solids": solids})
    mixes["D50"] = grading[site]
    by_age = [
        mixes.assign(age=age, ucs=ucs * rng.lognormal(0, scatter, len(site))) for age, ucs in ((7, early), (28, late))
    ]
    return pd.concat(by_age, keys=[7, 28])


def sites(first=83, programmes=PROGRAMMES):
    rows = []
    for seed in range(first, first + programmes):
        rng = np.random.default_rng(seed)
        growth_spread, scatter, tested = (0.05, 0.15, 0.25)[seed % 3], rng.uniform(0.03, 0.12), rng.integers(5, 13)
        table = _simulated_sites(tested + 20, 12, growth_spread, scatter, rng)
        mix = table.index.get_level_values(1)
        given = (mix < 12 * tested) & (mix % 12 < 8)
        model = gf.fit(gf.read(table[given], "ucs"), repeats=1).model
        found, truth = gf.forecast(model, table[~given].loc[7], 28), table[~given].loc[28].ucs.to_numpy()
        for new_site, own in found.assign(truth=truth).groupby("new_site"):
            errors = own[["prediction", "from_mix_alone"]].sub(own.truth, axis=0).pow(2).mean() ** 0.5
            figures = {
                "coverage": own.truth.between(own.lower, own.upper).mean(),
                "over plain": errors.iloc[0] / errors.iloc[1],
            }
            rows.append({"new site": new_site, "growth differs by": growth_spread, **figures})
    show(pd.DataFrame(rows).groupby(["new site", "growth differs by"]).mean().reset_index())


if __name__ == "__main__":
    for name in sys.argv[1:2] or ["real", "sites"]:
        {"real": real, "sites": sites}[name](*map(int, sys.argv[2:]))
