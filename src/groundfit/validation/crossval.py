"""Nested, grouped, repeated cross-validation: one flat list of (model, repeat, fold) tasks."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from groundfit.core.errors import InputError, require_whole
from groundfit.core.ordering import sort_rows
from groundfit.core.sample import Array, Sample, derive_seed
from groundfit.learn.families.family import Fit
from groundfit.learn.folds import assign_folds
from groundfit.learn.metrics import resample_groups, squared_errors, within_bounds
from groundfit.learn.predictors.base import Predictor
from groundfit.learn.predictors.outputs import NeverNegative
from groundfit.learn.recipes import Recipe
from groundfit.messages import Option
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.validation.journal import Fold, FoldResult, Journal

FEWEST_ROWS, FEWEST_GROUPS = 5, 3
# Up to this many rows: folds and repeats. A small table needs more of both for a steady score.
_PLANS = ((50, 10, 3), (120, 5, 4), (250, 5, 3), (500, 5, 2), (np.inf, 5, 1))
_BETWEEN_MODELS = 3  # standard errors; see `lead`

_Place = tuple[int, int]  # a repeat, and a fold in it
_Key = tuple[str, _Place | None]  # a recipe's name and a place; None for its final fit
_Outcome = FoldResult | Fit | Exception


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Predictions for each row by fits that never saw its group. Scores, intervals and figures come from these."""

    predictions: Array  # (repeats, rows, outputs)
    folds: Array  # (repeats, rows)
    shuffled: Array  # (fits, inputs): the rise in held-out squared error when one input is shuffled
    histories: tuple[Array, ...]  # each fit's search, if there was one
    seconds: float  # spent in fitting, over all cores
    final: Fit | None = None  # the fit on all rows, if it was asked for

    def shuffle_loss(self) -> tuple[Array, Array]:
        """Its mean and standard error. Repeats reuse the same rows, so only one repeat's folds count as independent."""
        return self.shuffled.mean(axis=0), self.shuffled.std(axis=0, ddof=1) / np.sqrt(self.folds.max() + 1)

    def losses(self, sample: Sample) -> Array:
        return squared_errors(sample.targets, within_bounds(sample, self.predictions)).mean(axis=0)

    def split(self, repeats: int) -> tuple["OutOfFold", "OutOfFold"]:
        """The first repeats, with the final fit, and the rest."""
        fits = int((self.folds[:repeats].max(axis=1) + 1).sum())
        seconds = self.seconds * fits / len(self.shuffled)
        first = OutOfFold(
            self.predictions[:repeats],
            self.folds[:repeats],
            self.shuffled[:fits],
            self.histories[:fits],
            seconds,
            self.final,
        )
        rest = OutOfFold(
            self.predictions[repeats:],
            self.folds[repeats:],
            self.shuffled[fits:],
            self.histories[fits:],
            self.seconds - seconds,
        )
        return first, rest


def plan_folds(sample: Sample, seed: int, folds: int | None = None, repeats: int | None = None) -> Array:
    if len(sample) < FEWEST_ROWS or sample.group_count < FEWEST_GROUPS:
        raise InputError(
            "too_few_tests",
            "Its {rows} rows make {groups} independent groups, and validation needs {fewest_rows} rows in "
            "{fewest_groups} groups.",
            "Add tests, or check {option.group} and {option.age}. {command.fit} can also borrow from other sites, with "
            "{option.reference}.",
            rows=len(sample),
            groups=sample.group_count,
            fewest_rows=FEWEST_ROWS,
            fewest_groups=FEWEST_GROUPS,
        )
    if not np.ptp(sample.y):
        raise InputError(
            "constant_target",
            "The target is the same in every row, so there is nothing to learn.",
            "Check {option.target}.",
        )
    _, usual_folds, usual_repeats = next(plan for plan in _PLANS if len(sample) <= plan[0])
    folds = usual_folds if folds is None else require_whole(Option("folds"), folds, 2, 1000)
    repeats = usual_repeats if repeats is None else require_whole(Option("repeats"), repeats, 1, 1000)
    if folds >= sample.group_count:  # there is one way to leave each group out
        repeats = 1
    return np.array([assign_folds(sample, folds, derive_seed(seed, "outer", repeat)) for repeat in range(repeats)])


def train(recipe: Recipe, sample: Sample, seed: int) -> Fit:
    fit = recipe.fit_in_order(sample, seed)
    if sample.classes or sample.y.min() < 0:
        return fit
    return replace(fit, predictor=NeverNegative(fit.predictor))


class _Shuffle:
    """Held-out rows as they are, and with each input in turn drawn from `donors` instead."""

    def __init__(self, held: Sample, donors: Array, seed: int) -> None:
        rng = np.random.default_rng(seed)
        size = min(max(len(held), 60), 200)  # few rows are reused with other donors, and many are thinned
        self.held = sort_rows(held).take(np.resize(rng.permutation(len(held)), size))
        inputs = np.arange(held.X.shape[1])
        altered = np.tile(self.held.X, (len(inputs) + 1, 1, 1))
        altered[inputs + 1, :, inputs] = donors[rng.integers(len(donors), size=size)].T
        self.X = altered.reshape(-1, len(inputs))

    def losses(self, predicted: Array) -> Array:
        """From the predictions for `X`: how much the squared error rises with each input."""
        by_input = predicted.reshape(-1, len(self.held), predicted.shape[1])
        losses = squared_errors(self.held.targets, by_input).mean(axis=1)
        return losses[1:] - losses[0]


def shuffle_losses(predictor: Predictor, held: Sample, donors: Array, seed: int) -> Array:
    shuffle = _Shuffle(held, donors, seed)
    return shuffle.losses(predictor.predict(shuffle.X))


def _score_part(recipe: Recipe, training: Sample, X: Array, shuffled_X: Array, seed: int) -> FoldResult:
    """Its `shuffled` holds predictions, not yet losses."""
    started = time.perf_counter()
    fit = train(recipe, training, seed)
    predicted = fit.predictor.predict(X)
    seconds = time.perf_counter() - started
    history = fit.search.history if fit.search else np.empty(0)
    return FoldResult(predicted, fit.predictor.predict(shuffled_X), history, np.array(seconds))


def _score_fold(recipe: Recipe, training: Sample, testing: Sample, seed: int) -> FoldResult:
    """A fold's fit is not kept, so a large one is made and used a part at a time."""
    shuffle = _Shuffle(testing, sort_rows(training).X, seed)
    parts = [
        _score_part(part, training, testing.X, shuffle.X, derive_seed(seed, number) if number else seed)
        for number, part in enumerate(recipe.parts(training))
    ]
    predicted = np.mean([part.predicted for part in parts], axis=0)
    if not np.isfinite(predicted).all():
        raise InputError(
            "not_finite",
            "{model} gave predictions that are not finite.",
            "Try another model or other settings.",
            field="model",
            model=recipe.name,
        )
    losses = shuffle.losses(np.mean([part.shuffled for part in parts], axis=0))
    return FoldResult(predicted, losses, parts[0].history, np.sum([part.seconds for part in parts]))


def _run_fold(recipe: Recipe, sample: Sample, held: Array | None, seed: int) -> _Outcome:
    """A failure is returned, not raised, so that it loses no other model's work."""
    try:
        if held is None:
            return train(recipe, sample, seed)
        return _score_fold(recipe, sample.take(~held), sample.take(held), seed)
    except Exception as error:
        return error


def _run_folds(work: Mapping[_Key, Fold], running: Running, journal: Journal | None) -> dict[_Key, _Outcome]:
    """Run whatever the journal does not already hold."""
    outcomes: dict[_Key, _Outcome] = {}
    if journal:
        for key, fold in work.items():
            kept = journal.recall(fold)
            if kept is not None:
                outcomes[key] = kept
    waiting = [key for key in work if key not in outcomes]

    def record(index: int, outcome: object) -> None:
        if journal and isinstance(outcome, FoldResult):
            journal.keep(work[waiting[index]], outcome)

    tasks = [partial(_run_fold, *work[key]) for key in waiting]
    outcomes.update(zip(waiting, run_tasks(tasks, running, record)))
    return outcomes


def _gather(
    sample: Sample, folds: Array, by_place: Mapping[_Place, _Outcome], final: _Outcome | None
) -> OutOfFold | Exception:
    """One recipe's folds put together, or its first failure."""
    predictions = np.empty((*folds.shape, sample.classes or 1))
    parts = []
    for (repeat, fold), part in by_place.items():
        if isinstance(part, Exception):
            return part
        assert isinstance(part, FoldResult)
        predictions[repeat, folds[repeat] == fold] = part.predicted
        parts.append(part)
    if isinstance(final, Exception):
        return final
    assert not isinstance(final, FoldResult)
    shuffled = np.array([part.shuffled for part in parts])
    histories = tuple(part.history for part in parts if len(part.history))
    seconds = len(parts) * float(np.median([part.seconds for part in parts]))  # a first fit also loads libraries
    return OutOfFold(predictions, folds, shuffled, histories, seconds, final)


def _parts(held: OutOfFold) -> dict[_Place, FoldResult]:
    """What `_gather` put together."""
    places = _places(held.folds)
    histories = held.histories or (np.empty(0),) * len(places)
    seconds = np.array(held.seconds / len(places))
    return {
        (repeat, fold): FoldResult(held.predictions[repeat, held.folds[repeat] == fold], shuffled, history, seconds)
        for (repeat, fold), shuffled, history in zip(places, held.shuffled, histories)
    }


def _places(folds: Array) -> list[_Place]:
    return [(repeat, fold) for repeat, assigned in enumerate(folds) for fold in range(assigned.max() + 1)]


def cross_validate(
    recipes: Mapping[str, Recipe],
    sample: Sample,
    folds: Array,
    seed: int,
    running: Running,
    finish: Sequence[str] = (),
    journal: Journal | None = None,
    earlier: Mapping[str, OutOfFold] | None = None,
) -> dict[str, OutOfFold | Exception]:
    """Validate every recipe on the same folds. Those named in `finish` are also fitted on all rows.

    `earlier` holds a recipe's results on the first repeats of these folds, which are then not fitted again.
    """
    places = _places(folds)
    work: dict[_Key, Fold] = {}
    for name in finish:
        work[name, None] = Fold(recipes[name], sample, None, derive_seed(seed, "final"))
    for name, recipe in recipes.items():
        for repeat, fold in places:
            work[name, (repeat, fold)] = Fold(recipe, sample, folds[repeat] == fold, derive_seed(seed, repeat, fold))

    results: dict[_Key, _Outcome] = {}
    for name, held in (earlier or {}).items():
        results |= {(name, place): part for place, part in _parts(held).items()}
    results |= _run_folds({key: fold for key, fold in work.items() if key not in results}, running, journal)
    outcomes = {}
    for name in recipes:
        by_place = {place: results[name, place] for place in places}
        outcomes[name] = _gather(sample, folds, by_place, results.get((name, None)))
    if journal:
        journal.clear()
    return outcomes


def lead(sample: Sample, first: OutOfFold, second: OutOfFold, errors: float = _BETWEEN_MODELS) -> int:
    """1 if the first is better by that many standard errors of the paired difference, -1 if worse, else 0.

    Resampling held-out groups misses the luck of the training rows. Nadeau and Bengio's correction for five folds is
    a factor of 1.5, so two true standard errors are three of these.
    """
    gain = second.losses(sample) - first.losses(sample)
    noise = errors * (resample_groups(sample) @ gain).std() + 1e-9 * second.losses(sample).mean()
    return int(np.sign(gain.mean())) if abs(gain.mean()) > noise else 0


def beats_baseline(sample: Sample, model: OutOfFold, baseline: OutOfFold) -> bool:
    """The baseline has no luck of training rows, so a lead of two standard errors is enough.

    With few groups, the held-out baseline errs steadily away from each group, and one wild result drags it in every
    fold. A model can beat that without any skill. So it must also beat the average of the whole table.
    """
    average = replace(model, predictions=np.broadcast_to(sample.targets.mean(axis=0), model.predictions.shape))
    return lead(sample, model, baseline, 2) > 0 and bool(model.losses(sample).mean() < average.losses(sample).mean())
