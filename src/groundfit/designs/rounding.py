"""Keeps a design within its limits when it is rounded for a reader. The best one lies exactly on a limit."""

import numpy as np

from groundfit.core.sample import Array
from groundfit.designs.evaluator import DOMAIN, Evaluator, Trial
from groundfit.designs.search import undominated

SHOWN_FIGURES = 5
_TRIES = 48


def _holds_as_shown(evaluator: Evaluator, points: Array, figures: int = SHOWN_FIGURES) -> Array:
    """Equalities are not asked, since each has its own allowance for rounding."""
    space = evaluator.space
    exact = space.values(points)
    shown = {
        variable.key: np.array([float(f"{value:.{figures}g}") for value in exact[variable.key]])
        for variable in space.variables
        if variable.count == np.inf
    }
    values = evaluator.predict(space.complete(exact | shown))
    holds = (values[DOMAIN] == 0) | (DOMAIN in evaluator.waived)
    for limit in space.limits:
        holds &= evaluator.margin(limit, values) >= 0
    return holds


def safe_to_round(evaluator: Evaluator, front: Trial, seed: int) -> Trial:
    """The front, with each design that rounding would push over a limit moved a few last figures back from it."""
    space = evaluator.space
    sizes = [max(abs(v.low), abs(v.high)) / (v.high - v.low) if v.count == np.inf else 0 for v in space.free]
    if not any(sizes):
        return front
    failing = np.flatnonzero(~_holds_as_shown(evaluator, front.points))
    if not len(failing):
        return front
    last_figure = np.array(sizes) * 10.0 ** (1 - SHOWN_FIGURES)
    moves = np.random.default_rng(seed).standard_normal((_TRIES, len(sizes))) * np.geomspace(0.1, 3, _TRIES)[:, None]
    nearby = evaluator(np.clip(front.points[failing, None] + moves * last_figure, 0, 1).reshape(-1, len(sizes)))
    holds = ((nearby.violation == 0) & _holds_as_shown(evaluator, nearby.points)).reshape(len(failing), _TRIES)
    # The moves grow, so the first that holds is about the smallest.
    moved = len(front.points) + _TRIES * np.arange(len(failing)) + holds.argmax(axis=1)
    rows = np.arange(len(front.points))
    rows[failing] = np.where(holds.any(axis=1), moved, failing)
    safe = front.join(nearby).take(rows)
    return safe.take(undominated(safe.objectives))


def figures_needed(evaluator: Evaluator, point: Array) -> int:
    """More than the usual only for a design that could not move back, as when its free inputs all go in steps."""
    enough = (figures for figures in range(SHOWN_FIGURES, 12) if _holds_as_shown(evaluator, point, figures)[0])
    return next(enough, 12)
