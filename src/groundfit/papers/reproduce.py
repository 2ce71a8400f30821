"""`reproduce`: a paper's own protocol, beside what repeated splits and nested validation say of it."""

from __future__ import annotations

import time
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from groundfit.analysis import importance
from groundfit.analysis.drivers import drivers_in_words, ranked
from groundfit.core.errors import InputError, naming, require_whole, unknown
from groundfit.core.findings import Finding
from groundfit.core.ordering import sort_rows
from groundfit.core.result import Answer
from groundfit.core.sample import Sample, derive_seed
from groundfit.learn import metrics
from groundfit.learn.families.family import Fit
from groundfit.learn.folds import hold_out
from groundfit.learn.recipes import Recipe, find_recipe
from groundfit.messages import Message, Option, phrase, tr
from groundfit.papers import statements
from groundfit.papers.extras import EXTRAS, Run
from groundfit.papers.protocols import PROTOCOLS, Protocol
from groundfit.parallel.blas import one_thread
from groundfit.parallel.tasks import Progress, Running, run_tasks
from groundfit.tables.dataset import Dataset
from groundfit.tables.partitions import equal_rows
from groundfit.tables.read import read
from groundfit.tables.table import TableSource
from groundfit.validation.assess import succeeded
from groundfit.validation.crossval import OutOfFold, cross_validate, plan_folds, shuffle_losses, train

_TOLD_ALREADY = ("target_guess", "simulated_data")  # by the summary, for a table that comes with the protocol
_UNMEASURED = ("simulated", "computed")


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Answer):
    """A paper's method, run again. `table` has a row for each model and score, beside the published one.

    `tables()` lays the same scores out as the papers do, with a row for each model.
    """

    paper: str
    origin: str  # 'printed', 'computed', 'simulated' or 'yours'
    run: Run
    seconds: dict[str, float]
    seed: int
    splits: int

    @property
    def simulated(self) -> bool:
        return self.origin in _UNMEASURED

    def tables(self) -> dict[str, pd.DataFrame]:
        return _by_model(self.table) | {name: frame for name, frame in self.frames.items() if name != "scores"}

    def sheets(self) -> dict[str, pd.DataFrame]:
        return self.tables() | self.frames

    def to_dict(self) -> dict[str, object]:
        facts = {"paper": self.paper, "data": self.origin, "simulated": self.simulated}
        return {**facts, **super().to_dict(), "scores": self.table.to_dict("records")}


def _by_model(scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table for each way of scoring, with a row for each model and a column for each score."""
    names = {
        "paper_split": "scores_on_one_split",
        "published": "published_scores",
        "many_splits": "mean_scores_over_splits",
        "nested": "nested_scores",
    }
    tables = {}
    for column in [column for column in names if column in scores]:
        wide = scores.pivot(index="model", columns="score", values=column)
        wide = wide.loc[scores.model.unique(), scores.score.unique()].dropna(how="all").dropna(axis=1, how="all")
        tables[names[column]] = wide.round({"r": 12}).rename_axis(columns=None).reset_index()
    return tables


class Split(NamedTuple):
    scores: metrics.Scores
    seconds: float
    fit: Fit | None


def _one_split(recipe: Recipe, sample: Sample, share: float, seed: int, keep: bool) -> Split:
    started, (rows, held) = time.perf_counter(), hold_out(sample, share, seed)
    fit = train(recipe, sample.take(rows), seed)
    scores = metrics.score(sample.take(held), fit.predictor.predict(sample.X[held]))
    return Split(scores, time.perf_counter() - started, fit if keep else None)


def _importance(protocol: Protocol, run: Run) -> pd.DataFrame:
    name, training = next(iter(run.fits)), run.data.sample.take(run.training)
    if protocol.importance == "sensitivity":
        measured = importance.sensitivity(run.fits[name].predictor.predict, training, np.random.default_rng(run.seed))
    else:
        measure = importance.PAPER_MEASURES[protocol.importance]
        chosen = {**run.fits[name].settings, "epochs": 200, "oob_score": False}
        measured = measure(run.fits[name]), importance.refit_errors(run.recipes[name], chosen, training, measure)
    held_out = shuffle_losses(
        run.fits[name].predictor, run.data.sample.take(run.testing), sort_rows(training).X, run.seed
    )
    return ranked(run.data.schema, *measured, held_out_share=importance.shares(held_out))


def _score_table(
    protocol: Protocol,
    sample: Sample,
    by_model: dict[str, list[Split]],
    nested: dict[str, OutOfFold | Exception],
    repeated: bool,
) -> pd.DataFrame:
    rows = []
    for name, results in by_model.items():
        scores, errors = metrics.score_with_errors(sample, succeeded(nested[name]).predictions) if nested else ({}, {})
        for score in protocol.scores:
            values = np.array([result.scores[score] for result in results])
            published = protocol.published.get(name, {}).get(score, np.nan)
            row = {"model": name, "score": score, "published": published, "paper_split": values[0]}
            if repeated:
                row |= {"many_splits": values.mean(), "splits_low": values.min(), "splits_high": values.max()}
            if nested:
                row |= {"nested": scores[score], "nested_error": errors[score]}
            rows.append(row)
    return pd.DataFrame(rows)


def _read(paper: str, data: Dataset | TableSource | None) -> Dataset:
    protocol = PROTOCOLS[paper]
    if data is None:
        names = {
            "printed": tr("the printed {paper} table", paper=paper),
            "computed": tr("the computed {paper} table", paper=paper),
            "simulated": tr("the simulated {paper} table", paper=paper),
        }
        return replace(read(protocol.table(), task=protocol.task), name=names[protocol.origin])
    data = data.alone() if isinstance(data, Dataset) else read(data, task=protocol.task)
    if data.task != protocol.task:
        with naming(data.name):
            raise InputError(
                "wrong_task",
                "the {paper} paper's method is for {task}, and this target is not.",
                "Check {option.target}.",
                paper=paper,
                task=protocol.task,
            )
    return data


def _run_splits(
    recipes: dict[str, Recipe], sample: Sample, share: float, seeds: list[int], running: Running
) -> dict[str, list[Split]]:
    """Each model on each split. Only the first split's fits are kept."""
    tasks = [
        partial(_one_split, recipe, sample, share, seed, seed == seeds[0])
        for seed in seeds
        for recipe in recipes.values()
    ]
    done = run_tasks(tasks, running)
    return {name: done[i :: len(recipes)] for i, name in enumerate(recipes)}


def _doubt_importance(drivers: pd.DataFrame) -> list[Finding]:
    disagrees = drivers.held_out_share[0] < drivers.held_out_share.max() / 2
    unsteady = drivers.error[0] > drivers.importance[0] / 3
    if not disagrees and not unsteady:
        return []
    return [
        Finding(
            "unstable_importance",
            "The paper's importance measure is not to be trusted here: it changes between refits, or disagrees with "
            "shuffling the test rows, which puts {leader} first.",
            leader=drivers.input[drivers.held_out_share.idxmax()],
        )
    ]


def _run_extras(paper: str, run: Run) -> list[Finding]:
    try:
        EXTRAS[paper](run)
    except InputError as error:
        cause = copy(error.message)
        cause.remedy = ""  # it would name another command's options
        return [
            Finding(
                "extra_skipped",
                "Part of the paper's own extras does not apply to this table: {cause}",
                warning=False,
                cause=cause,
            )
        ]
    return []


def reproduce(
    paper: str,
    data: Dataset | TableSource | None = None,
    *,
    splits: int | None = None,
    nested: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
) -> Reproduction:
    """Run a paper's method, and set its one split beside repeated splits and nested validation.

    Args:
        paper: "slurry", "jet-grout", "slope", "pipeline" or "backfill".
        data: Your own table. By default, the paper's, or a simulated one where it printed none.
        splits: How many times to repeat the paper's split. By default 20 where that is quick, and otherwise 0.
        nested: Whether to add nested cross-validation. By default, only where it is quick.
        seed: For the splits and the searches.
        jobs: The cores to use; by default, all.
        progress: Called with the number of tasks done, and the number in all.
        scheduler: The address of a Dask scheduler to run on.

    Example:
        gf.reproduce("slurry", splits=0, nested=False).table
    """
    paper = paper.lower()
    if paper not in PROTOCOLS:
        raise unknown("paper", paper, PROTOCOLS, field="paper")
    protocol = PROTOCOLS[paper]
    running = Running(jobs, progress, scheduler)
    seed = require_whole(Option("seed"), seed, 0)
    origin = protocol.origin if data is None else "yours"
    data = _read(paper, data)
    with naming(data.name):
        folds = plan_folds(data.sample, seed)
    quick = len(data) <= protocol.quick_rows
    if splits is None:
        splits = statements.USUAL_SPLITS if quick else 0
    splits = require_whole(Option("splits"), splits, 0, 10_000)
    nested = quick if nested is None else nested

    rivals = {"baseline": {}, "linear": protocol.models.get("linear", {})}
    recipes = {name: find_recipe(name, settings) for name, settings in {**protocol.models, **rivals}.items()}
    as_published = replace(data, groups=equal_rows(data.X) if protocol.replicates_together else np.arange(len(data)))
    seeds = [derive_seed(seed, "split", k) for k in range(max(splits, 1))]
    by_model = _run_splits(recipes, as_published.sample, protocol.test_share, seeds, running)
    honest = cross_validate(recipes, data.sample, folds, seed, running) if nested else {}
    table = _score_table(protocol, data.sample, by_model, honest, bool(splits))
    seconds = {name: float(np.median([result.seconds for result in results])) for name, results in by_model.items()}

    first = {name: by_model[name][0].fit for name in protocol.models}
    fits = {name: fit for name, fit in first.items() if fit}
    training, testing = hold_out(as_published.sample, protocol.test_share, seeds[0])
    run = Run(as_published, recipes, fits, training, testing, seeds[0], Running(jobs))
    findings = [finding for finding in data.findings if origin == "yours" or finding.code not in _TOLD_ALREADY]
    with one_thread():
        drivers = _importance(protocol, run)
        findings += _doubt_importance(drivers)
        findings += _run_extras(paper, run)

    lines = [
        *statements.unmeasured(origin),
        statements.headline(table.iloc[0], splits, origin == "printed"),
        Message("paper_drivers", "By the paper's measure: {drivers}", drivers=drivers_in_words(data.schema, drivers)),
        *run.lines,
        *statements.steadier(splits, nested, (folds.max() + 1) * len(folds), sum(seconds.values())),
        Message("paper_source", "Source: {citation}.", citation=protocol.citation),
    ]
    if origin in _UNMEASURED:
        title = phrase("The {paper} paper's method on simulated data", paper=paper)
    else:
        title = phrase("The {paper} paper's method", paper=paper)
    frames = {"scores": table, "importance": drivers, **run.tables}
    return Reproduction(title, lines, frames, findings, paper, origin, run, seconds, seed, splits)
