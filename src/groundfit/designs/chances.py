"""The chance that one design meets all its limits at once."""

import math
from copy import copy

import numpy as np

from groundfit.core.sample import Array
from groundfit.designs.evaluator import Evaluator
from groundfit.designs.expressions import Limit

_LEVELS_TRIED = 12


def _risks(evaluator: Evaluator, point: Array, limits: list[Limit], least_level: float) -> list[float]:
    """Each limit's chance of being missed, from the highest level at which it still holds."""
    space = evaluator.space
    most = max(min(model.highest_level for model in space.models if not model.schema.target.levels), least_level)
    tails = dict.fromkeys(limits, 1 - least_level)
    stricter = copy(evaluator)
    for tail in np.geomspace(1 - least_level, 1 - most, _LEVELS_TRIED)[1:]:
        stricter.level = 1 - tail
        values = stricter.predict(space.values(point))
        tails |= {limit: tail for limit in limits if stricter.margin(limit, values)[0] >= 0}
    return [tail * max(evaluator.ways_to_fail(limit), 1) for limit, tail in tails.items()]


def chance_of_all(evaluator: Evaluator, point: Array) -> float | None:
    """At least this, however the limits' errors are related (Bonferroni). None if no limit has a confidence."""
    limits = [limit for limit in evaluator.space.limits if evaluator.uncertain(limit)]
    if not evaluator.level or not limits:
        return None
    if len(limits) == 1:
        return float(evaluator.space.problem.confidence)
    chance = 1 - sum(_risks(evaluator, point, limits, evaluator.level))
    return max(math.floor(100 * chance + 1e-6) / 100, 0)
