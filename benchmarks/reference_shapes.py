"""Designs at a simulated site whose law has an optimum or a threshold that the reference lacks.

    python -m benchmarks.reference_shapes [DRAWS [SEED]]

A design is the least binder whose lower bound at 90% reaches a strength that some of the site's mixes have. It is
sought within the default bounds, and again within all that the reference supports (`wide`).
The cost is the binder over the least that truly passes.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr

import groundfit as gf
from benchmarks.common import show
from benchmarks.reference import tuning_once
from groundfit.designs.allowance import allowance_of, design_bounds
from groundfit.reference.reading import read_reference
from groundfit.validation.reference_domain import design_range

HEADERS = ["Cement tailings ratio", "Concentration (%)", "Age (d)"]
LOW, HIGH, AGES = np.array([0.07, 68]), np.array([0.25, 76]), (7, 28)
MIXES, SCATTERS = (3, 6, 12), (0.05, 0.1, 0.2)


def _plain(rng):
    return lambda ratio, solids: 1


def _optimum(rng):
    """Too stiff a paste traps air."""
    best, width = rng.uniform(70.5, 74), rng.uniform(3.5, 7)
    return lambda ratio, solids: np.exp(-0.07 * (solids - 72) - ((solids - best) / width) ** 2)


def _threshold(rng):
    """Below some dose, the binder is used up by the tailings' own chemistry."""
    knee, width, left = rng.uniform(0.1, 0.18), rng.uniform(0.005, 0.015), rng.uniform(0.3, 0.6)
    return lambda ratio, solids: left + (1 - left) / (1 + np.exp((knee - ratio) / width))


SHAPES = {"plain": _plain, "optimum": _optimum, "threshold": _threshold}


def draw_site(shape, rng):
    size, power, slope, growth = rng.lognormal(0.3, 0.4), *rng.normal([1.3, 0.08, 0.45], [0.15, 0.015, 0.06])
    own = SHAPES[shape](rng)

    def law(ratio, solids, age):
        usual = size * (ratio / 0.15) ** power * np.exp(slope * (solids - 72)) * (age / 28) ** growth
        return usual * own(ratio, solids)

    return law


def draw_tests(law, mixes, scatter, rng, low=LOW, high=HIGH):
    rows = np.array([(*mix, age) for mix in rng.uniform(low, high, (mixes, 2)).round(3) for age in AGES])
    return pd.DataFrame(rows, columns=HEADERS).assign(
        **{"UCS (MPa)": law(*rows.T) * rng.lognormal(0, scatter, len(rows))}
    )


def plain_sites(rng):
    """A reference of twelve sites that agree closely, which is the hardest case."""
    sites = [draw_tests(draw_site("plain", rng), 12, 0.07, rng, (0.05, 66), (0.3, 79)) for _ in range(12)]
    return read_reference(pd.concat([one.assign(Source=f"Mine {k}") for k, one in enumerate(sites)]))[0]


def _design(model, law, limit, scatter, low, high):
    X = np.array([(*mix, AGES[-1]) for mix in product(*np.linspace(low[:2], high[:2], 31).T)])
    ratio, solids = X[:, 0], X[:, 1] / 100
    binder = ratio / (1 + ratio) * solids / (solids / 2800 + (1 - solids) / 1000)
    chance = ndtr(np.log(law(*X.T) / limit) / scatter)
    ideal = binder[chance >= 0.9].min() if chance.max() >= 0.9 else np.nan

    bound, _ = design_bounds(model, X, model.distribution(X), 0.9, allowance_of(model))
    allowed = np.flatnonzero(bound >= limit)
    found = {"answered": np.nan if np.isnan(ideal) else len(allowed) > 0, "passed": np.nan, "cost": np.nan}
    if len(allowed):
        chosen = allowed[binder[allowed].argmin()]
        found |= {"passed": chance[chosen], "cost": binder[chosen] / ideal}
    return found


def trials(draws, seed):
    references = {"built in": "backfill", "table": plain_sites(np.random.default_rng(seed))}
    for name, mixes, shape, scatter, draw in product(references, MIXES, SHAPES, SCATTERS, range(draws)):
        rng = np.random.default_rng([seed, mixes, list(SHAPES).index(shape), SCATTERS.index(scatter), draw])
        law = draw_site(shape, rng)
        model = gf.fit(draw_tests(law, mixes, scatter, rng), reference=references[name], jobs=1).model
        limit = np.quantile(law(*rng.uniform(LOW, HIGH, (200, 2)).T, AGES[-1]), rng.uniform(0.25, 0.6))
        own = _design(model, law, limit, scatter, *design_range(model.domain))
        wide = _design(model, law, limit, scatter, model.domain.low, model.domain.high)
        about = {"reference": name, "shape": shape, "mixes": mixes, "scatter": scatter}
        yield about | own | {f"wide_{key}": value for key, value in wide.items()}


def main():
    draws, seed = (*map(int, sys.argv[1:]), *(10, 0)[len(sys.argv) - 1 :])
    with tuning_once():
        found = pd.DataFrame(trials(draws, seed))
    figures = found.iloc[:, 4:].astype(float)
    for band in ("mixes", "scatter"):
        show(figures.groupby([found.reference, found["shape"], found[band]]).mean().reset_index())
    show(figures.groupby([found.reference, found["shape"]]).mean().reset_index())


if __name__ == "__main__":
    main()
