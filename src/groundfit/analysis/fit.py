"""`fit`: validate one model, then train it on all rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from groundfit import __version__
from groundfit.analysis.drivers import drivers_in_words, held_out_importance
from groundfit.analysis.sense import Names, sense_in_words, with_sense, with_sense_for_each
from groundfit.analysis.slips import slip_tables, without_slips
from groundfit.analysis.wording import (
    error_in_words,
    interval_in_words,
    model_in_words,
    new_site_in_words,
    no_skill,
    validation_in_words,
)
from groundfit.core.errors import naming, require_whole
from groundfit.core.findings import Finding
from groundfit.core.result import Result
from groundfit.core.sample import Array
from groundfit.core.slip import slip_cautions, slips_in
from groundfit.learn.metrics import Scores, class_scores
from groundfit.learn.recipes import Recipe, find_recipe
from groundfit.learn.settings import Setting
from groundfit.messages import Message, Option
from groundfit.model.model import Model
from groundfit.model.provenance import Provenance
from groundfit.parallel.tasks import Progress, Running
from groundfit.tables.dataset import Dataset, decode
from groundfit.tables.read import read
from groundfit.tables.table import TableSource
from groundfit.validation.assess import HeldOut, assess, hold_out
from groundfit.validation.crossval import OutOfFold, plan_folds
from groundfit.validation.learning import LearningCurve, learning_curve
from groundfit.validation.predictive.calibration import HeldOutErrors
from groundfit.validation.predictive.distribution import distribute
from groundfit.validation.predictive.process import at_one_site

if TYPE_CHECKING:
    from pandas import DataFrame

    from groundfit.reference.reading import ReferenceSource


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """`model` predicts and saves. `scores`, `predictions` and `importance` come from rows that each fit never saw."""

    data: Dataset
    recipe: Recipe
    model: Model
    out_of_fold: OutOfFold
    ends: Array | None  # for a number: the lower and the upper end of each held-out prediction's interval
    scores: Scores
    score_errors: Scores
    baseline_scores: Scores
    learning: LearningCurve | None = None  # if it was asked for

    @cached_property
    def importance(self) -> DataFrame:
        """Each input's held-out permutation importance, largest first, in the target's unit squared."""
        return held_out_importance(self.data.schema, self.out_of_fold)

    def with_learning_curve(
        self, jobs: int | None = None, progress: Progress | None = None, scheduler: str | None = None
    ) -> Study:
        """A copy of the study that also says whether more tests would help. It takes 40 more fits.

        Parameters
        ----------
        jobs, progress, scheduler
            As for `fit`.

        Examples
        --------
        >>> study.with_learning_curve().learning.table  # doctest: +SKIP
        """
        running = Running(jobs, progress, scheduler)
        curve = learning_curve(self.recipe, self.data.sample, self.model.provenance.seed, running)
        return replace(self, learning=curve)

    @property
    def findings(self) -> tuple[Finding, ...]:
        drift = self.model.provenance.drift
        return (*self.data.findings, drift.finding()) if drift else self.data.findings

    @property
    def site_scores(self) -> Scores | None:
        """As `scores`, for a new site. None if the tests are from one site, or from too few to tell."""
        return self.model.provenance.site_scores

    @property
    def title(self) -> str:
        return f"{self.data.schema.target.header}: {self.recipe.name}"

    @property
    def predictions(self) -> DataFrame:
        """Each row's out-of-fold prediction in the first repeat, by spreadsheet row."""
        import pandas as pd

        data, target = self.data, self.data.schema.target
        estimates = self.out_of_fold.predictions[0]
        columns = {
            "row": data.rows,
            "group": data.groups + 1,
            "fold": self.out_of_fold.folds[0] + 1,
            "measured": decode(target, data.y),
        }
        if data.sites is not None:
            columns["site"] = data.sites + 1
        if self.ends is not None:
            predicted, (lower, upper) = estimates[:, 0], self.ends
            columns |= {"prediction": predicted, "lower": lower, "upper": upper, "error": predicted - data.y}
        else:
            columns["prediction"] = decode(target, estimates.argmax(axis=1))
            columns |= {f"p_{label}": chances for label, chances in zip(target.levels, estimates.T)}
        return pd.DataFrame(columns)

    def tables(self) -> dict[str, DataFrame]:
        import pandas as pd

        scores = {"value": self.scores, "standard_error": self.score_errors, "baseline": self.baseline_scores}
        if self.site_scores:
            scores["new_site"] = self.site_scores
        tables = {"scores": pd.DataFrame(scores).rename_axis("score").reset_index()}
        if labels := self.data.schema.target.levels:
            by_class = class_scores(self.data.sample, self.out_of_fold.predictions)
            tables["classes"] = pd.DataFrame({"class": labels, "rows": np.bincount(self.data.sample.codes), **by_class})
        return tables | {"importance": self.importance} | slip_tables(self.model.provenance.slips)

    def sheets(self) -> dict[str, DataFrame]:
        sheets = self.tables() | {"predictions": self.predictions}
        if self.learning:
            sheets["learning_curve"] = self.learning.table
        return sheets

    def statements(self) -> list[Message]:
        data, provenance = self.data, self.model.provenance
        statements = []
        if not provenance.beats_baseline:
            statements.append(no_skill(data, self.recipe.name))
        statements.append(error_in_words(data, self.scores, self.score_errors, self.baseline_scores))
        if at_new_site := new_site_in_words(data, provenance):
            statements.append(at_new_site)
        statements.append(validation_in_words(data, provenance))
        if self.ends is not None:
            predictions = self.predictions
            width = float(np.median(predictions.upper - predictions.lower))
            statements.append(interval_in_words(data, self.model.level(None), width))
        if provenance.beats_baseline:
            statements.append(drivers_in_words(data.schema, self.importance))
        if self.learning:
            statements.append(self.learning.verdict)
        statements += slip_cautions(provenance.slips)
        statements += sense_in_words(data.schema, provenance)
        statements.append(model_in_words(self.recipe, provenance))
        return statements

    def to_dict(self) -> dict[str, object]:
        return {
            "task": self.data.task,
            "target": self.data.schema.target.key,
            "rows": len(self.data),
            "groups": self.data.sample.group_count,
            "sites": self.model.site_map.count if self.model.site_map else None,
            **self.model.provenance.to_dict(),
            "summary": self.summary(),
            "findings": [finding.to_dict() for finding in self.findings],
        }


def fit(
    data: Dataset | TableSource,
    model: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    *,
    reference: ReferenceSource | None = None,
    increasing: Names = (),
    decreasing: Names = (),
    free: Names = (),
    keep_slips: bool = False,
    folds: int | None = None,
    repeats: int | None = None,
    progress: Progress | None = None,
    scheduler: str | None = None,
    **settings: Setting,
) -> Study:
    """Validate a model by nested, grouped, repeated cross-validation, then train it on every row.

    Parameters
    ----------
    data
        What `read` returned, or a file or DataFrame to read with its defaults. With several targets,
        each is fitted on the same folds, and `study["slump"]` is the study of one of them.
    model
        A family such as 'auto', 'rf' or 'bp', or a hybrid such as 'pso-bp'.
    seed
        The same seed gives the same answer, whatever `jobs` is.
    jobs
        How many cores to use; all by default.
    reference
        Tests from other sites, as `data` is given; or 'backfill' for the built-in law. The model is then of your own
        site, from as little as one mix. Columns are matched by name and unit, and either table may lack some.
    increasing, decreasing
        Inputs in which the model must be exactly monotone, as a list or with commas between.
    free
        By default `auto` and `gp` keep a strength from falling with age or binder, unless the tests show that it does.
        These inputs, or 'all', are spared that.
    keep_slips
        By default a result whose decimal point seems to have slipped is named, and the model is fitted without it.
        With this, it is named and kept.
    folds, repeats
        Of the outer cross-validation. By default a smaller table gets more of both.
    progress
        Called as `progress(done, total)` when each fit ends.
    scheduler
        The address of a Dask scheduler, to fit on a cluster.
    **settings
        The model's own settings, such as `n_estimators=200`.

    Returns
    -------
    Study
        `.model` predicts and saves. In `.scores`, `rmse`, `mae` and `bias` are in the target's unit, `mape` is in per
        cent, and `accuracy` is a share from 0 to 1.

    Examples
    --------
    >>> study = gf.fit(gf.read("tests.xlsx", "UCS (MPa)"))  # doctest: +SKIP
    >>> study.model.save("ucs.groundfit")  # doctest: +SKIP
    """
    if reference is not None:
        from groundfit.reference.reading import read_both

        data, known = read_both(data, reference)
    data = data if isinstance(data, Dataset) else read(data)
    recipe = find_recipe(model, settings)
    seed = require_whole(Option("seed"), seed, 0)
    running = Running(jobs, progress, scheduler)
    data = without_slips(data, keep_slips)
    if reference is not None:
        from groundfit.analysis.reference_fit import fit_with_reference

        recipe = with_sense(recipe, data, increasing, decreasing, free, borrowing=True)
        return fit_with_reference(data, recipe, known, seed, running, folds, repeats)
    if data.others:
        from groundfit.analysis.several import fit_several

        tables = [replace(data, others=()), *data.others]
        recipes = with_sense_for_each(recipe, tables, increasing, decreasing, free)
        return fit_several(tables, recipes, seed, folds, repeats, running)
    recipe = with_sense(recipe, data, increasing, decreasing, free)
    with naming(data.name):
        recipe.check_size(data.sample)
        assigned = plan_folds(data.sample, seed, folds, repeats)
    return fit_on_folds(data, recipe, assigned, seed, running)


def fit_on_folds(
    data: Dataset, recipe: Recipe, assigned: Array, seed: int, running: Running, done: OutOfFold | None = None
) -> Study:
    held_out = hold_out(recipe, data.sample, data.grouping, assigned, seed, running, done)
    return finish_study(data, recipe, held_out, seed)


def as_dataset(data: Dataset | TableSource) -> Dataset:
    """A table with one target."""
    return data.alone() if isinstance(data, Dataset) else read(data)


def software_versions() -> dict[str, str]:
    return {"groundfit": __version__, **{name: version(name) for name in ("numpy", "scipy", "numba")}}


def finish_study(data: Dataset, recipe: Recipe, held_out: HeldOut, seed: int) -> Study:
    """Score and calibrate the final fit, from the out-of-fold predictions alone."""
    held, final = held_out.model, held_out.model.final
    assert final
    age = data.schema.keys.index(data.schema.age) if data.schema.age else None
    found = assess(data.sample, data.grouping, age, held_out)
    scores, errors, baseline_scores = found.tested
    site_scores, site_errors, site_baseline_scores = found.new_site or (None, None, None)
    shuffle_loss, shuffle_loss_errors = held.shuffle_loss()
    provenance = Provenance(
        model=recipe.name,
        settings=dict(recipe.settings),
        chosen=dict(final.settings),
        notes=final.notes,
        question=data.question,
        scores=scores,
        score_errors=errors,
        baseline_scores=baseline_scores,
        beats_baseline=found.beats_baseline,
        shuffle_loss=shuffle_loss.tolist(),
        shuffle_loss_errors=shuffle_loss_errors.tolist(),
        folds=int(held.folds.max()) + 1,
        repeats=len(held.folds),
        seed=seed,
        directions=recipe.directions,
        ignored=data.ignored,
        slips=slips_in(data.findings),
        versions=software_versions(),
        site_scores=site_scores,
        site_score_errors=site_errors,
        site_baseline_scores=site_baseline_scores,
        drift=held_out.drift,
    )
    model = Model(
        data.schema,
        final.predictor,
        found.calibrated.tested,
        found.domain,
        data.y,
        data.groups,
        data.rows,
        provenance,
        site_map=data.grouping.site_map,
        site_calibration=found.calibrated.new_site,
        censored=data.censored,
        held_out=None if data.sample.classes else held.predictions[0, :, 0],
        process=found.calibrated.process,
    )
    ends = _held_out_ends(model, found.calibrated.errors) if found.calibrated.errors else None
    return Study(data, recipe, model, held, ends, scores, errors, baseline_scores)


def _held_out_ends(model: Model, errors: HeldOutErrors) -> Array:
    assert model.held_out is not None
    posterior, calibration = model.posterior, model.numeric_calibration
    points = at_one_site(model.features(model.domain.tests))
    moments = errors.mean, errors.variance - posterior.noise_variance
    held_out = distribute(posterior, points, moments, model.held_out, calibration, calibration)
    return np.array(held_out.interval(model.level(None)))
