"""Errors on the real tables: python -m benchmarks.accuracy auto | trees | intervals | groups | searches"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn import ensemble, tree

import groundfit as gf
from benchmarks.common import anchors, bench_table, data_folder, geometric_mean, show
from groundfit.estimators.recipes import find_recipe
from groundfit.folds import splits
from groundfit.metrics import squared_errors
from groundfit.validation.crossval import cross_validate
from groundfit.workers import Running


def fixed_fold_error(name, model, seed=0, jobs=None, precision=float):
    """The RMSE (for classes, the root Brier score) on a table's fixed folds, and the seconds of one fit."""
    data, folds = bench_table(name)
    data = replace(data, X=data.X.astype(precision).astype(float))
    (held,) = cross_validate({model: find_recipe(model)}, data.sample, folds[None], seed, Running(jobs)).values()
    return np.sqrt(held.losses(data.sample).mean()), held.seconds / 5


def auto():
    rows = []
    for name, peers in anchors().iterrows():
        error, spent = fixed_fold_error(name, "auto", jobs=1)
        rows.append({"table": name, "error": error, "to_autogluon": error / peers.autogluon, "fit_s": spent})
    show(rows)
    table = pd.DataFrame(rows)
    print(f"geometric mean {geometric_mean(table.to_autogluon):.3f}; mean fit {table.fit_s.mean():.2f} s")


def filled(X, rows):
    return np.where(np.isnan(X), np.nanmedian(X[rows], axis=0), X)


def scikit_error(name, model, seed):
    data, folds = bench_table(name)
    sample, kind = data.sample, "Classifier" if data.sample.classes else "Regressor"
    make = {
        "dt": getattr(tree, f"DecisionTree{kind}"),
        "rf": partial(getattr(ensemble, f"RandomForest{kind}"), 300),
        "extra-trees": partial(getattr(ensemble, f"ExtraTrees{kind}"), 300),
    }[model]
    predicted = np.empty_like(sample.targets)
    for rows, held in splits(folds):
        X = filled(sample.X, rows)
        peer = make(random_state=seed).fit(X[rows], sample.y[rows])
        predicted[held] = peer.predict_proba(X[held]) if sample.classes else peer.predict(X[held])[:, None]
    return np.sqrt(squared_errors(sample.targets, predicted).mean())


def trees():
    """Our error over scikit-learn's, and that difference in standard errors over seeds.

    Both get single-precision inputs, as scikit-learn insists: on a grid, held-out values lie exactly on the cuts.
    """
    rows = []
    for name in anchors().index:
        row = {"table": name}
        for model, seeds in (("dt", 20), ("rf", 4), ("extra-trees", 4)):
            ours = np.array([fixed_fold_error(name, model, seed, 1, np.float32)[0] for seed in range(seeds)])
            theirs = np.array([scikit_error(name, model, seed) for seed in range(seeds)])
            noise = np.sqrt((ours.var(ddof=1) + theirs.var(ddof=1)) / seeds)
            row |= {model: ours.mean() / theirs.mean(), f"{model}_z": (ours.mean() - theirs.mean()) / noise}
        rows.append(row)
    show(rows)


def interval_score(y, lower, upper):
    return np.mean(upper - lower + 20 * (np.maximum(lower - y, 0) + np.maximum(y - upper, 0)))


def subset(data, rows):
    return replace(data, X=data.X[rows], y=data.y[rows], groups=data.groups[rows], rows=data.rows[rows])


def intervals():
    """A whole fit on each fold's training rows, so coverage is never measured on the residuals that set it."""
    from mapie.regression import CrossConformalRegressor
    from sklearn.model_selection import GroupKFold

    results = []
    for name in anchors().index:
        data, folds = bench_table(name)
        ours, theirs, far = np.empty((len(data), 2)), np.empty((len(data), 2)), np.empty(len(data))
        if data.sample.classes:
            continue
        for rows, held in splits(folds):
            model = gf.fit(subset(data, rows)).model
            answer, placed = model.answer(data.X[held], 0.9), model.domain.place(data.X[held])
            ours[held], far[held] = np.c_[answer["lower"], answer["upper"]], placed.far & ~placed.outside.any(axis=1)
            X, forest = filled(data.X, rows), ensemble.RandomForestRegressor(100, random_state=0)
            peer = CrossConformalRegressor(forest, 0.9, method="plus", cv=GroupKFold(5))
            theirs[held] = peer.fit_conformalize(X[rows], data.y[rows], groups=data.groups[rows]).predict_interval(
                X[held]
            )[1][:, :, 0]
        results.append(
            {
                "table": name,
                "groups": data.sample.group_count,
                "coverage": np.mean((ours[:, 0] <= data.y) & (data.y <= ours[:, 1])),
                "score_to_mapie": interval_score(data.y, *ours.T) / interval_score(data.y, *theirs.T),
                "flagged_far": far.mean(),
            }
        )
    show(results)
    table = pd.DataFrame(results)
    print(f"mean coverage {table.coverage.mean():.3f}; score ratio {geometric_mean(table.score_to_mapie):.3f}")


def groups():
    """A forest's error with no groups, with the groups that `read` finds, and with the table's own."""
    rows = []
    for name in ("slope_status", "concrete_strength", "backfill_ucs"):
        own, found = bench_table(name)[0], gf.read(data_folder() / "bench" / f"{name}.csv", ignore="fold,group")
        ways = {"rows": replace(own, groups=np.arange(len(own))), "found": found, "column": own}
        score = "brier" if own.sample.classes else "rmse"
        rows.append(
            {
                "table": name,
                "score": score,
                **{way: gf.fit(data, "rf", repeats=5).scores[score] for way, data in ways.items()},
            }
        )
    show(rows)


def searches():
    """Each paper's hybrid over its untuned family, and over a random search, as geometric means over the tables."""
    pairs = {"woa-rf": "rf", "bas-rf": "rf", "levy-bas-svm": "svm", "ga-pso-bp": "bp", "issa-bp": "bp"}
    models = {*pairs, *pairs.values(), *(f"random-{family}" for family in pairs.values())}
    errors = pd.DataFrame({model: [fixed_fold_error(name, model)[0] for name in anchors().index] for model in models})
    show(
        {
            "model": hybrid,
            "to_untuned": geometric_mean(errors[hybrid] / errors[family]),
            "to_random": geometric_mean(errors[hybrid] / errors[f"random-{family}"]),
            "to_autogluon": geometric_mean(errors[hybrid] / anchors().autogluon.to_numpy()),
        }
        for hybrid, family in pairs.items()
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["auto"]:
        {work.__name__: work for work in (auto, trees, intervals, groups, searches)}[part]()
