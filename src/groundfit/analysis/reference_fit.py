"""`fit` with a reference: a model of the user's own site, from as little as one mix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.drivers import ranked
from groundfit.analysis.fit import Study, fit_on_folds, software_versions
from groundfit.analysis.reference_wording import (
    Borrowing,
    against_the_tests,
    in_words,
    method_in_words,
    no_help,
    own_model_wins,
    site_error_in_words,
    unlike_in_size,
)
from groundfit.analysis.sense import sense_in_words
from groundfit.analysis.slips import slips_in_methods
from groundfit.analysis.wording import no_skill
from groundfit.core.errors import InputError, naming, require_whole
from groundfit.core.findings import Finding
from groundfit.core.question import Question
from groundfit.core.sample import Array, derive_seed
from groundfit.core.slip import slip_cautions, slips_in
from groundfit.learn.folds import assign_folds
from groundfit.learn.recipes import Recipe
from groundfit.messages import Message, Option
from groundfit.model.model import Model
from groundfit.model.provenance import Provenance
from groundfit.parallel.blas import one_thread
from groundfit.parallel.tasks import Running
from groundfit.reference.adapting import adapt
from groundfit.reference.assessing import expected_errors, hold_out, site_domain, to_scores
from groundfit.reference.backfill import link_backfill
from groundfit.reference.link import Link
from groundfit.reference.matching import link_tests
from groundfit.reference.predictor import hold, is_contradicted, site_fit
from groundfit.reference.reading import mixes_of, without_lone_findings
from groundfit.reference.rehearsal import Trial
from groundfit.reference.sites import Tests
from groundfit.tables.dataset import Dataset
from groundfit.validation.crossval import OutOfFold, plan_folds, shuffle_losses
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Reference, SitePosterior

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_OWN_ROWS, _FOLDS = 1000, 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReferenceStudy(Study):
    """Its scores are for a new mix at the user's site. With one mix, none of `predictions` can be held out."""

    borrowing: Borrowing

    @property
    def importance(self) -> DataFrame:
        """How far the prediction moves when each input is shuffled over the domain, in the target's unit squared."""
        provenance = self.model.provenance
        return ranked(self.data.schema, np.array(provenance.shuffle_loss), np.array(provenance.shuffle_loss_errors))

    def with_learning_curve(self, *_: object, **__: object) -> Study:
        raise InputError(
            "reference_learning_curve",
            "A learning curve is for a fit without a reference.",
            "Drop {option.learning_curve}, and use {command.suggest} to see which tests would help.",
        )

    def tables(self) -> dict[str, DataFrame]:
        tables = super().tables()
        return tables | {"scores": tables["scores"].dropna(subset="value")}

    def statements(self) -> list[Message]:
        data = self.data
        error = site_error_in_words(data, self.scores, self.score_errors, self.baseline_scores)
        lines = [error, *in_words(self.borrowing, self.model), *sense_in_words(data.schema, self.model.provenance)]
        if self.borrowing.used and not self.model.provenance.beats_baseline:
            lines.insert(0, no_skill(data, self.recipe.name))
        return [*lines, *slip_cautions(self.model.provenance.slips)]

    def methods(self) -> list[Message]:
        """For the report's paragraph of methods."""
        return [*slips_in_methods(self.data), *method_in_words(self.borrowing)]

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"reference": self.borrowing._asdict()}


def _check(data: Dataset, recipe: Recipe) -> None:
    target = data.schema.target
    if data.others or target.levels or data.y.min() < 0 or not data.y.any():
        raise InputError(
            "reference_target_kind",
            "A reference needs one target that is an amount, such as a strength: no classes, and nothing below zero.",
            "Name one with {option.target}, or drop {option.reference}.",
            field="reference",
        )
    if recipe.name not in ("auto", "gp") or recipe.given:
        raise InputError(
            "reference_model",
            "With a reference the model is a Gaussian process with terms for each site, which has no settings.",
            "Drop {option.model} and {option.settings}, or {option.reference}.",
        )
    if len(data) > _MOST_OWN_ROWS:
        raise InputError(
            "reference_needless",
            "A reference is for up to {most:,} tests of your own, and these are {total:,}.",
            "Drop {option.reference}: so many need none.",
            most=_MOST_OWN_ROWS,
            total=len(data),
        )


def _taken_as(data: Dataset) -> Iterator[Finding]:
    if data.grouping.site_map or data.question.sites:
        yield Finding(
            "reference_one_site",
            "With a reference, your tests are taken as those of one site, and the score is for a new mix there.",
            "If they are of several materials, fit each on its own.",
        )
    if data.censored is not None:
        yield Finding(
            "reference_bounds",
            "With a reference, a result that is only a bound is taken at that value: {rows}.",
            rows=data.rows[data.censored != 0],
        )


def _by_row(trials: Sequence[Trial], folds: Array, model: Model) -> Array:
    """Each row's held-out prediction, and the ends of its interval."""
    found = np.full((3, len(folds)), np.nan)
    for fold, trial in enumerate(trials):
        ends = trial.distribution(model.numeric_calibration).interval(model.level(None))
        found[:, folds == fold] = trial.predicted, *ends
    return found


def _shuffle_loss(model: Model, link: Link, borrows: bool, seed: int) -> Array:
    X = np.clip(link.support, link.low, link.high) if borrows else model.domain.tests
    as_predicted = replace(model.sample, X=X, y=model.estimate(X)[:, 0], groups=np.arange(len(X)))
    return np.array([shuffle_losses(model.predictor, as_predicted, X, seed + k) for k in range(3)])


def _study(data: Dataset, recipe: Recipe, reference: Reference, link: Link, folds: Array, seed: int) -> ReferenceStudy:
    own = Tests(link.features(data.X), data.y, data.groups, np.zeros(len(data), int))
    site, borrows = adapt(link.law, own.features, own.results, own.mixes, link.helps)
    trials = hold_out(link, own, folds, recipe.directions)
    if not borrows:
        link = replace(link, support=data.X, low=np.nanmin(data.X, axis=0), high=np.nanmax(data.X, axis=0))
    monotone = hold(link, site, recipe.directions)
    final = site_fit(link, site, monotone)
    errors, own_share = expected_errors(link, site, monotone, borrows, trials)
    scores, score_errors, baseline_scores = to_scores(errors, float(data.y.mean()), trials)

    mixes, schema = data.sample.group_count, data.schema
    provenance = Provenance(
        model=recipe.name,
        settings=dict(recipe.settings),
        chosen={},
        notes=final.notes,
        question=data.question,
        scores=scores,
        score_errors=score_errors,
        baseline_scores=baseline_scores,
        beats_baseline=errors.rmse < PRIOR.useful_share * errors.baseline and (borrows or mixes >= 3),
        shuffle_loss=[],
        shuffle_loss_errors=[],
        folds=int(folds.max()) + 1,
        repeats=1,
        seed=seed,
        directions=recipe.directions,
        ignored=data.ignored,
        slips=slips_in(data.findings),
        versions=software_versions(),
    )
    borrowed = SitePosterior(link.ratios, link.encoder, site, errors.widening)
    calibration = borrowed.calibration(mixes + link.mixes if borrows else mixes)
    model = Model(
        schema,
        final.predictor,
        calibration,
        site_domain(link, data.sample, schema.keys.index(schema.age) if schema.age else None, borrows),
        data.y,
        data.groups,
        data.rows,
        provenance,
        reference=reference,
        borrowed=borrowed,
    )
    shuffled = _shuffle_loss(model, link, borrows, seed)
    losses, loss_errors = shuffled.mean(axis=0).tolist(), shuffled.std(axis=0).tolist()
    model = replace(model, provenance=replace(provenance, shuffle_loss=losses, shuffle_loss_errors=loss_errors))

    findings = [*data.findings, *_taken_as(data), *link.findings]
    forced = [one for one in recipe.directions if one.required and is_contradicted(link, site, one)]
    findings += [against_the_tests(schema, direction) for direction in forced]
    if not borrows:
        findings.append(no_help(link))
    elif link.sizes and not link.sizes[0] / PRIOR.unlike_size < site.scale.size < link.sizes[1] * PRIOR.unlike_size:
        findings.append(unlike_in_size(schema.target, site.scale.size / np.sqrt(np.prod(link.sizes))))
    by_row = _by_row(trials, folds, model)
    held = OutOfFold(by_row[None, 0, :, None], folds[None], shuffled, (), 0.0, final)
    borrowing = Borrowing(reference.name, reference.tests is None, borrows, link.sites, errors.sites, mixes, own_share)
    return ReferenceStudy(
        replace(data, findings=tuple(findings), censored=None),
        recipe,
        model,
        held,
        by_row[1:],
        scores,
        score_errors,
        baseline_scores,
        borrowing=borrowing,
    )


def fit_with_reference(
    data: Dataset,
    recipe: Recipe,
    reference: Reference,
    seed: int,
    running: Running,
    folds: int | None = None,
    repeats: int | None = None,
) -> Study:
    """Once the user's tests are enough for a model of their own, that is fitted too, and kept if it does better."""
    with naming(data.name):
        _check(data, recipe)
    if repeats not in (None, 1):
        raise InputError("reference_repeats", "With a reference, the folds are not repeated.", "Drop {option.repeats}.")
    own = without_lone_findings(data)
    own = replace(own, groups=mixes_of(data), question=Question("new_mix"))
    mixes = own.sample.group_count
    folds = _FOLDS if folds is None else require_whole(Option("folds"), folds, 2, 1000)
    assigned = own.groups if mixes <= folds else assign_folds(own.sample, folds, derive_seed(seed, "outer", 0))
    with one_thread():
        if reference.tests:
            link = link_tests(own.schema, own.X, own.y, mixes, reference.tests, seed)
        else:
            with naming(data.name):
                link = link_backfill(own.schema, own.X, own.y, mixes)
        study = _study(own, recipe, reference, link, assigned, seed)

    borrows = study.borrowing.used
    enough = PRIOR.mixes_to_compare if borrows else PRIOR.mixes_to_stand_alone
    if min(mixes, data.sample.group_count) < enough or not np.ptp(data.y):
        return study
    if borrows and data.question.sites:
        return study
    alone = fit_on_folds(data, recipe, assigned[None] if borrows else plan_folds(data.sample, seed), seed, running)
    with_it, without = (float(np.sqrt(one.out_of_fold.losses(data.sample).mean())) for one in (study, alone))
    if borrows and with_it <= without:
        return study
    verdict = own_model_wins(data.schema.target, without, with_it) if borrows else no_help(link)
    told = replace(data, findings=(*data.findings, *link.findings, verdict))
    return replace(alone, data=told, model=replace(alone.model, reference=reference))
