"""`compare`: several models on the same folds, and which differences between them are real."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from groundfit.analysis.drivers import held_out_importance
from groundfit.analysis.fit import as_dataset, fit_on_folds
from groundfit.analysis.sense import Names, with_sense
from groundfit.analysis.slips import slip_tables, without_slips
from groundfit.analysis.wording import error_in_words, no_skill
from groundfit.core.errors import InputError, naming, require_whole
from groundfit.core.files import PathLike
from groundfit.core.findings import Finding
from groundfit.core.result import Answer
from groundfit.core.sample import Sample
from groundfit.core.slip import slip_cautions, slips_in
from groundfit.learn import metrics
from groundfit.learn.recipes import Recipe, find_recipe
from groundfit.learn.settings import Settings
from groundfit.messages import Message, Option, listing, phrase, tr
from groundfit.model.model import Model
from groundfit.parallel.tasks import Progress, Running
from groundfit.tables.dataset import Dataset, decode
from groundfit.validation.assess import succeeded
from groundfit.validation.crossval import OutOfFold, beats_baseline, cross_validate, lead, plan_folds
from groundfit.validation.journal import Journal

if TYPE_CHECKING:
    from pandas import DataFrame

Scored = Callable[[OutOfFold], tuple[metrics.Scores, metrics.Scores]]  # scores, and their standard errors
USUAL_MODELS = ("auto", "gp", "boosting", "extra-trees", "rf", "bp", "svm", "knn", "linear", "baseline")
_BASELINE = Recipe("baseline")
_SHOWN = ("mae", "mape", "r2", "r", "accuracy", "kappa", "mcc", "f1", "auc")
_PLAINLY_WORSE = 1.5  # times the best root mean squared error
# Tables hold each verdict's key, which programs read; sentences hold its phrase.
_VERDICTS = {1: "better", 0: "within noise", -1: "worse", None: "unknown"}
_VERDICTS_IN_WORDS = {1: phrase("better"), 0: phrase("within noise"), -1: phrase("worse"), None: phrase("unknown")}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Answer):
    """`table` has one row for each model, best first; one that failed comes last, with its `error`."""

    data: Dataset
    recipes: dict[str, Recipe]
    out_of_fold: dict[str, OutOfFold]  # best first
    seed: int
    running: Running

    @cached_property
    def model(self) -> Model:
        """The winner, trained on every row: the model that `fit` would give."""
        name, held = next(iter(self.out_of_fold.items()))
        return fit_on_folds(self.data, self.recipes[name], held.folds, self.seed, self.running, held).model

    def tables(self) -> dict[str, DataFrame]:
        """With headings for a page. A workbook keeps the columns' names, which programs read."""
        headed = {name: frame.copy() for name, frame in self.frames.items()}
        for frame in headed.values():
            frame.attrs["headers"] = _headers(self.data)
        return headed

    def sheets(self) -> dict[str, DataFrame]:
        import pandas as pd

        data, target = self.data, self.data.schema.target
        first = {name: held.predictions[0] for name, held in self.out_of_fold.items()}
        predicted = {name: decode(target, p.argmax(axis=1)) if target.levels else p[:, 0] for name, p in first.items()}
        importance = held_out_importance(data.schema, next(iter(self.out_of_fold.values())))
        return self.frames | {
            "importance": importance,
            "predictions": pd.DataFrame({"row": data.rows, "measured": decode(target, data.y), **predicted}),
        }


def _headers(data: Dataset) -> dict[str, str]:
    """Of the ranking and of the table of searches."""
    errors = {"rmse": tr("RMSE"), "mae": tr("MAE"), "untuned": tr("Untuned"), "random": tr("Random search")}
    errors["rmse_error"] = tr("Standard error")
    if unit := data.schema.target.unit:
        errors = {name: f"{title} ({unit})" for name, title in errors.items()}
    return errors | {
        "rank": tr("Rank"),
        "model": tr("Model"),
        "mape": tr("MAPE (%)"),
        "r2": tr("R²"),
        "r": tr("R"),
        "brier": tr("Brier score"),
        "brier_error": tr("Standard error"),
        "accuracy": tr("Accuracy"),
        "kappa": tr("Kappa"),
        "mcc": tr("MCC"),
        "f1": tr("F1"),
        "auc": tr("AUC"),
        "against_best": tr("Against the best"),
        "against_untuned": tr("Against untuned"),
        "against_random": tr("Against random search"),
        "seconds": tr("Time (s)"),
        "error": tr("Why it failed"),
    }


def _recipes(models: str | Iterable[str] | Mapping[str, Settings] | None) -> dict[str, Recipe]:
    if models is None:
        models = USUAL_MODELS
    elif isinstance(models, str):
        models = models.split(",")
    settings = models if isinstance(models, Mapping) else {}
    recipes = [find_recipe(name, settings.get(name)) for name in models if name.strip()]
    if not recipes:
        raise InputError("no_models", "Name at least one model to compare.", field="models")
    return {recipe.name: recipe for recipe in recipes}


def _failure(name: str, error: Exception) -> Finding:
    cause: Message | str
    if isinstance(error, InputError):
        cause = error.message
    elif isinstance(error, MemoryError):
        cause = phrase("out of memory")
    else:
        cause = str(error) or type(error).__name__
    return Finding("model_failed", "{model} failed: {cause}", field="models", model=name, cause=cause)


def _main_score(sample: Sample) -> str:
    return "brier" if sample.classes else "rmse"


def first_worse(worse: Sequence[bool]) -> int:
    """Where to cut a ranking into ties and worse models, so that the fewest single tests are overruled."""
    overruled = [sum(worse[:cut]) + worse[cut:].count(False) for cut in range(len(worse) + 1)]
    return overruled.index(min(overruled))


def _leads_over_best(sample: Sample, ranked: dict[str, OutOfFold]) -> dict[str, int]:
    """0 for each model within noise of the first, and -1 for each that is worse. No tie ranks below a worse one.

    A few wild predictions swell a model's own standard error, so the paired test alone would excuse the wildest.
    """
    (_, best), *rivals = ranked.items()
    limit = _PLAINLY_WORSE**2 * best.losses(sample).mean()
    plainly = [held.losses(sample).mean() > limit for _, held in rivals]
    cut = first_worse([plain or lead(sample, held, best) < 0 for plain, (_, held) in zip(plainly, rivals)])
    return {name: 0 if place < cut and not plainly[place] else -1 for place, (name, _) in enumerate(rivals)}


def _ranking(
    sample: Sample, done: dict[str, OutOfFold], leads: dict[str, int], failures: dict[str, Finding], scored: Scored
) -> DataFrame:
    """`leads` holds each model's lead over the best, and not the best's own."""
    import pandas as pd

    main = _main_score(sample)
    rows: list[dict[str, object]] = []
    for rank, (name, held) in enumerate(done.items(), 1):
        scores, errors = scored(held)
        rows.append(
            {
                "rank": rank,
                "model": name,
                main: scores[main],
                f"{main}_error": errors[main],
                **{score: value for score, value in scores.items() if score in _SHOWN},
                "against_best": _VERDICTS[leads[name]] if name in leads else "best",
                "seconds": held.seconds,
            }
        )
    for name, failure in failures.items():
        rows.append({"model": name, "against_best": "failed", "error": str(failure.parameters["cause"])})
    return pd.DataFrame(rows)


def _against_controls(
    sample: Sample, recipe: Recipe, held: OutOfFold, controls: list[OutOfFold | Exception], scored: Scored
) -> tuple[dict[str, object], Message]:
    """A row of the table of searches, and the same in words."""
    main = _main_score(sample)
    row: dict[str, object] = {"model": recipe.name, main: scored(held)[0][main]}
    verdicts = {}
    for role, control in zip(("untuned", "random"), controls):
        if isinstance(control, OutOfFold):
            row[role] = scored(control)[0][main]
            verdict = lead(sample, held, control)
        else:
            row[role] = verdict = None
        row[f"against_{role}"] = _VERDICTS[verdict]
        verdicts[role] = _VERDICTS_IN_WORDS[verdict]
    return row, Message(
        "search_against_controls",
        "{model} against untuned {family}: {untuned}. Against a random search with the same budget: {random}.",
        model=recipe.name,
        family=recipe.family_name,
        untuned=verdicts["untuned"],
        random=verdicts["random"],
    )


def _winner_in_words(winner: str, leads: dict[str, int], error: Message) -> list[Message]:
    if not leads:
        return [Message("lowest_error", "{model} has the lowest error.", model=winner), error]
    ties = listing(name for name, verdict in leads.items() if verdict == 0)
    if ties:
        first = Message(
            "lowest_error_tied",
            "{model} has the lowest error. {ties} cannot be told apart from it: the differences are within noise.",
            model=winner,
            ties=ties,
        )
    else:
        first = Message(
            "lowest_error_clear",
            "{model} has the lowest error. Its lead over each other model is beyond noise.",
            model=winner,
        )
    hopeful = Message(
        "winner_hopeful", "The winner's score is a little hopeful, because it was picked for being the lowest."
    )
    return [first, error, hopeful]


def _rank(
    data: Dataset,
    recipes: dict[str, Recipe],
    outcome_of: Callable[[Recipe], OutOfFold | Exception],
    seed: int,
    running: Running,
) -> Comparison:
    import pandas as pd

    sample = data.sample
    done, failures = {}, {}
    for name, recipe in recipes.items():
        outcome = outcome_of(recipe)
        if isinstance(outcome, OutOfFold):
            done[name] = outcome
        else:
            failures[name] = _failure(name, outcome)
    if not done:
        causes = listing(failures.values(), len(failures), " ")
        raise InputError("every_model_failed", "Every model failed. {causes}", field="models", causes=causes)

    done = dict(sorted(done.items(), key=lambda item: item[1].losses(sample).mean()))
    winner, best = next(iter(done.items()))
    leads = _leads_over_best(sample, done)
    baseline = succeeded(outcome_of(_BASELINE))
    scored: Scored = cache(lambda held: metrics.score_with_errors(sample, held.predictions))
    frames = {"ranking": _ranking(sample, done, leads, failures, scored)}
    lines = _winner_in_words(winner, leads, error_in_words(data, *scored(best), scored(baseline)[0]))
    if not any(beats_baseline(sample, held, baseline) for held in done.values()):
        lines.insert(0, no_skill(data, phrase("the best model")))

    searches = []
    for name, held in done.items():
        if recipes[name].optimiser:
            controls = [outcome_of(control) for control in recipes[name].controls()]
            row, line = _against_controls(sample, recipes[name], held, controls, scored)
            searches.append(row)
            lines.append(line)
    if searches:
        frames["searches"] = pd.DataFrame(searches)
    slips = slips_in(data.findings)
    lines += slip_cautions(slips)
    frames |= slip_tables(slips)
    title = phrase("{target}: models compared", target=data.schema.target.header)
    return Comparison(title, lines, frames, (*data.findings, *failures.values()), data, recipes, done, seed, running)


def compare(
    data: Dataset | DataFrame | PathLike,
    models: str | Iterable[str] | Mapping[str, Settings] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    *,
    increasing: Names = (),
    decreasing: Names = (),
    free: Names = (),
    keep_slips: bool = False,
    folds: int | None = None,
    repeats: int | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> Comparison:
    """Rank models on the same folds by squared error (for classes, the Brier score), and say which leads are real.

    Args:
        data: A table from `read`, a DataFrame, or a file's path.
        models: Names, as a list or with commas between, or a mapping from each name to its settings. By default, the
            main families. A hybrid is also set against its untuned family and a random search.
        seed: Fixes the folds and every fit.
        jobs: The cores to use; by default, all. It never changes a result.
        increasing, decreasing, free: As for `fit`. The default models are then those that can honour them.
        keep_slips: As for `fit`.
        folds: The folds in each repeat. By default they suit the number of rows.
        repeats: How many times the rows are dealt into folds. By default, more for a small table.
        progress: Called with the number of fits done and the number in all.
        scheduler: A Dask scheduler's address, to run the fits on its workers.
        resume: A folder that keeps finished folds until the comparison ends. A rerun starts from them.

    Returns:
        A comparison whose `table` has a row for each model, best first, and whose `model` is the winner. RMSE and MAE
        are in the target's unit.

    Example:
        >>> import pandas as pd
        >>> tests = pd.DataFrame({"cement": range(100, 400, 10), "strength": range(10, 40)})
        >>> compare(tests, ["baseline", "linear"], jobs=1).table.model.tolist()
        ['linear', 'baseline']
    """
    data = without_slips(as_dataset(data), keep_slips)
    seed = require_whole(Option("seed"), seed, 0)
    if models is None and (increasing or decreasing):
        models = [name for name in USUAL_MODELS if find_recipe(name).family.most_directions]
    recipes = {name: with_sense(one, data, increasing, decreasing, free) for name, one in _recipes(models).items()}
    controls = [control for recipe in recipes.values() if recipe.optimiser for control in recipe.controls()]
    # Keyed by content, so that a control which was also asked for is fitted once.
    everything = {repr(recipe): recipe for recipe in (*recipes.values(), _BASELINE, *controls)}
    with naming(data.name):
        assigned = plan_folds(data.sample, seed, folds, repeats)
    journal = Journal(resume) if resume else None
    running = Running(jobs, progress, scheduler)
    outcomes = cross_validate(everything, data.sample, assigned, seed, running, journal=journal)
    return _rank(data, recipes, lambda recipe: outcomes[repr(recipe)], seed, replace(running, progress=None))
