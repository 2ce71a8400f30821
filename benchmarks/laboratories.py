"""Do 90% intervals hold on a single laboratory's few mixes?

python -m benchmarks.laboratories [SEED [MODEL]]

Each real table is cut into laboratories. Some mixes of each are drawn at random and fitted, and its other mixes are
predicted, inside the tested ranges or not. The width is the median over the mean result.
Seed 0 was used in development.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.common import bench_table, geometric_mean, show
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.tables.partitions import equal_rows

MIXES = (5, 6, 10, 20)
# For each table: what tells its laboratories apart, and the draws from each. Yeh names no sources, so runs stand in.
TABLES = {
    "backfill_ucs": (lambda data: data.sites, 3),
    "concrete_strength": (lambda data: np.arange(len(data)) // 86, 2),
    "geopolymer_clay": (lambda data: data.X[:, 0], 4),
    **dict.fromkeys(
        ("soil_cement_factorial", "flyrock", "blast_fragmentation", "concrete_slump"),
        (lambda data: np.zeros(len(data)), 8),
    ),
}


def _trial(name, mixes, given, others, family):
    data = gf.read(given, "result", keep=list(given.columns[:-1]), site="none")
    answers, measured = gf.fit(data, family, jobs=1).model.predict(others.iloc[:, :-1]), others.result
    return {
        "table": name,
        "mixes": mixes,
        "level": answers.attrs["level"],
        "covered": measured.between(answers.lower, answers.upper).mean(),
        "width": (answers.upper - answers.lower).median() / measured.mean(),
    }


def _trials(seed, family):
    rng = np.random.default_rng(seed)
    for name, (laboratories, draws) in TABLES.items():
        data, _ = bench_table(name)
        for _, tests in data.inputs.assign(result=data.y).groupby(laboratories(data)):
            tests = tests.loc[:, tests.nunique() > 1]
            of_mix = tests.columns.difference(["result", data.schema.age or "result"])
            mix = equal_rows(tests[of_mix].to_numpy(float)) if len(of_mix) else np.zeros(1, int)
            for count in (count for count in MIXES * draws if count + 1 <= mix.max()):
                given = np.isin(mix, rng.permutation(mix.max() + 1)[:count])
                yield partial(_trial, name, count, tests[given], tests[~given], family)


def main(seed=1, family="auto"):
    found = pd.DataFrame(run_tasks(list(_trials(int(seed), family)), Running()))
    figures = {
        "fits": ("covered", "size"),
        "level": ("level", "mean"),
        "covered": ("covered", "mean"),
        "width": ("width", geometric_mean),
    }
    for kinds in (["table", "mixes"], ["mixes"]):
        show(found.groupby(kinds).agg(**figures).reset_index())


if __name__ == "__main__":
    main(*sys.argv[1:])
