"""`check`: a saved model against tests that came after it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.check_record import error_features, make_record
from groundfit.analysis.check_repeats import repeated_tests
from groundfit.analysis.check_scores import Claims, claims_of, errors_of, normal_scores
from groundfit.analysis.check_shifts import DescribedShift, describe_shifts, tabulate_shifts
from groundfit.analysis.check_units import check_input_units, check_result_unit
from groundfit.analysis.check_update import bias_left, outcome_in_words, without_advice_to_update
from groundfit.analysis.check_wording import (
    far_out,
    headers_with_unit,
    many_unjudged,
    order_in_words,
    scores_in_words,
    unit_of,
    verdict_in_words,
)
from groundfit.core.errors import InputError, naming
from groundfit.core.findings import Finding
from groundfit.core.result import Answer
from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column, show_number
from groundfit.core.slip import SlipFinding, slip_cautions, slips_in
from groundfit.learn import metrics
from groundfit.messages import Message, count, phrase
from groundfit.model.cases import match_cases, not_used
from groundfit.model.model import Model, ModelSource, as_model
from groundfit.parallel.tasks import Progress
from groundfit.tables.dataset import decode, to_sample
from groundfit.tables.later import LaterTests, find_batches, is_factor, read_later
from groundfit.tables.names import quoted_headers
from groundfit.tables.table import TableSource, open_table
from groundfit.validation.monitoring import Verdict, by_batch, judge, too_many_misses

if TYPE_CHECKING:
    from pandas import DataFrame

    from groundfit.analysis.fit import Study

_OF_A_BIAS = ("overpredicts", "underpredicts", "off_centre", "lately_biased")


@dataclass(frozen=True, eq=False, repr=False)
class Check(Answer):
    """`holds` says whether the tests bear the model out, and `tests` has a row for each, in date order.

    `scores` are those of a fit, with `coverage`, a share. `bias` is predicted less measured, in the target's unit.
    `shifts` has a row for each stretch of the record in which the results moved away from their usual level.
    `updated` is the study of the refitted model, if one was asked for.
    """

    target: Column
    holds: bool
    scores: metrics.Scores
    level: float
    tests: DataFrame
    dated: bool
    shifts: DataFrame
    updated: Study | None = None

    def sheets(self) -> dict[str, DataFrame]:
        return self.frames | {"tests": self.tests}

    def to_dict(self) -> dict[str, object]:
        facts = {"holds": self.holds, "scores": self.scores, "level": self.level}
        return (
            super().to_dict()
            | facts
            | {"shifts": self.shifts.to_dict("records"), "tests": self.tests.to_dict("records")}
        )


def _measured_rows(model: Model, tests: LaterTests, findings: list[Finding]) -> Array:
    header, rows = model.schema.target.header, tests.table.rows
    if model.schema.target.levels and (tests.y < 0).any():
        raise InputError(
            "unknown_class",
            "Row {row} has a class of '{header}' that the model never saw.",
            "Correct its spelling, or add the rows to your table and fit again.",
            row=rows[np.argmax(tests.y < 0)],
            header=header,
        )
    missing = np.isnan(tests.y)
    if missing.all():
        raise InputError("no_results", "No row has a value for '{header}'.", "Type in the results.", header=header)
    if missing.any():
        findings.append(
            Finding(
                "missing_target",
                "Left out {results} with no value for '{header}', in {rows}.",
                rows=np.unique(rows[missing]),
                results=count(int(missing.sum()), "test"),
                header=header,
            )
        )
    return np.flatnonzero(~missing)


def _later_rows(
    model: Model, X: Array, tests: LaterTests, batches: Array, measured: Array, findings: list[Finding]
) -> Array:
    """Without the rows that the model was fitted on, which would flatter it."""
    own = repeated_tests(model, X[measured], tests.y[measured], batches[measured])
    if not own.any():
        return measured
    if own.all():
        raise InputError(
            "own_tests", "The model was fitted on these very tests, so they cannot check it.", "Give later ones."
        )
    findings.append(
        Finding(
            "own_tests",
            "Left out {rows} ({number} in all): the model was fitted on them.",
            rows=np.unique(tests.table.rows[measured[own]]),
            number=int(own.sum()),
            warning=False,
        )
    )
    return measured[~own]


def _refuse_new_factors(model: Model, tests: LaterTests) -> None:
    """A refit would take mixes that differ in one for the same, and put its effect down to the other inputs."""
    table = tests.table
    factors = [column for column in tests.unused if is_factor(column) and column.key not in model.provenance.ignored]
    added = [column for column in factors if set(table.labels(table.columns.index(column))[1]) != {0}]
    if added:
        raise InputError(
            "new_factor",
            "These tests record {headers}, which the model's own tests do not, so the two cannot be joined.",
            "Add both to one table, with that column filled in, and run {command.fit}. If it was the same in all the "
            "tests, remove the column.",
            field="update",
            headers=quoted_headers(added),
        )


def _judge_numbers(
    model: Model, sample: Sample, source: Array | None, frame: DataFrame, level: float, claims: Claims
) -> tuple[metrics.Scores, Verdict, list[DescribedShift]]:
    """Adds each test's error to `frame`. Where there is no interval, its normal score stands in for one."""
    predicted, lower, upper = (frame[name].to_numpy() for name in ("prediction", "lower", "upper"))
    error = errors_of(sample, predicted)
    results = np.where(error == 0, predicted, sample.y)
    normal = normal_scores(model, sample.X, results, source)
    has_interval = ~np.isnan(lower)
    inside = (lower <= results) & (results <= upper)
    frame["error"] = error
    frame["deviations"] = -normal
    frame["in_interval"] = np.where(has_interval, inside, np.abs(normal) <= NormalDist().inv_cdf((1 + level) / 2))
    frame["batch"] = sample.groups + 1
    frame["cumulative_sum"] = by_batch(normal, sample.groups).cumsum()[sample.groups]
    scores = metrics.score(sample, predicted[:, None])
    scores["coverage"] = float(inside[has_interval].mean()) if has_interval.any() else float("nan")
    features = error_features(model, sample, source)
    verdict = judge(normal, sample.groups, features, level, claims.groups)
    return scores, verdict, describe_shifts(verdict, frame, sample, features, model.schema)


def _judge_classes(
    sample: Sample, frame: DataFrame, level: float, target: Column, claims: Claims
) -> tuple[metrics.Scores, Verdict]:
    chances = frame[[f"p_{label}" for label in target.levels]].to_numpy()
    inside = np.array([measured in plausible for measured, plausible in zip(frame.measured, frame.plausible)])
    frame["in_plausible"] = inside
    frame["batch"] = sample.groups + 1
    scores = metrics.score(sample, chances) | {"coverage": float(inside.mean())}
    missed = by_batch(~inside, sample.groups)
    wrong = by_batch(chances.argmax(axis=1) != sample.codes, sample.groups)
    # Even a model that was never wrong in its own tests may be wrong in the next.
    allowed = (claims.groups * (1 - claims.scores["accuracy"]) + 1) / (claims.groups + 2)
    # Folds share their training rows, so a cross-validated share varies about twice as much as an independent one.
    groups = claims.groups / 2
    misses = too_many_misses(missed, 1 - level, groups) or too_many_misses(wrong, allowed, groups)
    return scores, Verdict(misses)


def _with_update(result: Check, earlier: Model, study: Study, sample: Sample, predicted: Array) -> Check:
    """What changed: the held-out scores, and what each model predicts for the mixes that were just tested."""
    import pandas as pd

    model = study.model
    main = "accuracy" if sample.classes else "rmse"
    changes = {
        "rows": (len(earlier.rows), len(model.rows)),
        "groups": (earlier.sample.group_count, model.sample.group_count),
        main: (earlier.provenance.scores[main], model.provenance.scores[main]),
    }
    if not sample.classes:
        changes["mean_prediction_of_new_tests"] = result.tests.prediction.mean(), predicted.mean()
        changes["mean_result_of_new_tests"] = sample.y.mean(), sample.y.mean()
    table = pd.DataFrame(changes, ["before", "after"], dtype=float).T.rename_axis("measure").reset_index()
    table["unit"] = [unit_of(measure, result.target) for measure in table.measure]
    before, after = (f"{show_number(score, 3)} {unit_of(main, result.target)}".rstrip() for score in changes[main])
    line = Message(
        "updated",
        "A new model was fitted on all {rows:,} rows. Its held-out {score} is {after}, against {before} before.",
        rows=len(model.rows),
        score=main,
        after=after,
        before=before,
    )
    slips = slips_in(study.findings)
    was_biased = any(said.code in _OF_A_BIAS for said in result.lines)
    lines = [*map(without_advice_to_update, result.lines), line, *slip_cautions(slips)]
    lines += outcome_in_words(model, was_biased)
    findings = [*result.findings, *map(SlipFinding, slips)]
    return replace(result, lines=lines, findings=findings, frames=result.frames | {"changes": table}, updated=study)


def check(
    model: ModelSource,
    table: TableSource,
    level: float | None = None,
    *,
    update: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Check:
    """Score a model on later tests, and say whether its claims hold.

    Parameters
    ----------
    model
        A model, the study that made it, or its file.
    table
        The later tests: the model's inputs and its target, with a row for each result or a column for each age. A
        column of dates puts them in order; without one, the top row is taken as the oldest.
    level, columns, sheet, encoding, decimal
        As for `Model.predict`. `columns` may also name the target's column.
    update
        Also refit with these rows added. The new model is `result.updated.model`; the old one is not changed.
    jobs, progress
        As for `fit`, for that refit.

    Examples
    --------
    >>> result = gf.check("ucs.groundfit", "this month.xlsx")  # doctest: +SKIP
    >>> result.holds, result.scores["bias"], result.scores["coverage"]  # doctest: +SKIP
    """
    import pandas as pd

    model = as_model(model)
    schema, target = model.schema, model.schema.target
    tests = read_later(open_table(table, sheet, encoding, decimal, tests=True), schema, columns, model.site_map)
    answers = model.predict(tests.table, level, columns=tests.mapping)
    X = match_cases(tests.table, schema, model.domain, model.for_site(tests.mapping)[1]).X
    findings = [found for found in answers.attrs["findings"] if found.code != "not_an_input"]
    findings += [*tests.findings, *not_used(tests.unused, model.provenance.ignored)]
    batches, _ = find_batches(tests.table, schema, X)
    with naming(tests.table.name):
        used = _later_rows(model, X, tests, batches, _measured_rows(model, tests, findings), findings)
        check_result_unit(model, tests, X)
        if update:
            check_input_units(model, tests, X)
            _refuse_new_factors(model, tests)

    sample = to_sample(schema, X, tests.y, batches, tests.censored if tests.censored.any() else None)
    record = make_record(model, tests.table, sample, used)
    used, findings = record.used, [*findings, *record.findings]
    sample = replace(sample.take(used), groups=record.batches)
    sources = model.sources_in(tests.table, tests.mapping)
    source = None if sources is None else sources[used]
    about = {"row": tests.table.rows[used]} | ({} if record.dates is None else {"date": record.dates})
    frame = pd.DataFrame(about | {"measured": decode(target, sample.y)})
    frame = frame.join(answers.iloc[used].reset_index(drop=True))

    level, claims = answers.attrs["level"], claims_of(model, frame.new_site.to_numpy())
    described: list[DescribedShift] = []
    if target.levels:
        scores, verdict = _judge_classes(sample, frame, level, target, claims)
    else:
        scores, verdict, described = _judge_numbers(model, sample, source, frame, level, claims)
    shifts = tabulate_shifts(described, frame)
    if not target.levels and not verdict.biased:
        findings += far_out(frame, shifts, target)
    lines = [
        *verdict_in_words(verdict, described, frame, target, tests.words),
        *order_in_words(frame),
        *scores_in_words(target, frame, scores, claims.scores, level),
    ]
    side_by_side = pd.DataFrame({"value": scores, "claimed": claims.scores | {"coverage": level}})
    side_by_side["unit"] = [unit_of(score, target) for score in side_by_side.index]
    frames = {"scores": side_by_side.rename_axis("score").reset_index()}
    if len(shifts):
        frames["shifts"] = shifts
    frame.attrs = {"headers": headers_with_unit(target)}
    title = phrase("{target}: later tests", target=target.header)
    holds = verdict.holds and not many_unjudged(tests.words, frame)
    result = Check(title, lines, frames, findings, target, holds, scores, level, frame, "date" in frame, shifts)
    if not update:
        return result
    from groundfit.analysis.update import refit

    added = replace(tests, y=np.where(np.isin(np.arange(len(X)), used), tests.y, np.nan))
    study = refit(model, added, X, batches, jobs, progress)
    predicted = study.model.predict(tests.table, columns=tests.mapping).prediction.to_numpy()[used]
    if not target.levels:
        slipped = {(slip.row, slip.typed) for slip in slips_in(study.findings) if slip.table and not slip.kept}
        sound = np.array([cell not in slipped for cell in zip(tests.table.rows[used], sample.y)])
        bias = bias_left(model, sample, source, predicted, described, sound)
        provenance = replace(study.model.provenance, later_bias=bias)
        study = replace(study, model=replace(study.model, provenance=provenance))
    return _with_update(result, model, study, sample, predicted)
