"""A check in plain sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.check_shifts import DescribedShift, name_batch, shifts_in_words, show_size
from groundfit.core.findings import Finding
from groundfit.core.schema import Column, percent
from groundfit.learn import metrics
from groundfit.messages import Message, count, listing, phrase
from groundfit.tables.later import Words
from groundfit.validation.monitoring import Verdict
from groundfit.validation.shifts import Span

if TYPE_CHECKING:
    from pandas import DataFrame


_FEW_BATCHES = 10
_MANY_UNJUDGED = 3  # rows, or a tenth of a short record's batches
_FAR_OUT = 4  # claimed deviations
_IN_TARGET_UNIT = ("rmse", "mae", "bias", "mean_prediction_of_new_tests", "mean_result_of_new_tests")


def unit_of(measure: str, target: Column) -> str:
    if measure == "mse":
        return f"({target.unit})²" if target.unit else ""
    if measure == "mape":
        return "%"
    return target.unit if measure in _IN_TARGET_UNIT else ""


def headers_with_unit(target: Column) -> dict[str, Message]:
    """For a table of tests or predictions, in a report or a workbook."""
    if target.levels or not target.unit:
        return {}
    return {
        "measured": phrase("measured ({unit})", unit=target.unit),
        "prediction": phrase("prediction ({unit})", unit=target.unit),
        "lower": phrase("lower ({unit})", unit=target.unit),
        "upper": phrase("upper ({unit})", unit=target.unit),
        "error": phrase("predicted less measured ({unit})", unit=target.unit),
    }


def _bias_in_words(bias: float, target: Column) -> Message:
    if bias > 0:
        return Message(
            "overpredicts",
            "The model does not hold on these tests: it overpredicts {target}, by {size} on average.",
            "Do not design with it. {option.update} refits it, and says whether that is enough.",
            target=target.header,
            size=show_size(bias, target),
        )
    return Message(
        "underpredicts",
        "The model does not hold on these tests: it underpredicts {target}, by {size} on average.",
        "Refit it with {option.update}.",
        target=target.header,
        size=show_size(bias, target),
    )


def _off_centre_in_words(bias: float, target: Column) -> Message:
    if bias > 0:
        return Message(
            "off_centre",
            "However, the results are {size} below its predictions on average. The model's own error at these mixes "
            "can explain that, and more batches will not average it out.",
            "Refit it with {option.update}.",
            size=show_size(bias, target),
        )
    return Message(
        "off_centre",
        "However, the results are {size} above its predictions on average. The model's own error at these mixes can "
        "explain that, and more batches will not average it out.",
        "Refit it with {option.update}.",
        size=show_size(bias, target),
    )


def _misses_in_words(span: Span, frame: DataFrame) -> Message:
    start, stop = span
    if stop - start == frame.batch.max():
        return Message(
            "too_many_misses",
            "The model does not hold on these tests: it misses more often than it claims to.",
            "Refit it with {option.update}.",
        )
    return Message(
        "too_many_misses",
        "The model does not hold on these tests: it misses more often than it claims to, most clearly from {first} to "
        "{last}.",
        "Look for a change in the materials or the plant.",
        first=name_batch(frame, start + 1),
        last=name_batch(frame, stop),
    )


def many_unjudged(words: Words, frame: DataFrame) -> bool:
    """Whether so many rows have words for a result, as 'did not set', that the rest cannot clear the model."""
    return len({row for row, _ in words}) >= min(_MANY_UNJUDGED, frame.batch.max() / 10)


def _unjudged_in_words(words: Words) -> Finding:
    return Finding(
        "unjudged",
        "The check is incomplete: {results} in {rows} could not be read as a number ({words}), and may have failed.",
        "Write a specimen that was too weak to test as a bound, such as <0.1. Clear the cell of one that was not "
        "tested.",
        rows=sorted(row for row, _ in words),
        results=count(len(words), "result"),
        words=listing(dict.fromkeys(repr(word[:30]) for _, word in words), 3),
    )


def order_in_words(frame: DataFrame) -> list[Message]:
    if "date" in frame or frame.batch.max() < 2:
        return []
    return [
        Message(
            "row_order",
            "No dates put these tests in order, so the top row was taken as the oldest.",
            "If it is not, add a column headed 'Date'.",
        )
    ]


def verdict_in_words(
    verdict: Verdict, shifts: list[DescribedShift], frame: DataFrame, target: Column, words: Words
) -> list[Message]:
    """Results that could not be read come first, since they may be the worst."""
    lines = _readable_in_words(verdict, shifts, frame, target, partial=bool(words))
    return [_unjudged_in_words(words), *lines] if words else lines


def _readable_in_words(
    verdict: Verdict, shifts: list[DescribedShift], frame: DataFrame, target: Column, partial: bool
) -> list[Message]:
    if verdict.shifts or verdict.biased:
        bias = [_bias_in_words(frame.error.mean(), target)] if verdict.biased else []
        return [*shifts_in_words(shifts, frame, target), *bias]
    if verdict.misses:
        return [_misses_in_words(verdict.misses, frame)]
    batches = frame.batch.max()
    if partial:
        holds = Message("others_agree", "The other results agree with the model.")
    elif batches < _FEW_BATCHES:
        holds = Message(
            "holds_so_far",
            "These tests agree with the model, though {batches} can show only a large fault.",
            batches=count(batches, "batch"),
        )
    else:
        holds = Message("holds", "The model holds on these tests.")
    return [holds, _off_centre_in_words(frame.error.mean(), target)] if verdict.off_centre else [holds]


def far_out(frame: DataFrame, shifts: DataFrame, target: Column) -> list[Finding]:
    """One or two such results are too few to show a shift, so they are named."""
    far = frame.deviations.abs() > _FAR_OUT
    for first, last in zip(shifts.first_batch, shifts.last_batch):
        far &= ~frame.batch.between(first, last)
    if not far.any():
        return []
    return [
        Finding(
            "far_out",
            "'{header}' is more than {deviations} standard deviations from its prediction in {rows}.",
            "Check those rows for a typing slip. If they are right, test those batches again.",
            column=target.key,
            rows=np.sort(frame.row[far]),
            header=target.header,
            deviations=_FAR_OUT,
        )
    ]


def scores_in_words(
    target: Column, frame: DataFrame, scores: metrics.Scores, claims: metrics.Scores, level: float
) -> list[Message]:
    if target.levels:
        return [
            Message(
                "checked_classes",
                "It was right for {accuracy:.0%} of {tests}, against {claimed:.0%} claimed. The true class was "
                "plausible in {coverage:.0%}, at a level of {level}.",
                accuracy=scores["accuracy"],
                tests=count(len(frame), "test"),
                claimed=claims["accuracy"],
                coverage=scores["coverage"],
                level=percent(level),
            )
        ]
    lines = [
        Message(
            "checked_error",
            "The typical error (RMSE) is {error}, against {claimed} claimed. {over} of {tests} were overpredicted.",
            error=target.show(float(f"{scores['rmse']:.3g}")),
            claimed=target.show(float(f"{claims['rmse']:.3g}")),
            over=int((frame.error > 0).sum()),
            tests=count(len(frame), "test"),
        )
    ]
    if not np.isnan(scores["coverage"]):
        lines.append(
            Message(
                "checked_coverage",
                "The {level} intervals held {coverage:.0%} of the results.",
                level=percent(level),
                coverage=scores["coverage"],
            )
        )
    return lines
