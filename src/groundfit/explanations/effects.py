"""How the target follows the inputs: effect curves, surfaces and the learning curve."""

from functools import partial
from typing import Any

import numpy as np

from groundfit.estimators.recipes import Recipe
from groundfit.explanations.importance import steps, sweep
from groundfit.folds import assign_folds, hold_out, splits
from groundfit.metrics import squared_errors
from groundfit.model import Model
from groundfit.sample import Array, Sample, derive_seed
from groundfit.validation.crossval import train
from groundfit.workers.tasks import Running, run_tasks


def effect_curve(model: Model, column: int) -> tuple[Array, Array]:
    """Values of one input, and the prediction at each averaged over the tests (partial dependence)."""
    sample = model.sample
    values = (
        steps(sample, column, 25)
        if sample.levels[column]
        else np.linspace(model.domain.low[column], model.domain.high[column], 25)
    )
    rows = np.random.default_rng(0).permutation(len(sample))[:60]
    return values, sweep(model.estimate, sample.X[rows], column, values).mean(axis=1)


def surface(model: Model, first: int, second: int) -> tuple[Array, Array, Array, Array]:
    """Two inputs' values, the predictions on their grid, and which are in the domain. A central test sets the rest."""
    domain = model.domain
    middle = domain.nearest_tests(np.nanmedian(domain.tests, axis=0, keepdims=True).round(12), 1)[1][0, 0]
    across, up = (np.linspace(domain.low[j], domain.high[j], 45) for j in (first, second))
    X = np.tile(domain.tests[middle], (45 * 45, 1))
    X[:, first], X[:, second] = (grid.ravel() for grid in np.meshgrid(across, up))
    return across, up, model.estimate(X).reshape(45, 45, -1), domain.place(X).inside.reshape(45, 45)


def _partial_error(recipe: Recipe, training: Sample, held: Sample, share: float, seed: int) -> tuple[int, float]:
    part = training if share == 1 else training.take(hold_out(training, share, seed)[1])
    return len(part), float(squared_errors(held.targets, train(recipe, part, seed).predictor.predict(held.X)).mean())


def learning_curve(recipe: Recipe, sample: Sample, seed: int, running: Running) -> tuple[Any, str]:
    """The held-out error when fitting on part of the groups, and whether more tests would help."""
    import pandas as pd

    portions = (0.25, 0.5, 0.75, 1)
    folds = [
        fold for repeat in range(2) for fold in splits(assign_folds(sample, 5, derive_seed(seed, "curve", repeat)))
    ]
    tasks = [
        partial(_partial_error, recipe, sample.take(rows), sample.take(held), share, derive_seed(seed, k))
        for share in portions
        for k, (rows, held) in enumerate(folds)
    ]
    sizes, losses = np.array(run_tasks(tasks, running)).reshape(len(portions), len(folds), 2).transpose(2, 0, 1)
    errors = np.sqrt(losses.mean(axis=1))
    table = pd.DataFrame(
        {
            "rows": sizes.mean(axis=1).round(),
            "error": errors,
            "standard_error": losses.std(axis=1) / np.sqrt(5) / (2 * errors + 1e-300),
        }
    )
    gain = 1 - errors[3] / (errors[1] + 1e-300)
    verdict = (
        "more tests should still help"
        if gain > 0.05
        else "more tests of the same kind will help little; look for a missing input"
    )
    return table, f"Doubling the rows to the present number changed the error by {-gain:+.0%}: {verdict}."
