"""What a refit changed, and whether it was enough."""

from __future__ import annotations

from copy import copy

import numpy as np

from groundfit.analysis.check_scores import errors_of, normal_scores
from groundfit.analysis.check_shifts import DescribedShift
from groundfit.core.sample import Array, Sample
from groundfit.messages import Message
from groundfit.model.model import Model
from groundfit.model.provenance import still_biased
from groundfit.validation.monitoring import by_batch, off_centre
from groundfit.validation.shifts import SMALL_BIAS


def bias_left(
    earlier: Model, sample: Sample, source: Array | None, predicted: Array, shifts: list[DescribedShift], sound: Array
) -> float | None:
    """The refitted model's mean error on the latest tests, if they still lie to one side of it.

    It has seen them, so this is lenient. The errors are judged by the scatter that the earlier model claimed, since
    pooling two kinds of result widens the new one's. `sound` marks the results that are not typing slips.
    """
    errors = errors_of(sample, predicted)
    normal = normal_scores(earlier, sample.X, earlier.estimate(sample.X)[:, 0] - errors, source)

    def batch_scores(chosen: Array) -> Array:
        return by_batch(normal[chosen], np.unique(sample.groups[chosen], return_inverse=True)[1])

    # Such a shift is known to be real, so only its size is in question. The worst overprediction comes first.
    unended = [shift.latest.positions for shift in shifts if not shift.ended]
    for chosen in sorted(unended, key=lambda chosen: normal[chosen].mean()):
        if abs(batch_scores(chosen).mean()) > SMALL_BIAS:
            return float(errors[chosen].mean())
    # A rise that has ended lifts the refit above what the plant now makes.
    since = sound & (sample.groups >= max((shift.whole.last for shift in shifts if shift.ended), default=0))
    if since.any() and errors[since].mean() > 0 and off_centre(batch_scores(since)):
        return float(errors[since].mean())
    return float(errors[sound].mean()) if off_centre(batch_scores(sound)) else None


def without_advice_to_update(line: Message) -> Message:
    if "update" not in line.options:
        return line
    shorter = copy(line)
    shorter.remedy = ""
    return shorter


def outcome_in_words(model: Model, was_biased: bool) -> list[Message]:
    if model.provenance.later_bias is not None:
        return [still_biased(model.provenance.later_bias, model.schema.target)]
    if not was_biased:
        return []
    return [
        Message(
            "bias_removed",
            "The refit is enough for the mixes in these tests: their results do not lie to one side of the new model. "
            "At other mixes it still follows the earlier tests.",
            "Test any other mix before you rely on it.",
        )
    ]
