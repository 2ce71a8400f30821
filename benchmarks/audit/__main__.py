"""python -m benchmarks.audit [--kinds a,b] [--seeds FIRST COUNT] [--laws developed|aside] [--model NAME] [--cache DIR]

Each figure is the mean over a kind's problems, but for ratios, which are geometric means. `error_ratio` is the claimed
RMSE over the fresh one; `pooled_ratio` is the same for mean squares, each scaled by its problem's variance.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.audit.fitting import fit
from benchmarks.audit.problems import KINDS, TARGET, draw_problem
from benchmarks.common import geometric_mean, show
from benchmarks.laws import DEVELOPED_ON, KEPT_ASIDE
from groundfit.tables.match import match
from groundfit.tables.table import open_table

LEVEL = 0.9


def measure_numbers(study, fresh, new_site):
    model, truth = study.model, fresh[TARGET].to_numpy()
    table = open_table(fresh)
    X, source = match(table, model.schema.inputs).X, model.sources_in(table)
    level = model.level(None)
    distribution = model.distribution(X, source)
    estimate, (lower, upper), least = (
        distribution.estimate,
        distribution.interval(level),
        distribution.quantile(1 - level),
    )
    claimed = (study.site_scores if new_site else None) or study.scores
    return {
        "coverage": np.mean((lower <= truth) & (truth <= upper)),
        "above_bound": np.mean(truth >= least),
        "width": np.median(upper - lower) / truth.mean(),
        "claimed": claimed["mse"] / truth.var(),
        "fresh": np.mean((estimate - truth) ** 2) / truth.var(),
    }


def measure_classes(study, fresh):
    """A row for each class. One that the table never showed cannot be named, and is left out."""
    plausible = study.model.predict(fresh, LEVEL).plausible
    for label in study.data.schema.target.levels:
        sets = plausible[fresh.Grade == label]
        yield label, {"coverage": np.mean([label in each for each in sets]), "width": sets.map(len).mean()}


def audit_one(kind, families, seed, model, cache):
    problem = draw_problem(kind, families, seed)
    study = fit(gf.read(problem.table, problem.table.columns[-1]), model, cache)
    data = study.data
    found = (
        data.sample.group_count >= 0.9 * problem.groups  # mixes that agree to within rounding are rightly joined
        and data.sample.group_count <= problem.groups
        and (0 if data.sites is None else data.sites.max() + 1) == problem.sites
        and bool(study.model.provenance.drift) == problem.drift
    )
    if data.sample.classes:
        cases = measure_classes(study, problem.fresh[""])
    else:
        cases = ((case, measure_numbers(study, fresh, case == "new site")) for case, fresh in problem.fresh.items())
    return [{"kind": kind, "case": case, "seed": seed, "found": found, **figures} for case, figures in cases]


def summarise(results):
    for (kind, case), rows in results.groupby(["kind", "case"], sort=False):
        rows = rows.reindex(columns=["found", "coverage", "above_bound", "width", "claimed", "fresh"])
        yield {
            "kind": f"{kind}, {case}" if case else kind,
            "problems": len(rows),
            "found": rows.found.mean(),
            "coverage": rows.coverage.mean(),
            "give_or_take": rows.coverage.sem(),
            "above_bound": rows.above_bound.mean(),
            "width": geometric_mean(rows.width),
            "error_ratio": geometric_mean(np.sqrt(rows.claimed / rows.fresh)),
            "pooled_ratio": np.sqrt(rows.claimed.mean() / rows.fresh.mean()),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", default=",".join(KINDS))
    parser.add_argument("--seeds", nargs=2, type=int, default=(1000, 30), metavar=("FIRST", "COUNT"))
    parser.add_argument("--laws", choices=["developed", "aside"], default="aside")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    families = DEVELOPED_ON if options.laws == "developed" else KEPT_ASIDE
    first, count = options.seeds
    rows = []
    for kind in options.kinds.split(","):
        for seed in range(first, first + count):
            rows += audit_one(kind, families, seed, options.model, options.cache)
    show(summarise(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
