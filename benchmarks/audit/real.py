"""python -m benchmarks.audit.real [--tables a,b] [--folds N] [--model NAME] [--cache DIR]

Whole sites of a real table are held out, and the rest is read and fitted as a user's table would be.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.audit.fitting import fit
from benchmarks.common import data_folder, show


def held_out_sites(name, folds, model, cache):
    """Every row's answer from a model that never saw its site."""
    table = pd.read_csv(data_folder() / "bench" / f"{name}.csv").drop(columns=["fold", "group"])
    sites = gf.read(table).sites
    parts = []
    for fold in range(min(folds, sites.max() + 1)):
        held = sites % folds == fold
        study = fit(gf.read(table[~held]), model, cache)
        answer = study.model.predict(table[held]).assign(site=sites[held], measured=table[held].iloc[:, -1])
        X = table.loc[held].iloc[:, :-1].to_numpy(float)
        least = study.model.distribution(X).quantile(0.1)
        parts.append(answer.assign(least=least, claimed=study.site_scores["mse"], at_tested=study.scores["mse"]))
    return pd.concat(parts)


def summarise(name, answers):
    covered = answers.measured.between(answers.lower, answers.upper)
    return {
        "table": name,
        "sites": answers.site.nunique(),
        "called_new": answers.new_site.mean(),
        "rows_covered": covered.mean(),
        "mean_over_sites": covered.groupby(answers.site).mean().mean(),
        "above_bound": (answers.measured >= answers.least).mean(),
        "width": (answers.upper - answers.lower).median(),
        "claimed_at_tested": np.sqrt(answers.at_tested.mean()),
        "claimed_at_new": np.sqrt(answers.claimed.mean()),
        "fresh": np.sqrt(((answers.prediction - answers.measured) ** 2).mean()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default="backfill_ucs,soil_cement_peru")
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    names = options.tables.split(",")
    show(summarise(name, held_out_sites(name, options.folds, options.model, options.cache)) for name in names)


if __name__ == "__main__":
    main()
