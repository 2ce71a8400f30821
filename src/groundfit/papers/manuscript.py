"""What a user's own paper needs beyond a result: training scores, searches, Shapley values and partial dependence."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from groundfit.analysis import effects
from groundfit.analysis.attribution import Attribution, attribute
from groundfit.analysis.compare import Comparison
from groundfit.analysis.fit import Study
from groundfit.analysis.importance import Function
from groundfit.analysis.several import Studies
from groundfit.analysis.shapley import shapley_of_sample
from groundfit.core.sample import Array, Sample, derive_seed
from groundfit.learn import metrics
from groundfit.learn.families.family import Fit
from groundfit.learn.recipes import Recipe
from groundfit.messages import Message, phrase
from groundfit.model.model import Model
from groundfit.papers.reproduce import Reproduction
from groundfit.parallel.blas import one_thread
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.tables.dataset import Dataset
from groundfit.validation.crossval import OutOfFold, train

Source = Study | Comparison | Reproduction


class Entry(NamedTuple):
    """One model of the paper."""

    recipe: Recipe
    fit: Fit
    training: metrics.Scores
    held_out: metrics.Scores
    predictions: Array  # of the held-out rows


class Insight(NamedTuple):
    """What drives the leading model."""

    shapley: Attribution
    dependence: dict[int, effects.Dependence]  # by the input's position
    pairs: list[effects.Interaction]  # strongest first
    surface: tuple[Array, Array, Array] | None  # over the first pair


@dataclass(frozen=True, eq=False)
class Chapter:
    """All of it, for one target."""

    data: Dataset
    trained_on: Sample
    held_out: Sample
    single_split: bool
    entries: dict[str, Entry]  # the leading model first
    further_scores: dict[Message, metrics.Scores]  # of the leading model, on harder tests
    insight: Insight


def _insight(function: Function, data: Dataset, seed: int) -> Insight:
    sample = data.sample
    found = shapley_of_sample(function, sample, np.random.default_rng(seed))
    leading = effects.leading_inputs(sample, np.abs(found.values).mean(axis=(0, 2)))
    curves = {j: effects.dependence(function, sample, j) for j in leading}
    pairs = effects.interactions(function, sample, leading)
    surface = effects.pair_dependence(function, sample, pairs[0].first, pairs[0].second) if pairs else None
    return Insight(attribute(data.schema, data.rows, data.X, found, ()), curves, pairs, surface)


def _further_scores(model: Model, by_folds: metrics.Scores) -> dict[Message, metrics.Scores]:
    provenance, further = model.provenance, {}
    if provenance.drift and provenance.scores["rmse"] > by_folds["rmse"]:
        further[phrase("{model}, forward in time", model=model.name)] = provenance.scores
    if provenance.site_scores and provenance.site_scores != provenance.scores:
        further[phrase("{model}, at a new site", model=model.name)] = provenance.site_scores
    return further


def _cross_validated(
    data: Dataset, model: Model, recipes: Mapping[str, Recipe], held: Mapping[str, OutOfFold], running: Running
) -> Chapter:
    sample, seed = data.sample, model.provenance.seed
    others = [name for name in held if name != model.name]
    tasks = [partial(train, recipes[name], sample, derive_seed(seed, "final")) for name in others]
    fits = {model.name: Fit(model.predictor, model.provenance.chosen)}
    fits |= zip(others, run_tasks(tasks, running))
    entries = {}
    for name, fit in fits.items():
        training = metrics.score(sample, fit.predictor.predict(sample.X))
        held_out, _ = metrics.score_with_errors(sample, held[name].predictions)
        entries[name] = Entry(recipes[name], fit, training, held_out, held[name].predictions[0])
    further = _further_scores(model, entries[model.name].held_out)
    return Chapter(data, sample, sample, False, entries, further, _insight(model.estimate, data, seed))


def _split_once(result: Reproduction) -> Chapter:
    run, entries = result.run, {}
    training, testing = run.data.sample.take(run.training), run.data.sample.take(run.testing)
    for name, fit in run.fits.items():
        fitted, predicted = run.predict(name, run.training), run.predict(name, run.testing)
        scores = metrics.score(training, fitted), metrics.score(testing, predicted)
        entries[name] = Entry(run.recipes[name], fit, *scores, predicted)
    leader, further = next(iter(entries)), {}
    if "nested" in result.table:
        own = result.table[result.table.model == leader]
        further[phrase("{model}, by nested cross-validation", model=leader)] = dict(zip(own.score, own.nested))
    insight = _insight(run.fits[leader].predictor.predict, run.data, result.seed)
    return Chapter(run.data, training, testing, True, entries, further, insight)


def chapters(result: Source, jobs: int | None = None) -> list[Chapter]:
    """One for each target. Every model of a comparison is also trained on all rows."""
    if isinstance(result, Studies):
        return [chapter for study in result for chapter in chapters(study, jobs)]
    with one_thread():
        if isinstance(result, Reproduction):
            return [_split_once(result)]
        if isinstance(result, Comparison):
            return [_cross_validated(result.data, result.model, result.recipes, result.out_of_fold, Running(jobs))]
        name = result.model.name
        recipes, held = {name: result.recipe}, {name: result.out_of_fold}
        return [_cross_validated(result.data, result.model, recipes, held, Running(jobs))]
