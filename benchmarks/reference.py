"""A few mixes at one site, with the other sites as the reference, against those mixes alone.

    python -m benchmarks.reference [CASE or FILE.csv ...]

A file holds the inputs, then the result, and a column `Source`.

Each site is the user's in turn. Its mixes are drawn at random, and its other mixes are predicted. The error is the RMSE
over their mean result. A design is the least binder that reaches the site's median strength with 90% confidence.
"""

import sys
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache
from unittest.mock import patch

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks import laws
from benchmarks.common import bench_table, show
from benchmarks.reference_backfill import derive, ordinary_tests
from groundfit.analysis.sense import with_sense
from groundfit.learn.recipes import find_recipe
from groundfit.reference import backfill, matching
from groundfit.reference.reading import mixes_of
from groundfit.reference.rehearsal import rehearse
from groundfit.reference.tuning import Pool
from groundfit.tables.partitions import equal_rows
from groundfit.validation.crossval import train

MIXES, DRAWS, MOST_SITES = (1, 3, 6), 3, 30
SCATTER = 0.07  # of the simulated results
_pools = {}


def _pool_once(tests):
    """Every draw at one site has the same reference, so that is tuned once."""
    key = tests.features.tobytes() + tests.results.tobytes()
    if key not in _pools:
        _pools.clear()
        _pools[key] = Pool(tests)
    return _pools[key]


@contextmanager
def tuning_once():
    with patch.object(matching, "Pool", _pool_once), patch.object(matching, "rehearse", lru_cache(8)(rehearse)):
        yield


def _alone(mine, cases):
    if len(mine) < 3:
        return np.full(len(cases), mine.iloc[:, -1].mean())
    data = gf.read(mine, mine.columns[-1], keep=list(mine.columns[:-1]), site="none")
    data = replace(data, groups=mixes_of(data))
    fit = train(with_sense(find_recipe("auto"), data), data.sample, 0)
    return fit.predictor.predict(cases.iloc[:, :-1].to_numpy(float))[:, 0]


def _trial(mine, cases, reference, law=None):
    study, measured = gf.fit(mine, reference=reference, jobs=1), cases.iloc[:, -1].to_numpy()
    answers = study.model.predict(cases.iloc[:, :-1])
    return {
        "error": np.sqrt(np.mean((answers.prediction - measured) ** 2)) / measured.mean(),
        "alone": np.sqrt(np.mean((_alone(mine, cases) - measured) ** 2)) / measured.mean(),
        "claimed": study.scores["rmse"] / measured.mean(),
        "covered": ((answers.lower <= measured) & (measured <= answers.upper)).mean(),
        "level": answers.attrs["level"],
        "in_domain": answers.in_domain.mean(),
        "set_aside": any(finding.code == "reference_no_help" for finding in study.findings),
        **(_design(study.model, law) if law else _cheapest_tested(study.model, cases)),
    }


def _design(model, law):
    keys = model.schema.keys
    limit = float(np.median(law(np.random.default_rng(0).random((500, len(keys))))))
    problem = {"constraints": [f"strength >= {limit}"], "variables": {key: {} for key in keys}}
    cost = " + ".join([keys[0], *(f"0.2*({key} - 1.5)*({key} - 1.5)" for key in keys[1:])])
    try:
        design = gf.design(model, problem | {"minimize": {"cost": cost}})
    except gf.InputError:
        return {"designed": False}
    if not design.feasible:
        return {"designed": False}
    truth = law(design.front[keys].to_numpy(float)[:1] - 1)[0]
    return {
        "designed": True,
        "passed": np.mean(truth * np.exp(SCATTER * np.random.default_rng(0).normal(size=999)) > limit),
    }


def _cheapest_tested(model, cases):
    """A real table can judge only tested mixes: of those that the bound passes, the one with least to spare."""
    X = cases[[column.header for column in model.schema.inputs]].to_numpy(float)
    measured = cases.iloc[:, -1].to_numpy()
    if model.level(None) < 0.9:
        return {"designed": False}
    placed = model.domain.place(X)
    lower = model.distribution(X).quantile(0.1)
    passing = np.flatnonzero((lower >= np.median(measured)) & placed.inside)
    if not len(passing):
        return {"designed": False}
    return {"designed": True, "passed": measured[passing[lower[passing].argmin()]] >= np.median(measured)}


def each_site(frame, sites, mixes, reference_for, law_of=None, most_sites=MOST_SITES, draws=DRAWS):
    for site in np.unique(sites)[:most_sites]:
        own, rng = sites == site, np.random.default_rng(site)
        distinct = np.unique(mixes[own])
        if len(distinct) < 3:
            continue
        reference, context = reference_for(site)
        with context:
            for number in (number for number in MIXES if len(distinct) > number + (number > 3)):
                for _ in range(draws):
                    given = np.isin(mixes, rng.permutation(distinct)[:number])
                    found = _trial(frame[own & given], frame[own & ~given], reference, law_of and law_of(site))
                    yield {"mixes": number, "site": site, **found}


def _mixes(data):
    return equal_rows(data.X[:, [key != data.schema.age for key in data.schema.keys]])


def real(name, change=None, named=True, sites=None, **options):
    data, _ = bench_table(name)
    frame = data.inputs.assign(**{data.schema.target.key: data.y})
    sites = data.sites if sites is None else sites(frame)
    others = frame if change is None else change(frame)
    others = others.assign(source=[f"site {site}" for site in sites]) if named else others

    def reference_for(site):
        return gf.read(others[sites != site], data.schema.target.key, site="source" if named else "none"), nullcontext()

    return each_site(frame, sites, _mixes(data), reference_for, **options)


def from_file(path):
    """A compilation has many sources, so a sixth of them share each reference, which holds all the others."""
    frame = pd.read_csv(path)
    sites = pd.factorize(frame.Source)[0]
    parts = 6 * sites // (sites.max() + 1)
    own = frame.drop(columns="Source")
    mixes = equal_rows(np.column_stack([sites, own.iloc[:, :-1].drop(columns="Age (d)", errors="ignore")]))

    def reference_for(site):
        return gf.read(frame[parts != parts[sites == site][0]], own.columns[-1], site="Source"), nullcontext()

    return each_site(own, sites, mixes, reference_for, most_sites=None)


def built_in(change=None):
    """The law is derived again without each tailings."""
    data, _ = bench_table("backfill_ucs")
    frame = data.inputs.assign(ucs_mpa=data.y)

    def reference_for(site):
        return "backfill", patch.object(backfill, "read_shipped", return_value=derive(ordinary_tests(without=site)))

    return each_site(frame if change is None else change(frame), data.sites, _mixes(data), reference_for)


def simulated(families, seed):
    """Simulated: twelve sites share a law, but each has its own size, steepness, offsets and a part of another law."""
    for number, family in enumerate(families):
        rng = np.random.default_rng([seed, number])
        inputs = int(rng.integers(2, 6))
        shared = laws.draw_law(family, inputs, rng)

        def draw_site(rng=rng, inputs=inputs, shared=shared):
            size, power, offsets = rng.lognormal(0, 0.4), rng.normal(1, 0.15), rng.normal(0, 0.04, inputs)
            own = laws.draw_law("rolling", inputs, rng)
            return lambda u: size * shared(np.clip(u + offsets, 0, 1)) ** power * (own(u) / 10) ** 0.2

        site_laws, sites = [draw_site() for _ in range(12)], np.repeat(np.arange(12), 24)
        points = rng.random((len(sites), inputs))
        truth = np.array([site_laws[site](point[None])[0] for site, point in zip(sites, points)])
        frame = pd.DataFrame(1 + points, columns=[f"dose_{letter}" for letter in "abcde"[:inputs]])
        frame["strength"] = truth * rng.lognormal(0, SCATTER, len(sites))

        def reference_for(site, frame=frame, sites=sites):
            return frame.assign(source=[f"site {k}" for k in sites])[sites != site], nullcontext()

        yield from each_site(frame, sites, np.arange(len(sites)), reference_for, site_laws.__getitem__, 3, 2)


def _shuffled(frame):
    return frame.assign(ucs_mpa=np.random.default_rng(0).permutation(frame.ucs_mpa))


def _over_solids(frame):
    """Binder over solids, under a header that does not say so."""
    ratio = frame.cement_tailings_ratio
    return frame.assign(cement_tailings_ratio=ratio / (1 + ratio)).rename(columns={ratio.name: "binder_ratio"})


def _concrete_series(frame):
    """Yeh names no sources. His rows are in their order, so runs of 86 stand in for them."""
    return np.arange(len(frame)) // 86


CASES = {
    "backfill": lambda: real("backfill_ucs", draws=6),
    "built-in": built_in,
    "built-in-other-basis": lambda: built_in(_over_solids),
    "shuffled": lambda: real("backfill_ucs", _shuffled, most_sites=8, draws=1),
    "no-sites": lambda: real("backfill_ucs", lambda frame: frame.iloc[:, -4:], named=False, most_sites=8, draws=2),
    "simulated": lambda: simulated(laws.DEVELOPED_ON, 0),
    "simulated-aside": lambda: simulated(laws.KEPT_ASIDE * 2, 1),
    "concrete": lambda: real("concrete_strength", sites=_concrete_series),
    "soil-cement": lambda: real("soil_cement_peru"),
    "geopolymer": lambda: real("geopolymer_clay", draws=8),
}


def main():
    for name in sys.argv[1:] or CASES:
        with tuning_once():
            trials = pd.DataFrame(CASES[name]() if name in CASES else from_file(name)).astype(float).groupby("mixes")
        means, medians = trials.mean().drop(columns="site"), trials.median()
        means.insert(2, "ratio", means.error / means.alone)
        means.insert(3, "of_medians", medians.error / medians.alone)
        print(name)
        show(means.assign(trials=trials.size()).reset_index())


if __name__ == "__main__":
    main()
